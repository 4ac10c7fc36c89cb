//! A body together with everything that acts on it this tick.

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    math::{DMat3, DVec3},
    prelude::*,
};

use super::{
    held::{
        AngularDamping, Force, Gravity, GravityScale, LinearDamping, LocalForce, LocalTorque,
        Torque,
    },
    queue::{Push, QueuedPushes},
    steering::{Steering, SteeringMemory},
    thrusters::Thrusts,
};
use crate::{
    body::{
        Fault, Input,
        fault::{finite, non_negative},
        hold::{Hold, Unshaped},
    },
    mass::weigh::Shifts,
    math::{
        geometry::tensor::{outer, rotation_matrix},
        motion::rigid::Loads,
    },
    mounts::motion::{Motion, Motions, Role},
};

/// A body at the start of a tick, with its queued impulses applied.
#[derive(Clone, Copy)]
pub(crate) struct Loaded {
    pub motion: Motion,
    pub loads: Loads,
    pub steering: Option<SteeringMemory>,
    /// Whether the `f32` step of a free body has all that it needs to know.
    pub is_plain: bool,
    /// Whether the contact solver has already taken `motion` to the end of the tick.
    pub is_solved: bool,
}

/// The bodies that are read before anything moves, so that each sees the others where they start.
#[derive(Resource, Default)]
pub(crate) struct Batch(pub Vec<(Entity, Result<Loaded, Hold>)>);

#[derive(QueryData)]
pub(crate) struct Held {
    force: Option<&'static Force>,
    local_force: Option<&'static LocalForce>,
    torque: Option<&'static Torque>,
    local_torque: Option<&'static LocalTorque>,
    linear_damping: Option<&'static LinearDamping>,
    angular_damping: Option<&'static AngularDamping>,
    gravity_scale: Option<&'static GravityScale>,
    steering: Option<(&'static Steering, &'static SteeringMemory)>,
    unshaped: Option<&'static Unshaped>,
}

#[derive(SystemParam)]
pub(crate) struct Loader<'w, 's> {
    pub motions: Motions<'w, 's>,
    held: Query<'w, 's, Held>,
    gravity: Option<Res<'w, Gravity>>,
    pub queue: Res<'w, QueuedPushes>,
    thrusts: Res<'w, Thrusts>,
    shifts: Res<'w, Shifts>,
    pub time: Res<'w, Time>,
}

impl Loader<'_, '_> {
    /// Whether something outside the body's own components may have changed what acts on it.
    #[cfg(feature = "contacts")]
    pub fn may_be_pushed(&self, entity: Entity) -> bool {
        self.gravity.as_ref().is_none_or(DetectChanges::is_changed)
            || self.queue.0.contains_key(&entity)
            || self.thrusts.0.contains_key(&entity)
    }

    pub fn load(&mut self, entity: Entity) -> Result<Loaded, Hold> {
        let motion = self.motions.read(entity)?;
        let held = self.held.get(entity).map_err(|_| Hold::Waiting)?;
        if let Some(Unshaped(hold)) = held.unshaped {
            return Err(hold.clone());
        }
        let mut loaded = Loaded {
            motion,
            loads: Loads::NONE,
            steering: None,
            is_plain: motion.is_plain,
            is_solved: false,
        };
        if motion.role != Role::Dynamic {
            return Ok(loaded);
        }
        loaded.loads =
            held.loads(&motion, self.gravity.as_ref().map_or(Vec3::ZERO, |gravity| gravity.0))?;

        if let Some(&shift) = self.shifts.0.get(&entity) {
            loaded.motion.rigid.position -= motion.rigid.spin.rotation * shift * motion.free_axes;
            loaded.is_plain = false;
        }
        if let Some(thrust) = self.thrusts.0.get(&entity) {
            let (world, local) = thrust.as_ref().map_err(Clone::clone)?;
            loaded.add(world, local, 1.0);
        }
        let dt = f64::from(self.time.delta_secs());
        if let Some(pushes) = self.queue.0.get(&entity) {
            if !pushes.is_finite() {
                return Err(Fault::Overflow.into());
            }
            pushes.apply_impulses(&mut loaded.motion);
            // A force at a world point keeps its lever arm for the tick. On a fast wheel, a point that
            // turned with the body would average its torque away.
            let at_points = Push { central: DVec3::ZERO, ..pushes.force };
            let torque = at_points.moment(&motion, rotation_matrix(motion.rigid.spin.rotation));
            if dt > 0.0 {
                loaded.add(
                    &Push { central: pushes.force.central, torque, ..default() },
                    &pushes.local_force,
                    dt,
                );
                loaded.loads.force += pushes.force.offset / dt;
            }
        }
        if let Some((&steering, &memory)) = held.steering.filter(|_| dt > 0.0) {
            let target = steering.target().and_then(|target| self.motions.pose(target));
            let memory =
                steering.steer(memory, &loaded, target.map(|pose| pose.affine.translation), dt)?;
            loaded.loads.torque += memory.torque;
            loaded.steering = Some(memory);
        }
        loaded.is_plain &= loaded.loads.leverage == DMat3::ZERO;
        Ok(loaded)
    }
}

impl Loaded {
    /// Adds pushes in the world's axes and in the body's, spread over `time`.
    fn add(&mut self, world: &Push, local: &Push, time: f64) {
        let loads = &mut self.loads;
        loads.force += world.sum() / time;
        loads.torque += world.torque / time;
        loads.leverage += world.leverage(&self.motion) / time;
        loads.local_force += local.sum() / time;
        loads.local_torque += local.moment(&self.motion, DMat3::IDENTITY) / time;
    }
}

impl HeldItem<'_, '_> {
    fn loads(&self, motion: &Motion, gravity: Vec3) -> Result<Loads, Fault> {
        let vector = |value: Option<Vec3>, input| {
            finite(value.unwrap_or_default(), input).map(|()| value.unwrap_or_default().as_dvec3())
        };
        let rate = |value: Option<f32>, input| {
            non_negative(value.unwrap_or_default(), input)
                .map(|()| value.unwrap_or_default().into())
        };
        let mut loads = Loads {
            torque: vector(self.torque.map(|it| it.0), Input::Torque)?,
            local_torque: vector(self.local_torque.map(|it| it.0), Input::LocalTorque)?,
            angular_damping: rate(self.angular_damping.map(|it| it.0), Input::AngularDamping)?,
            ..Loads::NONE
        };
        if motion.mass == 0.0 {
            return Ok(loads);
        }
        let scale = self.gravity_scale.map_or(1.0, |scale| scale.0);
        finite(gravity, Input::Gravity)?;
        finite(Vec3::splat(scale), Input::GravityScale)?;
        let gravity = (gravity * scale).as_dvec3();
        loads.gravity = DVec3::select(motion.free_axes.cmpeq(DVec3::ZERO), DVec3::ZERO, gravity);
        loads.force = vector(self.force.map(|it| it.0), Input::Force)?;
        loads.local_force = vector(self.local_force.map(|it| it.0), Input::LocalForce)?;
        loads.linear_damping = rate(self.linear_damping.map(|it| it.0), Input::LinearDamping)?;
        if motion.center != motion.point {
            let arm = motion.center - motion.point;
            loads.leverage = outer(loads.force + gravity * motion.mass, arm);
            loads.local_torque += arm.cross(loads.local_force);
        }
        Ok(loads)
    }
}
