//! Joining two bodies into one, and shedding a part as a body.

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};
use thiserror::Error;

use super::{param::Forces, queue::QueuedPushes};
use crate::{
    body::{
        AngularMomentum, AngularVelocity, Fault, InverseInertiaLocal, InverseInertiaWorld,
        Kinematic, LinearVelocity, MountAnchor, PendingAngularVelocity, Sleeping, Static,
        inherited::Inherited,
        labels::EntityLabel,
        state::{BodyState, BodyType},
    },
    mass::{
        ComputedMass, Density, PartOf, RigidBody, Shape, TotalMass,
        parts::{PackedMass, PartOwner},
        schedule::update_masses,
        weigh::InertiaFromParts,
    },
    math::{geometry::pose::Pose, rotation::precise_step::SpinState},
    mounts::{Hinge, HingeAngle, HingeRate, Pivot, Planar},
};

/// A body whose mass is within this share of what it should be differs only by the rounding of the
/// `f32` transforms of its parts.
const MASS_TOLERANCE: f64 = 1e-5;

/// [`attach`] and [`detach`] as commands. If one cannot be done, it changes nothing and warns.
///
/// Like any command they take effect after the system. So to push a shed part away, use a later system:
/// until then a push on it is a push on the body that it is leaving.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn swap_cargo(commands: &mut Commands, ship: Entity, empty: Entity, full: Entity) {
///     commands.entity(empty).detach();
///     commands.entity(ship).attach(full);
/// }
/// ```
pub trait Docking {
    /// Makes the body `module` a part of this one. See [`attach`].
    fn attach(&mut self, module: Entity) -> &mut Self;

    /// Makes this part a body of its own. See [`detach`].
    fn detach(&mut self) -> &mut Self;
}

impl Docking for EntityCommands<'_> {
    fn attach(&mut self, module: Entity) -> &mut Self {
        let host = self.id();
        self.commands().queue(move |world: &mut World| {
            if let Err(error) = attach(world, host, module) {
                warn!(
                    "Cannot attach {} to {host}: {error}",
                    EntityLabel(module, world.get(module))
                );
            }
        });
        self
    }

    fn detach(&mut self) -> &mut Self {
        let part = self.id();
        self.commands().queue(move |world: &mut World| {
            if let Err(error) = detach(world, part) {
                warn!("Cannot detach {}: {error}", EntityLabel(part, world.get(part)));
            }
        });
        self
    }
}

/// Why [`attach`] or [`detach`] changed nothing.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
#[non_exhaustive]
pub enum DockingError {
    /// The entity is not a [`RigidBody`].
    #[error("{0} is not a RigidBody")]
    NotARigidBody(Entity),
    /// The body's mass or motion is not known.
    #[error("the body {0} has a Fault or is waiting for a mesh")]
    NotReady(Entity),
    /// The module is the host, or one of its ancestors.
    #[error("{0} would be a part of itself")]
    WouldContainItself(Entity),
    /// The entity is not below a [`RigidBody`], or nothing at or below it has mass.
    #[error("{0} is not a part that has mass")]
    NotAPart(Entity),
}

