"""The report in a real browser, opened from its file with the network off."""

import csv
import io
import json
import shutil
from contextlib import contextmanager
from itertools import permutations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread

import credrank as cr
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


def widths(page):
    return page.locator("img:visible").evaluate_all("all => all.map(each => each.naturalWidth)")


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
        page.click("th.record button")
        won = fit.data.records().eval("wins / (wins + losses)")
        assert listed(page) == list(won.nlargest(4).index)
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
            record = [int(field(page, name)) for name in ("wins", "ties", "losses")]
            assert record == list(contrast[["wins", "ties", "losses"]])
            assert ("never met" in page.inner_text("#direct")) == contrast["prior_only"]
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
    numbers = ("better", "mean", "hdi", "win", "wins", "losses", "result-a", "result-b")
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
        drawn = widths(page)
        assert min(drawn) > 0
        assert (max(drawn) <= 400) == (width < 700)
        starts = "cells => new Set(cells.map(cell => cell.getBoundingClientRect().left)).size"
        for name in ("mean", "accuracy", "p-best", "marginal"):
            assert page.locator(f"#board td.{name}").evaluate_all(starts) == 1


def test_search_and_print_reach_the_folded_rows(opened, shared):
    fit = support.swebench(shared)
    order = list(fit.summary().index)
    with opened(fit, 390) as page:
        for expected in (order, order[:20]):
            page.click("#show-all")
            assert listed(page) == expected
        for typed, name in {
            "gpt-5": "20250807_openhands_gpt5",
            "claude opus 4.5": "20251127_openhands_claude-opus-4-5",
        }.items():
            page.fill("#search", typed)
            assert name in listed(page)
            assert len(listed(page)) < 6
        page.fill("#second-search", "openhands opus 4.5")
        assert field(page, "b") == name
        assert field(page, "result-b") == "77.6% on 500 questions"
        page.fill("#search", order[-1])
        assert listed(page) == order[-1:]
        page.emulate_media(media="print")
        assert listed(page) == order
        assert page.is_hidden("nav")
        assert page.is_hidden("#search")
        assert min(widths(page)) == 400  # the two trajectories, which are narrow everywhere
        assert sum(width > 400 for width in widths(page)) == 7
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert page.locator("#accuracy details tbody tr").last.is_visible()


def test_a_figure_downloads_with_its_heading(opened):
    fit = support.ladder()
    with opened(fit) as page:
        files = {}
        for kind in ("svg", "png"):
            with page.expect_download() as started:
                page.click(f"#figure-forest button[value={kind}]")
            assert started.value.suggested_filename.endswith(f"-forest.{kind}")
            files[kind] = io.BytesIO(started.value.path().read_bytes())
    words = " ".join(ElementTree.parse(files["svg"]).getroot().itertext())
    assert all(name in words for name in ["Strengths and tiers", *fit.players])
    assert fit.notes[0] in words
    pixels = imread(files["png"])
    assert pixels.shape[1] == 3 * 720
    assert pixels[..., 3].min() == 1
    assert pixels[..., 0].min() < 0.2


def test_the_theme_follows_the_system_until_one_is_chosen_and_paper_is_light(opened):
    def ink():
        return page.evaluate("getComputedStyle(document.body).color")

    with opened(support.ladder(), color_scheme="dark") as page:
        inks = [ink()]
        for theme in ("light", "contrast", "dark"):
            page.select_option("#theme", theme)
            inks.append(ink())
        page.emulate_media(media="print")
        dark, light = inks[:2]
        assert dark != light
        assert [*inks[2:], ink()] == ["rgb(255, 255, 255)", dark, light]


def test_names_that_differ_only_in_spaces_differ_in_their_warning(opened, tmp_path):
    (log := tmp_path / "log.csv").write_text("winner,loser\nAnn Ash,Bo\nBo,Ann  Ash\n")
    with opened(cr.fit(log, keep="Ann  Ash", chains=1, draws=100)) as page:
        assert "'Ann  Ash'" in page.inner_text("#verdict")


def downloaded(page, button):
    with page.expect_download() as started:
        page.click(button)
    content = started.value.path().read_bytes()
    assert content.startswith("\ufeff".encode())  # or Excel garbles accents
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def column(rows, name):
    return [float(row[name]) for row in rows]


def test_the_reader_ranks_by_a_category_or_by_weights_as_the_fit_does(opened):
    fit = support.subjects()
    with opened(fit, 320) as page:
        page.select_option("#category", label=support.SUBJECTS[0])
        alone = downloaded(page, "#save-category")
        page.select_option("#category", "own")
        page.locator("#weights input").nth(1).fill("3")
        mixed = downloaded(page, "#save-category")
        page.locator("#weights input").nth(1).fill("-1")
        assert page.is_visible("#weights-fault")
        assert page.locator("#by-category .name").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 320
    for rows, weights in ((alone, [1]), (mixed, [1, 3])):
        expected = fit.at(weights=dict(zip(support.SUBJECTS, weights, strict=False))).summary()
        assert [row["Player"] for row in rows] == list(expected.index)
        assert column(rows, "Strength (log-odds)") == pytest.approx(
            expected["mean"].values, abs=0.002
        )
        assert column(rows, "Accuracy") == pytest.approx(expected.accuracy.values, abs=0.001)
        # The end of an HDI from 600 draws errs by about 0.15 standard deviations.
        assert np.abs((column(rows, "Low") - expected.hdi_low) / expected.sd).max() < 3.5 * 0.15


def test_the_reader_chooses_a_date_and_players_and_hides_the_retired(opened):
    # Simulated: Oman leads and then fades, and Dahomey stops after four years.
    names, rng = ["Romania", "Oman", "Slovakia", "Dahomey"], np.random.default_rng(0)
    time = np.linspace(0, 1, 900)
    a, b = np.transpose([rng.permutation(3 + (each < 0.4))[:2] for each in time])
    lead = (3 - 6 * time) * np.subtract(a == 1, b == 1, dtype=float) + rng.logistic(size=900)
    days = np.datetime64("2000-01-01") + (3650 * time).astype("m8[D]")
    log = cr.Matches(players=names, a=a, b=b, outcome=np.sign(lead).astype(int), dates=days)
    fit = cr.fit(log, dynamic=True, period="1Y")
    with opened(fit) as page:
        assert "Dahomey" not in page.inner_text("#by-date")
        page.uncheck("#hide-retired")
        page.uncheck("#hide-vague")
        assert "Retired" in page.inner_text("#by-date tr:has-text('Dahomey')")
        page.fill("#date", "1")
        then = downloaded(page, "#save-date")
        for name in names:
            page.set_checked(f"#by-date tr:has-text('{name}') input", name == "Dahomey")
        assert {row["Player"] for row in downloaded(page, "#save-history")} == {"Dahomey"}

        page.fill("#first-search", "Oman")
        assert field(page, "a") == "Oman"
        page.fill("#first-search", "Atlantis")
        assert page.locator(".answer:visible").get_attribute("data-state") == "none"
        assert page.is_hidden("#contrast")
    assert then[0]["Player"] == "Oman"
    expected = fit.at(date=then[0]["Date"]).summary().loc[[row["Player"] for row in then]]
    errors = (column(then, "Strength (log-odds)") - expected["mean"]) / expected.sd
    assert errors.abs().max() < 0.25
