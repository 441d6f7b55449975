"""Rows on the scales of their transforms, which are all that scores and statistics see."""

from collections.abc import Mapping
from dataclasses import replace
from math import fsum

from bnet.dataset.cases import Cases
from bnet.errors import Option, WrongType
from bnet.model.gaussian import Gaussian
from bnet.model.measurements.transform import Transform
from bnet.model.provenance import Trace
from bnet.model.table import Table


def check_transform(transform: object) -> None:
    if not isinstance(transform, bool):
        raise WrongType(Option("transform"), f" must be True or False, not {transform!r}.")


def with_transforms(cases: Cases, transforms: Mapping[str, Transform] | None) -> Cases:
    """The cases with scores in place of the numbers, in those of the columns that are Gaussian."""
    known = transforms or {}
    applied = {name: known[name] for name in cases.continuous if name in known}
    if not applied:
        return cases

    def mapped(partition: Cases) -> Cases:
        numbers = {name: partition.columns[name] for name in applied}
        scores = {name: applied[name].scores(column) for name, column in numbers.items()}
        measurements = {**partition.measurements, **numbers}
        return replace(partition, columns=partition.columns | scores, measurements=measurements)

    return cases.made_of(cases.partitions.map(mapped), transforms=applied)


def log_jacobian(cases: Cases) -> float:
    """What the log density of the rows gains over that of their scores."""

    def of_partition(partition: Cases) -> float:
        weights = 1 if partition.weights is None else partition.weights
        return fsum(
            (transform.log_slopes(partition.measurements[name]) * weights).sum(
                where=~partition.was_set(name)
            )
            for name, transform in partition.transforms.items()
        )

    return cases.total(of_partition) if cases.transforms else 0


def shifted(trace: Trace, logs: float) -> Trace:
    """With a constant added to the log-likelihood."""
    log_likelihood = tuple(value + logs for value in trace.log_likelihood)
    objective = tuple(value + logs for value in trace.objective)
    return replace(trace, log_likelihood=log_likelihood, objective=objective)


def on_scales(table: Table, transforms: Mapping[str, Transform]) -> Table:
    """The same numbers, read as being about the scores of the transformed variables."""
    if not (transforms and isinstance(table, Gaussian)):
        return table
    parents = table.parent_variables, table.continuous_parents
    return Gaussian.from_variables(table.name, *parents, table.values, table.tally, transforms)
