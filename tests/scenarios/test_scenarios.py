"""Every backend gives the stored results, and `tisim check` notices when one does not."""

import numpy as np
import pytest

import tisim as ts
from tests import bounds
from tisim.backend.language import DeviceArray, ti
from tisim.cli import main
from tisim.scenarios import results
from tisim.scenarios.dynamics import DYNAMICS
from tisim.scenarios.results import TOLERANCES, largest_error, results_of, sketch, stored_results
from tisim.scenarios.suite import QUICK, SCENARIOS

ALL = dict.fromkeys(SCENARIOS, (pytest.mark.portable, pytest.mark.full))
SHARING_KERNELS = dict.fromkeys(DYNAMICS, (pytest.mark.portable(costly=True),))
MARKS = ALL | SHARING_KERNELS | {"iron in both baths": (pytest.mark.portable,)}


@pytest.mark.parametrize("name", [pytest.param(name, marks=marks) for name, marks in MARKS.items()])
def test_it_gives_the_stored_results(name, backend):
    error, quantity = largest_error(results_of(SCENARIOS[name]()), stored_results()[name])
    assert error <= TOLERANCES[backend.precision], quantity


def test_the_bounds_check_sees_a_stray_read(request):
    if not request.config.option.check_bounds:
        pytest.skip("only with --check-bounds")
    bounds.read(DeviceArray(ti.i32, 4), 4)
    with pytest.raises(ti.TaichiAssertionError, match="Out of bound"):
        bounds.raise_any_violation()


def test_each_scenario_has_results_that_show_motion():
    stored = stored_results()
    assert list(stored) == list(SCENARIOS) and set(QUICK) <= set(SCENARIOS)
    assert all({"change of positions", "change of moments"} & set(found) for found in stored.values())


def test_a_sketch_shows_an_error_in_any_one_entry():
    sizes = [np.linalg.norm(sketch(error)) / 6**0.5 for error in np.eye(300)]
    assert min(sizes) > 0.2 and max(sizes) < 2


@pytest.fixture
def check(backend, capsys, monkeypatch):
    monkeypatch.setattr("tisim.cli.check.start_backend", lambda options: backend)
    return lambda *names: (main(["check", "--only", *names]), *capsys.readouterr())


def test_the_command_passes_what_is_right(check):
    status, out, _ = check("no bath", "sweeps")
    assert status == 0 and out.count("\nok ") == 2 and out.endswith("2 of 2 passed\n")


@pytest.mark.parametrize("factor", [1 + 1e-7, np.nan])
def test_the_command_names_what_is_wrong_and_goes_on(check, monkeypatch, factor):
    forces = ts.State.forces.fget
    monkeypatch.setattr(ts.State, "forces", property(lambda state: forces(state) * factor))
    status, out, err = check("no bath", "sweeps")
    assert status == 1 and out.count("in forces\n") == out.count("FAILED") == 2
    assert "2 of 2 scenarios failed" in err and "no bath; sweeps" in err


def test_an_error_fails_its_scenario(check, monkeypatch):
    def blow_up(scenario):
        raise ts.InstabilityError("atom 3 flew off")

    monkeypatch.setattr(results, "results_of", blow_up)
    status, out, _ = check("no bath")
    assert status == 1 and "FAILED" in out and "atom 3 flew off" in out


def test_an_unknown_name_is_refused_with_the_choices(check):
    status, _, err = check("no baths")
    assert status == 1 and "'no bath'" in err
