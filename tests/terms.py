"""The package's table of terms, and a row that needs a file."""

import tisim as ts
from tests import peer
from tisim.scenarios import terms
from tisim.scenarios.solids import alloy

TERMS = terms.TERMS | {"eam file": lambda: (ts.EAM.from_file(peer.POTENTIALS / "AlFe_mm.eam.fs"), alloy())}
