"""The names and the order of what a classifier shows."""

import pandas as pd
import pytest

import bnet
from tests.classifiers.test_tables import WORDS, Y


def test_the_super_parent_follows_the_prior():
    spode = bnet.SPODE("脐部").fit(WORDS, Y).explain(WORDS[:1])
    part = bnet.AODE().fit(WORDS, Y).explain(WORDS[:1]).parts["脐部"]
    expected = ["P(好瓜)", "P(脐部=凹陷 | 好瓜)", "P(色泽=青绿 | 好瓜, 脐部=凹陷)"]
    assert list(spode.factors)[:3] == list(part.factors)[:3] == expected


def test_a_word_seen_once_has_no_power():
    model = bnet.MultinomialNB().fit([[1, 2, 0], [0, 1, 3]], [0, 1])
    assert list(model.explain([1, 2, 0]).factors)[1:] == ["P(x0 | class)", "P(x1 | class)^2"]


def test_a_crosstab_names_the_variables():
    table = bnet.BayesTable(pd.crosstab(Y, WORDS["纹理"]))
    assert table.network.query("好瓜", given={"纹理": "清晰"})["是"] == pytest.approx(7 / 9)
    assert repr(table).split()[:2] == ["好瓜", "prior"]
    titles = [axes.get_title() for axes in table.plot().axes]
    assert titles == ["Likelihood P(纹理 | 好瓜)", "Posterior P(好瓜 | 纹理)"]


@pytest.mark.parametrize(
    ("axes", "names"),
    [
        (("row_0", "col_0"), ["class", "value"]),
        ((0, "size"), ["class", "size"]),
        (("value", None), ["value", "value_"]),
        (("a", "a"), ["a", "a_"]),
    ],
)
def test_axes_without_names_of_their_own(axes, names):
    counts = pd.DataFrame([[1, 2], [3, 4]]).rename_axis(index=axes[0], columns=axes[1])
    assert list(bnet.BayesTable(counts).network.variables) == names
