"""The terms that depend on the distance of two atoms, with parameters by species pair."""
