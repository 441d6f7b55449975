"""Load the compiled kernels ahead of need."""

from itertools import combinations

from bnet._support.compiler import compile_from_now_on
from bnet.datasets import asia, umbrella, watermelon
from bnet.learning.independence.pc import pc
from bnet.learning.structure.learners import learn, learn_structure
from bnet.model.cpt import CPT
from bnet.model.gaussian import Gaussian
from bnet.network import BayesianNetwork
from bnet.temporal.network import DynamicNetwork


def warm_up() -> None:
    """Load the compiled kernels now, for a service that wants no pause later.

    Without this call, bnet interprets its inner loops until their work would have paid for
    loading them, and then pauses once for under a second. The first load after an installation
    also compiles them, which takes about a minute. ``NetworkEnsemble``, and a search of Gaussians
    beside discrete columns, load their own at their first use after this call.

    Examples
    --------
    >>> import bnet
    >>> bnet.warm_up()
    """
    compile_from_now_on()
    network = asia()
    findings = {"xray": "yes"}
    _tangled().most_probable()
    network.query("lung", findings)
    network.probability({"lung": "yes"}, findings)
    BayesianNetwork([Gaussian("x", 0, sd=1)]).query("x")
    rows = network.sample(200, seed=0)
    learn_structure(rows, effort=0.5)  # at full effort, so few variables are searched exactly
    learn_structure({"a": [0.1, 0.7, 0.4], "b": [0.3, 0.2, 0.9]})
    learn_structure(watermelon())
    pc(rows)
    sizes = [number**4 / 7 for number in range(60)]  # too skewed to stay Gaussian
    learn({"a": sizes, "b": sizes, "c": ["x", "y"] * 30}).query("a", {"b": 1})
    line = BayesianNetwork([Gaussian("x", 0, sd=1), Gaussian("y", 0, sd=1, weights={"x": 1})])
    line.log_likelihood({"x": [0, None], "y": [None, 1]})
    weather = umbrella()
    days = weather.sample(2, seed=0)
    weather.smooth("Rain", days[["Umbrella"]])
    weather.filter("Rain", days[["Umbrella"]])
    weather.most_probable(days)
    walk = DynamicNetwork([Gaussian("x", 0, 1)], [Gaussian("x", 0, 1, {"x[t-1]": 1})])
    walk.smooth("x", {"x": [None]})


def _tangled() -> BayesianNetwork:
    """Every two causes share an effect, so ``most_probable`` tries bounds before it searches."""
    states = ["no", "yes"]
    causes = [CPT.from_array(f"c{number}", [0.9, 0.1], states) for number in range(24)]
    rows = [[[0.9, 0.1]] * 2] * 2
    effects = [
        CPT.from_array(a.name + b.name, rows, states, {a.name: states, b.name: states})
        for a, b in combinations(causes, 2)
    ]
    return BayesianNetwork([*causes, *effects])
