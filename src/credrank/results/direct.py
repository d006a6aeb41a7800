"""A pair's direct record, and whether it tells the same story as the whole field."""

from typing import Any

from credrank.data import Data, has_teams
from credrank.data.head_to_head import head_to_head
from credrank.uncertainty.paired import paired_estimate

_ENOUGH_GAMES = 20
_LEANS, _LEVEL, _CLEAR = 0.9, 0.6, 0.975


class DisagreementWarning(UserWarning):
    """The field's view of two players differs from their record against each other."""


def direct_record(data: Data, first: int, second: int, p_field: float) -> dict[str, Any]:
    """Return the first's wins, ties and losses, and whether they disagree with the field."""
    pair = head_to_head(data, first, second)
    wins, ties, losses = pair.record
    disagrees = False
    telling = wins + losses >= _ENOUGH_GAMES and not has_teams(data)  # else it is the partners' too
    if telling and (pair.clusters is None or pair.clusters.any()):
        p_direct = paired_estimate(pair.first, pair.second, pair.times, pair.clusters).p_positive
        disagrees = any(
            (field >= _LEANS and direct <= _LEVEL) or (direct >= _CLEAR and field <= 0.5)
            for field, direct in ((p_field, p_direct), (1 - p_field, 1 - p_direct))
        )
    return {"wins": wins, "ties": ties, "losses": losses, "disagrees": disagrees}


def disagreement(data: Data, first: int, second: int, contrast: dict[str, Any]) -> str:
    """Say how the two views differ."""
    return (
        f"Through the whole field, {data.players[first]!r} is above {data.players[second]!r} with "
        f"probability {contrast['prob_better']:.2f}, but head to head it won "
        f"{contrast['wins']:,.0f} {data.unit}s and lost {contrast['losses']:,.0f}. The other "
        "players make the difference; credrank.diff compares the two alone."
    )
