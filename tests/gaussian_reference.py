"""The slow twin of inference with Gaussians: enumerate the states, and condition each Gaussian."""

from itertools import product
from math import prod

import networkx as nx
import numpy as np
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from bnet import CPT, BayesianNetwork, Gaussian
from tests import generate, reference


def kinds(net):
    """The discrete names, and the continuous ones with parents first."""
    order = list(nx.topological_sort(net.graph))
    discrete = [name for name in order if isinstance(net[name], CPT)]
    return discrete, [name for name in order if name not in discrete]


def joint_gaussian(net, world, do):
    names = kinds(net)[1]
    size = len(names)
    weights, intercepts, sds = np.zeros((size, size)), np.zeros(size), np.zeros(size)
    for i, name in enumerate(names):
        if name in do:
            intercepts[i] = do[name]
            continue
        row = net[name][tuple(world[parent] for parent in net[name].parent_states)]
        intercepts[i], sds[i] = row["intercept"], row["sd"]
        for parent, weight in row["weights"].items():
            weights[i, names.index(parent)] = weight
    total = np.linalg.inv(np.eye(size) - weights)
    return total @ intercepts, total @ np.diag(sds**2) @ total.T


class Posterior:
    """One weighted Gaussian over all continuous variables for each assignment of the states."""

    def __init__(self, net, given=None, do=None):
        given, do = given or {}, do or {}
        discrete, self.names = kinds(net)
        seen = [i for i, name in enumerate(self.names) if name in given and name not in do]
        values = np.array([given[self.names[i]] for i in seen])
        self.worlds, logs, means, covariances = [], [], [], []
        for states in product(*map(net.states, discrete)):
            world = dict(zip(discrete, states, strict=True))
            chance = prod(
                world[n] == do[n] if n in do else reference.entry(net, n, world) for n in discrete
            )
            if not chance or not reference.holds({n: given[n] for n in world if n in given}, world):
                continue
            mean, covariance = joint_gaussian(net, world, do)
            density = 0
            if seen:
                inner = covariance[np.ix_(seen, seen)]
                density = multivariate_normal(mean[seen], inner).logpdf(values)
                gain = covariance[:, seen] @ np.linalg.inv(inner)
                mean = mean + gain @ (values - mean[seen])
                covariance = covariance - gain @ covariance[seen]
            self.worlds.append(world)
            logs.append(np.log(chance) + density)
            means.append(mean)
            covariances.append(covariance)
        self.log_total = logsumexp(logs) if logs else -np.inf
        self.weights = np.exp(np.array(logs) - self.log_total)
        self.means, self.covariances = np.array(means), np.array(covariances)

    def probability(self, event):
        return sum(self.weights[[reference.holds(event, world) for world in self.worlds]])

    def components(self, name):
        i = self.names.index(name)
        return self.weights, self.means[:, i], np.sqrt(np.abs(self.covariances[:, i, i]))

    def moments(self, names):
        at = [self.names.index(name) for name in names]
        mean = self.weights @ self.means[:, at]
        parts = zip(self.weights, self.means[:, at], self.covariances, strict=True)
        return mean, sum(
            w * (c[np.ix_(at, at)] + np.outer(m - mean, m - mean)) for w, m, c in parts
        )


def random_mixed(seed, discrete=3, continuous=5, zeros=0.0, most_parents=3):
    rng = np.random.default_rng(seed)
    tables = list(generate.random_network(seed, discrete, zeros=zeros).tables) if discrete else []
    switches, names = list(tables), [f"x{number}" for number in rng.permutation(continuous)]
    for place, name in enumerate(names):
        inputs = [names[i] for i in rng.permutation(place)[: rng.integers(most_parents + 1)]]
        own = [switches[i] for i in rng.permutation(discrete)[: rng.integers(3)]]
        rows = {
            key: {
                "intercept": rng.normal(0, 2),
                "sd": rng.uniform(0.5, 2),
                "weights": {parent: rng.normal(0, 0.8) for parent in inputs},
            }
            for key in product(*(table.states[::-1] for table in own))
        }
        tables.append(Gaussian(name, rows, parents=[table.name for table in own]))
    return BayesianNetwork([tables[i] for i in rng.permutation(len(tables))])


def random_findings(rng, net, share):
    return {
        name: net.states(name)[rng.integers(len(net.states(name)))]
        if isinstance(net[name], CPT)
        else rng.normal(0, 3)
        for name in net.variables
        if rng.random() < share
    }
