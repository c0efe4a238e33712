"""Aliases of the array types that the package uses."""

from typing import Any

import numpy as np

Floats = np.ndarray[tuple[Any, ...], np.dtype[np.floating[Any]]]
Ints = np.ndarray[tuple[Any, ...], np.dtype[np.integer[Any]]]
Mask = np.ndarray[tuple[Any, ...], np.dtype[np.bool_]]
