"""One rank's part of a system: the atoms that it owns, and after them ghosts of those nearby.

Every rank keeps the whole frame, so a ghost has its atom's own coordinates, and one ghost serves for all its images.
"""
