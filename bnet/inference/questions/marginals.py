"""The distribution of each of many variables, given the evidence."""

from bnet.inference.exact import marginals as exact
from bnet.inference.questions.estimates import Sampling, estimate_each
from bnet.inference.questions.question import Question
from bnet.inference.questions.refining import refined
from bnet.inference.questions.units import in_units
from bnet.results.distribution import Distribution
from bnet.results.marginals import Marginals
from bnet.results.mixture import Mixture


def marginals(question: Question, sampling: Sampling | None) -> Marginals:
    beliefs = _beliefs(question, sampling)
    if question.evidence.numbers or question.evidence.measured:
        # Each is refined alone, so that it has the answer of its own query.
        for place, target in enumerate(question.targets):
            alone = refined(question._replace(targets=(target,)))
            if alone.evidence is not question.evidence:
                [beliefs[place]] = _beliefs(alone, sampling)
    names = question.evidence.model.names(question.targets)
    return Marginals(dict(zip(names, beliefs, strict=True)), question.evidence.model.titles)


def _beliefs(question: Question, sampling: Sampling | None) -> list[Distribution | Mixture]:
    beliefs: list[Distribution | Mixture]
    beliefs = [*estimate_each(question, sampling)] if sampling else _exact_marginals(question)
    evidence = question.evidence
    if evidence.model.transforms or evidence.numbers or evidence.summaries:
        return [in_units(belief, evidence) for belief in beliefs]
    return beliefs


def _exact_marginals(question: Question) -> list[Distribution | Mixture]:
    network, targets, evidence, memory_limit = question
    discrete, continuous = network.split_by_kind(targets)
    engine, variables = network.engine, evidence.model.variables
    mixtures: dict[int, Mixture] = {}
    if continuous or evidence.measured:
        from bnet.inference.gaussian import mixtures as gaussian

        case = question.gaussian_case()
        evidence = case.evidence
        mixtures = gaussian.mixtures(case, continuous)
    tables = exact.marginals(engine, discrete, evidence, memory_limit)
    return [mixtures.get(v) or Distribution((variables[v],), tables[v]) for v in targets]
