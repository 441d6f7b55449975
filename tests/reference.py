"""Slow, obvious twins of the fast code. They use only the public attributes of tables."""

from collections import defaultdict
from itertools import product
from math import log, prod


def worlds(net, do=None):
    """Every assignment of all variables, with its probability."""
    do = do or {}
    for states in product(*map(net.states, net.variables)):
        world = dict(zip(net.variables, states, strict=True))
        chances = (world[n] == do[n] if n in do else entry(net, n, world) for n in net.variables)
        yield world, prod(chances)


def entry(net, name, world):
    table = net[name]
    family = (*table.parents, name)
    return float(table.values[tuple(net.states(v).index(world[v]) for v in family)])


def holds(event, world):
    return all(
        world[name] in value if isinstance(value, list | set) else world[name] == value
        for name, value in event.items()
    )


def weighted_worlds(net, given=None, do=None, likelihood=None):
    for world, chance in worlds(net, do):
        if holds(given or {}, world):
            yield world, chance * prod(w[world[name]] for name, w in (likelihood or {}).items())


def query(net, names, **evidence):
    """{tuple of states: probability}, or None if the evidence is impossible."""
    joint = dict.fromkeys(product(*map(net.states, names)), 0.0)
    for world, weight in weighted_worlds(net, **evidence):
        joint[tuple(world[name] for name in names)] += weight
    total = sum(joint.values())
    return {key: weight / total for key, weight in joint.items()} if total else None


def probability(net, event, **evidence):
    pairs = list(weighted_worlds(net, **evidence))
    total = sum(weight for _, weight in pairs)
    return sum(weight for world, weight in pairs if holds(event, world)) / total if total else None


def count(rows, family, weights=None):
    """{tuple of states: total weight}, over the rows that have every column of the family."""
    counts = defaultdict(float)
    for row, weight in zip(rows, [1] * len(rows) if weights is None else weights, strict=True):
        key = tuple(row[name] for name in family)
        if None not in key:
            counts[key] += weight
    return counts


def smoothed(counts, key, states, alpha):
    row_total = sum(counts[(*key[:-1], state)] for state in states)
    return (counts[key] + alpha) / (row_total + alpha * len(states))


def findings(row):
    return {name: value for name, value in row.items() if value is not None}


def expected_counts(net, rows, weights):
    """{name: {family's states: expected count}} and the log-likelihood: one E-step."""
    counts, log_likelihood = {name: defaultdict(float) for name in net.variables}, 0.0
    for row, weight in zip(rows, weights, strict=True):
        pairs = list(weighted_worlds(net, findings(row)))
        total = sum(chance for _, chance in pairs)
        log_likelihood += weight * log(total)
        for world, chance in pairs:
            for name in net.variables:
                key = tuple(world[member] for member in (*net[name].parents, name))
                counts[name][key] += weight * chance / total
    return counts, log_likelihood
