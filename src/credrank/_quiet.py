"""Importing the PyMC stack without its notices."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from tempfile import TemporaryDirectory


@contextmanager
def quiet_imports() -> Iterator[None]:
    """Hold back ArviZ's notice of its next version, and PyTensor's about a C++ compiler."""
    logger = logging.getLogger("pytensor.configdefaults")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            _import_arviz()
            yield
    finally:
        logger.setLevel(level)


def _import_arviz() -> None:
    """ArviZ 0.23 notes the day of its notice in the user's cache, and fails if it cannot."""
    try:
        import_module("arviz")
    except OSError:
        from unittest.mock import patch

        with TemporaryDirectory() as folder, patch.dict(os.environ, XDG_CACHE_HOME=folder):
            import_module("arviz")
