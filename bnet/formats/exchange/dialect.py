"""What a format can hold, the ids that it allows, and what is said about all else."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple

from bnet._support.files import Fault
from bnet._support.labels import listing
from bnet.errors import Option, warn
from bnet.formats.common.faults import clipped
from bnet.formats.common.limits import check_cells
from bnet.formats.exchange.node import ORIGIN, SPELLING
from bnet.formats.exchange.records import Record, facts_of, nodes_of
from bnet.model.cpt import GateCPT
from bnet.model.decisions.record import DecisionRecord
from bnet.model.dynamic import DynamicRecord
from bnet.model.gaussian import Gaussian
from bnet.model.record import Extra
from bnet.model.table import Table

_SIGNS = {"<=": " up to ", "<": " below ", ">=": " from ", ">": " above ", "-": " minus "}
_SIGN = re.compile(r"[<>]=?|(?<!\w)-(?=\d)")
_BETWEEN_NUMBERS = re.compile(r"(?<=\d), ")


class IdRule:
    """A label that fits the pattern is its own id. Any other gets a word that is like it.

    >>> IdRule("[a-z][a-z0-9_]*").ids(("low", "very high", "<0.5", "[-1, 2)", "很低"), "state")
    ('low', 'very_high', 'below_0_5', 'minus_1_to_2', 'state_5')
    """

    def __init__(
        self,
        pattern: str,
        reserved: str = "",
        is_ascii: bool = True,
        longest: int = 60,
        ignores_case: bool = False,
    ) -> None:
        not_reserved = f"(?!(?:{'|'.join(reserved.split())})\\Z)" if reserved else ""
        self.allows = re.compile(f"{not_reserved}(?:{pattern})").fullmatch
        self._is_ascii = is_ascii
        self._word = re.compile(r"[^\W_]+", re.ASCII if is_ascii else 0)
        self._longest = longest
        self._fold = str.lower if ignores_case else str
        self.state_ids = lru_cache(256)(lambda labels: self.ids(labels, "state"))

    def ids(
        self,
        labels: Sequence[str],
        noun: str,
        verbatim: Collection[str] = (),
        taken: Collection[str] = (),
    ) -> tuple[str, ...]:
        """Distinct ids, none of them ``taken``. A label in ``verbatim`` stays as it is."""
        used = set(map(self._fold, taken))
        distinct = set(map(self._fold, labels)) - used
        if len(distinct) == len(labels) and all(map(self.allows, labels)):
            return tuple(labels)
        ids = []
        for label in labels:  # first, so that no made-up id displaces a label
            fits = (self.allows(label) or label in verbatim) and self._fold(label) not in used
            ids.append(label if fits else "")
            if fits:
                used.add(self._fold(label))
        repeats: Counter[str] = Counter()
        for place, label in enumerate(labels):
            stem = "" if ids[place] else self._stem(label, noun, place + 1)
            while not ids[place]:
                repeats[stem] += 1
                suffix = f"_{repeats[stem]}" if repeats[stem] > 1 else ""
                candidate = stem[: self._longest - len(suffix)] + suffix
                if self._fold(candidate) not in used and self.allows(candidate):
                    used.add(self._fold(candidate))
                    ids[place] = candidate
        return tuple(ids)

    def _stem(self, label: str, noun: str, number: int) -> str:
        text = _BETWEEN_NUMBERS.sub(" to ", _SIGN.sub(lambda sign: _SIGNS[sign[0]], label))
        if self._is_ascii:  # accents come off, and their letters stay
            split = unicodedata.normalize("NFKD", text)
            text = "".join(part for part in split if not unicodedata.combining(part))
        stem = "_".join(self._word.findall(text)) or str(number)
        return f"{noun}_{stem}" if stem[0].isdigit() else stem


class Dialect(NamedTuple):
    """What a format can hold."""

    title: str
    names: IdRule
    states: IdRule
    is_inert: Callable[[Extra], bool]
    """Whether kept text is one harmless piece of the format. It may have come from a JSON file."""
    comment: Callable[[str], str]
    """Makes a comment of one line of text."""
    holds: Collection[str] = ()
    """Any of "gaussian", "decisions", "time", "bounds" and "state titles"."""
    needs_parents_first: bool = False
    forgets: bool = False
    """Whether its tools take a decision to know only its parents."""
    verbatim: re.Pattern[str] = re.compile("(?!)")
    """Names that the format can hold though some tools refuse them. Those of a file stay."""


def warn_of_losses(title: str, dropped: Iterable[Extra], others: Iterable[str] = ()) -> None:
    """``title`` names the format that is being written, and ``others`` what else it leaves out."""
    lost = [extra for extra in dropped if extra.place not in (SPELLING, ORIGIN)]
    lost.sort(key=lambda extra: not extra.basis)  # what bears on the model before mere settings
    parts = [f"the {part}" for part in others]
    if lost:
        keys = listing(dict.fromkeys(clipped(extra.key) for extra in lost), str)
        parts.append(f"these parts of the {clipped(lost[0].format)} file it came from: {keys}")
    if parts:
        warn(
            f"{title} cannot carry all of the network, and leaves out {', '.join(parts)}. "
            "Save as .json to keep everything."
        )


def lost_refinements(record: Record) -> list[str]:
    """Only JSON holds them, and without them some answers change."""
    names = facts_of(record).provenance.refinements
    return [f"regressions that refine the answers about {listing(names)}"] if names else []


def check_kinds(record: Record, title: str, holds: Collection[str]) -> None:
    if isinstance(record, DecisionRecord) and "decisions" not in holds:
        raise Fault(f"{title} cannot hold decisions. Save as .json, .xdsl, .net, .dne or .xml.")
    if isinstance(record, DynamicRecord) and "time" not in holds:
        raise Fault(f"{title} cannot hold time steps. Save as .json or .xdsl, or unroll it first.")
    for name, source in nodes_of(record).items():
        if type(source) is not Gaussian:
            continue
        if "gaussian" not in holds:
            others = ".json" if source.transform else ".json or .net"
            problem = f"{title} cannot hold the Gaussian {name!r}."
            advice = (f" Save as {others}, or learn again with ", Option("discretize", "quantile"))
            raise Fault(problem, *advice, ".")
        if source.transform:
            problem = f"{title} cannot hold the transform of the skewed {name!r}."
            advice = (" Save as .json, which can, or fit with ", Option("transform", False))
            raise Fault(problem, *advice, ".")


def check_size(record: Record, unexpanded: Collection[str] = ()) -> None:
    """Refuse full tables past the limit for a file, before any gate is expanded."""
    tables = (node for name, node in nodes_of(record).items() if name not in unexpanded)
    check_cells({table.name: _cell_count(table) for table in tables if isinstance(table, Table)})


def _cell_count(table: Table) -> int:
    if type(table) is not GateCPT:
        return table.values.size
    return len(table.states) * prod([len(parent.states) for parent in table.parent_variables])