/// Makes the [`RigidBody`] `module` a part of the `RigidBody` `host`, where it is, as in a sticky
/// collision: their mass and their total linear and angular momentum are kept. A host's mount stays,
/// and takes up what it must.
///
/// To keep the mass, it gives the module the [`Density`] that it had, turns a hand-written inertia on
/// either into a [`Shape`], and if need be sets a [`TotalMass`]. The module loses all that only a body
/// has: `RigidBody`, its momentum and velocities, its [`ComputedMass`] and any mount.
///
/// # Errors
///
/// See [`DockingError`].
pub fn attach(world: &mut World, host: Entity, module: Entity) -> Result<(), DockingError> {
    update_masses(world);
    let ((first, host_pose), (second, module_pose)) = (read(world, host)?, read(world, module)?);
    let is_module = |ancestor| (ancestor == module).then_some(());
    if Inherited::default().nearest(host, world, is_module).is_some() {
        return Err(DockingError::WouldContainItself(module));
    }
    let masses = [host, module].map(|body| mass_of(world, body));
    let density = inherited::<Density>(world, module).unwrap_or_default();
    if inherited::<Density>(world, host).unwrap_or_default() != density {
        world.entity_mut(module).insert(density);
    }
    for (body, pose) in [(host, &host_pose), (module, &module_pose)] {
        keep_given_inertia(world, body, pose);
    }
    world
        .entity_mut(module)
        .remove::<BodyOnly>()
        .insert((ChildOf(host), host_pose.local_transform(&module_pose)));
    if let Some(mut total) = world.get_mut::<TotalMass>(host) {
        total.0 = (masses[0] + masses[1]) as f32;
        world.entity_mut(module).insert(TotalMass(masses[1] as f32));
    }
    enforce_mass(world, host, masses[0] + masses[1], (module, masses[1]));

    set_motion(
        world,
        host,
        |joined| {
            let (mut linear, mut angular) = (DVec3::ZERO, DVec3::ZERO);
            for (body, mass) in [(&first, masses[0]), (&second, masses[1])] {
                let momentum = body.rigid.velocity_at(body.world_center()) * mass;
                let own = match body.body_type {
                    BodyType::Dynamic => body.rigid.freedom.whole_momentum(body.rigid.spin),
                    _ => DVec3::ZERO,
                };
                linear += momentum;
                angular += own + (body.rigid.position - joined.rigid.position).cross(momentum);
            }
            NewMotion {
                velocity: linear / joined.mass,
                momentum: joined.rigid.freedom.allowed(joined.rigid.spin.rotation, angular),
            }
        },
        &first,
    );
    world.resource_mut::<QueuedPushes>().0.remove(&module);
    Ok(())
}

/// Makes `part`, with all that is below it, a [`RigidBody`] of its own, beside the one that it leaves.
/// Every point of both keeps the velocity that it had, so neither spins up.
///
/// The part takes along what it inherited, such as its [`Density`] and its collider, and if need be a
/// [`TotalMass`] is set on either.
///
/// # Errors
///
/// See [`DockingError`].
pub fn detach(world: &mut World, part: Entity) -> Result<(), DockingError> {
    update_masses(world);
    let host = world.get::<PartOf>(part).ok_or(DockingError::NotAPart(part))?.body();
    let (before, _) = read(world, host)?;
    let (mut part_mass, mut below) = (0.0, vec![part]);
    while let Some(entity) = below.pop() {
        if let Some(mark) = world.get::<PartOf>(entity).filter(|mark| mark.body() == host) {
            part_mass += mark.mass;
            below.extend(world.get::<Children>(entity).into_iter().flatten());
        }
    }
    if part_mass <= 0.0 {
        return Err(DockingError::NotAPart(part));
    }
    let remaining_mass = (mass_of(world, host) - part_mass).max(0.0);
    // The part's pose in the space of the host's parent, which is about to be its own parent.
    let pose = Inherited::default().resolve(part, world, Pose::IDENTITY, |above, entity| {
        let local = world.get(entity).map_or(Pose::IDENTITY, Pose::new);
        Ok(if entity == host { local } else { above.then(&local) })
    });
    let pose = pose.map_err(|_| DockingError::NotReady(host))?;

    for copy in world.resource::<InheritedComponents>().0.clone() {
        copy(world, part);
    }
    let (parent, planar) =
        (world.get::<ChildOf>(host).cloned(), world.get::<Planar>(host).copied());
    let mut body = world.entity_mut(part);
    body.remove::<ChildOf>().insert((RigidBody, Pose::IDENTITY.local_transform(&pose)));
    if let Some(parent) = parent {
        body.insert(parent);
    }
    if let Some(planar) = planar {
        body.insert(planar);
    }
    if let Some(mut total) = world.get_mut::<TotalMass>(host) {
        total.0 = remaining_mass as f32;
    }
    for (body, mass) in [(part, part_mass), (host, remaining_mass)] {
        enforce_mass(world, body, mass, (body, mass));
        set_motion(
            world,
            body,
            |now| {
                let spin = now
                    .rigid
                    .freedom
                    .momentum(now.rigid.spin.rotation, before.rigid.angular_velocity());
                NewMotion { velocity: before.rigid.velocity_at(now.rigid.position), momentum: spin }
            },
            &before,
        );
    }
    Ok(())
}

