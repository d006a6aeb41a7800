"""Where the public data lies."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[2]


def data_file(name: str) -> Path:
    path = Path(os.environ.get("CREDRANK_DATA") or ROOT.parent / "shared" / "data") / name
    if not path.exists():
        raise SystemExit(f"{name} is absent; name the folder that holds it in CREDRANK_DATA.")
    return path
