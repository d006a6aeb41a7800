"""Rankings, fits and the saved file."""
