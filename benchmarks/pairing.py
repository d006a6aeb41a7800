"""How many games next_matches saves against random pairs, on simulated players.

Each round's posterior is the normal approximation at the mode, with the true prior.
"""

import numpy as np
import pandas as pd

from benchmarks.common import markdown
from tests.studies.pairing import rank_errors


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
