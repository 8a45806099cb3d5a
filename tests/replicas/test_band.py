import numpy as np
import pytest
from numpy.testing import assert_allclose

import tisim as ts
from tests.cases import MU_B
from tisim.scenarios.solids import IRON
from validation import barriers, statics

K, MOMENT = 0.01, 2.2
FE = statics.IRON.model


def largest(vectors):
    return np.linalg.norm(vectors, axis=1).max()


def spins(*directions):
    return [ts.System("Fe", [(0, 0, 0)], moments=[MOMENT * np.array(one) / np.linalg.norm(one)]) for one in directions]


def particle_in(field):
    """The field is in units of that which leaves one minimum."""
    return ts.Anisotropy(K, axis=(0, 0, 1)) + ts.Zeeman(np.array(field) * 2 * K / (MOMENT * MU_B))


def jump(**options):
    return barriers.vacancy_jump(statics.IRON.crystal(barriers.LATTICE_CONSTANT, 4, **options))


@pytest.mark.portable(costly=True)
@pytest.mark.parametrize(("across", "against"), [(0, 0), (0, 0.3), (0.4, 0)])
def test_one_spin_has_the_barrier_of_stoner_and_wohlfarth(across, against, double):
    upright = np.sqrt(1 - across**2)
    path = spins((across, 0, upright), (1, 2, 0.5), (across, 0, -upright))  # far from the saddle point
    band = ts.neb(path, particle_in((across, 0, -against)), images=8, move_atoms=False, move_spins=True)
    assert band.converged
    assert band.barrier == pytest.approx(K * (1 - across - against) ** 2, abs=1e-9 if double else 1e-8)
    top = band.systems[band.energies.argmax()].moments[0] / MOMENT
    assert top[2] == pytest.approx(against, abs=1e-3)
    assert not across or top[0] == pytest.approx(1, abs=1e-5)
    assert_allclose([np.linalg.norm(one.moments) for one in band.systems], MOMENT, rtol=1e-6)


def test_a_band_says_when_it_falls_short(tmp_path):
    path = spins((0, 0, 1), (1, 0, 0), (0, 0, -1))
    with pytest.warns(UserWarning, match="not relaxed"):
        band = ts.neb(path, particle_in((0, 0.3, 0)), images=5, move_atoms=False, move_spins=True, max_steps=0)
    assert (band.converged, band.steps) == (False, 0)
    assert_allclose(band.coordinates, np.linspace(0, 1, 5), atol=1e-9)
    assert_allclose(band.energies, -K * np.cos(np.pi * band.coordinates) ** 2, atol=1e-12)
    assert_allclose(band.plot(tmp_path / "band.png").axes[0].lines[0].get_ydata().max(), K)


def test_an_end_that_is_no_minimum_is_told():
    path = spins((0, 0, 1), (1, 0, 0), (1, 0, -3))
    with pytest.warns(UserWarning, match=f"last system is no minimum.*torque of {2 * K * 0.3:.3g} eV"):
        ts.neb(path, particle_in((0, 0, 0)), images=5, move_atoms=False, move_spins=True)


@pytest.fixture(scope="module")
def energies_in_lammps():
    return barriers.energies_in_lammps(jump(), 7)


@pytest.mark.full
@pytest.mark.portable
@pytest.mark.parametrize("images", [3, 6, 7])
def test_the_vacancy_has_the_barrier_of_lammps(images, energies_in_lammps):
    """The barrier has two humps, with a dip where the middle image starts."""
    ends = barriers.relaxed(jump(), FE)
    band = ts.neb(ends, FE, images=images)
    assert band.converged
    assert band.barrier == pytest.approx(energies_in_lammps.max() - energies_in_lammps[0], abs=1 * ts.meV)
    assert largest(ts.Simulation(band.systems[band.energies.argmax()], FE).state.forces) < 1.1e-3
    assert_allclose([band.systems[0].positions, band.systems[-1].positions], [end.positions for end in ends], atol=1e-9)


@pytest.mark.full
@pytest.mark.portable
def test_a_shift_of_the_whole_crystal_is_no_part_of_the_path():
    first, last = barriers.relaxed(jump(), FE)
    plain, slid = (ts.neb([first, end], FE, images=6) for end in (last, last.translate((0.9, -0.5, 0.3))))
    assert slid.converged
    # The path is symmetric, so rounding decides which of its two humps an image climbs.
    energies, coordinates = slid.energies - slid.energies[0], slid.coordinates
    if energies.argmax() != plain.energies.argmax():
        energies, coordinates = energies[::-1], 1 - coordinates[::-1]
    assert_allclose(energies, plain.energies - plain.energies[0], atol=1 * ts.meV)
    assert_allclose(coordinates, plain.coordinates, atol=2e-3)


