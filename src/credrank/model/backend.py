"""PyMC and PyTensor, imported without their notices about compilers and BLAS."""

import warnings

from credrank._quiet import quiet_imports

with quiet_imports():
    import pymc as pm
    import pytensor
    import pytensor.tensor as pt
    from pymc.logprob.transforms import Transform

    # PyTensor looks for BLAS once, on first use. These graphs spend no time in it.
    warnings.filterwarnings("ignore", ".*BLAS", UserWarning)
    pytensor.config.blas__ldflags  # noqa: B018

__all__ = ["Transform", "pm", "pt"]
