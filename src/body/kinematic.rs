//! Bodies that a game moves itself.

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};

use super::{
    components::{AngularVelocity, LinearVelocity, Static},
    inertia::InverseInertiaLocal,
};

/// A body that moves with the [`LinearVelocity`] and [`AngularVelocity`] that it is given, and that
/// nothing pushes. It needs no mass.
///
/// Here ω is the state, so it spins without tumbling, and [`AngularMomentum`](crate::AngularMomentum) reads I·ω. It turns about
/// its mount, or else its centre of mass, or else its origin. Once `Kinematic` is removed the body goes
/// on from the motion that it has. [`Static`] overrides it. To animate one, see
/// [`VelocityFromTransform`](crate::VelocityFromTransform).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # let mut world = World::new();
/// let turntable = (Kinematic, AngularVelocity(Vec3::Y * 3.5));
/// # world.spawn(turntable);
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[component(on_remove = restate_velocity)]
#[require(InverseInertiaLocal, LinearVelocity)]
pub struct Kinematic;

/// Makes ω count as written, so that L = I·ω even if the inertia changes at the same time.
fn restate_velocity(mut world: DeferredWorld, context: HookContext) {
    if world.get::<Static>(context.entity).is_none()
        && let Some(mut velocity) = world.get_mut::<AngularVelocity>(context.entity)
    {
        velocity.set_changed();
    }
}
