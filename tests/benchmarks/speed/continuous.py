"""Gaussian and mixed networks."""

from functools import cache, partial

import networkx as nx
import numpy as np

import bnet
from tests.benchmarks import bnlearn
from tests.benchmarks.harness import Case
from tests.benchmarks.inputs import SCRATCH
from tests.generate import random_table

_READ = "data <- read.csv(args[1], stringsAsFactors = TRUE)"


@cache
def network(size, discrete=0):
    """With 1.5 edges to a variable, and names in no useful order."""
    rng = np.random.default_rng(size + discrete)
    names = [f"v{number:04}" for number in rng.permutation(size)]
    states = {name: ["a", "b", "c"][: rng.integers(2, 4)] for name in names[:discrete]}
    tables = []
    for place, name in enumerate(names):
        parents = [names[i] for i in rng.permutation(place)[: rng.choice([0, 1, 1, 2, 2, 2, 3])]]
        if name in states:
            tables.append(random_table(rng, name, states, parents))
            continue
        switches = [tables[names.index(parent)].variable for parent in parents if parent in states]
        inputs = [parent for parent in parents if parent not in states]
        values = rng.uniform(0.4, 1.2, [*(len(v.states) for v in switches), len(inputs) + 2])
        values *= rng.choice([-1, 1], values.shape)
        values[..., 1] = np.abs(values[..., 1])
        tables.append(bnet.Gaussian.from_variables(name, switches, inputs, values))
    return bnet.BayesianNetwork(tables)


@cache
def _rows(size, discrete, count):
    frame = network(size, discrete).sample(count, seed=0).sort_index(axis=1)
    path = SCRATCH / f"gaussian-{size}-{discrete}-{count}.csv"
    frame.to_csv(path, index=False)
    return frame, path


def _with_dag(net):
    given = {t.name: "|" + ":".join(t.parents) if t.parents else "" for t in net.tables}
    structure = "".join(f"[{name}{parents}]" for name, parents in given.items())
    return f'{_READ}; dag <- model2network("{structure}")'


def hill_climb():
    def quality(discrete, edges):
        frame, truth = _rows(50, discrete, 20_000)[0], network(50, discrete)
        graph = nx.empty_graph(frame, nx.DiGraph)
        graph.add_edges_from(edges)
        return bnet.score(graph, frame) - bnet.score(truth, frame), bnet.compare(graph, truth).shd

    def ours(discrete):
        frame = _rows(50, discrete, 20_000)[0]
        bnet.hill_climb(network(12, 5).sample(20_000), discretize=False)  # loads the kernels
        return lambda: partial(quality, discrete, bnet.hill_climb(frame, discretize=False).edges)

    def theirs(discrete, score):
        frame, path = _rows(50, discrete, 20_000)
        job, arcs = f'hc(data, score = "{score}")', "match(t(arcs(result)), names(data)) - 1"
        timed = bnlearn.run(_READ, job, arcs, path)
        ends = frame.columns[np.array(timed.answer, int)]
        return timed._replace(answer=quality(discrete, zip(ends[::2], ends[1::2], strict=True)))

    for discrete, score in [(0, "bic-g"), (20, "bic-cg")]:
        _rows(50, discrete, 20_000)
        contenders = {"bnet": partial(ours, discrete)}
        if bnlearn.INSTALLED:
            contenders["bnlearn hc"] = partial(partial, theirs, discrete, score)
        title = f"{score}, {len(network(50, discrete).graph.edges)} edges"
        yield Case(title, contenders, lambda *_: True, lambda q: f"{q[0]:+,.0f}, SHD {q[1]}")


def queries():
    """The mean of the first variable given the last, on a network that has answered nothing."""

    def ours(net):
        network(5).marginals()
        fresh, (first, *_, last) = bnet.BayesianNetwork(net.tables), net.variables
        return lambda: fresh.query(first, {last: 1}).mean

    def theirs(net):
        import pandas as pd

        model, (first, *_, last) = net.to_pgmpy(), net.variables
        return lambda: model.predict(pd.DataFrame({last: [1.0]}))[first].item()

    links = [{f"x{i - 1}": 0.999} if i else {} for i in range(1000)]
    chain = bnet.BayesianNetwork(
        bnet.Gaussian(f"x{i}", sd=1, weights=w) for i, w in enumerate(links)
    )
    for title, net in [
        ("random, 10", network(10)),
        ("random, 200", network(200)),
        ("chain, 1,000", chain),
    ]:
        yield Case(title, {"bnet": partial(ours, net), "pgmpy": partial(theirs, net)})


