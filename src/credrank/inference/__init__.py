"""From a model to draws: the mode, the correction, the whitening, engines and diagnostics."""
