"""Populations with a known truth, from which the calibration study draws data sets.

The truth is the centred Bradley-Terry fit to the population's expected win table, found here
without credrank. It differs from the simulator's abilities wherever there is interaction.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy.optimize import root
from scipy.special import expit, ndtri, softmax

import credrank as cr
from tests.studies.public_data import data_file

POOL = 20_000  # questions in a simulated population


@dataclass(frozen=True)
class World:
    truth: np.ndarray
    draw: Callable  # from a random generator to a data set
    options: dict = field(default_factory=dict)  # for cr.fit
    clones: np.ndarray | None = None  # pairs of near-clones
    win_rates: np.ndarray | None = None  # of the other players against the first


def bradley_terry(wins):
    """Centred maximum-likelihood strengths, by Newton's method."""
    games, strengths = wins + wins.T, np.zeros(len(wins))
    for _ in range(100):
        chance = expit(strengths[:, None] - strengths)
        curvature = games * chance * chance.T
        laplacian = np.diag(curvature.sum(axis=1)) - curvature
        step = np.linalg.lstsq(laplacian, (wins - games * chance).sum(axis=1), rcond=1e-12)[0]
        strengths += np.clip(step, -1, 1)
        if np.abs(step).max() < 1e-9:
            return strengths - strengths.mean()
    raise RuntimeError("The population has no finite strengths.")


