"""LAMMPS from its PyPI wheel: the independent engine that tests compare with."""

import numpy as np
from numpy.testing import assert_allclose

import tisim as ts
from tests.cases import rms
from tisim.benchmarks.peer import potentials_folder, start_lammps

POTENTIALS = potentials_folder()
lammps = start_lammps

# Its metal units turn eV/Å³ into bar with this rounded constant.
_BAR_PER_EV_A3 = 1.6021765e6
_ROOM_FOR_BONDS = "bond/types 1 extra/bond/per/atom 4 extra/special/per/atom 30"
_TO_TENSOR = np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])


def _topology_commands(system):
    charges = [f"set atom {k + 1} charge {charge}" for k, charge in enumerate(system.charges)]
    last = len(system.bonds) - 1
    bonds = [
        f"create_bonds single/bond 1 {i + 1} {j + 1} special {'yes' if k == last else 'no'}"
        for k, (i, j) in enumerate(system.bonds)
    ]
    return "\n".join(charges + bonds)


def lammps_results(system, commands, steps=0, style="atomic"):
    """What LAMMPS gives for a system with a lower-triangular box, under the names and units of tisim's state.

    Atom types are in the order of `system.labels`.
    """
    (xx, _, _), (xy, yy, _), (xz, yz, zz) = system.box.tolist()
    engine, count = lammps(), len(system)
    engine.commands_string(f"""
        units metal
        atom_style {style}
        atom_modify map array sort 0 0
        region box prism 0 {xx} 0 {yy} 0 {zz} {xy} {xz} {yz}
        create_box {len(system.labels)} box {_ROOM_FOR_BONDS if style == "full" else ""}""")
    wrapped = system.positions @ np.linalg.inv(system.box) % 1 @ system.box
    engine.create_atoms(
        count,
        list(range(1, count + 1)),
        (system.types + 1).tolist(),
        *(a.ravel().tolist() for a in (wrapped, system.velocities)),
    )
    masses = "\n".join(f"mass {k + 1} {system.masses[system.types == k][0]}" for k in range(len(system.labels)))
    engine.commands_string(f"""
        {commands}
        {masses}
        {_topology_commands(system) if style == "full" else ""}
        neigh_modify every 1 delay 0 check yes one 5000
        compute energy all pe/atom
        compute virial all stress/atom NULL virial
        compute used all reduce sum c_energy c_virial[1]
        thermo_style custom step pe press c_used[1]
        fix move all nve
        run {steps}""")
    order = np.argsort(engine.numpy.extract_atom("id")[:count])
    results = {
        "potential_energy": engine.get_thermo("pe"),
        "forces": engine.numpy.extract_atom("f")[order],
        "velocities": engine.numpy.extract_atom("v")[order],
        "atom_energies": engine.numpy.extract_compute("energy", 1, 1)[order],
        "atom_virials": engine.numpy.extract_compute("virial", 1, 2)[order][:, _TO_TENSOR] / _BAR_PER_EV_A3,
        "stress": -ts.bar
        * np.array([engine.get_thermo(f"p{k}") for k in ("xx", "yy", "zz", "xy", "xz", "yz")])[_TO_TENSOR],
    }
    engine.close()
    return results


def assert_same_as_lammps(system, model, commands, double, style="atomic"):
    expected, state = lammps_results(system, commands, style=style), ts.Simulation(system, model).state
    force = rms(expected["forces"])
    assert_allclose(state.forces, expected["forces"], rtol=0, atol=1e-6 if double else 1e-4 * force)
    assert_allclose(state.potential_energy, expected["potential_energy"], rtol=1e-11 if double else 1e-6)
    # LAMMPS's rounded constants limit the stress to 1e-7.
    assert_allclose(state.stress, expected["stress"], rtol=3e-7, atol=1e-7 if double else 2e-4 * max(force, 1))
    for name in ("atom_energies", "atom_virials"):
        scale = np.abs(expected[name]).max()
        assert_allclose(getattr(state, name), expected[name], rtol=0, atol=(1e-9 if double else 1e-4) * scale)
