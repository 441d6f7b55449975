from pathlib import Path

import pytest

import bnet
from bnet.cli.inputs import lists
from bnet.cli.options import UsageError

COLUMNS = "色泽,根蒂,敲声,纹理,脐部"


@pytest.mark.parametrize(
    ("options", "keywords"),
    [
        ("--penalty 0.5 --allowed 好瓜->密度", {"penalty": 0.5, "allowed": [("好瓜", "密度")]}),
        ("--score bdeu --ess 9 --alpha 0.5", {"score": "bdeu", "ess": 9, "alpha": 0.5}),
        ("--target 好瓜 --max-parents 0", {"target": "好瓜", "max_parents": 0}),
        ("--discretize none", {"discretize": False}),
        ("--discretize uniform", {"discretize": "uniform"}),
        (
            "--discretize 密度=0.4,0.6 --discretize 含糖率=uniform",
            {"discretize": {"密度": [0.4, 0.6], "含糖率": "uniform"}},
        ),
        (
            "--required 好瓜->密度 --forbidden 含糖率->好瓜 --tier 触感 --tier 好瓜,密度",
            {
                "required": [("好瓜", "密度")],
                "forbidden": [("含糖率", "好瓜")],
                "tiers": [["触感"], ["好瓜", "密度"]],
            },
        ),
        ("--weights 编号 --discrete 密度", {"sample_weight": "编号", "discrete": "密度"}),
        ("--states '好瓜=是, \"也许,吧\",否'", {"states": {"好瓜": ["是", "也许,吧", "否"]}}),
    ],
)
def test_learn_is_the_librarys(ok, options, keywords):
    ok(f"learn melons.csv --ignore 编号 --ignore {COLUMNS} {options} -o net.json")
    data, ignore = bnet.read_table("melons.csv"), ["编号", *COLUMNS.split(",")]
    assert bnet.load("net.json") == bnet.learn(data, ignore=ignore, **keywords)
    assert bnet.load("net.json") != bnet.learn(data, ignore=ignore)


def test_edges_whose_names_hold_commas_and_arrows():
    known = ["a,b", "x->y", "c"]
    assert lists.edges(["a,b→x->y,C"], known) == [("a,b", "x->y"), ("a,b", "c")]
    for text in ["c-", "c->", "c->d,e,f->g"]:
        with pytest.raises(UsageError):
            lists.edges([text], known)


def test_fit_reads_the_table_with_the_networks_states(ok, as_json):
    bnet.BayesianNetwork([bnet.CPT("Region", {"NA": 0.5, "EU": 0.5})]).save("old.json")
    Path("sales.csv").write_text("region\nNA\nNA\neu\n-\nNA\n")
    found = as_json("fit old.json sales.csv --gaps - --missing available --alpha 0 -o new.json")
    assert found["variables"][0]["states"] == ["NA", "EU"]
    assert bnet.load("new.json")["Region"]["NA"] == 0.75
    ok("fit old.json sales.csv --gaps - --missing available --prior-weight 4 -o new.json")
    assert bnet.load("new.json")["Region"]["NA"] == 5 / 8


def test_reading_options_with_declared_states(ok):
    text = "x y z\nüber\tn\tr\n0,125\t2\tNA\n1,500\t1\tEU\n2,250\t2\tNA\n"
    Path("t.txt").write_text(text, "cp850")
    ok(
        "fit t.txt -e über->n,r --encoding cp850 --header 2 --separator tab --decimal , -o n.json "
        "--discretize über=1 --states über=low,high --states n=2,1 --states r=NA,EU"
    )
    net = bnet.load("n.json")
    assert net.states("n") == (2, 1)
    assert net["r"].counts.tolist() == [[1, 0], [1, 1]]


def test_hidden_variables(run, refused):
    line = "fit melons.csv -e h->根蒂,脐部 -o net.json --latent"
    assert "--latent needs the number" in refused(f"{line} h", 2)
    result = run(f"{line} h=3 --max-iter 2 --restarts 0")
    assert bnet.load("net.json").states("h") == (0, 1, 2)
    assert result.err == (
        "bnet: warning: EM stopped after --max-iter 2 iterations, before it converged. "
        "Raise --max-iter.\n"
    )


