"""The launches of an Ewald mesh. A GPU transforms it in kernels, and the CPU with SciPy, on Taichi's arrays."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from tisim.backend import timing
from tisim.backend.language import host_view, ti
from tisim.engine.device import Loaded
from tisim.engine.launches.queue import Launch
from tisim.fields.atomics import drops_atomics
from tisim.fields.mesh import crew_for, spectrum_start
from tisim.kernels.lists.pruning import PRUNE
from tisim.kernels.mesh import convolution, grid, transform
from tisim.kernels.mesh.charges import spreading_stage
from tisim.kernels.scope import Formula
from tisim.kernels.stages import IDLE, Phase, Stage

_FAMILY = "mesh"
_ARRAYS = ("tables", "scratch", "mesh_charges", "columns")


def of_charges(loaded: Loaded, phases: Sequence[Phase]) -> list[Launch]:
    return mesh_launches(loaded, _spreading(loaded)) + _of_virial(loaded, phases)


def with_pruning(loaded: Loaded, phases: Sequence[Phase]) -> list[Launch]:
    """From the pruning, which shares a launch with the mesh where it can, to the virial."""
    arrays = ("rows", "outer_rows", "topology", "tables")
    if _spreads_alone(loaded):
        pruning = loaded.launcher("pruning", (PRUNE, IDLE), lambda formula: False, *arrays)
        return [pruning, *of_charges(loaded, phases)] if Phase.SPREAD in phases else [pruning]
    stages = (PRUNE, _spreading(loaded), *_transforms(loaded))
    return [loaded.launcher(_FAMILY, stages, _is_spread, *arrays, "mesh_charges"), *_of_virial(loaded, phases)]


def mesh_launches(loaded: Loaded, spread: Stage) -> list[Launch]:
    """From the spreading to the potential."""
    if not _spreads_alone(loaded):
        return [_launcher(loaded, (spread, *_transforms(loaded)))]
    uses = _is_spread if loaded.passes.spreads_first else _has_mesh
    spreading = loaded.launcher(_FAMILY, (spread, IDLE), uses, *_ARRAYS)
    if loaded.backend.arch != "cpu":
        return [spreading, _launcher(loaded, _transforms(loaded))]
    forwards, backwards = _host_transforms(loaded)
    return [spreading, forwards, _launcher(loaded, (convolution.CONVOLVE, IDLE)), backwards]


def _spreading(loaded: Loaded) -> Stage:
    order = max(formula.mesh for formula in loaded.formulas)
    return spreading_stage(order, 1 if _spreads_alone(loaded) else order)


def _transforms(loaded: Loaded) -> tuple[Stage, ...]:
    return transform.transforming_stages(crew_for(loaded.mesh_shape[1:]))


def _of_virial(loaded: Loaded, phases: Sequence[Phase]) -> list[Launch]:
    return [_launcher(loaded, convolution.SUM_VIRIAL)] if Phase.MESH_BLOCKS in phases else []


def _spreads_alone(loaded: Loaded) -> bool:
    return loaded.backend.arch == "cpu" or drops_atomics(loaded.backend)


def _has_mesh(formula: Formula) -> bool:
    return bool(formula.mesh)


def _is_spread(formula: Formula) -> bool:
    return bool(formula.mesh or formula.tuples)


def _launcher(loaded: Loaded, stages: tuple[Stage, ...]) -> Launch:
    return loaded.launcher(_FAMILY, stages, _has_mesh, *_ARRAYS)


def _host_transforms(loaded: Loaded) -> tuple[Launch, Launch]:
    from scipy import fft

    shape, types, status = loaded.mesh_shape, loaded.block.types, loaded.status
    half_shape, workers = (*shape[:3], shape[3] // 2 + 1), ti.lang.impl.current_cfg().cpu_max_num_threads
    charges = host_view(loaded.arrays["mesh_charges"], types.fraction).reshape(shape)
    scratch = host_view(loaded.arrays["scratch"], types.real)[loaded.mesh_start :]
    potential = scratch[: math.prod(shape)].reshape(shape)
    words = scratch[spectrum_start(shape[0], shape[1:]) :][: 2 * math.prod(half_shape)]
    spectrum = words.view(np.result_type(types.real, np.complex64)).reshape(half_shape)

    def forwards() -> None:
        np.multiply(charges, 1 / grid.charge_units(loaded.block), out=potential, dtype=types.real)
        spectrum[:] = fft.rfftn(potential, shape[1:], workers=workers)

    def backwards() -> None:
        potential[:] = fft.irfftn(spectrum, shape[1:], norm="forward", workers=workers)
        charges[:] = 0  # only now, since an interrupted transform is made again

    def as_stage(phase: Phase, work: Callable[[], None]) -> Launch:
        def launch() -> None:
            status.pull()
            if status["phase"] == phase:
                work()
                status.set(phase=status["after"][phase])
                status.push()

        return timing.timed(_FAMILY, launch)

    return as_stage(Phase.TRANSFORM, forwards), as_stage(Phase.TRANSFORM_BACK, backwards)
