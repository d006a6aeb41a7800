"""The report in a real browser, opened from its file with the network off."""

import json
import shutil
from contextlib import contextmanager
from itertools import permutations

import pytest

from tests.plots import support

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser(unavailable):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        unavailable("chromium is not on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        unavailable("playwright is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def opened(browser, report_of):
    """Open a fit's report; on leaving, check that it asked for nothing and raised nothing."""

    @contextmanager
    def visit(fit, width=1280, **options):
        url, requests, errors = report_of(fit).as_uri(), [], []
        size = {"width": width, "height": 800}
        with browser.new_context(viewport=size, offline=True, **options) as context:
            page = context.new_page()
            page.on("request", lambda request: requests.append(request.url))
            page.on("pageerror", lambda error: errors.append(error))
            # A request that the page's own policy blocks shows only here.
            page.on("console", lambda message: errors.append(message.text))
            page.goto(url)
            yield page
        assert [each for each in requests if not each.startswith("data:")] == [url]
        assert errors == []

    return visit


def listed(page):
    return page.locator("#board tbody .name:visible").all_text_contents()


def field(page, name):
    return page.locator(f"[data-field={name}]").first.text_content().replace("\u2212", "-")


def pick(page, fit, a, b):
    order = list(fit.summary().index)
    page.select_option("#first", index=order.index(a))
    page.select_option("#second", index=order.index(b))
    return page.locator(".answer:visible").get_attribute("data-state")


def test_names_stay_text_and_the_table_sorts_and_searches(opened):
    fit = support.ladder()
    order = list(fit.summary().index)
    with opened(fit) as page:
        assert listed(page) == order
        assert page.locator(".name b, option b").count() == 0
        page.click("th.rank button")
        assert listed(page) == order[::-1]
        page.click("th.mean button")
        assert listed(page) == order
        page.click("th.games button")
        assert listed(page) == list(fit.summary()["games"].nlargest(4).index)
        page.click("thead th.player button")
        assert listed(page)[-1] == "Côte d'Ivoire"
        for typed, found in [("COTE", ["Côte d'Ivoire"]), ("</script>", ["</script><b>x"])]:
            page.fill("#search", typed)
            assert listed(page) == found
        page.fill("#search", "nobody")
        assert (listed(page), page.text_content("#showing")) == ([], "No player matches.")
        with page.expect_download() as started:
            page.click(".downloads a:text('JSON')")
        assert [row["player"] for row in json.loads(started.value.path().read_text())] == order


def test_the_picker_agrees_with_the_fit_on_every_pair(opened):
    fit = support.two_groups()
    with opened(fit) as page:
        for a, b in permutations(fit.players, 2):
            state, contrast = pick(page, fit, a, b), fit.contrast(a, b)
            within = {"ash": "above", "birch": "below", "cedar": "close", "dogwood": "close"}
            assert state == ("prior" if contrast["prior_only"] else within[a])
            assert (field(page, "a"), field(page, "b")) == (a, b)
            shown = [
                float(each) for each in [field(page, "mean"), *field(page, "hdi").split(" to ")]
            ]
            expected = list(contrast[["mean", "hdi_low", "hdi_high"]])
            assert shown == pytest.approx(expected, abs=0.00501)
            for name, chance in (
                ("better", contrast["prob_better"]),
                ("win", fit.win_probability(a, b)),
            ):
                percent = float(field(page, name).strip("<>%"))
                assert percent == pytest.approx(min(max(100 * chance, 1), 99), abs=0.53)
        page.click("#swap")
        assert (field(page, "a"), field(page, "b")) == (b, a)
        assert pick(page, fit, "ash", "ash") == "same"
        assert page.is_hidden("#contrast")


def test_without_javascript_everything_shows_and_no_control_is_dead(opened):
    fit = support.ladder()
    numbers = ("better", "mean", "hdi", "win")
    with opened(fit) as page:
        scripted = [field(page, name) for name in numbers], page.inner_text(".answer:visible")
    with opened(fit, java_script_enabled=False) as page:
        assert listed(page) == list(fit.summary().index)
        assert ([field(page, n) for n in numbers], page.inner_text(".answer:visible")) == scripted
        assert page.locator(":is(input, select, button):enabled:visible").count() == 0
        assert page.locator("figure img:visible").count() == 9


@pytest.mark.parametrize("width", [320, 390, 768, 1280])
def test_long_names_never_push_the_page_sideways(opened, shared, width):
    with opened(support.swebench(shared), width) as page:
        page.click("#show-all")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        drawn = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert min(drawn) > 0
        assert (max(drawn) <= 400) == (width < 700)


def test_search_and_print_reach_the_folded_rows(opened, shared):
    fit = support.swebench(shared)
    order = list(fit.summary().index)
    with opened(fit) as page:
        assert listed(page) == order[:20]
        page.fill("#search", order[-1])
        assert listed(page) == order[-1:]
        page.emulate_media(media="print")
        assert listed(page) == order
        assert page.is_hidden("nav")
        assert page.is_hidden("#search")
