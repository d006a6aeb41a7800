"""How often final points lie inside the 90% intervals that `simulate` gives at halfway."""

import numpy as np
import pandas as pd

import credrank as cr
from benchmarks.calibration import percent
from benchmarks.common import markdown, timed
from tests.studies.real_priors import brazilian_seasons
from tests.studies.seasons import from_halfway, simulated

REPEATS = 60


def main():
    rng, real = np.random.default_rng(5), brazilian_seasons()
    leagues = {
        f"{len(real)} Brazilian seasons": real,
        "Simulated, steady": [simulated(rng) for _ in range(REPEATS)],
        "Simulated, strengths move by 0.3 at halfway": [
            simulated(rng, shock=0.3) for _ in range(REPEATS)
        ],
    }
    rows = []
    for name, seasons in leagues.items():
        held, variances, errors = np.transpose([from_halfway(each, chains=2) for each in seasons])
        spreads = {"Forecast spread": variances, "Real error": errors}
        rows.append(
            {"League": name, "Held": percent(held)}
            | {key: f"{each.mean() ** 0.5:.1f}" for key, each in spreads.items()}
        )
    print(markdown(pd.DataFrame(rows)))
    fit, fixtures = cr.fit(real[-1]), real[-1][["a", "b"]]
    joint, single = (timed(each, fixtures, repeats=5)[0] for each in (fit.simulate, fit.predict))
    print(f"\n380 fixtures take {joint / single:.1f} times as long as predict.")


if __name__ == "__main__":
    main()
