"""What a block's records say of a system that has just been loaded."""

import numpy as np

from tisim.fields.block import Block
from tisim.fields.frame import Frame
from tisim.fields.tiers import Tiers
from tisim.fields.topology import widest_special
from tisim.forces.binding import Binding
from tisim.kernels.stages import NO_ATOM
from tisim.system import System


def set_status(block: Block, system: System, binding: Binding, frame: Frame, seed: int) -> None:
    status = block.status
    status.clear()
    status.set(
        atoms=len(system),
        species=len(system.labels),
        seed=np.random.SeedSequence(seed).generate_state(2).view(np.int32),
        images=frame.images,
        open_axes=frame.open_axes,
        has_open_axis=any(frame.open_axes),
        dropped_classes=sum(1 << dropped for dropped in binding.listing.dropped),
        widest_special=widest_special(binding.listing),
        excludes_groups=binding.listing.headers is not None,
        slow_every=1,
        fault_atom=NO_ATOM,
    )


def set_settings(block: Block, system: System, binding: Binding, frame: Frame, tiers: Tiers) -> None:
    settings = block.settings
    settings.clear()
    columns, inverse = frame.edges.T / block.turn, np.linalg.inv(frame.edges.T) * block.turn
    inverse_volume = 1 / (system.volume or np.inf)
    block.baths.clear()
    block.baths.set(frame=columns, next_frame=columns)
    settings.set(
        frame=columns,
        next_frame=columns,
        inverse_frame=inverse,
        built_inverse_frame=inverse,
        inverse_volume=inverse_volume,
        frames_per_box=abs(np.linalg.det(frame.edges)) * inverse_volume,
        least_widths=1.001 * frame.least_widths,
        most_widths=(1 + 4 * frame.room) * frame.widths,
        largest_strain=0.8 * frame.room,
        surely_nearest2=(0.499 * frame.least_widths.min()) ** 2,
        skin=frame.skin,
        list_range=frame.list_range,
        range2=tiers.ranges.ravel() ** 2,
        weights=binding.listing.weights,
        half_skin2=(frame.skin / 2) ** 2,
        pruned_inverse_frame=inverse,
        inner_skin=frame.inner_skin,
        inner_range2=(frame.cutoff + frame.inner_skin) ** 2,
        half_inner_skin2=(frame.inner_skin / 2) ** 2,
        longest_move2=frame.longest_move**2,
        exchange_offset=max(term.length_offset for term in binding.terms),
    )
