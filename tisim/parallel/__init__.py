"""Under `mpirun`, every rank runs the same script, and each Simulation is split among them."""

from tisim.parallel.launch import alone, rank, size

__all__ = ["alone", "rank", "size"]
