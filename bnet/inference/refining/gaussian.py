"""Refine a Gaussian with a cut parent: a reading is one more measurement of it."""

import numpy as np

from bnet._support.arrays import Array, Indices
from bnet.inference.refining.refiner import Columns, Refiner
from bnet.model.measurements.transform import Transform


def read_scores(
    refiner: Refiner,
    transform: Transform | None,
    columns: Columns,
    rows: int,
    random: np.random.Generator | None = None,
) -> tuple[Indices, Array, Array]:
    """The rows that get a reading, and its number and sd on the scale of the Gaussian's table."""
    read, numbers, noises = refiner.noisy_readings(columns, rows, random)
    numbers = refiner.centres[-1] + refiner.sds[-1] * numbers
    sds = refiner.sds[-1] * np.sqrt(noises)
    if transform:
        return read, transform.scores(numbers), sds * np.exp(transform.log_slopes(numbers))
    return read, numbers, sds


def after_reading(moments: Array, readings: Array, noise: Array) -> tuple[Array, Array]:
    """The mean and sd of a bell curve, once it is read with noise of this sd."""
    means, sds = moments
    gain = (sds / np.hypot(sds, noise)) ** 2
    return means + gain * (readings - means), noise * np.sqrt(gain)
