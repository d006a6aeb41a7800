"""The layout of py-irt: a record for each player, which maps questions to responses."""

from dataclasses import replace

import pandas as pd

from credrank._notes import READING, Note
from credrank._options import Options, flag, refuse_others
from credrank.data.vocabulary import is_usual_for
from credrank.errors import InputError
from credrank.readers.formats.table import Table, frame_table
from credrank.readers.rows import LABELS, Rows
from credrank.readers.tables.long import LONG_OPTIONS, long_rows


def is_py_irt(table: Table) -> bool:
    """Tell whether a table has the two keys of py-irt."""
    return {"subject_id", "responses"} <= set(table.columns)


def py_irt_rows(table: Table, options: Options) -> Rows:
    """Read responses that are scores, lists of trials or ``{"successes": 3, "trials": 5}``."""
    refuse_others(
        options, LONG_OPTIONS - {"question", "score", "trial", "out_of"}, "the py-irt layout"
    )
    subjects, responses = table.load(["subject_id", "responses"]).values()
    subjects.refuse(subjects.blank(), "but a name is needed.")
    rows = []
    for row, (name, answers) in enumerate(zip(subjects.names(), responses.cells, strict=True)):
        if not isinstance(answers, dict):
            responses.fail(row, "where an object that maps questions to scores is needed.")
        for question, answer in answers.items():
            if not isinstance(answer, dict):
                trials = answer if isinstance(answer, list) else [answer]
                rows += [(row, name, question, score, None) for score in trials]
            elif {"successes", "trials"} <= answer.keys():
                rows.append((row, name, question, answer["successes"], answer["trials"]))
            else:
                responses.fail(row, f"whose {question!r} lacks 'successes' or 'trials'.")
    columns = ["row", "subject_id", "question", "responses", "trials"]
    frame = pd.DataFrame(rows, columns=columns, dtype=object)
    roles = {"player": "subject_id", "question": "question", "score": "responses"}
    if frame["trials"].notna().any():
        if "max_score" in options:
            raise InputError(f"{flag('max_score')} cannot apply to successes out of trials.")
        frame["trials"] = frame["trials"].where(frame["trials"].notna(), 1)
        roles["out_of"] = "trials"
    else:
        del frame["trials"]
    places = pd.Index(frame.pop("row"), dtype=int)
    for name in table.columns:  # such as a setting that tells two records of one subject apart
        if name not in columns and not any(is_usual_for(r, name) for r in ("trial", "out_of")):
            frame[name] = table.load([name])[name].labels()[places]
    flat = replace(frame_table(frame), places=places)
    note = Note(READING, "Read as py-irt responses: a record for each subject_id.")
    read = long_rows(flat, roles | {n: value for n, value in options.items() if n not in LABELS})
    schema = replace(read.schema, columns={**read.schema.columns, "question": ()})
    return replace(read, notes=[note, *read.notes[1:]], schema=schema)
