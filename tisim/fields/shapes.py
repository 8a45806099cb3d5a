"""What each of a block's records holds."""

from tisim.fields.record import Shapes
from tisim.kernels.baths.grid import MOST_LINKS_A_CELL
from tisim.kernels.motion.thermostats import MOST_LINKS
from tisim.kernels.roles import MOST_BATHS
from tisim.kernels.scope import MOST_TIERS, Weights
from tisim.kernels.stages import Phase

BATON: Shapes = dict.fromkeys(
    ("step", "phase", "substep", "round", "builds", "prunes", "kick_owed", "scaling_owed"), ()
)
STATUS: Shapes = {
    **BATON,
    # Written by the host.
    "atoms": (),
    "species": (),
    "seed": (2,),
    "first_step": (2,),  # the step from which the baton counts
    "steps": (),  # and at which it stops
    "steps_since_epoch": (2,),
    "is_stepping": (),
    "is_adaptive": (),
    "coupling_words": (),
    **dict.fromkeys(("observing", "is_relaxing", "wants_details", "reports_tension", "takes_middle_steps"), ()),
    **dict.fromkeys(("slow_every", "after_slow", "rigging", "widest_special", "excludes_groups"), ()),
    "first_phase": (),
    "fewest_substeps": (),
    "restores_kinetic_energy": (),
    "removes_momentum": (),
    "conserved_axes": (),
    "baths": (),
    "rescaling_baths": (),
    "momentum_column": (),
    "bath_column": (),
    "holds_pressure": (),
    "moves_box": (),
    "barostat_bath": (),
    "barostat_scales_velocities": (),
    "roles_differ": (),
    "common_roles": (),
    "regions": (),
    "first_header": (),
    "dropped_classes": (),
    "has_open_axis": (),
    "images": (3,),
    "open_axes": (3,),
    # Written by the device.
    "builds_wanted": (),
    "prunes_wanted": (),
    "overflowed": (),
    "cut_short": (),
    "fault": (),
    "uncoloured": (),
    "heat_substeps": (),
    "dipole_rounds": (),
}
_BY_BATH = (MOST_BATHS + 1,)
STATUS_TABLES: Shapes = {
    "links": _BY_BATH,
    "bath_constraints": _BY_BATH,
    "box_modes": (6,),
    "after": (len(Phase),),
    "row_capacity": (MOST_TIERS,),
    "first_row": (MOST_TIERS,),
    "first_word": (MOST_TIERS,),
    "first_cell": (MOST_TIERS + 1,),
    "grid": (MOST_TIERS, 3),
    "folds": (MOST_TIERS, 3),
    "reach": (MOST_TIERS**2, 3),  # from an atom of one tier into the grid of another
    "row_needed": (MOST_TIERS,),
    # Taichi may turn an atomic on a plain value into one by every thread, also in a stage that is not due.
    **dict.fromkeys(("spin_plan", "heat_plan", "colours", "fault_atom"), (1,)),
}
SETTINGS_TABLES: Shapes = {
    **dict.fromkeys(("lattice_kT", "velocity_decay", "kick_share", "renewal", "inverse_tau2", "owed_scale"), _BY_BATH),
    **dict.fromkeys(("spin_kT", "alpha", "stretch_rate", "spin_noise", "bath_substeps"), _BY_BATH),
    **dict.fromkeys(("contraction_per_field", "contraction_per_curvature", "log_tolerance"), _BY_BATH),
    **dict.fromkeys(("friction", "inverse_tau"), _BY_BATH),
    "electron_source": (1,),
    "box_targets": (6,),
    "range2": (MOST_TIERS**2,),
    "weights": (len(Weights), 4),
}
SETTINGS: Shapes = {
    "frame": (3, 3),
    "inverse_frame": (3, 3),
    "inverse_volume": (),
    "epoch": (),
    "surely_nearest2": (),
    "largest_strain": (),
    "half_skin2": (),
    "longest_move2": (),
    "dt": (),
    "owed_drift": (3,),
    "exchange_offset": (),
    **dict.fromkeys(("slow_weight", "inner_skin", "inner_range2", "half_inner_skin2"), ()),
    **dict.fromkeys(("pruned_frame", "pruned_inverse_frame"), (3, 3)),
    **dict.fromkeys(("longest_dt", "max_move", "pace_per_field"), ()),  # for an adaptive step
    # For a box that moves.
    **dict.fromkeys(("next_frame", "built_frame", "built_inverse_frame", "velocity_map"), (3, 3)),
    **dict.fromkeys(("least_widths", "most_widths"), (3,)),
    **dict.fromkeys(
        ("next_inverse_volume", "frames_per_box", "skin", "list_range", "box_mobility", "strain_start"), ()
    ),
}
# What adds up over many steps, and so is kept as precisely as totals are.
BATHS: Shapes = {"frame": (3, 3), "next_frame": (3, 3), **dict.fromkeys(("heat", "stopped", "time", "last_dt"), ())}
BATHS_TABLES: Shapes = {"chain": (*_BY_BATH, MOST_LINKS)}
# The integers and the reals of `kernels.baths`. Some of the integers are places in `cell_values`.
GRID: Shapes = {
    "shape": (3,),
    **dict.fromkeys(("cells", "slots", "links", "has_electrons", "source_numbers"), ()),
    **dict.fromkeys(("weights", "weight_count", "hold_steps", "held_forces", "stopping_tables", "stopping_points"), ()),
}
GRID_TABLES: Shapes = {"link_steps": (MOST_LINKS_A_CELL, 3), "bath_kinds": _BY_BATH}
MEDIUM: Shapes = {
    **dict.fromkeys(("to_box", "edges"), (3, 3)),
    "shift": (3,),
    **dict.fromkeys(("kT_scale", "conductance", "atoms_per_cell", "threshold"), ()),
}
MEDIUM_TABLES: Shapes = {"link_shares": (MOST_LINKS_A_CELL,), "friction": _BY_BATH}
FIRE: Shapes = {
    # Written by the host.
    **dict.fromkeys(("alpha_start", "finc", "fdec", "falpha", "nmin", "is_second", "moves_spins", "max_move"), ()),
    **dict.fromkeys(("spin_length", "cell_length", "cell_weight", "norm_tolerance", "energy_tolerance"), ()),
    "tolerances": (3,),
    "first_energy_change": (),
    "loose_axes": (3,),  # of a band: 1 where the whole system can slide
    # Written by the device.
    **dict.fromkeys(("dt", "alpha", "downhill", "stiffness", "moved2"), ()),
    **dict.fromkeys(("mixing", "moving"), (2,)),
    **dict.fromkeys(("cell_rate", "cell_force"), (6,)),
}
