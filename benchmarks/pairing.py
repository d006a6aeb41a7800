"""How many games next_matches saves against random pairs, on simulated players.

Each round's posterior is the normal approximation at the mode, with the true prior.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.common import markdown
from credrank.uncertainty.pairing import informative_pairs


def posterior(wins, start, prior_sd):
    games, means = wins + wins.T, start
    for _ in range(3):
        chance = expit(means[:, None] - means)
        curvature = games * chance * chance.T
        precision = np.diag(curvature.sum(axis=1) + prior_sd**-2) - curvature
        slope = (wins - games * chance).sum(axis=1) - means / prior_sd**2
        means = means + np.linalg.solve(precision, slope)
    return means, np.linalg.inv(precision)


def rank_errors(strengths, prior_sd, rounds, chosen, rng):
    """The mean distance of a player from its true rank, after each round of one game per player."""
    players = len(strengths)
    wins, means, errors = np.zeros((players, players)), np.zeros(players), []
    covariance = None
    for _ in range(rounds):
        if chosen and covariance is not None:
            a, b = np.array([pick[:2] for pick in informative_pairs(means, covariance, players)]).T
        else:
            a = rng.integers(players, size=players)
            b = (a + rng.integers(1, players, size=players)) % players
        won = rng.random(players) < expit(strengths[a] - strengths[b])
        np.add.at(wins, (np.where(won, a, b), np.where(won, b, a)), 1)
        means, covariance = posterior(wins, means, prior_sd)
        errors.append(np.abs(means.argsort().argsort() - strengths.argsort().argsort()).mean())
    return errors


def games_to_match(players, spread, rounds, runs, rng):
    """The share of the random games that chosen ones need for the same error, and its error."""
    fields = rng.normal(0, spread, (runs, players))
    random, chosen = (
        np.array([rank_errors(field, spread, rounds, each, rng) for field in fields])
        for each in (False, True)
    )

    def share(picked):
        curve = np.minimum.accumulate(chosen[picked].mean(axis=0))
        return np.interp(-random[picked, -1].mean(), -curve, np.arange(1, rounds + 1)) / rounds

    resampled = [share(rng.integers(runs, size=runs)) for _ in range(200)]
    return share(np.arange(runs)), np.std(resampled)


def main():
    rows = []
    for players, spread in ((20, 0.5), (20, 1.0), (20, 2.0), (50, 1.0)):
        share, error = games_to_match(players, spread, 30, 200, np.random.default_rng(0))
        saved = f"{100 * (1 - share):.0f} ± {100 * error:.0f}%"
        rows.append(
            (players, f"{spread:g}", f"{30 * players:,}", f"{share * 30 * players:,.0f}", saved)
        )
    columns = ["Players", "Spread of strengths", "Random games", "Chosen games", "Saved"]
    print(markdown(pd.DataFrame(rows, columns=columns)))


if __name__ == "__main__":
    main()
