"""WIDTH separate learners under `vmap`. The rate counts all their steps, and no compilation."""

import time

import gymnax
import jax
import jax.numpy as jnp
from protocol import ALPHA, ENV, EPSILON, GAMMA, STEPS, WIDTH, report

assert ENV == "FrozenLake8x8-v1", "gymnax has no Taxi"
env, params = gymnax.make("FrozenLake-misc", map_name="8x8")
states, actions = env.observation_space(params).n, env.action_space(params).n


def step(carry, key):
    q, obs, inner = carry
    choosing, stepping = jax.random.split(key)
    draw = jax.random.uniform(choosing)
    action = jnp.where(draw < EPSILON, (draw / EPSILON * actions).astype(int), q[obs].argmax())
    following, inner, reward, terminated, _, info = env.step(stepping, inner, action, params)
    target = reward + GAMMA * q[info["final_observation"]].max() * ~terminated
    return (q.at[obs, action].add(ALPHA * (target - q[obs, action])), following, inner), None


def learn(key):
    start = jnp.zeros((states, actions)), *env.reset(key, params)
    return jax.lax.scan(step, start, jax.random.split(key, STEPS // WIDTH))[0][0]


keys = jax.random.split(jax.random.key(0), WIDTH)
learners, keys = (jax.vmap(learn), keys) if WIDTH > 1 else (learn, keys[0])
compiled = jax.jit(learners).lower(keys).compile()
started = time.perf_counter()
tables = compiled(keys).block_until_ready()
report(STEPS, time.perf_counter() - started, tables.reshape(-1, states, actions)[0])
