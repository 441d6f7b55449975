from math import log

import numpy as np
import pandas as pd
import pytest
from hypothesis import given as for_all
from hypothesis import settings
from pytest import approx
from scipy import integrate, stats

import bnet
from bnet import CPT, BayesianNetwork, Gaussian
from bnet.inference.diagnosis import influence, information, splitting
from tests import reference
from tests.formats.samples import reloaded
from tests.generate import network_on, random_evidence, random_network, random_table
from tests.small import seeds

ASIA = bnet.datasets.asia()
ROWS = {"a": {"intercept": 0, "sd": 1}, "b": {"intercept": 2, "sd": 0.3}}
MIXED = BayesianNetwork(
    [
        CPT("C", {"a": 0.6, "b": 0.4}),
        CPT("D", {"a": {"n": 0.9, "y": 0.1}, "b": {"n": 0.3, "y": 0.7}}, parents="C"),
        Gaussian("X", ROWS, parents="C"),
    ]
)


def question(seed, size=5):
    rng = np.random.default_rng(seed)
    net = random_network(seed, size, zeros=rng.choice([0, 0.3]))
    return rng, net, random_evidence(rng, net)


def moved(net, entry, value):
    """The network with one entry changed, and the rest of its row giving way."""
    table = net[entry.variable]
    values, place = table.values.copy(), table.states.index(entry.state)
    row = values[tuple(v.index(s) for v, s in zip(table.parent_variables, entry.row, strict=True))]
    row[place] = 0
    rest = row / row.sum() if row.any() else (np.arange(len(row)) != place) / (len(row) - 1)
    row[:] = rest * (1 - value)
    row[place] = value
    return net.replace(CPT.from_variables(table.variable, table.parent_variables, values))


def check_sensitivity(rng, net, name, evidence, entries=8):
    state = net.states(name)[-1]
    frame, before = net.sensitivity(name, state, **evidence), net.query(name, **evidence)
    assert len(frame) == sum(table.values.size for table in net.tables if isinstance(table, CPT))
    assert frame["derivative"].abs().round(8).is_monotonic_decreasing
    leader = next(s for s, p in before.items() if p > max(before.values()) - 1e-9)

    def at(value):
        try:
            return moved(net, entry, value).query(name, **evidence)
        except bnet.ImpossibleEvidence:
            return before

    for entry in frame.iloc[rng.permutation(len(frame))[:entries]].itertuples():
        if len(net.states(entry.variable)) == 1:
            assert entry.derivative == 0
            continue
        step = 1e-6 * (1 if entry.value < 0.5 else -1) / (1 + abs(entry.derivative))
        near, far = (at(entry.value + n * step)[state] - before[state] for n in (1, 2))
        assert entry.derivative == approx((4 * near - far) / (2 * step), rel=1e-6, abs=1e-6)
        shift = 0.1 * min(entry.value, 1 - entry.value)
        ends = sorted(at(entry.value + sign * shift)[state] for sign in (-1, 1))
        assert [entry.low, entry.high] == approx(ends, abs=1e-9)
        if np.isnan(entry.threshold):
            assert all(at(end)[leader] > max(at(end).values()) - 1e-6 for end in (1e-7, 1 - 1e-7))
        else:
            tied = at(entry.threshold)
            assert [tied[leader], tied[entry.becomes]] == approx([max(tied.values())] * 2)


@pytest.mark.parametrize("shared", [0, 10**6])
@settings(max_examples=10)
@for_all(seeds)
def test_derivatives_and_thresholds(route, monkeypatch, shared, seed):
    monkeypatch.setattr(splitting, "_MOST_SHARED_COST", shared)
    rng, net, evidence = question(seed)
    name = net.variables[0]
    if reference.query(net, [name], **evidence) is None:
        with pytest.raises(bnet.ImpossibleEvidence):
            net.sensitivity(name, net.states(name)[0], **evidence)
    else:
        check_sensitivity(rng, net, name, evidence)


def test_every_entry_of_asia_and_a_measured_finding():
    rng = np.random.default_rng(0)
    check_sensitivity(rng, ASIA, "lung", {"given": {"xray": "yes", "smoke": "no"}}, entries=36)
    check_sensitivity(rng, MIXED, "D", {"given": {"X": 1.5}})


