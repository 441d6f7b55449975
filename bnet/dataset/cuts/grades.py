"""A few repeated numbers, such as doses of 0, 0.5 and 1, are grades. No bell curve describes them.

Each value gets an interval of its own, wherever that costs the other columns nothing.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from math import prod

import numpy as np

from bnet.dataset.cases import Cases, with_cuts
from bnet.dataset.cuts.methods import cut_between
from bnet.dataset.cuts.ranks import every_number
from bnet.dataset.integers import has_fractions, repeat_as_codes
from bnet.dataset.options import Declared
from bnet.graphs.dag import Parents
from bnet.model.variable import CutVariable, Variable

MOST_GRADES = 5
_FIRST_ROWS = 16
_ROWS_PER_CONFIGURATION = 5


def find_grades(cases: Cases, declared: Declared) -> dict[str, Variable]:
    """The continuous columns that hold grades, if the user has said nothing about them."""
    undeclared = set(cases.continuous) - declared.continuous - declared.methods.keys()
    if declared.method is not None or not undeclared:
        return {}
    varied, weights = cases.total(partial(_weights_of_values, sorted(undeclared)))
    grades: dict[str, Variable] = {}
    for name, by_value in weights.items():
        values = np.sort(list(by_value))
        are_few = name not in varied and 1 < len(values) <= MOST_GRADES
        # Whole numbers are continuous only where they were found to be no codes.
        if are_few and has_fractions(values) and repeat_as_codes(by_value.values()):
            grades[name] = CutVariable(name, [cut_between(*pair) for pair in pairwise(values)])
    return grades


def cut_grades(cases: Cases, declared: Declared, parents: Parents) -> Cases:
    """Cut the grades, unless the structure needs them as numbers.

    A Gaussian parent would have to be cut too, and so would all its ancestors. And a regression on
    many grades would become one for each of their combinations, which the rows could not fill.
    """
    grades = find_grades(cases, declared)
    if not grades:
        return cases
    discrete = cases.variables | grades
    for family in parents.values():
        if _configurations(family, discrete) * _ROWS_PER_CONFIGURATION > cases.total_weight:
            grades = {name: grade for name, grade in grades.items() if name not in family}
    while blocked := [
        name for name in grades if set(parents.get(name, ())).difference(grades, cases.variables)
    ]:
        grades = {name: grade for name, grade in grades.items() if name not in blocked}
    return with_cuts(cases, grades, declared.missing)


def _configurations(names: Iterable[str], discrete: Mapping[str, Variable]) -> int:
    return prod(len(discrete[name].states) for name in names if name in discrete)


def _weights_of_values(
    names: Sequence[str], partition: Cases
) -> tuple[set[str], dict[str, dict[float, float]]]:
    """The columns with too many values, which their first rows mostly show, and the others."""
    counted = slice(None) if partition.weights is None else partition.weights[:_FIRST_ROWS] > 0
    first = np.array([partition.columns[name][:_FIRST_ROWS] for name in names])[:, counted]
    rises = (np.diff(np.sort(first)) > 0).sum(axis=1).tolist()
    varied = {name for name, count in zip(names, rises, strict=True) if count >= MOST_GRADES}
    weights = {}
    for name in names:
        if name not in varied:
            numbers = every_number(partition, name)
            lowest = numbers.lows[: MOST_GRADES + 1].tolist()
            weights[name] = dict(zip(lowest, numbers.weights.tolist(), strict=False))
    return varied, weights
