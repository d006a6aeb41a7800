"""Every term works with every other, and with every kind of dependence."""

from dataclasses import replace
from io import StringIO
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank._scale import Scale
from credrank.cli import main
from credrank.model.variables import free_values
from credrank.reporting.history import history
from credrank.uncertainty.planning import precision_needed
from tests.results.test_store import assert_same_fit
from tests.studies.mixed_worlds import FORM, MIXED, Mix, judge
from tests.support import ERRORS, assert_between, assert_mode_of_its_model, chains, density_of

QUICK = {"chains": 1, "draws": 400, "tune": 150}
BOTH = Mix(1200, 6, FORM, 2, judges=30, years=3, period="6M")


def fitted(mix, seed=0, **options):
    return cr.fit(mix.draw(np.random.default_rng(seed))[0], **mix.options | QUICK | options)


@pytest.fixture(scope="module")
def both():
    return fitted(BOTH, order_effect=True)


@pytest.mark.parametrize(
    ("change", "categories", "teams"), [*product([None, FORM], [0, 2], [0, 1])]
)
@pytest.mark.parametrize(
    "rest",
    [
        {"prompts": 40, "judges": 9, "weights": True, "result": "soft"},
        {"judges": 9, "result": "grades"},
    ],
    ids=["crossed soft weights", "spanning grades"],
)
def test_any_mix_is_fitted_and_forecast(change, categories, teams, rest):
    fit = fitted(
        Mix(400, 6, change, categories, teams, years=2, period=change and "6M", **rest),
        draws=50,
        tune=50,
    )
    sides = {"a": ["a1", "a2"][: 1 + teams], "b": ["b1", "b2"][: 1 + teams]}
    best, second, *_, poor, worst = fit.summary().index
    game = {"a1": [best], "b1": worst} | ({"a2": second, "b2": poor} if teams else {})
    assert 0.5 < fit.predict(game, **sides).eval("p_a / (p_a + p_b)").item() < 1


@pytest.mark.parametrize(
    "mix",
    [
        Mix(200, 4, FORM, years=2, period="6M"),
        Mix(
            300,
            5,
            FORM,
            2,
            True,
            prompts=30,
            judges=9,
            weights=True,
            result="soft",
            years=2,
            period="6M",
        ),
        Mix(40, 4, FORM, 2, judges=12, result="places", years=2, period="6M"),
        Mix(300, 5, categories=2, teams=True, judges=9, weights=True),
    ],
    ids=["form", "everything", "races", "static"],
)
def test_the_graph_has_the_density_and_the_draws_of_the_faster_paths(mix):
    fit = fitted(mix, draws=50, tune=50)
    design, found, density = fit.design, fit.run.approximation, density_of(fit.model)
    rows, prior = (
        design.likelihood.weighted(found.weights),
        design.layout.prior_precision(found.scales),
    )
    gaps = [
        density(free_values(design, point, found.scales))[0]
        - (rows.value(point) - point @ prior @ point / 2)
        for point in found.mode + np.random.default_rng(0).normal(0, 0.1, (2, len(found.mode)))
    ]
    assert gaps[0] == pytest.approx(gaps[1], abs=1e-5)
    assert_mode_of_its_model(fit, density)
    model, draw = fit.model, fit.idata.posterior.isel(chain=0, draw=7)
    names = ["strength", *(term.name for term in design.layout.local_terms)]
    options = {"inputs": model.free_RVs, "mode": "FAST_COMPILE", "on_unused_input": "ignore"}
    free = {each.name: draw[each.name].values for each in model.free_RVs}
    for name, value in zip(
        names, model.compile_fn([model[n] for n in names], **options)(free), strict=True
    ):
        np.testing.assert_allclose(value, draw[name], atol=1e-5)


@pytest.mark.parametrize(
    "mix",
    [
        Mix(prompts=120, alike=0.7),
        Mix(change=FORM, prompts=120, alike=0.7),
        Mix(change=FORM, categories=2, judges=30),
        Mix(categories=3, teams=True, prompts=120, judges=30, weights=True),
    ],
    ids=["static", "dynamic", "dynamic categories", "crossed"],
)
def test_copies_of_a_game_inside_its_cluster_narrow_no_interval(mix):
    data = mix.draw(np.random.default_rng(0))[0]
    once, copied = (
        cr.fit(data.take(np.arange(len(data)).repeat(times)), **mix.options, draws=1000)
        for times in (1, 4)
    )
    where = {"category": 0} if mix.categories else {}
    for view in (lambda fit: fit, lambda fit: fit.at(**where) if where else fit):
        ratio = view(copied).draws().std() / view(once).draws().std()
        # Each of the two has at least half of its 4,000 draws' worth.
        assert ratio.min() > 1 - ERRORS * np.sqrt(2 / (2 * 2000))


