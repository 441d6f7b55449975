"""Many draws of a fitted network's tables as one network, in which the draw is a variable.

It is a parent of every fitted table. So one exact question, asked for each of its states, gives
the answer under each draw, whatever kinds of table it involves.
"""

from collections.abc import Callable, Mapping, Set
from math import ceil, prod
from numbers import Real
from typing import TypeAlias

import numpy as np

from bnet._support.arrays import Array
from bnet._support.labels import listing
from bnet._support.limits import CELL_BYTES, check_count, check_memory
from bnet._support.progress import Progress
from bnet.errors import InvalidArgument, Option
from bnet.graphs.dag import Parents, ancestors
from bnet.graphs.separation import requisite
from bnet.inference.absences import factorised
from bnet.inference.diagnosis import dirichlet
from bnet.inference.diagnosis.normal import GaussianPosterior
from bnet.inference.planning.pattern import JOINT
from bnet.inference.questions.question import PreparedNetwork, Question
from bnet.inference.sampling.draws import SAMPLING_ADVICE, Seed, seed_sequence
from bnet.model.cpt import CPT, GateCPT
from bnet.model.cuts import Range
from bnet.model.gaussian import Gaussian
from bnet.model.record import NetworkRecord
from bnet.model.table import Table
from bnet.model.variable import Variable

DRAW = "\U0010ffff"
_PROPOSAL = "\U0010fffe"
"""These names sort last, so the other variables keep their numbers."""

_DRAWS = (400, 4000)
_DRAWN_CELLS = 2**25  # in all the draws, unless that leaves too few of them
_CHUNK_CELLS = 2**21

Tables: TypeAlias = Mapping[str, Table]


def check_level(level: object) -> float:
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise InvalidArgument(Option("interval"), f" is a probability such as 0.9, not {level!r}.")
    return float(level)


def asked_of(tables: Tables, *questions: Question) -> list[Question]:
    """The same questions, put to other tables of the same variables."""
    network = PreparedNetwork(NetworkRecord.of_checked(tables))
    moved = [question.evidence.without(()) for question in questions]
    for evidence in moved:
        evidence.model = network.engine.model
    return [
        question._replace(network=network, evidence=evidence)
        for question, evidence in zip(questions, moved, strict=True)
    ]


def bearing_on(question: Question, parents: Parents) -> set[str]:
    """The variables whose tables or settings can change the answer, if the network has these
    parents."""
    evidence = question.evidence
    names = evidence.model.names
    after = {**parents, **dict.fromkeys(names(evidence.forced), ())}
    findings = question.findings()
    if not findings:
        return ancestors(after, names(question.targets))
    # A set of states blocks no path, so it counts as an observed child of its variable.
    ranges = [v for v, found in evidence.measured.items() if isinstance(found, Range)]
    vague = [*evidence.weights, *ranges]
    readings = {f"\0{name}": [name] for name in names(vague)}
    given = set(names(findings)).difference(names(vague)).union(readings)
    return requisite(after | readings, set(names(question.targets)), given).difference(readings)


