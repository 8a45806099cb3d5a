"""The embedded-atom model, and the sources of its functions."""
