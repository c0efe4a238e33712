"""Random generators derived from names, so independent of job order and core count."""

import hashlib
import json

import numpy as np


def derive_rng(seed: int, *names: str | int) -> np.random.Generator:
    """Return a generator seeded by the hash of `seed` and `names`."""
    digest = hashlib.sha256(json.dumps([seed, *names]).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest, "big"))