/// What a part has no use for.
type BodyOnly = (
    (RigidBody, InverseInertiaLocal, InverseInertiaWorld, InertiaFromParts),
    (ComputedMass, PackedMass, PartOwner),
    (AngularMomentum, AngularVelocity, PendingAngularVelocity, LinearVelocity),
    (Static, Kinematic, Sleeping, Fault, Pivot, Hinge, HingeAngle, HingeRate, MountAnchor),
);

/// For each inherited component, a function that copies it from an ancestor to a part that leaves.
#[derive(Resource, Default)]
pub(crate) struct InheritedComponents(pub Vec<fn(&mut World, Entity)>);

pub(crate) fn copy_inherited<T: Component + Clone>(world: &mut World, part: Entity) {
    if let Some(value) = inherited::<T>(world, part) {
        world.entity_mut(part).insert(value);
    }
}

/// The nearest `T` at or above `entity`.
fn inherited<T: Component + Clone>(world: &World, entity: Entity) -> Option<T> {
    Inherited::default().nearest(entity, world, |entity| world.get::<T>(entity)).cloned()
}

fn read(world: &mut World, body: Entity) -> Result<(BodyState, Pose), DockingError> {
    fn system(In(body): In<Entity>, mut forces: Forces) -> Option<(BodyState, Pose)> {
        let body = forces.get_mut(body).ok()?;
        body.state().zip(body.pose.affine.is_finite().then_some(body.pose))
    }
    world.get::<RigidBody>(body).ok_or(DockingError::NotARigidBody(body))?;
    world.run_system_cached_with(system, body).ok().flatten().ok_or(DockingError::NotReady(body))
}

fn mass_of(world: &World, body: Entity) -> f64 {
    world.get::<ComputedMass>(body).map_or(0.0, |computed| computed.mass)
}

/// A hand-written inertia would be lost once the body is, or has, a part.
fn keep_given_inertia(world: &mut World, body: Entity, pose: &Pose) {
    let mut body = world.entity_mut(body);
    if let (Some(computed), false) =
        (body.get::<ComputedMass>(), body.contains::<InertiaFromParts>())
        && computed.mass > 0.0
    {
        let unscaled = computed.mapped(&DAffine3::from_scale(pose.scale.recip()));
        body.insert(Shape::from(unscaled));
    }
}

/// Weighs `body`, and if it is not `expected`, fixes the mass of the entity that is the cause.
fn enforce_mass(world: &mut World, body: Entity, expected: f64, (cause, mass): (Entity, f64)) {
    update_masses(world);
    if (mass_of(world, body) - expected).abs() > MASS_TOLERANCE * expected {
        world.entity_mut(cause).insert(TotalMass(mass as f32));
        update_masses(world);
    }
}

/// The velocity of a body's pivot, and the angular momentum that its mount allows.
struct NewMotion {
    velocity: DVec3,
    momentum: DVec3,
}

/// Gives `body` the motion that `new_motion` returns for its present state. That includes the impulses
/// that were queued for it. A kinematic body only has its velocity moved to its new centre.
fn set_motion(
    world: &mut World,
    body: Entity,
    new_motion: impl Fn(&BodyState) -> NewMotion,
    before: &BodyState,
) {
    let Ok((state, _)) = read(world, body) else { return };
    if let Some(pushes) = world.resource_mut::<QueuedPushes>().0.get_mut(&body) {
        pushes.impulse = default();
    }
    let (rigid, mut body) = (&state.rigid, world.entity_mut(body));
    let linear = |velocity: DVec3| LinearVelocity((velocity * state.free_axes).as_vec3());
    match state.body_type {
        BodyType::Static => {}
        BodyType::Kinematic => _ = body.insert(linear(before.rigid.velocity_at(rigid.position))),
        BodyType::Dynamic => {
            let NewMotion { velocity, momentum } = new_motion(&state);
            let spin = SpinState { momentum, ..rigid.spin };
            body.insert((
                linear(velocity),
                AngularMomentum(rigid.freedom.whole_momentum(spin).as_vec3()),
                AngularVelocity(rigid.freedom.velocity(spin).as_vec3()),
            ));
        }
    }
}
