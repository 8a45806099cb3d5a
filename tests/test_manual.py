"""Runs the Python examples of the README and the manual, as they stand: `make test-docs`.

Each page goes on from the first example of the first page, in a folder with the files that it names.
"""

import gzip
import re
from pathlib import Path

import numpy as np
import pytest

import tisim as ts
from tests import peer
from tests.formats.test_bond_files import TB2J
from validation.barriers import LATTICE_CONSTANT, vacancy_jump

ROOT = Path(__file__).parents[1]


def examples_of(page):
    """Each is padded, so that a traceback gives its line in the page."""
    text = page.read_text(encoding="utf-8")
    found = re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return ["\n" * text.count("\n", 0, match.start(1)) + match[1] for match in found]


PAGES = [page for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))] if examples_of(page)]


def write_molecules():
    """Two residues of OpenMM's villin, dry and in water."""
    openmm = pytest.importorskip("openmm")
    from openmm import app

    part = ts.read(Path(app.__file__).parent / "data" / "test.pdb")
    part = part.cut(ts.select(residue=[1, 2], kind="protein") | ts.select(residue=3, name="N"))
    last = {"species": "O", "names": "OXT", "residue_names": part.residue_names[-2], "residue_numbers": 2}
    part = part.replace(box=None, **{field: [*getattr(part, field)[:-1], value] for field, value in last.items()})
    ts.write("peptide.pdb", part)

    dry, force_field = app.PDBFile("peptide.pdb"), app.ForceField("amber14-all.xml", "amber14/tip3p.xml")
    modeller = app.Modeller(dry.topology, dry.positions)
    modeller.addSolvent(force_field, boxSize=openmm.Vec3(2.1, 2.1, 2.1))
    app.PDBFile.writeFile(modeller.topology, modeller.positions, "protein.pdb")
    system = force_field.createSystem(modeller.topology, removeCMMotion=False)
    Path("system.xml.gz").write_bytes(gzip.compress(openmm.XmlSerializer.serialize(system).encode()))


def write_files(named):
    for potential in peer.POTENTIALS.glob("*.eam*"):
        Path(potential.name).symlink_to(potential)
    before, after = vacancy_jump(ts.crystal("Fe", "bcc", a=LATTICE_CONSTANT, repeat=5))
    magnet = ts.crystal("Fe", "bcc", a=2.8665, repeat=4, moment=(0, 0, 2.2))
    systems = {"before.data": before, "after.data": after, "defect.data": before, "con-iron_9999.dat": magnet}
    for name, system in systems.items():
        ts.write(name, system)
    if 'Viewer("iron.extxyz")' in named:
        ts.write("iron.extxyz", magnet)
    rows = "".join(f"{k} {r} {np.exp(-r)} {np.exp(-r)}\n" for k, r in enumerate(np.linspace(1, 5, 9), start=1))
    Path("pairs.table").write_text("".join(f"{name}\nN 9\n\n{rows}\n" for name in ("AL_AL", "AL_FE", "FE_FE")))
    Path("TB2J_results").mkdir()
    Path("TB2J_results/exchange.out").write_text(TB2J)
    if ".pdb" in named:
        write_molecules()


@pytest.mark.full
@pytest.mark.portable
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_its_examples_run(page, backend, tmp_path, monkeypatch):
    if backend.precision == "double" or "llvmpipe" in backend.name:
        pytest.skip("the examples run in mixed precision, and software Vulkan is too slow for them")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ts.Viewer, "show", lambda viewer, *_, **__: viewer.image())  # nobody would close a window
    write_files(page.read_text(encoding="utf-8"))
    names = {}
    exec(examples_of(ROOT / "docs" / "index.md")[0], names)
    for example in examples_of(page):
        exec(compile(example, page, "exec"), names)


def test_the_first_page_has_examples():
    assert ROOT / "docs" / "index.md" in PAGES
