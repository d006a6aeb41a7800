"""What is assumed: terms, families, and the PyMC graph that they make."""
