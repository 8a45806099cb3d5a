"""What is drawn, measured in the pixels."""

import numpy as np
import pytest

import tisim as ts
from tests.view.pixels import FROM_X, PLAIN, center, drawn, hue, tinted
from tisim.scenarios.solids import IRON, rattled, warm_iron
from tisim.view import shapes
from tisim.view.camera import Camera
from tisim.view.painter import Painter
from tisim.view.tracer import Tracer

IRON_CUBE = ts.crystal("Fe", "bcc", a=2.8665, repeat=4)


@pytest.fixture
def written(monkeypatch):
    """Every text that is painted."""
    texts, paint = [], Painter.text
    monkeypatch.setattr(Painter, "text", lambda *given, **more: texts.append(given[3]) or paint(*given, **more))
    return texts


def traced(*parts):
    """From +x, and the pixels for each Å."""
    camera = Camera(0, 0, 1)
    camera.follow(np.array([[-500.0, 0, 0], [500, 0, 0]]), 2.0, (200, 200))  # so deep that there is no perspective
    return np.array(Tracer().picture(shapes.joined(list(parts)), camera, (200, 200), 0.1)), camera.scale


@pytest.mark.portable
def test_solids_cover_the_areas_that_geometry_gives():
    origin, white = np.zeros((1, 3)), (1, 1, 1)
    for degrees in (0, 35, 90, 150, 180):
        sin, cos = abs(np.sin(np.radians(degrees))), np.cos(np.radians(degrees))
        span = 2.5 * np.array([[cos, 0.6 * sin, 0.8 * sin]])
        picture, scale = traced(shapes.rods(-span / 2, span, 0.5, white))
        assert drawn(picture).sum() == pytest.approx((2.5 * sin + np.pi / 4 * abs(cos)) * scale**2, rel=0.06)
    picture, scale = traced(shapes.spheres(origin, 1.5, white))
    assert drawn(picture).sum() == pytest.approx(np.pi * (1.5 * scale) ** 2, rel=0.02)
    assert picture[70, 80].sum() > 1.5 * picture[150, 120].sum()  # lit from the upper left

    picture, scale = traced(shapes.arrows(origin, np.array([[0, 0, 3.0]]), 0.8, white))
    widths = drawn(picture).sum(axis=1)
    widths = widths[widths > 0] / scale
    assert (len(widths) / scale, widths.max()) == pytest.approx((3, 1.6), abs=0.08)
    assert widths[0] < 0.1 < widths[-5] < widths.max() / 2  # the tip is at the top


@pytest.mark.portable
def test_the_nearer_surface_hides_the_farther():
    red, blue = shapes.spheres(np.array([[0.0, -0.5, 0]]), 1.2, (1, 0, 0)), (0, 0, 1)
    picture, _ = traced(red, shapes.spheres(np.array([[0, 0.5, 0.0]]), 1.2, blue))
    assert tinted(picture, 0)[100, 60:98].all()  # they meet halfway
    assert tinted(picture, 2)[100, 102:140].all()
    # The rod begins nearer than the sphere, but passes behind it.
    picture, _ = traced(red, shapes.rods(np.array([[3, 1.9, 0]]), np.array([[-9, -2.4, 0]]), 0.2, blue))
    assert tinted(picture, 0)[100, 95]
    assert tinted(picture, 2)[100, 170]


@pytest.mark.portable
def test_each_pixel_shows_the_nearest_of_many_spheres():
    rng = np.random.default_rng(1)
    centers, channels = rng.uniform(-1, 1, (400, 3)) * [600, 2.5, 2.5], rng.integers(3, size=400)
    picture, scale = traced(shapes.spheres(centers, 0.2, np.eye(3)[channels]))
    scales = scale / (1 - centers[:, 0] / (6 * 502))  # the eye is six radii away
    down, right = np.indices((200, 200))[..., None] - 99.5
    misses = np.hypot(right - centers[:, 1] * scales, down + centers[:, 2] * scales) - 0.2 * scales
    nearest = np.where(misses < 0.5, centers[:, 0], -np.inf).argmax(axis=2)
    inside = np.take_along_axis(misses, nearest[..., None], 2)[..., 0] < -0.5
    assert inside.mean() > 0.6
    assert (picture.argmax(axis=2) == channels[nearest])[inside].mean() > 0.998  # a few spheres cut each other


