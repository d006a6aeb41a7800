"""The command's flags. Needs only the standard library."""

import argparse
from functools import partial
from typing import NoReturn

import credrank
from credrank._scale import SCALES
from credrank.readers import options

FORMATS = ("table", "csv", "json", "markdown", "latex")
AUDIT_TABLES = ("questions", "players", "fragility", "settling", "without-suspects")
FIT_FLAGS = (
    "seed",
    "spec",
    "prior_sd",
    "dependence",
    "ties",
    "order_effect",
    "features",
    "dynamic",
    "period",
    "trusted",
    "engine",
    "draws",
    "tune",
    "chains",
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}. See '{self.prog} --help'.\n")


def parser() -> argparse.ArgumentParser:
    """Describe the subcommands."""
    # No abbreviations: a new flag would break the scripts that relied on one.
    top = _Parser(prog="credrank", description=credrank.__doc__, allow_abbrev=False)
    top.add_argument("--version", action="version", version=f"credrank {credrank.__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    summaries = {
        "rank": "print strengths with intervals, rank intervals, P(best) and tiers",
        "compare": "set the posterior beside Elo, TrueSkill and Glicko",
        "audit": "tell whether the data can carry its ranking",
        "report": "write a self-contained HTML report",
    }
    for name, summary in summaries.items():
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            usage=f"credrank {name} INPUT... {'-o FILE ' * (name == 'report')}[options]",
            allow_abbrev=False,
        )
        command.add_argument(
            "inputs", nargs="+", metavar="INPUT", help="files or folders, or one saved fit"
        )
        command.set_defaults(handler=f"commands.{name}")
        (_add_audit if name == "audit" else partial(_add_output, name=name))(command)
        add = command.add_argument
        add("--save", metavar="FILE", help="save the whole fit as netCDF, such as fit.nc")
        add("-q", "--quiet", action="store_true", help="no progress or notes; warnings still show")
        _add_model(command)
        options.add_arguments(command)
    _add_diff(commands)
    _add_plan(commands)
    _add_predict(commands)
    return top


def _add_diff(commands: "argparse._SubParsersAction[_Parser]") -> None:
    command = commands.add_parser(
        "diff",
        help="tell whether a candidate is better than a baseline",
        description="Compare two models question by question, in points of score.",
        usage="credrank diff BASELINE CANDIDATE [options]\n"
        "       credrank diff INPUT --baseline NAME --candidate NAME [options]",
        allow_abbrev=False,
    )
    command.set_defaults(handler="diffing.run")
    add = command.add_argument
    add("source", metavar="BASELINE", help="the baseline's file or folder, or one that holds both")
    add("other", nargs="?", metavar="CANDIDATE", help="the candidate's file or folder")
    add("--baseline", metavar="NAME", help="the baseline, where an input holds several models")
    add("--candidate", metavar="NAME", help="the candidate, likewise")
    add(
        "--margin",
        type=float,
        default=0.01,
        metavar="X",
        help="the largest difference that does not matter (default: 0.01, one point)",
    )
    add(
        "--no-order-effect",
        dest="order_effect",
        action="store_false",
        help="take games as they came, even if one side was mostly first",
    )
    add("--trusted", action="append", metavar="JUDGE", help="whose verdict is wanted")
    add("--anytime", action="store_true", help="stay valid however often you look")
    add(
        "--fail-on",
        choices=("worse", "unproven"),
        help="exit with 1 on that verdict, or unless a loss over the margin is ruled out",
    )
    add("--format", choices=("table", "markdown", "json"), default="table", help="default: table")
    add("--plot", metavar="FILE", help="write a plot: .png, .svg or .pdf")
    add("-o", "--output", metavar="FILE", help="also write a self-contained HTML page")
    add("--title", help="that page's heading")
    add("--prob", type=float, default=0.95, metavar="P", help="the interval's mass (default: 0.95)")
    add("-q", "--quiet", action="store_true", help="no notes on reading; warnings still show")
    options.add_arguments(command)


def _add_output(command: argparse.ArgumentParser, name: str) -> None:
    add = command.add_argument_group("output").add_argument
    if name == "report":
        add("-o", "--output", required=True, metavar="FILE", help="the HTML file to write")
        add("--title", help="the report's heading")
        add("--audit", action="store_true", help="add whether the data can carry its ranking")
        add("--holdout", action="store_true", help="add which method predicts unseen games best")
    else:
        add("--format", choices=FORMATS, default="table", help="default: table")
        add("--plot", metavar="FILE", help="write a forest plot: .png, .svg or .pdf")
        add("--top", type=int, metavar="N", help="show only the best N players")
    add("--scale", choices=SCALES, default="log-odds", help="of strengths (default: log-odds)")
    add("--reference", default="mean", metavar="PLAYER", help="measure from this player")
    add("--origin", type=float, metavar="X", help="the reference's Elo rating (default: 1500)")
    if name == "rank":
        add("--simultaneous", action="store_true", help="rank intervals that all hold at once")
        add("--scores", action="store_true", help="accuracies with intervals instead")
        add("--frontier", action="store_true", help="quality against --cost instead")
        add("--budget", type=float, metavar="X", help="the best on the frontier within this cost")
        add("--judges", action="store_true", help="list the judges instead; --plot draws them")
        add("--baseline", metavar="PLAYER", help="add each player's win rate against this one")
        add(
            "--by-category",
            action="store_true",
            help="every category's leaderboard; --top is per category, and --plot a heat map",
        )
    add(
        "--at",
        action="append",
        metavar="WHERE",
        help="the ranking in one category, or on a date of a dynamic fit; give it twice for both",
    )
    add("--min-games", type=int, metavar="N", help="leave out players with fewer games")
    add("--active-since", metavar="DATE", help="leave out players who have not played since")
    add(
        "--weights", metavar="HOW", help="of categories: equal, size (the default) or NAME=W,NAME=W"
    )
    if name == "compare":
        add("--max-games", type=int, metavar="N", help="refuse more games (default: a billion)")
        add("--include", action="append", metavar="UPDATER", help="run a further one: glicko2")
        add("--holdout", action="store_true", help="add which method predicts unseen games best")
    add("--prob", type=float, default=0.95, metavar="P", help="the intervals' mass (default: 0.95)")


