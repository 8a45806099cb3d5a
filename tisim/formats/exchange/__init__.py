"""Lists of exchange bonds, from TB2J and VAMPIRE."""
