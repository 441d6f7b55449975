"""The keys of bnet's JSON, its versions, and the checks on types. What is unknown is refused."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from bnet._support.files import Fault
from bnet._support.labels import listing
from bnet._support.text import is_valid
from bnet.formats.common.faults import clipped
from bnet.formats.common.source_text import text_in

FORMAT = "bnet"
VERSION = 2

JsonObject: TypeAlias = Mapping[str, Any]
"""A JSON object."""

# Types are compared exactly, because to isinstance a boolean is a number.
NUMBER: set[type] = {int, float}
_TYPE_NAMES = {
    str: "a string",
    int: "a number",
    float: "a number",
    bool: "a boolean",
    list: "a list",
    dict: "an object",
}


class Keys(NamedTuple):
    """The keys of one kind of object, each with the types that its value may have."""

    required: dict[str, set[type]]
    optional: dict[str, set[type]]

    def check(self, members: JsonObject, where: str) -> None:
        for key, value in members.items():
            types = self.required.get(key) or self.optional.get(key)
            if types is None:
                known = listing([*self.required, *self.optional])
                raise Fault(f"In {where}, the key {shown(key)} is unknown. The keys are {known}.")
            if type(value) not in types:
                wanted = " or ".join(sorted({_TYPE_NAMES[kind] for kind in types}))
                raise Fault(f"In {where}, {key!r} must be {wanted}, not {shown(value)}.")
        if absent := self.required.keys() - members:
            raise Fault(f"In {where}, the key {min(absent)!r} is absent.")


DOCUMENT = Keys(
    {"format": {str}, "version": {int}, "variables": {list}},
    {"first": {list}, "provenance": {dict}, "extras": {list}},
)
_DESCRIBED: dict[str, set[type]] = {
    "title": {str},
    "description": {str},
    "position": {list},
    "extras": {list},
}
_ENTRY = Keys(
    {"name": {str}, "kind": {str}, "parents": {list}},
    _DESCRIBED | {"hidden": {bool}, "fitted": {dict}},
)
_DISCRETE = Keys(
    _ENTRY.required | {"states": {list}},
    _ENTRY.optional | {"ordered": {bool}, "cuts": {list}, "state_titles": {list}},
)
_GATE = Keys(
    _DISCRETE.required | {"levels": {list}, "leak": {list}, "strengths": {list}},
    _DISCRETE.optional,
)
GATES = {
    "noisy_or": _GATE,
    "noisy_max": _GATE,
    "k_of_n": Keys(_GATE.required | {"k": {int}}, _GATE.optional),
}
ENTRIES = {
    "discrete": Keys(
        _DISCRETE.required | {"probabilities": {list}},
        _DISCRETE.optional | {"intervals": {dict}},
    ),
    **GATES,
    "gaussian": Keys(
        _ENTRY.required | {"continuous_parents": {list}, "parameters": {list}},
        _ENTRY.optional | {"transform": {dict}},
    ),
    "decision": Keys(_ENTRY.required | {"states": {list}}, _DESCRIBED | {"state_titles": {list}}),
    "utility": Keys(_ENTRY.required | {"utilities": {list}}, _DESCRIBED),
}
COUNTS = Keys(
    {"counts": {list}, "prior": {list, *NUMBER}, "fixed_states": {bool}},
    {"levels": {bool}, "filled": {list}, "shrinks": {bool}},
)
INFORMATION = Keys({"information": {list}}, {})
INTERVALS = Keys({"whole_numbers": {bool}, "summaries": {list}}, {})
MOMENTS = Keys(
    {"counts": {list}, "means": {list}, "scatter": {list}}, {"filled": {list}, "shrinks": {bool}}
)
TRANSFORM = Keys({"bound": NUMBER, "nearest": NUMBER}, {"bend": NUMBER})
PROVENANCE = Keys(
    {},
    {
        "undecided_edges": {list},
        "em_trace": {dict},
        "rows_per_weight": NUMBER,
        "sequence": {str},
        "refinements": {list},
    },
)
REFINEMENT = Keys(
    {
        "name": {str},
        "terms": {list},
        "count": NUMBER,
        "means": {list},
        "scatter": {list},
        "interval_factors": {list},
        "state_factors": {list},
    },
    {},
)
TRACE = Keys(
    {"log_likelihood": {list}, "objective": {list}, "iterations": {int}, "converged": {bool}}, {}
)


def shown(value: object) -> str:
    """A value for a message. A list or an object could be huge or deep, so it gets its type."""
    if isinstance(value, list | dict):
        return _TYPE_NAMES[type(value)]
    return repr(clipped(value)) if isinstance(value, str) else clipped(json.dumps(value))


def document_in(content: bytes, encoding: str | None) -> JsonObject:
    # JSON is in UTF-8, so only what cannot be needs a guess.
    encoding = encoding or ("utf-8" if is_valid(content, "utf-8") else None)
    return _current_document(_parse(text_in(content, encoding)))


def _parse(text: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        hint = "" if text.rstrip().endswith("}") else " Is it cut short?"
        reason = error.msg.removesuffix(" at").removesuffix(" starting")
        message = f"It is not valid JSON: {reason} at column {error.colno}.{hint}"
        raise Fault(message, line=error.lineno) from None
    except RecursionError:
        raise Fault("Its lists or objects are nested far deeper than a network's.") from None
    except Fault:
        raise
    except ValueError:  # Python's own guard against the quadratic cost of converting one
        raise Fault("It has an integer of thousands of digits.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        owner = f" in the entry of {shown(members['name'])}" if "name" in members else ""
        raise Fault(f"The key {shown(key)} comes twice{owner}.")
    return members


def _current_document(document: object) -> JsonObject:
    """The document in today's version, with a list of named entries."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise Fault(f'It is JSON, but not a network saved by bnet: it has no "format": "{FORMAT}".')
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise Fault(f"Its 'version' must be a whole number from 1, not {shown(version)}.")
    if version > VERSION:
        raise Fault(
            f"It is in version {version} of the format, and this bnet reads up to version "
            f"{VERSION}. Upgrade bnet."
        )
    DOCUMENT.check(document, "the file")
    if not document["variables"]:
        raise Fault("Its list of 'variables' is empty.")
    for key in ("variables", "first"):
        for number, entry in enumerate(document.get(key, ()), 1):
            if not isinstance(entry, dict) or type(entry.get("name")) is not str:
                problem = "must be an object with a 'name' that is text."
                raise Fault(f"Entry {number} of {key!r} {problem}")
    if version == 1:
        _from_version_1(document)
    return document


