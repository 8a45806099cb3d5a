"""LAMMPS's data files and text dumps."""
