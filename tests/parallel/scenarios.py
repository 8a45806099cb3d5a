"""Ordinary scripts, which one process and several ranks both run. Each returns the arrays on which they must agree.

As a program, each rank leaves its results in a folder: ARCH PRECISION FOLDER SCENARIO...
"""

import itertools
import pickle
import sys
import warnings
from pathlib import Path

import numpy as np

import tisim as ts
from tests.terms import TERMS
from tisim.scenarios import molecules
from tisim.scenarios.solids import ARGON, HEAT, IRON, SHEAR, mixed, polymer_melt, strained, warm_argon, warm_iron
from tisim.scenarios.terms import DENSE_LANDAU, tensor_bonds

FS = 1 * ts.fs
SCENARIOS = {}


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


def drifting(system, velocity=(25, -20, 15)):
    """So that within a few steps lists go stale, and atoms change their rank."""
    return system.replace(velocities=system.velocities + velocity)


def own_part(sim):
    """What differs from rank to rank."""
    loaded = sim._session.engine.listed()
    ids = loaded.block.atoms.id.to_numpy()[: loaded.status["atoms"]]
    return {"atoms": set(ids.tolist()), "capacity": loaded.block.capacity}


def state_of(sim):
    names = ["positions", "velocities", "forces", "atom_energies", "atom_virials"]
    names += ["moments", "magnetic_fields"] * sim.model.magnetic + ["box"] * (sim.state.box is not None)
    return {name: getattr(sim.state, name) for name in names}


