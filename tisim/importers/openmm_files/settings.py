"""The cutoffs and constraints that `read_molecules` is asked for, as options of OpenMM's `createSystem`."""

from dataclasses import astuple, dataclass
from typing import Any

from tisim import checks
from tisim.errors import InputError

_METHODS = ("pme", "reaction-field")
_CONSTRAINTS = {"hydrogen": "HBonds", "bonds": "AllBonds", "none": None}
_CUTOFF, _CHARMM_CUTOFF, _CHARMM_SWITCHING = 9.0, 12.0, 2.0  # Å
_MULTIPOLE_CUTOFF, _TOLERANCE = 7.0, 5e-4


@dataclass(frozen=True)
class Settings:
    """None leaves the choice to the force field."""

    cutoff: float | None
    switch: float | None
    method: str | None
    tolerance: float | None
    constraints: str | None
    rigid_water: bool | None

    def __post_init__(self) -> None:
        for name in ("cutoff", "switch", "tolerance"):
            if (value := getattr(self, name)) is not None:
                vars(self)[name] = checks.positive(name, value)
        for name, choices in (("method", _METHODS), ("constraints", tuple(_CONSTRAINTS))):
            if (value := getattr(self, name)) is not None:
                checks.one_of(name, value, choices)
        vars(self)["rigid_water"] = checks.optional_flag("rigid_water", self.rigid_water)

    @property
    def is_blank(self) -> bool:
        return all(value is None for value in astuple(self))


def fixed_charge_options(settings: Settings, *, is_periodic: bool, is_charmm: bool) -> dict[str, Any]:
    constraints = _CONSTRAINTS[settings.constraints or "hydrogen"]
    options: dict[str, Any] = {"constraints": constraints, "rigidWater": settings.rigid_water is not False}
    method = settings.method or ("pme" if is_periodic else None if settings.cutoff is None else "reaction-field")
    if method == "pme" and not is_periodic:
        raise InputError("PME needs a box; give one with box=")
    if method != "pme" and settings.tolerance is not None:
        raise InputError("tolerance is for PME, which this system does not use")
    if method is None:
        if settings.switch is not None:
            raise InputError("switch needs a cutoff")
        return options | {"nonbondedMethod": "NoCutoff"}
    cutoff = options["nonbondedCutoff"] = settings.cutoff or (_CHARMM_CUTOFF if is_charmm else _CUTOFF)
    switch = settings.switch or (cutoff - _CHARMM_SWITCHING if is_charmm and cutoff > _CHARMM_SWITCHING else cutoff)
    if switch > cutoff:
        raise InputError(f"switch cannot be beyond the cutoff of {cutoff:g} Å, as {switch:g} is")
    if switch < cutoff:
        options["switchDistance"] = switch
    if method == "pme":
        return options | {"nonbondedMethod": "PME", "ewaldErrorTolerance": settings.tolerance or _TOLERANCE}
    return options | {"nonbondedMethod": "CutoffPeriodic" if is_periodic else "CutoffNonPeriodic"}


def amoeba_options(settings: Settings, *, is_periodic: bool) -> dict[str, Any]:
    if settings.switch or settings.method == "reaction-field":
        raise InputError(
            "AMOEBA has its own taper, and needs PME or no cutoff; it takes no switch and no reaction field"
        )
    if not is_periodic and (settings.cutoff or settings.method or settings.tolerance):
        raise InputError("without a box, AMOEBA takes no cutoff, method or tolerance")
    options = {"constraints": _CONSTRAINTS[settings.constraints or "none"], "rigidWater": bool(settings.rigid_water)}
    if not is_periodic:
        return options | {"nonbondedMethod": "NoCutoff"}
    cutoff = settings.cutoff or _CUTOFF
    lengths = {"nonbondedCutoff": min(cutoff, _MULTIPOLE_CUTOFF), "vdwCutoff": cutoff}
    return options | lengths | {"nonbondedMethod": "PME", "ewaldErrorTolerance": settings.tolerance or _TOLERANCE}
