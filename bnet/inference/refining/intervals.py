"""What a noisy reading says of each interval, and of the number within it.

An interval's numbers are taken as a bell curve, of which only the part between its bounds counts.
"""

from math import inf, log

from bnet._support.arrays import Array
from bnet._support.compiler import kernel
from bnet._support.normal import truncated


@kernel
def weigh_intervals(shapes: Array, readings: Array, out: Array) -> None:
    """Fill ``out`` with log likelihoods, means and variances, each by interval and row.

    ``shapes`` has a mean, a variance and two bounds for each interval, and ``readings`` a line of
    numbers and a line of their variances. A vague reading leaves every interval as it was.
    """
    for interval in range(len(shapes)):
        mean, usual = shapes[interval, 0], shapes[interval, 1]
        low, high = shapes[interval, 2], shapes[interval, 3]
        before = truncated(mean, usual, low, high) if usual else (0.0, mean, 0.0)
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
                after = truncated(mean + gain * gap, gain * noise, low, high)
                out[0, interval, row] += after[0] - before[0]
                # The bounds alone would move the mean and variance, which are already those of
                # the numbers within them. So that is undone, as far as the reading leaves them.
                out[1, interval, row] = after[1] + (1 - gain) * (mean - before[1])
                out[2, interval, row] = after[2] * (gain + (1 - gain) * usual / before[2])
