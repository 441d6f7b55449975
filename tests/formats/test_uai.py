import pytest

from tests.formats.samples import assert_fault, edited, garden, loaded
from tests.formats.texts import GARDEN_UAI as GARDEN
from tests.formats.texts import numbered

DIALECTS = {
    "one line": GARDEN.replace("\n", "\t"),
    "lower case": GARDEN.lower(),
    "exponents": edited(GARDEN, "0.2 0.8", "2e-1 8.0E-001"),
    "functions in another order": edited(
        edited(GARDEN, "1 0\n2 0 1\n3 0 1 2\n", "2 0 1\n3 0 1 2\n1 0\n"), "2 0.2 0.8\n", ""
    )
    + "2 0.2 0.8",
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialect(tmp_path, dialect):
    net = loaded(tmp_path / "a.uai", DIALECTS[dialect])
    assert (net, net.variables) == (numbered(garden()), ("0", "1", "2"))


def test_a_scope_need_not_be_sorted(tmp_path):
    table = loaded(tmp_path / "a.uai", edited(GARDEN, "3 0 1 2", "3 1 0 2"))["2"]
    assert (table.parents, table["1", "0"]["0"]) == (("1", "0"), 0.99)


@pytest.mark.parametrize(
    ("old", "new", "line", "culprit"),
    [
        ("BAYES", "MARKOV", 1, "undirected"),
        ("BAYES", "ID", 1, "Expected BAYES, but found 'ID'"),
        ("2 0 1", "2 0 1 # Hose", 6, "aGrUM.*ambiguous"),
        ("2 3 2", "2 0 2", 3, "size of variable 1.*from 1 up, not '0'"),
        ("2 3 2", "2 3.0 2", 3, "not '3.0'"),
        ("2 0 1", "2 0 3", 6, "scope of function 1.*from 0 to 2, not '3'"),
        ("2 0 1", "2 1 0", 6, "'0' has a second table. The first is on line 5"),
        ("2 0 1", "2 2 1", 7, "cycle"),
        ("6 0.9", "5 0.9", 9, "table of '1' needs 6 numbers, but it counts 5"),
        ("0.55 0.45", "0.55 x", 11, "'x' where a number belongs"),
        ("0.55 0.45", "0 0", 11, "row 0='1', 1='1'.*sum to 0"),
        ("0.95 0.05", "0.95 0.05\n7", 12, "'7' follows the last table"),
    ],
)
def test_fault(tmp_path, old, new, line, culprit):
    assert_fault(tmp_path / "a.uai", edited(GARDEN, old, new), line, culprit)
