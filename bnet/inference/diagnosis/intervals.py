"""A query with credible intervals."""

import numpy as np

from bnet._support.arrays import Array
from bnet.errors import InvalidArgument, Option
from bnet.inference.diagnosis.drawn_networks import (
    DRAW,
    Tables,
    asked_of,
    bearing_on,
    check_fitted,
    check_level,
    credible_bounds,
)
from bnet.inference.diagnosis.expectations import distributions, expectations
from bnet.inference.questions.question import Question
from bnet.inference.questions.refining import Draws, gaussian_reading, interval_readings, refined
from bnet.inference.questions.units import in_units
from bnet.inference.sampling.draws import Seed, seed_sequence
from bnet.model.variable import Variable
from bnet.results.credible import Credible, CredibleMixture
from bnet.results.joint_mixture import JointMixture
from bnet.results.mixture import Mixture


def credible_interval(
    as_asked: Question, level: float, method: str, samples: int | None, seed: Seed
) -> Credible | CredibleMixture:
    question = refined(as_asked)
    record, evidence = question.network.record, question.evidence
    level = check_level(level)
    if method != "exact":
        raise InvalidArgument(
            "An interval needs an exact answer. Leave out ", Option("method", ...), "."
        )
    check_fitted(record)
    belief = in_units(question.belief(), evidence)
    if isinstance(belief, JointMixture):
        raise InvalidArgument("An interval is for one continuous variable. Ask about each in turn.")
    if isinstance(belief, Mixture) and not belief.sd:  # it was observed or set
        return CredibleMixture(belief, (belief.mean, belief.mean), level)

    random = np.random.default_rng(seed_sequence(seed).spawn(1)[0])

    def answer(tables: Tables) -> Array:
        draws = Draws(Variable(DRAW, tables[DRAW].states), random)
        if isinstance(belief, Mixture):
            if reading := gaussian_reading(as_asked, draws):
                tables = {**tables, reading.name: reading}
            return expectations(*asked_of(tables, question))
        [drawn] = asked_of(tables, as_asked)
        return _after_readings(distributions(drawn, question.targets), as_asked, draws)

    names = bearing_on(question, record.parents).difference(evidence.model.names(evidence.forced))
    bounds = credible_bounds(question, names, evidence.observed, answer, level, samples, seed)
    if isinstance(belief, Mixture):
        return CredibleMixture(belief, (bounds.item(0), bounds.item(1)), level)
    variables = [evidence.model.variables[target] for target in question.targets]
    return in_units(Credible(variables, belief.to_numpy(), bounds, level), evidence)


def _after_readings(shares: Array, question: Question, draws: Draws) -> Array:
    """``shares`` has an axis for each target, and a last one for the draws."""
    axes = tuple(range(len(question.targets)))
    for target, found in interval_readings(question, draws).items():
        others = [axis for axis in axes if question.targets[axis] != target]
        shares = shares * np.expand_dims(found.likelihoods, others)
    with np.errstate(invalid="ignore"):  # a reading can all but rule a draw out
        return np.asarray(shares / shares.sum(axis=axes))
