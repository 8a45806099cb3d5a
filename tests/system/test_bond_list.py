import dataclasses
import itertools

import numpy as np
import pytest

from tisim.errors import InputError
from tisim.system import System
from tisim.system.bond_list import ExchangeBonds, exchange_bonds
from tisim.system.bond_partners import partner_table

UP = (0, 0, 2.2)
CUBIC = System("Fe", [[0, 0, 0]], 2.5, moments=UP)
BCC = System("Fe", [[0, 0, 0], [1.43] * 3], 2.86, moments=UP)
B2 = BCC.replace(species=["Fe", "Co"])
HEXAGONAL = np.array([[2.5, 0, 0], [-1.25, 2.165, 0], [0, 0, 4.07]])
HCP = System("Co", np.array([[1 / 3, 2 / 3, 0.25], [2 / 3, 1 / 3, -0.25]]) @ HEXAGONAL, HEXAGONAL, moments=UP)
SKEWED = [[3, 1, 0], [-1, 2, 1], [0, 1, -3]]


def shells(cell, cutoff):
    """Every bond within the cutoff, with a tensor that tells it from all others."""
    rng, bonds = np.random.default_rng(0), []
    for i, j in itertools.product(range(len(cell)), repeat=2):
        for offset in itertools.product(range(-3, 4), repeat=3):
            vector = cell.positions[j] + offset @ cell.box - cell.positions[i]
            if np.linalg.norm(vector) < cutoff and (i, offset) < (j, tuple(-n for n in offset)):
                bonds.append((i, j, offset, rng.normal(size=(3, 3))))
    return exchange_bonds(cell, bonds, "lammps")


def supercell(cell, matrix, periodic=True):
    """The crystal, and the site of each of its atoms."""
    box = np.array(matrix) @ cell.box
    corners = np.array(list(itertools.product(range(-6, 7), repeat=3))) @ cell.box
    fractions = corners @ np.linalg.inv(box) + 1e-9
    corners = corners[((fractions >= 0) & (fractions < 1)).all(axis=1)]
    sites = np.tile(np.arange(len(cell)), len(corners))
    positions = (corners[:, None] + cell.positions).reshape(-1, 3)
    return System(cell.species[sites], positions, box, periodic, moments=UP), sites


def searched(bonds, ideal, sites):
    """Each atom's partners, by looking at every atom for the one at the end of each bond."""
    cell, rows = bonds.cell, []
    for atom, site in enumerate(sites):
        row = []
        for (i, j, *offset), tensor in zip(bonds.bonds, bonds.tensors, strict=True):
            if i == site:
                end = ideal.positions[atom] + cell.positions[j] + offset @ cell.box - cell.positions[i]
                apart = (ideal.positions - end) @ np.linalg.inv(ideal.box)
                apart -= np.rint(apart) * ideal.periodic
                row += [(other, *tensor.ravel()) for other in np.flatnonzero(np.abs(apart).max(axis=1) < 1e-6)]
        rows.append(sorted(row))
    return rows


def listed(table):
    sites, partners, tensors = table
    return [
        sorted((other, *tensors[site, k].ravel()) for k, other in enumerate(row) if other >= 0)
        for site, row in zip(sites, partners, strict=True)
    ]


def rattle(rng, count, most):
    directions = rng.normal(size=(count, 3))
    return directions / np.linalg.norm(directions, axis=1)[:, None] * most * rng.random((count, 1)) ** (1 / 3)


@pytest.mark.parametrize("periodic", [True, False, (True, False, True), (False, True, False)])
@pytest.mark.parametrize("cell", [CUBIC, B2, HCP], ids=["cubic", "b2", "hcp"])
def test_untidy_supercells_match_a_search(cell, periodic):
    rng, bonds = np.random.default_rng(1), shells(cell, 4.2)
    whole, sites = supercell(cell, SKEWED, periodic)
    kept = rng.permutation(len(whole))[:-3]
    ideal = System(whole.species[kept], whole.positions[kept], whole.box, periodic, moments=UP)
    images = rng.integers(-2, 3, (len(kept), 3)) * ideal.periodic @ ideal.box
    untidy = ideal.replace(positions=ideal.positions + images + rattle(rng, len(kept), 0.6) + [7.3, -1.9, 0.8])
    table = partner_table(bonds, untidy.strain([[0.02, 0.01, 0], [0, -0.02, 0], [0, 0, 0.015]]))
    assert table[0].dtype == table[1].dtype == np.int32
    assert table[0].tolist() == sites[kept].tolist()
    assert listed(table) == searched(bonds, ideal, sites[kept])


