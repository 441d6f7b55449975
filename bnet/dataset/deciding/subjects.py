"""Find the column that says whose row each is, where a patient or the like has several rows."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bnet._support.labels import ColumnKey, is_gap
from bnet.data.frames.frame import Frame
from bnet.dataset.states import is_number, is_whole

_SUBJECT = "subj(ect)?|patient|participant|respondent|person|individual"
_NAME_OF_SUBJECT = re.compile(
    rf"id([ _.]?(code|no|num|number))?|u?({_SUBJECT})([ _.]?(id|code|no|num|number))?"
    r"|(pat|pt|child|student|customer|client|user|member|employee|animal)[ _.]?id"
    r"|编号|(患者|病人|受试者|被试|用户|客户)(编号|号|id)?",
    re.IGNORECASE,
)
_NAME_OF_ID = re.compile(
    r"(?i:.*[ _.]id|id[ _.].*|(case|fam|family|hh|household|school|firm)id)|.*[a-z]I[Dd]|.*编号"
)
_LEAST_SUBJECTS = 10
_LEAST_OTHER_IDS = 30


def is_id_name(name: object) -> bool:
    """Whether a column's name says that its values only tell people or things apart."""
    return bool(_NAME_OF_SUBJECT.fullmatch(str(name)) or _NAME_OF_ID.fullmatch(str(name)))


def are_subjects(name: object, values: Collection[Any], cases: float) -> bool:
    """Whether a column with these distinct ``values`` says whom each of the ``cases`` is about.

    An id of something else, such as a product, is a category unless it has more values than cases
    for each. So is a "subject" that holds words, as those of a school do.
    """
    if _NAME_OF_SUBJECT.fullmatch(str(name)):
        least: float = _LEAST_SUBJECTS
    elif _NAME_OF_ID.fullmatch(str(name)):
        least = max(_LEAST_OTHER_IDS, cases**0.5)
    else:
        return False
    if len(values) < least or any(is_number(value) and not is_whole(value) for value in values):
        return False
    may_be_words = re.fullmatch("subj(ect)?([ _.]?code)?", str(name), re.IGNORECASE)
    return not may_be_words or all(re.search(r"\d|^.$", str(value)) for value in values)


def subject_column(
    frame: Frame, without: Collection[object] = (), cases: float | None = None
) -> ColumnKey | None:
    """The column that plainly identifies subjects of whom some have several rows, if there is one.

    Those ``without``, such as a target, are passed over. A table of counts gives its number of
    ``cases``. Of several columns, one that names people comes first, then the one of fewest values.
    """
    found = []
    for name in frame.column_names:
        if name not in without and is_id_name(name):
            column = frame.column(name)
            used = np.unique(column.codes[column.codes >= 0])
            values = [column.values[code] for code in used if not is_gap(column.values[code])]
            repeats = subject_numbers(frame, name).max(initial=0) + 1 < frame.rows
            if repeats and are_subjects(name, values, cases or frame.rows):
                found.append((not _NAME_OF_SUBJECT.fullmatch(str(name)), len(values), name))
    return min(found, key=lambda entry: (*entry[:2], str(entry[2])))[2] if found else None


def subject_numbers(frame: Frame, column_name: ColumnKey) -> NDArray[np.intp]:
    """Each row's subject, numbered from 0. A row with a gap there is a subject of its own."""
    column = frame.column(column_name)
    is_unknown = np.array([*map(is_gap, column.values), True])[column.codes]
    codes = np.where(is_unknown, len(column.values) + np.arange(frame.rows), column.codes)
    return np.unique(codes, return_inverse=True)[1]
