"""What the data clearly shows goes into the model, with a note, unless it is turned off."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import credrank as cr
from credrank.comparison.forecasts import spec_for_part
from credrank.inference.seats import reason_for_seats
from tests.results.test_store import SAVED
from tests.studies import cluster_worlds
from tests.studies.choice_worlds import season
from tests.support import table

SHORT = {"chains": 2, "draws": 500, "tune": 200}


def votes(*kinds):
    """A log from kinds of row, such as ("x", "y", "A>B", 30)."""
    rows = [kind[:3] for kind in kinds for _ in range(kind[3])]
    return pd.DataFrame(rows, columns=["model_a", "model_b", "verdict"])


# 'new' wins 60% when first and 25% when second, so 42.5% over both seats.
SEATED = votes(
    ("new", "old", "A>B", 1080),
    ("new", "old", "B>A", 720),
    ("old", "new", "A>B", 150),
    ("old", "new", "B>A", 50),
)


def test_a_favoured_seat_is_allowed_for():
    fit, plain = cr.fit(SEATED, **SHORT), cr.fit(SEATED, order_effect=False, **SHORT)
    assert (fit.winner(), fit.spec.order_effect, fit.warnings) == ("old", True, [])
    assert "--no-order-effect" in str(fit.notes)
    assert (plain.winner(), plain.spec.order_effect) == ("new", False)
    assert "--order-effect" in str(plain.warnings)


@pytest.mark.parametrize("anytime", [False, True])
def test_a_diff_lets_both_seats_count_equally(anytime):
    sides = {"baseline": "old", "candidate": "new", "anytime": anytime}
    found = cr.diff(SEATED, **sides).summary()
    assert found["difference"] == pytest.approx(-0.15)
    assert found["low"] < -0.15 < found["high"]
    if not anytime:
        error = np.sqrt(0.6 * 0.4 / 1800 + 0.25 * 0.75 / 200)
        assert found["high"] - found["low"] == pytest.approx(2 * 1.96 * error, rel=0.02)
    plain = cr.diff(SEATED, **sides, order_effect=False)
    assert plain.verdict == "better"
    assert "first or at home" in str(plain.warnings)


def test_a_log_that_lists_the_winner_first_has_no_seats():
    log = votes(("x", "y", "A>B", 300), ("y", "x", "A>B", 100))
    fit = cr.fit(log, **SHORT)
    assert (fit.winner(), fit.spec.order_effect) == ("x", False)
    assert cr.diff(log, baseline="y", candidate="x").summary()["difference"] == pytest.approx(0.5)


def test_a_seat_that_never_changes_hands_is_not_estimated():
    rows = [(name, "base", *each) for name in "wxyz" for each in (("A>B", 400), ("B>A", 100))]
    assert not cr.fit(votes(*rows), **SHORT).spec.order_effect


def overtaken():
    """Ash leads for three years of four, and birch since. Cedar, the best, stops after one."""
    rng, days = np.random.default_rng(0), np.arange(3000) * 1460 // 3000
    a, b = np.array([rng.choice(4 if day < 365 else 3, 2, replace=False) for day in days]).T
    strengths = np.where(days[:, None] < 1100, [1, 0, -1, 2.5], [0, 1.2, -1, 0])
    lead = strengths[range(3000), a] - strengths[range(3000), b]
    outcome, dates = cr.simulate.draw_outcomes(lead, 0, rng), np.datetime64("2020-01-01") + days
    return cr.Matches(
        players=("ash", "birch", "elm", "cedar"), a=a, b=b, outcome=outcome, dates=dates
    )


@pytest.fixture(scope="module")
def changing():
    return cr.fit(overtaken())


def test_clear_change_gets_a_dynamic_fit(changing):
    assert (changing.spec.dynamic, changing.winner()) == (True, "birch")
    assert "--no-dynamic" in str(changing.notes)
    clustered = replace(overtaken(), clusters=np.arange(3000) // 10)
    assert cr.fit(clustered).spec.dynamic
    assert not cr.fit(overtaken(), dynamic=False, **SHORT).spec.dynamic


def test_those_who_stopped_rank_last(changing):
    last = changing.summary().iloc[-1]
    assert (last.name, last["playing"], last["p_best"], last["rank_low"]) == ("cedar", False, 0, 4)
    assert changing.best_set() == ["birch"]
    assert changing.prob_better("cedar", "elm") > 0.9
    assert changing.at(date="2020-12").summary().index[0] == "cedar"
    assert changing.among(["cedar", "elm"]).summary().index[0] == "cedar"


def test_a_held_out_fit_chooses_again_but_keeps_what_was_asked(changing, tmp_path):
    changing.save(tmp_path / "fit.nc")
    design, early = cr.load(tmp_path / "fit.nc").design, overtaken().take(np.arange(2000))
    assert not cr.fit(early, spec=spec_for_part(design, early), **SHORT).spec.dynamic
    asked = cr.fit(overtaken(), dynamic=True, order_effect=True, draws=20).design
    assert (spec_for_part(asked, early).dynamic, spec_for_part(asked, early).order_effect) == (
        True,
        True,
    )


def test_what_is_absent_is_seldom_switched_on():
    world, switched = season(8, 600, grades=True), []
    for seed in range(30):
        fit = cr.fit(world.draw(np.random.default_rng(seed)), chains=1, draws=20, tune=20)
        switched.append(any(fit.design.choices.values()))
    # The three tests together err about 1.5% of the time, so four is a chance of 1 in 1,000.
    assert sum(switched) < 4


def test_win_rates_follow_who_won_where_the_grades_do_not():
    log = votes(
        ("x", "y", "A>>B", 300),
        ("x", "y", "A>B", 50),
        ("x", "y", "A=B", 100),
        ("x", "y", "B>A", 550),
    )
    fit = cr.fit(log, **SHORT)
    rate = fit.win_rates("y").loc["x"]
    assert rate["win_rate"] == pytest.approx(0.4, abs=rate["sd"] / 2)
    assert fit.spec.ties == "davidson"
    assert "differ from the record" in str(cr.fit(log, ties="ordinal", **SHORT).warnings)


def test_a_cycle_is_warned_of():
    fit = cr.fit(
        table(("rock", "blade", 90, 10), ("blade", "paper", 90, 10), ("paper", "rock", 90, 10))
    )
    assert "One strength per player cannot describe" in str(fit.warnings)


@pytest.mark.parametrize("noise", [15, 60])
def test_a_record_of_28_to_0_gives_a_winner(noise):
    places = np.arange(120) + np.random.default_rng(0).normal(0, noise, (16, 120))
    scores = places < np.r_[0, 0, np.linspace(80, 5, 14)][:, None]
    scores[0], scores[1] = True, np.arange(120) < 92
    # The lead scores 3.57 against a bar of 3.35, and 4,000 draws fix that only to 0.12.
    assert cr.fit(scores, draws=5000).winner() == "0"


def test_unequal_clusters_give_intervals_near_the_jackknifes(shared):
    fit = cr.fit(cluster_worlds.by_repository())
    found = fit.summary().loc[list(fit.players)]
    half = cluster_worlds.half_width(cluster_worlds.jackknife(fit.data)[0])
    assert np.median((found["hdi_high"] - found["hdi_low"]) / 2 / half) < 1.5
    assert "gpt-oss-120b" not in fit.best_set()
    assert "count as 3.6" in str(fit.warnings)


def test_another_seed_hardly_changes_the_tiers(shared):
    data = cr.read(shared / "swebench-verified.jsonl")
    first, *others = (cr.fit(data, seed=seed).summary()["tier"].sort_index() for seed in range(3))
    assert all((first != other).sum() <= 3 for other in others)


def test_a_short_break_stops_nobody_and_a_stopped_leader_is_named():
    log = overtaken()
    late = log.dates > log.dates.max() - np.timedelta64(30, "D")
    resting = log.take(np.flatnonzero(~late | ((log.a != 1) & (log.b != 1))))
    fit = cr.fit(replace(resting, players=(*log.players, "idle")))
    table = fit.summary()
    assert (table.index[0], set(table.index[~table["playing"]])) == ("birch", {"cedar", "idle"})
    assert not {"cedar", "idle"} & set(fit.next_matches(3)[["a", "b"]].to_numpy().ravel())
    then = fit.at(date="2021-09")
    assert "'cedar' would lead, but stopped" in str(then.warnings)
    assert "that still plays" in then.verdict()[0]


def test_updaters_rank_the_stopped_last_too(changing):
    assert (cr.compare(changing).summary().filter(like="rank").loc["cedar"] == 4).all()


def test_an_older_file_keeps_its_order_of_players():
    assert not cr.load(SAVED / "dynamic-teams-v3.nc").spec.stopped_last
    assert "playing" not in cr.fit(overtaken(), dynamic=True, spec="exchangeable").summary()


def test_pairs_that_are_always_listed_one_way_have_no_seats():
    rows = [("paper", "rock", 90, 10), ("paper", "blade", 10, 90), ("rock", "blade", 90, 10)]
    fit = cr.fit(pd.DataFrame(rows, columns=["a", "b", "wins_a", "wins_b"]), **SHORT)
    assert (fit.spec.order_effect, fit.winner()) == (False, None)
    assert "cannot describe" in str(fit.warnings)


def test_copies_in_a_cluster_do_not_make_a_seat_clear():
    log = cr.simulate.matches(np.zeros(30), games=300, order_effect=0.3, seed=0)
    copies = replace(log.take(np.arange(300).repeat(40)), clusters=np.arange(300).repeat(40))
    assert "clearly" in reason_for_seats(copies, "independent")
    assert "clearly" not in reason_for_seats(copies, "auto")
