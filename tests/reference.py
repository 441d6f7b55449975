"""Slow, obvious twins of the fast code. They use only the public attributes of tables."""

from collections import defaultdict
from functools import cache
from itertools import combinations, permutations, product
from math import lgamma, log, prod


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


def family_score(rows, states, child, parents, score, ess=1.0, weights=None):
    """The textbook formulas, one configuration at a time."""
    counts = count(rows, (*parents, child), weights)
    lines = [
        [counts[(*configuration, state)] for state in states[child]]
        for configuration in product(*(states[parent] for parent in parents))
    ]
    size, seen = len(states[child]), [line for line in lines if sum(line)]
    if score in ("loglik", "aic", "bic"):
        price = {"loglik": 0, "aic": 1, "bic": log(sum(map(sum, lines))) / 2}[score]
        fit = sum(n * log(n / sum(line)) for line in seen for n in line if n)
        return fit - price * len(lines) * (size - 1)
    prior = {"k2": 1, "bdeu": ess / len(lines) / size, "bds": ess / len(seen) / size}[score]
    return sum(
        lgamma(prior * size)
        - lgamma(prior * size + sum(line))
        + sum(lgamma(prior + n) - lgamma(prior) for n in line)
        for line in seen
    )


def scorer(frame, score, **options):
    """A function from a set of edges to its score on a categorical frame."""
    rows, states = frame.to_dict("records"), {n: list(frame[n].cat.categories) for n in frame}

    @cache
    def family(child, parents):
        return family_score(rows, states, child, parents, score, **options)

    def total(edges):
        return sum(family(n, tuple(sorted(a for a, b in edges if b == n))) for n in states)

    return total


def is_acyclic(edges):
    edges = set(edges)
    while edges:
        children = {child for _, child in edges}
        if all(parent in children for parent, _ in edges):
            return False
        edges = {edge for edge in edges if edge[0] in children}
    return True


def neighbours(edges, names):
    """Every acyclic graph that is one added, removed or reversed edge away."""
    for edge in permutations(names, 2):
        changed = (
            [edges - {edge}, edges - {edge} | {edge[::-1]}] if edge in edges else [edges | {edge}]
        )
        yield from filter(is_acyclic, changed)


@cache
def all_graphs(names):
    choices = [[(), ((a, b),), ((b, a),)] for a, b in combinations(names, 2)]
    return list(filter(is_acyclic, (frozenset(sum(chosen, ())) for chosen in product(*choices))))
