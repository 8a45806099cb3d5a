"""The radius from which an atom's share of the volume follows."""

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.lists.rows import visit_pairs
from tisim.kernels.stages import PER_ATOM, Stage, always

# `reals` holds the cutoff, and then each atom's radius by id.
CUTOFF, HEAD = range(2)


@func
def add_neighbour(s: Template, pair: Template, sums: Template) -> None:
    if pair.r < sums.cutoff:
        sums.first += pair.inverse_r
        sums.second += pair.inverse_r * pair.inverse_r


@func
def assume_alone(s: Template, atom: Value) -> None:
    """A lone atom's radius is what it tends to as the last neighbour leaves."""
    s.reals[HEAD + atom] = s.reals[CUTOFF]


@func
def measure_radius(s: Template, i: Value) -> None:
    """Σ r⁻¹ / Σ r⁻²."""
    sums = ti.Struct(cutoff=s.reals[CUTOFF], first=0.0, second=0.0)
    for lane in range(s.layout.lanes):
        visit_pairs(s, i * s.layout.lanes + lane, add_neighbour, sums)
    if sums.second > 0:
        s.reals[HEAD + s.atoms.id[i]] = sums.first / sums.second


RADII = (Stage(assume_alone, PER_ATOM, always), Stage(measure_radius, PER_ATOM, always))