@pytest.mark.full
def test_a_shift_is_the_path_where_a_field_holds_the_system():
    """One spin is dragged from one peak of the field to the next."""
    model = ts.Zeeman((0, 0, "100*cos(2*pi*x/5)"))
    (start,) = spins((0, 0, 1))
    band = ts.neb([start, start.translate((5, 0, 0))], model, images=6, fmax=1e-6)
    assert band.converged
    assert band.barrier == pytest.approx(2 * 100 * MOMENT * MU_B, abs=1e-9)


@pytest.mark.full
def test_fixed_atoms_stay_and_ends_may_be_wrapped():
    first, last = jump()
    far = np.linalg.norm(first.positions - 0.3, axis=1) > 5
    last = last.replace(positions=last.positions - last.box[0])
    with pytest.warns(UserWarning, match="first system is no minimum"):
        band = ts.neb([first, last], FE, images=5, fixed=ts.select(mask=far))
    assert band.converged
    assert_allclose(band.systems[2].positions[far], first.positions[far], atol=1e-12)
    top = ts.Simulation(band.systems[band.energies.argmax()], FE).state
    assert largest(top.forces[~far]) < 1e-3 < 0.1 * largest(top.forces[far])


@pytest.mark.full
def test_atoms_and_spins_climb_together():
    """A field that varies in space turns the jumping atom's spin on its way."""
    model = IRON + ts.Zeeman(("300*cos(2*pi*x/L)", 0, 300), L=4 * barriers.LATTICE_CONSTANT)
    ends = barriers.relaxed(jump(moment=(0, 0, MOMENT)), model, move_spins=True)
    band = ts.neb(ends, model, images=6, move_spins=True)
    assert band.converged
    assert 0 < band.energies.argmax() < 5
    assert_allclose(
        [ts.Simulation(one, model).state.potential_energy for one in band.systems], band.energies, rtol=1e-12
    )
    top = ts.Simulation(band.systems[band.energies.argmax()], model).state
    assert largest(top.forces) < 1.1e-3
    assert largest(np.cross(top.moments, top.magnetic_fields * MU_B)) < 1e-4


@pytest.mark.full
def test_a_long_chain_reverses_by_a_domain_wall():
    """Its energy is 2√(2JK) in the continuum, and turning all spins together would cost NK."""
    count, coupling, easy = 60, 0.05, 0.002
    positions = np.outer(np.arange(count), (2.5, 0, 0))
    angles = [np.zeros(count), np.linspace(0.2, 0.8, count) * np.pi, np.full(count, np.pi)]
    path = [ts.System("Fe", positions, moments=np.column_stack([np.sin(a), 0 * a, np.cos(a)])) for a in angles]
    exchange = ts.Exchange("J", 3.0, convention="lammps", offset=False, J=coupling)
    band = ts.neb(path, exchange + ts.Anisotropy(easy, axis=(0, 0, 1)), images=9, move_atoms=False, move_spins=True)
    assert band.converged
    assert band.barrier == pytest.approx(2 * np.sqrt(2 * coupling * easy), rel=0.01)


def turning(*directions, **options):
    return ts.neb(spins(*directions), particle_in((0, 0, 0)), **{"move_spins": True, "images": 5} | options)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ts.neb(jump(), FE), "two ends and an image between them"),
        (lambda: ts.neb(jump() * 2, FE, images=3), "images"),
        (lambda: ts.neb([jump()[0]] * 3, FE), r"systems\[0\] and systems\[1\] do not differ"),
        (lambda: ts.neb([jump()[0], jump()[0].translate((1, 0, 0))], FE, images=5), "only by a shift"),
        (lambda: ts.neb([jump()[0], jump()[1].replace(species="Cu")], FE, images=5), "same species"),
        (lambda: ts.neb([jump()[0], jump()[1].replace(box=12.0)], FE, images=5), "same box"),
        (lambda: ts.neb(jump(), FE, images=5, move_spins=True), "move_spins needs moments"),
        (lambda: turning((0, 0, 1), (0, 0, -1)), "leaves open the way round"),
        (lambda: turning((0, 0, 1), (1, 0, 0), move_spins=False), "pass move_spins=True"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ts.InputError, match=message):
        call()
