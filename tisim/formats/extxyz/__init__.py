"""Extended and plain XYZ files."""
