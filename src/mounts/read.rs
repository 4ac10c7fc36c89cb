//! A body's components, read into the state that a tick starts from.

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    math::{DMat3, DVec3},
    prelude::*,
};

use super::{
    hinge::{Hinge, HingeAngle, HingeRate},
    locks::{LockedAxes, Planar},
    pivot::Pivot,
};
use crate::{
    body::{
        Fault, Flaw, Input, InverseInertiaLocal, Kinematic, LinearVelocity, MountAnchor, Static,
        blocker::{Blocker, MassBlocked},
        cells::Cells,
        changes::{StageTicks, TickRange},
        fault::{finite, usable_rotation},
        inherited::Inherited,
        jointed::Jointed,
        poses::LocalPoses,
        state::{BodyState, BodyType},
        writes::AngularComponents,
    },
    mass::{ComputedMass, RigidBody},
    math::{
        MassProperties,
        geometry::pose::{Pose, unit},
        motion::rigid::RigidState,
        rotation::{freedom::RotationFreedom, precise_step::SpinState},
    },
};

/// The share by which working out ω from L in `f32` may miss.
const SPIN_ROUNDING: f64 = 16.0 * f32::EPSILON as f64;

/// All of a body's state but its `Transform`, which its descendants need to read too.
#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct BodyComponents {
    pub angular: AngularComponents,
    pub linear: Option<Mut<'static, LinearVelocity>>,
    pub inertia: &'static InverseInertiaLocal,
    pub anchor: Option<Mut<'static, MountAnchor>>,
    pub readings: Option<(Mut<'static, HingeAngle>, Mut<'static, HingeRate>)>,
    pub hinge: Option<&'static Hinge>,
    pivot: Option<&'static Pivot>,
    locks: Option<&'static LockedAxes>,
    pub planar: Has<Planar>,
    mass: Option<&'static ComputedMass>,
    mass_blocked: Option<&'static MassBlocked>,
    pub parent: Option<&'static ChildOf>,
    is_rigid: Has<RigidBody>,
    is_kinematic: Has<Kinematic>,
    is_static: Has<Static>,
    is_jointed: Has<Jointed>,
}

impl BodyComponentsReadOnlyItem<'_, '_> {
    pub fn body_type(&self) -> BodyType {
        match (self.is_static, self.is_kinematic) {
            (true, _) => BodyType::Static,
            (_, true) => BodyType::Kinematic,
            _ => BodyType::Dynamic,
        }
    }

    /// Whether its components say that it is not moving. A write that changes nothing, such as a velocity
    /// along a locked axis, stays in them until the body is stepped.
    #[cfg(feature = "contacts")]
    pub fn shows_rest(&self) -> bool {
        let hinge_is_settled = match (&self.readings, &self.anchor) {
            (Some((angle, rate)), Some(anchor)) => angle.0 == anchor.angle() && rate.0 == 0.0,
            _ => true,
        };
        hinge_is_settled
            && self.angular.momentum.0 == Vec3::ZERO
            && self.angular.velocity.0 == Vec3::ZERO
            && self.linear.is_none_or(|linear| !self.is_rigid || linear.0 == Vec3::ZERO)
    }

    pub fn is_carried(&self) -> bool {
        let is_mounted = self.hinge.is_some() || self.pivot.is_some();
        is_mounted || !self.is_jointed || self.body_type() != BodyType::Dynamic
    }

    /// That of its `transform`, in `f64`.
    pub fn translation(&self, transform: &Transform) -> DVec3 {
        self.angular.stamp.precise(transform.translation)
    }

    fn is_free(&self) -> bool {
        let held =
            self.hinge.is_some() || self.pivot.is_some() || self.locks.is_some() || self.planar;
        self.body_type() == BodyType::Dynamic && !held
    }

