import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from gaitwright.core import quaternions
from gaitwright.core.balance import balance, convex_hull, margin
from gaitwright.rigging.model import rig_model

SQUARE = np.array([[0.0, 0.0], [2.0, 0.0], [2.0, 2.0], [0.0, 2.0]])


@given(st.integers(0, 1000))
def test_hull_and_margin_agree_with_qhull(seed):
    points = np.random.default_rng(seed).normal(size=(8, 2))
    theirs, ours = ConvexHull(points), convex_hull(points)
    assert sorted(ours.tolist()) == sorted(points[theirs.vertices].tolist())
    inside = points.mean(axis=0)
    assert margin(inside, ours) == pytest.approx(-(theirs.equations @ [*inside, 1]).max())


@pytest.mark.parametrize(("corners", "expected"), [(4, -1.0), (2, -(2**0.5)), (1, -(10**0.5))])
def test_margin_outside_an_area_an_edge_and_a_point(corners, expected):
    assert margin(np.array([3.0, 1.0]), convex_hull(SQUARE[:corners])) == pytest.approx(expected)


def test_the_stance_stands_and_a_lean_or_a_leap_does_not(mascot, figure):
    root = np.array([0.0, 0.0, figure.stance_height])
    standing = balance(figure, *figure.poses(root, quaternions.IDENTITY, figure.stance))
    data = mujoco.MjData(rig_model(mascot))
    data.qpos = [*root, *quaternions.IDENTITY, *figure.stance]
    mujoco.mj_forward(rig_model(mascot), data)
    np.testing.assert_allclose(standing.centre, data.subtree_com[1], atol=1e-9)
    assert standing.margin > 0.03

    pos, quat = figure.poses(root, quaternions.from_euler(np.array([0, 0.5, 0])), figure.stance)
    pos[:, 2] -= figure.soles(pos, quat)[..., 2].min()
    assert -1 < balance(figure, pos, quat).margin < 0
    assert balance(figure, pos + np.array([0, 0, 0.1]), quat).margin == -np.inf
