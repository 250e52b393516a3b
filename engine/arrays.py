"""Type aliases for the numpy arrays that modules exchange."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type ImageArray = NDArray[Any]
"""A uint8 image: sRGB of shape (height, width, 3), or a mask of shape (height, width)."""

type FloatArray = NDArray[np.floating[Any]]
type BoolArray = NDArray[np.bool_]
