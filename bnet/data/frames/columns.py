"""One column of any dataframe library, as its distinct values and a code for each row."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bnet._support.labels import plain

if TYPE_CHECKING:
    import narwhals as nw

Codes: TypeAlias = NDArray[np.signedinteger[Any]]

GAP = -1
"""The code of a missing cell."""

_SAMPLE_ROWS = 20_000
_FEW_ROWS = 3000
_TEXT_TYPES = ("str", "string")


class Column(NamedTuple):
    """For each row, a code that is the position of its value, or ``GAP``."""

    codes: Codes
    values: list[Any]
    declared: bool = False
    """True if the values are the levels of a categorical type, in order, seen or not."""
    is_ordered: bool = False
    """True if that type also says that each level is above the one before."""


def code_type(count: int) -> np.dtype[Any]:
    """The narrowest type that holds ``count`` codes and the gap."""
    return np.min_scalar_type(-count - 1)


def combine(columns: Sequence[Codes], sizes: Sequence[int]) -> Codes:
    """One code for each combination of the columns' codes, the last varying fastest."""
    combined = columns[0].astype(code_type(prod(sizes)))
    for column, size in zip(columns[1:], sizes[1:], strict=True):
        combined *= size
        combined += column
    return combined


def read_column(series: Any, library: nw.Implementation) -> Column:
    """Encode a series with its own library's calls, since narwhals has none for that."""
    reader = {"POLARS": _from_polars, "PYARROW": _from_arrow}.get(library.name, _from_pandas)
    codes, values, declared, is_ordered = reader(series)
    if values and isinstance(plain(values[0]), float) and _is_single_precision(series):
        values = [float(str(np.float32(value))) for value in values]  # 0.1, not 0.10000000149
    narrow = codes.astype(code_type(len(values)), copy=False)
    return Column(narrow, list(map(plain, values)), declared, is_ordered)


def array_column(cells: NDArray[Any]) -> Column:
    """A column of a numpy array."""
    if cells.dtype.kind == "f" and np.abs(cells[:100]).max() < 100 and not (cells[:100] % 1).any():
        with np.errstate(invalid="ignore"):
            whole = cells.astype(np.int8)
        cells = whole if (whole == cells).all() else cells
    if cells.dtype.kind in "iub":
        return _from_integers(cells)
    import narwhals as nw
    import pandas as pd

    series = pd.Series(cells, dtype=object if cells.dtype.kind in "OU" else None, copy=False)
    return read_column(series, nw.Implementation.PANDAS)


def read_numbers(series: Any, library: nw.Implementation) -> NDArray[Any] | None:
    """A numeric series as an array, or else None. Integers with gaps become floats with NaN."""
    if library.is_polars():
        if not series.dtype.is_numeric():
            return None
        numbers = (series.cast(float) if series.dtype.is_decimal() else series).to_numpy()
    elif library.is_pyarrow():
        from pyarrow import types

        if not (types.is_integer(series.type) or types.is_floating(series.type)):
            return None
        numbers = series.to_numpy()
    elif series.dtype.kind not in "iuf":
        return None
    elif isinstance(series.dtype, np.dtype):
        numbers = series.to_numpy()
    else:
        dtype = np.float32 if _is_single_precision(series) else np.float64
        numbers = series.to_numpy(dtype, na_value=np.nan)
    return np.ascontiguousarray(numbers)


def _is_single_precision(series: Any) -> bool:
    name = str(series.dtype if hasattr(series, "dtype") else series.type)
    return name.lower().removesuffix("[pyarrow]") in ("float32", "float")


def _from_pandas(series: Any) -> Column:
    if series.dtype.name == "category":
        levels = series.array
        return Column(levels.codes, as_list(levels.categories), True, levels.ordered)
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iub":
        return _from_integers(series.to_numpy())
    if getattr(series.dtype, "storage", None) == "pyarrow":
        return _from_arrow(series.array.__arrow_array__())
    if series.dtype == object and len(series) > _SAMPLE_ROWS and _shares_objects(series.to_numpy()):
        return _from_shared_objects(series.to_numpy())
    codes, values = series.array.factorize()
    return Column(codes, as_list(values))


