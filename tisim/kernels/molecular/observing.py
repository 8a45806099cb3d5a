"""What sites and constraints add to a report, and to a relaxation's look at the forces. Both keep them in columns."""

from tisim.backend.language import Template, Value, func, ti
from tisim.kernels import report
from tisim.kernels.molecular import clusters, constraints, sites
from tisim.kernels.molecular.clusters import PER_CLUSTER, Plane, atom_of
from tisim.kernels.molecular.ledgers import in_columns
from tisim.kernels.motion.verlet import whole_step_velocity
from tisim.kernels.reduce import put, put_vector, stored_vector
from tisim.kernels.relaxing import fire
from tisim.kernels.report import Column
from tisim.kernels.roles import roles_of
from tisim.kernels.stages import PER_ATOM, Phase, Stage, always, at_phase, list_is_whole, next_phase

_LEDGER = in_columns(Column.FORCE, Column.VIRIAL)  # FIRE's own columns end before these


@func
def take_from_sites(s: Template, i: Value) -> None:
    sites.take_from_sites(s, _LEDGER, i)


@func
def clear_site(s: Template, site: Value) -> None:
    sites.clear_site(s, _LEDGER, site)


@func
def take_up_with_tension(s: Template, cluster: Template) -> None:
    clusters.take_up(s, cluster, False)
    for entry in range(cluster.first, cluster.end):
        i = atom_of(s, cluster, entry)
        clusters.keep(s, cluster, Plane.VALUE, entry, whole_step_velocity(s, i, roles_of(s, i)))
    clusters.add_tension(s, cluster, _LEDGER)


@func
def report_tension(s: Template, number: Value) -> None:
    cluster = clusters.cluster_of(s, number)
    if s.status.reports_tension[None]:
        take_up_with_tension(s, cluster)


def report_stages(*, has_sites: bool, has_constraints: bool) -> tuple[Stage, ...]:
    of_sites = (Stage(take_from_sites, PER_ATOM, always), Stage(clear_site, sites.PER_SITE, always))
    of_constraints = (Stage(report_tension, PER_CLUSTER, always),)
    return (*report.REPORT[:2], *of_sites * has_sites, *of_constraints * has_constraints, *report.REPORT[2:])


@func
def store_model(s: Template, i: Value) -> None:
    model, own = report.model_sums(s, i), s.atoms.id[i]
    put_vector(s, Column.FORCE, own, model.force)
    put_vector(s, Column.VIRIAL, own, model.virial)
    put_vector(s, Column.FIELD, own, model.field)
    put(s, Column.TERMS, own, model.energies.sum())


@func
def project_forces(s: Template, number: Value) -> None:
    cluster = clusters.cluster_of(s, number)
    take_up_with_tension(s, cluster)
    for entry in range(cluster.first, cluster.end):
        force = _LEDGER.force(s, atom_of(s, cluster, entry))
        clusters.keep(s, cluster, Plane.VALUE, entry, ti.select(clusters.weight_of(s, cluster, entry) > 0, force, 0.0))
    constraints.project(s, cluster)
    for entry in range(cluster.first, ti.select(cluster.end_link > cluster.first_link, cluster.end, cluster.first)):
        own = s.atoms.id[atom_of(s, cluster, entry)]
        put_vector(s, Column.FORCE, own, clusters.got(s, cluster, Plane.VALUE, entry))


@func
def judge_atom(s: Template, i: Value) -> None:
    own = s.atoms.id[i]
    energy, field = stored_vector(s, Column.TERMS, 1, own)[0], stored_vector(s, Column.FIELD, 3, own)
    force, virial = stored_vector(s, Column.FORCE, 3, own), stored_vector(s, Column.VIRIAL, 6, own)
    fire.judge_atom(s, i, energy, force, virial, field)


def evaluating_stages(*, has_sites: bool, has_constraints: bool) -> tuple[Stage, ...]:
    """In place of `fire.evaluating_stage`."""
    return (_STORE, *(_HAND_OVER,) * has_sites, *(_PROJECT,) * has_constraints, _JUDGE)


_STORE = Stage(store_model, PER_ATOM, at_phase(Phase.FORCE, list_is_whole), next_phase)
_HAND_OVER = Stage(take_from_sites, PER_ATOM, at_phase(Phase.HAND_OVER, always), next_phase)
_PROJECT = Stage(project_forces, PER_CLUSTER, at_phase(Phase.RATTLE, always), next_phase)
_JUDGE = Stage(judge_atom, PER_ATOM, at_phase(Phase.MEASURE, always), next_phase)
