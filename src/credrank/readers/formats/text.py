"""Opening files, and saying which one an error is about."""

import csv
import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from credrank._display import printable
from credrank._options import flag
from credrank.data.limits import MAX_LINE
from credrank.errors import InputError


class NotTextError(InputError):
    """Bytes that are not text in the encoding that was tried."""


def format_of(path: Path) -> str:
    """Return the file's ending in lower case: '.csv' for both 'a.CSV' and 'a.csv.gz'."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def reading(path: Path, expected: str | None = None) -> Iterator[None]:
    """Put the file's name before any error. `expected` names a structure that it must have."""
    malformed = (KeyError, IndexError, TypeError, AttributeError, ValueError) if expected else ()
    try:
        yield
    except InputError as error:
        raise error.within(printable(path.name)) from None
    except (OSError, EOFError, zlib.error, csv.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {printable(path.name)}: {cause}.") from None
    except malformed as error:
        raise InputError(f"{printable(path.name)} is not {expected}: {error!r}.") from None


class _ShortLines(io.BufferedReader):
    """Refuses a line past the limit before it is held: a small gzip file can hide gigabytes."""

    _since_break = 0

    def read1(self, size: int = -1) -> bytes:
        block = super().read1(size)
        last = max(block.rfind(b"\n"), block.rfind(b"\r"))
        self._since_break = len(block) - last if last >= 0 else self._since_break + len(block)
        if self._since_break > MAX_LINE:
            raise InputError(f"A line is longer than the limit of {MAX_LINE // 2**20} MB.")
        return block

    def read(self, size: int | None = -1) -> bytes:
        if size is not None and size >= 0:
            return super().read(size)
        return b"".join(iter(lambda: self.read1(2**20), b""))


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[IO[str]]:
    """Open a file in a stated encoding, or else as UTF-8 or as its byte-order mark says."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    if encoding is None or str(encoding).lower() in ("utf-8", "utf8"):
        with opener(path, "rb") as start:
            encoding = json.detect_encoding(start.read(4))
    source = _ShortLines(cast(io.RawIOBase, opener(path, "rb")))
    try:
        stream = io.TextIOWrapper(source, encoding=encoding)
    except (LookupError, TypeError):
        source.close()
        raise InputError(f"{flag('encoding', encoding)} is not a known text encoding.") from None
    try:
        with stream:
            yield stream
    except UnicodeError:
        raise NotTextError(
            f"The file is not {encoding.upper()} text.",
            f"Save it as UTF-8 or state its encoding, as in {flag('encoding', 'cp1252')}.",
        ) from None
