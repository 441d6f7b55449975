"""The public calls: what to adjust for, and an effect from a graph and data."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import replace
from math import isnan
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bnet._support.labels import Names, OneOrMore, is_name, listing
from bnet.causal.adjustment import efficient_set, front_door, minimal_sets
from bnet.causal.back_door import adjusted_means
from bnet.causal.formulas import (
    Formula,
    back_door_formula,
    conditional,
    equation,
    front_door_formula,
    parts,
    symbol,
)
from bnet.causal.front_door import mediated_means
from bnet.causal.gaps import without_gaps
from bnet.causal.identification import identify
from bnet.causal.other_columns import read_complete, read_groups
from bnet.causal.plug_in import plug_in_means
from bnet.causal.sample import Sample
from bnet.causal.study import Means, Study
from bnet.data.frames.arrays import as_frame
from bnet.data.frames.frame import Frame
from bnet.dataset.options import DataOptions
from bnet.dataset.selection import select_for_structure
from bnet.errors import ColumnName, DataError, InvalidArgument, Option, warn
from bnet.graphs.dag import Parents, ancestors
from bnet.graphs.orientations import orientations
from bnet.inference.causes.contrast import (
    Contrast,
    Outcome,
    check_directions,
    no_path_note,
    read_contrast,
    read_outcome,
    undecided_note,
    wording,
)
from bnet.inference.diagnosis.drawn_networks import check_level
from bnet.inference.evidence import Findings, is_several
from bnet.model.cuts import Range, as_number
from bnet.model.structure import StructureRecord
from bnet.network import BayesianNetwork, Structure, read_structure
from bnet.results.effect import Effect

_NOTABLE_SHARE = 0.01
_MOST_SPELLED_OUT = 3


def adjustment_sets(
    graph: Structure, treatment: str, outcome: str, hidden: OneOrMore | None = None
) -> list[set[str]]:
    """The minimal sets of variables that block every back-door path from treatment to outcome.

    Parameters
    ----------
    graph
        A network, a networkx graph, or a list of (cause, effect) edges.
    treatment, outcome
        The two variables.
    hidden
        The variables that cannot be adjusted for, beside any that a network has as hidden.

    Returns
    -------
    list of set
        Smallest first. ``[set()]`` means that nothing needs adjusting for, and ``[]`` that no set
        will do, though ``estimate_effect`` may still find another formula.

    Examples
    --------
    >>> graph = [("age", "diet"), ("diet", "pill"), ("age", "stroke"), ("pill", "stroke")]
    >>> adjustment_sets(graph, "pill", "stroke")
    [{'age'}, {'diet'}]
    >>> adjustment_sets(graph, "pill", "stroke", hidden=["age", "diet"])
    []
    """
    structure, treatment, measured, unseen = _read_question(graph, treatment, outcome, hidden)
    return minimal_sets(structure.parents, treatment, measured.name, unseen)


def estimate_effect(
    graph: Structure,
    data: object,
    outcome: str | Findings,
    treatment: str,
    contrast: Contrast | None = None,
    hidden: OneOrMore | None = None,
    interval: float | None = 0.95,
    *,
    sample_weight: ArrayLike | str | None = None,
    groups: str | Literal[False] | None = None,
    discrete: OneOrMore = (),
    continuous: OneOrMore = (),
) -> Effect:
    """Estimate from observed rows what setting a treatment would do to an outcome.

    The graph gives the formula, and no table of it is used. Where a back-door set exists, the most
    efficient one is adjusted for, by a regression with splines and interactions that inverse
    probability weights correct. Otherwise it is the front-door formula, or the general one, which
    needs discrete columns but for the outcome. Measurements are never cut.

    Rows with missing values are left out, and the others weighted to stand for them. That is right
    if being missing depends only on columns that have no missing values, in the graph or not.

    Parameters
    ----------
    graph
        A network, a networkx graph, or a list of (cause, effect) edges. If it was learned, the
        interval spans the directions of the treatment's edges that the data left undecided.
    data
        A frame from pandas, polars, Arrow or Dask, or a mapping of columns.
    outcome
        ``{name: state}`` for a probability, where a list of states or a range from ``between``
        will do too. Or the name of a column of numbers, for its mean.
    treatment
        The variable to set.
    contrast
        Its control value and its treated value: states, numbers, lists of states or ranges. Pairs
        such as no and yes, or 0 and 1, need none.
    hidden
        The variables of the graph that have no column.
    interval
        The probability that the confidence interval holds the true difference, or None for none.
    sample_weight
        A weight for each row, or the name of their column. Counts, shares and survey weights
        are told apart as in ``fit``.
    groups
        A column that says whose row each is, such as a patient's visits. The interval then allows
        for such rows being alike. By default it is one that plainly identifies subjects, such as
        ``patient_id``, if there is one. False takes the rows as independent.
    discrete, continuous
        Columns whose kind is declared, rather than decided from their values.

    Returns
    -------
    Effect
        With its ``formula``, and ``notes`` on any strata in which a treatment never occurs.

    Raises
    ------
    NotIdentifiable
        If hidden variables leave the effect without a formula.

    Notes
    -----
    The weights for missing values use the formula's complete columns. They also use up to 20 others
    that predict both which rows are incomplete and the values that those rows lack. Two kinds of
    column are passed over. One is a filled-in copy of an incomplete column. The other, with a
    warning, seems only to record the loss, as a date of leaving does. The interval takes the
    weights as given, which errs on the wide side.

    An undecided edge whose other direction the network cannot hold, such as one from a label to a
    Gaussian, gives a warning. If the effect would be 0 only for that reason, it is refused.

    With groups, the effect is still an average over rows, so a subject with more rows counts for
    more. The interval comes from leaving out or resampling whole groups.

    Examples
    --------
    >>> stones = {"size": ["small"] * 4 + ["large"] * 4, "surgery": [1, 1, 0, 0] * 2,
    ...           "cured": [1, 0] * 4, "patients": [81, 6, 234, 36, 192, 71, 55, 25]}
    >>> graph = [("size", "surgery"), ("size", "cured"), ("surgery", "cured")]
    >>> effect = estimate_effect(graph, stones, {"cured": 1}, "surgery", sample_weight="patients")
    >>> round(effect.control, 3), round(effect.treated, 3)
    (0.779, 0.833)
    >>> print(effect.formula)
    P(cured | do(surgery)) = Σ_{size} P(cured | size, surgery) P(size)
    """
    level = None if interval is None else check_level(interval)
    structure, treatment, measured, unseen = _read_question(graph, treatment, outcome, hidden)
    undecided = structure.provenance.undecided_edges or ()
    ways = orientations(structure.parents, undecided, treatment)
    methods = [_method(way.parents, treatment, measured.name, unseen) for way in ways]

    names = {treatment, measured.name}.union(*(method.columns for method in methods))
    options = DataOptions(
        sample_weight=sample_weight, discrete=discrete, continuous=continuous, missing="available"
    )
    values = {measured.name: measured.event, treatment: contrast}
    frame = as_frame(data).with_aliases(structure.titles)
    sample, grouping = _read_sample(structure, frame, options, names, values, groups)
    measured.check_numeric(sample.variables.get(measured.name))
    contrast = read_contrast(contrast, treatment, sample.variables.get(treatment))
    in_graph = {*structure.parents, *map(str, frame.match(structure.parents).values())}
    effects = []
    for method in dict.fromkeys(methods):
        needed = sorted({treatment, *method.columns})
        complete, note = without_gaps(sample, needed, treatment, in_graph)
        study = Study.of(complete, measured, treatment, contrast)
        if grouping is not None and level and method.has_path:
            note += _note_on_groups(study, grouping)
        effects.append(_effect(method, study, measured, contrast, level, note))
    doubts = check_directions(ways, undecided, treatment, measured.name)
    effect = replace(effects[0], notes=(*effects[0].notes, *doubts))
    if len(effects) > 1:
        note = undecided_note(treatment, [each.difference for each in effects])
        ends = [end for each in effects for end in each.interval or (0.0,)]
        bounds = (min(ends), max(ends)) if level else None
        notes = (*effect.notes, note)
        effect = replace(effect, interval=bounds, level=level, notes=notes)
    elif not methods[0].has_path:
        effect = replace(effect, notes=(*effect.notes, no_path_note(treatment, measured.name)))
    if effect.unsupported >= _NOTABLE_SHARE:
        warn(" ".join(effect.notes[1:]))
    return effect


class _Method(NamedTuple):
    """A formula, and the roles of its variables if it is one of the two that have a name."""

    formula: Formula
    covariates: tuple[str, ...] | None = None
    mediators: tuple[str, ...] = ()
    has_path: bool = True

    @property
    def columns(self) -> set[str]:
        return set().union(*(part.free for part in parts(self.formula)))

    def describe(self, treatment: str, outcome: str) -> str:
        """Many covariates are listed once, and go by a letter."""
        if len(self.covariates or ()) <= _MOST_SPELLED_OUT or "Z" in {treatment, *self.columns}:
            return equation(self.formula, treatment, outcome)
        short = back_door_formula(treatment, outcome, {"Z"})
        if self.mediators:
            short = front_door_formula(treatment, outcome, set(self.mediators), {"Z"})
        members = ", ".join(map(symbol, self.covariates or ()))
        return f"{equation(short, treatment, outcome)}, with Z = {members}"


def _method(parents: Parents, treatment: str, outcome: str, hidden: Set[str]) -> _Method:
    relevant = {name: parents[name] for name in ancestors(parents, [outcome])}
    if treatment not in relevant:
        return _Method(conditional([outcome]), has_path=False)
    if (covariates := efficient_set(relevant, treatment, outcome, hidden)) is not None:
        return _Method(back_door_formula(treatment, outcome, covariates), tuple(sorted(covariates)))
    if door := front_door(relevant, treatment, outcome, hidden):
        mediators, covariates = door
        formula = front_door_formula(treatment, outcome, mediators, covariates)
        return _Method(formula, tuple(sorted(covariates)), tuple(sorted(mediators)))
    return _Method(identify(relevant, treatment, outcome, hidden))


def _effect(
    method: _Method,
    study: Study,
    outcome: Outcome,
    contrast: Contrast,
    level: float | None,
    note: str,
) -> Effect:
    treatment = study.treatment
    means = _means(method, study)
    least, most = study.span
    control, treated = (least + (most - least) * means.values).tolist()
    bounds = None
    if level and method.has_path:
        lower, upper = means.interval(level, study)
        bounds = (most - least) * lower, (most - least) * upper
    return Effect(
        outcome.describe(),
        treatment,
        (wording(contrast[0]), wording(contrast[1])),
        control,
        treated,
        bounds,
        level if bounds else None,
        method.describe(treatment, outcome.name),
        float(min(means.unknown_shares.sum(), 1)),
        (note, *means.notes),
    )


def _note_on_groups(study: Study, grouping: str) -> str:
    if (sizes := study.arm_sizes()).min() <= 1:
        raise DataError(
            f"All the rows with {study.arms[sizes.argmin()]} have the same ", ColumnName(grouping),
            ", so no interval can tell the treatment's effect from that group's. Pass ",
            Option("groups", False), " if the rows are independent.",
        )  # fmt: skip
    count = study.sample.group_codes.max() + 1
    return f" The interval allows for rows with the same {grouping} being alike ({count:,} groups)."


def _means(method: _Method, study: Study) -> Means:
    sample = study.sample
    if not method.has_path:
        mean = sample.shares @ sample.columns[study.outcome]
        return Means(np.full(2, mean), np.zeros((2, 2)), 1, study.arm_sizes())
    if method.covariates is not None and not method.mediators:
        return adjusted_means(study, method.covariates)
    measurements = sorted(method.columns - {study.outcome, *sample.variables})
    if not measurements:
        return plug_in_means(study, method.formula)
    if method.covariates is not None:
        return mediated_means(study, method.mediators, method.covariates)
    raise DataError(
        f"The effect is identified, by {equation(method.formula, study.treatment, study.outcome)}. "
        f"But that is worked out by counting, and {listing(measurements)} is continuous. Cut it "
        "into intervals first, finely, since coarse ones leave some confounding."
    )


def _read_question(
    graph: Structure, treatment: str, outcome: str | Findings, hidden: OneOrMore | None
) -> tuple[StructureRecord, str, Outcome, set[str]]:
    structure = read_structure(graph)
    record = graph.record if isinstance(graph, BayesianNetwork) else None
    names = record.names if record else Names(list(structure.parents))
    unseen = names.resolve_all(hidden, "hidden").union(record.hidden if record else ())
    treatment = names.resolve(treatment)
    measured = read_outcome(outcome, treatment, names)
    if both := sorted(unseen & {treatment, measured.name}):
        raise InvalidArgument(
            f"{listing(both)} is hidden, but the treatment and the outcome must be observed."
        )
    return structure, treatment, measured, unseen


def _read_sample(
    structure: StructureRecord,
    frame: Frame,
    options: DataOptions,
    names: Set[str],
    values: Findings,
    groups: object,
) -> tuple[Sample, str | None]:
    """The named columns, with all complete ones if they have gaps, and the column of the groups.

    A graph's cuts are kept only for a variable of which the question names an interval.
    """
    if absent := sorted(names - frame.match(sorted(names)).keys()):
        raise DataError(
            f"The data has no column for {listing(absent)}. Name what was not measured in ",
            Option("hidden", ...),
            f". The columns are {listing(frame.column_names)}.",
        )
    uncut = {name for name in structure.cuts if not _has_label(values.get(name))}
    structure = replace(
        structure,
        cuts={name: cuts for name, cuts in structure.cuts.items() if name not in uncut},
        variables={name: v for name, v in structure.variables.items() if name not in uncut},
    )
    cases = select_for_structure(structure, frame, options, structure.parents.keys() - names).cases
    weights = options.sample_weight
    taken = {frame.column_named(weights)} if is_name(weights) else set()
    taken.update(frame.match(values).values())
    grouping, numbers = read_groups(frame, groups, weights, taken, cases.total_weight)
    taken.update([grouping], frame.match(names).values())
    others, variables = read_complete(frame, weights, taken) if cases.with_gaps else ({}, {})
    sample = Sample.of(cases, sorted(names), others, variables, numbers)
    return sample, None if grouping is None else str(grouping)


def _has_label(value: Any) -> bool:
    if is_several(value) and not isinstance(value, Range):
        return any(map(_has_label, value))
    return isinstance(value, str) and isnan(as_number(value))
