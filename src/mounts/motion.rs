//! A body's components, read into the state that a tick starts from.

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    math::{DMat3, DQuat, DVec3},
    prelude::*,
};

use super::{
    anchor::MountAnchor,
    hinge::{Hinge, HingeAngle, HingeRate},
    locks::{LockedAxes, Planar},
    pivot::Pivot,
};
use crate::{
    body::{
        Fault, Flaw, Input, InverseInertiaLocal, Kinematic, LinearVelocity, Static,
        ancestry::Ancestry,
        changes::{Marks, Since},
        fault::{finite, usable_rotation},
        hold::{Hold, Unweighed},
        writes::AngularState,
    },
    mass::{ComputedMass, RigidBody},
    math::{
        MassProperties,
        geometry::pose::{Pose, unit},
        motion::{hinge_drive::Drive, rigid::Rigid},
        rotation::{freedom::Freedom, precise_step::Spin},
    },
};

/// All of a body's state but its `Transform`, which its descendants need to read too.
#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Body {
    pub angular: AngularState,
    pub linear: Option<Mut<'static, LinearVelocity>>,
    pub inertia: &'static InverseInertiaLocal,
    pub anchor: Option<Mut<'static, MountAnchor>>,
    pub readings: Option<(Mut<'static, HingeAngle>, Mut<'static, HingeRate>)>,
    pub hinge: Option<&'static Hinge>,
    pivot: Option<&'static Pivot>,
    locks: Option<&'static LockedAxes>,
    pub planar: Has<Planar>,
    mass: Option<&'static ComputedMass>,
    unweighed: Option<&'static Unweighed>,
    parent: Option<&'static ChildOf>,
    is_rigid: Has<RigidBody>,
    is_kinematic: Has<Kinematic>,
    is_static: Has<Static>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Dynamic,
    /// Its `Rigid` has a unit tensor, so that its momentum is its angular velocity.
    Kinematic,
    Static,
}

/// A body with its mount and its written velocity applied.
#[derive(Clone, Copy)]
pub(crate) struct Motion {
    /// Whether it has no parent and nothing holds it.
    pub is_plain: bool,
    pub rigid: Rigid,
    pub role: Role,
    /// Zero unless it is a dynamic `RigidBody`.
    pub mass: f64,
    /// The centre of mass and the reference point, in the frame of `ComputedMass`.
    pub center: DVec3,
    pub point: DVec3,
    /// One along each world axis that it may move along, and zero along the rest.
    pub free_axes: DVec3,
    pub anchor: Option<MountAnchor>,
    pub drive: Option<Drive>,
    pub parent: Pose,
    /// The reference point and the rotation that the `Transform` stands for.
    pub start: (DVec3, DQuat),
}

impl BodyReadOnlyItem<'_, '_> {
    pub fn role(&self) -> Role {
        match (self.is_static, self.is_kinematic) {
            (true, _) => Role::Static,
            (_, true) => Role::Kinematic,
            _ => Role::Dynamic,
        }
    }

    fn is_plain(&self) -> bool {
        let held =
            self.hinge.is_some() || self.pivot.is_some() || self.locks.is_some() || self.planar;
        self.role() == Role::Dynamic && self.parent.is_none() && !held
    }

    pub fn motion(
        &self,
        transform: &Transform,
        parent: Pose,
        since: Since,
    ) -> Result<Motion, Hold> {
        let (role, properties) = (self.role(), self.properties()?);
        let translates = self.is_rigid || self.is_kinematic;
        let mut velocity = self.linear.filter(|_| translates).map_or(Vec3::ZERO, |linear| linear.0);
        let (mut momentum, mut written) =
            (self.angular.momentum.0, self.angular.written_velocity(since));
        match role {
            Role::Dynamic => {}
            Role::Kinematic => momentum = written.take().unwrap_or(self.angular.velocity.0),
            Role::Static => (velocity, momentum, written) = (Vec3::ZERO, Vec3::ZERO, None),
        }
        usable_rotation(transform.rotation, Input::Rotation)?;
        self.inertia.check()?;
        let spin_input = if written.is_none() && role == Role::Dynamic {
            Input::AngularMomentum
        } else {
            Input::AngularVelocity
        };
        finite(written.unwrap_or(momentum), spin_input)?;
        finite(velocity, Input::LinearVelocity)?;

        let rotation = parent.child_rotation(unit(transform.rotation.as_dquat()));
        let origin = parent.affine.transform_point3(transform.translation.as_dvec3());
        let locks = self.locks.copied().unwrap_or_default();
        let locks = if self.planar { locks.with_planar() } else { locks };
        let free_axes =
            DVec3::from(locks.translation.map(|locked| f64::from(translates && !locked)));
        let mass = if role == Role::Dynamic { properties.mass } else { 0.0 };
        let position = origin + rotation * properties.center;
        let spin = Spin { rotation, momentum: momentum.as_dvec3() };
        let mut motion = Motion {
            is_plain: self.is_plain(),
            rigid: Rigid {
                position,
                velocity: velocity.as_dvec3(),
                ..Rigid::turning(spin, Freedom::NONE)
            },
            role,
            mass,
            center: properties.center,
            point: properties.center,
            free_axes,
            anchor: None,
            drive: None,
            parent,
            start: (position, rotation),
        };
        if translates || self.hinge.is_some() || self.pivot.is_some() {
            finite(transform.translation, Input::Translation)?;
        }
        if role != Role::Static {
            self.mount(&mut motion, transform, momentum)?;
            self.restrict(&mut motion, &properties, locks, written)?;
        }
        Ok(motion)
    }

