"""Small bodies and mechanisms for the physics engine."""

import numpy as np

from rig_nodes.dynamics.engine.world import Member
from rig_nodes.model.rotations import transform
from rig_nodes.model.skeleton import Inertial, Joint, Link, Shape, Skeleton


def loose(shape, mass=1.0, gyration=0.04):
    inertial = Inertial(mass, np.zeros(3), mass * gyration**2 * np.eye(3))
    return Skeleton("body", [Link("body", -1, Joint("root", "floating"), inertial, (), (shape,))])


def fixture(shape):
    return Skeleton("fixture", [Link("fixture", -1, Joint("mount"), collisions=(shape,))])


def floor(thickness=0.1, **surface):
    """Return a member whose top is the plane z = 0."""
    slab = fixture(Shape("box", (8.0, 8.0, thickness)))
    return Member(slab, transform(None, (0, 0, -thickness / 2)), **surface)


def slider(mass=1.0, **joint):
    """Return a mass that slides along x."""
    carriage = Link(
        "carriage", 0, Joint("slide", "prismatic", **joint), Inertial(mass, np.zeros(3), np.eye(3))
    )
    return Skeleton("slider", [Link("rail", -1, Joint("mount")), carriage])
