"""Turn the pattern of a question into a contraction that can be run with any values."""

from math import prod

from bnet.errors import TooLarge
from bnet.inference.elimination import Schedule
from bnet.inference.kernels import SMALL_WORK, equation
from bnet.inference.model import Model
from bnet.inference.ordering import HOPELESS_CELLS, find_schedule
from bnet.inference.pruning import Pattern, ancestral_scopes, connected
from bnet.limits import CELL_BYTES, check_memory, format_bytes

ADVICE = "Ask about fewer variables at once, or raise memory_limit."
_COPIES = 3  # a step may hold each of its tables as given, rearranged, and out of logarithms


class Contraction:
    """The tables that a pattern needs, and the steps that reduce them to one.

    The inputs are the tables of ``owners``, then the weights on the variables in ``weighted``.
    """

    __slots__ = (
        *("constants", "cost", "equations", "owners", "scopes", "sizes", "steps", "unused"),
        "weighted",
    )

    def __init__(self, model: Model, pattern: Pattern) -> None:
        targets, sources, _, weighted = pattern
        scopes, holders = ancestral_scopes(model, pattern)
        if targets:
            scopes, nearest_first = connected(targets, scopes, holders)
            self.constants = []
        else:
            self.constants = [owner for owner, scope in scopes.items() if not scope]
            scopes = {owner: scope for owner, scope in scopes.items() if scope}
            nearest_first = [symbol for symbol, owners in holders.items() if owners]
        self.sizes = model.sizes
        self.owners = list(scopes)
        self.unused = "".join([symbol for symbol in sources if symbol not in scopes])
        self.weighted = weighted and "".join([symbol for symbol in weighted if symbol in scopes])
        order = nearest_first[len(targets) :]
        order.reverse()
        inputs = [*scopes.values(), *self.weighted]
        schedule = find_schedule(inputs, order, targets, model.sizes, model.depths)
        if schedule is None:
            least = format_bytes(HOPELESS_CELLS)
            raise TooLarge(f"An exact answer needs more than {least} of memory. {ADVICE}")
        self.scopes, self.steps, self.cost = schedule
        names = self.scopes
        self.equations = [
            equation(names[left], names[right], names[made]) if work < SMALL_WORK else ""
            for made, (left, right, work) in enumerate(self.steps, len(inputs))
        ]

    def cells(self) -> list[int]:
        return [prod(map(self.sizes.__getitem__, scope)) for scope in self.scopes]

    def memory(self) -> int:
        """The most bytes held at once, beyond the network's own tables."""
        cells = self.cells()
        first = len(cells) - len(self.steps)
        held = 0
        peak = cells[-1] if cells else 0
        for made, (left, right, _) in enumerate(self.steps, first):
            peak = max(peak, held + 2 * (cells[left] + cells[right] + cells[made]))
            held += cells[made] - sum(cells[used] for used in (left, right) if used >= first)
        return CELL_BYTES * peak

    def check_size(self, memory_limit: float) -> None:
        if 8 * CELL_BYTES * self.cost > memory_limit:  # a quick bound on memory()
            check_memory(self.memory(), memory_limit, "An exact answer", ADVICE)
