"""Whether a new model is better, when to stop, and what to run next."""
