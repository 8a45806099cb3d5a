"""The Frenkel pairs that low-energy recoils leave in iron, against LAMMPS with the same potential and starts."""

import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

import tisim as ts
from tisim.benchmarks.peer import potentials_folder, start_lammps
from tisim.forces.eam.core import cored_splines
from tisim.formats.eam import read_eam
from validation.harness import BLUE, ORANGE, all_within, panels, run

POTENTIAL, RADII = potentials_folder() / "Fe_mm.eam.fs", (1.0, 2.0)
TEMPERATURE, DURATION, LONGEST_STEP, MAX_MOVE = 50, 1.5, 3 * ts.fs, 0.05


def cored_file() -> str:
    """The potential with its core, as an eam.fs file."""
    tables = read_eam(POTENTIAL)
    density, r_times_pair, spacing = cored_splines(tables, [0], RADII)
    values = np.concatenate([tables.embedding[0], density[0, 0, :, 0], r_times_pair[0, 0, :, 0]])
    sizes = f"{tables.embedding.shape[1]} {tables.drho:.17g} {density.shape[2]} {spacing:.17g} {tables.cutoff}"
    return f"\n\n\n1 Fe\n{sizes}\n26 55.845 2.8553 bcc\n" + "".join(f"{value:.17g}\n" for value in values)


def after_lammps(start: ts.System, potential: Path) -> ts.System:
    lammps, count, edge = start_lammps("-sf", "opt"), len(start), start.box[0, 0]
    lammps.commands_string(f"units metal\nregion box block 0 {edge} 0 {edge} 0 {edge}\ncreate_box 1 box")
    motion = (part.ravel().tolist() for part in (start.positions % edge, start.velocities))
    lammps.create_atoms(count, list(range(1, count + 1)), [1] * count, *motion)
    lammps.commands_string(f"""
        pair_style eam/fs
        pair_coeff * * {potential} Fe
        neighbor 1.0 bin
        neigh_modify every 1 delay 0
        fix move all nve
        fix pace all dt/reset 1 NULL {LONGEST_STEP} {MAX_MOVE} units box
        variable now equal time
        fix end all halt 1 v_now >= {DURATION} error continue
        run 1000000""")
    positions = lammps.numpy.extract_atom("x")[:count][np.argsort(lammps.numpy.extract_atom("id")[:count])]
    lammps.close()
    return start.replace(positions=positions)


def draw(path: Path, own: Any, peer: Any) -> None:
    with panels(path, 1) as (axes,):
        numbers = np.arange(1, len(own) + 1)
        for counts, shift, colour, name in ((own, -0.2, BLUE, "tisim"), (peer, 0.2, ORANGE, "LAMMPS")):
            label = f"{name}: {counts.mean():.2f} ± {stats.sem(counts):.2f}"
            axes.bar(numbers + shift, counts, 0.4, color=colour, label=label)
        most = max(*own, *peer)
        axes.set(xlabel="recoil", ylabel="Frenkel pairs", xticks=numbers[1::2], yticks=range(most + 1))
        axes.set_ylim(0, 1.2 * most)
        axes.legend(ncols=2, loc="upper center")


def check(options: Namespace) -> bool:
    crystal, counts = ts.crystal("Fe", "bcc", a=2.8553, repeat=options.size), []
    with (
        tempfile.TemporaryDirectory() as folder,
        ts.Simulation(crystal, ts.EAM.from_file(POTENTIAL).with_zbl(*RADII), seed=1) as sim,
    ):
        (potential := Path(folder, "cored.eam.fs")).write_text(cored_file())
        sim.draw_velocities(2 * TEMPERATURE)
        sim.run(ts.Dynamics(LONGEST_STEP), 200, every=200)
        warm, random = sim.snapshot(), np.random.default_rng(1)
        for _ in range(options.recoils):
            sim.state.positions, sim.state.velocities = warm.positions, warm.velocities
            sim.knock_on(random.integers(len(warm)), options.energy, random.normal(size=3))
            peer = after_lammps(sim.snapshot(), potential)
            sim.run(ts.Dynamics(LONGEST_STEP, max_move=MAX_MOVE), duration=DURATION, every=10**6)
            counts.append([len(ts.analysis.wigner_seitz(end, crystal).vacancies) for end in (sim.state, peer)])
            print(*counts[-1], flush=True)
    own, peer = np.transpose(counts)
    print(f"tisim {own.mean():.2f} ± {stats.sem(own):.2f}, LAMMPS {peer.mean():.2f} ± {stats.sem(peer):.2f}")
    print(f"the same count in {(own == peer).sum()} of {len(own)}")
    if options.plot:
        draw(options.plot, own, peer)
    error = np.hypot(stats.sem(own), stats.sem(peer))
    return all_within({"Frenkel pairs a recoil": (own.mean(), peer.mean(), 2 * error)}) and bool(peer.any())


if __name__ == "__main__":
    run(check, __doc__, recoils=(20, "how many"), energy=(300.0, "in eV"), size=(12, "unit cells along an edge"))
