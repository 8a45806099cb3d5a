"""Finds the XML files of a force field, and keeps OpenMM from running code that a user's file holds."""

import os
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from tisim.errors import InputError

NAMED = {
    "amber14": ("amber14-all.xml", "amber14/tip3p.xml"),
    "amber19": ("amber19-all.xml", "amber19/tip3p.xml"),
    "amber99sbildn": ("amber99sbildn.xml", "tip3p.xml"),
    "amoeba2018": ("amoeba2018.xml",),
    "amoeba2018_gk": ("amoeba2018.xml", "amoeba2018_gk.xml"),
    "charmm36": ("charmm36.xml", "charmm36/water.xml"),
    "charmm36_2024": ("charmm36_2024.xml", "charmm36_2024/water.xml"),
}


def files_of(app: Any, names: list[str]) -> list[str]:
    bundled = Path(app.__file__).parent.resolve() / "data"
    files = [_found(file, bundled, Path()) for name in names for file in NAMED.get(name.lower(), [name])]
    waiting, seen = list(files), set()
    while waiting:
        if (path := waiting.pop()) not in seen and bundled not in path.parents:
            seen.add(path)
            waiting += [_found(name, bundled, path.parent) for name in _includes_of_plain_data(path)]
    return list(map(os.fspath, dict.fromkeys(files)))


def _found(name: str, bundled: Path, beside: Path) -> Path:
    """In OpenMM's order."""
    for folder in (beside, Path(), bundled):
        if (path := folder / os.path.expanduser(name)).is_file():
            # A link is not followed, since OpenMM looks for includes beside the name that it is given.
            return path.parent.resolve() / path.name
    raise InputError(
        f"there is no force field {name!r}; give one of {', '.join(NAMED)}, or an XML file, your own or OpenMM's "
        "such as amber14/opc3.xml"
    )


def _includes_of_plain_data(path: Path) -> list[str]:
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, OSError, ValueError, LookupError) as error:
        raise InputError(f"cannot read {path} as the XML of a force field: {error}") from None
    if root.tag != "ForceField":
        raise InputError(f"{path} holds a <{root.tag}> and no <ForceField>; give a serialized System as the topology")
    for element in root.iter():
        # OpenMM evaluates this attribute as Python.
        is_code = element.get("useDispersionCorrection", "True") not in ("True", "False", "1", "0")
        if is_code or element.tag in ("Script", "InitializationScript"):
            raise InputError(
                f"{path} has Python code in a <{element.tag}>, and tisim runs no code from files; if you trust it, "
                "make the System with OpenMM and pass that to from_openmm"
            )
    return [include.get("file", "") for include in root.findall("Include")]