    pub fn state(
        &self,
        transform: &Transform,
        parent: Pose,
        since: TickRange,
    ) -> Result<BodyState, Blocker> {
        let (body_type, properties) = (self.body_type(), self.properties()?);
        let translates = self.is_rigid || self.is_kinematic;
        let mut velocity = self.linear.filter(|_| translates).map_or(Vec3::ZERO, |linear| linear.0);
        let (mut momentum, mut written) =
            (self.angular.momentum.0, self.angular.written_velocity(since));
        match body_type {
            BodyType::Dynamic => {}
            BodyType::Kinematic => momentum = written.take().unwrap_or(self.angular.velocity.0),
            BodyType::Static => (velocity, momentum, written) = (Vec3::ZERO, Vec3::ZERO, None),
        }
        usable_rotation(transform.rotation, Input::Rotation)?;
        self.inertia.check()?;
        let spin_input = if written.is_none() && body_type == BodyType::Dynamic {
            Input::AngularMomentum
        } else {
            Input::AngularVelocity
        };
        finite(written.unwrap_or(momentum), spin_input)?;
        finite(velocity, Input::LinearVelocity)?;

        let rotation = parent.child_rotation(unit(transform.rotation.as_dquat()));
        let origin = parent.affine.transform_point3(self.translation(transform));
        let locks = self.locks.copied().unwrap_or_default();
        let locks = if self.planar { locks.with_planar() } else { locks };
        let free_axes =
            DVec3::from(locks.translation.map(|locked| f64::from(translates && !locked)));
        let mass = if body_type == BodyType::Dynamic { properties.mass } else { 0.0 };
        let position = origin + rotation * properties.center;
        let spin = SpinState { rotation, momentum: momentum.as_dvec3() };
        let mut state = BodyState {
            is_free: self.is_free(),
            is_carried: self.is_carried(),
            rigid: RigidState {
                position,
                velocity: self.angular.stamp.precise_velocity(velocity),
                ..RigidState::turning(spin, RotationFreedom::NONE)
            },
            body_type,
            mass,
            center: properties.center,
            local_pivot: properties.center,
            free_axes,
            anchor: None,
            drive: None,
            parent,
            start_position: position,
            start_rotation: rotation,
        };
        if translates || self.hinge.is_some() || self.pivot.is_some() {
            finite(transform.translation, Input::Translation)?;
        }
        if body_type != BodyType::Static {
            self.mount(&mut state, transform, momentum)?;
            self.restrict(&mut state, &properties, locks, written)?;
        }
        Ok(state)
    }

    fn properties(&self) -> Result<MassProperties, Blocker> {
        match (self.mass_blocked, self.body_type()) {
            (None, BodyType::Dynamic)
                if self.is_rigid && self.mass.is_none_or(|it| it.mass <= 0.0) =>
            {
                Err(Blocker::Waiting)
            }
            (None, _) => {
                Ok(self.mass.filter(|_| self.is_rigid).map_or(MassProperties::ZERO, |mass| **mass))
            }
            (Some(_), BodyType::Static)
            | (
                Some(MassBlocked(Blocker::Fault(Fault::NoMass | Fault::Part(_, Flaw::Endless)))),
                BodyType::Kinematic,
            ) => Ok(MassProperties::ZERO),
            (Some(MassBlocked(blocker)), _) => Err(blocker.clone()),
        }
    }

