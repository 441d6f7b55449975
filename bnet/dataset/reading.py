"""The one path from a frame to cases: summarise its columns, decide their kinds, and encode them.

A frame in memory is one partition. Larger data is read twice, since kinds depend on all the rows.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet._support.labels import ColumnKey
from bnet._support.threads import map_in_order
from bnet.data.frames.frame import NO_ROWS, Frame
from bnet.data.frames.partitions import OnePartition
from bnet.dataset.cases import Cases, PartitionedCases, with_gaps_as_state
from bnet.dataset.deciding.kinds import decide_kinds, joined_values
from bnet.dataset.deciding.listing import judged_weights
from bnet.dataset.deciding.survey import further_measurements, subject_ids, survey
from bnet.dataset.experiments import ExperimentColumn
from bnet.dataset.options import Declared
from bnet.dataset.partition import Partition
from bnet.errors import ColumnName, DataError, InvalidArgument, Option

_NO_CODES = np.zeros(0, np.int8)
_NO_NUMBERS = np.zeros(0)


def read_cases(
    frame: Frame,
    names: Sequence[str],
    declared: Declared,
    sample_weight: object = None,
    droppable: Collection[str] = (),
    drops_subjects: bool = False,
) -> Cases:
    """Read the named columns as codes and measurements.

    Rows of weight zero decide nothing, and the other weights are scaled to numbers of rows.
    A ``droppable`` column that is empty or an identifier is left out, with a warning. With
    ``drops_subjects``, so is one that identifies subjects who have several rows.
    """
    if not frame.column_names:
        raise DataError(NO_ROWS)
    column_names = frame.require(names)
    if frame.carried:
        column_names |= {name: name for name in frame.carried}
        growing = {name: old for name, old in declared.growing.items() if name not in frame.carried}
        declared = replace(declared, fixed={**declared.fixed, **frame.carried}, growing=growing)
    needed = list(column_names.values())
    if experiment_column := _found_in(frame, declared.interventions, names):
        needed.append(experiment_column.column_name)
    weighted = frame.weighted_partitions(needed, sample_weight)
    partitions = weighted.map(lambda pair: Partition(*pair))

    summary = survey(partitions, column_names, declared, droppable)
    partitions = partitions.only(summary.partition_numbers)
    scale, later_scale = 1.0, declared.rows_per_weight
    if sample_weight is not None:
        judged = summary.weights
        if later_scale is None:
            judged = judged_weights(frame, sample_weight, judged)
        scale, later_scale = judged.scales(later_scale)
    columns = summary.columns
    undeclared = {name: columns[name] for name in columns if declared.may_be_continuous(name)}
    for name in further_measurements(partitions, column_names, undeclared, scale):
        columns[name] = columns[name]._replace(has_measurements=True)
    candidates = {name: column_names[name] for name in droppable if drops_subjects}
    subjects = subject_ids(partitions, candidates, summary, scale)
    kept = decide_kinds(summary, declared, droppable, subjects)

    layout = Cases(
        variables={name: variable for name, variable in kept.items() if variable},
        columns={name: _NO_CODES if kept[name] else _NO_NUMBERS for name in kept},
        weights=None,
        rows=summary.rows,
        with_gaps=frozenset(name for name in kept if columns[name].gaps),
        with_levels=frozenset(
            name for name in kept if columns[name].has_levels and name not in declared.fixed
        ),
        rows_per_weight=later_scale,
    )
    forms = {
        name: {value: value for value in joined_values(columns[name])}
        for name in kept
        if len(columns[name].contents) > 1
    }
    if experiment_column:
        experiments = sorted(partitions.total(experiment_column.experiments_in), key=sorted)
        layout = replace(layout, experiments=tuple(experiments))
    encoded = partitions.map(
        partial(_encode, layout, column_names, forms, scale, experiment_column)
    )
    if isinstance(encoded, OnePartition):
        return with_gaps_as_state(encoded.value, declared.missing)
    weights = summary.weights.least * scale, summary.weights.total * scale
    cases = PartitionedCases(
        **vars(layout), source=encoded, least_and_total=None if sample_weight is None else weights
    )
    return with_gaps_as_state(cases, declared.missing)


def _found_in(
    frame: Frame, column: ExperimentColumn | None, variables: Sequence[str]
) -> ExperimentColumn | None:
    """The same column, with its name as the frame has it."""
    if column is None:
        return None
    name = column.column_name
    if name in variables:
        clash = " cannot be both a variable and ", Option("interventions"), "."
        raise InvalidArgument(ColumnName(name), *clash)
    return column._replace(column_name=frame.column_named(name))


def _encode(
    layout: Cases,
    column_names: Mapping[str, ColumnKey],
    forms: Mapping[str, Mapping[Any, Any]],
    scale: float,
    experiment_column: ExperimentColumn | None,
    partition: Partition,
) -> Cases:
    """Encode a partition. In a column of mixed types, ``forms`` picks one of 1, 1.0 and True."""

    def encode_column(name: str) -> NDArray[Any]:
        variable = layout.variables.get(name)
        if name in forms:
            partition.replace_values(column_names[name], forms[name])
        cells = partition.encoded(column_names[name], variable)
        if variable and partition.counted is not None and name not in layout.with_gaps:
            return np.asarray(np.maximum(cells, 0))  # any gaps are in rows of no weight
        return cells

    encoded = map_in_order(encode_column, layout.columns, partition.is_large)
    columns = dict(zip(layout.columns, encoded, strict=True))
    codes = experiment_column.codes(partition, layout.experiments) if experiment_column else None
    numbers = partition.measurements
    measured = {name: numbers[key] for name, key in column_names.items() if key in numbers}
    return replace(
        layout,
        columns=columns,
        weights=None if partition.weights is None else partition.weights * scale,
        rows=partition.rows,
        experiment_codes=codes,
        measurements=measured,
    )
