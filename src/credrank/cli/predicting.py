"""The `predict` command."""

from argparse import Namespace

from credrank import api
from credrank._options import given
from credrank.api.fitting import is_saved_fit
from credrank.cli import terminal
from credrank.cli.screen import show_table, tell
from credrank.errors import InputError

_COLUMNS = "a", "b", "date", "date_format", "neutral", "category", "ignore", "features"


def run(options: Namespace) -> None:
    """Print the chances of each fixture, or the table that they lead to."""
    if not is_saved_fit(options.fit):
        raise InputError(
            f"{options.fit} is not a saved fit. Make one first, as in "
            "'credrank rank matches.csv --save fit.nc'."
        )
    columns = given(**{name: getattr(options, name) for name in _COLUMNS})
    of_season = given(points=options.points, standing=options.standing, prob=options.prob)
    if of_season and not options.season:
        raise InputError(f"--{next(iter(of_season))} applies only with --season.")
    if "points" in of_season:
        try:
            of_season["points"] = [float(each) for each in options.points.split(",")]
        except ValueError:
            raise InputError(
                f"--points takes numbers, as in 3,1,0; not {options.points!r}."
            ) from None
    fit, prob = api.load(options.fit), of_season.pop("prob", 0.95)
    if options.season:
        table = fit.simulate(options.fixtures, **of_season, **columns).summary(prob)
    else:
        table = fit.predict(options.fixtures, **columns)
    if "date" in table:
        table["date"] = table["date"].astype(str)
    if options.format != "table":
        tell("warning", table.attrs["warnings"])
    layout = terminal.season if options.season else terminal.forecasts
    show_table(options, table, layout, table.attrs["notes"])