def test_the_axes_are_right_handed_and_species_have_their_colours():
    system = ts.System(["C", "O", "N"], [[0, 0, 0], [0, 3, 0], [0, 0, 3]])
    picture = ts.Viewer(system, **FROM_X).image()
    oxygen, nitrogen = center(tinted(picture, 0)), center(tinted(picture, 2))
    assert (oxygen - nitrogen > 50).all()
    from_above = ts.Viewer(system, **FROM_X | {"elevation": 90, "azimuth": 90}).image()
    assert center(tinted(from_above, 0))[1] > center(tinted(from_above, 2))[1] + 50


@pytest.mark.parametrize("scale", [1e-2, 1, 1e3])
def test_the_camera_frames_any_system_and_leaves_a_stray_atom_out(scale):
    positions = np.vstack([IRON_CUBE.positions + 1e3, [[1e5, 0, 0]]]) * scale
    mask = drawn(ts.Viewer(ts.System("Fe", positions), **PLAIN).image())
    assert not (mask[[0, -1]].any() or mask[:, [0, -2]].any())
    assert mask.any(axis=1).mean() > 0.8


def test_scale_resizes_the_shapes():
    pair = ts.System("O", [[0, 0, 0], [0, 3, 0]])
    whole, half = (drawn(ts.Viewer(pair, scale=scale, **FROM_X).image()).sum() for scale in (1, 0.5))
    assert half / whole == pytest.approx(0.25, abs=0.02)


def test_bonds_reach_through_periodic_faces_and_the_box_is_drawn():
    pair = ts.System("O", [[1, 2, 2], [1, 8, 2]], (2, 10, 4), bonds=[[0, 1]])
    bonds = tinted(ts.Viewer(pair, **FROM_X | {"atoms": False, "box": True}).image(), 0).any(axis=0)
    across = np.ptp(np.flatnonzero(bonds))
    assert bonds.sum() / across == pytest.approx(0.4, abs=0.03)  # 2 Å at each face of the 10
    assert not bonds[90:150].any()  # the long way round
    bare = PLAIN | {"atoms": False, "bonds": False}
    assert drawn(ts.Viewer(pair, **bare).image()).any()
    assert not drawn(ts.Viewer(pair, **bare, box=False).image()).any()


def test_a_cut_hides_the_atoms_beyond_it():
    halves = IRON_CUBE.replace(species=np.where(IRON_CUBE.positions[:, 0] > 6, "O", "N"))
    assert hue(ts.Viewer(halves, **FROM_X).image()).argmax() == 0
    assert not tinted(ts.Viewer(halves, **FROM_X, cut="x").image(), 0).any()
    assert not tinted(ts.Viewer(halves, **FROM_X, cut=(-1, 0, 0), cut_at=0.4).image(), 2).any()


@pytest.mark.parametrize("color", ["speed", "energy", "stress"])
def test_a_scale_spans_the_atoms_values_and_colours_the_right_ones(color, written):
    system = rattled(IRON_CUBE, 0.01)
    right = (system.positions[:, 1] > 5)[:, None]
    system = system.replace(
        velocities=right * [9.0, 0, 0], positions=np.where(right, rattled(system, 0.15).positions, system.positions)
    )
    state = ts.Simulation(system, IRON).state
    values = {
        "speed": np.linalg.norm(state.velocities, axis=1),
        "energy": state.atom_energies,
        "stress": np.trace(state.atom_virials, axis1=1, axis2=2) / 3,
    }[color]
    picture = ts.Viewer(state, color=color, **FROM_X).image().astype(int)
    warmth = (picture[..., 0] - picture[..., 2])[50:150]
    change = np.sign(values[right[:, 0]].mean() - values[~right[:, 0]].mean())
    assert change * (warmth[:, 130:190].mean() - warmth[:, 50:90].mean()) > 15
    ts.Viewer(state, color=color).image()
    ends = np.quantile(values, [0.005, 0.995])
    title = next(place for place, text in enumerate(written) if text.endswith(("(eV)", "(Å/ps)")))
    high = float(written[title + 3].replace("−", "-"))
    assert high == pytest.approx(abs(ends).max() if color == "stress" else ends[1], rel=0.01)


