"""Samples: a target and covariates at places on the ground."""
