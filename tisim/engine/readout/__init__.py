"""What users read from a session."""
