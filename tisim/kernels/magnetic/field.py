"""The field on a spin, from the short rows that the gathering stores.

Couplings and separations change only when atoms move, so all rounds share them. A term's field -dE/dm comes in two
parts: a vector, and a length along the moment that exerts no torque.
"""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.lists.pairs import pair_of
from tisim.kernels.lists.rows import row_start

_PROBES, _PROBE_MARGIN = 3, 2.5
_ROWS_ABREAST, _MOST_FETCHED = 4, 8  # an atom's rows hold few partners each, so a GPU fetches from several at once


@func
def inverse(length: Value) -> Any:
    return ti.select(length > 0, 1 / length, 0.0)


@func
def spins_of(own: Value, own_length: Value, other: Value, other_length: Value) -> Any:
    """What a formula in two spins reads."""
    return ti.Struct(si=own * inverse(own_length), mi=own_length, sj=other * inverse(other_length), mj=other_length)


@func
def stored_spins(s: Template, pair: Template) -> Any:
    moments, lengths = ti.static(s.atoms.moment, s.atoms.moment_length)
    return spins_of(moments[pair.i], lengths[pair.i], moments[pair.j], lengths[pair.j])


@func
def probed(direction: Value, probe: Value, turn: Template) -> Any:
    """The direction itself, or one of two that favour no axis."""
    first = ti.Vector([0.36, 0.48, 0.8] if ti.static(turn) else [0.8, -0.36, 0.48])
    second = ti.Vector([-0.86, 0.5, 0.1] if ti.static(turn) else [0.1, 0.86, -0.5])
    return ti.select(probe == 0, direction, ti.select(probe == 1, first, second))


@func
def pair_stiffness(s: Template, pair: Template) -> Any:
    """About the largest field that the formulas in two spins can give; negative if none reaches the pair."""
    spins, largest = stored_spins(s, pair), -1.0
    si, sj = spins.si, spins.sj
    for probe in range(_PROBES):
        spins.si, spins.sj = probed(si, probe, False), probed(sj, probe, True)
        for term in ti.static(s.terms):
            if ti.static(term.formula.pair_field):
                field, _, acts = term.formula.pair_field(s, term, pair, spins)
                largest = ti.max(largest, ti.select(acts, _PROBE_MARGIN * field.norm(), -1.0))
    return largest


@func
def site_stiffness(s: Template, i: Value) -> Any:
    """About the largest field that the terms of one spin can give."""
    moment, length = s.atoms.moment[i], s.atoms.moment_length[i]
    steady, largest = ti.Vector([0.0, 0.0, 0.0]), 0.0
    for term in ti.static(s.terms):
        if ti.static(term.formula.site_curvature):
            strongest = 0.0
            for probe in range(_PROBES):
                _, field, _along = term.formula.site(s, term, i, probed(moment / length, probe, False) * length, length)
                strongest = ti.max(strongest, field.norm())
            largest += _PROBE_MARGIN * strongest
        elif ti.static(term.formula.site):
            _, field, _along = term.formula.site(s, term, i, moment, length)
            steady += field
        if ti.static(term.formula.drive):
            largest += term.formula.drive.strength(s, term, i)
        if ti.static(term.formula.listed):
            largest += term.formula.listed.strength(s, term, i)
    return steady.norm() + largest


@func
def store_separation(s: Template, word: Value, d: Value) -> None:
    for axis in ti.static(range(3)):
        s.couplings[word + (1 + axis) * s.status.coupling_words[None]] = d[axis]


@func
def stored_pair(s: Template, i: Value, word: Value) -> Any:
    d = ti.Vector([s.couplings[word + (1 + axis) * s.status.coupling_words[None]] for axis in ti.static(range(3))])
    return pair_of(i, s.partners[word], d, d.norm_sqr(), 0)


@func
def visit_partners(s: Template, i: Value, visit: Template, sums: Template) -> None:
    """Calls `visit(s, i, word, sums)` for each entry of the atom's short rows."""
    for lane in range(s.layout.lanes):
        row = i * s.layout.lanes + lane
        start = row_start(s, row, s.layout.partner_tile)
        for k in range(s.work.partner_count[row]):
            visit(s, i, start + k * s.layout.partner_tile, sums)


@func
def linear_field(s: Template, i: Value, moments: Template, lengths: Template, stretches: Template) -> Any:
    """From the couplings and the lists of bonds. Its part along the moment is left out unless lengths change."""
    tile, abreast = ti.static(s.layout.partner_tile, min(s.layout.lanes, _ROWS_ABREAST))
    depth = ti.static(min(s.layout.unroll, _MOST_FETCHED // abreast))
    field, aligned = ti.Vector([0.0, 0.0, 0.0]), 0.0
    for rank in range(s.layout.lanes // abreast):
        row = i * s.layout.lanes + rank * abreast
        start = row_start(s, row, tile)
        longest = ti.Vector([s.work.partner_count[row + lane] for lane in ti.static(range(abreast))]).max()
        for group in range((longest + (depth - 1)) // depth):
            for place in range(depth * abreast):  # the device's compiler unrolls it, and much sooner than Taichi
                k, lane = group * depth + place // abreast, place % abreast
                listed = (ti.static(abreast == 1) & (place == 0)) | (k < s.work.partner_count[row + lane])
                word = start + lane + k * tile
                coupling, j = ti.select(listed, s.couplings[word], 0.0), ti.select(listed, s.partners[word], i)
                field += coupling * moments[j]
                if ti.static(stretches):
                    aligned += coupling * lengths[j]
    for term in ti.static(s.terms):
        if ti.static(term.formula.listed):
            field += term.formula.listed.field(s, term, i, moments)
    return field, -s.settings.exchange_offset[None] * aligned


@func
def field_on(s: Template, i: Value, moments: Template, lengths: Template, stretches: Template) -> Any:
    """Both parts of the field, with every moment taken from `moments` and `lengths`."""
    field, along = linear_field(s, i, moments, lengths, stretches)
    moment, length = moments[i], lengths[i]
    for term in ti.static(s.terms):
        if ti.static(term.formula.site):
            _, part, lengthwise = term.formula.site(s, term, i, moment, length)
            field, along = field + part, along + lengthwise
        if ti.static(term.formula.drive):
            field += term.formula.drive.field(s, term, i, moment / length)
    if ti.static(s.spin_pairs):
        for lane in range(s.layout.lanes):
            row = i * s.layout.lanes + lane
            start = row_start(s, row, s.layout.partner_tile)
            for k in range(s.work.partner_count[row]):
                pair = stored_pair(s, i, start + k * s.layout.partner_tile)
                spins = spins_of(moment, length, moments[pair.j], lengths[pair.j])
                for term in ti.static(s.terms):
                    if ti.static(term.formula.pair_field):
                        part, lengthwise, _ = term.formula.pair_field(s, term, pair, spins)
                        field, along = field + part, along + lengthwise
    return field, along
