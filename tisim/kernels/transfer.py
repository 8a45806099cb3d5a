"""Copies between NumPy arrays and fields."""

from tisim.backend.language import Array, Template, Value, func, kernel, ti
from tisim.kernels.slices import View


@func
def even_out(field: Template, index: Template, values: Template, k: Value, to_field: Value) -> None:
    """One kernel then serves both directions. Each number of a record takes milliseconds to compile, cached or not."""
    number = ti.select(to_field, values[k], field[index])
    field[index], values[k] = number, number


@func
def copy_numbers(record: Template, values: Template, start: Value, to_device: Value) -> None:
    for some in ti.static(record.some_members):
        for k in ti.static(some):
            even_out(record.members[k], None, values, start + k, to_device)
    for shape, alike in ti.static(record.tables):
        k = start
        for index in ti.grouped(ti.ndrange(*shape)):
            for table, first in ti.static(alike):
                even_out(table, index, values, k + first, to_device)
            k += 1


@kernel
def copy_record(record: Template, values: Array, to_device: int):
    for _ in range(1):  # one launch, in which the loops within are serial
        copy_numbers(record, values, 0, to_device)


@kernel
def copy_records(record: Template, first_replica: int, count: int, values: Array, to_device: int):
    for row in range(count):  # Vulkan cannot divide an array's length in a loop's bound
        replica = first_replica + row
        copy_numbers(ti.static([View(record, replica)])[0], values, row * record.size, to_device)


@kernel
def copy_parts(source: Array, source_stride: int, target: Array, first: int, stride: int):
    """Lays the source's parts into the target, from `first` on and a stride apart."""
    for k in range(source.shape[0]):
        target[first + k // source_stride * stride + k % source_stride] = source[k]


@kernel
def clear_part(target: Array, first: int, length: int):
    for k in range(length):
        target[first + k] = 0


@kernel
def write_atoms(atoms: Template, place_of_id: Template, fractions: Array, integers: Array, reals: Array):
    for i in range(reals.shape[0]):
        atoms.id[i], atoms.species[i], atoms.tag[i] = i, integers[i, 3], integers[i, 4]
        atoms.kind[i], place_of_id[i] = integers[i, 5], i
        atoms.mass[i], atoms.moment_length[i], atoms.charge[i] = reals[i, 6], reals[i, 7], reals[i, 8]
        for axis in ti.static(range(3)):
            atoms.position[i][axis], atoms.image[i][axis] = fractions[i, axis], integers[i, axis]
            atoms.velocity[i][axis], atoms.moment[i][axis] = reals[i, axis], reals[i, 3 + axis]


@kernel
def write_by_id(atoms: Template, field: Template, values: Array):
    for i in range(values.shape[0]):
        field[i] = values[atoms.id[i]]


@kernel
def read_positions(atoms: Template, fractions: Array, images: Array):
    for i in range(fractions.shape[0]):
        for axis in ti.static(range(3)):
            fractions[atoms.id[i], axis], images[atoms.id[i], axis] = atoms.position[i][axis], atoms.image[i][axis]


@kernel
def read_columns(columns: Array, first: int, values: Array):
    for k in range(values.shape[0]):
        values[k] = columns[first + k]


@kernel
def adopt_velocities(atoms: Template, by_id: Template, columns: Array, first: int, count: int):
    for i in range(count):
        for axis in ti.static(range(3)):
            atoms.velocity[i][axis] = columns[first + axis * count + (atoms.id[i] if ti.static(by_id) else i)]


@kernel
def fill(field: Template, count: int, value: int):
    for i in range(count):
        field[i] = value


@kernel
def clear_vectors(field: Template, count: int):
    for i in range(count):
        field[i] = ti.Vector([0.0, 0.0, 0.0])
