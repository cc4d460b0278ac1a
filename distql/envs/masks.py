"""Action masks, as Python environments and callers give them."""

from typing import Any

import numpy as np

from distql.envs.spaces import MASK_KEY

NO_LEGAL_ACTION = "the action mask allows no action, yet the episode goes on"


def find_mask(obs: Any, info: Any) -> Any:
    if isinstance(obs, dict) and MASK_KEY in obs:
        return obs[MASK_KEY]
    return info.get(MASK_KEY) if isinstance(info, dict) else None


def mask_bytes(mask: Any, actions: int) -> bytes:
    """A 0 or a 1 for each action. NumPy would take a tenth of a quick environment's step."""
    if type(mask) is np.ndarray and mask.itemsize == 1:
        legal = mask.tobytes()
    else:
        given = np.asarray(mask)
        legal = np.where(given == 0, 0, np.where(given == 1, 1, 2)).astype(np.uint8).tobytes()
    if len(legal) != actions:
        raise ValueError(f"the action mask {mask!r:.200} does not have {actions} entries")
    if legal.strip(b"\0\1"):
        raise ValueError(f"the action mask {mask!r:.200} must hold 1 where legal, and otherwise 0")
    return legal
