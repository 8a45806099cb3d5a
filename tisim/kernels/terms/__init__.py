"""The formula of each term; see `Formula`."""
