"""What differs between PyMC 5 with ArviZ 0.23 and PyMC 6 with ArviZ 1."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

import xarray as xr


@contextmanager
def quiet_imports() -> Iterator[None]:
    """Hold back ArviZ's notice of its next version, and PyTensor's about a C++ compiler."""
    logger = logging.getLogger("pytensor.configdefaults")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            yield
    finally:
        logger.setLevel(level)


def inference_data(**groups: Any) -> Any:
    """Return the data sets in the container that the installed ArviZ works on."""
    with quiet_imports():
        import arviz

    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(**groups)
    return xr.DataTree.from_dict(groups)


def nutpie_model(**known: Any) -> Any:
    """Wrap compiled callbacks for nutpie, whose releases differ in fields that sampling skips."""
    with quiet_imports():
        from nutpie.compile_pymc import CompiledPyMCModel

    unused = dict.fromkeys(field.name for field in fields(CompiledPyMCModel))
    return CompiledPyMCModel(**{**unused, **known})
