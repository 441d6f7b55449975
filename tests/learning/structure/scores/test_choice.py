import numpy as np
import pytest
from pytest import approx

from bnet.dataset.options import DataOptions
from bnet.dataset.selection import select_columns
from bnet.learning.structure.constraints import Constraints, EdgeOptions
from bnet.learning.structure.scores.choice import family_scores
from bnet.learning.structure.scores.formulas import ScoreOptions
from bnet.learning.structure.search.budget import Budget
from bnet.learning.structure.search.orders import StopRule, search_orders
from tests.gaussian_reference import random_mixed


@pytest.mark.parametrize(("discrete", "continuous"), [(6, 0), (3, 3), (0, 6)])
def test_a_child_counts_the_rows_that_did_not_set_it(discrete, continuous):
    frame = random_mixed(1, discrete, continuous).sample(600, seed=0)
    cases = select_columns(frame, DataOptions()).cases
    names, score = list(cases.columns), ScoreOptions().for_cases(cases)
    by_rows = cases.take(np.arange(400))
    cells = np.where(np.arange(600) < 400, "", f"{names[0]},{names[5]}")
    experiments = select_columns(frame.assign(set=cells), DataOptions(interventions="set")).cases
    mixed = family_scores(experiments, score, np.inf)
    whole, fewer = (family_scores(rows, score, np.inf) for rows in (cases, by_rows))
    for child, expected in [(0, fewer), (2, whole), (5, fewer)]:
        family = child, frozenset({1})
        assert mixed.neighbours(*family) == approx(expected.neighbours(*family))

    constraints = Constraints(names, EdgeOptions())
    found = search_orders(
        mixed, constraints, constraints.start, StopRule(1, 0), np.random.default_rng(0), Budget()
    )
    assert mixed.total(found) > mixed.total(constraints.start)
