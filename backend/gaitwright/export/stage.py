"""A lit stage with a chequered floor, and a camera that follows an actor across it."""

import functools

import numpy as np
from PIL import Image, ImageFilter
from scipy.ndimage import gaussian_filter1d

from gaitwright.core import quaternions, raster
from gaitwright.core.arrays import Array
from gaitwright.core.errors import OutputError
from gaitwright.core.ground import Ground
from gaitwright.core.motion import FPS
from gaitwright.export.actors import Actor

# Degrees from straight ahead of the character, toward its left. From its right it walks rightward.
VIEWS = {"side": -90.0, "front": 0.0, "three-quarter": -42.0}
BACKDROP = (244, 245, 248)

_FLOOR_COLOUR = (214, 219, 228)
_SHADOW_COLOUR = (96, 106, 132)
_FLOOR_TONES = 7
_TILE = 0.25  # metres
_FACETS = 5  # along a tile of a ground that is not level
_RELIEF = 8.0  # how strongly those are shaded
_CUT, _CUT_SHADE = 0.24, 3.6  # heights in front of the actor where it is cut open, and how dark
_SUPERSAMPLING = 3
_FOLLOW_SECONDS = 0.6
# The camera, in heights of the character.
_DISTANCE = 4.0
_AIM_HEIGHT = 0.45
_FIELD = 1.27
_ELEVATION = np.radians(11)
# Toward the lamp: right, up and toward the camera.
_LAMP = quaternions.normalise(np.array([0.4, 0.7, 0.6]))
_GLINT = quaternions.normalise(_LAMP + np.array([0.0, 0.0, 1.0]))


