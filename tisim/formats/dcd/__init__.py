"""DCD trajectories: binary positions and a cell, with no species."""
