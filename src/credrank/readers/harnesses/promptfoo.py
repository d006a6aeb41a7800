"""The JSON that ``promptfoo eval --output`` writes. A provider with a prompt is a run."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any

from credrank.errors import InputError
from credrank.readers.formats.json_files import json_values
from credrank.readers.formats.text import reading
from credrank.readers.harnesses.runs import (
    ERRORED,
    Harness,
    Label,
    Run,
    Sample,
    Stated,
    content_name,
    digest,
    document,
    grouped,
    parsing,
    short_labels,
    spent,
)
from credrank.readers.harnesses.veil import Veil

_OPENING = re.compile(rb'\{\s*("evalId"\s*:[^,]*,\s*)?"results"\s*:\s*\{\s*"version"\s*:\s*\d')
_ROW = re.compile(
    rb'\{.*("gradingResult"\s*:|"promptIdx"\s*:.*"provider"\s*:|"testIdx"\s*:.*"testCase")'
)
_STRIPPED = ("[prompt stripped]", "", None)
_ERROR = 2


def _wrote(path: Path, head: bytes) -> bool:
    if path.suffix.lower() == ".jsonl":
        return bool(_ROW.match(head))
    return path.suffix.lower() == ".json" and bool(_OPENING.match(head))


def _output(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".json":
        return document(path)
    with reading(path):
        return {"results": {"results": list(json_values(path))}}


def _runs(paths: Sequence[Path]) -> Iterator[Run]:
    outputs = {path: _output(path) for path in paths}
    answers: dict[Hashable, Hashable] = {}
    for path in sorted(paths, key=lambda path: str(outputs[path]["results"].get("timestamp"))):
        with parsing(path, "a promptfoo result"):
            runs = list(_columns(path, outputs[path], answers))
        yield from runs


def _columns(
    path: Path, output: dict[str, Any], answers: dict[Hashable, Hashable]
) -> Iterator[Run]:
    rows = output["results"]["results"]
    rows.sort(key=lambda row: (row.get("promptIdx", 0), row.get("testIdx", 0)))
    providers = (output.get("config") or {}).get("providers")
    prompts = dict(enumerate(output["results"].get("prompts") or []))
    tests: dict[int, str] = {}
    seen = Counter[tuple[str, str]]()
    columns = grouped(rows, lambda row: (row.get("promptIdx"), _provider(row), _prompt(row)))
    for (place, provider, prompt), own in columns.items():
        # One provider may be listed several times with other settings, and no label.
        turn = seen[provider, prompt]
        seen[provider, prompt] += 1
        configs = _configs(providers, provider)
        template, tally = (prompts.get(place, {}).get(key) for key in ("raw", "metrics"))
        asked, samples = Counter[str](), []
        for row in own:
            # A test's variables may take in an earlier answer, so the first column names it.
            name = _test(row, template)
            name = tests.setdefault(row["testIdx"], name) if "testIdx" in row else name
            asked[name] += 1
            response = row.get("response") or {}
            answer = digest(provider, prompt, turn, name, asked[name], response.get("output"))
            # An answer from the cache is an earlier attempt over again.
            if not response.get("cached") or answer not in answers:
                answers[answer] = row.get("id")
            samples.append(_sample(row, name, answers[answer]))
        config = configs[turn] if turn < len(configs) else {}
        if place is None and len(configs) > 1:
            raise InputError(
                f"It lists {Veil().name(provider)!r} more than once, and its rows do not say which "
                "is which. Give each provider a label."
            )
        yield Run(
            path,
            provider,
            "promptfoo",
            samples,
            str(output["results"].get("timestamp") or ""),
            model_arguments=config,
            setup={
                "prompt": Label(prompt) if _is_label(prompt, template, own[0]) else prompt,
                "id": Label(str(own[0]["provider"]["id"])),
                "template": template,
                "copy": turn or None,
            },
            stated=_stated(tally or {}),
            lost_is_wrong=True,
        )


def _stated(tally: dict[str, Any]) -> Stated:
    counts = [tally.get(f"test{kind}Count") or 0 for kind in ("Pass", "Fail", "Error")]
    return {("", "pass"): [counts[0] / sum(counts)]} if any(counts) else {}


def _provider(row: dict[str, Any]) -> str:
    return str(row["provider"].get("label") or row["provider"]["id"])


def _prompt(row: dict[str, Any]) -> str:
    return str(row["prompt"].get("label") or row["prompt"].get("display"))


def _is_label(label: str, template: Any, row: dict[str, Any]) -> bool:
    """Tell a label that the user gave from the default: the text, or 'FILE: text'."""
    texts = [
        str(text).strip() for text in (template, row["prompt"].get("raw")) if text not in _STRIPPED
    ]
    quoted = any(label.strip() == text or (" " in label and label in text) for text in texts)
    return bool(texts) and not quoted and ": " not in label


def _configs(providers: Any, name: str) -> list[dict[str, Any]]:
    """Return the settings of each provider of this name, however the configuration lists it."""
    found: list[dict[str, Any]] = []
    for each in providers if isinstance(providers, list) else [providers]:
        entry = each if isinstance(each, dict) else {"id": each}
        if len(entry) == 1 and isinstance(inner := next(iter(entry.values())), dict):
            entry = {"id": next(iter(entry))} | inner
        if (entry.get("label") or entry.get("id")) == name:
            found.append(entry.get("config") or {})
    return found


def _test(row: dict[str, Any], template: str | None) -> str:
    """Name a test by its content, since its number changes with each repeat and each file."""
    test = row.get("testCase") or row
    given = {key: value for key, value in (test.get("vars") or {}).items() if key[:1] != "_"}
    given.pop("sessionId", None)
    asked = row["prompt"].get("raw")
    if not given and (asked != template or asked in _STRIPPED):
        # The variables were stripped from the output, and perhaps the prompt too.
        given = {"": row.get("testIdx") if asked in _STRIPPED else asked}
    return content_name(test.get("description"), given, test.get("assert"))


def _sample(row: dict[str, Any], name: str, attempt: Hashable) -> Sample:
    metadata = short_labels((row.get("testCase") or {}).get("metadata"))
    # Older versions give no reason, and a failed assertion is an 'error' too.
    ungraded = row.get("error") and not row.get("gradingResult") and "failureReason" not in row
    if row.get("failureReason") == _ERROR or ungraded:
        return Sample(name, fault=ERRORED, attempt=attempt, metadata=metadata)
    scores = {**(row.get("namedScores") or {}), "pass": row["success"], "score": row.get("score")}
    response = row.get("response") or {}
    costs = spent(
        usd=row.get("cost"),
        tokens=(response.get("tokenUsage") or {}).get("total"),
        # An answer from the cache took no time that says anything of the model.
        seconds=None if response.get("cached") else (row.get("latencyMs") or 0) / 1000 or None,
    )
    return Sample(name, {"": scores}, attempt=attempt, metadata=metadata, costs=costs)


HARNESS = Harness("promptfoo", _wrote, _runs, metric="pass")
