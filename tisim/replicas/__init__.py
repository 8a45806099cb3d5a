"""Many small systems in the same launches: replicas, and the elastic band that is made of them."""

from tisim.replicas.band import Band, neb
from tisim.replicas.replicas import Replicas

__all__ = ["Band", "Replicas", "neb"]
