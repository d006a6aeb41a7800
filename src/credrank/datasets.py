"""Public data sets, downloaded once from pinned sources and checked by SHA-256."""

import os
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from credrank._keywords import check_keywords
from credrank._notes import Note
from credrank.data import Data
from credrank.errors import InputError, check_choice
from credrank.readers.options import KEYWORDS
from credrank.readers.source import read

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "IProgress")  # about a progress bar that is not used here
    import pooch

__all__ = ["catalog", "fetch", "load"]

_HOST = "https://raw.githubusercontent.com"
_AGENTS = "dariakryvosheieva/agent-psychometrics", "62851ff8e54d39e51ab968e370cedbf9016a21bd"


class _Source(NamedTuple):
    file: str
    content: str
    credit: str
    licence: str
    repository: str
    commit: str
    path: str
    sha256: str

    @property
    def url(self) -> str:
        return f"{_HOST}/{self.repository}/{self.commit}/{self.path}"


_SOURCES = {
    "swebench-verified": _Source(
        "swebench-verified.jsonl",
        "134 agents on 500 tasks",
        "derived from the SWE-bench submissions",
        "MIT",
        *_AGENTS,
        "data/swebench_verified/responses.jsonl",
        "b2bda9545ca0122a38ddefde41437141a1c409389dd1742545c99978d5ea8054",
    ),
    "terminal-bench": _Source(
        "terminal-bench.jsonl",
        "83 agents on 88 tasks, 1 to 6 trials",
        "derived from the Terminal-Bench leaderboard",
        "MIT",
        *_AGENTS,
        "data/terminalbench/responses_raw.jsonl",
        "4ad7c41269689c7bd934c4c03917afd84ea728ee12bc43ef2baadce997c3e2d0",
    ),
    "chatbot-arena": _Source(
        "chatbot-arena.json",
        "26,919 votes on 20 models",
        "human votes from LMSYS Chatbot Arena",
        "MIT",
        "Networks-Learning/prediction-powered-ranking",
        "af64521891fda0057d3b8766b830142a9fa54414",
        "data/human.json",
        "5dacc3a3bf14e878c8ebab50919266d652d9934f1573188fcef3b61f4762b3ae",
    ),
    "llmfao": _Source(
        "llmfao.csv",
        "8,931 votes on 59 models and 13 prompts",
        "crowd votes by Dmitry Ustalov and llmonitor.com",
        "CC-BY-4.0",
        "dustalov/llmfao",
        "9e224e94a40129fd6e1e1529b962307e84af40da",
        "crowd-comparisons.csv",
        "106564a4bf06f047a4662979384313c22d9b4ca901e780f9e8419f8e5581adb1",
    ),
    "international-football": _Source(
        "international-football.csv",
        "49,520 matches of 337 teams",
        "results compiled by martj42",
        "CC0",
        "martj42/international_results",
        "65d212aac5deec5157071dcf6e9b05fce0223c84",
        "results.csv",
        "100afa17b2258ffcc0e9ef9612e374c5349e2b9390ec450b72147d4643c42070",
    ),
}


def catalog() -> pd.DataFrame:
    """List the data sets.

    Returns
    -------
    DataFrame
        Indexed by name: content, credit, licence, file and url.
    """
    columns = ["content", "credit", "licence", "file", "url"]
    rows = [[getattr(source, column) for column in columns] for source in _SOURCES.values()]
    return pd.DataFrame(rows, pd.Index(list(_SOURCES), name="name"), columns)


def fetch(name: str) -> Path:
    """Return a data set's file, from the folder named by ``CREDRANK_DATA`` or else downloaded.

    Parameters
    ----------
    name : str
        One of the names in `catalog`.

    Returns
    -------
    Path
        A file whose SHA-256 has been checked.
    """
    check_choice("name", name, _SOURCES)
    source = _SOURCES[name]
    by_hand = f"save {source.url} as {source.file}"
    if folder := os.environ.get("CREDRANK_DATA"):
        path = Path(folder, source.file).expanduser()
        if not path.is_file() or pooch.file_hash(str(path)) != source.sha256:
            fault = "has the wrong SHA-256" if path.is_file() else "is absent"
            raise InputError(
                f"{source.file} {fault} in {folder}, the folder that CREDRANK_DATA names. "
                f"Unset that variable to download it, or {by_hand} there."
            )
        return path
    try:
        cache = pooch.os_cache("credrank")
        return Path(pooch.retrieve(source.url, source.sha256, fname=source.file, path=cache))
    except (OSError, ValueError) as error:
        fault = "its SHA-256 is wrong" if type(error) is ValueError else type(error).__name__
        raise InputError(
            f"Could not download {name} ({fault}). Connect to the network, or {by_hand} in a "
            "folder and name that folder in the environment variable CREDRANK_DATA."
        ) from error


@check_keywords(KEYWORDS)
def load(name: str, **read_keywords: Any) -> Data:
    """Read a data set. Its `notes`, and so any report of it, carry its credit and licence.

    Parameters
    ----------
    name : str
        One of the names in `catalog`.
    **read_keywords
        Passed to `credrank.read`, such as ``cluster="prompt"`` for LLMFAO.

    Returns
    -------
    Responses or Matches
    """
    data, source = read(fetch(name), **read_keywords), _SOURCES[name]
    credit = f"Data: {source.credit}; github.com/{source.repository}, licence {source.licence}."
    return replace(data, findings=(Note("credit", credit), *data.findings))
