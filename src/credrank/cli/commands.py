"""The subcommands that need a fit."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from credrank import api
from credrank._files import check_destination
from credrank._scale import Scale, players_in
from credrank.api.fitting import is_saved_fit, read_and_fit
from credrank.api.reports import REPORT
from credrank.cli import listings, terminal
from credrank.cli.arguments import FIT_FLAGS
from credrank.cli.screen import show, show_table, tell, warn_once, write_figure
from credrank.cli.selection import Selection
from credrank.comparison.settings import asked_settings
from credrank.comparison.workload import check_workload
from credrank.data import Data
from credrank.data.labels import find_player
from credrank.data.limits import MAX_COMPARED_GAMES
from credrank.errors import InputError, check_count, check_number, check_probability
from credrank.readers.options import from_arguments
from credrank.results.fit import Fit
from credrank.results.frontier import check_costs
from credrank.results.ranking import Ranking
from credrank.results.store import SAVED_FIT


def rank(options: Namespace) -> None:
    """Print the leaderboard."""
    options.frontier |= options.budget is not None
    for kind in filter(vars(options).get, ("judges", "scores", "frontier")):
        _list_instead(options, kind)
        return
    if options.by_category:
        _rank_by_category(options)
        return
    with _fitted(options) as fit:
        table = fit.summary(options.prob, simultaneous=options.simultaneous, **_scale(options))
        if options.baseline is not None:
            table = _with_win_rates(table, fit.win_rates(options.baseline, prob=options.prob))
        layout = partial(terminal.ranking, fit, prob=options.prob, references=_references(options))
        with _then(partial(_plot, options, "forest", fit, simultaneous=options.simultaneous)):
            notes = [*table.attrs.get("notes", []), *fit.notes]
            show_table(options, table.iloc[: options.top], layout, notes)


def _with_win_rates(table: pd.DataFrame, rates: pd.DataFrame) -> pd.DataFrame:
    columns = {"win_rate_low": rates["hdi_low"], "win_rate_high": rates["hdi_high"]}
    if rates["prior_only"].any():
        columns["win_rate_prior_only"] = rates["prior_only"]
    table = table.assign(win_rate=rates["win_rate"], **columns)
    warnings = [*table.attrs["warnings"], *rates.attrs["warnings"]]
    table.attrs["warnings"] = list(dict.fromkeys(warnings))
    against = f"Win rates are against {rates.attrs['baseline']!r}."
    table.attrs["notes"] = [*table.attrs.get("notes", []), against]
    return table


def _rank_by_category(options: Namespace) -> None:
    if options.baseline is not None:
        raise InputError("--baseline cannot apply to --by-category. It does to one: use --at.")
    with _fitted(options) as fit:
        assert isinstance(fit, Fit)  # the flag excludes any other
        table = fit.by_category(prob=options.prob, **_scale(options))
        shown = table[table["rank"] <= (options.top or len(table))].reset_index(drop=True)
        layout = partial(terminal.by_category, fit, prob=options.prob, reference=options.reference)
        with _then(partial(_plot, options, "categories", fit)):
            show_table(options, shown, layout, fit.notes)


def compare(options: Namespace) -> None:
    """Print the posterior beside the updaters."""
    limit = MAX_COMPARED_GAMES if options.max_games is None else options.max_games
    # One category may be within the limit where the whole data is not.
    check = partial(check_workload, max_games=limit) if options.at is None else None
    asked_settings(None, include=options.include)  # before the wait for a fit
    with _fitted(options, check) as fit:
        result = api.compare(fit, include=options.include, max_games=limit, progress=_bars(options))
        scores = result.holdout() if options.holdout else None
        layout = partial(terminal.comparison, result, prob=options.prob, scores=scores)
        with _then(partial(_plot, options, "comparison", result)):
            table = result.summary(prob=options.prob, **_scale(options)).iloc[: options.top]
            if scores is None or options.format == "table":
                show_table(options, table, layout, [*result.notes, *fit.notes])
            else:  # a file holds one table
                notes = [scores.attrs["verdict"], *scores.attrs["notes"]]
                show_table(options, scores, layout, notes)


def report(options: Namespace) -> None:
    """Write the HTML report."""
    keywords = {"prob": options.prob, "progress": _bars(options)}
    with _fitted(options) as fit:
        _write_report(options, fit, fit, holdout=options.holdout, audit=options.audit, **keywords)


def audit(options: Namespace) -> None:
    """Print what the audit finds, or one of its tables."""
    if options.format != "table" and options.table is None:
        raise InputError(f"--format {options.format} holds one table. Choose it with --table.")
    check_count("--top", options.top, at_least=2)
    with _fitted(options) as fit:
        found = api.audit(fit, top=options.top)
        if options.table is None:
            show(listings.audit(found))
        else:
            table = listings.audit_table(found, options.table)
            show_table(options, table, listings.plain, [*found.describe(), *found.notes])
        if options.plot:
            write_figure("settling", found, options.plot)
        if options.output:
            _write_report(options, fit, found, progress=_bars(options))


def _write_report(options: Namespace, fit: Ranking, source: object, **keywords: Any) -> None:
    from credrank.reporting.page import default_title

    if (title := getattr(options, "title", None)) is None:
        title = default_title(fit, None if options.inputs[1:] else options.inputs[0])
    api.report(source, options.output, title=title, **keywords, **_scale(options))
    if not options.quiet:
        tell("note", [f"Wrote {options.output}."])


@contextmanager
def _then(write: Callable[[], None]) -> Iterator[None]:
    """Write a file after the result is shown, so that neither's failure loses the other."""
    try:
        yield
    except Exception:  # such as a closed pipe, but not Ctrl-C
        write()
        raise
    write()


