//! The plugin and its schedule.

use bevy::{
    ecs::schedule::{InternedScheduleLabel, ScheduleLabel},
    prelude::*,
};

use crate::{body, diagnostics::StageTimer, forces, mass, prelude::*, step, tick};

/// Steps every body once each time its schedule runs, by that schedule's `Time::delta`.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// # fn steer() {}
/// App::new()
///     .add_plugins((MinimalPlugins, TumblePlugin::default()))
///     .add_systems(FixedUpdate, steer.before(TumbleSystems));
/// ```
#[derive(Clone, Debug)]
pub struct TumblePlugin {
    schedule: InternedScheduleLabel,
    #[cfg(feature = "interpolation")]
    interpolate_all: bool,
}

impl TumblePlugin {
    /// Runs in `schedule` instead of `FixedUpdate`.
    #[must_use]
    pub fn new(schedule: impl ScheduleLabel) -> Self {
        Self {
            schedule: schedule.intern(),
            #[cfg(feature = "interpolation")]
            interpolate_all: false,
        }
    }

    /// Shows every body as if it were [`Interpolated`]. The schedule must be one of Bevy's fixed ones.
    ///
    /// If another plugin brings `bevy_transform_interpolation`, as Avian does, add that one first.
    #[cfg(feature = "interpolation")]
    #[must_use]
    pub fn with_interpolation(self) -> Self {
        Self { interpolate_all: true, ..self }
    }
}

impl Default for TumblePlugin {
    fn default() -> Self {
        Self::new(FixedUpdate)
    }
}

/// The whole of a tick. Write inputs before it, and read results after it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TumbleSystems;

/// The stages inside [`TumbleSystems`], in order. A system between them sees this tick's masses.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TumbleStage {
    /// Works out the mass and the colliders of each body whose parts have changed.
    Mass,
    /// Applies writes and pushes, solves contacts, advances the bodies and writes the outputs.
    Step,
}

impl Plugin for TumblePlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Time>()
            .init_resource::<StageTimer>()
            .add_plugins((
                register_types,
                body::edits::plugin,
                mass::schedule::plugin,
                forces::plugin::plugin,
                step::plugin::plugin,
                tick::plugin,
                step::animated::plugin,
            ))
            .configure_sets(
                self.schedule,
                (TumbleStage::Mass, TumbleStage::Step).chain().in_set(TumbleSystems),
            )
            .add_systems(self.schedule, mass::schedule::update_masses.in_set(TumbleStage::Mass))
            .add_systems(self.schedule, tick::step_bodies.in_set(TumbleStage::Step))
            .add_systems(
                self.schedule,
                step::clock::notice_skipped_tick.after(TumbleSystems).ambiguous_with_all(),
            );
        #[cfg(any(feature = "contacts", feature = "joints"))]
        app.add_plugins(body::numbering::plugin);
        #[cfg(feature = "fluids")]
        app.add_plugins(crate::fluids::plugin::plugin);
        #[cfg(feature = "joints")]
        app.add_plugins(crate::joints::plugin::plugin);
        #[cfg(feature = "contacts")]
        app.add_plugins((
            crate::collision::plugin::plugin,
            crate::sync::plugin::plugin,
            crate::query::sync::plugin,
            crate::character::plugin::plugin,
        ));
        #[cfg(feature = "interpolation")]
        crate::view::interpolation::build(app, self.interpolate_all);
    }

    #[cfg(feature = "interpolation")]
    fn finish(&self, app: &mut App) {
        crate::view::interpolation::add_missing_plugins(app);
    }
}

/// A game need not have Bevy's automatic registration switched on.
fn register_types(app: &mut App) {
    app.register_type::<(Transform, ChildOf, Children)>()
        .register_type::<(AngularMomentum, AngularVelocity, PendingAngularVelocity, LinearVelocity)>()
        .register_type::<(InverseInertiaLocal, InverseInertiaWorld, Static, Kinematic, Fault, SpinStamp)>()
        .register_type::<(RigidBody, Shape, Hollow, Mass, Density, TotalMass, InertiaScale)>()
        .register_type::<(ComputedMass, PartOf, Gravity, GravityScale, QueuedPushes)>()
        .register_type::<(Torque, LocalTorque, Force, LocalForce, AngularDamping, LinearDamping)>()
        .register_type::<(Pivot, Hinge, HingeAngle, HingeRate, MountAnchor, LockedAxes, Planar)>()
        .register_type::<(Steering, SteeringMemory, SpawnOrder, PointGravity, Draining, Grab)>()
        .register_type::<(WorldPosition, Interpolated, BodyGizmos, Inspected)>();
    #[cfg(not(feature = "interpolation"))]
    crate::view::saved_easing::register_stand_ins(
        &mut app.world().resource::<AppTypeRegistry>().write(),
    );
    #[cfg(feature = "mesh")]
    app.register_type::<(ShapeFromMesh, MeshFit, FillHoles, WaitingForAssets)>();
}
