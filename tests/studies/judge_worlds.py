"""Simulated crowds and model judges, and the real judged votes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

import credrank as cr
from tests.studies.public_data import data_file


class Drawn(NamedTuple):
    votes: pd.DataFrame
    strengths: np.ndarray
    judges: pd.DataFrame  # each one's true sharpness and first_side


@dataclass(frozen=True)
class Crowd:
    """Judges with very unequal shares of the votes. The bad vote at random or always left."""

    bad: float = 0.3
    judges: int = 100
    votes: int = 6000
    players: int = 30
    sharpness_sd: float = 0.0
    bias_sd: float = 0.0
    taste_sd: float = 0.0
    prompts: int = 0
    tie_odds: float = 0.4
    contrary: bool = False  # the bad vote for the worse side instead

    def draw(self, rng):
        truth = rng.normal(0, 1, self.players)
        effort = rng.lognormal(0, 1, self.judges)
        judge = rng.choice(self.judges, self.votes, p=effort / effort.sum())
        a = rng.integers(self.players, size=self.votes)
        b = (a + rng.integers(1, self.players, self.votes)) % self.players
        bad = np.arange(self.judges) < round(self.bad * self.judges)
        left = bad & (np.arange(self.judges) % 2 == 1) & (not self.contrary)
        sharpness = rng.lognormal(0, self.sharpness_sd, self.judges)
        sharpness = np.where(bad, -1.0 * self.contrary, sharpness / sharpness[~bad].mean())
        first = np.where(left, 30, rng.normal(0, self.bias_sd, self.judges))
        tastes = truth + rng.normal(0, self.taste_sd, (self.judges, self.players))
        gaps, labels = tastes[judge, a] - tastes[judge, b], {"judge": judge}
        if self.prompts:
            labels["prompt"] = prompt = rng.integers(self.prompts, size=self.votes)
            luck = rng.normal(0, 0.4, (self.prompts, self.players))
            gaps += luck[prompt, a] - luck[prompt, b]
        outcome = cr.simulate.draw_outcomes(
            sharpness[judge] * gaps + first[judge], self.tie_odds, rng
        )
        votes = pd.DataFrame(
            {"a": a, "b": b, "winner": np.array(["tie", "a", "b"])[outcome]} | labels
        )
        traits = pd.DataFrame({"sharpness": sharpness, "first_side": first, "bad": bad})
        return Drawn(votes, truth - truth.mean(), traits.rename(index=str))

    def fit(self, votes, **options):
        return cr.fit(votes, players=range(self.players), **options)


CROWDS = {
    "30% at random or always left": Crowd(),
    "No bad judges": Crowd(bad=0),
    "30% bad, the rest unlike": Crowd(sharpness_sd=0.3, bias_sd=0.4),
    "30% bad, 6 votes each": Crowd(judges=1000),
    "30% bad, tastes and 60 prompts": Crowd(taste_sd=0.3, prompts=60),
    "15% for the worse side": Crowd(bad=0.15, contrary=True),
    "2 bad of 6 judges": Crowd(bad=1 / 3, judges=6, votes=3000, players=12),
    "30% bad, 200 players": Crowd(players=200, votes=4000, tie_odds=0),
}


def arena():
    return pd.read_csv(data_file("chatbot-arena-judges.csv.gz"))


def with_invented_judges(votes, rng):
    """Add, as SIMULATED judges, one of pure noise and GPT-4 with a strong liking for one model."""
    own = votes[votes["judge"] == "gpt-4"]
    noise = own.assign(judge="noise", winner=rng.choice(["model_a", "model_b", "tie"], len(own)))
    liked = np.select([own.model_a == "koala-13b", own.model_b == "koala-13b"], ["a", "b"], "")
    swayed = (liked != "") & (rng.random(len(own)) < 0.55)
    partial = own.assign(
        judge="partial", winner=np.where(swayed, np.char.add("model_", liked), own.winner)
    )
    return pd.concat([votes, noise, partial], ignore_index=True)


def two_kinds_of_judge(rng, human=400, model=10_000, players=15, taste=0.15, prompts=None):
    """A few human votes, and many by a sharper model with tastes and a bias toward the first."""
    truth, count = rng.normal(0, 0.8, players), human + model
    a, is_human = rng.integers(players, size=count), np.arange(count) < human
    b, prompt = (a + rng.integers(1, players, count)) % players, np.arange(count)
    luck = 0
    if prompts:  # which both kinds of judge see alike
        prompt, cells = prompt % prompts, rng.normal(0, 0.7, (prompts, players))
        luck = cells[prompt, a] - cells[prompt, b]
    own = truth + rng.normal(0, taste, players)
    lead = np.where(is_human, truth[a] - truth[b] + luck, 1.4 * (own[a] - own[b] + luck) + 0.5)
    winner = np.where(cr.simulate.draw_outcomes(lead, 0, rng) > 0, "a", "b")
    judge = np.where(is_human, "human", "model")
    return pd.DataFrame(
        {"a": a, "b": b, "winner": winner, "judge": judge, "prompt": prompt}
    ), truth - truth.mean()