def _add_audit(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("output").add_argument
    add("--table", choices=AUDIT_TABLES, help="print the whole of one table")
    add("--format", choices=FORMATS, default="table", help="of that table (default: table)")
    add("--top", type=int, default=10, metavar="N", help="the number of leaders (default: 10)")
    add("--plot", metavar="FILE", help="draw how the ranks settle: .png, .svg or .pdf")
    add("-o", "--output", metavar="FILE", help="also write the HTML report, with the audit")
    whole = dict.fromkeys(["origin", "at", "weights", "min_games", "active_since"])
    command.set_defaults(scale="log-odds", reference="mean", prob=0.95, **whole)


def _add_model(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("model").add_argument
    add("--model", dest="spec", metavar="SPEC", help="a named model, such as half-ties, or a file")
    add("--seed", type=int, metavar="N", help="default: 0")
    add("--prior-sd", type=float, metavar="X", help="fix the prior's scale (default: learned)")
    add("--dependence", choices=("auto", "independent"), help="default: auto, which corrects")
    add("--ties", metavar="MODEL", help="auto (the default), davidson, half, drop or ordinal")
    add(
        "--order-effect",
        action=argparse.BooleanOptionalAction,
        help="estimate home advantage or position bias (default: where it matters)",
    )
    add(
        "--features", metavar="FILE", help="a table of players, and numbers or groups for the prior"
    )
    add(
        "--dynamic",
        action=argparse.BooleanOptionalAction,
        help="let strengths change over time (default: where they clearly do)",
    )
    add("--trusted", action="append", metavar="JUDGE", help="whose ranking is wanted")
    add("--period", metavar="LENGTH", help="how finely, such as 1Y or 3M (default: from the dates)")
    add("--engine", metavar="NAME", help="auto (the default), compiled, laplace or pymc")
    add(
        "--draws",
        type=int,
        metavar="N",
        help="kept in each chain (default: 1000; 1500 past 300 players)",
    )
    add("--tune", type=int, metavar="N", help="tuning steps (default: 400)")
    add("--chains", type=int, metavar="N", help="default: 4")


def _add_plan(commands: "argparse._SubParsersAction[_Parser]") -> None:
    command = commands.add_parser(
        "plan",
        help="place a new model on a board with a fraction of the benchmark",
        description="Print the questions to ask next, one on each line, or none once the budget "
        "is spent. Add their scores to the answers and run it again. The estimate goes to "
        "standard error.",
        usage="credrank plan BOARD... --budget N [--answers FILE] [options]",
        allow_abbrev=False,
    )
    command.set_defaults(handler="planning.run")
    add = command.add_argument
    add("inputs", nargs="+", metavar="BOARD", help="other models' responses, or one saved fit")
    add("--budget", type=int, required=True, metavar="N", help="how many questions to ask in all")
    add("--answers", metavar="FILE", help="a table of question and score, from 0 to 1, so far")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add("--format", choices=("lines", "json"), default="lines", help="default: lines")
    add("--prob", type=float, default=0.95, metavar="P", help="the intervals' mass (default: 0.95)")
    add("-q", "--quiet", action="store_true", help="no progress or notes; warnings still show")
    options.add_arguments(command)


def _add_predict(commands: "argparse._SubParsersAction[_Parser]") -> None:
    command = commands.add_parser(
        "predict",
        help="give the chances of games to come",
        description="Give the chances of a win, a tie and a loss in each fixture.",
        usage="credrank predict FIT FIXTURES [options]",
        allow_abbrev=False,
    )
    command.set_defaults(handler="predicting.run")
    add = command.add_argument
    add("fit", metavar="FIT", help="a fit saved by --save")
    add("fixtures", metavar="FIXTURES", help="a table with the two sides of each game")
    add("--format", choices=FORMATS, default="table", help="default: table")
    add("-q", "--quiet", action="store_true", help="no notes; warnings still show")
    add("--features", metavar="FILE", help="those of players that the fit has never seen")
    add = command.add_argument_group("the rest of a season").add_argument
    add("--season", action="store_true", help="give the final table: points, title odds and places")
    add("--points", metavar="W,T,L", help="for a win, a tie and a loss (default: 3,1,0)")
    add("--standing", metavar="FILE", help="the players, and their points so far")
    add("--prob", type=float, metavar="P", help="the intervals' mass (default: 0.95)")
    add = command.add_argument_group("columns, where they lack their usual names").add_argument
    add("--a", metavar="COLUMN", help="the side at home or first; for teams, columns with commas")
    add("--b", metavar="COLUMN", help="the other side")
    add("--date", metavar="COLUMN", help="the date, for a dynamic fit")
    add("--date-format", metavar="FORMAT", help="its spelling, such as %%d/%%m/%%Y")
    add("--neutral", metavar="COLUMN", help="marks games with no home side")
    add("--category", metavar="COLUMN", help="the category, for a fit that has them")
    add("--ignore", metavar="COLUMNS", help="leave out columns that only have a usual name")
