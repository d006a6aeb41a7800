"""The `diff` subcommand, which fits nothing and so starts quickly."""

import sys
from argparse import Namespace

from credrank import api
from credrank._display import printable
from credrank._files import check_destination
from credrank.api.reports import REPORT
from credrank.cli.screen import paragraphs, show, tell, warn_once, write_figure
from credrank.data.limits import MAX_CATEGORIES
from credrank.decisions.gate import fails_gate
from credrank.decisions.wording import category_figures, changes, figures, gains_and_losses
from credrank.errors import InputError
from credrank.readers.options import from_arguments
from credrank.reporting.diff_text import as_json, as_markdown


def run(options: Namespace) -> int:
    """Print the diff, and return 1 if it fails the gate."""
    if options.plot:
        from credrank.plots.files import check_figure_path

        check_figure_path(options.plot)
    if options.output:
        check_destination(options.output, REPORT)
    elif options.title is not None:
        raise InputError("--title is the heading of a page. Name its file with --output.")
    settings = "baseline", "candidate", "margin", "prob", "anytime", "order_effect", "trusted"
    keywords = {name: getattr(options, name) for name in settings} | from_arguments(options)
    diff = api.diff(options.source, options.other, **keywords)
    failed = options.fail_on is not None and fails_gate(diff, options.fail_on)
    if not options.quiet:
        tell("note", [note for note in diff.data.notes if note not in diff.warnings])
    warn_once(options, diff.warnings)
    if options.format == "table":
        shown = figures(diff)
        width = max(14, *map(len, shown.values()))
        lines = [f"{name:<26}{value:>{width}}" for name, value in shown.items()]
        warnings = [f"Warning: {warning}" for warning in diff.warnings]
        parts = [
            paragraphs([diff.describe(), *gains_and_losses(diff), *warnings]),
            "\n".join(lines),
        ]
        if diff.data.categories is not None:
            table, _ = category_figures(diff, MAX_CATEGORIES)
            parts.append(table.rename(index=printable).to_string(index_names=False))
        show("\n\n".join([*parts, paragraphs([*changes(diff), *diff.notes])]))
    else:
        sys.stdout.buffer.write(
            (as_json if options.format == "json" else as_markdown)(diff).encode()
        )
    if options.plot:
        write_figure("diff", diff, options.plot)
    if options.output:
        api.report(diff, options.output, title=options.title)
        if not options.quiet:
            tell("note", [f"Wrote {options.output}."])
    return int(failed)