def from_chances(chances, questions, trials, *, missing=0.0, per_cluster=1, clones=None):
    """Draw questions, or runs of them, from a pool of (player, question) chances of success."""

    def draw(rng):
        starts = rng.integers(chances.shape[1] // per_cluster, size=questions // per_cluster)
        picked = chances[:, (starts[:, None] * per_cluster + np.arange(per_cluster)).ravel()]
        scores = (rng.random((*picked.shape, trials)) < picked[..., None]).astype(float)
        scores[rng.random(picked.shape) < missing] = np.nan
        cluster = np.arange(questions) // per_cluster if per_cluster > 1 else None
        return cr.Responses.from_array(scores, cluster=cluster)

    return World(bradley_terry(chances @ (1 - chances).T), draw, clones=clones)


def item_response(players, questions, trials, *, interaction, missing=0.0, per_cluster=1):
    rng = np.random.default_rng(0)
    log_odds = np.linspace(-1.5, 1.5, players)[:, None] - rng.normal(0, 1.5, POOL)
    knack = rng.normal(0, interaction, (players, POOL // per_cluster))
    chances = expit(log_odds + np.repeat(knack, per_cluster, axis=1))
    return from_chances(chances, questions, trials, missing=missing, per_cluster=per_cluster)


def near_clones(families=4, members=3, questions=200, trials=16, shared=0.95):
    rng = np.random.default_rng(0)
    family = np.repeat(np.arange(families), members)
    ability = np.linspace(-1, 1, families)[family] + rng.normal(0, 0.1, len(family))
    knack = np.sqrt(shared) * rng.normal(size=(families, POOL))[family]
    knack += np.sqrt(1 - shared) * rng.normal(size=knack.shape)
    chances = expit(ability[:, None] - rng.normal(0, 1.5, POOL) + 1.5 * knack)
    clones = np.argwhere(np.triu(family[:, None] == family, 1))
    return from_chances(chances, questions, trials, clones=clones)


def all_equal(players=20, questions=100, trials=4):
    def draw(rng):
        return cr.simulate.responses(
            np.zeros(players),
            questions=questions,
            trials=trials,
            interaction_sd=1.0,
            seed=rng.integers(2**31),
        )

    return World(np.zeros(players), draw)


def level_leaders(leaders, players, questions, ability):
    """Some models are equal at the top, and the rest trail them by 0.5 to 4 in log-odds."""
    rng = np.random.default_rng(0)
    abilities = ability - np.r_[np.zeros(leaders), np.linspace(0.5, 4, players - leaders)]
    return from_chances(expit(abilities[:, None] - rng.normal(0, 1.5, POOL)), questions, 1)


def rare_disagreement(first_wins, trials=1):
    """Two models that differ on 30 questions in 1,000, of which the first gets so many."""
    chances = np.ones((2, 1000))
    chances[0, first_wins:30] = chances[1, :first_wins] = 0
    return from_chances(chances, 100, trials)


def outlier(players=30, questions=40):
    """One model far below a close field."""
    rng = np.random.default_rng(0)
    ability = np.r_[-3.5, np.linspace(-0.5, 0.5, players - 1)]
    log_odds = ability[:, None] - rng.normal(0, 1.5, POOL) + rng.normal(0, 0.5, (players, POOL))
    return from_chances(expit(log_odds), questions, 1)


def long_tail(players=40, questions=20):
    """The weakest models trail off, so that none of them stands apart as an outlier."""
    rng = np.random.default_rng(0)
    ability = 1.2 * np.log((np.arange(players) + 1) / players) + 0.5
    return from_chances(expit(ability[:, None] - rng.normal(0, 1.5, POOL)), questions, 1)


def steady_specialist(players=20, questions=12, trials=256):
    """In an erratic field, model 0 is steadily poor, but always right on 12% of the questions."""
    rng = np.random.default_rng(0)
    chances = expit(np.linspace(-3, 3, players)[:, None] + rng.normal(0, 1.5, (players, POOL)))
    chances[0] = np.where(rng.random(POOL) < 0.12, 1, 0.25)
    return from_chances(chances, questions, trials)


def close_pair(questions=5, trials=256):
    """Two level models, whose chances vary a little from question to question."""
    return from_chances(
        expit(np.random.default_rng(0).normal(0, 0.4, (2, POOL))), questions, trials
    )


def split_pairs(pairs=40, sweeps=0.04):
    """Two players split each pair of games, except that player 0 now and then takes both."""

    def draw(rng):
        outcome = np.c_[np.ones(pairs), np.where(rng.random(pairs) < sweeps, 1, -1)].ravel()
        a, clusters = np.zeros(2 * pairs, int), np.arange(2 * pairs) // 2
        return cr.Matches(players=("0", "1"), a=a, b=a + 1, outcome=outcome, clusters=clusters)

    return World(np.array([1, -1]) * np.arctanh(sweeps), draw)


def resampled(name, questions):
    """The real benchmark is the population, and its questions are drawn with replacement."""
    data = cr.read(data_file(name))
    right, wrong = np.nan_to_num(data.mean_scores), np.nan_to_num(1 - data.mean_scores)

    def draw(rng):
        picked = rng.integers(len(data.questions), size=questions)
        return cr.Responses.from_array(data.successes[:, picked], out_of=data.trials[:, picked])

    return World(bradley_terry(right @ wrong.T), draw)


def clustered_matches(clusters, players=10, per_cluster=40, pool=2000, newcomer=None):
    """Each cluster has its own strengths, order effect and readiness to call a tie.

    With `newcomer`, player 0 plays every match of that many clusters, and no other.
    """
    rng = np.random.default_rng(0)
    strengths = np.linspace(-1, 1, players) + rng.normal(0, 0.8, (pool, players))
    order, log_tie_odds = rng.normal(0.3, 0.3, (pool, 1)), rng.normal(-0.5, 0.3, (pool, 1))
    a, b = np.nonzero(~np.eye(players, dtype=bool))

    def outcome_chances(lead, log_nu):
        return softmax(np.stack(np.broadcast_arrays(lead / 2, log_nu, -lead / 2), -1), axis=-1)

    chances = outcome_chances(strengths[:, a] - strengths[:, b] + order, log_tie_odds)

    def score(point):
        own, (effect, log_nu) = point[:players], point[players:]
        surplus = chances.mean(axis=0) - outcome_chances(own[a] - own[b] + effect, log_nu)
        net = surplus[:, 0] - surplus[:, 2]
        by_player = np.bincount(a, net) - np.bincount(b, net) + own.sum()
        return [*by_player, net.sum(), surplus[:, 1].sum()]

    def draw(rng):
        label = np.repeat(np.arange(clusters), per_cluster)
        pair = rng.integers(len(a), size=len(label))
        if newcomer:
            its_own = (a == 0) | (b == 0)
            own, others = (rng.choice(np.flatnonzero(k), len(label)) for k in (its_own, ~its_own))
            pair = np.where(label < newcomer, own, others)
        picked = chances[rng.integers(pool, size=clusters)[label], pair]
        outcome = 1 - rng.multinomial(1, picked).argmax(axis=1)
        names = tuple(map(str, range(players)))
        return cr.Matches(players=names, a=a[pair], b=b[pair], outcome=outcome, clusters=label)

    truth = root(score, np.zeros(players + 2), tol=1e-12).x[:players]
    return World(truth, draw, {"order_effect": True, "ties": "davidson"})


def sparse_log(players, games):
    """Independent games between random pairs, most of which meet once or never."""
    strengths = ndtri((np.arange(players) + 0.5) / players)
    return World(
        strengths, lambda rng: cr.simulate.matches(strengths, games=games, seed=rng.integers(2**31))
    )


# Sizes are players x questions x trials.
SIMULATED = {
    "No interaction, 20 x 100 x 4": partial(item_response, 20, 100, 4, interaction=0),
    "No interaction, 20 x 30 x 80": partial(item_response, 20, 30, 80, interaction=0),
    "Interaction, 20 x 100 x 4": partial(item_response, 20, 100, 4, interaction=1.5),
    "Interaction, 20 x 30 x 80": partial(item_response, 20, 30, 80, interaction=1.5),
    "Near-clones, 12 x 200 x 16": near_clones,
    "More models than questions, 100 x 80 x 1": partial(item_response, 100, 80, 1, interaction=1),
    "More models than questions, 60 x 30 x 1": partial(item_response, 60, 30, 1, interaction=1),
    "Two models, 2 x 100 x 4": partial(item_response, 2, 100, 4, interaction=1.5),
    "Two models, 2 x 30 x 4": partial(item_response, 2, 30, 4, interaction=1.5),
    "Two that differ on 3%, 2 to 1, 2 x 100 x 1": partial(rare_disagreement, 20),
    "Two that differ on 3%, 9 to 1, 2 x 100 x 1": partial(rare_disagreement, 27),
    "All equal, 20 x 100 x 4": all_equal,
    "30% missing, 20 x 100 x 4": partial(item_response, 20, 100, 4, interaction=1.5, missing=0.3),
    "80 clusters of 5, 12 x 400 x 1": partial(
        item_response, 12, 400, 1, interaction=1.5, per_cluster=5
    ),
    "Matches in 80 clusters, 10 players": partial(clustered_matches, 80),
    "Matches in 13 clusters, 10 players": partial(clustered_matches, 13),
    "Matches in 80 clusters, one player in only 2": partial(clustered_matches, 80, newcomer=2),
}
RESAMPLED = {
    "SWE-bench Verified, 134 x 500 x 1": partial(resampled, "swebench-verified.jsonl", 500),
    "SWE-bench Verified, 134 x 100 x 1": partial(resampled, "swebench-verified.jsonl", 100),
    "SWE-bench Verified, 134 x 30 x 1": partial(resampled, "swebench-verified.jsonl", 30),
    "Terminal-Bench, 83 x 88 x 5": partial(resampled, "terminal-bench.jsonl", 88),
    "HumanEval+, 49 x 164 x 1": partial(resampled, "humaneval-plus.jsonl", 164),
}
# With 10,000 pairs or more, so that split HMC samples them.
LARGE = {
    "Interaction, 160 x 200 x 1": partial(item_response, 160, 200, 1, interaction=1),
    "15,000 independent matches, 300 players": partial(sparse_log, 300, 15_000),
}
# Where the best is hardest to keep in a set, and a false difference is easiest to find.
TIED = {
    "All equal, 2 x 100 x 4": partial(all_equal, 2),
    "All equal, 5 x 30 x 1": partial(all_equal, 5, 30, 1),
    "3 equal leaders, 20 x 200 x 1": partial(level_leaders, 3, 20, 200, 1),
    "4 equal leaders at 96%, 10 x 50 x 1": partial(level_leaders, 4, 10, 50, 4.2),
}
