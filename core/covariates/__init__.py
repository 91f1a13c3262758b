"""Covariates: what they are to a model, and the tools that derive them."""