    fn properties(&self) -> Result<MassProperties, Hold> {
        match (self.unweighed, self.role()) {
            (None, Role::Dynamic) if self.is_rigid && self.mass.is_none_or(|it| it.mass <= 0.0) => {
                Err(Hold::Waiting)
            }
            (None, _) => {
                Ok(self.mass.filter(|_| self.is_rigid).map_or(MassProperties::ZERO, |mass| **mass))
            }
            (Some(_), Role::Static)
            | (
                Some(Unweighed(Hold::Fault(Fault::NoMass | Fault::Part(_, Flaw::Endless)))),
                Role::Kinematic,
            ) => Ok(MassProperties::ZERO),
            (Some(Unweighed(hold)), _) => Err(hold.clone()),
        }
    }

    /// Moves the reference point to the mount, and converts L if the mount has come, gone or changed.
    fn mount(&self, motion: &mut Motion, transform: &Transform, stored: Vec3) -> Result<(), Fault> {
        let (old, parent) =
            (self.anchor.as_deref().filter(|old| old.is_sound()), self.parent.map(ChildOf::parent));
        motion.drive =
            self.hinge.map(|hinge| hinge.drive(motion.role == Role::Dynamic)).transpose()?;
        let mount = self
            .hinge
            .map(|hinge| (hinge.point, *hinge.axis))
            .or(self.pivot.map(|pivot| (pivot.0, Vec3::ZERO)));
        let mount = mount.map(|(point, axis)| {
            (if self.is_rigid || self.is_kinematic { point } else { Vec3::ZERO }, axis)
        });
        let kept = old.is_some_and(|old| mount == Some((old.point, old.axis)));
        let unwritten = old.filter(|old| old.momentum == stored);
        let rigid = &mut motion.rigid;
        if let Some(old) = unwritten {
            if !kept {
                rigid.spin.momentum -= old.orbital;
            }
            if old.parent == parent && old.parent_rotation != motion.parent.rotation {
                rigid.spin.momentum = motion.parent.rotation
                    * (old.parent_rotation.conjugate() * rigid.spin.momentum);
            }
        }
        let Some((point, axis)) = mount else { return Ok(()) };
        finite(point, Input::Pivot)?;
        finite(transform.scale, Input::Scale)?;

        let anchor = MountAnchor::renew(old, parent, transform, point, axis);
        motion.point = anchor.arm() * motion.parent.scale;
        if !kept {
            let arm = rigid.spin.rotation * (motion.center - motion.point);
            rigid.spin.momentum += arm.cross(rigid.velocity * motion.mass);
        }
        rigid.position = motion.parent.affine.transform_point3(anchor.position);
        motion.start.0 = rigid.position;
        if let (Some(drive), Some((angle, _))) = (motion.drive, &self.readings) {
            finite(Vec3::splat(angle.0), Input::HingeAngle)?;
            let angle = if angle.0 == anchor.angle() { anchor.angle } else { angle.0.into() };
            rigid.angle = angle.clamp(drive.limits[0], drive.limits[1]);
            rigid.spin.rotation = motion.parent.child_rotation(anchor.rotation_at(rigid.angle));
            if kept && unwritten.is_some() {
                rigid.spin.momentum = hinge_axis(&anchor, &motion.parent) * anchor.axial;
            }
        }
        (motion.anchor, motion.free_axes) = (Some(anchor), DVec3::ZERO);
        Ok(())
    }

