"""Bias and coverage of ``estimate_effect``: ``python -m tests.benchmarks.quality.effects``.

Name some scenarios to run only those. Each gives a graph, rows and the true difference.
With ``--tables``, it is ``net.effect`` on a fitted network, in scenarios without hidden causes.
"""

import sys
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import expit

import bnet

RUNS = 400
POPULATION = 1_000_000


def _draw(rng, log_odds):
    return (rng.random(len(log_odds)) < expit(log_odds)).astype(int)


def confounded(covariates, treatment, outcome, is_binary=True):
    """From the covariates, the treatment's log odds, and the outcome's mean or log odds."""

    @cache
    def truth():
        z = covariates(np.random.default_rng(0), POPULATION)
        means = [expit(outcome(x, z)) if is_binary else outcome(x, z) for x in (0, 1)]
        return np.mean(means[1] - means[0])

    def scenario(rng, rows):
        z = covariates(rng, rows)
        x = _draw(rng, treatment(z))
        y = (
            _draw(rng, outcome(x, z))
            if is_binary
            else outcome(x, z) + rng.normal(size=rows) * (1 + x)
        )
        columns = {f"z{place}": column for place, column in enumerate(z)}
        edges = [("x", "y"), *((name, child) for name in columns for child in "xy")]
        return edges, pd.DataFrame(columns | {"x": x, "y": y}), truth()

    return scenario


def normal(count):
    return lambda rng, rows: rng.normal(size=(count, rows))


def levels(count, states):
    return lambda rng, rows: rng.integers(states, size=(count, rows))


DISCRETE = confounded(levels(2, 3), lambda z: z[0] - 0.7 * z[1], lambda x, z: x + z[0] * z[1] - 1.5)
CONTINUOUS = confounded(normal(1), lambda z: z[0], lambda x, z: 0.8 * x + 1.5 * z[0])
CURVED = confounded(
    normal(2),
    lambda z: np.abs(z[0]) - 0.8 + 0.5 * z[1],
    lambda x, z: x * (1 + z[1]) + z[0] ** 2 + np.sin(2 * z[1]) + z[0] * z[1],
    is_binary=False,
)


def dose(rng, rows):
    z, u, v = rng.normal(size=(3, rows))
    x = z + 0.3 * z**2 + u
    y = x - 0.2 * x**2 + 0.5 * x * z + 2 * z + z**2 + v
    return [("z", "x"), ("z", "y"), ("x", "y")], pd.DataFrame({"z": z, "x": x, "y": y}), 0.8


def skewed_outcome(rng, rows):
    z, noise = rng.normal(size=(2, rows))
    x = _draw(rng, z)
    frame = pd.DataFrame({"z": z, "x": x, "y": np.exp((x + z) / 2 + 0.75 * noise)})
    truth = (np.exp(0.5) - 1) * np.exp((0.5**2 + 0.75**2) / 2)
    return [("z", "x"), ("z", "y"), ("x", "y")], frame, truth


def front_door_dose(rng, rows):
    u, c, *noise = rng.normal(size=(5, rows))
    x = u + c / 2 + noise[0]
    m = 0.8 * x + c + noise[1]
    edges = [tuple(edge) for edge in ("ux", "uy", "xm", "my", "cx", "cm", "cy")]
    return edges, pd.DataFrame({"c": c, "x": x, "m": m, "y": m + c + u + noise[2]}), 0.8


def with_gaps(rng, rows):
    edges, frame, truth = CONTINUOUS(rng, rows)
    frame["z0"] = frame["z0"].mask(_draw(rng, frame["y"] - frame["x"] - 1) == 1)
    return edges, frame, truth


def drop_out(rng, rows, noise_columns=0):
    """A trial that loses those who do badly at an interim score, and records that it did."""
    x = rng.integers(2, size=rows)
    m = x + rng.normal(size=rows)
    left = _draw(rng, -1.5 * m - 0.5) == 1
    y = np.where(left, np.nan, m + rng.normal(0, 0.5, rows))
    noise = {f"n{place}": rng.normal(size=rows) for place in range(noise_columns)}
    frame = pd.DataFrame({"x": x, "m": m, "y": y, "left": left} | noise)
    return [("x", "m"), ("m", "y"), ("x", "y")], frame, 1


def drop_out_by_symptom(rng, rows):
    """The symptom follows from the outcome, and is not in the graph."""
    edges, frame, truth = CONTINUOUS(rng, rows)
    symptom = 2 * frame["y"] + rng.normal(size=rows)
    y = frame["y"].mask(_draw(rng, symptom - 2) == 1)
    return edges, frame.assign(y=y, symptom=symptom), truth


