"""A query with credible intervals."""

from bnet._support.arrays import Array
from bnet.errors import InvalidArgument, Option
from bnet.inference.diagnosis.drawn_networks import (
    Tables,
    asked_of,
    bearing_on,
    check_fitted,
    check_level,
    credible_bounds,
)
from bnet.inference.diagnosis.expectations import distributions, expectations
from bnet.inference.questions.question import Question
from bnet.inference.questions.units import in_units
from bnet.inference.sampling.draws import Seed
from bnet.results.credible import Credible, CredibleMixture
from bnet.results.joint_mixture import JointMixture
from bnet.results.mixture import Mixture


def credible_interval(
    question: Question, level: float, method: str, samples: int | None, seed: Seed
) -> Credible | CredibleMixture:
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

    def answer(tables: Tables) -> Array:
        [drawn] = asked_of(tables, question)
        is_mean = isinstance(belief, Mixture)
        return expectations(drawn) if is_mean else distributions(drawn, question.targets)

    names = bearing_on(question, record.parents).difference(evidence.model.names(evidence.forced))
    bounds = credible_bounds(question, names, evidence.observed, answer, level, samples, seed)
    if isinstance(belief, Mixture):
        return CredibleMixture(belief, (bounds.item(0), bounds.item(1)), level)
    variables = [evidence.model.variables[target] for target in question.targets]
    return in_units(Credible(variables, belief.to_numpy(), bounds, level), evidence)
