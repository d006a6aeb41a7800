"""Whether a benchmark or a log can carry its ranking."""