def test_labels_that_are_alike_get_one_warning(run):
    Path("t.csv").write_text("a,b\nyes,1\nYes,0\nno,1\n")
    result = run("fit t.csv -e a->b -o net.json")
    assert (result.status, result.err.count("\n")) == (0, 1)
    assert "Read as one label: 'yes' as 'Yes'" in result.err


def test_so_do_labels_that_are_alike_in_several_ways(run):
    Path("t.csv").write_text("a,b\nyes,1\nYes,0\n1,1\n1.0,0\nx y,1\nx  y,0\n")
    [warning] = run("fit t.csv -e a->b -o net.json").err.splitlines()
    assert "'yes' as 'Yes', '1.0' as '1', 'x y' as 'x  y'" in warning


def test_a_score_may_be_in_capitals(ok):
    line = "learn melons.csv --ignore 编号 -o net.json --score"
    assert ok(f"{line} BDeu") == ok(f"{line} bdeu")


def test_cuts_are_left_out_only_when_asked(ok):
    line = "fit melons.csv -e 含糖率->好瓜"
    ok(f"{line} -o cut.bif")
    ok(f"{line} -o net.bif --without-cuts")
    ok(f"{line} -o net.json")
    assert bnet.load("cut.bif") == bnet.load("net.json")
    ok("convert net.json -o other.bif --without-cuts")
    assert bnet.load("net.bif") == bnet.load("other.bif") == bnet.load("net.json").without_cuts()


@pytest.mark.parametrize(
    "arguments",
    [
        "melons.csv",
        "asia.bif melons.csv -e a->b",
        "melons.csv -e 好瓜->密度 --discretize best",
        "melons.csv -e 好瓜->密度 --discretize 密度=1,x",
        "melons.csv -e 好瓜->密度 --discretize mdl --discretize 密度=1",
        "melons.csv -e 好瓜->密度 --states 好瓜",
    ],
)
def test_wrong_arguments(refused, arguments):
    refused(f"fit {arguments} -o net.json", 2)
    assert not Path("net.json").exists()


def test_evaluate_gives_the_scores_of_the_library(as_json):
    patients = bnet.datasets.asia().sample(300, seed=0).astype(str)
    patients.to_csv("patients.csv", index=False)
    found = as_json("evaluate patients.csv -e 'smoke->bronc' --target bronc --folds 3 --seed 1")
    models = {"learned": bnet.learn, "edges": [("smoke", "bronc")]}
    expected = bnet.cross_validate(patients, models, "bronc", folds=3, seed=1)
    assert list(found) == ["learned", "no edges", "edges"]
    assert found["edges"] == pytest.approx(expected.loc["edges"].to_dict())
    assert found["no edges"]["auc"] == 0.5
    limited = as_json("evaluate patients.csv --allowed 'asia->tub' --target bronc --folds 2")
    assert limited["learned"]["auc"] == 0.5
    patients["copies"] = patients.index % 3
    patients.to_csv("patients.csv", index=False)
    found = as_json("evaluate patients.csv --weights copies --folds 2")
    expected = bnet.cross_validate(patients, models, folds=2, sample_weight="copies")
    assert found["learned"] == pytest.approx(expected.loc["learned"].to_dict())


def test_evaluate_holds_groups_out_whole(ok, refused):
    patients = bnet.datasets.asia().sample(120, seed=0)[["smoke", "bronc"]]
    patients.assign(id=patients.index // 10, ward=patients.index // 40).to_csv("v.csv", index=False)
    assert "Held out by id" in ok("evaluate v.csv --ignore id --folds 2")
    assert "Held out by ward" in ok("evaluate v.csv --ignore id --groups ward --folds 2")
    assert "Held out" not in ok("evaluate v.csv --ignore id --no-groups --folds 2")
    assert "--no-groups" in refused("evaluate v.csv --folds 13")


def test_a_format_without_gaussians_names_the_option_that_keeps_it(ok, refused):
    command = "fit melons.csv -e '好瓜->密度' -o melons.bif"
    assert "--discretize quantile" in refused(f"{command} --discretize none")
    ok(f"{command} --discretize quantile")
