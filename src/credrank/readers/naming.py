"""Naming a player after its file, where nothing in the file does."""

import os
from pathlib import Path


def player_names(paths: list[Path], root: object = None) -> list[str]:
    """Name a player after each file: by its folder below `root`, its stem, or else its folder."""
    folder = Path(root).expanduser() if isinstance(root, str | os.PathLike) else None
    if folder and all(folder in path.parent.parents for path in paths):
        return [path.parent.relative_to(folder).as_posix() for path in paths]
    stems = [path.name.removesuffix(".gz").rpartition(".")[0] for path in paths]
    if len(set(stems)) == len(stems):
        return stems
    folders = [path.resolve().parent.name for path in paths]
    if len(set(folders)) == len(folders):
        return folders
    return [f"{folder}/{path.name}" for folder, path in zip(folders, paths, strict=True)]
