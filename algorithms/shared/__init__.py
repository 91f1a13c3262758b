"""What the algorithms share: parameters, the run, layer conversion and styles."""
