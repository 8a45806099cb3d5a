"""A system, a model and a dynamics for every bath. A new bath, or any new state of a dynamics, adds a row."""

from collections.abc import Callable

import numpy as np

import tisim as ts
from tisim.scenarios.solids import ARGON, HEAT, IRON, LONG_IRON, moving, warm_argon, warm_iron

TOP, BALL = ts.Block((None, None, 10), None), ts.Sphere((5, 5, 5), 6, follow=True)
FS = 10 * ts.fs
DYNAMICS: dict[str, Callable[[], tuple[ts.System, ts.Model | ts.Term, ts.Dynamics | ts.MonteCarlo]]] = {
    "iron in both baths": lambda: (moving(warm_iron(), 9.0), IRON, HEAT),
    "electrons, stopping and an adaptive step": lambda: (
        moving(warm_iron(), 20.0),
        LONG_IRON,
        ts.Dynamics(
            1 * ts.fs,
            spin_bath=ts.LongitudinalLangevin(50, rate=30, group=TOP),
            electrons=ts.Electrons(np.arange(500, 508).reshape(2, 2, 2), cells=2, source=ts.Ramp(0, 9, 1)),
            stopping=ts.ElectronicStopping({"Fe": ([0, 100], [1, 9])}, threshold=3),
            max_move=0.03,
        ),
    ),
    "sweeps": lambda: (warm_iron(), IRON, ts.MonteCarlo(900, pinned=TOP)),
    "quantum, local and quenching baths": lambda: (
        warm_argon(),
        ARGON,
        ts.Dynamics(
            FS,
            [
                ts.QuantumLangevin(20, hold=7 * FS, frequencies=9, group=TOP),
                ts.LocalLangevin(90, cells=2, group=~TOP & BALL),
                ts.Quench(group=~TOP & ~BALL),
            ],
        ),
    ),
    "no bath": lambda: (warm_argon(), ARGON, ts.Dynamics(FS)),
    "chain and bussi": lambda: (
        warm_argon(),
        ARGON,
        ts.Dynamics(FS, [ts.NoseHoover(200, group=TOP), ts.Bussi(90, group=~TOP)], fixed=ts.select(indices=[3, 4])),
    ),
    "barostat and strain": lambda: (
        warm_argon(),
        ARGON,
        ts.Dynamics(
            FS,
            ts.Langevin(300),
            barostat=ts.Barostat(pressure={"xx": 0.3}, tau=0.3),
            deform=ts.Deform(rate={"yy": -0.1}),
        ),
    ),
    "a ramp in a following region": lambda: (
        warm_argon(),
        ARGON,
        ts.Dynamics(FS, ts.Langevin(ts.Ramp(50, 900, 1.3, start=0.1), group=BALL)),
    ),
}
