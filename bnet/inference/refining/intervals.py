"""What a noisy reading says of each interval, and of the number within it.

An interval's numbers are taken as a bell curve, of which only the part between its bounds counts.
"""

from math import erfc, exp, inf, log, pi, sqrt

from bnet._support.arrays import Array
from bnet._support.compiler import kernel

FAR = 9.0  # in sds: the mass beyond is lost to rounding beside the rest
_ROOT_TWO = sqrt(2)
_ROOT_TWO_PI = sqrt(2 * pi)


@kernel
def _truncated(mean: float, variance: float, low: float, high: float) -> tuple[float, float, float]:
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


@kernel
def weigh_intervals(shapes: Array, readings: Array, out: Array) -> None:
    """Fill ``out`` with log likelihoods, means and variances, each by interval and row.

    ``shapes`` has a mean, a variance and two bounds for each interval, and ``readings`` a line of
    numbers and a line of their variances. A vague reading leaves every interval as it was.
    """
    for interval in range(len(shapes)):
        mean, usual = shapes[interval, 0], shapes[interval, 1]
        low, high = shapes[interval, 2], shapes[interval, 3]
        before = _truncated(mean, usual, low, high) if usual else (0.0, mean, 0.0)
        for row in range(readings.shape[1]):
            gap = readings[0, row] - mean
            noise = readings[1, row]
            # Towards an open end, the curve widens to reach a reading that noise cannot explain.
            is_open = high == inf if gap > 0 else low == -inf
            variance = max(usual, gap * gap - noise) if is_open else usual
            out[0, interval, row] = -(log(variance + noise) + gap * gap / (variance + noise)) / 2
            out[1, interval, row] = mean
            out[2, interval, row] = 0
            if usual:
                gain = variance / (variance + noise)
                after = _truncated(mean + gain * gap, gain * noise, low, high)
                out[0, interval, row] += after[0] - before[0]
                # The bounds alone would move the mean and variance, which are already those of
                # the numbers within them. So that is undone, as far as the reading leaves them.
                out[1, interval, row] = after[1] + (1 - gain) * (mean - before[1])
                out[2, interval, row] = after[2] * (gain + (1 - gain) * usual / before[2])
