"""Estimate the distributions of groups of variables, all from the same draws.

The draws are exact where that is cheap. Otherwise they come from mini-buckets, and are weighted.
If the weights are too uneven Gibbs chains run as well, and each group takes the better estimate.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import prod
from typing import TypeAlias

import numpy as np

from bnet._support.limits import CELL_BYTES, check_memory
from bnet._support.progress import Progress
from bnet.data.frames.columns import combine
from bnet.errors import Option, TooFewSamples, TooLarge, warn
from bnet.inference.absences import factorised, with_silent_chains
from bnet.inference.engine import Engine
from bnet.inference.evidence import Evidence
from bnet.inference.flat import Scope
from bnet.inference.gaussian.case import Case
from bnet.inference.sampling.ancestral import ForwardDraw, PosteriorDraw
from bnet.inference.sampling.draws import CHUNK_ROWS, MOST_THREADS, SAMPLING_ADVICE, stream_chunks
from bnet.inference.sampling.factors import LogFactor, divide, log_sum
from bnet.inference.sampling.gibbs import CHAINS, Chains
from bnet.inference.sampling.guides import find_guides
from bnet.inference.sampling.proposal import PILOT_DRAWS, Draw, Proposer
from bnet.inference.sampling.replicates import PARTS, Replicates, WeightedDraws
from bnet.inference.sampling.subnetwork import Subnetwork
from bnet.results.estimate import Estimate, MixtureEstimate
from bnet.results.joint_mixture import JointMixture

Answer: TypeAlias = Estimate | MixtureEstimate | JointMixture

_EXACT_BYTES = 2**29  # with more, exact draws would be as slow as the exact answer
_FACTOR_CELLS = 2**24
_CHUNK_BYTES = 2**27  # on a large network, smaller chunks would be mostly calls of numpy
_LOW_EFFICIENCY = 0.25
_FEW_EFFECTIVE = 50


def estimate(
    engine: Engine,
    groups: Sequence[Scope],
    evidence: Evidence,
    samples: int,
    seeds: np.random.SeedSequence,
    memory_limit: float,
) -> list[Answer]:
    """The joint distribution of each group, whose variables are all of one kind."""
    job = _Estimation(engine, groups, factorised(evidence), samples, memory_limit)
    weighted_seeds, chain_seeds, trial_seeds = seeds.spawn(3)
    random = np.random.default_rng(trial_seeds)
    draw, is_exact = job.propose(random)
    answers = job.run(draw, weighted_seeds)
    if not is_exact and _least_effective(answers) < _LOW_EFFICIENCY * samples:
        chains = job.chains(draw, random)
        for group, found in job.run(chains.draw, chain_seeds, chains.effective_starts).items():
            if group not in answers or found[1] > answers[group][1]:
                answers[group] = found

    if not answers:
        raise TooFewSamples(
            f"None of the {samples:,} samples fits the evidence, which is very rare or "
            "impossible. Raise ",
            Option("samples"),
            ", or leave out ",
            Option("method", ...),
            " for an exact answer.",
        )
    if (effective := _least_effective(answers)) < min(_FEW_EFFECTIVE, samples / 2):
        warn(
            f"The {samples:,} samples are worth only about {effective:.0f}. The estimate may be "
            "further off than its standard error says: raise ",
            Option("samples"),
            ".",
        )
    return [answers[group][0] for group in groups]


def estimate_log_total(
    engine: Engine,
    evidence: Evidence,
    samples: int,
    seeds: np.random.SeedSequence,
    memory_limit: float,
) -> float:
    """The log probability of the evidence, estimated only for what its factors leave out."""
    evidence = with_silent_chains(evidence)
    return _Estimation(engine, [], evidence, samples, memory_limit).log_total(seeds)


def _least_effective(answers: dict[Scope, tuple[Answer, float]]) -> float:
    return min((effective for _, effective in answers.values()), default=0)


class _Estimation:
    """The tables that are drawn from get what the draws leave of the memory, up to half."""

    def __init__(
        self,
        engine: Engine,
        groups: Sequence[Scope],
        evidence: Evidence,
        samples: int,
        memory_limit: float,
    ) -> None:
        factor_cells = min(_FACTOR_CELLS, memory_limit / 2 / CELL_BYTES)
        self._case = Case(engine, evidence, memory_limit, drawing=True, most_cells=factor_cells)
        self._network = Subnetwork(self._case, groups)
        self._samples = samples
        self._chunk_bytes = int(min(_CHUNK_BYTES, memory_limit / 4 / MOST_THREADS))
        self._chunk_rows, draw_bytes = _plan_chunks(self._network, samples, self._chunk_bytes)
        check_memory(draw_bytes, memory_limit, "An estimate", *SAMPLING_ADVICE)
        self._table_bytes = min(memory_limit / 2, memory_limit - draw_bytes)
        self._proposer = Proposer(
            engine.model, self._table_bytes, lambda: engine.impossible(evidence)
        )
        self._guides: list[LogFactor] = []

    def propose(self, random: np.random.Generator) -> tuple[Draw, bool]:
        """A way to draw the product of the factors and guides, and whether it is exact."""
        case = self._case
        self._guides = find_guides(self._network, self._proposer, random, self._chunk_rows)
        if not self._guides:
            with suppress(TooLarge):
                limit = min(self._table_bytes, _EXACT_BYTES)
                exact = PosteriorDraw(case.engine, case.evidence, self._samples, limit)
                return lambda random, count: (exact(random, count), np.zeros(count)), True
        proposal = self._proposer.best(self._network.factors(self._guides), random)
        return proposal.draw, proposal.is_exact

    def chains(self, start: Draw, random: np.random.Generator) -> Chains:
        factors = self._network.factors(self._guides)
        return Chains(factors, start, random, self._proposer.first_bound(factors), self._chunk_rows)

    def run(
        self, draw: Draw, seeds: np.random.SeedSequence, effective_starts: float | None = None
    ) -> dict[Scope, tuple[Answer, float]]:
        """Each group's estimate and effective sample size, or nothing if no draw was possible."""
        chunks = self._simulate(draw, seeds, threads=effective_starts is None)
        replicates = Replicates(self._case.evidence, chunks, self._samples, effective_starts)
        if not replicates.effective_size:
            return {}
        answers: dict[Scope, tuple[Answer, float]] = {
            group: replicates.distribution(group) for group in self._network.discrete
        }
        cells = self._chunk_bytes // CELL_BYTES
        for block in self._network.continuous:
            found = block.components(replicates.states, replicates.values, self._samples, cells)
            answers |= {group: replicates.mixture(group, found[group]) for group in found}
        return answers

    def log_total(self, seeds: np.random.SeedSequence) -> float:
        tabulated = self._case.log_total()
        if tabulated == -np.inf or not self._network.weighed:
            return tabulated
        draw, _ = self.propose(np.random.default_rng(seeds.spawn(1)[0]))
        chunks = list(self._simulate(draw, seeds, threads=True))
        before = np.concatenate([chunk.log_weights for chunk in chunks])
        after = before + np.concatenate([chunk.log_likelihood for chunk in chunks])
        return tabulated + float(divide(log_sum(after), log_sum(before)))

    def _simulate(
        self, draw: Draw, seeds: np.random.SeedSequence, threads: bool
    ) -> Iterator[WeightedDraws]:
        network = self._network
        sizes = self._case.model.sizes
        complete = ForwardDraw(self._case.evidence, network.wanted)

        def simulate(chunk: slice, random: np.random.Generator) -> WeightedDraws:
            count = chunk.stop - chunk.start
            states, log_weights = draw(random, count)
            log_weights = log_weights - sum(guide.at(states) for guide in self._guides)
            complete(states, random, count)
            values, log_likelihood = network.weigh(states, random, count)
            cells = {
                group: combine([states[v] for v in group], [sizes[v] for v in group])
                for group in network.discrete
            }
            parents = {v: states[v] for block in network.continuous for v in block.parents}
            ranges = {v: values[v] for block in network.continuous for v in block.ranged}
            progress.advance(count)
            return WeightedDraws(log_weights, log_likelihood, cells, parents, ranges)

        with Progress("Sampling", self._samples) as progress:
            yield from stream_chunks(simulate, self._samples, seeds, self._chunk_rows, threads)


def _plan_chunks(network: Subnetwork, samples: int, chunk_bytes: int) -> tuple[int, int]:
    """How many draws to make at a time, and the bytes that the draws and their sums will take."""
    model = network.case.model
    code_bytes = 4 * (len(model.values) + len(network.discrete))
    per_draw = code_bytes + CELL_BYTES * (8 + network.cells_per_draw())
    rows = min(max(chunk_bytes // per_draw, 1), CHUNK_ROWS)
    cells = sum(prod(model.sizes[variable] for variable in group) for group in network.discrete)
    kept = CELL_BYTES * (10 * samples + 2 * PARTS * cells)
    under_way = max(
        min(MOST_THREADS * rows, samples) * per_draw, max(CHAINS, PILOT_DRAWS) * code_bytes
    )
    for block in network.continuous:
        components = block.most_components(samples)
        moments = sum(len(group) * (len(group) + 1) for group in block.groups)
        kept += samples * (4 * len(block.parents) + CELL_BYTES * len(block.ranged))
        kept += 3 * CELL_BYTES * moments * components
        solving = min(CELL_BYTES * block.cells * components, MOST_THREADS * chunk_bytes)
        under_way = max(under_way, solving)
    return rows, kept + under_way
