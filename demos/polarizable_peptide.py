"""A polarizable peptide in implicit water, with AMOEBA. The arrows are the dipoles that its atoms induce in each other.

They are longest around the charged side chains, and along the hydrogen bonds of the helices. The structure is the
villin headpiece, or without a GPU its first helix. It comes with OpenMM, which also assigns the parameters:
pip install "tisim[openmm]".
"""

import tempfile
from pathlib import Path

from common import main, villin_in_water

import tisim as ts


def first_residues(protein: ts.System, count: int) -> ts.System:
    """The next residue's nitrogen becomes the oxygen that ends the chain."""
    part = protein.cut(ts.select(residue=range(1, count + 1)) | ts.select(residue=count + 1, name="N"))
    last = {"species": "O", "names": "OXT", "residue_names": part.residue_names[-2], "residue_numbers": count}
    return part.replace(**{field: [*getattr(part, field)[:-1], value] for field, value in last.items()})


def build(has_gpu: bool) -> ts.Viewer:
    villin = ts.read(villin_in_water()).cut(ts.select(kind="protein"))  # Kirkwood's solvent takes the water's place
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "peptide.pdb"
        ts.write(path, villin if has_gpu else first_residues(villin, 14))
        system, model = ts.read_molecules(path, force_field="amoeba2018_gk")

    sim = ts.Simulation(system, model, seed=1)
    sim.draw_velocities(300)

    # The bonds need steps of 1 fs. The dipoles, which cost far more, are solved for at every other one.
    dynamics = ts.Dynamics(1 * ts.fs, ts.Langevin(300), slow_every=2)
    return ts.Viewer(sim, dynamics, every=10 if has_gpu else 2, title="Induced dipoles in a peptide")


if __name__ == "__main__":
    main(build, __doc__)
