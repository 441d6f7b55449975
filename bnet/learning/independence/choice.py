"""From the user's options and columns to the tests that suit them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from numbers import Real
from typing import Literal, TypeAlias

import numpy as np

from bnet._support.arrays import Array
from bnet._support.labels import check_choice
from bnet.dataset.cases import Cases
from bnet.dataset.cuts.columns import cut_mixed
from bnet.dataset.cuts.grades import cut_grades
from bnet.dataset.selection import Selection, check_weights
from bnet.errors import ColumnName, InvalidArgument, Option
from bnet.learning.independence.correlations import CorrelationTests
from bnet.learning.independence.questions import Answer, Answerer, Question
from bnet.learning.independence.regressions import RegressionTests, Test
from bnet.learning.independence.tables import TableTests
from bnet.model.variable import MISSING_STATE

TestMissing: TypeAlias = Literal["available", "state"]


def check_significance(significance: object) -> float:
    if not (isinstance(significance, Real) and 0 < float(significance) <= 1):
        raise InvalidArgument(
            Option("significance"), f" must be above 0 and at most 1, not {significance!r}."
        )
    return float(significance)


def cases_to_test(selection: Selection) -> Cases:
    """A test takes measurements as they are, and grades as states."""
    return cut_grades(cut_as_asked(selection), selection.declared, {})


def cut_as_asked(selection: Selection) -> Cases:
    declared = selection.declared
    check_choice("missing", declared.missing, ["available", "state"])
    check_weights(selection.cases)
    as_asked = replace(declared, method=declared.method or False)
    return cut_mixed(selection.cases.kept(), as_asked, None)


class Tests:
    """Answers questions about some cases. Each test uses the rows that have all its columns."""

    def __init__(self, cases: Cases, ordered: Collection[str] = ()) -> None:
        self._cases = cases
        self._positions = {n: _positions(cases, n) for n in ordered if n in cases.variables}
        self._measured = [name for name in cases.continuous if name not in cases.with_gaps]
        # Each is made when it is first needed.
        self._tables = cache(partial(TableTests, cases))
        self._correlations = cache(partial(CorrelationTests, cases, self._measured))

    def __call__(self, questions: Sequence[Question]) -> list[Answer]:
        """Tables and correlations answer what they can, and regressions the rest."""
        found = [np.full((3, len(one.givens), len(one.others)), np.nan) for one in questions]
        discrete, measured = set(self._cases.variables), set(self._measured)
        _fill(found, questions, discrete - self._positions.keys(), discrete, self._tables)
        _fill(found, questions, measured, measured, self._correlations)

        gaps = [np.isnan(answer[0]) for answer in found]
        tests = [
            Test(name, others[other], givens[given])
            for (name, others, givens), is_open in zip(questions, gaps, strict=True)
            for given, other in zip(*is_open.nonzero(), strict=True)
        ]
        answers = iter(RegressionTests(self._cases, self._positions)(tests))
        for answer, is_open in zip(found, gaps, strict=True) if tests else ():
            answer[:, is_open] = np.transpose([*islice(answers, is_open.sum())])
        return [Answer(*answer) for answer in found]


def _fill(
    found: Sequence[Array],
    questions: Sequence[Question],
    ends: set[str],
    held: set[str],
    answerer: Callable[[], Answerer],
) -> None:
    """Answer the tests that are between two of the ``ends``, given only some of the ``held``."""
    parts, blocks = [], []
    for answer, (name, others, givens) in zip(found, questions, strict=True):
        lines = [at for at, given in enumerate(givens) if name in ends and held.issuperset(given)]
        columns = [at for at, other in enumerate(others) if other in ends]
        if lines and columns:
            parts.append(Question(name, [others[i] for i in columns], [givens[i] for i in lines]))
            blocks.append((answer, np.array(lines)[:, None], columns))
    for (answer, i, j), part in zip(blocks, answerer()(parts) if parts else (), strict=True):
        answer[:, i, j] = part


def _positions(cases: Cases, name: str) -> Array:
    """Where the states of an ordered variable lie: at their numbers, or in their levels' order."""
    variable = cases.variables[name]
    positions = variable.positions
    if positions is None and name in cases.with_levels:
        positions = np.arange(float(len(variable.states)))
    if positions is None or MISSING_STATE in variable.states:
        raise InvalidArgument(
            Option("ordered"),
            " names ",
            ColumnName(name),
            ", whose states have no order. Make it a column of numbers, or a categorical one with "
            "its levels in order, and leave its missing values empty.",
        )
    return positions
