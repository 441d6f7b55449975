"""Say when the effect of ``do`` rests on a direction that the data did not decide."""

from collections.abc import Sequence

from bnet.errors import warn
from bnet.inference.evidence import Evidence


def warn_of_undecided(targets: str, evidence: Evidence, edges: Sequence[tuple[str, str]]) -> None:
    """Equivalent graphs agree on an effect unless a path that could be causal leaves the forced
    variable by an undecided edge, and reaches what is asked about or observed."""
    model, forced = evidence.model, set(evidence.forced)
    onward: dict[str, list[str]] = {symbol: [] for symbol in model.families}
    for child, family in model.families.items():
        for parent in family[:-1]:
            onward[parent].append(child)
    pairs = [(model.symbol(parent), model.symbol(child)) for parent, child in edges]
    for parent, child in pairs:
        onward[child].append(parent)
    ends, seen = {*targets, *evidence.sources()}, set(forced)
    for (parent, child), edge in zip(pairs, edges, strict=True):
        if (parent in forced) == (child in forced):
            continue
        reached = [symbol for symbol in (parent, child) if symbol not in seen]
        for symbol in reached:
            if symbol in ends:
                warn(
                    f"This answer with do= leans on the edge {edge[0]!r} -> {edge[1]!r}, whose "
                    "direction the data does not decide. If you know it, learn again with "
                    "required=, forbidden= or tiers=."
                )
                return
            seen.add(symbol)
            reached += [other for other in onward[symbol] if other not in seen]
            seen.update(onward[symbol])
