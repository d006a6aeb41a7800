"""Held-out forecasts of credrank and its peers, on the dated splits of `Comparison.holdout`.

python -m benchmarks.forecasts football|tennis|volleyball [--blocks N] [--no-kickscore]

Every method learns from all matches before a block, and from none inside it.
"""

import argparse
import time
from collections import defaultdict
from contextlib import contextmanager

import numpy as np
import pandas as pd

import credrank as cr
from benchmarks import forecast_peers as peers
from benchmarks.common import markdown
from benchmarks.holdout import FOOTBALL
from credrank.comparison.forecasts import posterior_forecast
from credrank.comparison.held_out import SCORES, THREE_WAY_SCORES
from credrank.comparison.outcomes import Forecast, Outcomes
from credrank.comparison.settings import scores_ties, tie_rate
from credrank.comparison.splits import independent_groups, splits
from credrank.comparison.tuning import calibrate, log_tie_odds, tune
from credrank.inference.choices import resolved_design
from credrank.inference.run import run
from credrank.model.spec import Spec
from credrank.sequential.registry import UPDATERS
from credrank.sequential.runner import finish, start
from tests.studies.public_data import data_file

FOLDS = 5
DYNAMIC, STATIC = "credrank, dynamic", "credrank, static"


class Contest:
    """One log's split, with each method's losses by match and its CPU seconds."""

    def __init__(self, data, **model):
        self.data, self.model = data, model
        self.parts = list(splits(data, "date", FOLDS, 0))
        self.losses = defaultdict(lambda: np.zeros((3, len(data))))
        self.seconds, self.settings = defaultdict(float), {}

    @contextmanager
    def clock(self, method):
        before = time.process_time()
        yield
        self.seconds[method] += time.process_time() - before

    def record(self, method, test, forecast, places=slice(None)):
        """Keep the log loss and the accuracy of decisive matches, and the log loss of all."""
        outcome = self.data.outcome[test]
        lead = forecast.lead[places] * outcome
        losses = self.losses[method]
        losses[:2, test] = [
            SCORES[name](lead) * (outcome != 0) for name in ("log_loss", "accuracy")
        ]
        if scores_ties(self.data):
            each = THREE_WAY_SCORES["three_way_log_loss"](forecast.chances[:, places])
            losses[2, test] = np.choose(1 - outcome, each)

    def posterior(self, method, **model):
        spec = Spec(**self.model, **model)
        for training, test in self.parts:
            part = self.data.take(training)
            with self.clock(method):
                refit = run(part, spec, features=None, seed=0, progress=False)
                rows = Outcomes(self.data, refit.design, test)
                forecast = posterior_forecast(refit, rows, tie_rate(part) * scores_ties(part))
            self.record(method, test, forecast, rows.places)
        self.settings[method] = f"period={refit.design.spec.period}" if spec.dynamic else ""

    def updater(self, name):
        def train(part, entries):
            finish(updaters := start(part, entries), progress=False)
            return updaters

        method = f"{UPDATERS[name].label}, tuned"
        for training, test in self.parts:
            part = self.data.take(training)
            design = resolved_design(part, Spec(**self.model))
            with self.clock(method):
                tuned = tune(part, {name: {}}, design, train, by="date", folds=FOLDS, seed=0)[name]
                forecast = tuned.forecast(rows := Outcomes(self.data, design, test))
            self.record(method, test, forecast, rows.places)
        self.settings[method] = _spelled(tuned.chosen)

    def peer(self, method, kind, **settings):
        """Score a peer's own forecasts."""
        with self.clock(method):
            found = list(self._walk(kind(self.data, **settings), self.parts))
        for (_, test), forecast in zip(self.parts, found, strict=True):
            self.record(method, test, forecast)
        self.settings[method] = _spelled(settings)

    def tuned_peer(self, method, kind, grid, blocks=FOLDS):
        """Choose settings and rescale as for the updaters, at the end of the first training."""
        data, first = self.data, self.parts[0][0]
        inner = [(first[a], first[b]) for a, b in splits(data.take(first), "date", FOLDS, 0)]
        inner, tried = inner[-blocks:], []
        held = np.concatenate([test for _, test in inner])
        wins, ties, losses = (1.0 * (data.outcome[held] == each) for each in (1, 0, -1))
        seated = np.ones(len(data)) if data.neutral is None else 1.0 * ~data.neutral
        terms = seated[:, None][:, : int(self.model.get("order_effect", False))]
        with self.clock(method):
            for settings in grid:
                peer = kind(data, **settings)
                lead = np.concatenate([each.lead for each in self._walk(peer, inner)])
                tried.append((*calibrate(lead, terms[held], wins, losses), lead, peer, settings))
            _, coefficients, lead, peer, settings = min(tried, key=lambda each: each[0])
            odds = log_tie_odds(np.c_[lead, terms[held]] @ coefficients, ties, wins + losses)
            for (_, test), own in zip(self.parts, self._walk(peer, self.parts), strict=True):
                lead = np.c_[own.lead, terms[test]] @ coefficients
                self.record(method, test, Forecast.davidson(lead, odds))
        self.settings[method] = _spelled(settings)

    def _walk(self, peer, parts):
        for training, test in parts:
            new = np.setdiff1d(training, peer.seen)
            peer.learn(new[np.argsort(self.data.dates[new], kind="stable")])
            peer.seen = training
            yield peer.forecast(test)

    def table(self):
        """Set each method against credrank's dynamic fit if it ran, or else its static one."""
        reference = DYNAMIC if DYNAMIC in self.losses else STATIC
        groups, rows = independent_groups(self.data, "date"), []
        held = np.isin(range(len(self.data)), np.concatenate([test for _, test in self.parts]))
        decisive = held & (self.data.outcome != 0)

        def cell(method, score, games):
            own, ours = (self.losses[each][score] * games for each in (method, reference))
            sums = (np.bincount(groups.labels, each) for each in (own - ours, games))
            gap = f" ({(own - ours).sum() / games.sum():+.4f} ± {groups.standard_error(*sums):.4f})"
            return f"{own.sum() / games.sum():.4f}" + gap * (method != reference)

        for method in sorted(self.losses, key=lambda method: self.losses[method][0] @ held):
            row = {"Method": method, "Log loss": cell(method, 0, decisive)}
            if scores_ties(self.data):
                row["Three-way log loss"] = cell(method, 2, held)
            row["Accuracy"] = f"{self.losses[method][1] @ held / decisive.sum():.1%}"
            row["CPU seconds"] = f"{self.seconds[method]:.1f}"
            rows.append(row | {"Settings": self.settings[method]})
        size = f"{held.sum():,} matches held out, of which {decisive.sum():,} are decisive."
        return f"{size}\n\n{markdown(pd.DataFrame(rows))}"


