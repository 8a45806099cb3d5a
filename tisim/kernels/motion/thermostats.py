"""Thermostats that scale all the velocities of a group by one factor, once a step."""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.maths.noise import Use, keyed_normals

MOST_LINKS = 8
_CHAIN_PARTS = 4  # of a step
_MOST_TRIES = 64  # each succeeds more than nineteen times in twenty


@func
def chi_squared(s: Template, bath: Value, freedoms: Value) -> Any:
    """A sum of so many squared normal numbers, by Marsaglia and Tsang's method, which needs at least two."""
    value = freedoms * keyed_normals(s, bath, Use.RESCALING, 0)[1] ** 2
    if freedoms > 1.5:
        d = freedoms / 2 - 1 / 3
        for attempt in range(_MOST_TRIES):
            x, a, b = keyed_normals(s, bath, Use.RESCALING, attempt + 1)
            w = x / ti.sqrt(9 * d)
            value = 2 * d * (1 + w) ** 3
            # Their test, with a series where its terms would cancel. Minus the log of a uniform number is (a² + b²)/2.
            shortfall = w**4 * (1 / 4 - w * (1 / 5 - w * (1 / 6 - w / 7)))
            if ti.abs(w) > 0.05:
                shortfall = w - w * w / 2 + w**3 / 3 - ti.log(ti.max(1 + w, 1e-30))
            if (w > -1) & (3 * d * shortfall < (a * a + b * b) / 2):
                break
    return value


@func
def bussi_scale(s: Template, bath: Value, twice_kinetic: Value, freedoms: Value) -> Any:
    """Bussi, Donadio and Parrinello, J. Chem. Phys. 126, 014101 (2007)."""
    renewed = s.settings.renewal[bath]
    noise = renewed * s.settings.lattice_kT[bath] / twice_kinetic
    along = ti.sqrt(1 - renewed) + keyed_normals(s, bath, Use.RESCALING, 0)[0] * ti.sqrt(noise)
    return ti.sqrt(along * along + noise * chi_squared(s, bath, freedoms - 1))


@func
def push_link(s: Template, bath: Value, link: Value, twice_kinetic: Value, freedoms: Value, time: Value) -> None:
    """The masses are (freedoms) k T τ² for the first link and k T τ² for the others."""
    rates = ti.static(s.block.baths.chain)
    links, kT = s.status.links[bath], s.settings.lattice_kT[bath]
    pull = s.settings.inverse_tau2[bath] * (twice_kinetic / (freedoms * kT) - 1)
    if link > 0:
        pull = ti.select(link == 1, freedoms, 1.0) * ti.cast(rates[bath, link - 1], float) ** 2
        pull -= s.settings.inverse_tau2[bath]
    drag = 1.0
    if link + 1 < links:
        drag = ti.exp(-0.5 * time * ti.cast(rates[bath, link + 1], float))
    rates[bath, link] = (rates[bath, link] * drag + pull * time) * drag


@func
def chain_scale(s: Template, bath: Value, twice_kinetic: Value, freedoms: Value) -> Any:
    """Martyna, Klein and Tuckerman, J. Chem. Phys. 97, 2635 (1992)."""
    links, part, log_scale = s.status.links[bath], s.settings.dt[None] / _CHAIN_PARTS, 0.0
    for half in range(2 * _CHAIN_PARTS):
        for k in range(links):
            link = ti.select(half & 1, k, links - 1 - k)
            push_link(s, bath, link, twice_kinetic * ti.exp(2 * log_scale), freedoms, part / 2)
        if half & 1 == 0:
            log_scale -= part * ti.cast(s.block.baths.chain[bath, 0], float)
    return ti.exp(log_scale)


@func
def rescale(s: Template, bath: Value, twice_kinetic: Value, freedoms: Value) -> Any:
    """The factor for a bath's velocities. The heat that it adds is booked."""
    scale, rounded = 1.0, ti.cast(twice_kinetic, float)
    if (rounded > 0) & (freedoms > 0.5):
        if s.status.links[bath] > 0:
            scale = chain_scale(s, bath, rounded, freedoms)
        else:
            scale = bussi_scale(s, bath, rounded, freedoms)
        s.block.baths.heat[None] += (ti.cast(scale, s.block.total) ** 2 - 1) * twice_kinetic / 2
    return scale
