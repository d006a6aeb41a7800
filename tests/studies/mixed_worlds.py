"""Simulated worlds that mix time, categories, teams, clusters, weights and kinds of result.

Games depend on each other through a Gaussian copula. Each game by itself therefore follows the
model exactly, and the simulator's strengths are the truth, however the clusters hang together.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_ndtr, ndtr, ndtri

import credrank as cr
from tests.studies import drift_worlds
from tests.studies.coverage import holds
from tests.studies.drift_worlds import START, STEP, STEPS_A_YEAR


@dataclass(frozen=True)
class Mix:
    """What a world has. Sizes count matches or questions."""

    size: int = 2400
    players: int = 12
    change: object = None  # one of those in `drift_worlds`
    categories: int = 0
    teams: bool = False
    prompts: int = 0  # clusters that each lie on one date, in one category
    judges: int = 0  # clusters that span all dates and categories
    alike: float = 0.35  # the share of a game's luck that each of its clusters decides
    weights: bool = False
    result: str = "wins"  # or "soft", "grades", "places" or "answers"
    engine: str = "auto"
    years: int = 6
    period: str | None = None

    @property
    def options(self):
        return {"dynamic": bool(self.change), "period": self.period, "engine": self.engine}

    def draw(self, rng):
        """Return the data, and the truth as (weeks, categories, players)."""
        weeks, kinds = self.years * STEPS_A_YEAR, max(self.categories, 1)
        form = (self.change or drift_worlds.steady)(weeks, self.players, rng)
        deviations = rng.normal(0, 0.4, (kinds, self.players)) * bool(self.categories)
        truth = rng.normal(0, 0.8, self.players) + form[:, None] + deviations
        prompt = np.arange(self.size) * (self.prompts or self.size) // self.size
        week, category = np.sort(rng.integers(weeks, size=self.size)), np.arange(self.size) % kinds
        if self.prompts:
            week, category = np.sort(rng.integers(weeks, size=self.prompts))[prompt], prompt % kinds
        judge = rng.integers(self.judges or 1, size=self.size)
        ways = [prompt] * bool(self.prompts) + [judge] * bool(self.judges)
        luck = rng.normal(0, (1 - self.alike * len(ways)) ** 0.5, (self.size, self.players))
        for way in ways:
            luck += rng.normal(0, self.alike**0.5, (way.max() + 1, self.players))[way]
        make = self._responses if self.result in ("places", "answers") else self._matches
        data = replace(
            make(truth[week, category], luck, rng),
            dates=START + STEP * week if self.change else None,
            categories=category if self.categories else None,
            weights=rng.lognormal(0, 0.9, self.size) if self.weights else None,
            **dict(zip(("clusters", "crossed_clusters"), ways, strict=False)),
        )
        return data, truth - truth.mean(axis=2, keepdims=True)

    def _matches(self, strengths, luck, rng):
        signs = np.repeat([1, -1], 1 + self.teams)
        seats = rng.random(luck.shape).argsort(axis=1)[:, : len(signs)]
        lead, luck = (np.take_along_axis(each, seats, 1) @ signs for each in (strengths, luck))
        luck /= len(signs) ** 0.5
        felt, kind = lead + log_ndtr(luck) - log_ndtr(-luck), {}
        outcome = np.sign(felt)
        if self.result == "grades":
            kind["grades"] = outcome = outcome * np.searchsorted([0.3, 1.8], np.abs(felt))
        if self.result == "soft":  # whose mean is the chance of a win
            kind["shares"] = ndtr(ndtri(expit(lead)) * 2**0.5 + luck)
            outcome = kind["shares"] - 0.5
        a, b = np.hsplit(seats, 2)
        names = [f"p{player}" for player in range(self.players)]
        return cr.Matches(players=names, a=a, b=b, outcome=np.sign(outcome), **kind)

    def _responses(self, strengths, luck, rng):
        names = [f"p{player}" for player in range(self.players)]
        if self.result == "places":  # Gumbel noise makes every pair's odds Bradley-Terry's
            scores = strengths - np.log(-log_ndtr(luck))
            scores[rng.random(scores.shape) < 0.2] = np.nan
            return cr.Responses.from_array(scores.T, players=names, better="higher")
        chances = expit(strengths - rng.normal(0, 1.2, (self.size, 1)))
        return cr.Responses.from_array((ndtr(luck) < chances).T, players=names)


FORM, WALK, JUMPS = drift_worlds.fading, drift_worlds.walk, drift_worlds.jumps
MIXED = {
    "Dynamic, 240 prompts": Mix(change=FORM, prompts=240, alike=0.6),
    "Dynamic, 40 judges who span all dates": Mix(change=FORM, judges=40),
    "Dynamic, 240 prompts crossed with 40 judges": Mix(change=FORM, prompts=240, judges=40),
    "Dynamic, weights": Mix(change=FORM, weights=True),
    "Dynamic, soft votes": Mix(change=FORM, result="soft"),
    "Dynamic, 3 categories": Mix(change=FORM, categories=3),
    "Dynamic, 72 races": Mix(72, 20, FORM, result="places"),
    "Dynamic, 600 dated questions": Mix(600, change=FORM, result="answers"),
    "4 categories, 40 judges who span them": Mix(categories=4, judges=40),
    "5 categories, 18 judges who span them, 7 players": Mix(1200, 7, categories=5, judges=18),
    "60 small categories, 20 judges, 7 players": Mix(900, 7, categories=60, judges=20),
    "4 categories, 240 prompts crossed with 40 judges": Mix(categories=4, prompts=240, judges=40),
    "4 categories, questions from 40 templates": Mix(
        400, categories=4, judges=40, result="answers"
    ),
    "3 categories, doubles": Mix(categories=3, teams=True),
    "4 categories, weighted matches": Mix(categories=4, weights=True),
    "4 categories, weighted questions": Mix(400, categories=4, weights=True, result="answers"),
    "Laplace, static, 100 questions": Mix(100, 20, result="answers", engine="laplace"),
    "Laplace, static, 4 categories, 240 prompts": Mix(categories=4, prompts=240, engine="laplace"),
}
# These break the model's form, and were run only once the correction was settled.
UNTUNED = {
    "A random walk, 12 judges": Mix(change=WALK, judges=12),
    "Sudden jumps, 60 prompts of 40 games": Mix(change=JUMPS, prompts=60, alike=0.6),
    "A random walk, 24 races": Mix(24, 30, WALK, result="places"),
    "Sudden jumps, categories, doubles, prompts, weights and grades": Mix(
        4000, 10, JUMPS, 3, teams=True, prompts=400, weights=True, result="grades"
    ),
}


def judge(mix, seed):
    """Return how often the overall intervals hold, and those of all categories and dates."""
    data, truth = mix.draw(np.random.default_rng([4, seed]))
    sampling = {"chains": 1, "draws": 1000, "tune": 300, "progress": False}
    fit = cr.fit(data, seed=seed, **mix.options, **sampling)
    last = (data.dates.max() - START) // STEP if mix.change else 0
    overall = truth[last].mean(axis=0) if not mix.categories else fit.context.shares @ truth[last]
    cells = []
    for category in range(truth.shape[1]):
        where = {"category": category} if mix.categories else {}
        if mix.change:
            table = fit.history(**where)
            players = [data.players.index(name) for name in table["player"]]
            own = truth[(table["date"].to_numpy() - START) // STEP, category, players]
            cells.append(((table["hdi_low"] <= own) & (own <= table["hdi_high"])).mean())
        else:
            ranking = fit.at(**where) if where else fit
            cells.append(holds(ranking.draws().to_numpy(), truth[0, category])[0].mean())
    return holds(fit.draws().to_numpy(), overall)[0].mean(), np.mean(cells)
