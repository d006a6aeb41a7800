"""The Bayesian Bradley-Terry model. PyMC and nutpie load only when they are needed."""
