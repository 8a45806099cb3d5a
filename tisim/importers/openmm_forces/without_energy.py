"""Readers of the OpenMM forces that have no energy. In tisim they belong to a Dynamics, so the user is told how."""

from collections.abc import Callable

from tisim.formats.molecular.openmm_xml import Record
from tisim.importers.openmm_forces.assembly import Assembly, Reader


def _told(option: Callable[[Record], str]) -> Reader:
    def read(force: Record, assembly: Assembly) -> None:
        assembly.notes.append(f"{force.kind} is not part of a model; for its effect, run Dynamics({option(force)})")

    return read


def _isotropic(force: Record) -> str:
    return f"barostat=Barostat(pressure={force.number('pressure'):g} * bar, ...)"


def _by_axis(force: Record) -> str:
    moving = [axis for axis in "xyz" if force.integer(f"scale{axis}")]
    pressures = ", ".join(f'"{axis * 2}": {force.number(f"pressure{axis}"):g} * bar' for axis in moving)
    return f"barostat=Barostat(pressure={{{pressures}}}, ...)"


def _by_component(force: Record) -> str:
    tension = force.number("surfaceTension") if "surfaceTension" in force else 0
    remark = f"; its surface tension of {tension:g} bar nm has no counterpart" if tension else ""
    return f'barostat=Barostat(pressure={{"xx": {force.number("pressure"):g} * bar, ...}}, ...){remark}'


READERS: dict[str, Reader] = {
    "CMMotionRemover": _told(lambda _: "remove_momentum=True"),
    "AndersenThermostat": _told(lambda force: f"thermostat=Langevin({force.number('temperature'):g})"),
    "MonteCarloBarostat": _told(_isotropic),
    "MonteCarloAnisotropicBarostat": _told(_by_axis),
    "MonteCarloMembraneBarostat": _told(_by_component),
    "MonteCarloFlexibleBarostat": _told(_by_component),
}
