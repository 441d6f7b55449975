"""The library's messages, in the words of the command line."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from bnet.errors import BnetError

_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_VALUE = rf"{_QUOTED}|\[(?:{_QUOTED}|\w+)\]|\w+"
_TERMS = re.compile(
    rf"""{_QUOTED}
    # Advice leads up to a keyword with a value. Without that, it is a variable and its state.
    | (?P<lead> ^ | \b(?i:pass|add|use|with|or|as|needs|after|though|leave\ out)\ )
        (?P<set> [a-z_]+ ) = (?P<value> {_VALUE} )
    | \b(?P<named> [a-z_]+ ) = (?= [\s,.] | $ )
    | (?P<bare> \b[a-z]+_[a-z]+\b(?!=) | ^[a-z]+(?=\ (?:must|names|sets|is)\ )
        | (?<=aise\ )[a-z]+\b | (?<=lower\ )[a-z]+\b )
    | \bbetween\( (?P<low> [-+.\w]+ ) ,\ (?P<high> [-+.\w]+ ) \)
    """,
    re.VERBOSE,
)
_ROWS = re.compile(rf"{_QUOTED}|\brow (?P<row>\d+)(?: \(index \d+\))?")

# Advice that names a call, for which no keyword stands.
_CALLS = {
    "bnet.between(low, high)": "LOW..HIGH",
    "save net.without_cuts()": "pass --without-cuts",
    "most_probable chooses states. Ask for query(name).mean instead": (
        "--most-probable chooses states. Leave that out to get its mean"
    ),
    "query and marginals can": "bnet query can",
    "or call marginals": "or leave out --joint",
    ", or call log_density": "",
    ", or look at the network's em_trace to judge how near it came": "",
    ", or read it in chunks": "",
}


def in_command_words(message: str) -> str:
    """With each keyword written as its option. Quoted text is the user's, and stays as it is.

    >>> in_command_words("'tol' is odd. Raise max_iter, or pass unknown='missing'.")
    "'tol' is odd. Raise --max-iter, or pass --unknown missing."
    """
    from bnet.cli.app import flags

    def reword(term: re.Match[str]) -> str:
        if term["low"]:
            return _range(term["low"], term["high"])
        keyword = term["set"] or term["named"] or term["bare"]
        flag = keyword and flags().get(keyword)
        if not flag:
            return term[0]
        return f"{term['lead']}{flag}{_argument(term['value'])}" if term["set"] else flag

    for call, words in _CALLS.items():
        message = message.replace(call, words)
    return _TERMS.sub(reword, message)


def _range(low: str, high: str) -> str:
    return f"<{high}" if low == "-inf" else f">={low}" if high == "inf" else f"{low}..{high}"


def _argument(value: str) -> str:
    """A Python value as it is typed after its option."""
    from ast import literal_eval

    value = value.removeprefix("[").removesuffix("]")
    if value == "True":
        return ""
    if value.startswith(("'", '"')):
        value = literal_eval(value).replace("\t", "tab")
        return f" {value if value.isalnum() else shlex.quote(value)}"
    return " none" if value == "False" else f" {value}"


@contextmanager
def counting_rows(before: int = 0) -> Iterator[None]:
    """The library counts a frame's rows from 0. Count the whole file's, from 1."""

    def renumber(term: re.Match[str]) -> str:
        return f"data row {before + int(term['row']) + 1}" if term["row"] else term[0]

    try:
        yield
    except BnetError as error:
        error.args = (_ROWS.sub(renumber, str(error)),)
        raise
