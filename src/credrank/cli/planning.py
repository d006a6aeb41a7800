"""The `plan` command: questions to standard output, and the rest to standard error."""

import json
import sys
from argparse import Namespace

import pandas as pd

from credrank import api
from credrank._display import listed, printable, text_card
from credrank.api.fitting import is_saved_fit
from credrank.cli.screen import tell
from credrank.decisions.placement import Plan, progress_card
from credrank.errors import InputError, check_probability
from credrank.readers.options import from_arguments


def run(options: Namespace) -> None:
    """Print the questions to ask next, and the estimate so far."""
    check_probability("--prob", options.prob)
    inputs = options.inputs
    if len(inputs) > 1 and any(map(is_saved_fit, inputs)):
        raise InputError("A saved fit must be the only input.")
    result = api.plan(
        inputs[0] if len(inputs) == 1 else inputs,
        budget=options.budget,
        answers=options.answers,
        seed=options.seed,
        **from_arguments(options),
    )
    text = _json(result, options) if options.format == "json" else _lines(result.questions)
    sys.stdout.buffer.write(text.encode())  # UTF-8, whatever the terminal's encoding
    sys.stdout.flush()
    # Below the questions, where a person will see it. Notes would repeat in every round.
    finished = not result.questions
    if finished and not options.quiet:
        tell("note", result.notes)
    tell("warning", result.warnings)
    if not options.quiet or (finished and options.format == "lines"):
        print(text_card(*progress_card(result, options.prob)), file=sys.stderr)
    if not finished and options.answers is None and not options.quiet:
        advice = "Put the scores in a table of question and score, and add --answers FILE."
        tell("note", [advice])


def _lines(questions: list[str]) -> str:
    if broken := [name for name in questions if name.splitlines() != [name]]:
        raise InputError(f"The name {listed(broken, 1)} is not one line. Give --format json.")
    # A file keeps names exactly, but a terminal would obey them.
    return "".join(f"{printable(name) if sys.stdout.isatty() else name}\n" for name in questions)


def _json(result: Plan, options: Namespace) -> str:
    summary = result.summary(prob=options.prob)
    record = {
        "questions": result.questions,
        "round": result.round,
        "rounds": result.rounds,
        "budget": options.budget,
        "seed": options.seed,
        "prob": options.prob,
        **{name: None if pd.isna(value) else value for name, value in summary.items()},
        "warnings": result.warnings,
    }
    return json.dumps(record, indent=2) + "\n"
