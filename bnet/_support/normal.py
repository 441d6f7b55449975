"""The bell curve: the mass below a bound, and the moments of a part."""

from math import erfc, exp, log, pi, sqrt

import numpy as np

from bnet._support.arrays import Array
from bnet._support.compiler import fastest, kernel

FAR = 9.0  # in sds: the mass beyond is lost to rounding beside the rest
_ROOT_TWO = sqrt(2)
_ROOT_TWO_PI = sqrt(2 * pi)
_WORK_PER_PART = 20
_erfc = np.vectorize(erfc, otypes=[float])


def mass_below(bounds: Array) -> Array:
    """Of a standard normal, without the wait for scipy."""
    return np.asarray(_erfc(-bounds / _ROOT_TWO) / 2)


def parts_between(bounds: Array) -> Array:
    """The masses, means and variances of a standard normal from each bound to the next, along the
    last axis."""
    lows, highs = bounds[..., :-1], bounds[..., 1:]
    parts = np.empty((3, lows.size))
    fastest(_fill_parts, _WORK_PER_PART * lows.size)(lows.flatten(), highs.flatten(), parts)
    return parts.reshape(3, *lows.shape)


@kernel
def _fill_parts(lows: Array, highs: Array, out: Array) -> None:
    for part in range(len(lows)):
        log_mass, out[1, part], out[2, part] = truncated(0.0, 1.0, lows[part], highs[part])
        out[0, part] = exp(log_mass)


@kernel
def truncated(mean: float, variance: float, low: float, high: float) -> tuple[float, float, float]:
    """The log mass, mean and variance of the part of a bell curve that lies between the bounds."""
    sd = sqrt(variance)
    below = max((low - mean) / sd, -2 * FAR)
    above = min((high - mean) / sd, 2 * FAR)
    distance = max(below, -above)
    if distance > FAR:
        return -distance * distance / 2 - log(distance * _ROOT_TWO_PI), min(max(mean, low), high), 0
    side = 1 if below + above > 0 else -1  # subtract the small tails, which keep their digits
    mass = side * (erfc(side * below / _ROOT_TWO) - erfc(side * above / _ROOT_TWO)) / 2
    at_low = exp(-below * below / 2) / (_ROOT_TWO_PI * mass)
    at_high = exp(-above * above / 2) / (_ROOT_TWO_PI * mass)
    shift = at_low - at_high
    share = 1 + below * at_low - above * at_high - shift * shift
    return log(mass), mean + shift * sd, variance * max(share, 0.0)
