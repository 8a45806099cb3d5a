"""The neighbour lists: cells, the build, pruning, exclusions, and the loop over a row."""