@contextmanager
def _fitted(options: Namespace, check: Callable[[Data], None] | None = None) -> Iterator[Ranking]:
    """Give the ranking that the flags select, and then save the whole fit."""
    selection = Selection(options)

    def check_data(data: Data) -> None:
        selection.check(data)
        for player in _references(options):
            find_player(data.players, player)
        if check:
            check(data)

    fit = _fit(options, check_data)
    with _then(lambda: fit.save(options.save) if options.save else None):
        ranking = selection.of(fit)
        _caution(options, fit.data, ranking.warnings_with(*_references(options)))
        yield ranking


def _references(options: Namespace) -> list[object]:
    """Name the players that strengths or win rates are measured from."""
    named = players_in(options.reference)
    return named if (baseline := getattr(options, "baseline", None)) is None else [*named, baseline]


def _list_instead(options: Namespace, kind: str) -> None:
    """Print the judges, the scores or the frontier."""
    others = ["judges", "scores", "frontier", "by_category", "simultaneous"]
    if sum(bool(getattr(options, name)) for name in others) > 1 or options.baseline is not None:
        flags = [f"--{name.replace('_', '-')}" for name in [*others, "baseline"] if name != kind]
        raise InputError(f"--{kind} cannot go with any of {', '.join(flags)}.")
    if Scale(options.scale, options.reference) != Scale():
        raise InputError(f"--{kind} has units of its own, so --scale and --reference cannot apply.")
    if options.budget is not None:
        check_number("--budget", options.budget, at_least=0)
    with _fitted(options, check_costs if kind == "frontier" else None) as ranking:
        source, figure, drawn = ranking, kind, dict[str, Any]()
        if kind == "scores":
            table = ranking.scores(prob=options.prob)
            figure, drawn = "forest", {"scale": "accuracy", "top": options.top}
        elif kind == "frontier":
            table, drawn = (
                ranking.frontier(options.budget, prob=options.prob),
                {"budget": options.budget},
            )
            if options.top:
                chances = table.get("p_best", table["p_frontier"])
                table = table[table.index.isin(chances.nlargest(options.top).index)]
        elif isinstance(source := ranking.root, Fit):
            table = source.judges(prob=options.prob)
        else:
            raise InputError("--judges needs a fit by credrank, not one of your own model.")
        draw = partial(write_figure, figure, source, options.plot, prob=options.prob, **drawn)
        with _then(draw if options.plot else lambda: None):
            show_table(
                options, table.iloc[: options.top], getattr(listings, kind), table.attrs["notes"]
            )


def _fit(options: Namespace, check: Callable[[Data], None]) -> Ranking:
    _check_before_waiting(options)
    flags = {name: getattr(options, name) for name in FIT_FLAGS}
    given = from_arguments(options) | {n: v for n, v in flags.items() if v is not None}
    inputs = options.inputs
    if any(map(is_saved_fit, inputs)):
        if len(inputs) > 1:
            raise InputError("A saved fit must be the only input.")
        if given:
            named = ", ".join("--" + {"spec": "model"}.get(n, n).replace("_", "-") for n in given)
            raise InputError(f"{named} cannot change a saved fit. Give the data instead.")
        fit: Ranking = api.load(inputs[0])
        if fit.data is not None:
            check(fit.data)
        return fit
    source = inputs[0] if len(inputs) == 1 else inputs
    return read_and_fit(source, check, progress=_bars(options), **given)


def _caution(options: Namespace, data: Data | None, cautions: list[str]) -> None:
    if data is not None and not options.quiet:
        tell("note", [note for note in data.notes if note not in cautions])
    warn_once(options, cautions)


def _bars(options: Namespace) -> bool | None:
    return False if options.quiet else None


def _scale(options: Namespace) -> dict[str, Any]:
    return Scale(options.scale, options.reference, options.origin).keywords


def _check_before_waiting(options: Namespace) -> None:
    _scale(options)
    check_probability("--prob", options.prob)
    if getattr(options, "top", None) is not None:
        check_count("--top", options.top)
    if getattr(options, "plot", None):
        from credrank.plots.files import check_figure_path

        check_figure_path(options.plot)
    sources = [*options.inputs, options.features, options.spec, options.cost]
    taken = {Path(name).expanduser().resolve() for name in sources if name}
    for flag, kind in {"save": SAVED_FIT, "plot": None, "output": REPORT}.items():
        if (name := getattr(options, flag, None)) is not None:
            if Path(name).expanduser().resolve() in taken:
                raise InputError(f"--{flag} {name} would overwrite an input or another output.")
            taken.add(check_destination(name, kind))


def _plot(options: Namespace, figure: str, source: object, **keywords: object) -> None:
    if options.plot:
        keywords |= _scale(options)
        write_figure(figure, source, options.plot, top=options.top, prob=options.prob, **keywords)
