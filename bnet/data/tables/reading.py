"""Read a data table, whole or in chunks."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import starmap

import pandas as pd
import pyarrow as pa

from bnet._support.files import PathLike, as_path
from bnet._support.limits import DEFAULT_MEMORY_LIMIT, check_count, check_limit
from bnet.data.tables.columns.expected import KnownStates
from bnet.data.tables.source import GapMarks, ReadOptions
from bnet.data.tables.table_reader import TableReader, as_frame, reading, with_progress

_CHUNK_ROWS = 100_000
_CHUNK_CELLS = 2**22


def read_table(
    path: PathLike,
    states: KnownStates = None,
    *,
    header: int | None = None,
    names: Sequence[str] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    gaps: GapMarks = None,
    keep: str | Iterable[str] | None = None,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
) -> pd.DataFrame:
    """Read a CSV, text, ARFF, Excel or Parquet file, or a folder of Parquet files.

    The layout is worked out from the file. Where it is ambiguous, a ``DataError`` names the line
    and the option that settles it.

    Parameters
    ----------
    path : str or path
        The file. Its extension gives the format.
    states : BayesianNetwork or mapping, optional
        A network, or each column's states. A cell that matches a state is spelt as that state,
        and is never missing.
    header : int or False, optional
        The line or row of the column names, from 1, or False if the file has none.
    names : sequence of str, optional
        Names for the columns, in place of ``x0``, ``x1``, ... The file is taken to have none of
        its own, unless ``header`` gives their line.
    separator : str, optional
        The character between cells. A space stands for any run of spaces and tabs.
    decimal : {".", ","}, optional
        The decimal mark.
    encoding : str, optional
        A Python encoding, such as ``"gbk"``.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1.
    gaps : str, iterable of str or mapping, optional
        More marks for a missing value, such as ``"lost"``, or those of each column, such as
        ``{"insulin": 0}``. An empty cell, ``?``, ``NA``, ``N/A``, ``NULL``, a lone dash and
        spreadsheet errors are missing already.
    keep : str or iterable of str, optional
        Text to keep as it is written: a mark that is not a missing value, a label such as
        ``Total``, one spelling of a label, or the first word in a column of numbers.
    memory_limit : float, default 4 GiB
        The bytes that the cells may take as read. Past it, ``TooLarge`` is raised.

    Returns
    -------
    pandas.DataFrame
        With columns of integers, floats or plain text.

    Notes
    -----
    **Formats.** Text is ``.csv``, ``.tsv``, ``.txt``, ``.data``, ``.dat``, ``.tab`` or ``.test``.
    It and ``.arff`` may end in ``.gz``. In ARFF only ``?`` is missing, and sparse rows are refused.
    Workbooks are ``.xlsx``, ``.xlsm``, ``.xls`` or ``.ods``. An ``.xls`` that is text is read so.

    **Encoding.** UTF-8, and UTF-16 with a byte-order mark, are read as such. Otherwise chardet
    chooses among GB18030, Big5, cp932, cp949 and cp1250 to cp1254. A close call, as on a word or
    two, is an error. Pass ``encoding`` for any other.

    **Separator.** It is that of Excel's ``sep=`` line, or whichever of comma, semicolon, tab, bar
    and space divides the rows. Two words on each line could be one column of labels. They are split
    if they are aligned, have quoted column names, are in a ``.data`` or ``.dat`` file, or are
    numbers in a ``.txt``. Quotes may be escaped with a backslash, and ``="007"`` is ``007``.

    **Column names** are in the first row that fills over half of the width. A row that looks like
    values is never taken for them, but years above other numbers are. A column without a name gets
    one such as ``Unnamed: 0``. It takes eight rows to judge a wide heading, so pass ``header`` for
    a shorter file.

    **Rows that are not cases.** Headings and empty rows are skipped. A row of units below the
    column names, last rows of totals such as ``合计`` or ``Grand Total``, and last notes such as
    ``Source:`` are left out with a warning. A row that could be a case as well as a total is an
    error. So are rows of the wrong length, unclosed quotes and repeated column names.

    **Missing values.** An empty cell, ``?``, ``？``, ``NA`` and ``NaN`` are missing. So, with a
    warning, are ``N/A``, ``N.A.``, ``NULL`` (each also in lower case), ``(null)``, ``[NULL]``,
    ``<NA>``, ``NaT``, a backslash before ``N``, ``--``, a lone dash or point, and spreadsheet
    errors such as ``#DIV/0!``. A mark stays a label where its column plainly uses it as one: a dash
    beside ``+``, or ``NA`` beside ``EU``. ``None`` is always a label. In text and workbooks, -99,
    -99.9, -999, -9999 and the like are missing too, with a warning, if no other number in the
    column is even half as low. Name any other number, such as 999, in ``gaps``.

    **Numbers.** A file has one decimal mark, which a number such as ``0,5`` in any column shows.
    ``decimal`` is needed if nothing shows what ``1,234`` means, or if both marks appear. A stray
    word among measurements is an error, as are over twelve different numbers with a unit or with
    marks, such as ``(1.50)`` and ``<0.1``. ``TRUE``, ``01``, dates, and whole numbers too long to
    hold exactly stay text.

    **Labels** lose their outer spaces, and take one Unicode form (NFC). In a column of up to 10,000
    labels, those that differ only in spacing, width, a last full stop, a trailing ``.0`` or a
    word's capitals take the commonest spelling, with a warning. Genotypes such as ``AA`` and ``Aa``
    stay apart. ``M`` beside ``m`` is an error among up to 24 labels.

    **Workbooks.** The default sheet is the first visible one with several rows and columns. Dates
    become ISO text, and number formats are not applied. A cell merged down a column fills its rows,
    except in ``.ods``. A formula gives its saved result, and one without a result is an error.

    **Parquet** keeps its types, except that categorical columns become plain, and decimals and
    integers with missing values become floats, or text past 15 digits. A named index becomes a
    column. A folder is read in the order of its files' names, without those that start with ``_``
    or ``.``, and a subfolder such as ``year=2024`` adds a column.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("melons.data").write_text("0.697,yes\\n?,no\\n")
    >>> read_table("melons.data", header=False, names=["density", "ripe"])
       density ripe
    0    0.697  yes
    1      NaN   no
    """
    check_limit(memory_limit)
    options = ReadOptions(separator, decimal, encoding, header, names, sheet, gaps, keep)
    return TableReader(as_path(path), states, options).read(memory_limit)


def read_chunks(
    path: PathLike,
    states: KnownStates = None,
    *,
    rows: int | None = None,
    header: int | None = None,
    names: Sequence[str] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    gaps: GapMarks = None,
    keep: str | Iterable[str] | None = None,
) -> Chunks:
    """Read the frame that ``read_table`` would give in slices, in bounded memory.

    This call checks the whole file and settles the types, so that every chunk has the same ones.

    Parameters
    ----------
    path, states, header, names, separator, decimal, encoding, sheet, gaps, keep
        As in :func:`read_table`.
    rows : int, optional
        The rows in a chunk. By default 100,000, or fewer in a wide table.

    Returns
    -------
    Chunks
        An iterable of pandas frames. Each loop over it reads the file again. A table without
        rows gives one empty frame.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("melons.csv").write_text("ripe\\nyes\\nno\\nyes\\n")
    >>> [chunk["ripe"].tolist() for chunk in read_chunks("melons.csv", rows=2)]
    [['yes', 'no'], ['yes']]
    """
    options = ReadOptions(separator, decimal, encoding, header, names, sheet, gaps, keep)
    return Chunks(TableReader(as_path(path), states, options), rows)


class Chunks:
    """A table that has been checked, and gives its rows as frames each time it is looped over.

    Attributes
    ----------
    columns : list of str
        The column names.
    verbatim : frozenset of str
        If ``copying`` a text file, the columns without known states, which stay as they were typed.
    """

    def __init__(self, reader: TableReader, rows: int | None, copying: bool = False) -> None:
        rows = None if rows is None else check_count("rows", rows, 1)
        self._reader = reader
        copying = copying and reader.format == "text"
        with reading(reader.path):
            self._held = list(reader.blocks()) if reader.format == "workbook" else None
            reader.survey(self._held or with_progress(reader.blocks(coded=True)))
            reader.decide(copying)
        self.columns = [column.name for column in reader.columns]
        copied = reader.columns if copying else []
        self.verbatim = frozenset(column.name for column in copied if not column.is_expected)
        self._rows = rows or max(min(_CHUNK_CELLS // len(self.columns), _CHUNK_ROWS), 1)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return starmap(as_frame, self.tables())

    def tables(self, coded: Collection[str] | None = None) -> Iterator[tuple[pa.Table, int]]:
        """Each chunk and its first row's position. With ``coded``, only those columns are read,
        and their text comes as dictionaries."""
        with reading(self._reader.path):
            waiting, start = None, 0
            for block in self._held or self._reader.blocks(coded=coded is not None):
                table = self._reader.convert(block, coded, self.verbatim)
                waiting = table if waiting is None else pa.concat_tables([waiting, table])
                while len(waiting) >= self._rows:
                    yield waiting.slice(0, self._rows), start
                    waiting = waiting.slice(self._rows)
                    start += self._rows
            if waiting or not start:
                yield waiting, start