class Stage:
    """Draws the frames of one actor, `size` pixels wide and high, with room for `tall` metres."""

    def __init__(
        self,
        actor: Actor,
        view: str,
        size: tuple[int, int],
        tall: float,
        terrain: Ground | None = None,
    ) -> None:
        if view not in VIEWS:
            raise OutputError(f"There is no view {view!r}. Choose one of {', '.join(VIEWS)}.")
        self.actor, self.size, self.tall, self.terrain = actor, size, tall, terrain
        # The camera glides, so that sway and twist show as the actor's own.
        self.track = _glide(actor.pos[:, 0]) * [1.0, 1.0, 0.0]
        if terrain:
            self.track[:, 2] = _glide(terrain.under(self.track[:, :2]))
        self.turns = quaternions.to_matrix(
            quaternions.from_yaw(_glide(actor.heading) + np.radians(VIEWS[view]))
        )
        # Stage coordinates have their origin under the actor, and the camera on the side of +X.
        cos, sin = np.cos(_ELEVATION), np.sin(_ELEVATION)
        self.axes = np.array([[0.0, 1.0, 0.0], [-sin, 0.0, cos], [cos, 0.0, sin]])
        self.eye = tall * (np.array([0.0, 0.0, _AIM_HEIGHT]) + _DISTANCE * self.axes[2])
        self.focal = size[1] * _DISTANCE / _FIELD

        across, down = np.meshgrid(*(np.arange(n) + 0.5 - n / 2 for n in size))
        rays = np.stack([across, -down, np.full_like(down, -self.focal)], axis=-1) @ self.axes
        self.ground = self.eye + rays * self.eye[2] / np.maximum(-rays[..., 2:], 1e-3)
        self.footprint = np.gradient(self.ground, axis=(0, 1))
        self.haze = np.clip(1.5 + self.ground[..., 0] / (1.3 * tall), 0, 1)
        self.near_rows = slice(int(np.argmax(self.haze.any(axis=1))), None)

    def draw(self, frame: int) -> Image.Image:
        turn, actor = self.turns[frame], self.actor
        vertices, normals = actor.costume.posed(actor.pos[frame], actor.quat[frame])
        heights = vertices[:, 2] - (self.terrain.under(vertices[:, :2]) if self.terrain else 0)
        vertices = (vertices - self.track[frame]) @ turn
        picture = self._floor(frame, self._shadow(vertices, heights))
        character = self._character(vertices, normals @ turn @ self.axes.T)
        picture.paste(character, mask=character)
        return picture

    def _project(self, points: Array, zoom: int = 1) -> Array:
        """Pixel x, pixel y and nearness of points on the stage."""
        right, up, toward = ((points - self.eye) @ self.axes.T).T
        nearness = self.tall / np.maximum(-toward, self.tall)
        magnify = nearness * self.focal / self.tall
        x, y = self.size[0] / 2 + right * magnify, self.size[1] / 2 - up * magnify
        return np.stack([zoom * x, zoom * y, nearness], axis=1)

    def _floor(self, frame: int, shadow: Array) -> Image.Image:
        rows = slice(None) if self.terrain else self.near_rows
        shade = self._facets(frame, self.terrain) if self.terrain else self._chequer(frame)
        pixels = np.full((self.size[1], self.size[0], 3), BACKDROP, dtype=np.float32)
        pixels[rows] += shade[..., None] * np.subtract(_FLOOR_COLOUR, BACKDROP)
        pixels[rows] += 0.38 * shadow[rows, :, None] * (np.array(_SHADOW_COLOUR) - pixels[rows])
        return Image.fromarray(pixels.astype(np.uint8))

    def _chequer(self, frame: int) -> Array:
        """How dark a level floor is, in the `near_rows`."""
        rows, turn = self.near_rows, self.turns[frame].T[:, :2] / _TILE
        tiles = self.ground[rows] @ turn + self.track[frame, :2] / _TILE
        blur = sum(np.abs(each[rows] @ turn) for each in self.footprint) + 1e-6
        # A square wave averaged over each pixel is the slope of a triangle wave across it.
        before, after = (np.abs((tiles + half) % 2 - 1) for half in (-blur / 2, blur / 2))
        waves = (after - before) / blur
        shade = self.haze[rows] * (0.65 + 0.35 * waves[..., 0] * waves[..., 1])
        # Few, flat tones are what keeps a GIF small.
        return np.round(shade * _FLOOR_TONES) / _FLOOR_TONES

    def _facets(self, frame: int, terrain: Ground) -> Array:
        """(height, width) how dark any other ground is: the same chequer, lit from the side."""
        step, track = _TILE / _FACETS, self.track[frame]
        reach = round(2 * self.tall / step)
        steps = np.arange(-reach, reach + 1)
        cells = np.stack(np.meshgrid(steps, steps), axis=-1) + np.round(track[:2] / step)
        points = (np.dstack([step * cells, terrain.under(step * cells)]) - track) @ self.turns[
            frame
        ]
        near, far = points[:-1, :-1], points[1:, 1:]
        halves = [(near, points[:-1, 1:], far), (near, far, points[1:, :-1])]
        faces = np.concatenate([np.stack(half, axis=2).reshape(-1, 3, 3) for half in halves])
        normals = quaternions.normalise(np.cross(*(faces[:, 1:] - faces[:, :1]).swapaxes(0, 1)))
        dark = np.tile((cells[:-1, :-1] // _FACETS).sum(axis=-1).ravel() % 2, 2)
        aslant = _RELIEF * ([0, 0, 1] - normals) @ (_LAMP @ self.axes)
        haze = np.clip(1.5 + faces[:, 0, 0] / (1.3 * self.tall), 0, 1)
        shades = haze * np.clip(0.85 + 0.3 * dark + aslant, 0, 3)
        corners = self._project(faces.reshape(-1, 3), _SUPERSAMPLING).reshape(-1, 3, 3)
        facing = raster.signed_areas(corners) < -1e-6
        width, height = self.size
        nearest = raster.rasterise(corners[facing], _SUPERSAMPLING * width, _SUPERSAMPLING * height)
        fine = np.append(shades[facing], 0)[nearest]
        # The cut shows its profile.
        edge = self.tall * np.linspace([_CUT, -1, 0], [_CUT, 1, 0], 200)
        edge[:, 2] = terrain.under((edge @ self.turns[frame].T + track)[:, :2]) - track[2]
        x, y, _ = self._project(edge, _SUPERSAMPLING).T
        fine[np.arange(len(fine))[:, None] > np.interp(np.arange(fine.shape[1]), x, y)] = _CUT_SHADE
        return fine.reshape(height, _SUPERSAMPLING, width, _SUPERSAMPLING).mean(axis=(1, 3))

    def _shadow(self, vertices: Array, heights: Array) -> Array:
        """(height, width) in 0..1, from a sun nearly overhead, so that a lifted foot shows."""
        corners = self._project(vertices - heights[:, None] * [0.2, 0.15, 1.0])
        corners = corners[self.actor.costume.faces]
        mask = raster.coverage(corners[raster.signed_areas(corners) < 0], *self.size)
        soft = Image.fromarray(mask.astype(np.uint8) * 255).filter(ImageFilter.BoxBlur(1))
        return np.asarray(soft) / 255

    def _character(self, vertices: Array, normals: Array) -> Image.Image:
        """RGBA. `normals` are in the camera's frame."""
        costume = self.actor.costume
        width, height = (_SUPERSAMPLING * n for n in self.size)
        corners = self._project(vertices, _SUPERSAMPLING)[costume.faces]
        facing = np.flatnonzero(raster.signed_areas(corners) < -1e-6)
        corners = corners[facing]
        nearest = raster.rasterise(corners, width, height)
        row, column = np.nonzero(nearest >= 0)
        face = nearest[row, column]

        def blended(values: Array) -> Array:
            along_x, along_y, at_origin = raster.gradients(corners, values)
            return along_x[face] * column + along_y[face] * row + at_origin[face]

        light = 0.62 + 0.06 * normals[:, 1] + 0.38 * np.clip((normals @ _LAMP + 0.25) / 1.25, 0, 1)
        glint = np.clip(blended((normals @ _GLINT)[costume.faces[facing]]), 0.5, 1)
        light = blended(light[costume.faces[facing]])

        # Ink where the surface ends or passes in front of another, to part limb from limb.
        depth = np.full((height + 2, width + 2), 2 * _DISTANCE, dtype=np.float32)
        own = 1 / blended(corners[..., 2])
        depth[row + 1, column + 1] = own
        beside = [depth[row + i, column + j] for i, j in ((0, 1), (2, 1), (1, 0), (1, 2))]
        light[functools.reduce(np.maximum, beside) > own + 0.025] *= 0.3

        colours = costume.colours[facing][face] * light[:, None] + 0.16 * glint[:, None] ** 40
        pixels = np.zeros((height, width, 4), dtype=np.uint8)
        pixels[row, column, :3] = 255 * np.clip(colours, 0, 1)
        pixels[row, column, 3] = 255
        return Image.fromarray(pixels).reduce(_SUPERSAMPLING)


def _glide(values: Array) -> Array:
    """Smoothed along the first axis. Steady travel stays steady up to both ends."""
    if len(values) < 2:
        return values
    reach = round(4 * _FOLLOW_SECONDS * FPS)
    window = min(len(values), reach)
    beyond = np.arange(1, reach + 1)
    ends = []
    for edge, frames in ((values[:window], -beyond[::-1]), (values[-window:], window - 1 + beyond)):
        slope, level = np.polyfit(np.arange(window), edge, 1)
        ends.append(np.multiply.outer(frames, slope) + level)
    padded = np.concatenate([ends[0], values, ends[1]])
    return gaussian_filter1d(padded, _FOLLOW_SECONDS * FPS, axis=0)[reach:-reach]
