"""Learning a Gymnasium environment's interface from its spaces and a few steps."""

import inspect
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.spaces import Space

from distql.compiled.random import Purpose, derive_seeds
from distql.config.env import EnvSettings
from distql.envs.bridge import Bridge, GymnasiumBridge
from distql.envs.frame import NO_ACTION, Frame
from distql.envs.interface import DEFAULT_ACTION_LEVELS, LONE_AGENT, Interface
from distql.envs.making import layers
from distql.envs.masks import find_mask
from distql.errors import ConfigError

#: Probes do not depend on the config's seed, so every trial of a study sees the same ones.
PROBE_SEED = derive_seeds(0, Purpose.PROBE)[0]
_STEPS_TO_TRUST_WHOLE_NUMBERS = 100


def _old_style(problem: str) -> ConfigError:
    return ConfigError("env.id", f"{problem}; docs/environments.md has a template")


def is_outcome(reward: Any, terminated: Any) -> bool:
    """False if the two have plainly changed places."""
    is_flag = isinstance(terminated, bool | np.bool_)
    return is_flag or not (isinstance(reward, bool | np.bool_) or (terminated and terminated != 1))


def gymnasium_interface(env: Any, settings: EnvSettings) -> Interface:
    for name in ("observation_space", "action_space"):
        space = getattr(env, name, None)
        if not isinstance(space, Space):
            wanted = f"gymnasium.spaces.Discrete({space if isinstance(space, int) else 'n'})"
            raise _old_style(f"`{name}` must be a space such as {wanted}, not {space!r}")
    *_, bare = layers(env)
    takes = inspect.signature(bare.reset).parameters
    if "seed" not in takes and not any(p.kind is p.VAR_KEYWORD for p in takes.values()):
        raise _old_style("`reset` must take `seed` and `options`, and return (observation, info)")
    started = env.reset(seed=PROBE_SEED)
    if not (isinstance(started, tuple) and len(started) == 2 and isinstance(started[1], dict)):
        raise _old_style("`reset` must return (observation, info)")
    mask = find_mask(*started)
    interface = Interface(
        (LONE_AGENT,),
        (env.observation_space,),
        (env.action_space,),
        settings.action_levels or DEFAULT_ACTION_LEVELS,
    )
    stepped = env.step(interface.actions[0][0 if mask is None else int(np.argmax(mask))])
    if not (isinstance(stepped, tuple | list) and len(stepped) == 5 and is_outcome(*stepped[1:3])):
        raise _old_style("`step` must return (observation, reward, terminated, truncated, info)")
    has_masks = mask is not None or find_mask(stepped[0], stepped[4]) is not None
    interface = replace(interface, has_masks=has_masks)
    return with_whole_floats(GymnasiumBridge(env, interface, None))


def random_play(bridge: Bridge, steps: int, time_limit: int | None = None) -> Iterator[Frame]:
    """The frame after each reset and each step of uniformly random legal actions."""
    frame, rng = bridge.frame, np.random.default_rng(PROBE_SEED)
    frame.present[:], t = False, 0
    for step in range(steps):
        frame.reward[:] = frame.terminated[:] = frame.truncated[:] = 0
        if not frame.present.any() or t == time_limit:
            frame.present[:], frame.action[:], t = True, NO_ACTION, 0
            bridge.reset(None if step else PROBE_SEED)
            yield frame
        drawn = np.argmax(frame.mask * rng.random(frame.mask.shape), axis=1)
        frame.action[:] = np.where(frame.present, drawn, NO_ACTION)
        bridge.step()
        yield frame
        frame.present[frame.terminated | frame.truncated] = False
        t += 1


def with_whole_floats(bridge: Bridge) -> Interface:
    """The bridge's interface, noting whether its floats have only been seen as whole numbers."""
    interface = bridge.interface
    if interface.holds_integers:
        return interface
    frames = random_play(bridge, _STEPS_TO_TRUST_WHOLE_NUMBERS)
    return replace(interface, whole_floats=all((f.obs == np.floor(f.obs)).all() for f in frames))
