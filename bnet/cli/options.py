"""Arguments and options that several commands share.

A parameter has the name of the library's keyword, so that messages can name its option.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

_SIZE = re.compile(r"(\d+\.?\d*(?:e\d+)?) *([kmgt]?)(?:i?b)?", re.IGNORECASE)


class UsageError(typer.TyperException):
    """The arguments are wrong, whatever the files hold."""

    exit_code = 2


def byte_size(text: str) -> float:
    if not (size := _SIZE.fullmatch(text.strip())):
        raise typer.BadParameter(f"{text!r} is not a size such as 500MiB or 8GiB.")
    return float(size[1]) * float(1024 ** ["", "k", "m", "g", "t"].index(size[2].lower()))


def count(text: str | int) -> int:
    if not re.fullmatch(r"\d+(_\d+)*|\d{1,9}[eE]\d", str(text)):
        raise typer.BadParameter(f"{text!r} is not a whole number such as 5000 or 1e6.")
    return int(float(text))


def chosen(**options: Any) -> dict[str, Any]:
    """The options that were typed. The others keep the library's defaults."""
    return {name: value for name, value in options.items() if value is not None}


def decoded(value: Any) -> Any:
    """Bytes that an ASCII locale left undecoded are UTF-8. A path stays as the system gave it."""
    if isinstance(value, list):
        return list(map(decoded, value))
    if isinstance(value, str):
        return value.encode(errors="surrogateescape").decode(errors="surrogateescape")
    return value


Texts = list[str] | None

NetworkFile = Annotated[Path, Argument(metavar="NETWORK", help="A network file.")]
DataFile = Annotated[Path, Argument(metavar="DATA", help="A CSV, TSV, Excel or Parquet file.")]
NetworkOutput = Annotated[
    Path,
    Option("--output", "-o", metavar="FILE", help="The network to write. .json keeps everything."),
]
RowsOutput = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help="A .csv, .tsv, .xlsx or .parquet file to write. [default: CSV on standard output]",
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]
WithoutCuts = Annotated[bool, Option("--without-cuts", help="Save intervals as plain states.")]
MemoryLimit = Annotated[
    float | None,
    Option(parser=byte_size, metavar="SIZE", help="Refuse a larger job. [default: 4GiB]"),
]
Method = Annotated[
    Literal["exact", "sampling"] | None,
    Option(help="Sampling estimates an answer that is too large to work out. [default: exact]"),
]
Seed = Annotated[int | None, Option(metavar="N", help="For the random numbers. [default: 0]")]
Scheduler = Annotated[
    str | None,
    Option(
        metavar="ADDRESS", help="A Dask scheduler, whose workers read a folder of Parquet files."
    ),
]
SequenceColumn = Annotated[
    str | None, Option(metavar="NAME", help="Over time: the column that tells sequences apart.")
]
Unrolled = Annotated[
    int | None, Option(min=1, metavar="N", help="Over time: unroll this many steps.")
]
NetworkEncoding = Annotated[
    str | None, Option(metavar="NAME", help="The network file's encoding, such as gbk.")
]
Edges = Annotated[
    Texts,
    Option("--edge", "-e", metavar="EDGES", help='"A->B", "A->B,C" or "A->B->C". Repeatable.'),
]
Discrete = Annotated[
    Texts, Option(metavar="NAMES", help="Columns in which each number is a state.")
]
Continuous = Annotated[Texts, Option(metavar="NAMES", help="Columns of measurements.")]
Weights = Annotated[
    str | None, Option("--weights", metavar="NAME", help="The column of the rows' weights.")
]
Numbers = Annotated[
    bool, Option("--numbers", help="Give only the mean and sd, also where states are numbers.")
]
Unknown = Annotated[
    Literal["error", "missing"],
    Option(help="Refuse a value that is not a state, or treat it as missing."),
]
Given = Annotated[
    Texts,
    Option(
        "--given",
        "-g",
        metavar="NAME=VALUE",
        help="An observation: a state, one of several (A,B), a number, or a range (LOW..HIGH, "
        '"NAME>=LOW"). Repeat it for each variable.',
    ),
]
Alpha = Annotated[
    float | None,
    Option(
        metavar="X",
        help="Added to every count. 1 is the Laplace correction, and 0 is maximum likelihood. "
        "[default: rows shrink towards a simple model of their table]",
    ),
]