def test_derivatives_survive_evidence_that_underflows():
    net = network_on({"c": []} | {f"x{i}": ["c"] for i in range(2)})
    likely = {"s0": {"s0": 0.001, "s1": 0.999}, "s1": {"s0": 0.002, "s1": 0.998}}
    unlikely = {"s0": likely["s1"], "s1": likely["s0"]}
    net = net.replace(*(CPT(f"x{i}", [likely, unlikely][i % 2], "c") for i in range(400)))
    frame = net.sensitivity("c", "s0", {f"x{i}": "s0" for i in range(400)})
    assert frame.query("variable == 'c'")["derivative"].tolist() == approx([1, -1])


@pytest.mark.parametrize("most_cost", [0, 10**9])
@settings(max_examples=12)
@for_all(seeds)
def test_information_equals_enumeration(route, monkeypatch, most_cost, seed):
    monkeypatch.setattr(information, "MOST_SPLIT_COST", most_cost)
    rng, net, evidence = question(seed, size=6)
    targets = list(net.variables[: rng.integers(1, 3)])
    if (prior := reference.query(net, targets, **evidence)) is None:
        with pytest.raises(bnet.ImpossibleEvidence):
            net.next_observation(targets, **evidence)
        return
    candidates = [None, net.variables[-1], net.variables][rng.integers(3)]
    frame = net.next_observation(targets, candidates=candidates, **evidence)
    assert frame["information"].round(9).is_monotonic_decreasing
    for name, found in zip(frame["variable"], frame["information"], strict=True):
        own = reference.query(net, [name], **evidence)
        joint = reference.query(net, [name, *targets], **evidence)
        terms = (p * log(p / own[key[:1]] / prior[key[1:]]) for key, p in joint.items() if p)
        assert found == approx(sum(terms), abs=1e-10)


def test_candidates_and_costs():
    given = {"dysp": "yes"}
    assert set(ASIA.next_observation("lung", given)["variable"]) == {*ASIA} - {"lung", "dysp"}
    free = ASIA.next_observation("lung", given, ["xray", "smoke"])
    priced = ASIA.next_observation("lung", given, ["xray", "smoke"], {"xray": 50})
    assert free["variable"].tolist() == priced["variable"].tolist()[::-1] == ["xray", "smoke"]
    assert priced["per_cost"][1] == approx(free["information"][0] / 50)
    with pytest.raises(bnet.InvalidArgument, match="cost of 'xray'"):
        ASIA.next_observation("lung", costs={"xray": 0})


def test_the_information_in_a_measurement():
    def term(x):
        joint = np.array([0.6 * stats.norm.pdf(x), 0.4 * stats.norm.pdf(x, 2, 0.3)]) + 1e-300
        return joint @ np.log(joint / joint.sum() / [0.6, 0.4])

    found = MIXED.next_observation("C").set_index("variable")["information"]
    assert found["X"] == approx(integrate.quad(term, -10, 10, points=[1, 2, 3])[0], abs=1e-7)
    for call in (lambda: MIXED.next_observation("X"), lambda: MIXED.sensitivity("X", 1)):
        with pytest.raises(bnet.InvalidArgument, match="does not cover a continuous target"):
            call()


@settings(max_examples=40)
@for_all(seeds)
def test_influence_and_conflict_equal_enumeration(seed):
    _, net, evidence = question(seed)
    name, do = net.variables[0], evidence["do"]
    if (belief := reference.query(net, [name], **evidence)) is None:
        return

    def keeping(wanted):
        kinds = ("given", "likelihood")
        return {k: {n: v for n, v in evidence[k].items() if wanted(n)} for k in kinds} | {"do": do}

    def chance(wanted):
        return sum(weight for _, weight in reference.weighted_worlds(net, **keeping(wanted)))

    frame = net.influence(name, **evidence)
    for row in frame.to_dict("records"):
        without = reference.query(net, [name], **keeping(row["variable"].__ne__))
        assert [row[f"{s} without"] for (s,) in without] == approx(list(without.values()))
        assert [row[f"{s} with"] for (s,) in belief] == approx(list(belief.values()))
        assert row["influence"] == approx(sum(abs(belief[k] - without[k]) for k in belief) / 2)
        apart = chance(row["variable"].__eq__) * chance(row["variable"].__ne__)
        assert row["conflict"] == approx(
            log(apart * chance(lambda _: False) ** -1 / chance(bool)), abs=1e-9
        )
    assert frame["influence"].round(9).is_monotonic_decreasing
    assert frame.attrs["conflict"] == net.conflict(**evidence)


