"""Split a step into links, each of which takes in a few tables.

A message has an axis for each unknown that a later link reads. With one link for the whole step,
ten linked variables would cost the square of their joint table, rather than a few times its size.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from itertools import chain
from math import inf, prod
from typing import NamedTuple

from bnet.inference.planning.gaussian_blocks import linked_groups
from bnet.model.dynamic import lagged, split_lag

_FEW_PATTERNS = 64


class LinkFactor(NamedTuple):
    """The product of some variables' tables, with the unknowns outside its ``scope`` summed out."""

    names: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()


class Link(NamedTuple):
    """It multiplies a message by the ``moves``, sums out some axes, and multiplies what is left by
    the ``weights``. A hidden Markov model has one link: its transitions, and its emissions."""

    moves: LinkFactor
    weights: LinkFactor
    before: tuple[str, ...]
    """The axes of the message that it takes."""
    after: tuple[str, ...]
    """The axes of the message that it gives."""
    summed: tuple[str, ...]
    """They come last in ``before`` and in the scope of the ``moves``."""


def plan_links(
    families: Mapping[str, Set[str]], unknown: Set[str], sizes: Mapping[str, int], kept: Set[str]
) -> list[Link]:
    """The links of a step, whose last message has an axis for each of the ``kept``.

    ``families`` holds each table's variable and parents. The ``unknown`` variables have gaps.
    """
    earlier_names = dict(zip(a_step_later(kept), kept, strict=True))
    axes = kept | earlier_names.keys()

    def are_small(names: tuple[str, ...]) -> bool:
        """Whether these tables show few enough patterns of findings to share a factor."""
        members = set().union(*(families[name] for name in names)) - axes
        return prod(sizes.get(split_lag(name)[0], inf) for name in members) <= _FEW_PATTERNS

    # Tables that share any other unknown stay together, and the executor sums it out.
    local = {name: sorted(family & unknown - axes) for name, family in families.items()}
    scopes: dict[tuple[str, ...], Set[str]] = {}
    for group in map(tuple, map(sorted, linked_groups(local, sorted(local)))):
        scope = axes & set().union(*(families[name] for name in group))
        alike = [old for old in scopes if scopes[old] == scope and are_small(old + group)]
        if alike:
            del scopes[alike[0]]
            group = alike[0] + group
        scopes[group] = scope

    def left_after(names: tuple[str, ...]) -> set[str]:
        scope = scopes[names]
        return (message - scope) & needed | scope & needed_twice

    def cost(names: tuple[str, ...]) -> tuple[int, int]:
        left = left_after(names)
        return prod(sizes[split_lag(name)[0]] for name in left), len(left - message)

    links: list[Link] = []
    message = set(earlier_names)
    while scopes:
        readers = Counter(chain(kept, *scopes.values()))
        needed = set(readers)
        needed_twice = {name for name in needed if readers[name] > 1}
        free = [names for names, scope in scopes.items() if not scope]
        names = free[0] if free else min(scopes, key=cost)
        left = left_after(names)
        summed = tuple(sorted(message - left))
        factor = LinkFactor(names, (*sorted(scopes.pop(names) & left), *summed))
        if links and left == message and not links[-1].weights.names:
            links[-1] = links[-1]._replace(weights=factor)
        else:
            links.append(Link(factor, LinkFactor(), (*sorted(message & left), *summed), (), summed))
        message = left
    afters = [link.before for link in links[1:]]
    afters += [tuple(earlier_names[name] for name in link.before) for link in links[:1]]
    return [link._replace(after=after) for link, after in zip(links, afters, strict=True)]


def a_step_later(names: Iterable[str]) -> list[str]:
    """What the next step calls these variables."""
    return [lagged(name, lag + 1) for name, lag in map(split_lag, names)]
