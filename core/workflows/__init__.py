"""Whole jobs, one for each tool: what the algorithms and the Python API call."""