@pytest.mark.parametrize(
    "name", ["Dynamic, 40 judges who span all dates", "4 categories, 40 judges who span them"]
)
def test_coverage(name):
    assert_between([judge(MIXED[name], 500 + seed)[1] for seed in range(8)], 0.92, 0.98)


@pytest.mark.parametrize(
    "mix", [Mix(2000, 6), Mix(200, 8, result="answers"), Mix(2000, 6, categories=3, judges=40)]
)
def test_laplace_agrees_with_the_sampler_on_a_static_fit(mix):
    exact, normal = (
        fitted(mix, engine=name, chains=4, draws=1000) for name in ("compiled", "laplace")
    )
    assert normal.provenance["engine"] == "laplace"
    sd = exact.draws().std()
    error = np.sqrt(2 / 2000)  # each has at least half of its draws' worth
    assert ((normal.draws().mean() - exact.draws().mean()) / sd).abs().max() < ERRORS * error
    assert (normal.draws().std() / sd - 1).abs().max() < ERRORS * error / 2**0.5


def test_at_takes_a_category_and_a_date(both):
    then, now = both.at(category=1, date="2001-06"), both.at(category=1)
    np.testing.assert_allclose(
        then.draws() - now.draws(), both.at(date="2001-06").draws() - both.draws(), atol=1e-9
    )
    assert "category '1'" in then.summary().attrs["scope"]
    assert "as of 2001-06-30" in then.summary().attrs["scope"]
    counted = (both.data.categories == "1") & (both.data.dates < np.datetime64("2001-07"))
    assert then.summary()["games"].sum() == 2 * counted.sum()
    row = both.history("p0", category=1).set_index("date").loc["2001-06-30"]
    assert row["mean"] == pytest.approx(then.summary().loc["p0", "mean"])
    game = {"a": ["p0"], "b": "p1", "date": "2001-06-30 23:59:59", "category": "1", "neutral": True}
    assert both.predict(game)["p_a"].item() == pytest.approx(
        then.win_probability("p0", "p1"), abs=1e-4
    )
    pd.testing.assert_frame_equal(both.at(weights={1: 3}, date="2001-06").draws(), then.draws())


def test_the_command_takes_both_and_a_saved_fit_keeps_all(both, tmp_path, capsys):
    both.save(path := tmp_path / "fit.nc")
    loaded = cr.load(path)
    assert_same_fit(loaded, both)
    np.testing.assert_allclose(chains(loaded.idata, "form_shock"), chains(both.idata, "form_shock"))
    for flags in (["--at", "2001-06", "--at", "1"], ["--weights", "1=3", "--at", "2001-06"]):
        assert main(["rank", str(path), *flags, "--format", "csv"]) == 0
        table = pd.read_csv(StringIO(capsys.readouterr().out), index_col=0)
        np.testing.assert_allclose(
            table["mean"], both.at(category=1, date="2001-06").summary()["mean"], atol=1e-4
        )
    assert main(["rank", str(path), "--at", "0", "--at", "1"]) == 2


def test_the_check_of_a_dynamic_fit_finds_a_cycle_and_no_more():
    mix = Mix(3000, 6, FORM, years=3, period="6M")
    data = mix.draw(np.random.default_rng(0))[0]
    assert cr.fit(data, **mix.options | QUICK).predictive_check().p_value > 0.001
    inside = (data.a < 3) & (data.b < 3) & (np.arange(3000) % 2 == 0)
    outcome = np.where(inside, np.where((data.b - data.a) % 3 == 1, 1, -1), data.outcome)
    check = cr.fit(replace(data, outcome=outcome), **mix.options | QUICK).predictive_check()
    assert set(check.cycles.iloc[0][["a", "b", "c"]]) == {"p0", "p1", "p2"}
    assert check.describe().startswith("One strength per player and date does not")


def test_the_games_that_a_dynamic_fit_asks_for_narrow_it_as_planned():
    mix = Mix(1200, 4, FORM, years=4, period="6M")
    data = mix.draw(np.random.default_rng(2))[0]
    fit = cr.fit(data, **mix.options)
    leads = {(a, b): fit.contrast(a, b) for a, b in combinations(fit.players, 2)}
    (a, b), lead = max(
        ((pair, each) for pair, each in leads.items() if each.hdi_low < 0 < each.hdi_high),
        key=lambda found: abs(found[1]["mean"]),
    )
    more, rng = fit.data_needed(a, b), np.random.default_rng(0)
    later = data.take(rng.integers(len(data), size=more))
    strengths = fit.draws().mean().to_numpy()
    outcome = np.sign(strengths[later.a] - strengths[later.b] + rng.logistic(size=more))
    columns = {
        "a": later.a,
        "b": later.b,
        "outcome": outcome,
        "dates": np.full(more, np.datetime64("2004-01-01")),
    }
    longer = replace(
        data, **{name: np.r_[getattr(data, name), new] for name, new in columns.items()}
    )
    planned = lead["sd"] / precision_needed(lead["mean"], lead["sd"], 0.95, 0.8) ** 0.5
    assert cr.fit(longer, **mix.options).contrast(a, b)["sd"] == pytest.approx(planned, rel=0.2)


