"""Real data on which the prior decides much: tiers, a close league, and a few players."""

import numpy as np
import pandas as pd

import credrank as cr
from tests.studies.public_data import data_file

LEVELS = {"tour": 2, "challenger": 1}  # and 0 for the rest


def tennis(spec=None, **options):
    """Forecast August onward from the months before. `level` only judges the forecasts."""
    games = pd.read_csv(data_file("tennis-2019.csv.gz"))
    before, after = games[games.date < "2019-08"], games[games.date >= "2019-08"]
    fit = cr.fit(before.drop(columns="level"), spec=spec, **options)
    found = fit.predict(pd.DataFrame({"a": after.winner, "b": after.loser}))
    losses = -np.log(found.p_a)
    played = before.melt("level", ["winner", "loser"]).groupby("value")["level"]
    level = played.agg(lambda own: LEVELS.get(own.mode()[0], 0))
    gap = level.reindex(after.winner).to_numpy() - level.reindex(after.loser).to_numpy()
    higher, across = np.where(gap > 0, found.p_a, found.p_b), np.abs(gap) > 0
    seen = ~(found.new_a | found.new_b)
    return losses.mean(), losses[seen].mean(), higher[across].mean(), (gap[across] > 0).mean()


def brazilian_seasons():
    """Each season of 380 matches, in the order of play."""
    names = {"Clube 1": "a", "Clube 2": "b", "Clube 1 Gols": "score_a", "Clube 2 Gols": "score_b"}
    table = pd.read_csv(data_file("brazilian-league.csv")).sort_values("Data", kind="stable")
    games = table[list(names)].rename(columns=names)
    games[["a", "b"]] = games[["a", "b"]].apply(lambda side: side.str.casefold())
    return [own for _, own in games.groupby(table["Data"].str[:4]) if len(own) == 380]


def brazil(spec=None, **options):
    """For each season: the log loss after the first 100 matches, less that of a coin."""
    excess = []
    for season in brazilian_seasons():
        # Without seats, so that only the strengths can beat the coin.
        fit = cr.fit(season[:100], spec=spec, order_effect=False, **options)
        rest = season[100:].query("score_a != score_b")
        found = fit.predict(rest[["a", "b"]])
        won = found.p_a.where(rest.score_a > rest.score_b, found.p_b) / (1 - found.p_tie)
        excess.append(-np.log(2 * won).mean())
    return np.array(excess)


def springall(spec=None):
    features = data_file("springall-features.csv")
    return cr.fit(data_file("springall.csv"), features=features, ties="half", spec=spec)
