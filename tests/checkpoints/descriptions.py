"""What the sample checkpoints of descriptions hold: one of each kind of thing that a file can store."""

import numpy as np

import tisim as ts
from tisim.scenarios.solids import IRON, warm_iron
from tisim.scenarios.terms import DENSE_LANDAU, tensor_bonds


def model_and_dynamics():
    ball, rod = ts.Sphere((1, 1, 1), 3), ts.Cylinder((6, 6, 6), "z", 2, follow=True)
    model = (
        IRON
        + ts.Zeeman((0, "sin(t)", ts.Table([0, 1], [2, 3])))
        + ts.Morse({"Fe": 0.4}, 1.4, 2.8, 4, mixing="geometric")
        + ts.Wall("a/r**9", 5, point=(0, 0, -3), normal=(0, 0, 1), a=1e3, group=ts.select(species="Fe", indices=[1, 2]))
        + DENSE_LANDAU
        + tensor_bonds(warm_iron())
        + ts.DMI("d/r", 3.0, normal=(0, 0, 1), d=0.001)
        + ts.Exclusions(pairs=[(0, 1)])
    )
    dynamics = ts.Dynamics(
        1 * ts.fs,
        [ts.NoseHoover(ts.Ramp(1, 2, 3), group=ball), ts.Bussi(5, group=rod & ~ball)],
        ts.SpinLangevin("300 + t", group=ball),
        electrons=ts.Electrons(300, cells=2, alpha=0.01, source="t*z"),
        stopping=ts.ElectronicStopping({"Fe": ([0, 100], [1, 2])}, threshold=5),
        max_move=0.1,
        barostat=ts.Barostat(pressure={"xx": 0}),
        deform=ts.Deform(rate={"yy": 0.01}),
        fixed=ts.Fixed(ts.Block(None, (1, 1, 1)) | ts.select(mask=np.arange(128) == 9), axes="xy"),
    )
    return model, dynamics