@dataclass(frozen=True)
class QuestionOptions:
    """What is observed or set, and the memory that a question may take."""

    given: Given = None
    do: Annotated[
        Texts, Option(metavar="NAME=VALUE", help="An intervention: set a variable. Repeatable.")
    ] = None
    likelihood: Annotated[
        Texts,
        Option(
            metavar="NAME=STATE:W,...", help="Soft evidence: a weight for each state. Repeatable."
        ),
    ] = None
    memory_limit: MemoryLimit = None


@dataclass(frozen=True)
class ColumnOptions:
    """What the learners are told about a table's columns."""

    ignore: Annotated[Texts, Option(metavar="NAMES", help="Columns to leave out.")] = None
    discrete: Discrete = None
    continuous: Continuous = None
    discretize: Annotated[
        Texts,
        Option(
            metavar="[NAME=]HOW",
            help="Cut measurements into intervals: mdl, quantile, uniform or none. Or repeat it "
            "for single columns, as NAME=METHOD or NAME=CUT,CUT.",
        ),
    ] = None
    no_transform: Annotated[
        bool, Option("--no-transform", help="Fit skewed measurements as plain Gaussians.")
    ] = False
    states: Annotated[
        Texts,
        Option(
            metavar="NAME=A,B", help="A column's states, or names for its intervals. Repeatable."
        ),
    ] = None
    sample_weight: Weights = None
    interventions: Annotated[
        str | None,
        Option(metavar="NAME", help="The column that names the variables set in each row."),
    ] = None


@dataclass(frozen=True)
class ConstraintOptions:
    """What is known of the edges before a search."""

    required: Annotated[
        Texts, Option(metavar="EDGES", help='Edges to keep, as "A->B". Repeatable.')
    ] = None
    forbidden: Annotated[
        Texts, Option(metavar="EDGES", help='Edges to rule out, as "A->B". Repeatable.')
    ] = None
    allowed: Annotated[
        Texts, Option(metavar="EDGES", help='The only edges to consider, as "A->B". Repeatable.')
    ] = None
    tiers: Annotated[
        Texts,
        Option(
            "--tier",
            metavar="NAMES",
            help="Repeat it, earliest first. No edge leads from a later tier to an earlier one.",
        ),
    ] = None
    max_parents: Annotated[
        int | None, Option(metavar="N", help="The most parents of any variable.")
    ] = None


_SEPARATORS: dict[str | None, str] = {"tab": "\t", r"\t": "\t", "space": " "}


@dataclass(frozen=True)
class Reading:
    """How to read a table whose layout is ambiguous."""

    separator: Annotated[
        str | None, Option(metavar="CHAR", help="The character between cells, or tab or space.")
    ] = None
    decimal: Annotated[
        str | None, Option(metavar="CHAR", help="The data's decimal mark: a point or a comma.")
    ] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The file's encoding, such as gbk.")
    ] = None
    header: Annotated[
        int | None, Option(metavar="N", help="The line of the column names, from 1.")
    ] = None
    no_header: Annotated[
        bool,
        Option("--no-header", help="The data has no column names. Its columns are x0, x1, ..."),
    ] = False
    names: Annotated[
        str | None, Option(metavar="A,B", help="Names for the columns of data that has none.")
    ] = None
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="A workbook's sheet, or its number from 1.")
    ] = None
    gaps: Annotated[
        Texts, Option(metavar="TEXT", help="One more mark for a missing value. Repeatable.")
    ] = None
    keep: Annotated[
        Texts, Option(metavar="TEXT", help="Text to keep as it is, such as N/A. Repeatable.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        if self.no_header and self.header is not None:
            raise UsageError("Give --header or --no-header, not both.")
        return chosen(
            separator=_SEPARATORS.get(self.separator, self.separator),
            decimal=self.decimal,
            encoding=self.encoding,
            header=False if self.no_header else self.header,
            names=self.names and re.split("[,，]", self.names),
            sheet=self.sheet,
            gaps=self.gaps,
            keep=self.keep,
        )
