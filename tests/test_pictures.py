import io

import numpy as np
import pytest
from PIL import Image
from strangers import robot

from gaitwright.core import raster
from gaitwright.core.errors import OutputError
from gaitwright.core.motion import Motion
from gaitwright.export.pictures import filmstrip, side_by_side
from gaitwright.motion.performance import read_performance
from gaitwright.motion.readers import read_clip
from gaitwright.motion.styles import style_motion


@pytest.fixture(scope="module")
def walk(mascot):
    return style_motion("walk", mascot)


def still(rig, played, **options):
    """One panel, without its label and time."""
    picture = filmstrip(rig, {"": played}, columns=1, height=160, **options)
    return np.asarray(picture, dtype=int)[24:-16]


def colourful(pixels):
    return np.ptp(pixels, axis=-1) > 80


def test_the_rasteriser_agrees_with_a_test_of_every_pixel():
    """Triangles that cut through one another and run off the picture."""
    corners = np.random.default_rng(0).uniform([-15, -15, 0], [55, 45, 1], (12, 3, 3))
    pixels = np.stack(
        [*np.meshgrid(np.arange(40) + 0.5, np.arange(30) + 0.5), np.ones((30, 40))], -1
    )
    flat = np.concatenate([corners[..., :2], np.ones((12, 3, 1))], axis=-1)
    weights = np.einsum("yxi,fij->yxfj", pixels, np.linalg.inv(flat))
    nearness = np.where((weights > 0).all(-1), (weights * corners[..., 2]).sum(-1), -1)
    expected = np.where(nearness.max(-1) < 0, -1, nearness.argmax(-1))
    assert (raster.rasterise(corners, 40, 30) == expected).all()
    assert (raster.coverage(corners, 40, 30) == (expected >= 0)).all()


def test_the_camera_follows_while_the_floor_goes_by(mascot, walk):
    first, later = still(mascot, walk), still(mascot, walk, start=30 * walk.seconds)
    assert colourful(first).mean() > 0.04
    assert (colourful(first) != colourful(later)).mean() < 0.01
    assert np.abs(first - later)[-40:, :15].mean() > 2


def test_the_view_turns_with_the_character(mascot, walk):
    turned = walk.moved(2.0, np.array([5.0, 3.0, 0.0]))
    front, side = (colourful(still(mascot, walk, view=view)) for view in ("front", "side"))
    assert (colourful(still(mascot, turned, view="front")) != front).mean() < 0.001
    assert (side != front).mean() > 0.03


def test_a_single_frame_and_a_fallen_character_can_be_drawn(mascot, figure):
    upright = figure.standing()
    lying = Motion(**vars(upright) | {"root_pos": np.array([[0.0, 0.0, 0.12]])})
    lying = Motion(**vars(lying) | {"root_quat": np.array([[1.0, 0.0, 1.0, 0.0]]) / 2**0.5})
    for motion in (upright, upright[:1], lying):
        pixels = colourful(still(mascot, motion, start=2.0, view="side"))
        assert 0.02 < pixels.mean() < 0.3


def test_a_source_is_drawn_as_a_blue_and_red_stick_figure(mascot, data):
    performance = read_performance(read_clip(data / "mocap/cmu/07_01.bvh"))
    red, _, blue = np.moveaxis(still(mascot, performance, view="front"), -1, 0)
    # Facing us, its red right side is on our left.
    assert np.nonzero(red > blue + 60)[1].mean() < np.nonzero(blue > red + 60)[1].mean()


def test_a_robot_of_dense_meshes_is_drawn(data):
    rig = robot(data, "t1")
    assert (still(rig, style_motion("walk", rig)).max(axis=-1) < 130).mean() > 0.08


def test_a_gif_plays_in_real_time_and_fits_a_readme(mascot, walk):
    content = side_by_side(mascot, {"loop": walk, "short": walk[:30]}, seconds=1.0)
    gif, lasting = Image.open(io.BytesIO(content)), 0
    for frame in range(gif.n_frames):
        gif.seek(frame)
        lasting += gif.info["duration"]
    assert lasting == 1000 and gif.info["loop"] == 0
    halves = np.array_split(colourful(np.asarray(gif.convert("RGB"), dtype=int)), 2, axis=1)
    assert all(half.mean() > 0.03 for half in halves)
    assert 5 * len(content) < 2_000_000


def test_refusals(mascot, walk):
    with pytest.raises(OutputError, match="side, front"):
        filmstrip(mascot, {"walk": walk}, view="top")
    with pytest.raises(OutputError, match="at most 60 s"):
        side_by_side(mascot, {"walk": walk}, seconds=900)
