"""Populations of graded, soft, weighted, crossed, paired and team results, with a known truth."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

import credrank as cr
from tests.studies.worlds import POOL, World, bradley_terry

PLAYERS = 10
NAMES = tuple(map(str, range(PLAYERS)))
ABILITY = np.linspace(-1, 1, PLAYERS)


def random_pairs(count, rng):
    a = rng.integers(PLAYERS, size=count)
    return a, (a + rng.integers(1, PLAYERS, size=count)) % PLAYERS


def played(lead, rng):
    return np.where(rng.logistic(size=len(lead)) < lead, 1, -1)


def expected_wins(strengths):
    """The win table of one game for each pair and each row of strengths."""
    return expit(strengths[:, :, None] - strengths[:, None]).mean(axis=0) * (1 - np.eye(PLAYERS))


def graded(prompts=80, pool=2000):
    """Every model meets a baseline on each prompt in both seats, and wins by 0, 1 or 2."""
    strengths = ABILITY + np.random.default_rng(0).normal(0, 0.8, (pool, PLAYERS))
    leads = strengths[:, 1:] - strengths[:, :1]

    def chances(lead, thresholds):
        cuts = np.r_[-np.inf, -thresholds[::-1], thresholds, np.inf]
        return np.diff(expit(cuts - lead[..., None]))

    expected = chances(leads, np.array([0.3, 1.8])).mean(axis=0)
    fitted = minimize(
        lambda x: -(expected * np.log(chances(x[2:], np.exp(x[:2]).cumsum()))).sum(),
        np.zeros(PLAYERS + 1),
        tol=1e-9,
    ).x
    truth = np.r_[0, fitted[2:]]

    def draw(rng):
        lead = leads[rng.integers(pool, size=prompts)].ravel().repeat(2)
        felt = lead + rng.logistic(size=len(lead))
        model, first = np.tile(np.arange(1, PLAYERS).repeat(2), prompts), np.arange(len(lead)) % 2
        grades = np.sign(felt) * np.searchsorted([0.3, 1.8], np.abs(felt)) * (2 * first - 1)
        return cr.Matches(
            players=NAMES,
            a=model * first,
            b=model * (1 - first),
            outcome=np.sign(grades),
            grades=grades,
            clusters=np.arange(len(lead)) // (2 * PLAYERS - 2),
        )

    rates = chances(fitted[2:], np.exp(fitted[:2]).cumsum()) @ [0, 0, 0.5, 1, 1]
    return World(truth - truth.mean(), draw, win_rates=rates)


def soft(prompts=80, clustered=True):
    """A judge gives each model a share of the win against a baseline."""
    rng = np.random.default_rng(0)
    leads = ABILITY[1:] * 2 - 1 + rng.normal(0, 1.5, (POOL, PLAYERS - 1))
    shares = expit(leads + clustered * rng.normal(0, 1, (POOL, 1)))
    rates = shares.mean(axis=0)
    truth = np.r_[0, np.log(rates / (1 - rates))]

    def draw(rng):
        share = shares[rng.integers(POOL, size=prompts)].ravel()
        a = np.tile(np.arange(1, PLAYERS), prompts)
        clusters = np.arange(len(a)) // (PLAYERS - 1) if clustered else None
        outcome = np.sign(share - 0.5)
        return cr.Matches(
            players=NAMES, a=a, b=0 * a, outcome=outcome, shares=share, clusters=clusters
        )

    return World(truth - truth.mean(), draw, win_rates=rates)


def weighted_matches(games=800):
    """A fifth of the matches weigh ten times as much, and follow other strengths."""
    strengths = np.array([ABILITY, ABILITY[::-1] / 2 + np.sin(range(PLAYERS))])
    wins = 0.8 * expected_wins(strengths[:1]) + 0.2 * 10 * expected_wins(strengths[1:])

    def draw(rng):
        (a, b), heavy = random_pairs(games, rng), (rng.random(games) < 0.2).astype(int)
        outcome = played(strengths[heavy, a] - strengths[heavy, b], rng)
        return cr.Matches(players=NAMES, a=a, b=b, outcome=outcome, weights=1 + 9 * heavy)

    return World(bradley_terry(wins), draw)


def weighted_questions(questions=200):
    """Log-normal weights, which favour the questions that suit some models."""
    rng = np.random.default_rng(0)
    size = rng.normal(size=POOL)
    knack = rng.normal(0, 0.5, (PLAYERS, 1)) * size + rng.normal(0, 1, (PLAYERS, POOL))
    chances, weights = (
        expit(ABILITY[:, None] - rng.normal(0, 1.5, POOL) + knack),
        np.exp(0.8 * size),
    )

    def draw(rng):
        picked = rng.integers(POOL, size=questions)
        scores = rng.random((PLAYERS, questions)) < chances[:, picked]
        return cr.Responses.from_array(scores, weight=weights[picked])

    return World(bradley_terry((chances * weights) @ (1 - chances).T), draw)


def crossed(prompts=80, judges=80, games=6000):
    """Each prompt and each judge has its own liking for each player."""
    truth = bradley_terry(
        expected_wins(
            ABILITY + np.random.default_rng(0).normal(0, 0.6 * 2**0.5, (10 * POOL, PLAYERS))
        )
    )

    def draw(rng):
        (a, b), prompt, judge = (
            random_pairs(games, rng),
            *rng.integers([[prompts], [judges]], size=(2, games)),
        )
        liking = rng.normal(0, 0.6, (prompts, PLAYERS))[prompt]
        liking += rng.normal(0, 0.6, (judges, PLAYERS))[judge] + ABILITY
        outcome = played(liking[range(games), a] - liking[range(games), b], rng)
        return cr.Matches(
            players=NAMES, a=a, b=b, outcome=outcome, clusters=prompt, crossed_clusters=judge
        )

    return World(truth, draw)


def paired_openings(openings=300, sweeps=(0.06, 0.04)):
    """Each opening is played with both colours, and is split unless one player takes both."""

    def draw(rng):
        kind = rng.choice(3, openings, p=[1 - sum(sweeps), *sweeps])
        outcome = np.array([[1, 1], [1, -1], [-1, 1]])[kind].ravel()
        a, clusters = np.arange(2 * openings) % 2, np.arange(2 * openings) // 2
        return cr.Matches(players=("0", "1"), a=a, b=1 - a, outcome=outcome, clusters=clusters)

    return World(np.array([1, -1]) * np.arctanh(sweeps[0] - sweeps[1]), draw)


def doubles(strengths, games, rng, names=NAMES):
    """Four players drawn at random play two against two."""
    four = rng.random((games, len(strengths))).argsort(axis=1)[:, :4]
    outcome = played(strengths[four] @ [1, 1, -1, -1], rng)
    return cr.Matches(players=names, a=four[:, :2], b=four[:, 2:], outcome=outcome)


def teams(games=400, per_cluster=None):
    def draw(rng):
        log = doubles(ABILITY, games, rng)
        return replace(log, clusters=np.arange(games) // per_cluster) if per_cluster else log

    return World(ABILITY, draw)


VOTES = {
    "Five grades, 80 prompts in both seats, 10 models": graded,
    "Soft votes, 80 prompts, 10 models": soft,
    "Soft votes, 80 independent ones for each of 9 models": partial(soft, clustered=False),
    "Weighted matches, 800 among 10 players": weighted_matches,
    "Weighted questions, 10 x 200 x 1": weighted_questions,
    "80 prompts crossed with 80 judges, 10 players": crossed,
    "Paired openings, 300 of which 90% are split": paired_openings,
    "Paired openings, 80 of which 90% are split": partial(paired_openings, 80),
    "Paired openings, 80 of which one side sweeps 3%": partial(paired_openings, 80, (0.03, 0)),
    "Doubles, 400 matches among 10 players": teams,
    "Doubles in 80 clusters, 10 players": partial(teams, per_cluster=5),
}
