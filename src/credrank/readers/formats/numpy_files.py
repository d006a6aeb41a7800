"""NumPy's .npy and .npz files."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from credrank._display import listed
from credrank._options import Options, flag
from credrank.data.limits import check_cells
from credrank.errors import InputError, check_choice


def load(path: Path, options: Options) -> Any:
    """Load an .npy or .npz file. Nothing is unpickled, and a huge array is refused unread."""
    try:
        if path.suffix.lower() == ".npy":
            with path.open("rb") as stream:
                return _read_npy(stream)
        with zipfile.ZipFile(path) as archive:
            members = {name.removesuffix(".npy"): name for name in archive.namelist()}
            if len(members) != 1 and "key" not in options:
                raise InputError(
                    f"The file holds the arrays {listed(members, 20) or 'none'}. Choose one, as in "
                    f"{flag('key', next(iter(members), 'NAME'))}."
                )
            key = options.get("key", next(iter(members), None))
            check_choice("key", key, members)
            with archive.open(members[key]) as member:
                return _read_npy(member)
    except InputError:
        raise
    except (ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"The file is not a NumPy array of numbers: {error}") from None


def _read_npy(stream: Any) -> Any:
    version = np.lib.format.read_magic(stream)
    first = version == (1, 0)
    header = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
    shape, _, dtype = header(stream)
    if dtype.kind not in "biuf":
        held = "pickled objects, which are never loaded" if dtype.hasobject else f"{dtype} values"
        raise InputError(f"The array holds {held}. Save it as numbers.")
    check_cells(shape)
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False)
