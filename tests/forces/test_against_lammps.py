import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests import peer
from tisim.scenarios.solids import SHEAR, mixed, moving, rattled, strained

# file, its pair style, the elements to use, and their lattice
EAM_CASES = [
    ("Cu_u3.eam", "eam", ["Cu"], "fcc", 3.615),
    ("Al_jnp.eam", "eam", ["Al"], "fcc", 4.0),
    ("Cu_mishin1.eam.alloy", "eam/alloy", ["Cu"], "fcc", 3.615),
    ("CuNi.eam.alloy", "eam/alloy", ["Cu", "Ni"], "fcc", 3.56),
    ("NiAlH_jea.eam.alloy", "eam/alloy", ["Al", "Ni"], "fcc", 3.7),
    ("Fe_mm.eam.fs", "eam/fs", ["Fe"], "bcc", 2.8553),
    ("AlFe_mm.eam.fs", "eam/fs", ["Al", "Fe"], "bcc", 2.95),
    ("NiAlH_jea.eam.fs", "eam/fs", ["Al", "H", "Ni"], "fcc", 3.6),
    ("VFe_mm.eam.fs", "eam/fs", ["Fe"], "bcc", 2.86),
]


def eam_case(file, style, elements, structure, a):
    crystal = ts.crystal(elements[0], structure, a=a, repeat=5 if structure == "fcc" else 6)
    path = peer.POTENTIALS / file
    commands = f"pair_style {style}\npair_coeff * * {path} {' '.join(elements) if style != 'eam' else ''}"
    return moving(rattled(strained(mixed(crystal, elements), SHEAR))), ts.EAM.from_file(path), commands


@pytest.mark.portable
@pytest.mark.parametrize("case", EAM_CASES, ids=lambda case: case[0])
def test_eam(case, double):
    peer.assert_same_as_lammps(*eam_case(*case), double)


@pytest.mark.parametrize("case", [EAM_CASES[0], EAM_CASES[2]], ids=lambda case: case[0])
def test_eam_past_the_end_of_its_density_table(case, double):
    system, model, commands = eam_case(*case)
    peer.assert_same_as_lammps(strained(system, 0.7 * np.eye(3)), model, commands, double)


@pytest.mark.portable
@pytest.mark.parametrize("shift", [False, True])
def test_lennard_jones_mixture(shift, double):
    parameters = {("Ar", "Ar"): (0.01, 3.4, 8.5), ("Ne", "Ar"): (0.015, 2.72, 6.8), ("Ne", "Ne"): (0.005, 3.0, 7.5)}
    model = ts.LennardJones(*({pair: row[k] for pair, row in parameters.items()} for k in range(3)), shift=shift)
    commands = f"pair_style lj/cut 9\npair_modify shift {'yes' if shift else 'no'}\n" + "\n".join(
        f"pair_coeff {types} {' '.join(map(str, row))}"
        for types, row in zip(("1 1", "1 2", "2 2"), parameters.values(), strict=True)
    )
    system = moving(rattled(strained(mixed(ts.crystal("Ar", "fcc", a=5.0, repeat=4), ["Ar", "Ne"]), SHEAR), 0.15))
    peer.assert_same_as_lammps(system, model, commands, double)


@pytest.mark.portable
def test_a_hot_alloy_follows_lammps_through_several_list_builds(double):
    system, model, commands = eam_case(*EAM_CASES[3])
    system = moving(system, 6.0)
    expected = peer.lammps_results(system, commands + "\ntimestep 0.004", steps=30)
    sim = ts.Simulation(system, model)
    sim.run(ts.Dynamics(4 * ts.fs), 30, every=30)
    assert sim.list_statistics().builds > 3
    assert_allclose(sim.state.velocities, expected["velocities"], rtol=0, atol=1e-5 if double else 5e-4)
