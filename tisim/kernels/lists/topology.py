"""Which pairs are excluded or bonded. `fields.topology` writes the array that this reads; it goes by atom id."""

from typing import Any

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels.box import frame_of, nearest_image, open_image, separation
from tisim.kernels.lists.pairs import ATOM_MASK, CLASS_SHIFT, pair_of

FIRST_SPECIAL, GROUPS, AVOIDED_GROUPS, MOLECULE, BONDED_COUNT, HEADER_WORDS = range(6)
EXCLUDED = 4  # added to the class of a special pair, which is the number of bonds between its atoms
NO_MOLECULE = -1


@func
def tier_of(s: Template, species: Value) -> Any:
    """Species of like range share a tier, which has its own cells and its own length of row."""
    if ti.static(s.has.tiers):
        return s.topology[species]
    return 0


@func
def range2_of(s: Template, species_i: Value, species_j: Value) -> Any:
    count = s.status.species[None]
    return ti.bit_cast(s.topology[count + species_i * count + species_j], ti.f32)


@func
def header(s: Template, atom_id: Value, word: Template) -> Any:
    return s.topology[s.status.first_header[None] + HEADER_WORDS * atom_id + word]


@func
def special_class(s: Template, id_i: Value, id_j: Value) -> Any:
    found, first, end = 0, 0, 0
    if ti.abs(id_i - id_j) <= s.status.widest_special[None]:
        first, end = header(s, id_i, FIRST_SPECIAL), header(s, id_i + 1, FIRST_SPECIAL)
    while first < end:  # a binary search
        middle = (first + end) >> 1
        entry = s.topology[middle]
        if entry & ATOM_MASK == id_j:
            found = entry >> CLASS_SHIFT
        if entry & ATOM_MASK < id_j:
            first = middle + 1
        else:
            end = middle
    return found


@func
def bonded_image(s: Template, store: Template, i: Value, j: Value) -> Any:
    """Which image of j is the one bonded to i, in frame edges. Both atoms settle a tie alike."""
    image = ti.Vector([0.0, 0.0, 0.0])
    if ti.static(s.skewed):
        difference = store.position[i] - store.position[j]
        if separation(s, frame_of(s), difference).norm_sqr() > s.settings.surely_nearest2[None]:
            image = nearest_image(s, difference, store.id[i] < store.id[j])
    return image


@func
def class_of(s: Template, i: Value, j: Value, image: Value) -> Any:
    """The class with which a pair is listed, or EXCLUDED and up; and whether it is within three bonds."""
    id_i, id_j = s.built.id[i], s.built.id[j]
    found = special_class(s, id_i, id_j)
    is_bonded = found & (EXCLUDED - 1) != 0
    if ti.static(s.thin):
        if is_bonded:
            is_bonded = (image == bonded_image(s, s.built, i, j)).all()
            found = ti.select(is_bonded | (found >= EXCLUDED), found, 0)
    dropped = (s.status.dropped_classes[None] >> found) & 1
    if s.status.excludes_groups[None]:
        molecule = header(s, id_i, MOLECULE)
        dropped |= header(s, id_i, AVOIDED_GROUPS) & header(s, id_j, GROUPS)
        dropped |= ti.select((molecule != NO_MOLECULE) & (molecule == header(s, id_j, MOLECULE)), 1, 0)
    return ti.select(dropped != 0, EXCLUDED, found), is_bonded


@func
def nearest_separation(s: Template, i: Value, j: Value) -> Any:
    """From the nearest image of atom j to atom i, however far that is."""
    image, frame = bonded_image(s, s.atoms, i, j), frame_of(s)
    if s.status.has_open_axis[None]:
        image += open_image(s, s.atoms, i, j)
    return separation(s, frame, s.atoms.position[i] - s.atoms.position[j]) + frame @ (image * s.block.turn)


@func
def special_pair(s: Template, i: Value, entry: Value) -> Any:
    j = s.cells.place_of_id[entry & ATOM_MASK]
    d = nearest_separation(s, i, j)
    return pair_of(i, j, d, ti.max(d.norm_sqr(), 1e-24), entry >> CLASS_SHIFT)  # a site may lie on its parent


@func
def visit_bonds(s: Template, i: Value, visit: Template, sums: Template) -> None:
    """As `visit_pairs`, for the bonds of atom i, however long they are."""
    for word in range(header(s, s.atoms.id[i], FIRST_SPECIAL), header(s, s.atoms.id[i] + 1, FIRST_SPECIAL)):
        entry = s.topology[word]
        if (entry >> CLASS_SHIFT) & (EXCLUDED - 1) == 1:
            pair = special_pair(s, i, entry)
            visit(s, pair, sums)


@func
def visit_specials(s: Template, i: Value, lane: Value, visit: Template, sums: Template) -> None:
    """Likewise for a lane's share of the atom's excluded and weighed pairs. `bonds_apart` is the pair's class."""
    word, end = header(s, s.atoms.id[i], FIRST_SPECIAL) + lane, header(s, s.atoms.id[i] + 1, FIRST_SPECIAL)
    while word < end:
        pair = special_pair(s, i, s.topology[word])
        visit(s, pair, sums)
        word += s.layout.lanes
