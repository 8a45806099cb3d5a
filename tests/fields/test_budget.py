import numpy as np
import pytest
from taichi import _kernels as taichi_kernels

import tisim as ts
from tisim.backend.language import ti
from tisim.backend.memory import memory_of
from tisim.fields import arrays, budget, layout
from tisim.fields.pool import pool_of
from tisim.fields.tiers import Tiers
from tisim.kernels import transfer
from tisim.scenarios.solids import ARGON, IRON, warm_argon, warm_iron


def held(backend):
    return len(pool_of(backend)._made), sum(budget._held.get(backend, {}).values())


@pytest.fixture
def device_of(monkeypatch):
    def set_up(size):
        monkeypatch.setattr(budget, "_SURELY_FITS", 0)
        monkeypatch.setattr(budget, "memory_of", lambda backend: size)

    return set_up


@pytest.mark.portable
def test_the_estimate_of_a_block_is_its_size(backend):
    assert 2**28 < memory_of(backend) < 2**46
    with ts.Simulation(warm_argon(), ARGON) as sim:
        block = sim._session.engine.loaded.block
    members = [one for group in (block.atoms, block.built, block.work, block.cells) for one in group.members]
    fields = {id(one): one for member in members for one in (member if isinstance(member, list) else [member])}
    size = sum(
        field.shape[0] * getattr(field, "n", 1) * (8 if field.dtype in (ti.i64, ti.f64) else 4)
        for field in fields.values()
        if isinstance(field, ti.Field)
    )
    assert budget.extent_of_fields(backend, block.capacity, block.layout.lanes).size == pytest.approx(size, rel=0.03)


def test_lists_beyond_the_indices_are_refused_before_anything_is_allocated(backend):
    before = held(backend)
    with pytest.raises(ts.InputError, match=r"neighbour lists of 54,000 atoms need [\d,]{13} words.*2,147,483,647"):
        _ = ts.Simulation(ts.crystal("Fe", "bcc", a=2.8665, repeat=30), ts.LennardJones(0.01, 2.3, 40)).state.forces
    assert held(backend) <= before


@pytest.mark.parametrize(
    ("make", "whose"),
    [(ts.Simulation, "^2,000 atoms"), (lambda one, model: ts.Replicas([one] * 9, model), "^9 replicas of 2,000 atoms")],
)
def test_what_is_beyond_the_memory_is_refused_with_its_parts(backend, device_of, make, whose):
    device_of(2e6)
    before = held(backend)
    with pytest.raises(ts.InputError, match=whose + r" need [\d.]+ GB \(neighbour lists .* fields .*has 0.002 GB"):
        _ = make(warm_iron(10), IRON).state.forces
    assert held(backend) <= before


def test_what_is_held_counts_until_it_is_freed(backend, device_of):
    device_of(held(backend)[1] + 1.5e8)
    first = arrays.device_array(ti.i32, 25_000_000, "the first words")
    with pytest.raises(ts.InputError, match=r"the next words need 0.1 GB, and tisim already holds"):
        arrays.device_array(ti.f64, 12_500_000, "the next words")
    del first
    arrays.device_array(ti.f64, 12_500_000, "the next words")


@pytest.mark.portable
def test_fields_that_the_driver_refuses_leave_taichi_usable(monkeypatch):
    def refuse(*_):
        raise RuntimeError("out of memory")

    before = ts.Simulation(warm_argon(), ARGON).state.potential_energy
    with monkeypatch.context() as patch, pytest.raises(ts.BackendError, match=r"fields for 7,168 .* could not give"):
        patch.setattr(ti.FieldsBuilder, "finalize", refuse)
        patch.setattr(layout, "capacity_for", lambda atoms: 7168)
        _ = ts.Simulation(warm_argon(), ARGON).state.forces
    assert ts.Simulation(warm_argon(), ARGON).state.potential_energy == before


def refuse_memory(*_):
    raise RuntimeError("CUDA Error CUDA_ERROR_OUT_OF_MEMORY: out of memory while calling malloc_async_impl")


@pytest.mark.parametrize(
    "copying", [transfer.write_atoms, taichi_kernels.ext_arr_to_ndarray, taichi_kernels.tensor_to_ext_arr]
)
def test_a_copy_that_the_driver_refuses_loses_nothing(monkeypatch, copying):
    expected = ts.Simulation(warm_argon(), ARGON).state.potential_energy
    sim = ts.Simulation(warm_argon(), ARGON)
    with monkeypatch.context() as patch, pytest.raises(ts.BackendError, match="no memory left for copying"):
        patch.setattr(copying._primal, "launch_kernel", refuse_memory)
        _ = sim.state.forces
    assert sim.state.potential_energy == expected


@pytest.mark.parametrize("lacking", ["longer rows", "the count of steps"])
def test_a_step_that_memory_cuts_off_is_never_taken_twice(monkeypatch, device_of, lacking):
    system, dynamics = warm_argon(), ts.Dynamics(5 * ts.fs)
    inwards = (system.positions.mean(axis=0) - system.positions) * 0.01 / dynamics.dt
    sim = ts.Simulation(system.replace(box=3 * system.box, velocities=inwards), ARGON)
    sim.run(dynamics, 1)
    copy = transfer.copy_record._primal.launch_kernel
    with monkeypatch.context() as patch, pytest.raises(ts.TisimError, match=r"close.*cannot go on"):
        if lacking == "longer rows":
            device_of(0)
        else:
            patch.setattr(
                transfer.copy_record._primal, "launch_kernel", lambda *a: copy(*a) if a[-1] else refuse_memory()
            )
        sim.run(dynamics, 30)
    device_of(1e10)
    for use in (lambda: sim.run(dynamics, 1), lambda: sim.state.positions, sim.snapshot):
        with pytest.raises(ts.TisimError, match="cannot go on"):
            use()
    sim.close()


def test_vulkan_counts_bytes(backend):
    vulkan = ts.Backend("vulkan", "mixed", "any", 1, 0, np.float64, None)
    with pytest.raises(ts.InputError, match="2,400,000,000 bytes, and on vulkan the limit is 2,147,483,647"):
        budget.allocated(vulkan, "the lists", budget.Extent.of(600_000_000, 4), set)


def test_the_rows_of_32_million_iron_atoms_are_within_the_indices():
    system, atoms = warm_iron(10), 2 * 252**3
    frame = ts.Simulation(system, IRON)._session.binding.frame
    arrangement = layout.layout_for("cuda", layout.capacity_for(atoms))
    tiers = Tiers(frame, np.array([[frame.list_range]]), np.array([len(system)]))
    _, entries = arrays.row_places(arrangement, np.array([atoms, 0, 0]), tiers.expected_row_lengths(arrangement.lanes))
    assert 40 * atoms < entries <= budget.MOST_WORDS
