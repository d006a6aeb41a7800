"""The posterior against exact answers and published values."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate
from scipy.special import expit, k0, log_expit

import credrank as cr
from credrank.inference import sampling
from tests.support import ERRORS, assert_moments, assert_same_posterior, chains, table


@pytest.mark.parametrize("prior_sd", [1.0, None])
@pytest.mark.parametrize(("won", "lost"), [(7, 2), (3, 0), (600_000, 400_000)])
def test_two_players_match_numerical_integration(won, lost, prior_sd):
    grid = np.linspace(0.38, 0.43, 20_000) if won > 100 else np.linspace(-150, 150, 600_000)
    # With a half-normal scale integrated out, the difference is a product of two normals.
    prior = np.exp(-(grid**2) / 4) if prior_sd else k0(np.abs(grid) / (2 * np.sqrt(2)))
    with np.errstate(divide="ignore"):
        log_density = np.log(prior) + won * log_expit(grid) + lost * log_expit(-grid)
    density = np.exp(log_density - log_density.max())

    def expect(values):
        return integrate.trapezoid(values * density) / integrate.trapezoid(density)

    fit = cr.fit(table(("a", "b", won, lost)), prior_sd=prior_sd)
    difference = -np.diff(chains(fit.idata), axis=0)[0]
    assert_moments(difference, mean=expect(grid))
    assert_moments(expit(difference), mean=expect(expit(grid)))
    assert_moments(expit(difference), sd=np.sqrt(expect((expit(grid) - expect(expit(grid))) ** 2)))
    assert fit.win_probability("a", "b") == pytest.approx(expit(difference).mean())


def test_worked_example_with_the_player_who_never_plays(shared):
    fit = cr.fit(shared / "four-players.csv", players=list("01234"), prior_sd=1.0)
    raw = chains(fit.idata) + chains(fit.idata, "level")
    exact = {"mean": [-2.133, -0.261, 1.304, 1.088, 0], "sd": [0.565, 0.558, 0.561, 0.856, 1]}
    assert_moments(raw, slack=0.0005, **exact)
    summary = fit.summary(reference=None).sort_index()
    np.testing.assert_allclose(summary["mean"], raw.mean(axis=(1, 2)))
    assert list(summary["games"].iloc[3:]) == [2, 0]
    np.testing.assert_allclose(chains(fit.idata)[:4].sum(axis=0), 0, atol=1e-9)
    assert any("No games for '4'" in warning for warning in fit.warnings)


def assert_published(fit, reference, values):
    """The mode is the maximum-likelihood value; the mean lies a little skew away from it."""
    mode = pd.Series(fit.run.approximation.mode[: len(fit.players)], fit.players)
    summary = fit.summary(reference=reference)
    for name, (value, error) in values.items():
        # The Normal(0, 2) prior on an effect moves the strengths by up to 0.001.
        assert mode[name] - mode[reference] == pytest.approx(value, abs=1e-3)
        row = summary.loc[name]
        assert row["mean"] == pytest.approx(value, abs=0.25 * row["sd"])
        if error:
            assert row["sd"] == pytest.approx(error, rel=0.03 + ERRORS / np.sqrt(2 * 2000))


def test_citations(shared):
    values = {"Comm Statist": (-2.9491, None), "JASA": (-0.4796, None), "JRSS-B": (0.2690, None)}
    assert_published(cr.fit(shared / "citations.csv", prior_sd=100), "Biometrika", values)


def test_baseball_with_home_advantage(shared):
    fit = cr.fit(shared / "baseball.csv", prior_sd=100, order_effect=True)
    values = {
        "Boston": (1.1438, 0.3378),
        "Cleveland": (0.7047, 0.3350),
        "Detroit": (1.4754, 0.3446),
        "Milwaukee": (1.6196, 0.3474),
        "New York": (1.2813, 0.3404),
        "Toronto": (1.3271, 0.3403),
    }
    assert_published(fit, "Baltimore", values)
    assert fit.run.approximation.mode[-1] == pytest.approx(0.3023 / (1 + 0.1309**2 / 4), abs=2e-4)
    assert_moments(chains(fit.idata, "order_effect"), sd=0.1309, slack=0.002)


def test_pudding_with_davidson_ties(shared):
    fit = cr.fit(shared / "pudding.csv", prior_sd=100)
    values = dict(zip("23456", [0.2202, 0.1530, 0.1753, 0.1339, 0.3771], strict=True))
    assert fit.spec.ties == "davidson"
    assert_published(fit, "1", {name: (value, 0.19) for name, value in values.items()})
    assert fit.run.approximation.mode[-1] == pytest.approx(-0.2919 / (1 + 0.0825**2 / 4), abs=2e-4)
    assert_moments(chains(fit.idata, "log_tie_odds"), sd=0.0825, slack=0.001)


def test_llmfao_with_ties_as_half_wins(shared):
    fit = cr.fit(
        shared / "llmfao.csv",
        prior_sd=100,
        ties="half",
        order_effect=False,
        cluster=False,
        judge=False,
    )
    reference = pd.read_csv(shared / "llmfao-reference.csv").query("algorithm == 'bradley_terry'")
    worths = pd.Series(np.exp(fit.run.approximation.mode), fit.players)
    worths /= worths.sum()
    assert worths["GPT 4"] == pytest.approx(0.041218, abs=1e-6)
    np.testing.assert_allclose(worths[reference["item"]], reference["score"], rtol=1e-4)
    summary = fit.summary().loc[list(fit.players)]
    centred = np.log(worths) - np.log(worths).mean()
    assert ((summary["mean"] - centred).abs() < 0.25 * summary["sd"]).all()


def test_swebench_has_no_sure_winner(shared):
    fit = cr.fit(shared / "swebench-verified.jsonl")
    summary = fit.summary()
    assert len(summary) == 134
    assert summary["p_best"].max() <= 0.7
    assert summary["r_hat"].max() <= 1.01
    assert fit.diagnostics()["divergences"] == 0
    assert fit.winner() is None


def test_football_converges_and_names_its_island(shared):
    fit = cr.fit(shared / "international-football.csv", dynamic=False)
    checks = fit.diagnostics()
    assert checks["r_hat"] <= 1.01
    assert checks["divergences"] == 0
    summary = fit.summary()
    assert set(summary.index[summary["group"] == 2]) == {"Aymara", "Mapuche", "Maule Sur"}


def test_names_and_their_order_do_not_matter():
    data = cr.simulate.responses(np.linspace(-2, 2, 12), questions=60, seed=0)
    plain = cr.fit(data.scores, players=[f"m{n}" for n in range(1, 13)])
    padded = cr.fit(data.scores, players=[f"m{n:02}" for n in range(1, 13)])
    backwards = cr.fit(data.scores[::-1], players=plain.players[::-1])
    np.testing.assert_array_equal(chains(plain.idata), chains(padded.idata))
    assert_same_posterior(chains(plain.idata), chains(backwards.idata)[::-1])


def test_one_seed_gives_one_result(responses_fit):
    again = cr.fit(responses_fit.data)
    pd.testing.assert_frame_equal(again.summary(), responses_fit.summary(), check_exact=True)
    fresh = cr.fit(responses_fit.data, seed=None)
    assert not fresh.summary().equals(again.summary())
    assert cr.fit(responses_fit.data, seed=fresh.seed).summary().equals(fresh.summary())


def test_tie_policies_have_their_closed_forms():
    log = cr.Matches(
        players=("a", "b"),
        a=np.zeros(10_000, int),
        b=np.ones(10_000, int),
        outcome=np.repeat([1, 0, -1], [4500, 4000, 1500]),
    )
    leads = {"drop": np.log(3), "davidson": np.log(3), "half": np.log(6500 / 3500)}
    for ties, lead in leads.items():
        fit = cr.fit(log, ties=ties, prior_sd=100)
        assert_moments(2 * chains(fit.idata)[0], mean=lead, slack=1e-3)
        assert fit.summary()["games"].iloc[0] == (6000 if ties == "drop" else 10_000)
        assert ("4,000 ties left out" in repr(fit)) == (ties == "drop")
    tie_odds = chains(cr.fit(log).idata, "log_tie_odds")
    assert_moments(tie_odds, mean=np.log(4000 / np.sqrt(4500 * 1500)), slack=1e-3)


def test_a_covariate_removes_the_advantage_that_it_explains():
    rng = np.random.default_rng(0)
    longer = rng.normal(200, 300, 4000)
    outcome = np.where(rng.random(4000) < expit(0.004 * longer), 1, -1)
    frame = pd.DataFrame({"a": "wordy", "b": "terse", "won": outcome > 0, "longer": longer})
    log = cr.Matches.from_frame(frame, a="a", b="b", winner="won")
    assert cr.fit(log).winner() == "wordy"
    fit = cr.fit(log, covariates=["longer"])
    effect, lead = fit.effects().loc["covariate_effect[longer]"], fit.contrast("wordy", "terse")
    assert abs(effect["mean"] - 0.004) < ERRORS * effect["sd"]
    assert abs(lead["mean"]) < ERRORS * lead["sd"]
    chance = fit.win_probability("wordy", "terse", covariates={"longer": 500})
    assert chance == pytest.approx(expit(lead["mean"] + 500 * effect["mean"]), abs=0.002)


def test_features_place_a_player_without_games():
    size = np.arange(13.0)
    log = cr.simulate.matches(0.5 * size[:12], games=3000, seed=0)
    log = cr.Matches(players=(*log.players, "12"), a=log.a, b=log.b, outcome=log.outcome)
    informed = cr.fit(log, features=pd.DataFrame({"size": size}), prior_sd=0.3)
    newcomer, slope = informed.summary().loc["12"], informed.effects().loc["feature_effect[size]"]
    assert newcomer["hdi_low"] < 0.5 * (12 - 5.5) < newcomer["hdi_high"]
    assert newcomer["sd"] < 0.5
    assert slope["hdi_low"] < 0.5 < slope["hdi_high"]


def test_a_large_sparse_field_takes_the_sparse_path_to_the_same_posterior(monkeypatch):
    log = cr.simulate.matches(np.linspace(-1, 1, 300), games=3000, seed=0)
    dense = cr.fit(log)
    monkeypatch.setattr("credrank.inference.factor.DENSE_SIZE", 10)
    monkeypatch.setattr("credrank.inference.whitening.DENSE_SIZE", 10)
    sparse = cr.fit(log, seed=1)
    rough = sparse.run.approximation  # whose scale only places the sampler
    exact = dense.run.approximation.laplace(dense.design).move(rough.scales)
    np.testing.assert_allclose(rough.mode, exact.mode, atol=1e-4)
    assert_same_posterior(chains(sparse.idata)[::20], chains(dense.idata)[::20])


def test_players_with_one_game_do_not_stall_the_strengths():
    wins = np.zeros((150, 150))
    wins[0, 1::2] = wins[2::2, 0] = 1
    fit = cr.fit(cr.WinTable.from_matrix(wins))
    assert fit.summary()["ess_bulk"].min() > 400
    assert fit.diagnostics()["divergences"] == 0


@pytest.mark.parametrize(("smooth_from", "divergences"), [(0.99, 0), (1, 4)])
def test_a_longer_run_that_diverges_takes_smaller_steps(smooth_from, divergences, monkeypatch):
    asked, energies, real = [], [], sampling._run

    def rough_when_long(model, draws, target_accept, **options):
        asked.append((draws, target_accept))
        values, statistics = real(model, draws=draws, target_accept=target_accept, **options)
        energies.append(statistics["energy"])
        statistics["diverging"][:] = False
        statistics["diverging"][:, 1] = target_accept < (smooth_from if draws > 1000 else 0.95)
        return values, statistics

    monkeypatch.setattr(sampling, "_run", rough_when_long)
    monkeypatch.setattr(sampling, "_FEW_DRAWS", np.inf)
    fit = cr.fit(cr.WinTable.from_matrix([[0, 30], [20, 0]]), tune=100)
    assert asked == [(1000, 0.8), (1000, 0.95), (4000, 0.95), (4000, 0.99)]
    assert fit.diagnostics()["divergences"] == divergences
    assert fit.run.sample_stats.attrs == {"target_accept": 0.99, "thinning": 4}
    np.testing.assert_array_equal(fit.run.sample_stats["energy"], energies[-1][:, ::4])
    assert "1,000 draws (one move in 4)" in str(cr.methods(fit))
