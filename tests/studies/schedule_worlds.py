"""Fields in which the schedule keeps like with like, or in which a few players stand apart."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit, ndtri, stdtrit

import credrank as cr
from tests.studies.worlds import POOL, World, bradley_terry, outlier


def normal_field(players, spread=1.0):
    return spread * ndtri((np.arange(players) + 0.5) / players)


def log_of(players, a, b, won, **columns):
    names = tuple(f"p{place:03}" for place in range(players))
    return cr.Matches(players=names, a=a, b=b, outcome=np.where(won, 1, -1), **columns)


def scheduled(strengths, pairs):
    """`pairs` takes a generator to the two sides of each game. Seats are drawn by lot."""

    def draw(rng):
        a, b = rng.permuted(np.array(pairs(rng)), axis=0)
        return log_of(len(strengths), a, b, rng.random(len(a)) < expit(strengths[a] - strengths[b]))

    return World(strengths - strengths.mean(), draw)


def at_random(rng, players, games):
    a = rng.integers(players, size=games)
    return np.array([a, (a + rng.integers(1, players, size=games)) % players])


def divisions(gap, count=2, size=20, between=10, spread=0.5):
    """A double round robin in each division, and a few games between neighbouring ones."""
    strengths = np.concatenate([normal_field(size, spread) + gap * n for n in range(count)])
    inside = np.array(np.nonzero(~np.eye(size, dtype=bool)))

    def pairs(rng):
        cups = [
            rng.integers(size, size=(2, between)) + size * np.c_[[n, n + 1]]
            for n in range(count - 1)
        ]
        return np.hstack([*(inside + size * n for n in range(count)), *cups])

    return scheduled(strengths, pairs)


def neighbours(strengths, reach, games):
    """Each game is between players at most `reach` places apart."""

    def pairs(rng):
        a = rng.integers(len(strengths), size=games)
        b = a + rng.integers(1, reach + 1, size=games)
        return np.array([a, b])[:, b < len(strengths)]

    return scheduled(strengths, pairs)


def generations(players=60, step=0.1, spread=0.4):
    own = np.random.default_rng(0).normal(0, spread, players)
    return neighbours(step * np.arange(players) + own, 3, 20 * players)


def linked_questions(each=8, questions=100, gap=2.0):
    """An older and a newer set of models, each on its own questions; two models ran both."""
    rng = np.random.default_rng(0)
    own = normal_field(each, 0.4)
    abilities = np.r_[own - gap / 2, -0.2, 0.2, own + gap / 2]
    chances = expit(abilities[:, None] - rng.normal(0, 1.5, POOL))

    def draw(rng):
        picked = chances[:, rng.integers(POOL, size=2 * questions)]
        scores = (rng.random(picked.shape) < picked).astype(float)
        scores[:each, questions:] = scores[-each:, :questions] = np.nan
        return cr.Responses.from_array(scores)

    return World(bradley_terry(chances @ (1 - chances).T), draw)


def new_pairs(order, rounds):
    """Pair each player with the next that it has not met, if any is left."""
    met, pairs = {frozenset(pair) for a, b, _ in rounds for pair in zip(a, b, strict=True)}, []
    while order:
        first = order.pop(0)
        fresh = (at for at, other in enumerate(order) if frozenset((first, other)) not in met)
        pairs.append((first, order.pop(next(fresh, 0))))
    return np.array(pairs)


def by_standing(players, rounds, *, spread=1.0, gain=0.0, noise=0.01, rated=None):
    """Each round pairs neighbours in the standings.

    Those are the wins so far, as in a Swiss tournament, or with `gain` an Elo rating in log-odds.
    With `rated`, players arrive with a rating that has so much error and that the log lacks.
    """
    strengths = normal_field(players, spread)

    def draw(rng):
        standing, games = np.zeros(players), []
        if rated is not None:
            standing = strengths + rng.normal(0, rated, players)
        for _ in range(rounds):
            order = np.argsort(standing + rng.normal(0, noise, players))
            pairs = order.reshape(-1, 2) if gain else new_pairs(list(order), games)
            a, b = rng.permuted(pairs, axis=1).T
            won = rng.random(len(a)) < expit(strengths[a] - strengths[b])
            change = gain * (won - expit(standing[a] - standing[b])) if gain else won - 0.5
            standing[a] += change
            standing[b] -= change
            games.append((a, b, won))
        return log_of(players, *np.hstack(games))

    return World(strengths, draw)


def counted(world):
    return replace(world, draw=lambda rng: world.draw(rng).win_table())


def knockouts(players, cups):
    strengths = normal_field(players)

    def draw(rng):
        games = []
        for _ in range(cups):
            left = rng.permutation(players)
            while len(left) > 1:
                a, b = left.reshape(-1, 2).T
                won = rng.random(len(a)) < expit(strengths[a] - strengths[b])
                games.append((a, b, won))
                left = np.where(won, a, b)
        return log_of(players, *np.hstack(games))

    return World(strengths, draw)


def random_pairs(strengths, games_each):
    size = len(strengths)
    return scheduled(strengths, partial(at_random, players=size, games=size * games_each // 2))


def star(players=40, lead=4.0, games_each=30):
    """Player 0 is far above a close field."""
    return random_pairs(np.r_[lead, normal_field(players - 1, 0.5)], games_each)


def star_in_a_division():
    """One small log that has both a circuit and an outlier, player 0."""
    strengths = np.r_[4, np.linspace(-0.2, 0.2, 9)]
    pairs = np.tile(np.nonzero(np.kron(np.eye(2), 1 - np.eye(5))), 15)
    pairs = np.c_[pairs, np.tile([[1, 2, 3], [6, 7, 8]], 6)]
    log = scheduled(strengths, lambda _: pairs).draw(np.random.default_rng(0))
    return replace(log, players=("ash", "birch", *log.players[2:]))


matchmaking = partial(by_standing, gain=0.18, noise=0.1)
SCHEDULES = {
    "Two divisions of 20, 2 apart, 10 games between them": partial(divisions, 2.0),
    "The same schedule, level divisions": partial(divisions, 0.0),
    "The same gap, 100 games between them": partial(divisions, 2.0, between=100),
    "Ladder of 100, opponents within 5 places": partial(
        neighbours, normal_field(100, 1.5), 5, 1500
    ),
    "60 improving generations, opponents within 3": generations,
    "Two sets of 100 questions, linked by 2 of 18 models": linked_questions,
    "Swiss, 64 players, 10 rounds": partial(by_standing, 64, 10),
    "Swiss, 64 players, 30 rounds": partial(by_standing, 64, 30),
    "Matchmaking from a level start, 200 players, 40 games each": partial(matchmaking, 200, 40),
    "Matchmaking of rated arrivals, 200 players, 40 games each": partial(
        matchmaking, 200, 40, rated=0.3
    ),
    "Matchmaking from a level start, 100 players, 150 games each": partial(matchmaking, 100, 150),
    "Matchmaking of rated arrivals, 100 players, 150 games each": partial(
        matchmaking, 100, 150, rated=0.3
    ),
    "Matchmaking of rated arrivals, 60 players, 600 games each": partial(
        matchmaking, 60, 600, rated=0.3
    ),
    "The 200 rated arrivals, as a table of counts": lambda: counted(
        matchmaking(200, 40, rated=0.3)
    ),
    "Matchmaking from a level start, 10 players, 300 games each": partial(matchmaking, 10, 300),
    "5 knockouts of 64": partial(knockouts, 64, 5),
    "100 players, 4 games each": partial(random_pairs, normal_field(100), 4),
    "20 players with a spread of 0.3, 10 games each": partial(
        random_pairs, normal_field(20, 0.3), 10
    ),
    "20 equal players, 10 games each": partial(random_pairs, np.zeros(20), 10),
    "A star at +4 among 40, 30 games each": star,
    "One model far below the rest, 30 x 40 x 1": outlier,
}
# No constant of the model was chosen on these.
UNTUNED = {
    "Four divisions of 12, 1 apart, 8 games between each": partial(divisions, 1.0, 4, 12, 8, 0.7),
    "Ladder of 50 evenly spaced, opponents within 3 places": partial(
        neighbours, np.linspace(-3, 3, 50), 3, 1000
    ),
    "Swiss, 40 players with a spread of 1.5, 7 rounds": partial(by_standing, 40, 7, spread=1.5),
    "Rated arrivals, slow ratings and loose pairs, 120 players, 30 games each": partial(
        by_standing, 120, 30, spread=1.2, gain=0.08, noise=0.3, rated=0.4
    ),
    "A star at +3 among 15, 60 games each": partial(star, 15, 3.0, 60),
    "50 players with heavy tails, 30 games each": partial(
        random_pairs, 0.6 * stdtrit(2, (np.arange(50, 0, -1) - 0.5) / 50), 30
    ),
}