    /// Moves the pivot to the mount, and converts L if the mount has come, gone or changed.
    fn mount(
        &self,
        state: &mut BodyState,
        transform: &Transform,
        stored: Vec3,
    ) -> Result<(), Fault> {
        let (old, parent) =
            (self.anchor.as_deref().filter(|old| old.is_sound()), self.parent.map(ChildOf::parent));
        state.drive = self
            .hinge
            .map(|hinge| hinge.drive(state.body_type == BodyType::Dynamic, |_| Input::Hinge))
            .transpose()?;
        let mount = self
            .hinge
            .map(|hinge| (hinge.point, *hinge.axis))
            .or(self.pivot.map(|pivot| (pivot.0, Vec3::ZERO)));
        let mount = mount.map(|(point, axis)| {
            (if self.is_rigid || self.is_kinematic { point } else { Vec3::ZERO }, axis)
        });
        let is_same_mount = old.is_some_and(|old| mount == Some((old.point, old.axis)));
        let unwritten = old.filter(|old| old.momentum == stored);
        let rigid = &mut state.rigid;
        if let Some(old) = unwritten {
            if !is_same_mount {
                rigid.spin.momentum -= old.orbital;
            }
            if old.parent == parent && old.parent_rotation != state.parent.rotation {
                rigid.spin.momentum =
                    state.parent.rotation * (old.parent_rotation.conjugate() * rigid.spin.momentum);
            }
        }
        let Some((point, axis)) = mount else { return Ok(()) };
        finite(point, Input::Pivot)?;
        finite(transform.scale, Input::Scale)?;

        let anchor =
            MountAnchor::renew(old, parent, transform, self.translation(transform), point, axis);
        state.local_pivot = anchor.arm() * state.parent.scale;
        if !is_same_mount {
            let arm = rigid.spin.rotation * (state.center - state.local_pivot);
            rigid.spin.momentum += arm.cross(rigid.velocity * state.mass);
        }
        rigid.position = state.parent.affine.transform_point3(anchor.position);
        state.start_position = rigid.position;
        if let (Some(drive), Some((angle, _))) = (state.drive, &self.readings) {
            finite(Vec3::splat(angle.0), Input::HingeAngle)?;
            let angle = if angle.0 == anchor.angle() { anchor.angle } else { angle.0.into() };
            rigid.angle = angle.clamp(drive.limits[0], drive.limits[1]);
            rigid.spin.rotation = state.parent.child_rotation(anchor.rotation_at(rigid.angle));
            if is_same_mount && unwritten.is_some() {
                rigid.spin.momentum = hinge_axis(&anchor, &state.parent) * anchor.axial;
            }
        }
        (state.anchor, state.free_axes) = (Some(anchor), DVec3::ZERO);
        Ok(())
    }

    /// Gives the body the inertia that its mount and locks leave it, and only the motion they allow.
    fn restrict(
        &self,
        state: &mut BodyState,
        properties: &MassProperties,
        locks: LockedAxes,
        written: Option<Vec3>,
    ) -> Result<(), Fault> {
        let BodyState { rigid, body_type, local_pivot, .. } = state;
        let rotation = rigid.spin.rotation;
        let tensor = || match (*body_type, self.is_rigid) {
            (BodyType::Dynamic, true) => properties.precise_tensor_about(*local_pivot),
            (BodyType::Dynamic, false) => self.inertia.tensor(),
            _ => DMat3::IDENTITY,
        };
        let locked = DVec3::from(locks.rotation.map(f64::from));
        rigid.freedom =
            match (state.anchor.filter(|_| state.drive.is_some()), locked.element_sum() as u8) {
                (Some(anchor), _) => {
                    RotationFreedom::about(hinge_axis(&anchor, &state.parent), tensor(), rotation)
                }
                (None, 0)
                    if *body_type == BodyType::Dynamic && *local_pivot == properties.center =>
                {
                    RotationFreedom::ThreeAxes(self.inertia.precise())
                }
                (None, 0) => RotationFreedom::free(tensor()),
                (None, 1) => RotationFreedom::TwoAxes { locked, tensor: tensor() },
                (None, 2) => RotationFreedom::about(1.0 - locked, tensor(), rotation),
                (None, _) => RotationFreedom::NONE,
            };

        let written = written.filter(|&velocity| !self.has_velocity(rigid, velocity.as_dvec3()));
        if let Some(velocity) = written {
            rigid.spin.momentum = rigid.freedom.momentum(rotation, velocity.as_dvec3());
        } else if !matches!(rigid.freedom, RotationFreedom::ThreeAxes(_)) {
            rigid.spin.momentum = rigid.freedom.allowed(rotation, rigid.spin.momentum);
        }
        if let (Some(anchor), Some((_, rate)), RotationFreedom::OneAxis { axis, .. }) =
            (state.anchor, &self.readings, rigid.freedom)
            && state.drive.is_some()
            && rate.0 != anchor.rate
        {
            finite(Vec3::splat(rate.0), Input::HingeRate)?;
            rigid.spin.momentum = rigid.freedom.momentum(rotation, axis * f64::from(rate.0));
        }
        rigid.velocity =
            DVec3::select(state.free_axes.cmpeq(DVec3::ZERO), DVec3::ZERO, rigid.velocity);
        rigid.inverse_mass =
            if state.mass > 0.0 { state.free_axes / state.mass } else { DVec3::ZERO };
        Ok(())
    }

