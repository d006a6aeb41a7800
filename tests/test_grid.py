"""Every kind of data and model works with every output, or is refused with the reason."""

from dataclasses import replace
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank.cli import main
from tests.outside import outside_terms, registered
from tests.studies.schedule_worlds import star_in_a_division
from tests.studies.vote_worlds import doubles

PLAYERS = {"ash": 1.5, "birch": 0.5, "cedar": -0.5, "dogwood": -1.5}
RESPONSES = cr.simulate.responses(PLAYERS, questions=60, trials=2, seed=0)
LOG = replace(
    cr.simulate.matches(PLAYERS, games=400, tie_odds=0.5, order_effect=0.3, seed=0),
    covariates={"rest": np.sin(np.arange(400))},
)
COUNTS = (
    pd.DataFrame({"a": LOG.a, "b": LOG.b, "winner": LOG.outcome, "prompt": np.arange(400) // 8})
    .replace({side: dict(enumerate(PLAYERS)) for side in "ab"})
    .value_counts()
    .reset_index()
)
EFFECTS = {
    "order_effect": True,
    "covariates": "rest",
    "features": pd.DataFrame({"size": [4, 1, 2, 0]}, list(PLAYERS)),
}
DOUBLES = doubles(np.array(list(PLAYERS.values())), 400, np.random.default_rng(0), tuple(PLAYERS))
TOPICS = pd.Categorical(["art", "law", "math"])
TIMES = cr.Responses.from_array(
    np.random.default_rng(0).lognormal(5 - np.c_[list(PLAYERS.values())][..., None], 1, (4, 60, 2)),
    players=PLAYERS,
    better="lower",
    tolerance=5,
    cluster=np.arange(60) // 2,
    category=TOPICS[np.arange(60) // 2 % 3],
)
GRADED = replace(LOG, grades=LOG.outcome * (1 + np.arange(400) % 3 // 2))
SOFT = replace(LOG, shares=0.5 + LOG.outcome * np.linspace(0.1, 0.5, 400))
DAYS = np.datetime64("2020-01-01") + 3 * np.arange(400)
DYNAMIC = {"dynamic": True, "period": "6M"}
FITS = {
    "dynamic, every effect": (replace(LOG, dates=DAYS), EFFECTS | DYNAMIC),
    "dynamic, categories, teams, crossed clusters, weights, grades": (
        replace(
            DOUBLES,
            dates=DAYS,
            categories=TOPICS[np.arange(400) % 3],
            clusters=np.arange(400) // 8,
            crossed_clusters=np.arange(400) % 7,
            weights=1 + np.arange(400) % 4,
            grades=DOUBLES.outcome * (1 + np.arange(400) % 5 // 4),
        ),
        DYNAMIC,
    ),
    "dynamic, soft votes": (replace(SOFT, dates=DAYS), DYNAMIC),
    "dynamic, any scale, categories, clusters": (
        replace(TIMES, dates=DAYS[:360:6]),
        DYNAMIC | {"cost": [4, 1, 2, 3]},
    ),
    "categories, spanning clusters, weights": (
        replace(
            RESPONSES,
            categories=TOPICS[np.arange(60) % 3],
            clusters=np.arange(60) // 4,
            weights=1 + np.arange(60) % 4,
        ),
        {},
    ),
    "judges, a crowd, every effect": (replace(LOG, judges=np.arange(400) % 12), EFFECTS),
    "judges, dynamic, categories, teams, clusters, weights, grades": (
        replace(
            DOUBLES,
            judges=np.arange(400) % 4,
            dates=DAYS,
            categories=TOPICS[np.arange(400) % 3],
            clusters=np.arange(400) // 8,
            weights=1 + np.arange(400) % 5,
            grades=DOUBLES.outcome * (1 + np.arange(400) % 5 // 4),
        ),
        DYNAMIC,
    ),
    "judges, counts": (
        cr.read(COUNTS.assign(by=COUNTS.prompt % 3), cluster="prompt", judge="by"),
        {},
    ),
    "judges, any scale, categories": (replace(TIMES, judges=np.arange(60) % 2), {}),
    "judges, one trusted, soft votes": (
        replace(SOFT, judges=np.arange(400) % 3, clusters=np.arange(400) // 4),
        {"trusted": "1"},
    ),
    "laplace, static": (LOG, {"engine": "laplace", "cost": [4, 1, 2, 3]}),
    "grades, style": (replace(GRADED, style=("rest",)), {"order_effect": True}),
    "soft votes, weights": (replace(SOFT, weights=1 + np.arange(400) % 4), {}),
    "weighted responses": (replace(RESPONSES, weights=1 + np.arange(60) % 4), {}),
    "circuits, an outlier": (star_in_a_division(), {}),
    "groups, a missing feature, priors": (
        LOG,
        {
            "features": pd.DataFrame(
                {
                    "lab": pd.Series(["x", "x", "y"], LOG.players[:3]),
                    "size": pd.Series([3, None, 1], LOG.players[:3]),
                },
                LOG.players,
            ),
            "priors": {"order_effect": cr.Prior("Normal", mu=0.3, sigma=0.1)},
        },
    ),
    "crossed clusters": (
        replace(LOG, clusters=np.arange(400) // 8, crossed_clusters=np.arange(400) % 7),
        {},
    ),
    "teams, clusters": (replace(DOUBLES, clusters=np.arange(400) // 8), {"order_effect": True}),
    "any scale, categories, clusters": (TIMES, {}),
    "responses": (
        replace(RESPONSES, costs=RESPONSES.successes + 1).noted(columns={"cost": ["usd"]}),
        {},
    ),
    "counts, half ties": (LOG.win_table(), {"ties": "half", "prior_sd": 1}),
    "clusters, every effect": (replace(LOG, clusters=np.arange(400) // 8), EFFECTS),
    "clustered counts": (cr.read(COUNTS, cluster="prompt"), {"order_effect": True}),
    "categories": (
        replace(RESPONSES, categories=TOPICS[np.arange(60) % 3]),
        {"cost": [4, 1, 2, 3]},
    ),
    "categories, clusters, every effect": (
        replace(LOG, clusters=np.arange(400) // 8, categories=TOPICS[np.arange(400) // 8 % 3]),
        EFFECTS,
    ),
    "outside terms": (LOG, {"terms": outside_terms(tuple(PLAYERS))}),
    "outside family, PyMC": (replace(LOG, clusters=np.arange(400) // 8), {"ties": "rao-kupper"}),
}
OWN = {"own model": RESPONSES, "own model, no data": None}
VIEWS = {
    "at a date": lambda: result("dynamic, every effect").at(date="2021"),
    "in a category at a date": lambda: result("dynamic, any scale, categories, clusters").at(
        category="law", date="2021"
    ),
    "one category": lambda: result("categories").at(category="law"),
    "weights": lambda: result("categories, clusters, every effect").at(
        weights={"law": 2, "art": 1}
    ),
    "among": lambda: result("clusters, every effect").among(["ash", "birch", "dogwood"]),
}
COSTED = {"responses", "laplace, static", "categories", "one category", "in a category at a date"}
COSTED |= {"dynamic, any scale, categories, clusters"}
ANSWERED = {kind for kind in FITS if isinstance(FITS[kind][0], cr.Responses)}
ANSWERED |= {"own model", "one category", "in a category at a date"}
REFUSED = {
    **{(kind, "frontier"): "no costs" for kind in [*FITS, *OWN, *VIEWS] if kind not in COSTED},
    **{(kind, "scores"): "win_rates" for kind in [*FITS, *OWN, *VIEWS] if kind not in ANSWERED},
    **{(kind, "audit"): "a whole fit" for kind in [*OWN, *VIEWS]},
    **{(kind, output): "Save the fit itself" for kind in VIEWS for output in ("save", "command")},
    **{(kind, "next_matches"): "log of matches" for kind in FITS if "any scale" in kind},
    **{
        (kind, "critical_difference"): "needs mean ranks"
        for kind in [*FITS, *OWN, *VIEWS]
        if "any scale" not in kind and "in a category" not in kind
    },
    **{(kind, "holdout"): "cannot score one category" for kind in ("one category", "weights")},
    **{("among", output): "among only" for output in ("comparison", "comparison_plots", "holdout")},
    **{
        (kind, "category_plots"): "no categories"
        for kind in [*FITS, *OWN, *VIEWS]
        if "categories" not in kind
    },
    **{
        (kind, output): "as of the last date"
        for kind in ("at a date", "in a category at a date")
        for output in ("comparison", "comparison_plots", "holdout")
    },
    **{
        (kind, "history"): "dynamic=True"
        for kind in [*FITS, *OWN, *VIEWS]
        if "dynamic" not in kind and "at a date" not in kind
    },
    **{(kind, "diff"): "also their partners'" for kind in FITS if "teams" in kind},
    **{(kind, "next_matches"): "cannot make up teams" for kind in FITS if "teams" in kind},
    ("own model, no data", "diff"): "has no data",
    **{
        (kind, "next_matches"): "log of matches"
        for kind in (
            "responses",
            "weighted responses",
            "own model",
            "categories",
            "one category",
            "in a category at a date",
            "categories, spanning clusters, weights",
        )
    },
    ("own model", "holdout"): "cannot do with your own model",
    ("own model, no data", "holdout"): "need the games",
    ("own model, no data", "comparison"): "need the games",
    ("own model, no data", "comparison_plots"): "need the games",
    ("counts, half ties", "model_plots"): "has 0 effects",
    ("counts, half ties", "holdout"): "win table",
    **{(kind, "judges"): "several judges" for kind in [*FITS, *VIEWS] if "judges" not in kind},
    **{(kind, "judges"): "Only a fit by" for kind in OWN},
    **{(kind, "model_plots"): "Only a fit by" for kind in OWN},
}


@cache
def result(kind):
    if kind in VIEWS:
        return VIEWS[kind]()
    if kind in OWN:
        return cr.Ranking.from_idata(result("responses").idata, data=OWN[kind])
    data, options = FITS[kind]
    return cr.fit(data, chains=2, draws=150, tune=150, **options)


def summary(ranking, folder):
    assert "ash" in ranking._repr_html_()
    return cr.export(ranking, format="csv")


def comparison(ranking, folder):
    return repr(cr.compare(ranking))


def holdout(ranking, folder):
    compared = cr.compare(ranking)
    scores = compared.holdout(folds=2)["log_loss"]
    assert (scores[["posterior", "glicko_tuned"]] < np.log(2)).all()
    assert (compared.calibration(folds=2, bins=1)["observed"] > 0.5).all()


def drawn(names, ranking):
    for name in names:
        figure = getattr(cr.plots, name)(ranking).figure
        assert any("ash" in text.get_text() for text in figure.findobj(plt.Text)), name
        plt.close(figure)


def plots(ranking, folder):
    drawn(["forest", "densities", "pairwise", "rank_intervals", "rank_probabilities"], ranking)


def comparison_plots(ranking, folder):
    drawn(["comparison", "order_sensitivity", "trajectory"], ranking)


def judges(ranking, folder):
    plt.close(cr.plots.judges(ranking).figure)
    fit = ranking.root
    assert fit.at(judge="0").players == fit.players
    assert fit.judges()["sharpness_high"].min() > 0.5


def history(ranking, folder):
    drawn(["history"], ranking)


def category_plots(ranking, folder):
    drawn(["categories", "category_forest"], ranking)


def critical_difference(ranking, folder):
    drawn(["critical_difference"], ranking)


def report(ranking, folder):
    return cr.report(ranking, folder / "report.html").read_text(encoding="utf-8")


def own_terms(ranking):
    return ranking.spec.terms if isinstance(ranking, cr.Fit) else ()


def model_plots(ranking, folder):
    for plot in (cr.plots.check, cr.plots.effects):
        plt.close(plot(ranking).figure)


def save(ranking, folder):
    ranking.save(folder / "fit.nc")
    loaded = cr.load(folder / "fit.nc", terms=own_terms(ranking))
    assert loaded.summary().equals(ranking.summary())
    assert (loaded.notes, loaded.warnings) == (ranking.notes, ranking.warnings)
    assert loaded.provenance == ranking.provenance
    if isinstance(ranking, cr.Fit):
        assert loaded.effects().equals(ranking.effects())
        assert loaded.idata.posterior.equals(ranking.idata.posterior)


def command(ranking, folder):
    ranking.save(folder / "fit.nc")
    # The command cannot be given a user's terms.
    assert main(["rank", str(folder / "fit.nc")]) == (2 if own_terms(ranking) else 0)


def diff(ranking, folder):
    first, second = ranking.players[:2]
    result = cr.diff(ranking, baseline=first, candidate=second)
    record = ranking.contrast(second, first)
    assert result.summary()["fixed"] == round(record["wins"])


def next_matches(ranking, folder):
    assert len(ranking.next_matches(2)) == 2


def win_rates(ranking, folder):
    rates = ranking.win_rates("birch")["win_rate"]
    assert rates["ash"] > rates["birch"] == pytest.approx(0.5)


def scores(ranking, folder):
    table = ranking.scores()
    assert table["score"].between(table["low"], table["high"]).all()
    plt.close(cr.plots.forest(ranking, scale="accuracy").figure)
    return cr.export(table)


def frontier(ranking, folder):
    assert ranking.frontier(budget=2.5)["p_frontier"]["ash"] > 0.5
    drawn(["frontier"], ranking)


def audit(ranking, folder):
    found = cr.audit(ranking, top=2)
    assert "reliability" in found._repr_html_()
    assert found.settling["rank_error"].iloc[-1] == 0


OUTPUTS = [
    scores,
    frontier,
    audit,
    win_rates,
    diff,
    next_matches,
    summary,
    comparison,
    holdout,
    plots,
    comparison_plots,
    model_plots,
    judges,
    history,
    category_plots,
    critical_difference,
    report,
    save,
    command,
]


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("kind", [*FITS, *OWN, *VIEWS])
def test_it_works_or_says_why_not(kind, output, tmp_path):
    with registered():
        if reason := REFUSED.get((kind, output.__name__)):
            with pytest.raises(cr.InputError, match=reason):
                output(result(kind), tmp_path)
        elif (text := output(result(kind), tmp_path)) is not None:
            assert all(name in text for name in result(kind).players)


@pytest.mark.parametrize("kind", FITS)
def test_a_season_gives_the_points_that_predict_expects(kind):
    with registered():
        fit = result(kind)
    size = 1 if fit.data.teams is None else 2
    sides = {"a": [f"a{n}" for n in range(size)], "b": [f"b{n}" for n in range(size)]}
    fixtures = pd.DataFrame([fit.players[: 2 * size]] * 20, columns=[*sides["a"], *sides["b"]])
    chances = fit.predict(fixtures, **sides).iloc[0]
    points = fit.simulate(fixtures, **sides).draws()[chances["a"]]
    # Ties from the data's share differ a little, since they are set in each draw.
    slack = 0.1 * (0.5 not in fit.design.family.points)
    expected = 20 * (3 * chances["p_a"] + chances["p_tie"])
    assert points.mean() == pytest.approx(expected, abs=4 * points.sem() + slack)


@pytest.mark.parametrize("kind", FITS)
def test_every_fit_says_what_rests_on_its_priors(kind):
    with registered():
        table = (fit := result(kind)).sensitivity()
    assert list(table.loc["rank"].index) == list(fit.summary().index)
    assert len(table) == 2 * len(fit.players) + len(fit.effects())
    assert np.isfinite(table.drop(columns="rests_on")).all(axis=None)
    # Counting a prior twice moves nothing by several of its own standard deviations.
    shifts = table.loc["strength", ["prior_shift", "pooling_shift"]].abs().max(axis=1)
    assert (shifts < 3 * fit.summary()["sd"]).all()
