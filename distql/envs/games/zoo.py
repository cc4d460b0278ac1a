"""Finding and making PettingZoo environments. PettingZoo is imported only if one may be meant."""

import re
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium

from distql import references
from distql.config.env import EnvSettings
from distql.envs.making import Maker
from distql.errors import ConfigError


def find_maker(settings: EnvSettings, other_names: list[str]) -> Maker:
    """Looks in Gymnasium's registry, then in PettingZoo's."""
    if not isinstance(settings.id, str):
        return Maker.find(settings, other_names)
    module, colon, name = settings.id.rpartition(":")
    if module:
        references.import_module(module, "env.id")
    elif name.startswith("Foraging-") and name not in gymnasium.registry:
        references.import_module("lbforaging", "env.id")
    if name in gymnasium.registry or (module and name.replace(".", "_").isidentifier()):
        return Maker.find(settings, other_names)

    import pettingzoo

    registry = pettingzoo.aec_registry | pettingzoo.parallel_registry
    # PettingZoo takes `_v6` for `-v6`, and no version for the latest, which the run then keeps.
    wanted = re.sub(r"_(v\d+)$", r"-\1", name)
    matches = [spec for spec in registry.values() if wanted in (spec.id, spec.id.rsplit("-v")[0])]
    if not matches:
        return Maker.find(settings, [*other_names, *registry])
    spec = max(matches, key=lambda spec: spec.version or 0)
    pinned = settings.model_copy(update={"id": f"{module}{colon}{spec.id}"})
    return Maker(pinned, partial(_make_registered, spec))


def _make_registered(spec: Any, /, **kwargs: Any) -> Any:
    try:
        return spec.make(**kwargs)
    except ModuleNotFoundError as error:
        raise ConfigError(
            "env.id", f"{spec.id} needs the module {error.name}; install it"
        ) from None
    except TypeError as error:
        if unknown := re.search(r"unexpected keyword argument '(\w+)'", str(error)):
            raise ConfigError(f"env.kwargs.{unknown[1]}", "unknown argument") from None
        raise


def is_pettingzoo(env: Any) -> bool:
    zoo = sys.modules.get("pettingzoo")
    is_subclass = zoo is not None and isinstance(env, zoo.AECEnv | zoo.ParallelEnv)
    return is_subclass or (hasattr(env, "possible_agents") and callable(env.action_space))


def as_parallel(env: Any) -> Any:
    if not hasattr(env, "agent_iter"):
        return env
    from pettingzoo.utils import aec_to_parallel
    from pettingzoo.utils.conversions import parallel_to_aec_wrapper

    was_parallel = isinstance(getattr(env, "env", None), parallel_to_aec_wrapper)
    if not (was_parallel or getattr(env, "metadata", {}).get("is_parallelizable")):
        raise ConfigError(
            "env.id",
            "this game is strictly turn-based, and distql needs agents that act at the same time. "
            "If it changes only after all have moved, set `is_parallelizable` in its metadata",
        )
    return aec_to_parallel(env)


def make_parallel(make: Callable[..., Any], **extra: Any) -> Any:
    return as_parallel(make(**extra))
