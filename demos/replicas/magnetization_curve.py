"""Iron's magnetisation against temperature, with a replica for each point. It leaves magnetization.png."""

import matplotlib.pyplot as plt
import numpy as np

import tisim as ts

kelvins = np.linspace(100, 1600, 16)
iron = ts.crystal("Fe", "bcc", a=2.8665, repeat=6, moment=(0, 0, 2.2))
replicas = ts.Replicas([iron] * len(kelvins), ts.EAM.builtin("Fe") + ts.Exchange.builtin("Fe"), seed=1)
heat = ts.Dynamics(1 * ts.fs, ts.Langevin(kelvins, friction=10), ts.SpinLangevin(kelvins, alpha=0.1))
replicas.run(heat, steps=1_000, every=1_000)
curve = replicas.run(heat, steps=2_000, every=20).mean("magnetization_norm")

plt.errorbar(kelvins, curve.value, curve.error, fmt="o-")
plt.xlabel("temperature (K)")
plt.ylabel("magnetisation (μB an atom)")
plt.savefig("magnetization.png")
