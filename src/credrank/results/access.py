"""What other packages may ask of a ranking, beyond its public members."""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from credrank._display import level, listed
from credrank.inference import diagnostics
from credrank.model.design import Design

if TYPE_CHECKING:
    import xarray as xr

    from credrank.results.fit import Fit
    from credrank.results.ranking import Ranking


@overload
def design_of(ranking: Fit) -> Design: ...
@overload
def design_of(ranking: Ranking) -> Design | None: ...
def design_of(ranking: Ranking) -> Design | None:
    """Return the data, the terms and the family behind a ranking, as far as they are known."""
    return ranking._origin.design


def posterior_of(ranking: Ranking) -> xr.Dataset:
    """Return the draws of every parameter, to read and never to change."""
    return ranking._posterior


def sampler_of(fit: Fit) -> str:
    """Name the Markov chain sampler behind a fit, and its source."""
    versions = fit.provenance["versions"]
    if name := fit._run.sample_stats.attrs.get("sampler"):
        return f"{name} (credrank {versions['credrank']}, seed {fit.seed})"
    return f"the No-U-Turn sampler (nutpie {versions['nutpie']}, seed {fit.seed})"


def well_measured(ranking: Ranking) -> list[str]:
    """Name, best first, the players that their games place far more than the prior does."""
    return [ranking.players[at] for at in ranking._order if not ranking._barely_measured[at]]


def root_of(ranking: Ranking) -> Ranking:
    """Return the fit or the imported draws that `at` and `among` were called on."""
    return root_of(parent) if (parent := getattr(ranking, "_parent", None)) else ranking


def selection_of(ranking: Ranking) -> list[str]:
    """Say which categories and players the strengths are of, if there was a choice."""
    return list(ranking._selection)


def subject(ranking: Ranking) -> str:
    """Say in a few words what was ranked."""
    return ranking._subject


def verdict(ranking: Ranking, prob: float, *outsiders: object) -> list[str]:
    """Say who is best, and never without the warnings."""
    if (winner := ranking.winner(prob=prob)) is not None:
        finding = f"{winner!r} is clearly above every other player."
    else:
        contenders = ranking.best_set(prob=prob)
        finding = (
            f"No player is clearly above all others. At the {level(prob)} level, "
            f"{len(contenders):,} could be best: {listed(contenders, 3)}."
        )
    return [finding, *warning_lines(ranking, *outsiders)]


def players_in(reference: object) -> list[object]:
    """Return the player that a reference names, if it names one."""
    return [] if reference is None or reference == "mean" else [reference]


def warnings_with(ranking: Ranking, *outsiders: object) -> list[str]:
    """Return a ranking's warnings, and any about a reference or a baseline that it left out."""
    return list(dict.fromkeys([*ranking.warnings, *map(str, ranking._warnings_with(*outsiders))]))


def warning_lines(ranking: Ranking, *outsiders: object) -> list[str]:
    """Mark each warning as one, to stand among other sentences."""
    return [f"Warning: {warning}" for warning in warnings_with(ranking, *outsiders)]


def convergence_failures(ranking: Ranking) -> list[str]:
    """Return those of a ranking's warnings that are about its sampler."""
    return list(diagnostics.convergence_warnings(ranking.diagnostics(), ranking._remedies))