@for_all(seeds)
@settings(max_examples=40)
def test_one_pass_gives_the_influence_that_separate_queries_do(seed):
    rng, net, evidence = question(seed, size=9)
    case = net.sample(1, seed=seed).iloc[0]
    evidence["given"] |= {name: case[name] for name in rng.permutation(net.variables)[:6].tolist()}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(influence, "_FEW_FINDINGS", 99)
        try:
            expected = net.influence(net.variables[0], **evidence).set_index("variable")
        except bnet.ImpossibleEvidence:
            return
    found = net.influence(net.variables[0], **evidence).set_index("variable")
    pd.testing.assert_frame_equal(found, expected, check_like=True, atol=1e-10, rtol=0)


def test_influence_of_findings_too_many_for_plain_numbers():
    rows = {"a": {"n": 0.9, "y": 0.1}, "b": {"n": 0.1, "y": 0.9}}
    children = [CPT(f"x{i}", rows, parents="C") for i in range(3000)]
    net = BayesianNetwork([CPT("C", {"a": 0.5, "b": 0.5}), *children])
    frame = net.influence("C", {f"x{i}": "ny"[i % 2] for i in range(3000)})
    assert frame["influence"].to_numpy() == approx(0.4)
    assert frame["conflict"].to_numpy() == approx(log(0.5 / 0.18))


def test_conflict_is_positive_for_findings_that_disagree():
    agreeing, odd = {"xray": "yes", "dysp": "yes"}, {"xray": "yes", "dysp": "no"}
    ratio = (
        ASIA.probability({"xray": "yes"}) * ASIA.probability({"dysp": "no"}) / ASIA.probability(odd)
    )
    assert ASIA.conflict(agreeing) < 0 < ASIA.conflict(odd) == approx(log(ratio))
    assert ASIA.influence("lung").empty


def test_influence_with_a_gaussian():
    row = MIXED.influence("X", {"D": "y"}).iloc[0]
    after, before = MIXED.query("X", {"D": "y"}), MIXED.query("X")
    gap = integrate.quad(
        lambda x: abs(after.pdf(x) - before.pdf(x)), -9, 9, points=[1, 2, 3], limit=200
    )
    assert (row["mean with"], row["sd without"]) == approx((after.mean, before.sd))
    assert row["influence"] == approx(gap[0] / 2, abs=1e-5)
    ranked = MIXED.influence("C", {"D": "y", "X": -1})
    assert ranked["variable"].tolist() == ["X", "D"]
    assert ranked["a without"][0] == approx(MIXED.query("C", {"D": "y"})["a"])


def test_an_interval_is_the_beta_distributions():
    net = bnet.fit([("A", "B")], {"A": list("aaaaab"), "B": list("nnnyyy")})
    found = net.query("B", {"A": "a"}, interval=0.9, samples=100_000)
    assert found["n"] == approx(4 / 7)
    assert found.interval["n"] == approx(stats.beta(4, 3).interval(0.9), abs=0.004)
    assert net.query(["A", "B"], {"A": "a"}, interval=0.9).interval["b", "y"] == (0, 0)
    assert "90% credible" in repr(found)


@pytest.mark.parametrize("gaps", [0, 0.4])
def test_intervals_cover_at_their_stated_rate(gaps):
    parents = {"a": [], "b": ["a"], "c": ["a", "b"]}
    states, covered, trials = dict.fromkeys(parents, "ny"), 0, 300 if not gaps else 100
    states = {name: list(own) for name, own in states.items()}
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        truth = BayesianNetwork(random_table(rng, n, states, own) for n, own in parents.items())
        rows = truth.sample(17 if not gaps else 60, seed=seed)
        net = bnet.fit(truth, rows.mask(rng.random(rows.shape) < gaps), tol=1e-3)
        low, high = net.query("a", {"c": "y"}, interval=0.8, samples=500).interval["y"]
        covered += low <= truth.query("a", {"c": "y"})["y"] <= high
    assert 0.74 < covered / trials < (1 if gaps else 0.86)


