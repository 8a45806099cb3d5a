"""The built-in iron against SPILADY."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests.cases import SPILADY, G, rms, spilady_case
from tisim.scenarios.solids import IRON, LONG_IRON
from tisim.units import BOHR_MAGNETON

_STRESS = {"xx": (0, 0), "yy": (1, 1), "zz": (2, 2), "xy": (0, 1), "yz": (1, 2), "zx": (2, 0)}


@pytest.mark.portable
@pytest.mark.parametrize(
    "name", ["static_md", pytest.param("static_sldh", marks=pytest.mark.quick), "static_sldh_field"]
)
def test_single_configurations(name, double):
    case, system = spilady_case(name)
    expected, count, field = case["analytic"], len(system), case.get("external_field_T", (0, 0, 0))
    # As kT, since its Boltzmann constant alone is 1.13e-6 from today's.
    thermal = {name: 8.617343e-5 * kelvin for name, kelvin in expected["temperature"].items()}
    per_atom = expected["energy_per_atom"]
    model = ts.EAM.builtin("Fe") if name == "static_md" else IRON + ts.Zeeman(field) if any(field) else IRON
    sim = ts.Simulation(system, model)
    state, energies = sim.state, sim.state.energies
    energy, relative = (1e-10, 1e-6) if double else (2e-6, 1e-5)

    assert energies["eam"] / count == pytest.approx(per_atom["lattice"], abs=energy)
    assert state.kinetic_energy / count == pytest.approx(per_atom["kinetic"], rel=relative)
    assert ts.kB * state.temperature == pytest.approx(thermal["lattice"], rel=relative)
    assert_allclose(state.forces, expected["forces"], rtol=0, atol=1e-7 if double else 1e-4 * rms(expected["forces"]))
    for component, index in _STRESS.items():
        assert -state.stress[index] == pytest.approx(
            expected["stress_GPa"][component], rel=1e-6, abs=1e-7 if double else 1e-4
        )
    if name == "static_md":
        assert_allclose(
            state.atom_energies, expected["lattice_energy_per_site"], rtol=0, atol=energy * (1 if double else 5)
        )
        return

    zeeman = energies.get("zeeman", 0) / count
    magnetic = per_atom["magnetic"] + per_atom["magnetic_offset"]
    assert energies["exchange"] / count + zeeman == pytest.approx(magnetic, abs=energy + 1e-6 * abs(zeeman))
    if double or name != "static_sldh":  # with random spins its denominator nearly vanishes
        assert ts.kB * state.spin_temperature == pytest.approx(thermal["spin_transverse"], rel=relative)

    # SPILADY's field and magnetic energy leave the offset out.
    sim.model = sum([ts.Zeeman(field)] * any(field), ts.EAM.builtin("Fe") + ts.Exchange.builtin("Fe", offset=False))
    assert state.energies["exchange"] / count + zeeman == pytest.approx(
        per_atom["magnetic"], abs=energy + 1e-6 * abs(zeeman)
    )
    assert_allclose(-G * BOHR_MAGNETON * state.magnetic_fields, expected["field_exchange"], rtol=0, atol=energy)


@pytest.mark.parametrize("name", ["static_sldhl", "static_sdhl"])
def test_configurations_with_variable_lengths(name):
    case, system = spilady_case(name)
    expected, moves = case["analytic"], name == "static_sldhl"
    model = LONG_IRON.replace("exchange", offset=moves)
    state, per_atom = ts.Simulation(system, model).state, expected["energy_per_atom"]
    magnetic = (state.energies["exchange"] + state.energies["landau"]) / len(system)
    assert magnetic == pytest.approx(per_atom["magnetic"] + moves * per_atom["magnetic_offset"], abs=1e-10)
    fields = np.add(expected["field_exchange"], expected["field_longitudinal"])
    assert_allclose(-G * BOHR_MAGNETON * state.magnetic_fields, fields, rtol=0, atol=1e-10)
    for kind, found in (("transverse", state.spin_temperature), ("longitudinal", state.longitudinal_temperature)):
        assert ts.kB * found == pytest.approx(8.617343e-5 * expected["temperature"][f"spin_{kind}"], rel=1e-6)
    if moves:
        assert state.energies["eam"] / len(system) == pytest.approx(per_atom["lattice"], abs=1e-10)
        assert_allclose(state.forces, expected["forces"], rtol=0, atol=1e-7)
        for component, index in _STRESS.items():
            assert -state.stress[index] == pytest.approx(expected["stress_GPa"][component], rel=1e-6)


def test_dimers_give_the_radial_functions_core_included():
    r, pair, density, exchange = np.genfromtxt(SPILADY / "fe_functions.csv", delimiter=",", skip_header=1).T[:4]
    r, pair, density, exchange = (column[np.isfinite(r)] for column in (r, pair, density, exchange))
    starts = 10.0 * np.column_stack(np.unravel_index(np.arange(len(r)), (6, 6, 8)))
    positions = np.concatenate([starts, starts + np.outer(r, (1, 0, 0))])
    moments = np.repeat([(G, 0, 0), (0, G, 0)], len(r), axis=0)
    state = ts.Simulation(ts.System("Fe", positions, (60, 60, 80), moments=moments), IRON).state
    root = np.sqrt(np.maximum(density, 0))
    embedding = -4.100199340884814 * root - 1.565647547483517 * (1 - root) * np.log2(np.maximum(2 - root**2, 1))
    errors = np.abs(2 * state.atom_energies[: len(r)] - (pair + 2 * embedding + exchange))
    in_joint = (r >= 1.8) & (r <= 2.0)  # where SPILADY's curvature is spoilt by round-off
    assert errors[in_joint].max() < 6e-4
    assert (errors[~in_joint] < 1e-10 + 1e-12 * np.abs(pair[~in_joint])).all()


def test_a_lone_atom_has_no_force():
    state = ts.Simulation(ts.System("Fe", [(0, 0, 0), (3.5, 0, 0), (10, 10, 10)], 20, moments=(0, 0, 2.2)), IRON).state
    assert state.forces[2].tolist() == [0, 0, 0]
    assert state.forces[0, 0] != 0
