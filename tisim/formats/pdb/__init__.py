"""PDB files."""
