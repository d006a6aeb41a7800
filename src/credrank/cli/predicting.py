"""The `predict` command."""

from argparse import Namespace

from credrank import api
from credrank._options import given
from credrank.api.fitting import is_saved_fit
from credrank.cli import terminal
from credrank.cli.screen import show_table, tell
from credrank.errors import InputError

_COLUMNS = "a", "b", "date", "date_format", "neutral", "category", "ignore"


def run(options: Namespace) -> None:
    """Print the chances of each fixture."""
    if not is_saved_fit(options.fit):
        raise InputError(
            f"{options.fit} is not a saved fit. Make one first, as in "
            "'credrank rank matches.csv --save fit.nc'."
        )
    columns = given(**{name: getattr(options, name) for name in _COLUMNS})
    table = api.load(options.fit).predict(options.fixtures, **columns)
    if "date" in table:
        table["date"] = table["date"].astype(str)
    if options.format != "table":
        tell("warning", table.attrs["warnings"])
    show_table(options, table, terminal.forecasts, table.attrs["notes"])
