"""The default fit on tiers, few clusters, seats and change; and its prior on real forecasts."""

import argparse
import sys

import numpy as np
import pandas as pd

import credrank as cr
from benchmarks.calibration import percent
from benchmarks.common import markdown
from tests.studies import real_priors
from tests.studies.choice_worlds import CHOICES
from tests.studies.cluster_worlds import FEW_CLUSTERS, half_width, jackknife
from tests.studies.coverage import holds
from tests.studies.schedule_worlds import SCHEDULES, UNTUNED

SAMPLING = {"chains": 1, "draws": 1000, "tune": 250, "progress": False}


def fits(world, repeats, **options):
    for repeat in range(repeats):
        data = world.draw(np.random.default_rng([4, repeat]))
        yield cr.fit(data, seed=repeat, **SAMPLING, **options)


def scored(fit, world):
    draws = fit.draws().to_numpy()
    held, widths = holds(draws, world.truth)
    squares = (draws.mean(axis=0) - world.truth) ** 2
    return {"held": held.mean(), "first": held[0], "squares": squares.mean(), "widths": widths}


def schedules(world, repeats):
    new = pd.DataFrame(
        scored(fit, world) | {"divergences": fit.diagnostics()["divergences"]}
        for fit in fits(world, repeats)
    )
    old = pd.DataFrame(scored(f, world) for f in fits(world, repeats // 5, spec="exchangeable"))
    return {
        "Strengths": percent(new.held),
        "First player": percent(new["first"]),
        "Error": f"{new.squares.mean() ** 0.5:.2f}",
        "Exchangeable: strengths": percent(old.held),
        "Exchangeable: error": f"{old.squares.mean() ** 0.5:.2f}",
        "Divergences": new.divergences.sum(),
    }


def clusters(world, repeats):
    rows = []
    for fit in fits(world, repeats):
        own, (without, whole) = scored(fit, world), jackknife(fit.data)
        half = half_width(without)
        peer = np.mean(np.abs(whole - world.truth) <= half)
        rows.append((own["held"], peer, np.median(own["widths"] / half / 2)))
    held, peer, ratios = np.transpose(rows)
    return {
        "Strengths": percent(held),
        "Jackknife": percent(peer),
        "Width over the jackknife's": f"{ratios.mean():.2f}",
    }


def choices(world, repeats):
    rows = pd.DataFrame(
        {
            "Strengths": scored(fit, world)["held"],
            "Order effect": fit.spec.order_effect,
            "Dynamic": fit.spec.dynamic,
            "Grades left out": bool(fit.design.choices["ties"]),
            "Clustered": fit.data.clusters is not None,
            "Circuits": fit.design.circuits.size > 0,
            "An outlier": any("Far outside" in note for note in fit.notes),
            "Misfit": any(note.code == "misfit" for note in fit.context.warnings),
        }
        for fit in fits(world, repeats)
    )
    return {"Strengths": percent(rows.pop("Strengths"))} | {
        name: f"{100 * share:.0f}" for name, share in rows.mean().items()
    }


GROUPS = {
    "schedules": (SCHEDULES | UNTUNED, schedules),
    "clusters": (FEW_CLUSTERS, clusters),
    "choices": (CHOICES, choices),
}


def real():
    for name, spec in {"Default": None, "Exchangeable": "exchangeable"}.items():
        loss, seen, forecast, won = real_priors.tennis(spec)
        seasons = real_priors.brazil(spec)
        print(
            f"{name}. Tennis: log loss {loss:.4f}, or {seen:.4f} without newcomers; the higher "
            f"level is given {forecast:.1%} and wins {won:.1%}. Brazil: {seasons.mean():+.4f} "
            f"against equal teams, and worse in {(seasons > 0).sum()} of {len(seasons)} seasons.",
            real_priors.springall(spec).effects().round(3).to_string(),
            sep="\n",
        )
    data = real_priors.data_file("swebench-verified.jsonl")
    first, *others = (cr.fit(data, seed=seed).summary()["tier"].sort_index() for seed in range(11))
    print(
        "SWE-bench Verified, tiers changed by 10 other seeds:",
        [int((first != each).sum()) for each in others],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--only", default="", help="run the worlds whose name holds this text")
    parser.add_argument("--groups", nargs="+", choices=[*GROUPS, "real"], default=[*GROUPS, "real"])
    arguments = parser.parse_args()
    for worlds, row_of in (GROUPS[group] for group in arguments.groups if group != "real"):
        rows = []
        for name in (name for name in worlds if arguments.only in name):
            rows.append({"World": name} | row_of(worlds[name](), arguments.repeats))
            print(*rows[-1].values(), sep=" | ", file=sys.stderr, flush=True)
        print(markdown(pd.DataFrame(rows)), end="\n\n")
    if "real" in arguments.groups:
        real()


if __name__ == "__main__":
    main()
