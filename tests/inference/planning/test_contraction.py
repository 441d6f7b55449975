"""A plan is a plain list of steps, which anyone can run."""

import itertools
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings

from bnet.inference.evidence import read_evidence
from bnet.inference.execution.executor import execute
from bnet.inference.planning.least_fill import elimination_order
from bnet.inference.planning.pattern import BEST_BOUNDS, JOINT, MARGINALS, Pattern
from bnet.inference.planning.planner import plan_contraction
from bnet.inference.questions.question import PreparedNetwork
from tests import reference
from tests.generate import forward_sample, grid, random_network
from tests.routes import take_route
from tests.small import exactly, seeds


def plan_of_marginals(net, findings):
    engine = PreparedNetwork(net.record).engine
    evidence = read_evidence(engine.model, findings, None, None)
    asked = evidence.unobserved(range(len(net)))
    return engine.plan(evidence.pattern(MARGINALS, asked, evidence.sources())), evidence


@settings(max_examples=20)
@given(seeds)
def test_the_listed_steps_give_the_answer_through_einsum(seed):
    net = random_network(seed)
    findings = forward_sample(net, 1, seed).iloc[0, :2].to_dict()
    plan, evidence = plan_of_marginals(net, findings)
    model, tables, reported = evidence.model, [], []
    steps = json.loads(json.dumps(plan.steps()))
    for kind, left, right, place, scope, _ in steps:
        table = np.ones(())
        if kind == "load":
            family = model.families[place]
            cut = model.values[place][tuple(evidence.observed.get(v, slice(None)) for v in family)]
            table = np.einsum(cut, evidence.unobserved(family), scope)
        elif kind == "sum":
            ones = np.ones([model.sizes[variable] for variable in scope])
            operands = tables[left], steps[left][4], tables[right], steps[right][4], ones, scope
            table = np.einsum(*operands, scope)
        elif kind == "report":
            expected = reference.query(net, model.names(scope), given=findings)
            assert tables[left] / tables[right] == exactly(list(expected.values()))
            reported += scope
        tables.append(table)
    assert sorted(reported) == list(plan.pattern.asked)


@pytest.mark.parametrize("goal", range(JOINT, BEST_BOUNDS + 1))
@pytest.mark.parametrize("rows", [0, 1000])
def test_the_interpreter_and_the_compiler_write_the_same_plan(goal, rows, monkeypatch):
    network = PreparedNetwork(grid(6, state_count=5).record).engine.flat(())
    pattern = Pattern(goal, (7, 30), (3,), (3, 20, 35), weighted=(20, 35), rows=rows)
    plans = []
    for name in ("interpreted", "compiled"):
        take_route(name, monkeypatch)
        plan = plan_contraction(network, pattern, attempts=6)
        plans.append((plan.packed.tolist(), plan.needs))
    assert plans[0] == plans[1]


@settings(max_examples=20)
@given(seeds)
def test_each_variable_in_an_order_adds_the_least_weight_of_links(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(2, 6, 12).tolist()
    scopes = [rng.permutation(12)[: rng.integers(1, 4)].tolist() for _ in range(16)]
    links = {frozenset(pair) for scope in scopes for pair in itertools.combinations(scope, 2)}
    left, last = {variable for scope in scopes for variable in scope}, tuple(scopes[0])

    def missing(variable):
        around = [other for other in left if frozenset([variable, other]) in links]
        return set(map(frozenset, itertools.combinations(around, 2))) - links

    def fill(variable):
        return sum(math.prod(sizes[end] for end in link) for link in missing(variable))

    for variable in elimination_order(scopes, sizes, last):
        allowed = left - set(last) or left
        assert variable in allowed
        assert fill(variable) == min(map(fill, allowed))
        links |= missing(variable)
        left.remove(variable)
    assert not left


def test_an_order_is_found_however_wide_the_tables():
    assert sorted(elimination_order([range(70)], [2] * 70)) == list(range(70))


def test_running_a_plan_leaves_it_unchanged(route):
    net = random_network(1, size=10)
    plan, evidence = plan_of_marginals(net, forward_sample(net, 1).iloc[0, :2].to_dict())
    before = [array.tolist() for array in (plan.network, plan.packed)]
    for in_logs in (False, True):
        execute(evidence.model, plan, evidence.inputs(plan), in_logs)
    assert [array.tolist() for array in (plan.network, plan.packed)] == before