@pytest.mark.parametrize("repeat", [1, (2, 1, 1)])
def test_a_small_box_repeats_partners(repeat):
    bonds, small = shells(BCC, 5.0), BCC.repeat(repeat)
    table = partner_table(bonds, small)
    assert (table[1][0] == 0).sum() > 1
    assert listed(table) == searched(bonds, small, [0, 1] * (len(small) // 2))


@pytest.mark.parametrize("periodic", [True, False])
@pytest.mark.parametrize("strain", [0.04, -0.03])
@pytest.mark.parametrize(("cell", "repeat"), [(BCC, (70, 4, 3)), (HCP, (40, 30, 1)), (CUBIC, (200, 1, 1))])
def test_a_strain_that_adds_up_to_whole_cells(cell, repeat, strain, periodic):
    bonds, ideal = shells(cell, 3.0), cell.repeat(repeat).replace(periodic=periodic)
    hot = ideal.replace(positions=ideal.positions + rattle(np.random.default_rng(2), len(ideal), 0.55))
    for found, expected in zip(partner_table(bonds, hot.strain(strain)), partner_table(bonds, ideal), strict=True):
        np.testing.assert_array_equal(found, expected)


def test_atoms_that_the_list_leaves_out_have_no_site():
    oxide = System(["Fe", "O"], [[0, 0, 0], [0.9, 0, 0]], 2.5, moments=[UP, (0, 0, 0)]).repeat(3)
    sites, partners, _ = partner_table(shells(CUBIC, 2.6), oxide)
    assert sites.tolist() == [0, -1] * 27
    assert (partners[1::2] == -1).all()
    assert (partners[::2] % 2 == 0).all()


def test_short_rows_are_padded():
    bonds = exchange_bonds(B2, [(0, 1, (0, 0, 0), 1.0), (0, 0, (1, 0, 0), 2.0)], "lammps")
    _, partners, tensors = partner_table(bonds, B2.repeat((3, 1, 1)))
    assert partners[:2].tolist() == [[1, 2, 4], [0, -1, -1]]
    assert tensors[:, :, 0, 0].tolist() == [[1, 2, 2], [1, 0, 0]]


def with_extra(position):
    return BCC.repeat(4).join(System("Fe", [position], moments=UP))


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (with_extra([1.43, 1.43, 0]), r"atom 128 \(Fe\) has a moment but is on no site"),
        (with_extra([0.3, 0, 0]), "atoms 0 and 128 are both on site 0"),
        (BCC.repeat(3).replace(box=[10.0, 8.58, 8.58]), "no supercell"),
        (BCC.repeat(3).strain(0.1), "no supercell"),
        (BCC.replace(box=1.0), "no supercell"),
        ("iron", "must be a System"),
    ],
)
def test_a_reference_that_does_not_fit_is_refused(reference, message):
    with pytest.raises(InputError, match=message):
        partner_table(shells(BCC, 2.6), reference)


def test_an_absurd_table_is_refused():
    offsets = np.array([n for n in itertools.product(range(-15, 16), repeat=3) if any(n)])
    bonds = ExchangeBonds(CUBIC, np.pad(offsets, ((0, 0), (2, 0))), np.ones((len(offsets), 3, 3)))
    with pytest.raises(InputError, match="too many"):
        partner_table(bonds, CUBIC.repeat(45))


@pytest.mark.parametrize(("convention", "weight"), [("lammps", 1), ("vampire", 1), ("tb2j", 2)])
def test_conventions_and_reverses(convention, weight):
    tensor = np.arange(9.0).reshape(3, 3)
    there, back = (0, 1, (0, -1, 0), tensor), (1, 0, (0, 1, 0), tensor.T)
    for given in ([there], [there, back]):
        bonds = exchange_bonds(BCC, given, convention)
        assert bonds.bonds.tolist() == [[0, 1, 0, -1, 0], [1, 0, 0, 1, 0]]
        np.testing.assert_array_equal(bonds.tensors, [weight * tensor, weight * tensor.T])


def test_the_fields_rebuild_it_and_are_checked():
    bonds = shells(HCP, 3.0)
    again = ExchangeBonds(**{field.name: getattr(bonds, field.name) for field in dataclasses.fields(bonds)})
    np.testing.assert_array_equal(again.tensors, bonds.tensors)
    assert not again.tensors.flags.writeable
    with pytest.raises(InputError, match="has no reverse"):
        ExchangeBonds(HCP, bonds.bonds[1:], bonds.tensors[1:])


@pytest.mark.parametrize(
    ("bonds", "message"),
    [
        ([], "empty"),
        (3, "must be a list"),
        ([(0, 1, 0.1)], r"bonds\[0\] must be \(i, j"),
        ([(0, 2, (0, 0, 0), 0.1)], "outside the cell's 0 to 1"),
        ([(-1, 0, (0, 0, 0), 0.1)], "outside the cell's 0 to 1"),
        ([(0, 1, (0.5, 0, 0), 0.1)], "whole number"),
        ([(0, 1, (10**9, 0, 0), 0.1)], "reaches over"),
        ([(1, 1, (0, 0, 0), 0.1)], "to itself"),
        ([(0, 1, (0, 0, 0), np.nan)], "finite"),
        ([(0, 1, (0, 0, 0), [1, 2, 3])], "shape"),
        ([(0, 1, (0, 0, 0), 0.1)] * 2, r"bonds\[1\].* repeats bonds\[0\]"),
        ([(0, 1, (1, 0, 0), 0.1), (1, 0, (-1, 0, 0), 0.2)], r"disagrees with its reverse, bonds\[1\]"),
    ],
)
def test_bad_lists_are_refused(bonds, message):
    with pytest.raises(InputError, match=message):
        exchange_bonds(BCC, bonds, "lammps")


def test_bad_cells_and_conventions_are_refused():
    bond = [(0, 1, (0, 0, 0), 0.1)]
    with pytest.raises(InputError, match="with a box"):
        exchange_bonds(BCC.replace(box=None), bond, "lammps")
    with pytest.raises(InputError, match="convention"):
        exchange_bonds(BCC, bond, "spilady")
    with pytest.raises(InputError, match="same place"):
        partner_table(exchange_bonds(BCC.replace(positions=[[0, 0, 0], [2.86, 0, 0]]), bond, "lammps"), BCC)
