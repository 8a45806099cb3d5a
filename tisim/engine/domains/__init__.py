"""Splits a session among ranks. Each launches the usual stages on its own atoms, and waits for the others between."""
