"""Which columns are cut into intervals, and by which method."""

from collections.abc import Mapping

from bnet.dataset.cases import Cases, with_cuts
from bnet.dataset.cuts.fine import MOST_FINE_BINS, affordable_bins, confounder_bins, find_fine_cuts
from bnet.dataset.cuts.grades import cut_grades
from bnet.dataset.cuts.methods import find_cuts
from bnet.dataset.options import Declared
from bnet.errors import InvalidStructure, Option
from bnet.graphs.dag import Parents, neighbours_in, topological_order
from bnet.model.cuts import Cuts
from bnet.model.variable import CutVariable

_MOST_MUTUAL_GUIDES = 16


def cut_mixed(cases: Cases, declared: Declared, guide: str | None, fine: bool = False) -> Cases:
    """Beside a discrete column the continuous ones are cut, so that any edge is possible.

    The default cuts are ``fine`` for a score and tables that make use of their order.
    """
    is_mixed = any(
        len(variable.states) > 1 and variable.cuts is None for variable in cases.variables.values()
    )
    default = "mdl" if declared.method is None and is_mixed else declared.method
    if fine and is_mixed and declared.method is None:
        names = [name for name in cases.continuous if name not in declared.methods]
        # Any column may become a neighbour, but in a wide table there are too many pairs to try.
        is_narrow = len(names) <= _MOST_MUTUAL_GUIDES
        guides = [n for n in cases.columns if is_narrow or n in cases.variables or n == guide]
        neighbours = {name: [other for other in guides if other != name] for name in names}
        found = find_fine_cuts(cases, dict.fromkeys(names, MOST_FINE_BINS), neighbours)
        cases = _with_found_cuts(cases, found, declared)
    chosen = {name: declared.methods.get(name, default) for name in cases.continuous}
    methods = {name: method for name, method in chosen.items() if method}
    if guide in methods:
        cases = _cut(cases, {guide: methods.pop(guide)}, None, declared)
    return _cut(cases, methods, guide, declared)


def cut_where_needed(
    parents: Parents, cases: Cases, declared: Declared, fine: bool = False
) -> Cases:
    """The cuts for a known structure: those that its edges call for, and then those of grades."""
    return cut_grades(cut_for_edges(parents, cases, declared, fine), declared, parents)


def cut_for_edges(parents: Parents, cases: Cases, declared: Declared, fine: bool) -> Cases:
    """A continuous column stays Gaussian unless it has a discrete child, which guides its cuts.

    The default cuts are ``fine`` for tables that make use of their order.
    """
    if not (cases.continuous and (cases.variables or declared.method or declared.methods)):
        return cases
    if fine and declared.method is None:
        cases = _cut_finely(parents, cases, declared)
    first_discrete_child: dict[str, str] = {}
    for name in reversed(topological_order(parents)):
        if name not in cases.variables:
            child = first_discrete_child.get(name)
            method = declared.methods.get(name, declared.method)
            if method is False and child:
                raise InvalidStructure(
                    f"The discrete {child!r} cannot have the Gaussian {name!r} as a parent. ",
                    "Leave out ",
                    Option("discretize", False),
                    f", so that {name!r} gets cuts.",
                )
            if not (method or child):
                continue
            discrete_parents = [parent for parent in parents[name] if parent in cases.variables]
            guide = child or min(discrete_parents, default=None)
            cases = _cut(cases, {name: method or "mdl"}, guide, declared)
        for parent in parents[name]:
            first_discrete_child[parent] = min(first_discrete_child.get(parent, name), name)
    return cases


def _cut(cases: Cases, methods: Mapping[str, str], guide: str | None, declared: Declared) -> Cases:
    return _with_found_cuts(cases, find_cuts(cases, methods, guide), declared) if methods else cases


def _cut_finely(parents: Parents, cases: Cases, declared: Declared) -> Cases:
    """Cut the columns that have a discrete descendant and no method of their own."""
    discrete = {*cases.variables, *(name for name, method in declared.methods.items() if method)}
    for name in reversed(topological_order(parents)):
        if name in discrete:
            discrete.update(parents[name])
    names = [name for name in cases.continuous if name in discrete and name not in declared.methods]
    if not names:
        return cases
    neighbours = neighbours_in(parents)
    sizes = dict(zip(cases.variables, cases.shape(cases.variables), strict=True))
    families = [discrete.intersection([name, *parents[name]]) for name in parents]
    most_bins = affordable_bins(families, sizes)
    for name, count in confounder_bins(families, sizes, cases.total_weight).items():
        if name in names and len(neighbours[name].difference(parents[name])) > 1:
            most_bins[name] = max(most_bins[name], count)
    found = find_fine_cuts(cases, {name: most_bins[name] for name in names}, neighbours)
    return _with_found_cuts(cases, found, declared)


def _with_found_cuts(cases: Cases, found: Mapping[str, Cuts], declared: Declared) -> Cases:
    variables = {name: CutVariable(name, cuts) for name, cuts in found.items()}
    return with_cuts(cases, variables, declared.missing)
