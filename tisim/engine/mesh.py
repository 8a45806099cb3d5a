"""The launches of an Ewald mesh. A GPU transforms it in kernels, and the CPU with SciPy, on Taichi's arrays."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from tisim.backend import timing
from tisim.backend.language import host_view, ti
from tisim.engine.device import Loaded
from tisim.engine.queue import Launch
from tisim.fields.atomics import drops_atomics
from tisim.fields.mesh import crew_for, spectrum_start
from tisim.kernels.mesh import convolution, grid, transform
from tisim.kernels.mesh.charges import spreading_stage
from tisim.kernels.stages import IDLE, Phase, Stage

_FAMILY = "mesh"


def of_charges(loaded: Loaded, phases: Sequence[Phase]) -> list[Launch]:
    order = max(formula.mesh for formula in loaded.formulas)
    queued = mesh_launches(loaded, spreading_stage(order, 1 if _spreads_alone(loaded) else order))
    return [*queued, _launcher(loaded, convolution.SUM_VIRIAL)] if Phase.MESH_BLOCKS in phases else queued


def mesh_launches(loaded: Loaded, spread: Stage) -> list[Launch]:
    """From the spreading to the potential."""
    is_alone = _spreads_alone(loaded)
    queued = [_launcher(loaded, (spread, IDLE), spread)] if is_alone else []
    if loaded.backend.arch == "cpu":
        forwards, backwards = _host_transforms(loaded)
        return [*queued, forwards, _launcher(loaded, (convolution.CONVOLVE, IDLE)), backwards]
    stages = (spread,) * (not is_alone) + transform.transforming_stages(crew_for(loaded.mesh_shape[1:]))
    return [*queued, _launcher(loaded, stages)]


def _spreads_alone(loaded: Loaded) -> bool:
    return loaded.backend.arch == "cpu" or drops_atomics(loaded.backend)


def _launcher(loaded: Loaded, stages: tuple[Stage, ...], atomic_stage: Stage | None = None) -> Launch:
    names = ("tables", "scratch", "mesh_charges", "columns")
    return loaded.launcher(_FAMILY, stages, lambda formula: formula.mesh, *names, atomic_stage=atomic_stage)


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
        spectrum[:], charges[:] = fft.rfftn(potential, shape[1:], workers=workers), 0

    def backwards() -> None:
        potential[:] = fft.irfftn(spectrum, shape[1:], norm="forward", workers=workers)

    def as_stage(phase: Phase, work: Callable[[], None]) -> Launch:
        def launch() -> None:
            status.pull()
            if status["phase"] == phase:
                work()
                status.set(phase=status["after"][phase])
                status.push()

        return timing.timed(_FAMILY, launch)

    return as_stage(Phase.TRANSFORM, forwards), as_stage(Phase.TRANSFORM_BACK, backwards)
