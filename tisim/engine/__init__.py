"""Runs stages on the device, recovers from overflow, and reads state."""
