"""A character as rigid bodies in MuJoCo, to measure its weight with none of the physics pass's code.

Each bone is the convex hull of its own skin, of one density, and MuJoCo works out masses, inertias and momentum.
"""

from typing import NamedTuple

import mujoco
import numpy as np
from scipy.spatial import ConvexHull, QhullError

from kinetiq_blender.body.character import Character
from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_pose
from kinetiq_blender.motion.signals import runs
from kinetiq_blender.motion.surface import skin

GRAVITY = 9.81
# As shares of the height, and of the height a second.
IN_THE_AIR, TOUCHING, ANKLE, HELD_SPEED, STILL_SPEED = 0.006, 0.012, 0.05, 0.05, 0.15
FEWEST_FRAMES, HELD_S = 3, 0.5


class Played(NamedTuple):
    """The `centre` of mass and the `skin` on each frame, and the angular `momentum` over the inertia on each step."""

    fps: float
    height: float
    centre: Array
    momentum: Array
    skin: Array

    def flights(self) -> list[slice]:
        found = runs(self.skin[..., 1].min(axis=1) > IN_THE_AIR * self.height)
        return [slice(*each) for each in found if each[1] - each[0] >= FEWEST_FRAMES]

    def gravity_errors(self) -> list[float]:
        """Of the parabola through each flight, in percent."""
        fits = (np.polyfit(np.arange(len(y)) / self.fps, y, 2) for y in (self.centre[at, 1] for at in self.flights()))
        return [100 * abs(-2 * fit[0] / GRAVITY - 1) for fit in fits]

    def spin_errors(self) -> list[float]:
        """How far each flight's angular momentum strays from its mean, in radians a second."""
        spins = (self.momentum[at.start : at.stop - 1] for at in self.flights())
        return [float(np.linalg.norm(each - each.mean(axis=0), axis=1).max()) for each in spins]

    def imbalances(self) -> list[float]:
        """For each held pose, how far the centre of mass is outside the hull of the skin that touches, in cm."""
        speeds = np.linalg.norm(np.gradient(self.centre, axis=0), axis=1) * self.fps / self.height
        low = self.skin[..., 1] < TOUCHING * self.height
        slips = np.linalg.norm(np.gradient(self.skin, axis=0), axis=2) * self.fps / self.height
        held = (speeds < HELD_SPEED) & (low.sum(axis=1) > 2) & ((slips * low).max(axis=1) < STILL_SPEED)

        poses = (range(*each) for each in runs(held) if each[1] - each[0] >= HELD_S * self.fps)
        return [float(np.median([self._outside(frame, low[frame]) for frame in frames])) for frames in poses]

    def beyond_the_feet(self, frame: int) -> float:
        """The same on one frame, for all skin below the ankles, since a quick move need not rest on it."""
        return self._outside(frame, self.skin[frame, :, 1] < ANKLE * self.height)

    def _outside(self, frame: int, chosen: Array) -> float:
        sides = ConvexHull(self.skin[frame, chosen][:, ::2], qhull_options="QJ").equations
        return 100 * max(float((sides @ [*self.centre[frame, ::2], 1]).max()), 0.0)


class Ragdoll:
    """`left_out` are meshes that are no part of the body."""

    def __init__(self, character: Character, left_out: tuple[str, ...] = ()) -> None:
        body, rest = character.body, character.skeleton.rest
        assert body is not None
        self._character, self._joints, spec = character, [], mujoco.MjSpec()
        self._kept = np.ones(len(body.vertices), bool)
        if body.meshes:
            names, counts = zip(*body.meshes, strict=True)
            self._kept = np.repeat([not any(part in name for part in left_out) for name in names], counts)
        self._height = float(np.ptp(body.vertices[self._kept, 1]))
        # Points along the edges bring the hulls of a coarse mesh up to each other.
        ends = body.triangles[self._kept[body.triangles[:, 0]]][:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        owners = body.joints[np.arange(len(body.joints)), body.weights.argmax(axis=1)]
        for joint in np.unique(owners[self._kept]):
            edges = body.vertices[ends[(owners[ends] == joint).any(axis=1)]].mean(axis=1)
            points = np.concatenate([body.vertices[(owners == joint) & self._kept], edges]) - rest[joint]
            try:
                hull = ConvexHull(points)
            except QhullError:
                continue
            if hull.volume > 1e-6 * self._height**3:
                mesh = spec.add_mesh(name=str(joint), uservert=points[hull.vertices].ravel())
                mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_CONVEX
                part = spec.worldbody.add_body()
                part.add_freejoint()
                part.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=str(joint), contype=0, conaffinity=0)
                self._joints.append(joint)
        self._model = spec.compile()

    def play(self, clip: Clip) -> Played:
        model, pose, data = self._model, world_pose(clip), mujoco.MjData(self._model)
        places = np.concatenate([pose.positions, np.roll(pose.rotations, 1, axis=-1)], axis=-1)[:, self._joints]
        places, centres, momenta = places.reshape(clip.frames, -1), [], []
        for frame, place in enumerate(places):
            data.qpos[:] = place
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            centres.append(data.subtree_com[0].copy())
            if frame + 1 < clip.frames:
                mujoco.mj_differentiatePos(model, data.qvel, 1 / clip.fps, place, places[frame + 1])
                mujoco.mj_integratePos(model, data.qpos, data.qvel, 0.5 / clip.fps)
                for step in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel, mujoco.mj_subtreeVel):
                    step(model, data)
                inertia = model.body_mass @ ((data.xipos - data.subtree_com[0]) ** 2).sum(axis=1)
                momenta.append(data.subtree_angmom[0] / inertia)
        assert self._character.body is not None
        surface = skin(self._character.body, clip.skeleton, pose, self._kept)
        return Played(clip.fps, self._height, np.array(centres), np.array(momenta), surface)
