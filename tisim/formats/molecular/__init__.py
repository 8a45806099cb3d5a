"""Molecular files that make no System by themselves; `tisim.importers` combines them."""