    /// Gives the body the inertia that its mount and locks leave it, and only the motion they allow.
    fn restrict(
        &self,
        motion: &mut Motion,
        properties: &MassProperties,
        locks: LockedAxes,
        written: Option<Vec3>,
    ) -> Result<(), Fault> {
        let Motion { rigid, role, point, .. } = motion;
        let rotation = rigid.spin.rotation;
        let tensor = || match (*role, self.is_rigid) {
            (Role::Dynamic, true) => properties.precise_tensor_about(*point),
            (Role::Dynamic, false) => self.inertia.tensor(),
            _ => DMat3::IDENTITY,
        };
        let locked = DVec3::from(locks.rotation.map(f64::from));
        rigid.freedom =
            match (motion.anchor.filter(|_| motion.drive.is_some()), locked.element_sum() as u8) {
                (Some(anchor), _) => {
                    Freedom::about(hinge_axis(&anchor, &motion.parent), tensor(), rotation)
                }
                (None, 0) if *role == Role::Dynamic && *point == properties.center => {
                    Freedom::Free(self.inertia.precise())
                }
                (None, 0) => Freedom::free(tensor()),
                (None, 1) => Freedom::Across { locked, tensor: tensor() },
                (None, 2) => Freedom::about(1.0 - locked, tensor(), rotation),
                (None, _) => Freedom::NONE,
            };

        if let Some(velocity) = written {
            rigid.spin.momentum = rigid.freedom.momentum(rotation, velocity.as_dvec3());
        } else if !matches!(rigid.freedom, Freedom::Free(_)) {
            rigid.spin.momentum = rigid.freedom.allowed(rotation, rigid.spin.momentum);
        }
        if let (Some(anchor), Some((_, rate)), Freedom::About { axis, .. }) =
            (motion.anchor, &self.readings, rigid.freedom)
            && motion.drive.is_some()
            && rate.0 != anchor.rate
        {
            finite(Vec3::splat(rate.0), Input::HingeRate)?;
            rigid.spin.momentum = rigid.freedom.momentum(rotation, axis * f64::from(rate.0));
        }
        rigid.velocity =
            DVec3::select(motion.free_axes.cmpeq(DVec3::ZERO), DVec3::ZERO, rigid.velocity);
        rigid.inverse_mass =
            if motion.mass > 0.0 { motion.free_axes / motion.mass } else { DVec3::ZERO };
        Ok(())
    }
}

pub(super) fn hinge_axis(anchor: &MountAnchor, parent: &Pose) -> DVec3 {
    parent.rotation * parent.mirror_axis(anchor.rest * anchor.scaled_axis())
}

impl Motion {
    /// The centre of mass, in the world.
    pub fn world_center(&self) -> DVec3 {
        self.rigid.position + self.rigid.spin.rotation * (self.center - self.point)
    }

    /// The tensor that takes an angular impulse to a change of ω.
    pub fn mobility(&self) -> DMat3 {
        match self.role {
            Role::Dynamic => self.rigid.freedom.inverse_tensor(self.rigid.spin.rotation),
            _ => DMat3::ZERO,
        }
    }
}

/// Reads bodies as they stand.
#[derive(SystemParam)]
pub(crate) struct Motions<'w, 's> {
    pub bodies: Query<'w, 's, BodyReadOnly>,
    pub transforms: Query<'w, 's, &'static Transform>,
    pub parents: Query<'w, 's, &'static ChildOf>,
    pub marks: Marks<'w>,
    poses: Local<'s, Ancestry<Pose>>,
}

impl Motions<'_, '_> {
    /// Call it whenever a `Transform` may have changed since the last pose was asked for.
    pub fn forget_poses(&mut self) {
        self.poses.clear();
    }

    pub fn parent_pose(&mut self, entity: Entity) -> Result<Pose, Fault> {
        self.poses.parent_pose(entity, &self.parents, |ancestor| {
            self.transforms.get(ancestor).ok().copied()
        })
    }

    /// The body as its components stand.
    pub fn read(&mut self, entity: Entity) -> Result<Motion, Hold> {
        let parent = self.parent_pose(entity)?;
        let (Ok(body), Ok(transform)) = (self.bodies.get(entity), self.transforms.get(entity))
        else {
            return Err(Hold::Waiting);
        };
        body.motion(transform, parent, self.marks.since_step())
    }

    /// `None` if the entity is gone or has no usable pose.
    pub fn pose(&mut self, entity: Entity) -> Option<Pose> {
        let pose =
            self.parent_pose(entity).ok()?.then(&Pose::new(self.transforms.get(entity).ok()?));
        pose.affine.is_finite().then_some(pose)
    }
}