def test_only_defects_are_shown(written):
    positions = IRON_CUBE.positions.copy()
    low, high = (np.linalg.norm(positions - place, axis=1).argmin() for place in ([5.7, 2.9, 2.9], [5.7, 8.6, 8.6]))
    positions[low] = positions[high] + [0, 0.9, 0]
    positions[low + 1] += [0.7, 0, 0]
    damaged = IRON_CUBE.replace(positions=positions)
    assert not drawn(ts.Viewer(IRON_CUBE, defects=True, **FROM_X).image()).any()
    share = (
        drawn(ts.Viewer(damaged, defects=True, **FROM_X).image()).sum()
        / drawn(ts.Viewer(damaged, **FROM_X).image()).sum()
    )
    assert 0.1 < share < 0.7

    picture = ts.Viewer(damaged, defects=True, reference=IRON_CUBE, **FROM_X).image()
    across, down = center(tinted(picture, 0)) - center(tinted(picture, 2))  # from the vacancy to the interstitial
    assert across > 60 > -60 > down
    ts.Viewer(damaged, defects=True, reference=IRON_CUBE).image()
    assert {"vacancy  1", "interstitial  1", "displaced  1"} <= set(written)
    assert written[written.index("vacancies") + 1] == "1"


def test_a_large_system_is_thinned_and_the_panel_says_so(written):
    large = ts.crystal("Fe", "bcc", a=2.8665, repeat=12)
    whole = drawn(ts.Viewer(large, **PLAIN).image()).sum()
    assert not written
    assert drawn(ts.Viewer(large, max_atoms=400, **PLAIN).image()).sum() == pytest.approx(whole, rel=0.15)
    ts.Viewer(large, max_atoms=400).image()
    assert written.count("thinned to 400 of 3,456 atoms") == 2


def test_the_panel_shows_the_state(written):
    sim = ts.Simulation(warm_iron(), IRON)
    sim.state.step = 1234
    ts.Viewer(sim, record={"height": lambda state: 7.5}, plot=["pressure"]).image()
    state = sim.state
    for label, value in {
        "step": "1,234",
        "lattice": f"{state.temperature:,.0f} K",
        "spins": f"{state.spin_temperature:,.0f} K",
        "magnetisation": f"{state.magnetization_norm:.3g} μB",
        "pressure": f"{state.pressure:.3g} GPa".replace("-", "−"),
        "height": "7.5",
    }.items():
        assert written[written.index(label) + 1] == value


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"color": "charge"}, "color must be one of"),
        ({"color": "spin"}, "needs atoms with moments"),
        ({"color": "energy"}, "needs a Simulation"),
        ({"color": "defect"}, "needs reference="),
        ({"limits": (0, 1)}, "limits are for"),
        ({"cut": (0, 0, 0)}, "cannot be zero"),
        ({"cut": "x", "cut_at": 7}, "from 0 to 1"),
        ({"size": (100, 100)}, "width with a panel must be at least"),
        ({"scale": 0}, "scale must be"),
        ({"frame": 1}, "frame must be at most 0"),
        ({"dynamics": ts.Dynamics(1e-3)}, "only a Simulation"),
        ({"sliders": {"temperature": (0, 1)}}, "sliders are for"),
        ({"plot": ["temprature"]}, "a name in plot"),
        ({"reading": {"species": "Fe"}}, "reading is for the path"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ts.InputError, match=message):
        ts.Viewer(IRON_CUBE, **options).image()
