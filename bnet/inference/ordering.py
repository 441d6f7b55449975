"""Choose an elimination order. The search gets more effort the more the best order would cost."""

from collections.abc import Mapping, Sequence
from heapq import heapify, heappop, heappush
from math import inf, log2
from random import Random
from typing import TypeAlias

from bnet.inference.elimination import Schedule, eliminate

Graph: TypeAlias = dict[str, set[str]]

HOPELESS_BITS = 80
"""An order is dropped once a table reaches this many binary variables' worth of cells."""

# Planning is weighed against running in one unit: the time of one multiplication in a table.
_COST_OF_GREEDY_PER_TABLE = 3_000
_COST_OF_FILL_PER_TABLE = 25_000
_MOST_SEARCH = 1_000_000_000


def find_schedule(
    inputs: Sequence[str],
    first_guess: Sequence[str],
    keep: str,
    sizes: Mapping[str, int],
    depths: Mapping[str, int],
    runs: float = 1,
) -> Schedule | None:
    """The cheapest schedule found for ``runs`` runs, or None if every order tried is hopeless."""
    best = eliminate(
        inputs, first_guess, keep, sizes, _COST_OF_GREEDY_PER_TABLE * len(inputs) / runs
    )
    if best:
        return best
    cost: float = 2 ** (HOPELESS_BITS + 20)
    graph = interaction_graph(inputs)
    bits = {symbol: log2(sizes[symbol]) for symbol in graph}
    noise = Random(0)
    spent = attempt = 0
    while spent < min(cost * runs, _MOST_SEARCH) or attempt < 2:
        order: Sequence[str] | None
        if attempt == 1:  # a sweep from the roots down suits grids and models of time
            order = sorted(first_guess, key=depths.__getitem__)
        else:
            order = greedy_order(graph, keep, bits, attempt > 0, noise if attempt > 2 else None)
        found = None if order is None else eliminate(inputs, order, keep, sizes, cost - 1)
        if found:
            best, cost = found, found.cost
        spent += len(inputs) * (_COST_OF_FILL_PER_TABLE if attempt else _COST_OF_GREEDY_PER_TABLE)
        attempt += 1
        if spent >= cost * runs:
            break
    return best


def interaction_graph(scopes: Sequence[str]) -> Graph:
    """Variables are neighbours when one table holds both."""
    graph: Graph = {}
    for scope in scopes:
        for symbol in scope:
            if symbol in graph:
                graph[symbol].update(scope)
            else:
                graph[symbol] = set(scope)
    for symbol, neighbours in graph.items():
        neighbours.remove(symbol)
    return graph


def greedy_order(
    start: Graph, keep: str, exact_bits: Mapping[str, float], by_fill: bool, noise: Random | None
) -> list[str] | None:
    graph = {symbol: set(neighbours) for symbol, neighbours in start.items()}
    bits = {s: round(b * 64) for s, b in exact_bits.items()}
    bits_of = bits.__getitem__
    weight = {symbol: sum(map(bits_of, neighbours)) for symbol, neighbours in graph.items()}
    hopeless = HOPELESS_BITS * 64
    size_of = {s: round(2**b) for s, b in exact_bits.items()}.__getitem__
    bias = {s: noise.uniform(1, 1.6) if noise else 1 for s in graph}

    def fill(symbol: str) -> float:
        if weight[symbol] > hopeless:
            return inf
        neighbours = graph[symbol]
        total = 0
        for other in neighbours:
            strangers = neighbours - graph[other]
            if len(strangers) > 1:
                total += size_of(other) * (sum(map(size_of, strangers)) - size_of(other))
        return total * bias[symbol] + weight[symbol] / hopeless

    score = fill if by_fill else weight.__getitem__
    scores = {symbol: score(symbol) for symbol in graph if symbol not in keep}
    heap = [(value, symbol) for symbol, value in scores.items()]
    heapify(heap)
    order = []
    while scores:
        value, symbol = heappop(heap)
        if scores.get(symbol) != value:
            continue
        if weight[symbol] > hopeless:
            return None
        del scores[symbol]
        order.append(symbol)
        neighbours = graph.pop(symbol)
        for other in neighbours:
            own = graph[other]
            own.remove(symbol)
            new = neighbours - own
            new.remove(other)
            own |= new
            weight[other] += sum(map(bits_of, new)) - bits[symbol]
        for other in neighbours:
            if other in scores:
                scores[other] = value = score(other)
                heappush(heap, (value, other))
    return order
