"""Device storage."""
