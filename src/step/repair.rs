//! Entities that have lost a part of what makes a body.

use bevy::prelude::*;

use crate::{
    body::{
        AngularMomentum, AngularVelocity, InverseInertiaLocal, InverseInertiaWorld, Kinematic,
        LinearVelocity, SpinStamp,
    },
    forces::{Steering, SteeringMemory},
    mass::{ComputedMass, RigidBody, parts::PackedMass},
    mounts::{Hinge, HingeAngle, HingeRate},
};

type Lacks<A, B, C, D> = Or<(Without<A>, Without<B>, Without<C>, Without<D>)>;

/// Gives a body back the defaults of required components that were removed, so that it does not stop
/// in silence.
pub(crate) fn complete_bodies(
    bodies: Query<
        (Entity, &InverseInertiaLocal),
        Or<(
            Lacks<Transform, AngularMomentum, AngularVelocity, InverseInertiaWorld>,
            Without<SpinStamp>,
        )>,
    >,
    rigid: Query<
        Entity,
        (With<RigidBody>, Lacks<InverseInertiaLocal, LinearVelocity, ComputedMass, PackedMass>),
    >,
    kinematic: Query<
        Entity,
        (With<Kinematic>, Or<(Without<InverseInertiaLocal>, Without<LinearVelocity>)>),
    >,
    hinges: Query<(Entity, &Hinge), Or<(Without<HingeAngle>, Without<HingeRate>)>>,
    steered: Query<(Entity, &Steering), Without<SteeringMemory>>,
    mut commands: Commands,
) {
    for (entity, &inertia) in &bodies {
        commands.entity(entity).try_insert(inertia);
    }
    for entity in &rigid {
        commands.entity(entity).try_insert(RigidBody);
    }
    for entity in &kinematic {
        commands.entity(entity).try_insert(Kinematic);
    }
    for (entity, &hinge) in &hinges {
        commands.entity(entity).try_insert(hinge);
    }
    for (entity, &steering) in &steered {
        commands.entity(entity).try_insert(steering);
    }
}
