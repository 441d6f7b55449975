import numpy as np
import pytest

from bnet.dataset.options import DataOptions
from bnet.dataset.selection import select_columns
from bnet.learning.statistics.neighbours import recent, sums

SIZES = [2, 3, 1, 4, 5, 2]


def plain_counts(cases, names):
    """With a column for each state of the last variable."""
    counts = np.zeros(cases.shape(names))
    np.add.at(counts, tuple(cases.columns[name] for name in names), 1)
    return counts.reshape(-1, counts.shape[-1])


@pytest.mark.parametrize(
    "limits",
    [
        [],
        [(sums, "_LEAST_ROWS_TO_KEEP_COUNTS", 0)],
        [(sums, "_LEAST_ROWS_TO_KEEP_COUNTS", 0), (recent, "_MOST_BYTES", 20_000)],
    ],
    ids=["bits", "kept tables", "few kept tables"],
)
def test_each_route_gives_the_plain_counts(limits, monkeypatch):
    for limit in limits:
        monkeypatch.setattr(*limit)
    rng = np.random.default_rng(0)
    columns = {f"x{place}": rng.integers(size, size=4000) for place, size in enumerate(SIZES)}
    cases = select_columns(columns, DataOptions(discrete=list(columns))).cases
    counted = sums.Sums(cases, compiles=True)
    for _ in range(60):
        family = rng.permutation(len(SIZES))[: rng.integers(1, 6)].tolist()
        names = [f"x{member}" for member in family]
        expected = np.concatenate(
            [plain_counts(cases, [*names, other]) for other in columns],
            axis=1,
        )
        found = counted.counts(family)
        assert np.array_equal(found.counts.reshape(expected.shape), expected)
        assert found.seen.tolist() == list(range(len(found.counts)))
