"""The validation engine: nested cross-validation of a whole modelling procedure."""