def as_list(values: Any) -> list[Any]:
    """List a pandas index or array. Its own ``tolist`` is slow on text."""
    if getattr(values.dtype, "storage", None) == "pyarrow" and values.dtype.name in _TEXT_TYPES:
        return list(getattr(values, "array", values).__arrow_array__().to_pylist())
    return list(values.tolist())


def _shares_objects(cells: NDArray[Any]) -> bool:
    """Whether equal cells are mostly one object, as from ``read_csv`` but not ``astype(str)``."""
    first = cells[:1000]
    return len(set(map(id, first))) < len(first) / 4


def _from_shared_objects(cells: NDArray[Any]) -> Column:
    """Addresses are far quicker to hash than text."""
    import pandas as pd

    identities, addresses = pd.factorize(np.frombuffer(cells.tobytes(), np.intp))
    examples = np.empty(len(addresses), np.intp)
    examples[identities] = np.arange(len(cells))
    codes, values = pd.factorize(cells[examples])
    return Column(codes.astype(code_type(len(values))).take(identities), values.tolist())


def _from_integers(numbers: NDArray[Any]) -> Column:
    """A short range needs no hashing. Values in it that no row has are dropped later."""
    numbers = np.ascontiguousarray(numbers)
    low, high = int(numbers.min()), int(numbers.max())
    if high - low > 100:
        values = np.unique(numbers)
        return Column(values.searchsorted(numbers).astype(code_type(len(values))), values.tolist())
    kind = bool if numbers.dtype == bool else int
    offsets = numbers.astype(np.int8) - np.array(low).astype(np.int8)  # both wrap around alike
    if high - low > 20:  # a far code would leave many values unused
        used = np.bincount(offsets) > 0
        codes = (used.cumsum() - 1).astype(np.int8).take(offsets)
        return Column(codes, [low + offset for offset in np.flatnonzero(used).tolist()])
    return Column(offsets, [kind(value) for value in range(low, high + 1)])


def _from_polars(series: Any) -> Column:
    import polars as pl

    # Only an Enum declares levels, by which it always sorts. Those of a Categorical are shared
    # with unrelated columns.
    declared = series.dtype == pl.Enum
    if (series.dtype.is_integer() or series.dtype == pl.Boolean) and not series.has_nulls():
        return _from_integers(series.to_numpy())
    is_text = series.dtype in (pl.String, pl.Categorical)
    if declared:
        values = series.dtype.categories
        codes = series.to_physical()
    elif series.dtype == pl.Null or (is_text and len(series) < _FEW_ROWS):
        return _from_list(series.to_list())  # each call of polars costs as much as 1,000 cells
    elif is_text:
        # The first rows mostly show every value, which saves a pass over the text.
        for seen in (series[:_SAMPLE_ROWS], series):
            values = seen.unique().drop_nulls().cast(pl.String)
            codes = series.cast(pl.Enum(values), strict=False).to_physical()
            if codes.null_count() == series.null_count():
                break
    else:
        values = series.unique().drop_nulls()
        codes = series.to_physical().replace_strict(
            values.to_physical(), pl.int_range(len(values), eager=True), default=None
        )
    narrow = pl.Int8 if len(values) < 128 else pl.Int32
    codes = codes.cast(narrow).fill_null(GAP) if codes.has_nulls() else codes.cast(narrow)
    return Column(codes.to_numpy(), values.to_list(), declared, is_ordered=declared)


def _from_list(cells: list[Any]) -> Column:
    values = [value for value in dict.fromkeys(cells) if value is not None]
    places = {value: place for place, value in enumerate(values)} | {None: GAP}
    return Column(np.fromiter(map(places.get, cells), np.intp, len(cells)), values)


def _from_arrow(chunks: Any) -> Column:
    import pyarrow as pa

    is_whole = pa.types.is_integer(chunks.type) or pa.types.is_boolean(chunks.type)
    if is_whole and not chunks.null_count:
        return _from_integers(chunks.to_numpy())
    declared = pa.types.is_dictionary(chunks.type)
    encoded = (chunks if declared else chunks.dictionary_encode()).combine_chunks()
    codes = encoded.indices
    if codes.null_count:
        codes = codes.cast(pa.int32()).fill_null(GAP)
    return Column(codes.to_numpy(), encoded.dictionary.to_pylist(), declared, encoded.type.ordered)
