"""Small queries by numpy alone, against enumeration."""

import numpy as np
import pytest

from bnet.inference.evidence import plain_states
from bnet.inference.execution.direct import direct_posterior
from bnet.inference.execution.loops import run_from_python
from bnet.inference.model import Model
from tests import reference
from tests.generate import chain, grid, random_network
from tests.small import exactly, hub


def direct(net, target, given):
    model = Model(net.record.tables.values())
    observed = plain_states(model, given)
    return direct_posterior(model, model.index(target), observed, run_from_python)


@pytest.mark.parametrize("seed", range(40))
def test_it_answers_all_but_impossible_findings(seed):
    net, random = random_network(seed, size=7, zeros=0.3), np.random.default_rng(seed)
    target, *observed = random.permutation(net.variables)[: 1 + seed % 6].tolist()
    given = {name: net.states(name)[random.integers(len(net.states(name)))] for name in observed}
    expected, found = reference.query(net, [target], given=given), direct(net, target, given)
    assert found is None if expected is None else found == exactly(list(expected.values()))


def test_large_queries_and_rare_findings_are_left_to_a_plan():
    assert direct(chain(52), "c51", {}) is not None
    assert direct(chain(53), "c52", {}) is None
    assert direct(grid(6, state_count=6), "g5_5", {}) is None
    for likelihoods in ([(0.9, 0.8)] * 70, [(1e-200, 2e-200)] * 2):
        net, findings = hub(likelihoods)
        assert direct(net, "C", findings) is None