def _spelled(settings):
    return ", ".join(f"{k}={v if isinstance(v, str) else f'{v:.3g}'}" for k, v in settings.items())


def ours(contest, *, dynamic):
    data = contest.data
    warm = Contest(data.take(np.argsort(data.dates, kind="stable")[-400:]), **contest.model)
    warm.parts = warm.parts[-1:]  # loads the kernels, which is not timed
    for each in (warm, contest):
        if dynamic:
            each.posterior(DYNAMIC, dynamic=True)
        each.posterior(STATIC, dynamic=False)
        for name in UPDATERS:
            each.updater(name)


def football():
    columns = {key: value for key, value in FOOTBALL.items() if key != "order_effect"}
    return Contest(cr.read(data_file("international-football.csv"), **columns), order_effect=True)


def football_peers(contest):
    grid = [{"w2": each} for each in (1, 3, 10)]
    contest.tuned_peer("Whole-History Rating, tuned", peers.WholeHistory, grid, blocks=3)


def kickscore(contest):
    settings = peers.Kickscore.settings(contest.data.take(contest.parts[0][0]))
    contest.peer("kickscore", peers.Kickscore, **settings)


def volleyball():
    sides = {"winner": ["w_player1", "w_player2"], "loser": ["l_player1", "l_player2"]}
    # One match lists a player on both sides.
    path = data_file("beach-volleyball.csv")
    return Contest(cr.read(path, date="date", drop_missing=True, **sides))


def volleyball_peers(contest):
    grid = [
        {"sigma": sigma, "tau": tau} for sigma in (25 / 6, 25 / 3) for tau in (25 / 300, 25 / 50)
    ]
    for method, kind in (("trueskill package", peers.TrueSkill), ("OpenSkill", peers.OpenSkill)):
        contest.peer(method, kind)
        contest.tuned_peer(f"{method}, tuned", kind, grid)


def tennis():
    return Contest(cr.read(data_file("tennis-1968-2007.csv.gz")))


def tennis_peers(contest):
    grid = [{"w2": each} for each in (5, 15, 45)]
    contest.tuned_peer("Whole-History Rating, tuned", peers.WholeHistory, grid, blocks=3)


SETS = {
    "football": (football, football_peers),
    "tennis": (tennis, tennis_peers),
    "volleyball": (volleyball, volleyball_peers),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("name", choices=SETS)
    parser.add_argument("--blocks", type=int, default=FOLDS, help="score only the first so many")
    parser.add_argument("--no-kickscore", action="store_true", help="leave out the slowest peer")
    options = parser.parse_args()
    make, others = SETS[options.name]
    contest = make()
    contest.parts = contest.parts[: options.blocks]
    ours(contest, dynamic=options.name != "volleyball")  # the volleyball is of one season
    others(contest)
    if options.name == "football" and not options.no_kickscore:
        kickscore(contest)
    print(contest.table())


if __name__ == "__main__":
    main()