def visits(scenario):
    """Each subject's row is repeated 1 to 9 times, and a numeric outcome is measured anew."""

    def repeated(rng, rows):
        edges, frame, truth = scenario(rng, rows // 5)
        frame = frame.loc[frame.index.repeat(rng.integers(1, 10, len(frame)))]
        if frame["y"].dtype == float:
            frame = frame.assign(y=frame["y"] + rng.normal(0, 0.5, len(frame)))
        return edges, frame.reset_index(names="id"), truth

    return repeated


def surveyed(rng, rows):
    edges, frame, truth = CURVED(rng, 2 * rows)
    chances = 0.2 + 0.6 * expit(2 * frame["z1"])
    return edges, frame.assign(weight=1000 / chances)[rng.random(2 * rows) < chances], truth


def front_door(rng, rows, is_measured):
    u = rng.integers(2, size=rows)
    x = _draw(rng, 2 * u - 1)
    if is_measured:
        m = x + rng.normal(size=rows)
        y, truth = m * (1 + u) + 2 * u + rng.normal(size=rows), 1.5
    else:
        m = _draw(rng, 2 * x - 1)
        y = (rng.random(rows) < 0.1 + 0.3 * m + 0.3 * u + 0.2 * m * u).astype(int)
        truth = 0.4 * (expit(1) - expit(-1))
    edges = [("u", "x"), ("u", "y"), ("x", "m"), ("m", "y")]
    return edges, pd.DataFrame({"x": x, "m": m, "y": y}), truth


def napkin(rng, rows):
    u, v = rng.integers(2, size=(2, rows))
    w = _draw(rng, 2 * (u + v - 1))
    z = _draw(rng, 2 * w - 1)
    x = _draw(rng, z + 2 * u - 1.5)
    edges = [tuple(edge) for edge in ("uw", "vw", "wz", "zx", "ux", "xy", "vy")]
    return edges, pd.DataFrame({"w": w, "z": z, "x": x, "y": x + 2 * v + rng.normal(size=rows)}), 1


SCENARIOS = {
    "discrete": (DISCRETE, 1000),
    "discrete-small": (DISCRETE, 80),
    "continuous": (CONTINUOUS, 1000),
    "continuous-small": (CONTINUOUS, 60),
    "poor-overlap": (confounded(normal(1), lambda z: 2 * z[0], lambda x, z: 2 * z[0]), 500),
    "ten-discrete": (
        confounded(
            levels(10, 2), lambda z: 0.5 * z.sum(0) - 2.5, lambda x, z: x + z.sum(0) / 2 - 3
        ),
        1000,
    ),
    "ten-continuous": (
        confounded(normal(10), lambda z: 0.3 * z.sum(0), lambda x, z: x + 0.4 * z.sum(0)),
        1000,
    ),
    "rare": (confounded(normal(1), lambda z: z[0], lambda x, z: x + z[0] - 5.5), 1000),
    "rare-treatment": (confounded(normal(1), lambda z: z[0] - 3.5, lambda x, z: x + z[0]), 1000),
    "many-states": (
        confounded(levels(1, 19), lambda z: z[0] / 6 - 1.5, lambda x, z: x + z[0] / 5, False),
        300,
    ),
    "skewed-outcome": (skewed_outcome, 500),
    "curved": (CURVED, 1000),
    "curved-small": (CURVED, 100),
    "skewed": (
        confounded(
            lambda rng, rows: rng.lognormal(size=(1, rows)),
            lambda z: np.log(z[0]),
            lambda x, z: x / 2 + 1.5 * np.log(z[0]),
        ),
        1000,
    ),
    "dose": (dose, 500),
    "gaps": (with_gaps, 1000),
    "survey": (surveyed, 1000),
    "front-door": (partial(front_door, is_measured=False), 500),
    "front-door-measured": (partial(front_door, is_measured=True), 300),
    "front-door-small": (partial(front_door, is_measured=False), 60),
    "front-door-dose": (front_door_dose, 300),
    "napkin": (napkin, 1000),
    "drop-out": (drop_out, 1000),
    "drop-out-wide-small": (partial(drop_out, noise_columns=30), 100),
    "drop-out-by-symptom": (drop_out_by_symptom, 1000),
    "visits": (visits(CONTINUOUS), 1000),
    "visits-small": (visits(CURVED), 150),
    "visits-front-door": (visits(partial(front_door, is_measured=True)), 300),
    "visits-napkin": (visits(napkin), 1000),
}


def estimate(scenario, rows, seed):
    """The effect, and the true difference."""
    edges, frame, truth = scenario(np.random.default_rng(seed), rows)
    hidden = {name for edge in edges for name in edge} - set(frame)
    weight = "weight" if "weight" in frame else None
    return bnet.estimate_effect(edges, frame, "y", "x", (0, 1), hidden, sample_weight=weight), truth


def from_tables(scenario, rows, seed):
    """The same from a fitted network."""
    edges, frame, truth = scenario(np.random.default_rng(seed), rows)
    return bnet.fit(edges, frame).effect("y", "x", (0, 1), interval=0.95, samples=600), truth


def main():
    warnings.simplefilter("ignore", bnet.BnetWarning)  # of strata without overlap
    print("| Scenario | Rows | Bias / sd | Coverage, % |\n|---|---:|---:|---:|")
    names = [name for name in sys.argv[1:] if name != "--tables"]
    method = from_tables if "--tables" in sys.argv else estimate
    for name in names or SCENARIOS:
        runs = [method(*SCENARIOS[name], seed) for seed in range(RUNS)]
        errors = [effect.difference - truth for effect, truth in runs]
        hits = [effect.interval[0] <= truth <= effect.interval[1] for effect, truth in runs]
        cells = f"{np.mean(errors) / np.std(errors):.2f} | {100 * np.mean(hits):.1f}"
        print(f"| {name} | {SCENARIOS[name][1]:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
