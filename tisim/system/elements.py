"""What a species label says about its element. ASE's tables are imported on first use, to keep `import tisim` fast."""

import re

NO_ELEMENT = "X"  # as in ASE

_LEADING_SYMBOL = re.compile(r"[A-Z][a-z]?(?![A-Za-z])")
# Wide enough for rounded and older atomic weights; too narrow to take a mass of 1 for H, or CH2 for N.
_MASS_TOLERANCE = 1e-3
_CURIUM = 96


def element_of(label: str) -> str | None:
    """The chemical symbol that a label starts with, if no other letter follows it.

    "Fe", "Fe2" and "Fe_up" give "Fe"; "A", "OW" and "fe" give None.
    """
    from ase.data import atomic_numbers

    match = _LEADING_SYMBOL.match(label)
    return match[0] if match and atomic_numbers.get(match[0]) else None


def symbol_of(label: str) -> str:
    """For other programs, which take only chemical symbols as species."""
    return element_of(label) or NO_ELEMENT


def standard_mass(label: str) -> float | None:
    """The atomic weight, in u, of the element that a label names."""
    from ase.data import atomic_masses, atomic_numbers

    element = element_of(label)
    return None if element is None else float(atomic_masses[atomic_numbers[element]])


def element_with_mass(mass: float) -> str | None:
    """The element whose atomic weight is within 0.1% of `mass` (u)."""
    from ase.data import atomic_masses, chemical_symbols

    # Bismuth comes before polonium, and curium before berkelium, which weigh the same.
    for number in range(1, _CURIUM + 1):
        if abs(mass - atomic_masses[number]) <= _MASS_TOLERANCE * atomic_masses[number]:
            return str(chemical_symbols[number])
    return None


def with_symbol_case(word: str) -> str:
    """Turns "FE" and "fe" into "Fe", and leaves a word that is not a chemical symbol as it is."""
    symbol = word.capitalize()
    return symbol if element_of(symbol) == symbol else word
