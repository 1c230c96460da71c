"""A scene as MuJoCo's bodies."""

from typing import Any

import mujoco
import numpy as np
from scipy.spatial import ConvexHull, QhullError
from scipy.spatial.transform import Rotation

from jostle.geometry.transforms import apply
from jostle.runtime.arrays import Transform
from jostle.runtime.errors import InputError
from jostle.sim.gadgets import Gadget
from jostle.sim.mesh import Mesh
from jostle.sim.scenes import TABLE_M, Scene

_STEP_S = 0.002
"""At 5 ms, contact forces are spoilt."""

_DENSITY, _MASSES_KG = 450.0, (0.05, 0.6)
"""In [kg/m³] of an object's hull, within the masses of groceries."""

_FRICTION = (0.35, 0.003, 0.0015)
"""Sliding; and in [m], spinning and rolling. Without the last a ball would never stop."""

_HULL_CORNERS = 100
_FLOOR_Z = -0.72

_SOLID = {"contype": 1, "conaffinity": 1, "friction": _FRICTION, "condim": 6, "solref": (0.01, 1), "group": 3}

_JOINTS = {"revolute": (mujoco.mjtJoint.mjJNT_HINGE, 0.002), "prismatic": (mujoco.mjtJoint.mjJNT_SLIDE, 0.25)}
"""With the friction of each in [N m] or [N]."""


def compiled(robot: str, scene: Scene) -> mujoco.MjModel:
    """The MJCF of a `robot`, with the table and a body `object i` for each object."""
    spec = mujoco.MjSpec.from_string(robot)
    spec.option.timestep, spec.option.integrator = _STEP_S, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # With the default cone, friction creeps, and the hand slips off what it drags.
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
    spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP  # Things at rest then cost nothing.
    kinds, half = mujoco.mjtGeom, np.divide(TABLE_M, 2)
    spec.worldbody.add_geom(type=kinds.mjGEOM_BOX, size=half, pos=(0, 0, -half[2]), **_SOLID)
    spec.worldbody.add_geom(type=kinds.mjGEOM_PLANE, size=(0, 0, 1), pos=(0, 0, _FLOOR_Z), **_SOLID)
    for number, (mesh, T) in enumerate(scene.objects):
        body = spec.worldbody.add_body(name=f"object {number}", **_placed(T))
        body.add_freejoint()
        if isinstance(mesh, Gadget):
            _add_links(spec, body, mesh)
        else:
            _add_hull(spec, body, mesh, np.eye(4))
    return spec.compile()


def _add_links(spec: mujoco.MjSpec, base: Any, gadget: Gadget) -> None:
    """Joint j is named after the object and j."""
    jointed, links = gadget.jointed, [base]
    for j, (parent, axis, limits) in enumerate(
        zip(jointed.parents, jointed.axes, jointed.ranges, strict=True)
    ):
        (kind, friction), start = _JOINTS[axis.type], float(np.mean(limits))
        unit = np.degrees(1) if spec.compiler.degree and axis.type == "revolute" else 1
        links.append(links[parent].add_body(**_placed(axis.motion(start))))
        links[-1].add_joint(
            name=f"{base.name} {j}",
            type=kind,
            pos=axis.origin,
            axis=axis.direction,
            ref=unit * start,
            range=np.multiply(unit, limits),
            frictionloss=friction,
            damping=friction,
            armature=0,
        )
    for link, (mesh, T) in jointed.parts:
        _add_hull(spec, links[link], mesh, T)


def _add_hull(spec: mujoco.MjSpec, body: Any, mesh: Mesh, T_body_mesh: Transform) -> None:
    try:
        hull = ConvexHull(apply(T_body_mesh, mesh.vertices))
    except QhullError:
        raise InputError(f"{mesh.name} is flat, so it cannot be pushed. Use a scan of a solid.") from None
    name, mass = f"hull {len(spec.meshes)}", np.clip(_DENSITY * hull.volume, *_MASSES_KG)
    spec.add_mesh(name=name, uservert=hull.points[hull.vertices].ravel(), maxhullvert=_HULL_CORNERS)
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, mass=mass, **_SOLID)


def _placed(T: Transform) -> dict[str, Any]:
    return {"pos": T[:3, 3], "quat": np.roll(Rotation.from_matrix(T[:3, :3]).as_quat(), 1)}
