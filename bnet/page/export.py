"""From a network's record to its page."""

from collections.abc import Iterator, Mapping
from math import isfinite, prod

import numpy as np

from bnet._support.limits import DEFAULT_MEMORY_LIMIT
from bnet.drawing.layout.layering import natural_key
from bnet.drawing.scene import distinct_titles
from bnet.errors import InvalidArgument, Option, WrongType
from bnet.graphs.dag import Parents, topological_order
from bnet.inference.evidence import Evidence, Findings, by_variable
from bnet.inference.questions.question import PreparedNetwork
from bnet.model.cpt import CPT
from bnet.model.cuts import Range, as_number, number_text
from bnet.model.decisions.record import DecisionRecord
from bnet.model.measurements.transform import normal_quadrature
from bnet.model.record import NetworkRecord
from bnet.page.document import Json, Page, assemble
from bnet.page.nodes import describe_node
from bnet.page.placing import place_cards
from bnet.page.program import MOST_ENTRIES, check_size, export_program
from bnet.page.refining import export_refining

MOST_NODES = 1000


def export_page(
    source: NetworkRecord | DecisionRecord,
    given: Findings | None,
    do: Findings | None,
    title: str | None,
) -> Page:
    """A plain network is a decision network with nothing to decide."""
    if not isinstance(title, str | None):
        raise WrongType(Option("title"), f" must be text, not {title!r}.")
    whole = source if isinstance(source, DecisionRecord) else DecisionRecord(source, {}, {})
    record = _with_policy_tables(whole) if whole.decisions else whole.network
    check_size(len(record.tables), MOST_NODES, "cards")
    network = PreparedNetwork(record)
    model = network.engine.model
    program = export_program(network.engine, _runs_per_click(whole))

    question = network.ask((), given, do, None, DEFAULT_MEMORY_LIMIT)
    question.log_evidence()  # refuses findings that are impossible
    findings = by_variable(model, given, "given") | by_variable(model, do, "do")

    parents = _in_reading_order(whole.parents)
    titles = distinct_titles(record.info)
    return assemble(
        {
            "title": title,
            "program": program,
            "nodes": [describe_node(whole, model, name, titles[name]) for name in parents],
            "layout": place_cards(record, parents, whole.utilities.keys()),
            "quadrature": _quadrature() if model.transforms else None,
            "refining": export_refining(network.engine),
            "smallestUtility": _smallest_utility(whole),
            "start": list(_address_terms(question.evidence, findings)),
        }
    )


def _runs_per_click(record: DecisionRecord) -> int:
    """The page solves the network as it stands, and again for each option."""
    if not record.decisions:
        return 1
    options = sum(len(decision.options) for decision in record.decisions.values())
    return (1 + options) * (2 + 2 * len(record.decisions) * len(record.utilities))


def _quadrature() -> Json:
    nodes, weights = normal_quadrature()
    return {"nodes": nodes.tolist(), "weights": weights.tolist()}


def _smallest_utility(record: DecisionRecord) -> float:
    amounts = (amount for table in record.utilities.values() for amount in table.values.flat)
    return min((abs(float(amount)) for amount in amounts if amount), default=1)


def _in_reading_order(parents: Parents) -> Parents:
    """One generation after another, and by name within each."""
    depths: dict[str, int] = {}
    for name in topological_order(parents):
        depths[name] = 1 + max((depths[parent] for parent in parents[name]), default=0)
    names = sorted(parents, key=lambda name: (depths[name], natural_key(name.casefold()), name))
    return {name: sorted(parents[name]) for name in names}


def _with_policy_tables(source: DecisionRecord) -> NetworkRecord:
    """Give each decision a table over all that is known by then, for the page to fill in."""
    tables = source.network.tables
    known: dict[str, None] = {}
    policies = []
    for name, decision in source.decisions.items():
        known |= dict.fromkeys(decision.parents)
        variables = [variable for parent in known if (variable := tables[parent].variable)]
        shape = [len(variable.states) for variable in (*variables, decision.variable)]
        check_size(prod(shape), MOST_ENTRIES, f"numbers in the policy of {name!r}")
        at_random = np.full(shape, 1 / shape[-1])
        policies.append(CPT.from_variables(decision.variable, variables, at_random))
        known[name] = None
    return source.network.with_tables(policies)


def _address_terms(evidence: Evidence, findings: Mapping[int, object]) -> Iterator[Json]:
    """The findings as they would stand in the page's address: one term for each state."""
    model = evidence.model
    for index, value in findings.items():
        (name,) = model.names([index])
        variable = model.variables.get(index)
        if variable is None and isinstance(value, Range):
            raise InvalidArgument(f"A page takes one number for {name!r}, not a range.")
        if variable is None or (variable.cuts is not None and isfinite(as_number(value))):
            texts = [number_text(as_number(value))]
        elif index in evidence.observed:
            texts = [str(variable.states[evidence.observed[index]])]
        else:
            weights = evidence.weights.get(index, np.zeros(0))
            texts = [str(variable.states[state]) for state in weights.nonzero()[0]]
        mode = "do" if index in evidence.forced else "given"
        for text in texts:
            yield {"name": name, "value": text, "mode": mode}
