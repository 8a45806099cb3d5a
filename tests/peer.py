"""LAMMPS from its PyPI wheel: the independent engine that tests compare with."""

from tisim.benchmarks.peer import potentials_folder, start_lammps

POTENTIALS = potentials_folder()
lammps = start_lammps