def fit():
    """Each answer is the sum of the intercepts."""

    def ours(net, frame):
        bnet.fit(net.graph, frame[:100])
        return lambda: sum(table.intercept for table in bnet.fit(net.graph, frame).tables)

    def in_pgmpy(net, frame):
        model = net.to_pgmpy()
        return lambda: sum(cpd.beta[0] for cpd in model.fit(frame).cpds)

    def in_bnlearn(net, path):
        set_up = _with_dag(net)
        job, answer = "bn.fit(dag, data, keep.fitted = FALSE)", "sum(sapply(coef(result), head, 1))"
        return bnlearn.run(set_up, job, answer, path)

    for count in (1000, 200_000):
        net, (frame, path) = network(50), _rows(50, 0, count)
        contenders = {"bnet": partial(ours, net, frame), "pgmpy": partial(in_pgmpy, net, frame)}
        if bnlearn.INSTALLED:
            contenders["bnlearn"] = partial(partial, in_bnlearn, net, path)
        yield Case(f"50 columns, {count:,} rows", contenders)


def with_gaps():
    """bnlearn's defaults fill gaps by sampling, and its EM is hard, so the answers differ. Each is
    the root mean square error: of the Gaussians' coefficients, or of the filled numbers."""

    def error(found, truth):
        return float(np.sqrt(np.mean((np.ravel(found) - np.ravel(truth)) ** 2)))

    def coefficients(net, names):
        rows = [net[name].values.reshape(-1, net[name].values.shape[-1]) for name in names]
        return np.concatenate([np.sort(np.delete(row, 1, axis=1), axis=None) for row in rows])

    def ours(job, net, frame, answer):
        bnet.warm_up()
        job(net, frame[:1000])
        return lambda: partial(answer, job(net, frame))

    def in_bnlearn(set_up, job, answer, paths, truth):
        timed = bnlearn.run(set_up, job, answer, *paths)
        return timed._replace(answer=error(timed.answer, truth))

    for discrete, method in [(0, "hard-em-g"), (5, "hard-em-cg")]:
        net, (whole, whole_path) = network(30, discrete), _rows(30, discrete, 2000)
        frame = whole.mask(np.random.default_rng(0).random(whole.shape) < 0.1)
        path = whole_path.with_suffix(".gaps.csv")
        frame.to_csv(path, index=False, na_rep="NA")
        names = list(whole.select_dtypes(float))
        gaps = frame[names].isna().to_numpy().T
        numbers = "names(data)[sapply(data, is.numeric)]"
        fitted = "bn.fit(dag, read.csv(args[2], stringsAsFactors = TRUE))"
        set_up = f"{_with_dag(net)}; numbers <- {numbers}; fitted <- {fitted}"
        true_coefficients = coefficients(net, names)
        true_numbers = whole[names].to_numpy().T[gaps]

        def fit_error(found, names=names, truth=true_coefficients):
            return error(coefficients(found, names), truth)

        def fill_error(found, names=names, gaps=gaps, truth=true_numbers):
            return error(found[names].to_numpy().T[gaps], truth)

        jobs = {
            "fit": (
                partial(ours, partial(bnet.fit, transform=False), net, frame, fit_error),
                f'bn.fit(dag, data, method = "{method}")',
                "unlist(lapply(numbers, function(name) sort(coef(result[[name]]))))",
                true_coefficients,
            ),
            "impute": (
                partial(ours, bnet.BayesianNetwork.impute, bnet.fit(net, whole), frame, fill_error),
                "impute(fitted, data)",
                "as.matrix(result[numbers])[is.na(data[numbers])]",
                true_numbers,
            ),
        }
        for name, (in_bnet, job, answer, truth) in jobs.items():
            contenders = {"bnet": in_bnet}
            if bnlearn.INSTALLED:
                paths = path, whole_path
                contenders["bnlearn"] = partial(
                    partial, in_bnlearn, set_up, job, answer, paths, truth
                )
            title = f"{name}, {discrete} of 30 columns discrete, 2,000 rows"
            yield Case(title, contenders, lambda ours, theirs: ours < 1.1 * theirs, "{:.3f}".format)