def course(system, model, *legs, lists=False):
    """Each leg is a dynamics and its steps."""
    with ts.Simulation(system, model, seed=7) as sim:
        results = {"first forces": sim.state.forces, "own": [own_part(sim)]}
        for leg, (dynamics, steps) in enumerate(legs):
            log = sim.run(dynamics, steps, every=max(1, steps // 3))
            results |= {f"{name}, leg {leg}": log[name] for name in log}
            results["own"].append(own_part(sim))
        if lists:
            assert sim.verify(), sim.verify()
            i, j, separation = sim.pairs()
            results |= {"pairs": np.sort(i * len(system) + j), "distances": np.sort((separation**2).sum(axis=1))}
            results["neighbours"] = sim.list_statistics().mean_neighbors
        return results | state_of(sim)


@scenario
def iron():
    return course(drifting(warm_iron((9, 7, 5))), IRON, (HEAT, 40))


@scenario
def moving_box():
    squeeze = ts.Barostat(pressure={"xx": 0.3, "yy": 0.1, "xy": 0}, tau=0.3)
    system = strained(warm_argon((9, 7, 4)), SHEAR)
    return course(
        system,
        ARGON,
        (ts.Dynamics(8 * FS, ts.Bussi(ts.Ramp(90, 200, duration=1)), barostat=squeeze, remove_momentum=True), 60),
        (ts.Dynamics(8 * FS, ts.NoseHoover(150), deform=ts.Deform(rate={"xx": -0.25})), 40),
        lists=True,
    )


@scenario
def thin_alloy():
    model, _ = TERMS["eam file"]()
    system = mixed(warm_iron((8, 6, 2)).replace(moments=None), ["Al", "Fe"])
    return course(drifting(system), model, (ts.Dynamics(2 * FS), 30), lists=True)


@scenario
def chains():
    """Along an open axis, and with bonds that are longer than the lists' range."""
    melt = polymer_melt(10, 20)
    system = melt.replace(periodic=(False, True, True), bonds=[*melt.bonds, (3, 777), (250, 555)])
    model = ts.WCA(1, 0.9) + ts.HarmonicBond(k=5, r0=1) + ts.Exclusions(lj=(0, 0.3, 0.5), pairs=[(0, 100)])
    return course(
        drifting(system, (150, -120, 90)), model, (ts.Dynamics(0.05 * FS, ts.Langevin(5000)), 100), lists=True
    )


@scenario
def charges():
    system = drifting(molecules.solution())
    system = system.replace(charges=0.2 * system.charges)  # nothing keeps the hydrogens apart
    model = molecules.lennard_jones(system, switch=5, tail=True) + ts.Coulomb(7, method="reaction-field")
    model += ts.HarmonicBond(k=20, r0=1.1) + ts.Exclusions(lj=(0, 0, 0.5), coulomb=(0, 0, 0.8))
    model += ts.Restraint(system, k=0.1, group=ts.select(species="O"))
    return course(system, model, (ts.Dynamics(0.5 * FS), 60))


@scenario
def spin_terms():
    """Formulas in one spin and in two, one of which reads the density, and listed bonds; last on a rigid lattice."""
    system = drifting(warm_iron((12, 5, 4)))
    model = IRON + DENSE_LANDAU + ts.Anisotropy(np.linspace(-0.01, 0.02, len(system)), axis=(1, 2, 3))
    model += tensor_bonds(system)
    model += ts.DMI("d/r", 3.5, d=0.003) + ts.Zeeman((0, ts.Ramp(0, 50, duration=0.05), 3))
    rigid = ts.Dynamics(FS, spin_bath=HEAT.spin_bath, move_atoms=False, pinned=ts.select(indices=range(0, 240, 7)))
    return course(system, model, (HEAT, 30), (rigid, 5))


@scenario
def cascade():
    system = drifting(warm_iron((8, 6, 5)), (60, 50, 0))
    recoil = np.where(np.arange(len(system))[:, None] == 200, (400, 250, 90), system.velocities)
    dynamics = ts.Dynamics(
        FS,
        electrons=ts.Electrons(2000, cells=(3, 2, 2), friction=5, source="5 * exp(-x/10)"),
        stopping=ts.ElectronicStopping(([0, 2e4], [10, 30]), threshold=100),
        max_move=0.1,
    )
    return course(system.replace(velocities=recoil), IRON + ts.Landau.builtin("Fe"), (dynamics, 60))


@scenario
def groups():
    system = drifting(warm_argon((7, 6, 4)), (9, -7, 5))
    ball, floor = ts.Sphere((18, 15, 10), 8, follow=True), ts.select(indices=range(0, len(system), 5))
    quantum = ts.QuantumLangevin(40, friction=2, hold=70 * FS, frequencies=8, group=~floor)
    around = [ts.Langevin(40, group=~floor & ~ball), ts.Langevin(300, group=ball & ~floor)]
    return course(
        system,
        ARGON,
        (ts.Dynamics(5 * FS, quantum, fixed=ts.Fixed(floor, axes="z")), 50),
        (ts.Dynamics(5 * FS, around), 30),
        (ts.Dynamics(5 * FS, ts.LocalLangevin(100, friction=5, cells=(3, 2, 1))), 30),
    )


@scenario
def relaxing():
    """The force pulls atoms into other domains."""
    model = IRON + ts.ExternalForce((0.3, -0.2, 0.1))
    with ts.Simulation(warm_iron((6, 5, 4)), model) as sim, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "not relaxed")
        history = sim.minimize(1e-9, max_steps=40, cell=True, move_spins=True).history
        results = dict(history) | state_of(sim)
        sim.model = IRON
        relaxed = sim.minimize(1e-3)
        return results | {"converged": relaxed.converged, "steps": relaxed.steps, "energy": relaxed.potential_energy}


@scenario
def lone_pair():
    """At times in one domain, so that all others are empty."""
    system = ts.System("Fe", [(9, 10, 10), (11.4, 10, 10)], 40, velocities=(150, 90, 0), moments=[(0, 0, 2), (2, 0, 0)])
    return course(system, IRON, *[(ts.Dynamics(2 * FS), 15)] * 6, lists=True)


@scenario
def crowding():
    """A slab flies whole into one domain, which outgrows its storage."""
    slab = warm_argon((8, 14, 11))
    system = drifting(
        slab.replace(box=slab.box * (12, 1, 1), positions=slab.positions + np.array([100, 0, 0])), (100, 0, 0)
    )
    return course(system, ARGON, (ts.Dynamics(10 * FS), 60))


@scenario
def cluster():
    """With no box, species of unequal ranges, and formulas in two spins."""
    model, system = TERMS["pairs of spins"]()
    system = drifting(system.replace(box=None, periodic=False), (90, -60, 40))
    cutoffs = {pair: 3 + k / 2 for k, pair in enumerate(itertools.combinations_with_replacement(system.labels, 2))}
    model += ts.Morse(0.2, 1.4, 2.8, cutoffs, shift="force")
    return course(system, model, (ts.Dynamics(FS, spin_bath=HEAT.spin_bath), 40), lists=True)


@scenario
def live_changes():
    """All that a script does between its runs."""
    system, warm = drifting(warm_argon((7, 5, 4))), ts.Dynamics(5 * FS, ts.Langevin(60))
    with ts.Simulation(system, ARGON, seed=7) as sim:
        sim.draw_velocities(80)
        samples = list(sim.iterate(warm, 20, every=10))
        sim.delete(ts.select(indices=[5, 300]))
        sim.insert(ts.System("Ar", samples[-1].positions[[300]]))
        sim.transmute(ts.select(indices=range(0, 500, 9)), "Kr")
        sim.knock_on(250, 0.5, (1, 2, 0))
        sim.model += ts.ExternalForce((0.01, 0, 0))
        top = ts.Block((None, None, 10), None)
        log = sim.run(
            warm,
            99,
            every=3,
            until=lambda state: state.step > 40,
            record={"top": lambda state: state.of(top).temperature},
        )
        results = state_of(sim) | {"sample": samples[0].forces, "top": log["top"], "ids": sim.state.ids}
        results["rdf"] = ts.analysis.rdf(sim.snapshot(), cutoff=7, bins=20).g
        results["cells"] = sim.state.cell_temperatures((3, 2, 1)).lattice
    with ts.Simulation(ts.crystal("Ar", "fcc", a=5.28, repeat=4), ARGON) as sim:
        return results | {"elastic constants": sim.elastic_constants()}


@scenario
def blowing_up():
    system = warm_iron((9, 7, 5))
    positions = system.positions.copy()
    positions[600] = positions[601] + 0.01
    with ts.Simulation(system.replace(positions=positions), IRON, seed=7) as sim:
        try:
            sim.run(HEAT, 5)
        except ts.InstabilityError as error:
            sim.state.positions = system.positions
            sim.run(HEAT, 2)
            return {"step": error.step, "atoms": error.atoms[:2], "positions": sim.state.positions}
    raise AssertionError("two atoms in one place went unnoticed")


if __name__ == "__main__":
    arch, precision, folder, *names = sys.argv[1:]
    ts.init(arch, precision, threads=1 if arch == "cpu" else None)
    for name in names:
        Path(folder, f"{name}.{ts.parallel.rank()}").write_bytes(pickle.dumps(SCENARIOS[name]()))