def credible_bounds(
    question: Question,
    names: Set[str],
    known: Mapping[int, int],
    answer: Callable[[Tables], Array],
    level: float,
    samples: int | None,
    seed: Seed,
) -> Array:
    """The lower and the upper bounds, as the named tables are drawn from their posteriors.

    ``answer`` gives a last axis of draws. Only the rows for the ``known`` states are drawn.
    """
    record, model = question.network.record, question.evidence.model
    fitted = _fitted_tables(record, names)
    gates = [
        (table, table.information)
        for table in map(record.tables.get, sorted(names))
        if isinstance(table, GateCPT) and table.information is not None
    ]
    cells = sum(table.values.size for table in fitted)
    cells += sum(table.gate.rows.size * len(table.states) for table, _ in gates)
    work = cells + _working_cells(question) + 1
    draws = int(np.clip(_DRAWN_CELLS // work, *_DRAWS))
    draws = draws if samples is None else check_count("samples", samples, least=1)
    kept = 3 * draws * prod(max(model.sizes[target], 1) for target in question.targets)
    needed = CELL_BYTES * (4 * dirichlet.LEAST_VERSIONS * cells + kept)
    check_memory(needed, question.memory_limit, "A credible interval", *SAMPLING_ADVICE)

    random = np.random.default_rng(seed_sequence(seed))
    discrete = [table for table in record.tables.values() if isinstance(table, CPT)]
    counted = [table for table in fitted if isinstance(table, CPT)]
    posteriors = dirichlet.posteriors(counted, dirichlet.variance_inflations(discrete), random)
    gaussians = [(t, GaussianPosterior(t)) for t in fitted if isinstance(t, Gaussian)]
    states = dict(zip(model.names(known), known.values(), strict=True))

    chunk_count = ceil(draws * work / _CHUNK_CELLS)
    count = max(ceil(draws / chunk_count), 2)
    draw = Variable(DRAW, range(count))
    tables = {**record.tables, DRAW: CPT.from_variables(draw, [], np.full(count, 1 / count))}
    strengths = [dirichlet.draw_gate(t.gate, info, draws + count, random) for t, info in gates]
    chunks = []
    with Progress("Drawing tables", draws) as progress:
        for start in range(0, draws, count):
            for table, concentrations in zip(counted, posteriors, strict=True):
                rows = [states.get(name, slice(None)) for name in table.parents]
                values = dirichlet.draw_tables(concentrations[:, *rows], count, random)
                parents = [draw, *(p for p in table.parent_variables if p.name not in states)]
                tables[table.name] = CPT.from_variables(table.variable, parents, values)
            for gaussian, posterior in gaussians:
                tables[gaussian.name] = Gaussian.from_variables(
                    gaussian.name,
                    [draw, *gaussian.parent_variables],
                    gaussian.continuous_parents,
                    posterior.draw(count, random),
                    transforms=gaussian.transforms,
                )
            for (gate, _), drawn in zip(gates, strengths, strict=True):
                tables |= _drawn_gate(gate, draw, drawn[:, start : start + count])
            chunks.append(answer(tables))
            progress.advance(count)
    answers = np.concatenate(chunks, axis=-1)[..., :draws]
    return np.asarray(np.nanquantile(answers, [(1 - level) / 2, (1 + level) / 2], axis=-1))


def check_fitted(record: NetworkRecord) -> None:
    if not any(table.tally for table in record.tables.values()):
        raise InvalidArgument(
            "An interval comes from the counts of the tables: only fit makes them, and only JSON "
            "files keep them."
        )


def _fitted_tables(record: NetworkRecord, names: Set[str]) -> list[Table]:
    check_fitted(record)
    if hidden := sorted(names & set(record.hidden)):
        raise InvalidArgument(
            f"An interval does not cover the hidden {listing(hidden)}, whose counts no row holds."
        )
    return [record.tables[name] for name in sorted(names) if record.tables[name].tally]


def _drawn_gate(table: GateCPT, draw: Variable, rows: Array) -> dict[str, Table]:
    """What the leak and each cause propose in each draw, and a gate that takes the highest."""
    families = [[draw], *([cause, draw] for cause in table.parent_variables)]
    proposals = []
    for parents, values in zip(families, table.gate.split(rows), strict=True):
        variable = Variable(f"{_PROPOSAL}{table.name}\0{parents[0].name}", range(rows.shape[-1]))
        proposals.append(CPT.from_variables(variable, parents, values))
    highest = table.gate.of_proposals(len(proposals))
    gate = GateCPT(table.variable, [proposal.variable for proposal in proposals], highest)
    return {each.name: each for each in (*proposals, gate)}


def _working_cells(question: Question) -> int:
    """About how much memory one draw takes: the contraction and the largest Gaussian block."""
    case = question.gaussian_case()
    evidence = factorised(case.evidence)
    discrete, continuous = question.network.split_by_kind(question.targets)
    around = case.blocks_around(continuous)
    parents = {parent for block in around for parent in case.free_parents(block)}
    asked = evidence.unobserved(sorted(parents.union(discrete)))
    plan = case.engine.quick_plan(evidence.pattern(JOINT, asked, (), evidence.sources()))
    blocks = (*case.blocks.values(), *around)
    solved = max((case.configurations(block) * block.cells() for block in blocks), default=0)
    return int(min(plan.memory / CELL_BYTES + solved, _CHUNK_CELLS))