def test_weights_set_how_much_each_category_counts():
    data = Mix(900, 5, categories=3).draw(np.random.default_rng(0))[0]
    plain = cr.fit(replace(data, weights=np.where(np.arange(900) % 2, 1, 1.001)), **QUICK)
    fit = cr.fit(
        replace(data, weights=plain.data.weights * np.array([8, 1, 1])[data.categories.codes]),
        **QUICK,
    )
    wanted = plain.at(weights={0: 8, 1: 1, 2: 1}).draws()
    np.testing.assert_allclose(
        fit.draws().mean(), wanted.mean(), atol=ERRORS * wanted.std().max() / 10
    )
    assert "results' weights" in fit.summary().attrs["scope"]


def test_scenes_as_categories_and_observers_as_clusters(shared):
    columns = {"a": "condition_A", "b": "condition_B", "winner": "is_A_selected"}
    fit = cr.fit(
        shared / "tone-mapping.csv",
        **columns,
        outcomes={1: 1, 0: -1},
        category="scene",
        cluster="observer",
    )
    assert fit.data.describe().endswith("5 categories")
    assert (fit.diagnostics()["units"], fit.sampler_warnings) == (18, [])
    assert len(fit.by_category()) == 5 * 7


def test_laplace_neither_overshoots_nor_hides_an_unbeaten_player():
    wins = 3 * np.ones((30, 30))
    wins[0, :], wins[:, 0] = 1, 0
    exact, normal = (
        cr.fit(cr.WinTable.from_matrix(wins), prior_sd=5, engine=name)
        for name in ("compiled", "laplace")
    )
    low, high = exact.draws()["0"].quantile([0.25, 0.75])
    assert low < normal.draws()["0"].median() < high
    assert "too lopsided" in str(normal.warnings)


def test_a_fit_with_no_decisive_game_has_its_model_and_no_check(recwarn):
    fit = cr.fit(np.ones((3, 8)), **QUICK)
    assert np.isnan(fit.predictive_check().p_value)
    assert "raw_strength" in fit.idata.posterior
    assert not [each for each in recwarn if each.category is RuntimeWarning]


def test_the_report_of_a_category_has_that_categorys_leaders():
    data = BOTH.draw(np.random.default_rng(0))[0]
    its_own = (data.categories == "1") & ((data.a == 0) | (data.b == 0))
    others = (data.categories == "0") & ((data.a == 0) | (data.b == 0))
    wins = np.where(data.a == 0, 1, -1) * np.where(np.arange(len(data)) % 9, 1, -1)
    outcome = np.select([its_own, others], [wins, -wins], data.outcome)
    fit = cr.fit(replace(data, outcome=outcome), **BOTH.options | QUICK)
    leaders = [
        {each["player"] for each in history(fit.at(category=name), 0.95, Scale())["leaders"]}
        for name in "01"
    ]
    assert "p0" not in leaders[0]
    assert leaders[1] == {"p0"}


def test_a_category_before_its_first_game_says_so():
    data = BOTH.draw(np.random.default_rng(0))[0]
    late = data.dates > np.datetime64("2002")
    data = replace(data, categories=np.where(late, "new", "old"), weights=1 + late, clusters=None)
    fit = cr.fit(data, **BOTH.options | QUICK)
    for then in (fit.at(category="new", date="2001"), fit.at(weights={"new": 1}, date="2001")):
        assert "No decisive game counts by then" in str(then.warnings)
        assert (then.summary()["games"].sum(), then.diagnostics()["units"]) == (0, 0)
        assert "custom model" not in str(then.notes)
    assert "independent" not in fit.at(category="new").summary().attrs["scope"]


def test_no_games_are_asked_for_to_part_fixed_partners():
    data = Mix(600, 6, FORM, teams=True, years=2, period="6M").draw(np.random.default_rng(0))[0]
    a, b = (side[:, :1] + np.array([0, 6]) for side in data.lineups)
    log = cr.Matches(
        players=[f"p{n}" for n in range(12)], a=a, b=b, outcome=data.outcome, dates=data.dates
    )
    with pytest.raises(cr.InputError, match="next to nothing"):
        cr.fit(log, dynamic=True, period="6M", **QUICK).data_needed("p0", "p6")
