"""The floating-point tolerances and thresholds that several packages share."""

import math

TOLERANCE = 1e-9
"""The default relative tolerance: a difference below it, relative to its terms, counts as zero."""

UNIT_ROUNDOFF = 2.0**-53
"""The largest relative error of one float64 operation."""

LOG_SPACE_THRESHOLD = 1e-250
"""A smaller probability may have lost digits to underflow, so its logarithm is used."""

UNDERFLOW_ERROR = 1e-290
"""An absolute error bound that covers underflow in a sum of products."""

MIN_DIVISOR = 1e-300
"""A lower bound for a scale factor, which prevents division by zero."""

SMALLEST_FLOAT = math.ulp(0.0)
"""The smallest positive float64, which is subnormal."""
