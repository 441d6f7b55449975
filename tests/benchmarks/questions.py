"""Single questions: one target, all marginals, and the best explanation."""

from functools import partial
from random import Random
from statistics import fmean
from time import perf_counter

import numpy as np
import pyagrum
from pgmpy.inference import VariableElimination

from bnet.workers import thread_count
from tests.benchmarks.harness import Case, Timed, per_item
from tests.benchmarks.inputs import as_agrum, fresh, network, rows

QUERIES = 100
CASES_FOR_ALL = 10
HEAVY = {"diabetes", "link", "munin1", "munin2"}


def _patterns(name, count):
    """Distinct choices of a target and five observed variables."""
    random, found = Random(name), {}
    while len(found) < count:
        target, *observed = random.sample(network(name).variables, 6)
        found[target, frozenset(observed)] = target, observed
    return list(found.values())


def _questions(name, patterns):
    """The values come from a sample of the network, so that they are possible."""
    records = rows(name, len(patterns)).to_dict("records")
    pairs = zip(patterns, records, strict=True)
    return [(target, {v: record[v] for v in observed}) for (target, observed), record in pairs]


def _bnet(name):
    net = fresh(name)
    return lambda target, findings, _: net.query(target, findings).to_numpy()


def _agrum(kind, threads, name):
    model = as_agrum(network(name))
    engine = kind(model)
    engine.setNumberOfThreads(threads)

    def ask(target, findings, repeated, _keep_alive=model):
        if repeated:
            engine.updateEvidence(findings)
        else:
            engine.setEvidence(findings)
            engine.setTargets({target})
        engine.makeInference()
        return engine.posterior(target).tolist()

    return ask


def _pgmpy(name):
    engine = VariableElimination(network(name).to_pgmpy())
    return lambda target, findings, _: engine.query([target], findings, show_progress=False).values


ENGINES = {
    "bnet": _bnet,
    "pyAgrum lazy": partial(_agrum, pyagrum.LazyPropagation, 1),
    "pyAgrum VE": partial(_agrum, pyagrum.VariableElimination, 1),
    "pyAgrum VE, threads": partial(_agrum, pyagrum.VariableElimination, thread_count()),
    "pgmpy": _pgmpy,
}


def _query_cases(names, patterns_of, repeats):
    """Each pattern is asked ``repeats`` times. The first question, or the first of each pattern
    that is repeated, warms up."""

    def set_up(engine, name):
        ask = engine(name)
        questions = _questions(name, [p for p in patterns_of(name) for _ in range(repeats)])

        def job():
            seconds, answers = [], []
            for number, question in enumerate(questions):
                repeated = number % repeats > 0
                start = perf_counter()
                answers.append(ask(*question, repeated))
                if repeated or (number and repeats == 1):
                    seconds.append(perf_counter() - start)
            return Timed(fmean(seconds), np.concatenate(answers))

        return job

    for name in names:
        yield Case(name, {title: partial(set_up, one, name) for title, one in ENGINES.items()})


def new_patterns(names):
    return _query_cases(names, lambda name: _patterns(name, QUERIES + 1), repeats=1)


def same_pattern(names):
    return _query_cases(names, lambda name: _patterns(name, 20), repeats=11)


def _whole_network_job(name, ask):
    """The first call, which plans, is timed with the others."""
    questions = _questions(name, _patterns(name, 3 if name in HEAVY else CASES_FOR_ALL))
    return per_item(len(questions), lambda: [ask(findings) for _, findings in questions])


def _bnet_marginals(name):
    net = fresh(name)

    def ask(findings):
        return np.concatenate(
            [belief.to_numpy() for belief in net.marginals(given=findings).values()]
        )

    return _whole_network_job(name, ask)


def _agrum_marginals(threads, name):
    net = network(name)
    model = as_agrum(net)
    engine = pyagrum.LazyPropagation(model)
    engine.setNumberOfThreads(threads)

    def ask(findings, _keep_alive=model):
        engine.setEvidence(findings)
        engine.makeInference()
        return np.concatenate([engine.posterior(variable).tolist() for variable in net.variables])

    return _whole_network_job(name, ask)


def marginals(names):
    for name in names:
        contenders = {
            "bnet": partial(_bnet_marginals, name),
            "pyAgrum lazy": partial(_agrum_marginals, 1, name),
            "pyAgrum lazy, threads": partial(_agrum_marginals, thread_count(), name),
        }
        yield Case(name, contenders)


def most_probable(names):
    """Against bnet's own marginals: pyAgrum fails on most of these, and pgmpy builds the joint."""

    def set_up(name):
        net = fresh(name)
        return _whole_network_job(name, lambda findings: net.most_probable(given=findings))

    for name in names:
        findings = _questions(name, _patterns(name, 3 if name in HEAVY else CASES_FOR_ALL))[0][1]

        def agree(found, _, name=name, findings=findings):
            direct = network(name).log_probability(found[0].assignment, findings)
            return np.isclose(found[0].log_probability, direct)

        jobs = {"most_probable": partial(set_up, name), "marginals": partial(_bnet_marginals, name)}
        yield Case(name, jobs, agree)
