"""The ``route`` fixture reaches the routes that it is named for, and all give the same answers."""

from collections import Counter

import numpy as np
import pytest

from bnet import BayesianNetwork
from bnet.inference.batch.grouping import Grouping
from bnet.inference.exact import marginals, settling
from bnet.inference.execution import executor
from bnet.inference.questions import plain
from tests.generate import forward_sample, random_network
from tests.routes import ROUTES, take_route

NETWORK = random_network(3, size=14, zeros=0.1)
ROWS = forward_sample(NETWORK, 40).iloc[:, 1:]
ROWS = ROWS.mask(np.random.default_rng(0).random(ROWS.shape) < 0.3)

REACHED = {
    "interpreted": {"interpreter", "plain numbers", "one call", "all answers"},
    "compiled": {"compiler", "plain numbers", "one call", "all answers"},
    "logarithms": {"compiler", "logarithms", "matrices of logarithms", "all answers"},
    "large": {
        "compiler",
        "plain numbers",
        "matrices",
        "threads",
        "fixed tables",
        "marginals in parts",
        "bounds",
        "split rows",
        "each row",
        "costly rows",
    },
}


def answers():
    net, target = BayesianNetwork(NETWORK.tables), NETWORK.variables[0]
    findings = forward_sample(net, 1).iloc[0, 1:4].to_dict()
    numbers = [net.query(target, findings).to_numpy() for _ in range(2)]
    numbers += [belief.to_numpy() for belief in net.marginals(given=findings).values()]
    numbers += [net.most_probable(given=findings).log_probability]
    numbers += [net.query_rows(target, ROWS), net.log_likelihood(ROWS)]
    return np.concatenate(numbers, axis=None)


def test_each_route_is_taken(route, monkeypatch):
    seen = Counter()

    def watch(owner, name, label):
        original = getattr(owner, name)

        def watched(*arguments, **keywords):
            result = original(*arguments, **keywords)
            seen[label(result, *arguments, **keywords) if callable(label) else label] += 1
            return result

        monkeypatch.setattr(owner, name, watched)

    def form(result, kernel, work):
        return "interpreter" if result is kernel else "compiler"

    def arithmetic(outcome, model, plan, *_, **__):
        if isinstance(plan, executor.EachRow):
            return "each row"
        return "logarithms" if outcome.in_logs else "plain numbers"

    watch(executor, "fastest", form)
    watch(executor, "_run", arithmetic)
    watch(executor, "multiply_as_matrices", lambda *a: "matrices" + " of logarithms" * a[-1])
    watch(executor, "map_in_order", "threads")
    watch(executor.QuickPosteriors, "posterior", lambda p, *_: None if p is None else "one call")
    watch(plain, "_all_answers", "all answers")
    watch(plain._FixedTables, "answer", "fixed tables")
    watch(marginals, "_quick_plans", lambda found, *_: "marginals in parts" if found[1:] else None)
    watch(settling, "_bounds", "bounds")
    watch(Grouping, "_split", lambda parts, *_: "split rows" if parts[1:] else None)
    watch(Grouping, "with_one_plan", "costly rows")
    answers()
    assert set(seen) - {None} == REACHED[route]


def test_all_routes_agree_to_twelve_digits():
    found = []
    for name in ROUTES:
        with pytest.MonkeyPatch.context() as patch:
            take_route(name, patch)
            found.append(answers())
    for other in found[1:]:
        np.testing.assert_allclose(other, found[0], rtol=1e-12, atol=1e-15)
