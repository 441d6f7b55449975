"""A real browser, and a page as its reader sees it."""

import shutil
from contextlib import contextmanager

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
NO_CHROMIUM = "the page is tested in Chromium, which is not on the PATH"
DESKTOP = {"width": 1440, "height": 860}
SMALL_WINDOW = {"width": 800, "height": 500}
PHONE = {"width": 390, "height": 760}

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
# The browser's own window is drawn too, whatever the size of the page in it.
_FRUGAL = ["--window-size=300,200", "--no-zygote"]
SKIP_PAINTING = """if (location.search === "?unpainted") {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("body { display: none !important }");
    document.adoptedStyleSheets = [sheet];
}"""
_BELIEFS = """cards => Object.fromEntries(cards.map(card => [
    card.getAttribute("aria-label"),
    [...card.querySelectorAll("button.row")].map(row => parseFloat(row.value)),
]))"""
_MOMENTS = """() => {
    const answer = answerFor(readAddress(location.hash.slice(1)).findings);
    return Object.fromEntries(NODES.map(node => [node.name, momentsOf(answer, node)]));
}"""
_FOLLOW = """address => new Promise(resolve => {
    history.replaceState(null, "", "#elsewhere");
    addEventListener("hashchange", () => resolve(), { once: true });
    location.hash = address;
})"""


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE + _FRUGAL)


class Reader:
    """Someone in front of a page, which is in a browser's tab or in a frame."""

    def __init__(self, tab):
        self.tab = tab

    @property
    def address(self):
        return self.tab.evaluate("location.hash.slice(1)")

    def card(self, title):
        return self.tab.get_by_label(title, exact=True)

    def click(self, title, state, **options):
        self.card(title).get_by_title(state, exact=True).click(**options)

    def type(self, title, text):
        field = self.card(title).locator("input")
        field.fill(text)
        field.press("Enter")

    def follow(self, address):
        self.tab.evaluate(_FOLLOW, address)

    def text(self, selector):
        return self.tab.locator(selector).text_content()

    def texts(self, selector):
        return self.tab.locator(selector).all_text_contents()

    def numbers(self, selector):
        """What these buttons show, before rounding."""
        return self.tab.locator(selector).evaluate_all("all => all.map(b => parseFloat(b.value))")

    def beliefs(self):
        return self.tab.locator(".card").evaluate_all(_BELIEFS)

    def assert_shows(self, net, given=None, do=None, rel=1e-9):
        shown = self.beliefs()
        has_numbers = any(net[name].cuts or not net[name].states for name in net)
        moments = self.tab.evaluate(_MOMENTS) if has_numbers else {}
        for name, belief in net.marginals(None, given, do=do).items():
            if net[name].states:
                expected = pytest.approx(belief.to_numpy(), rel=rel, abs=1e-300)
                assert shown[net.info[name].title or name] == expected, name
            is_settled = name in (do or {}) or not isinstance((given or {}).get(name, []), list)
            if not is_settled and (moments.get(name) or not net[name].states):
                expected = {"mean": belief.mean, "sd": belief.sd}
                assert moments[name] == pytest.approx(expected, rel=max(rel, 1e-7)), name