    /// Whether its L already gives that angular `velocity`, but for rounding. Writing it then leaves the bits of L alone, so a
    /// snapshot may be restored with `set_if_neq`.
    fn has_velocity(&self, rigid: &RigidState, velocity: DVec3) -> bool {
        let inverse_moments = self.inertia.inverse_moments().as_dvec3();
        let principal_axes = rigid.spin.rotation * self.inertia.frame().as_dquat();
        let error = principal_axes.conjugate() * (velocity - rigid.angular_velocity());
        let scale = velocity.length() + inverse_moments * rigid.spin.momentum.length();
        // A write also drops what L has along a dead axis.
        inverse_moments.min_element() > 0.0 && error.abs().cmple(scale * SPIN_ROUNDING).all()
    }
}

pub(super) fn hinge_axis(anchor: &MountAnchor, parent: &Pose) -> DVec3 {
    parent.rotation * parent.mirror_axis(anchor.rest * anchor.scaled_axis())
}

/// Reads bodies as they stand.
#[derive(SystemParam)]
pub(crate) struct BodyReader<'w, 's> {
    pub bodies: Query<'w, 's, BodyComponentsReadOnly>,
    pub transforms: Query<'w, 's, &'static Transform>,
    pub local_poses: LocalPoses<'w, 's>,
    pub parents: Query<'w, 's, &'static ChildOf>,
    pub cells: Cells<'w, 's>,
    pub stage_ticks: StageTicks<'w>,
    poses: Local<'s, Inherited<Pose>>,
}

impl BodyReader<'_, '_> {
    /// Call it whenever a `Transform` may have changed since the last pose was asked for.
    pub fn clear_pose_cache(&mut self) {
        self.poses.clear();
    }

    pub fn parent_pose(&mut self, entity: Entity) -> Result<Pose, Fault> {
        self.poses.parent_pose(entity, (&self.parents, &self.cells), |ancestor| {
            self.local_poses.of(ancestor)
        })
    }

    pub fn pose_for_children(&mut self, entity: Entity) -> Result<Pose, Fault> {
        self.poses.pose_for_children(entity, (&self.parents, &self.cells), |ancestor| {
            self.local_poses.of(ancestor)
        })
    }

    /// The body as its components stand.
    pub fn read(&mut self, entity: Entity) -> Result<BodyState, Blocker> {
        let parent = self.parent_pose(entity)?;
        self.read_under(entity, parent)
    }

    /// The body as its components stand, under a parent with the given world pose.
    pub fn read_under(&self, entity: Entity, parent: Pose) -> Result<BodyState, Blocker> {
        let (Ok(body), Ok(transform)) = (self.bodies.get(entity), self.transforms.get(entity))
        else {
            return Err(Blocker::Waiting);
        };
        body.state(transform, parent, self.stage_ticks.since_step())
    }

    /// `None` if the entity is gone or has no usable pose.
    pub fn pose(&mut self, entity: Entity) -> Option<Pose> {
        let pose = self.parent_pose(entity).ok()?.then(&self.local_poses.of(entity)?);
        pose.affine.is_finite().then_some(pose)
    }
}
