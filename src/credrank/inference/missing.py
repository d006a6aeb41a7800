"""Unanswered questions, which are left out and so may flatter the players that have them."""

from collections.abc import Iterator

import numpy as np

from credrank._display import listed
from credrank._options import flag
from credrank.data import Responses

_MOST_NAMED = 5


def uneven_gaps(data: Responses, *, by_category: bool = False) -> Iterator[str]:
    """Warn where it matters whether unanswered questions are left out or count as wrong.

    Gaps that all players have in equal number leave the order of their accuracies as it is. So
    only a player's shortfall from the fullest record counts. It matters once it would cost half
    the standard error of an accuracy of 50%. With `by_category`, the summary's accuracy is an
    average over categories, and so differs from the one given here.
    """
    if data.better:
        yield from _uneven_means(data)
        return
    answered, accuracy = data._answered.to_numpy(), data.accuracy.fillna(0).to_numpy()
    fullest, asked = answered.max(), len(data.questions)
    cost = accuracy * (1 - answered / fullest)
    flattered = [
        each for each in np.argsort(-cost, kind="stable") if cost[each] > 0.25 / fullest**0.5
    ]
    if not flattered:
        return
    kind = "unweighted " * by_category
    named = [
        f"{data.players[each]!r} answered {answered[each]:,} of {asked:,} questions, and its "
        f"{kind}accuracy of {accuracy[each]:.1%} would be "
        f"{accuracy[each] * answered[each] / asked:.1%} "
        "with the rest as wrong"
        if place == 0
        else f"{data.players[each]!r} answered {answered[each]:,} ({accuracy[each]:.1%} would be "
        f"{accuracy[each] * answered[each] / asked:.1%})"
        for place, each in enumerate(flattered[:_MOST_NAMED])
    ]
    if rest := len(flattered) - len(named):
        named.append(f"and likewise {rest:,} more")
    yield (
        f"Answers are missing unevenly, and the ranking leaves them out: {'; '.join(named)}. If "
        f"they are failures, such as errors or timeouts, give {flag('missing', 'wrong')}."
    )


def _uneven_means(data: Responses) -> Iterator[str]:
    """Apply the same rule to scores on any scale, as if each player won half of its games."""
    answered = data._answered[data._answered > 0].sort_values(kind="stable")
    fullest = answered.max()
    if len(short := answered[0.5 * (1 - answered / fullest) > 0.25 / fullest**0.5]):
        yield (
            "Scores are missing unevenly, and the ranking leaves them out. The means of "
            f"{listed(short.index, _MOST_NAMED)} cover as few as {short.iloc[0]:,} of the "
            f"{len(data.questions):,} questions. If the gaps are failures, such as timeouts, "
            f"{flag('missing', 'wrong')} gives them the worst score in the data."
        )
