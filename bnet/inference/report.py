"""A plan as users see it."""

from dataclasses import dataclass

from bnet.display import Grid, Tabular
from bnet.inference.engine import Engine
from bnet.inference.evidence import Evidence
from bnet.labels import listing
from bnet.limits import format_bytes


@dataclass(frozen=True, repr=False)
class Plan(Tabular):
    """How a query would be answered, and at what cost."""

    title: str
    order: tuple[str, ...]
    """The variables that are summed out, in order. Pruned ones are not among them."""
    cost: int
    """The number of multiplications."""
    largest_table: int
    """The cells of the largest table that is read or made."""
    memory: int
    """The bytes that are checked against ``memory_limit``."""
    steps: tuple[tuple[tuple[str, ...], tuple[str, ...], int], ...]
    """For each sum: the variables summed out, the variables of the result, and its cells."""

    def _grid(self) -> Grid:
        rows = (
            [", ".join(summed), listing(left, str), f"{cells:,}"]
            for summed, left, cells in self.steps
        )
        title = (
            f"{self.title}: {self.cost:,} multiplications, "
            f"largest table {self.largest_table:,} cells, {format_bytes(self.memory)}"
        )
        return Grid(title, ["sum out", "leaving", "cells"], rows, len(self.steps), 2)


def describe(engine: Engine, targets: str, evidence: Evidence) -> Plan:
    model = engine.model
    given = sorted({*evidence.observed, *evidence.weights} - model.constants.keys())
    condition = f" | {listing(model.names(given), str)}" if given else ""
    title = f"P({listing(model.names(targets), str)}{condition})"
    free = evidence.unobserved(targets)
    if not free:
        return Plan(title, (), 0, 0, 0, ())
    plan = engine.plan(evidence.pattern(free, evidence.sources())).program
    scopes, cells, steps = plan.scopes, plan.cells, []
    for made, (left, _, _) in enumerate(plan.steps, len(scopes) - len(plan.steps)):
        if summed := model.names(symbol for symbol in scopes[left] if symbol not in scopes[made]):
            steps.append((tuple(summed), tuple(model.names(scopes[made])), cells[made]))
    order = tuple(name for summed, _, _ in steps for name in summed)
    return Plan(title, order, plan.cost, max(cells), plan.memory(), tuple(steps))
