"""The page in a real browser, which all these tests share."""

import re
from functools import partial
from itertools import chain
from urllib.parse import quote

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from lxml import etree

import bnet
from bnet import CPT, BayesianNetwork, Gaussian
from bnet.datasets import asia, pump, watermelon, watermelon_network
from bnet.drawing.nodes.rounding import probability_texts
from bnet.model.measurements.transform import Transform
from tests.decision_reference import random_diagram
from tests.gaussian_reference import random_findings, random_mixed
from tests.generate import random_evidence, random_network
from tests.learning.parameters.test_refinements import AMOUNTS, PARTS, budgets
from tests.page.browsing import (
    CHROMIUM,
    DESKTOP,
    NO_CHROMIUM,
    PHONE,
    SKIP_PAINTING,
    SMALL_WINDOW,
    Reader,
    chromium,
)
from tests.reference_data import network_path

pytestmark = pytest.mark.skipif(not CHROMIUM, reason=NO_CHROMIUM)

REFINED = 1e-6  # an exact relation magnifies rounding


@pytest.fixture(scope="module")
def tab():
    with chromium() as browser:
        tab = browser.new_page(viewport=SMALL_WINDOW, locale="en-US", reduced_motion="reduce")
        tab.set_default_timeout(20_000)
        tab.add_init_script(SKIP_PAINTING)
        yield tab


