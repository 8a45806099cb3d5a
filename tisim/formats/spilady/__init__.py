"""SPILADY's restart files, and V_Sim's files of atoms and spins."""

from tisim.formats.spilady.files import is_v_sim, read_spilady, write_spilady

__all__ = ["is_v_sim", "read_spilady", "write_spilady"]
