"""The sequential updaters and their comparison with the posterior, on any source."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from credrank._keywords import check_keywords, keywords_of
from credrank.api.fitting import UPDATER_HINT, as_ranking, fit
from credrank.data.limits import MAX_COMPARED_GAMES
from credrank.errors import InputError
from credrank.readers.options import KEYWORDS

if TYPE_CHECKING:
    from credrank.comparison.result import Comparison
    from credrank.sequential.ratings import Ratings


@check_keywords(KEYWORDS)
def elo(
    source: Any,
    *,
    K: float = 32.0,
    initial_rating: float | Mapping[str, float] = 1500.0,
    tie_handling: str | None = None,
    seed: int | None = 0,
    progress: bool | None = None,
    **read_keywords: Any,
) -> "Ratings":
    """Rate players by Elo, in base 10 on a scale of 400.

    Matches run in date order, else as given. Responses run trial by trial and question by
    question, and in each pair the higher score wins. A team's rating is the sum of its players',
    a soft vote is its share of a win, and a weight scales the update. Grades are not used.

    Parameters
    ----------
    source : Responses, Matches, WinTable, path, DataFrame or array
        The data, or anything that `credrank.read` takes.
    K : float
        The most that one game can move a rating.
    initial_rating : float or mapping
        Everyone's first rating, or that of some players by name; the rest get the default.
    tie_handling : {"skip", "draw", "correct_draw_only"}, optional
        Drop ties, score them as draws, or drop only those in which both were wrong. The default
        is "correct_draw_only" on responses and "draw" on matches.
    seed : int or None
        Draws an order where the data has none: a win table, or successes out of trials. None
        draws a seed, which `Ratings.seed` records.
    progress : bool, optional
        Show a bar on standard error for long work. By default, in a terminal or a notebook.
    **read_keywords
        Passed to `credrank.read`, such as the column roles.

    Returns
    -------
    Ratings
    """
    settings = {"K": K, "initial_rating": initial_rating, "tie_handling": tie_handling}
    return _rate("elo", source, read_keywords, settings, seed, progress)


@check_keywords(KEYWORDS)
def trueskill(
    source: Any,
    *,
    mu_initial: float | Mapping[str, float] = 25.0,
    sigma_initial: float | Mapping[str, float] = 25 / 3,
    beta: float = 25 / 6,
    tau: float = 25 / 300,
    draw_probability: float | None = None,
    draw_margin: float | None = None,
    tie_handling: str | None = None,
    seed: int | None = 0,
    progress: bool | None = None,
    **read_keywords: Any,
) -> "Ratings":
    """Rate players by TrueSkill. The rating is mu, and `sd` is sigma.

    Parameters
    ----------
    source, seed, progress, **read_keywords
        As in `elo`.
    mu_initial, sigma_initial : float or mapping
        The mean and standard deviation of the skills at the start, for all or by name.
    beta : float
        The standard deviation of one performance about the skill.
    tau : float
        Variances grow by its square: both players' before each match, or everyone's after each
        whole trial of responses.
    draw_probability : float, optional
        How often two equal, known players draw. The default is 0.1 on matches, and 0 on
        responses or where ties are skipped. A drawn match at 0 is an error.
    draw_margin : float, optional
        Instead of `draw_probability`, the gap in performance under which a game is drawn.
    tie_handling : {"skip", "draw", "correct_draw_only"}, optional
        As in `elo`, but the default on responses is "skip".

    Returns
    -------
    Ratings
    """
    beliefs = {"mu_initial": mu_initial, "sigma_initial": sigma_initial, "beta": beta, "tau": tau}
    draws = {"draw_probability": draw_probability, "draw_margin": draw_margin}
    settings = {**beliefs, **draws, "tie_handling": tie_handling}
    return _rate("trueskill", source, read_keywords, settings, seed, progress)


@check_keywords(KEYWORDS)
def glicko(
    source: Any,
    *,
    initial_rating: float | Mapping[str, float] = 1500.0,
    initial_rd: float | Mapping[str, float] = 350.0,
    c: float = 0.0,
    rd_max: float = 350.0,
    period: int | str = 1,
    tie_handling: str | None = None,
    seed: int | None = 0,
    progress: bool | None = None,
    **read_keywords: Any,
) -> "Ratings":
    """Rate players by Glicko. `sd` is the rating deviation, RD.

    Parameters
    ----------
    source, initial_rating, tie_handling, seed, progress, **read_keywords
        As in `elo`.
    initial_rd : float or mapping
        The RD at the start, for all or by name.
    c : float
        The square of every RD grows by its square at the start of each period.
    rd_max : float
        The most that an RD may be.
    period : int or {"day", "week", "month", "year"}
        The rating period, in which everyone updates from the state before it: a number of
        matches, or of questions of a trial; or, for matches with dates, a calendar unit.

    Returns
    -------
    Ratings
    """
    beliefs = {"initial_rating": initial_rating, "initial_rd": initial_rd, "rd_max": rd_max}
    settings = {**beliefs, "c": c, "period": period, "tie_handling": tie_handling}
    return _rate("glicko", source, read_keywords, settings, seed, progress)


@check_keywords(KEYWORDS)
def glicko2(
    source: Any,
    *,
    initial_rating: float | Mapping[str, float] = 1500.0,
    initial_rd: float | Mapping[str, float] = 350.0,
    initial_volatility: float | Mapping[str, float] = 0.06,
    tau: float = 0.5,
    rd_max: float = 350.0,
    period: int | str | None = None,
    tie_handling: str | None = None,
    seed: int | None = 0,
    progress: bool | None = None,
    **read_keywords: Any,
) -> "Ratings":
    """Rate players by Glicko-2. `sd` is the rating deviation, RD.

    Parameters
    ----------
    source, initial_rating, initial_rd, rd_max, tie_handling, seed, progress, **read_keywords
        As in `glicko`.
    initial_volatility : float or mapping
        How far a strength moves in a period at the start, in log-odds, for all or by name.
    tau : float
        How freely the volatilities change.
    period : int or {"day", "week", "month", "year"}, optional
        As in `glicko`. By default, a period gives the average player about ten games.

    Returns
    -------
    Ratings
    """
    beliefs = {"initial_rating": initial_rating, "initial_rd": initial_rd, "rd_max": rd_max}
    change = {"initial_volatility": initial_volatility, "tau": tau, "period": period}
    settings = {**beliefs, **change, "tie_handling": tie_handling}
    return _rate("glicko2", source, read_keywords, settings, seed, progress)


@check_keywords(keywords_of(fit), UPDATER_HINT)
def compare(
    source: Any,
    *,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    include: Sequence[str] | str | None = None,
    tie_handling: str | None = None,
    max_games: int = MAX_COMPARED_GAMES,
    progress: bool | None = None,
    **fit_keywords: Any,
) -> "Comparison":
    """Set the posterior beside Elo, TrueSkill and Glicko, from the same games, on one scale.

    Parameters
    ----------
    source : Fit, Ranking, a saved fit's path, or anything that `credrank.fit` takes
        Data is fitted first. A mapping of names to fits of the same data sets them side by side.
    settings : mapping, optional
        Keywords for the updaters, such as ``{"elo": {"K": 4}, "glicko": {"period": "month"}}``.
    include : str or sequence of str, optional
        Further updaters to run: "glicko2". Naming one in `settings` includes it too.
    tie_handling : {"skip", "draw", "correct_draw_only"}, optional
        A tie policy for all updaters. By default they get the games that the posterior used.
    max_games : int
        Refuse data with more games than this, since the updaters play them one by one.
    progress : bool, optional
        As in `credrank.fit`.
    **fit_keywords
        Passed to `credrank.fit`, such as `seed` or the column roles.

    Returns
    -------
    Comparison
    """
    from credrank.comparison.result import Comparison
    from credrank.comparison.rivals import named_fits
    from credrank.comparison.settings import asked_settings
    from credrank.comparison.workload import check_workload
    from credrank.results.ranking import Ranking
    from credrank.sequential.registry import UPDATERS

    asked = asked_settings(settings, tie_handling, include)  # before the wait for a fit
    fits = None
    if isinstance(source, list | tuple) and any(isinstance(each, Ranking) for each in source):
        raise InputError("Give each fit a name, as in compare({'home': one, 'plain': other}).")
    if isinstance(source, Mapping) and any(isinstance(each, Ranking) for each in source.values()):
        source, *_ = (fits := named_fits(source, UPDATERS)).values()
    fitted = as_ranking(
        source, progress, fit_keywords, partial(check_workload, max_games=max_games)
    )
    return Comparison(fitted, settings=asked, max_games=max_games, progress=progress, fits=fits)


def _rate(
    name: str,
    source: Any,
    read_keywords: Mapping[str, Any],
    settings: Mapping[str, Any],
    seed: int | None,
    progress: bool | None,
) -> "Ratings":
    from credrank.readers.source import read
    from credrank.sequential.labelled import rate

    return rate(read(source, **read_keywords), {name: settings}, seed=seed, progress=progress)[name]
