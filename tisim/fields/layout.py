"""Size classes, and how work is laid out for each device and class. Nothing here depends on a timing."""

from tisim.kernels.scope import Layout
from tisim.kernels.teams import WARP

SMALLEST_CAPACITY = 4096
_FINE_CLASSES_FROM = 65536
_FILLS_A_GPU = 32768  # more atoms than this do, with a thread each
_LONGEST_ROWS = 1000
_LARGEST_CONSTANT_LOOP = 2**22  # software Vulkan cannot dispatch much more from a constant bound


def capacity_for(atoms: int) -> int:
    """Powers of two for small systems, and steps of at most 25% for large ones."""
    power = max(SMALLEST_CAPACITY, 1 << (atoms - 1).bit_length())
    step = power if power <= _FINE_CLASSES_FROM else power // 8
    return -(-atoms // step) * step


def searches_all_pairs(arch: str, atoms: int) -> bool:
    """Whether so few atoms are listed faster without cells."""
    return atoms <= (128 if arch == "cpu" else 512)


def skin_factor(arch: str, atoms: int, *, magnetic: bool) -> float:
    """Where launches bound the step, a GPU has time for longer rows, and each rebuild spared saves many launches."""
    return 2.15 if arch != "cpu" and magnetic and atoms <= _FILLS_A_GPU else 1.0


def layout_for(arch: str, capacity: int, row_length: int = 0) -> Layout:
    """`row_length` is about how many partners an atom has, where that is hundreds or more."""
    if arch == "cpu":
        return Layout(
            lanes=1, tile=1, partner_tile=16, table_tile=1, unroll=1, rounds_per_launch=2, ask_first=True, batches=True
        )
    lanes = 1 if capacity > _FILLS_A_GPU else 2 if capacity > _FILLS_A_GPU // 2 else 4
    if row_length:
        lanes = 8 if capacity <= 4 * _FILLS_A_GPU else 4
    if row_length >= _LONGEST_ROWS and capacity <= _FILLS_A_GPU // 2:
        lanes = 32
    return Layout(
        lanes=lanes,
        tile=32,
        partner_tile=32,
        table_tile=32,
        unroll=4,
        rounds_per_launch=6,
        ask_first=capacity * lanes > _LARGEST_CONSTANT_LOOP,
        team=lanes if arch == "cuda" else 1,
        row_crew=384 if arch == "cuda" and row_length else None,
        warp=WARP if arch == "cuda" else 1,
    )
