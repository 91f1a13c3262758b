"""Fitted models: making them, applying them and saving them."""
