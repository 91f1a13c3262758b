"""Experiments on the validation engine. Each returns tidy tables and can write a report."""
