"""Several ranks give what one process does."""

import pickle

import numpy as np
import pytest

from tests.parallel.launching import printed_by, started
from tests.parallel.scenarios import SCENARIOS

# Of each array's largest value, or of 1. The order of sums differs, and a trajectory amplifies that.
FIRST_FORCES, LATER = {"double": 1e-12, "mixed": 2e-5}, {"double": 1e-9, "mixed": 1e-3}


def own_parts(backend, folder, ranks, name):
    """Runs a scenario both ways, and compares. Returns what each rank held at the start and after each leg."""
    process = started(ranks, "-m", "tests.parallel.scenarios", backend.arch, backend.precision, folder, name)
    try:
        expected = SCENARIOS[name]()
    finally:
        printed_by(process)
    found = [pickle.loads((folder / f"{name}.{rank}").read_bytes()) for rank in range(ranks)]
    assert all(results.keys() == expected.keys() for results in found)
    errors = {}
    for key in expected.keys() - {"own"}:
        theirs, ours = np.array(found[0][key], float), np.array(expected[key], float)
        assert all(np.array_equal(results[key], found[0][key]) for results in found), f"the ranks differ in {key}"
        assert theirs.shape == ours.shape, key
        errors[key] = np.abs(theirs - ours).max() / max(np.abs(ours).max(), 1)
    shown = {"first forces", "positions", "moments", max(errors, key=errors.get)} & errors.keys()
    print(f"{name}, {ranks} ranks, {backend}:", *(f"{key} {errors[key]:.1e};" for key in sorted(shown)))
    limits = {key: (FIRST_FORCES if key == "first forces" else LATER)[backend.precision] for key in errors}
    assert {key: error for key, error in errors.items() if not error <= limits[key]} == {}
    return [results.get("own") for results in found]


def check_migrations(parts):
    for held in zip(*parts, strict=True):
        atoms = sorted(atom for part in held for atom in part["atoms"])
        assert atoms == list(range(len(atoms)))
    assert any(own[0]["atoms"] != later["atoms"] for own in parts for later in own)


@pytest.mark.portable(costly=True)
def test_two_ranks_move_hot_magnetic_iron_as_one_process_does(backend, tmp_path):
    parts = own_parts(backend, tmp_path, 2, "iron")
    check_migrations(parts)
    assert all(len(own[0]["atoms"]) == 315 for own in parts)


@pytest.mark.full
@pytest.mark.parametrize("ranks", [1, 3, 4])
def test_so_do_other_numbers_of_ranks(backend, tmp_path, ranks):
    parts = own_parts(backend, tmp_path, ranks, "iron")
    if ranks > 1:
        check_migrations(parts)


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "ranks"),
    [
        ("moving_box", 4),
        ("thin_alloy", 3),
        ("chains", 4),
        ("charges", 2),
        ("spin_terms", 2),
        ("cascade", 3),
        ("groups", 2),
        ("cluster", 3),
    ],
)
def test_every_kind_of_term_and_bath_can_be_split(backend, tmp_path, name, ranks):
    check_migrations(own_parts(backend, tmp_path, ranks, name))


@pytest.mark.full
@pytest.mark.parametrize("name", ["relaxing", "live_changes", "blowing_up"])
def test_relaxations_edits_and_instabilities_end_alike(backend, tmp_path, name):
    own_parts(backend, tmp_path, 2, name)


@pytest.mark.full
def test_a_domain_may_be_empty(backend, tmp_path):
    parts = own_parts(backend, tmp_path, 4, "lone_pair")
    check_migrations(parts)
    assert any(len(part["atoms"]) == 2 for own in parts for part in own)


@pytest.mark.full
def test_a_rank_has_room_for_its_share_and_gets_more_when_atoms_come(backend, tmp_path):
    before, after = zip(*own_parts(backend, tmp_path, 2, "crowding"), strict=True)
    assert [part["capacity"] for part in before] == [4096, 4096]
    assert sorted((len(part["atoms"]), part["capacity"]) for part in after) == [(0, 4096), (4928, 8192)]
