"""The workloads of `tisim bench`, and LAMMPS on the same ones."""
