"""Reports: one self-contained HTML page, with figures that can also be saved."""