def test_intervals_cover_when_gaps_depend_on_a_child():
    covered, widths = 0, []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        a = rng.random(2000) < 0.4
        b = rng.random(2000) < np.where(a, 0.7, 0.3)
        rows = {"A": np.where(b & (rng.random(2000) < 0.95), None, a), "B": b}
        net = bnet.fit([("A", "B")], pd.DataFrame(rows))
        low, high = net.query("A", interval=0.9, samples=500).interval[True]
        covered += low <= 0.4 <= high
        widths.append(high - low)
    assert covered >= 50
    assert np.mean(widths) < 0.13  # the estimate's own spread calls for 0.10


def test_more_rows_narrow_an_interval_and_filled_gaps_do_not(tmp_path):
    melons, edges = bnet.datasets.watermelon(), [("好瓜", "色泽")]

    def width(net):
        return np.ptp(net.query("色泽", {"好瓜": "是"}, interval=0.9).interval["青绿"])

    few = bnet.fit(edges, melons)
    assert width(few) > 20 * width(bnet.fit(edges, melons, sample_weight=np.full(17, 1000)))
    blanks = pd.DataFrame({"好瓜": ["是"] * 500, "色泽": None})
    padded = reloaded(bnet.update(few, blanks), tmp_path / "a.json")
    assert width(padded) == approx(width(few), rel=0.02)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ASIA.query("lung", interval=0.9), "only fit makes them"),
        (lambda: ASIA.query("lung", interval=90), "such as 0.9"),
        (lambda: ASIA.query("lung", interval=0.9, method="sampling"), "needs an exact answer"),
        (lambda: MIXED.query("C", {"X": 1}, interval=0.9), "does not cover"),
    ],
)
def test_what_an_interval_does_not_cover(call, message):
    with pytest.raises(bnet.InvalidArgument, match=message):
        call()


def test_the_pictures():
    given = {"xray": "yes", "smoke": "no"}
    frame = ASIA.sensitivity("lung", "yes", given)
    axes = bnet.tornado(frame, top=3).axes[0]
    widest = max(bar.get_width() for bar in axes.patches) - min(
        bar.get_width() for bar in axes.patches
    )
    assert widest == approx((frame["high"] - frame["low"]).max(), rel=0.05)
    assert axes.get_yticklabels()[-1].get_text() == "P(lung=yes | smoke=no) = 0.01"
    source = ASIA.draw(given, shade=ASIA.influence("lung", given)).source
    assert source.count("#a63603") == 1
    assert (
        "#a63603"
        in ASIA.draw(shade={"tub": -2, "lung": 1}).source.split("\ttub [")[1].split("\n")[0]
    )
    with pytest.raises(bnet.InvalidArgument, match="shade takes"):
        ASIA.draw(shade={"tub": "much"})


def test_a_tornado_drops_only_the_twin_of_a_two_state_row():
    rows = {state: {"y": p, "n": 1 - p} for state, p in zip("abc", (0.9, 0.1, 0.5), strict=True)}
    net = BayesianNetwork([CPT("A", {"a": 0.4, "b": 0.4, "c": 0.2}), CPT("B", rows, parents="A")])
    labels = bnet.tornado(net.sensitivity("B", "y")).axes[0].get_yticklabels()
    entries = [label.get_text().split(")")[0] for label in labels]
    assert {"P(A=a", "P(A=b"} < set(entries)
    assert len(entries) == 5


def test_a_frame_without_its_columns_is_refused_by_the_pictures():
    frame = ASIA.sensitivity("lung", "yes")[["variable", "value"]]
    with pytest.raises(bnet.InvalidArgument, match="all its columns"):
        bnet.tornado(frame)
    with pytest.raises(bnet.InvalidArgument, match="shade takes"):
        ASIA.draw(shade=frame)


def test_sensitivity_refuses_what_memory_cannot_hold():
    states = list(range(500))
    child = CPT.from_array("B", np.eye(500), states, {"A": states})
    net = BayesianNetwork([CPT("A", dict.fromkeys(states, 0.002)), child])
    with pytest.raises(bnet.TooLarge, match="Sensitivity needs"):
        net.sensitivity("B", 0)
