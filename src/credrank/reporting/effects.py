"""Telling a fit's effects apart, for the report and the terminal."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from credrank.results.access import design_of
from credrank.results.fit import Fit


def is_category_scale(fit: Fit, names: pd.Index) -> NDArray[np.bool_]:
    """Mark the rows of `effects` of which there is one for each category."""
    term = design_of(fit).layout.slot_term
    return names.isin(list(term.headings()) if term else [])
