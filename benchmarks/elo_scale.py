"""Chatbot Arena on the Elo scale: what the treatment of ties and the choice of anchor do.

Usage: python -m benchmarks.elo_scale
"""

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_expit

import credrank as cr
from benchmarks.common import markdown
from tests.studies.public_data import data_file


def arena_ratings(votes: pd.DataFrame) -> pd.Series:
    """An arena's method, without credrank: maximum likelihood, with a tie as half a win."""
    sides, names = pd.factorize(pd.concat([votes["model_a"], votes["model_b"]]))
    a, b = sides.reshape(2, -1)
    share = votes["winner"].map({"model_a": 1.0, "model_b": 0.0}).fillna(0.5).to_numpy()

    def loss(strengths):
        lead = strengths[a] - strengths[b]
        return -(share @ log_expit(lead) + (1 - share) @ log_expit(-lead))

    return pd.Series(minimize(loss, np.zeros(len(names))).x * 400 / np.log(10), names)


def ratings(fit, reference="mean") -> pd.Series:
    return fit.summary(reference=reference, scale="elo", origin=1000)["mean"]


def main() -> None:
    path = data_file("chatbot-arena.json")
    votes, data = pd.read_json(path, lines=True), cr.read(path)
    fits = {ties: cr.fit(data, ties=ties) for ties in ("davidson", "drop", "half")}
    arena = arena_ratings(votes)
    boards = {f'`ties="{ties}"`': ratings(fit) for ties, fit in fits.items()}
    rows = [
        (name, f"{np.ptp(board):.0f}", f"{board.corr(arena, method='spearman'):.3f}")
        for name, board in (boards | {"Maximum likelihood": arena}).items()
    ]
    print(f"{len(votes):,} votes, {votes['winner'].str.startswith('tie').mean():.0%} ties\n")
    print(markdown(pd.DataFrame(rows, columns=["Fit", "Span", "Spearman with the last"])))

    after = fits["davidson"]
    newcomer, *others = ratings(after).index
    before = cr.fit(data.select(players=others), ties="davidson")
    print(f"\nWhen {newcomer} joins, the others move on average by:")
    for reference in ("mean", before.summary()["games"].idxmax()):
        moved = (ratings(after, reference) - ratings(before, reference)).dropna()
        moved = moved.drop(reference, errors="ignore").abs()
        print(f"{moved.mean():.1f} points (at most {moved.max():.1f}) from {reference}")


if __name__ == "__main__":
    main()
