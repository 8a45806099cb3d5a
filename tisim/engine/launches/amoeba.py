"""The launches of the terms that have passes of their own."""

from tisim.engine.device import Loaded
from tisim.engine.launches.mesh import mesh_launches
from tisim.engine.launches.queue import Launch
from tisim.kernels.amoeba import born, fields, forces, mesh, planes, solver
from tisim.kernels.mesh.convolution import SUM_VIRIAL
from tisim.kernels.scope import Medium
from tisim.kernels.stages import IDLE, Stage

_FIRST_GUESS = 4  # of the rounds


def opening(loaded: Loaded) -> Launch:
    return loaded.launcher(
        "van der Waals and Born radii", planes.OPENING, lambda formula: formula.slow, "rows", "tables"
    )


def of_multipoles(loaded: Loaded) -> list[Launch]:
    coupled = ("partners", "couplings") * loaded.passes.mesh

    def launcher(family: str, *stages: Stage) -> Launch:
        return loaded.launcher(family, stages, lambda formula: formula.medium, "rows", "tables", "columns", *coupled)

    is_wet, meshing = loaded.passes.medium is Medium.SOLVENT, []
    if loaded.passes.mesh:
        meshing = mesh_launches(loaded, mesh.SPREAD)
    queued = [launcher("induced dipoles", born.RADII if is_wet else IDLE, fields.PERMANENT)]
    rounds = 1 if loaded.status["observing"] else (loaded.status["dipole_rounds"] or _FIRST_GUESS) + 1
    queued += [*meshing, launcher("induced dipoles", *solver.ROUND)] * rounds
    if not meshing:
        return [
            *queued,
            launcher("multipole forces", solver.ADOPT, forces.INTERACT, forces.COLLECT, *[born.CHAIN] * is_wet),
        ]
    reading = launcher("multipole forces", mesh.DIVERT, *SUM_VIRIAL, mesh.READ, forces.COLLECT)
    return [*queued, launcher("multipole forces", solver.ADOPT, forces.INTERACT), *meshing, reading]