def _from_version_1(document: dict[str, Any]) -> None:
    """Move ``hidden`` and ``undecided`` out of ``fitted``, where version 1 has them."""
    if "provenance" in document:
        raise Fault("It has 'provenance', which version 1 of the format does not.")
    for entry in document["variables"]:
        fitted = entry.get("fitted")
        if not isinstance(fitted, dict):
            continue
        if "hidden" in fitted:
            entry["hidden"] = fitted.pop("hidden")
        if "undecided" in fitted:
            name = entry["name"]
            parents = fitted.pop("undecided")
            if not isinstance(parents, list):
                where = f"'fitted' of {name!r}"
                raise Fault(f"In {where}, 'undecided' must be a list, not {shown(parents)}.")
            edges = document.setdefault("provenance", {}).setdefault("undecided_edges", [])
            edges += [[parent, name] for parent in parents]


def check_entry(entry: JsonObject) -> None:
    name = entry["name"]
    kind = entry.get("kind", "discrete")  # if it is absent, the check of the keys says so
    if type(kind) is not str or kind not in ENTRIES:
        raise Fault(
            f"{name!r} is of the kind {shown(kind)}, and this bnet knows only {listing(ENTRIES)}."
        )
    ENTRIES[kind].check(entry, f"the entry of {name!r}")
