"""Other rating packages behind one interface: `learn` more rows of a log, and `forecast` others."""

import numpy as np
from scipy.special import log_ndtr, logit

import credrank as cr
from credrank.comparison.outcomes import Forecast

POINTS = 400 / np.log(10)
LOGIT_PER_PROBIT = 1.702


class Peer:
    seen = ()

    def __init__(self, data):
        self.data, self.lineups = data, data.lineups
        self.days = (data.dates - data.dates.min()) // np.timedelta64(1, "D")

    def sides(self, row):
        return [[int(player) for player in side[row]] for side in self.lineups]


class TrueSkill(Peer):
    """For teams that never draw."""

    def __init__(self, data, **settings):
        import trueskill

        super().__init__(data)
        self.model = trueskill.TrueSkill(draw_probability=0, **settings)
        self.beliefs = [self.model.create_rating() for _ in data.players]

    def teams(self, row):
        return [[self.beliefs[player] for player in side] for side in self.sides(row)]

    def learn(self, rows):
        for row in rows:
            won = int(self.data.outcome[row] > 0)
            rated = self.model.rate(self.teams(row), ranks=[1 - won, won])
            for side, team in zip(self.sides(row), rated, strict=True):
                for player, belief in zip(side, team, strict=True):
                    self.beliefs[player] = belief

    def forecast(self, rows):
        # The package has no forecast of its own; this is the one that its model implies.
        mu, sigma = np.array(list(map(tuple, self.beliefs))).T
        a, b = (side[rows] for side in self.lineups)
        variance = (self.model.beta**2 + sigma[np.hstack([a, b])] ** 2).sum(axis=1)
        z = (mu[a] - mu[b]).sum(axis=1) / np.sqrt(variance)
        return Forecast(log_ndtr(z) - log_ndtr(-z))


class OpenSkill(TrueSkill):
    """Its Plackett-Luce model."""

    def __init__(self, data, **settings):
        from openskill.models import PlackettLuce

        Peer.__init__(self, data)
        self.model = PlackettLuce(**settings)
        self.beliefs = [self.model.rating() for _ in data.players]

    def forecast(self, rows):
        return Forecast(logit([self.model.predict_win(self.teams(row))[0] for row in rows]))


class WholeHistory(Peer):
    """Any home side gets a handicap from the mean home score of the first matches learned."""

    def __init__(self, data, w2):
        import whr

        super().__init__(data)
        self.model, self.handicap = whr.Base(w2=w2), None

    def learn(self, rows):
        data, cold = self.data, self.handicap is None
        neutral = np.ones(len(data), bool) if data.neutral is None else data.neutral
        if cold:
            at_home = data.outcome[rows][~neutral[rows]]
            self.handicap = POINTS * logit((1 + at_home.sum() / max(len(at_home), 1)) / 2)
        for row in rows:
            sides, result = (str(data.a[row]), str(data.b[row])), "DBW"[data.outcome[row]]
            handicap = 0.0 if neutral[row] else self.handicap
            self.model.create_game(*sides, result, int(self.days[row]), handicap)
        self.model.iterate(20 if cold else 8)

    def forecast(self, rows):
        rating = np.zeros(len(self.data.players))
        for player in np.union1d(self.data.a[self.seen], self.data.b[self.seen]):
            rating[player] = self.model.ratings_for_player(str(player))[-1][1]
        # On tennis the package's Newton steps run away for a few players, who then count as new.
        rating[~(np.abs(rating) < 10 * POINTS)] = 0
        return Forecast((rating[self.data.a[rows]] - rating[self.data.b[rows]]) / POINTS)


class Kickscore(Peer):
    """A constant plus an exponential kernel for each team, and a constant for playing at home."""

    def __init__(self, data, level, form, years, margin):
        import kickscore

        super().__init__(data)
        self.model, kernel = kickscore.TernaryModel(margin=margin), kickscore.kernel
        for player in range(len(data.players)):
            own = kernel.Constant(level**2) + kernel.Exponential(form**2, years)
            self.model.add_item(str(player), own)
        self.model.add_item("home", kernel.Constant(1.0))

    @staticmethod
    def settings(part):
        """It learns none itself, so take those of the same model as credrank learns them."""
        fit = cr.fit(part, dynamic=True, order_effect=True, ties="ordinal", progress=False)
        level, form, years, step = (
            float(fit.idata.posterior[name].median())
            for name in ("scale", "form_spread", "form_memory", "log_threshold_step")
        )
        in_logits = {"level": level, "form": form, "margin": np.exp(step)}
        return {name: each / LOGIT_PER_PROBIT for name, each in in_logits.items()} | {
            "years": years
        }

    def teams(self, row):
        data = self.data
        return [str(data.a[row]), *["home"] * (not data.neutral[row])], [str(data.b[row])]

    def learn(self, rows):
        for row in rows:
            outcome = self.data.outcome[row]
            winner_first = self.teams(row)[:: -1 if outcome < 0 else 1]
            self.model.observe(*winner_first, t=self.days[row] / 365.25, tie=bool(outcome == 0))
        self.model.fit(tol=0.01, max_iter=6 if len(self.seen) else 20)

    def forecast(self, rows):
        said = [self.model.probabilities(*self.teams(r), t=self.days[r] / 365.25) for r in rows]
        chances = np.array(said).T
        return Forecast(np.log(chances[0] / chances[2]), chances)
