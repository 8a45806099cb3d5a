"""The element of an atom in a PDB file."""

import functools
import re

from tisim.errors import InputError
from tisim.formats import text
from tisim.system.chemistry import AMINO_ACIDS, NUCLEOTIDES, WATERS
from tisim.system.elements import NO_ELEMENT, element_of

DEUTERIUM = "D"
_CHARMM_IONS = {"SOD": "Na", "POT": "K", "CLA": "Cl", "CAL": "Ca", "CES": "Cs", "LIT": "Li", "RUB": "Rb", "BAR": "Ba"}
_SITES = re.compile(r"(M|MW|OM|EP|EPW|LP)\d*")


@functools.lru_cache(maxsize=4096)
def element_in(column: str, name: str, residue: str) -> tuple[str, bool]:
    """The symbol, and whether it is in doubt, from columns 77-78, 13-16 and 18-21. A virtual site has none."""
    column, name, residue = column.strip().upper(), name.upper(), residue.upper()
    symbol, in_doubt = (column, False) if column.isalpha() else _from_names(name, residue)
    symbol = NO_ELEMENT if symbol in ("EP", "LP") else symbol.capitalize()
    if not element_of(symbol) and symbol not in (DEUTERIUM, NO_ELEMENT):
        raise InputError(f"{text.quoted(column or name)} is not an element; give the symbol in columns 77-78")
    return symbol, in_doubt


def _from_names(name: str, residue: str) -> tuple[str, bool]:
    letters = "".join(filter(str.isalpha, name))
    if residue in WATERS and _SITES.fullmatch(name.strip()):
        return NO_ELEMENT, False
    if residue in AMINO_ACIDS or residue in NUCLEOTIDES or residue in WATERS:
        return letters[:1], False
    if letters == "".join(filter(str.isalpha, residue)):  # an ion is named as its residue is
        symbol = _CHARMM_IONS.get(letters, letters.capitalize())
        if element_of(symbol):
            return symbol, False
    # The standard puts the symbol at the right of columns 13-14, so that " CA " is carbon and "CA  " calcium.
    if name[0] == "H" and name[3] != " ":
        return "H", False
    symbol = "".join(filter(str.isalpha, name[:2]))
    if len(symbol) == 2:
        return (symbol, element_of(symbol[0]) is not None) if element_of(symbol.capitalize()) else (symbol[0], False)
    return symbol, not name[0].isalpha() and name[2].isalpha() and element_of(name[1:3].capitalize()) is not None
