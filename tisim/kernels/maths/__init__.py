"""Functions of numbers alone, which mean the same on every backend."""