@pytest.fixture
def visit(tab, tmp_path):
    """Open a page. The test fails on any error in it, and on any request beyond its own file."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: request.url.startswith("file:") or faults.append(request.url),
    }
    paths = (tmp_path / f"{number}.html" for number in range(100))

    def visit(html, address="", screen=SMALL_WINDOW, query=""):
        path = next(paths)
        path.write_text(getattr(html, "source", html), "utf-8")
        if tab.viewport_size != screen:
            tab.set_viewport_size(screen)
        tab.goto(f"{path.as_uri()}{query}#{address}")
        return Reader(tab)

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield visit
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


@pytest.fixture
def read(visit):
    """Open a page only to read it. Layout and painting would take most of the time."""
    return partial(visit, query="?unpainted")


def address_of(given, do=None):
    terms = [f"do({quote(name)})={quote(str(state))}" for name, state in (do or {}).items()]
    for name, states in given.items():
        for state in states if isinstance(states, list) else [states]:
            terms.append(f"{quote(name)}={quote(str(state))}")
    return "&".join(terms)


# The answers


@pytest.mark.parametrize(("seed", "zeros"), [(0, 0.2), (1, 0), (2, 0.2)])
def test_beliefs_equal_pythons_on_random_findings(read, seed, zeros):
    net = random_network(seed, size=12, zeros=zeros)
    reader = read(net.explore())
    rng = np.random.default_rng(seed)
    impossible = 0
    for _ in range(12):
        evidence = random_evidence(rng, net)
        do = evidence["do"]
        given = {name: state for name, state in evidence["given"].items() if name not in do}
        reader.follow(address_of(given, do))
        try:
            net.marginals(given=given, do=do)
        except bnet.ImpossibleEvidence:
            assert "cannot happen" in reader.text("#problem")
            impossible += 1
        else:
            reader.assert_shows(net, given, do)
    assert 0 < impossible < 12 if zeros else impossible == 0


@pytest.mark.parametrize("name", ["alarm", "andes"])
def test_standard_networks(read, reference_data, name):
    net = bnet.load(network_path(name))
    given = dict(net.sample(1, seed=0).iloc[0][::5])
    read(net.explore(given)).assert_shows(net, given)


def test_findings_too_improbable_for_plain_numbers(read):
    def sign(number):
        rare = [1e-60, 0.5] if number % 2 else [0.5, 2e-60]
        return CPT(f"sign {number}", dict(zip([True, False], rare, strict=True)), parents=["cause"])

    net = BayesianNetwork([CPT("cause", 0.3), *map(sign, range(16))])
    given = {f"sign {number}": True for number in range(16)}
    read(net.explore(given)).assert_shows(net, given)


def test_a_gate_with_many_causes(read):
    causes = {f"fault {number}": 0.1 + number / 50 for number in range(40)}
    gate = CPT.noisy_or("alarm", causes, leak=0.01, states=(False, True))
    net = BayesianNetwork([*(CPT(cause, 0.02) for cause in causes), gate])
    reader = read(net.explore({"alarm": True}))
    reader.assert_shows(net, {"alarm": True})
    reader.follow("do(alarm)=true")
    reader.assert_shows(net, do={"alarm": True})
    reader.card("alarm").locator(".title").dispatch_event("click")
    assert "fault 39" in reader.text("#details table")


def test_numbers_for_cut_and_gaussian_variables(visit):
    rng = np.random.default_rng(0)
    melons = watermelon().sample(400, replace=True, random_state=0)
    melons["价格"] = np.exp(rng.normal(1.0 * (melons["好瓜"] == "是"), 1))
    net = bnet.fit([("含糖率", "好瓜"), ("好瓜", "密度"), ("好瓜", "价格")], melons)
    assert net["价格"].transform
    reader = visit(net.explore())
    given = {"含糖率": net["含糖率"].cuts[0], "密度": 0.7}
    for name, number in given.items():
        reader.type(name, str(number))
    reader.assert_shows(net, given)
    price = net.query("价格", given)
    shown = reader.card("价格").locator(".moments").text_content().split(" ± ")
    assert list(map(float, shown)) == pytest.approx([price.mean, price.sd], abs=0.01)

    for number in (12.5, -3.0):
        reader.type("价格", str(number))
        reader.assert_shows(net, given | {"价格": number})
    reader.type("价格", "1,5")
    assert "is not a number" in reader.text("#notice")
    reader.type("价格", "")
    reader.assert_shows(net, given)


@pytest.mark.parametrize(("seed", "discrete"), [(0, 3), (1, 0)])
def test_gaussians_with_gaussian_parents(read, seed, discrete):
    net = random_mixed(seed, discrete, continuous=6)
    reader = read(net.explore())
    rng = np.random.default_rng(seed)
    for _ in range(4):
        do = random_findings(rng, net, 0.2)
        given = {k: v for k, v in random_findings(rng, net, 0.4).items() if k not in do}
        reader.follow(address_of(given, do))
        reader.assert_shows(net, given, do)


def test_a_network_learned_from_skewed_and_nearly_collinear_columns(visit):
    rng = np.random.default_rng(0)
    dose = np.exp(rng.normal(size=400))
    level = dose * np.exp(rng.normal(size=400) / 2)
    celsius = rng.normal(1e4, 1, 400)
    rows = pd.DataFrame({"dose": dose, "level": level, "C": celsius, "F": 1.8 * celsius + 32})
    net = bnet.learn(rows)
    assert net["level"].transform
    assert len(net.graph.edges) == 2
    reader = visit(net.explore({"level": 3.0, "F": 18033.0}))
    reader.assert_shows(net, {"level": 3.0, "F": 18033.0})
    expected = net.query("dose", {"level": 3.0})
    bounds, masses = reader.tab.evaluate(
        """() => {
            const node = NODE_BY_NAME.get("dose");
            const belief = answerFor(readAddress("level=3").findings).beliefs.get(node);
            return [node.bounds, [...belief]];
        }"""
    )
    assert np.cumsum(masses)[:-1] == pytest.approx(expected.cdf(bounds), abs=1e-6)
    assert reader.text("#hint").startswith("Type a number")
    assert reader.texts("#changes .label") == ["C", "dose"]
    shown = re.findall(r"[\d.]+", reader.texts("#changes .value")[1])
    moments = [*net.query("dose").to_dict().values(), expected.mean, expected.sd]
    assert list(map(float, shown)) == pytest.approx(moments, abs=0.01)
    reader.card("level").locator(".title").click()
    assert "log(level)" in reader.text("#details h3")


def test_fine_intervals_are_columns_with_a_mean(visit):
    rng = np.random.default_rng(0)
    ages = rng.uniform(10, 90, 300)
    rows = pd.DataFrame({"age": ages, "ill": rng.random(300) < ages / 100})
    net = bnet.fit([("age", "ill")], rows, discretize={"age": range(20, 90, 10)})
    reader = visit(net.explore({"ill": True}))
    age = net.query("age", {"ill": True})
    shown = reader.text(".moments").split(" ± ")
    assert list(map(float, shown)) == pytest.approx([age.mean, age.sd], abs=0.05)
    assert reader.text("#changes .value").endswith(f"→ {reader.text('.moments')}")
    reader.click("age", "[30, 40)")
    reader.assert_shows(net, {"ill": True, "age": 35})


def test_a_measurement_far_from_the_only_possible_state(read):
    rows = {True: {"intercept": 0, "sd": 1}, False: {"intercept": 100, "sd": 1}}
    net = BayesianNetwork([CPT("on", 0.5), Gaussian("level", rows, parents=["on"])])
    given = {"on": True, "level": 100}
    read(net.explore(given)).assert_shows(net, given)


def test_probabilities_read_as_in_the_diagrams(read):
    chances = [0, 2e-4, 3.14e-12, 0.000996, 0.0014, 0.005, 0.25, 0.9986, 0.9998, 1]
    net = BayesianNetwork([CPT(f"v{number}", chance) for number, chance in enumerate(chances)])
    expected = [probability_texts(table.values, percent=True) for table in net.tables]
    assert read(net.explore()).texts(".row .value") == np.ravel(expected).tolist()


def test_the_ranking_equals_next_observation(visit):
    net = asia()
    reader = visit(net.explore({"dysp": "yes"}))
    reader.tab.select_option("#target", label="lung")
    reader.tab.wait_for_selector("#ranking[aria-busy=false] .entry")
    expected = net.next_observation("lung", given={"dysp": "yes"}).query("share >= 0.001")
    assert reader.texts("#ranking .label") == list(expected["variable"])
    assert reader.numbers("#ranking .entry") == pytest.approx(list(expected["share"]))


# Refinements


def test_typed_parts_give_their_total_until_something_is_set(visit):
    net = bnet.learn(budgets(300), tiers=[list(PARTS), ["total"], ["lavish"]])
    reader = visit(net.explore({"food": 20.125, "房租": 55}))
    reader.type("fun", "7.5")
    reader.tab.reload()
    given = PARTS | {"food": 20.125}
    reader.assert_shows(net, given, rel=REFINED)
    shown = reader.card("total").locator(".moments").text_content()
    assert re.fullmatch(r"82\.625 ± [\d.]+e-5", shown)
    assert reader.texts("#changes .value")[0].endswith(f"→ {shown}")
    reader.tab.select_option("#target", label="lavish")
    reader.tab.wait_for_selector("#ranking[aria-busy=false] .entry")
    assert "only which interval" in reader.text("#ranking")

    reader.follow(address_of(given, {"lavish": "no"}))
    reader.assert_shows(net, given, {"lavish": "no"})
    for beyond in {"food": 900}, {"food": 1e60}, {"total": list(net.states("total")[-2:])}:
        reader.follow(address_of(given | beyond))
        reader.assert_shows(net, given | beyond, rel=REFINED)


def test_a_small_exact_total_keeps_its_digits(read):
    rows = budgets(300)
    rows[AMOUNTS] /= 1000
    net = bnet.learn(rows)
    reader = read(net.explore({"food": 0.020125, "房租": 0.055, "fun": 0.0075}))
    assert reader.card("total").locator(".moments").text_content().startswith("0.082625 ± ")


def noisy_sum():
    rows = budgets(300, noise=4)
    return bnet.learn(rows), rows


def sum_of_whole_numbers():
    rows = budgets(300).round()
    rows["total"] = rows[list(PARTS)].sum(axis=1)
    return bnet.learn(rows), rows


def sum_with_labels():
    towns = np.array(["北京", "<img src=x onerror=console.log(1)>", "__proto__"] * 100)
    rows = budgets(300, noise=1)
    rows["</script>&="] = towns
    rows["kids"] = np.random.default_rng(1).integers(4, size=300)
    rows["total"] += 9 * rows["kids"] + 20 * (towns == towns[1])
    return bnet.learn(rows), rows


def sum_with_uneven_noise():
    rows = budgets(600)
    rows["guessed"] = np.arange(600) % 4 == 0
    sds = np.where(rows["guessed"], 8, rows["total"] / 40)
    rows["total"] += np.random.default_rng(1).normal(0, sds)
    net = bnet.learn(rows)
    refinement = net.record.provenance.refinements["total"]
    assert refinement.state_factors
    assert np.ptp(refinement.interval_factors) > 0
    return net, rows


def sum_with_gaussians():
    rng = np.random.default_rng(1)
    rows = budgets(300, noise=2)
    graph = bnet.learn_structure(rows)
    graph.add_nodes_from(["tax", "fees"])
    rows = rows.assign(tax=rng.normal(0, 15, 300), fees=rng.lognormal(1.5, 1, 300))
    rows["total"] += rows["tax"] + rows["fees"]
    net = bnet.fit(graph, rows)
    assert net["tax"].kind == "gaussian"
    assert net["fees"].transform
    return net, rows


def gaussian_sum(transform=False):
    rows = budgets(600, noise=1)
    edges = [*((part, "total") for part in PARTS), ("food", "lavish"), ("fun", "lavish")]
    graph = nx.DiGraph(edges, transforms={"total": Transform(-20, 0)} if transform else {})
    net = bnet.fit(graph, rows)
    assert net["total"].kind == "gaussian"
    assert bool(net["total"].transform) == transform
    return net, rows


@pytest.mark.parametrize(
    "make",
    [
        noisy_sum,
        sum_of_whole_numbers,
        sum_with_labels,
        sum_with_uneven_noise,
        sum_with_gaussians,
        gaussian_sum,
        partial(gaussian_sum, transform=True),
    ],
)
def test_refined_answers_equal_pythons(read, make):
    net, rows = make()
    terms = {term.name for term in net.record.provenance.refinements["total"].terms}
    assert terms >= set(rows) - {"total", "lavish"}
    reader = read(net.explore())
    rng = np.random.default_rng(0)
    for count, row in enumerate(rows[:9].to_dict("records")):
        unknown = [AMOUNTS[count % 4], *rng.choice(rows.columns, count % 3)]
        given = {name: value for name, value in row.items() if name not in unknown}
        if count % 4 == 3 and "food" in given:
            given["food"] = net["food"].variable.state(given["food"])
        reader.follow(address_of(given))
        reader.assert_shows(net, given, rel=REFINED)
    far_out = {name: value for name, value in row.items() if name != "total"} | {"food": 900}
    reader.follow(address_of(far_out))
    reader.assert_shows(net, far_out, rel=REFINED)
    assert reader.tab.locator("img").count() == 0


# Clicks and keys


def test_clicks_observe_intervene_and_clear(visit):
    net = asia()
    reader = visit(net.explore())
    reader.click("xray", "yes")
    reader.assert_shows(net, {"xray": "yes"})
    assert reader.card("lung").locator(".change").all_text_contents() == ["▲43", "▼43"]
    assert "11.0%" in reader.text("#findings")

    reader.tab.get_by_role("button", name="Intervene").click()
    reader.click("lung", "no")
    reader.assert_shows(net, {"xray": "yes"}, {"lung": "no"})
    assert reader.address == "xray=yes&do(lung)=no"
    assert reader.tab.locator("#edges .cut").count() == 1

    reader.click("lung", "no")
    assert reader.address == "xray=yes"
    reader.tab.click("#reset")
    reader.assert_shows(net)
    reader.tab.click("#undo")
    assert reader.address == "xray=yes"


def test_impossible_findings_are_named_and_can_be_undone(visit):
    net = asia()
    reader = visit(net.explore(), "smoke=yes&lung=yes&xray=no")
    reader.click("either", "no")
    assert "rules out lung = yes, either = no together" in reader.text("#problem")
    assert set(reader.texts(".row .value")) == {"–"}
    reader.tab.click("#problem button")
    assert reader.text("#problem") == ""
    reader.assert_shows(net, {"smoke": "yes", "lung": "yes", "xray": "no"})


def test_the_address_overrides_the_starting_findings(visit):
    net = watermelon_network()
    reader = visit(net.explore({"敲声": "浊响"}))
    reader.click("敲声", "沉闷", modifiers=["Shift"])
    reader.tab.reload()
    reader.assert_shows(net, {"敲声": ["浊响", "沉闷"]})
    reader.tab.click("#reset")
    reader.tab.reload()
    reader.assert_shows(net)
    reader.follow("色泽=青绿&色泽=purple&100%=x")
    reader.assert_shows(net, {"色泽": "青绿"})
    assert "no 色泽=purple, 100%=x" in reader.text("#notice")


def test_labels_stay_text(visit):
    names = ["</script><script>console.log(1)</script>", "<!--<script>", "do(a)", "$data&=#%"]
    states = ["<img src=x onerror=console.log(2)>", "__proto__", "a&b=c"]
    net = BayesianNetwork([CPT(name, dict.fromkeys(states, 1 / 3)) for name in names])
    net = net.describe(names[0], description="</style><b>bold</b>")
    given = dict(zip(names, [*states, states[0]], strict=True))
    reader = visit(net.explore(given, title="</title><h2>"))
    reader.follow(reader.address)
    reader.assert_shows(net, given)
    reader.card(names[0]).locator(".title").click()
    assert reader.text(".description") == "</style><b>bold</b>"
    assert reader.text("h1") == reader.tab.title() == "</title><h2>"
    assert reader.tab.locator("img, b").count() == 0


def test_shared_titles_are_told_apart_and_a_long_one_is_shown_whole(visit):
    title = "The patient reports being short of breath on mild exertion"
    net = asia().describe("lung", title="Illness").describe("tub", title="Illness")
    reader = visit(net.describe("dysp", title=title).explore({"dysp": "yes"}), screen=DESKTOP)
    assert {"Illness (lung)", "Illness (tub)", title} <= set(reader.texts(".name"))
    overflows = (
        "part => part.scrollWidth > part.clientWidth || part.scrollHeight > part.clientHeight"
    )
    parts = reader.card(title).locator(".line, .body")
    assert parts.evaluate_all(f"all => all.map({overflows})") == [False] * 4


def test_a_finding_or_a_search_brings_one_of_many_states_into_sight(visit):
    towns = CPT("town", {f"town {number}": 1 / 300 for number in range(300)})
    reader = visit(BayesianNetwork([towns]).explore({"town": "town 250"}))

    def is_in_sight(state):
        card = reader.card("town").bounding_box()
        return 0 < reader.tab.get_by_title(state).bounding_box()["y"] - card["y"] < card["height"]

    assert is_in_sight("town 250")
    reader.tab.click("#views [value=list]")
    assert is_in_sight("town 250")
    reader.tab.fill("#search", "town 123")
    assert is_in_sight("town 123")
    assert not is_in_sight("town 250")


def test_the_keyboard_alone(visit):
    net = asia().describe("dysp", title="Short of breath")
    reader = visit(net.explore())
    keys = reader.tab.keyboard
    keys.type("/breath")
    assert reader.texts(".card:not(.unmatched) .name") == ["Short of breath"]
    for key in ("Enter", "ArrowDown", "ArrowDown", "Enter"):
        keys.press(key)
    assert reader.address == "dysp=no"
    assert reader.texts("#details th") == ["bronc", "either", "yes", "no"]
    assert reader.texts("#details tbody tr:nth-child(2) td") == ["yes", "no", "80.0%", "20.0%"]
    reader.tab.get_by_role("button", name="Enlarge").press("Enter")
    assert reader.texts("dialog[open] th") == reader.texts("#details th")
    keys.press("Escape")
    keys.press("Control+z")
    assert reader.address == ""


def test_dragging_pans_without_observing_and_the_wheel_zooms(visit):
    reader = visit(asia().explore())
    mouse = reader.tab.mouse
    before = reader.card("lung").bounding_box()
    mouse.move(before["x"] + 40, before["y"] + 55)
    mouse.down()
    mouse.move(before["x"] + 140, before["y"] + 55, steps=2)
    mouse.up()
    assert reader.card("lung").bounding_box()["x"] == pytest.approx(before["x"] + 100, abs=1)
    assert reader.address == ""
    reader.tab.dispatch_event("#viewport", "wheel", {"deltaY": -100})
    assert reader.card("lung").bounding_box()["width"] > 1.1 * before["width"]


def test_cards_keep_their_saved_arrangement_when_one_is_added(visit):
    net = BayesianNetwork([CPT("a", 0.5), CPT("b", {True: 0.1, False: 0.2}, parents=["a"])])
    net = net.describe("a", position=(400, 300)).describe("b", position=(0, 0))
    reader = visit(net.replace(CPT("c", {True: 0.1, False: 0.2}, parents=["a"])).explore())
    parent, child = (reader.card(name).bounding_box() for name in "ab")
    assert parent["x"] > child["x"] + child["width"]
    assert parent["y"] > child["y"] + child["height"]


def test_undecided_edges_have_no_head_and_cast_doubt_on_interventions(read):
    net = bnet.learn(watermelon()[["纹理", "好瓜"]], score="bic")
    assert net.undecided_edges
    reader = read(net.explore())
    assert reader.tab.get_attribute("#edges .head", "d") == ""
    reader.follow("do(纹理)=清晰")
    assert "in doubt" in reader.text(".warning")


def test_a_phone_gets_a_list_that_fits_and_speaks_chinese(visit):
    reader = visit(watermelon_network().explore(), screen=PHONE)
    assert reader.text("#views [aria-pressed=true]") == "List"
    assert reader.tab.evaluate("document.body.scrollWidth") == PHONE["width"]
    reader.tab.click("#language")
    reader.click("好瓜", "是")
    assert reader.text("#handle") == "详情 · 1 条证据"
    assert reader.tab.evaluate("Object.keys(CHINESE).join() === Object.keys(ENGLISH).join()")


def test_pictures_show_the_case(visit):
    reader = visit(asia().explore({"xray": "yes"}, title="a < b"), screen=PHONE)
    reader.tab.click("#handle")
    saved = {}
    for kind in ("svg", "png"):
        with reader.tab.expect_download() as download:
            reader.tab.click(f"#save-{kind}")
        saved[kind] = download.value.path().read_bytes()
    assert {"a < b", "xray = yes", "lung", "48.9%"} <= set(etree.XML(saved["svg"]).itertext())
    assert saved["png"].startswith(b"\x89PNG")


def test_two_pages_in_a_notebook_leave_it_and_each_other_alone(visit):
    net = watermelon_network()
    output = net.explore({"敲声": "浊响"})._repr_html_()
    notebook = visit(f'<meta charset="utf-8">{output}{output}', "甜度=高")
    first, second = map(Reader, notebook.tab.frames[1:])
    first.click("色泽", "青绿")
    first.assert_shows(net, {"敲声": "浊响", "色泽": "青绿"})
    second.assert_shows(net, {"敲声": "浊响"})
    assert notebook.address == quote("甜度=高", safe="=")


# Decisions


@pytest.mark.parametrize("seed", [1, 2, 5])
def test_expected_utilities_equal_pythons(read, seed):
    net = random_diagram(seed, decisions=1 + seed % 3)
    reader = read(net.explore())
    known = [name for name in net if name not in net.utilities and not net[name].parents][:2]
    variables = net.record.network.tables
    for given in ({}, {name: variables[name].states[-1] for name in known}):
        reader.follow(address_of(given))
        options = [net.expected_utilities(name, given).values() for name in net.decisions]
        assert reader.numbers(".option[aria-pressed]") == pytest.approx(list(chain(*options)))
        reader.assert_shows(net.solve(given).network, given)


def test_a_huge_cost_does_not_drown_the_others(read):
    worths = {"a": 1, "b": 2, "forbidden": -1e100}
    net = bnet.DecisionNetwork([bnet.Decision("D", list(worths)), bnet.Utility("U", worths, "D")])
    reader = read(net.explore())
    assert reader.beliefs()["D"] == [0, 1, 0]
    assert reader.text("#choices output") == "2"


def test_a_decision_comes_before_its_consequences(visit):
    reader = visit(pump().explore(), screen=DESKTOP)
    assert "Wait and seebest" in reader.text("#choices")
    reader.click("Result", "bad")
    assert "depends on Test" in reader.text("#problem")
    reader.click("Test", "yes")
    assert reader.address == "Result=bad&Test=yes"
    assert reader.text("#choices output") == "−540"
