//! The bodies of one table, as slices that tasks can share.

use bevy::{
    ecs::{
        change_detection::{ContiguousMut, Tick},
        query::QueryData,
    },
    math::DVec3,
    prelude::*,
};

use super::{
    column::{Column, Unmarked},
    parents::ParentFrames,
    rotation::{RotationInputs, RotationState},
    single::FreeBodyInputs,
};
use crate::{
    body::{
        AngularMomentum, AngularVelocity, InverseInertiaLocal, InverseInertiaWorld, LinearVelocity,
        SpinStamp, fluid_push::FluidPush, outputs::BodyOutputs,
    },
    forces::{
        AngularDamping, Force, GravityScale, LinearDamping, LocalForce, LocalTorque, Torque,
        attractors::Attractors, prepared_bodies::PreparedBodies,
    },
    mass::{RigidBody, parts::PackedMass},
    math::motion::{
        attraction::{Attracted, Pull},
        translation::LinearInputs,
    },
    mounts::{Planar, write::StoredBody},
};

/// What the step of a free body reads and writes.
#[derive(QueryData)]
#[query_data(mutable, contiguous(mutable))]
pub(crate) struct FreeBody {
    entity: Entity,
    transform: &'static mut Transform,
    momentum: &'static mut AngularMomentum,
    velocity: &'static mut AngularVelocity,
    inverse_tensor: &'static mut InverseInertiaWorld,
    stamp: &'static mut SpinStamp,
    inertia: Ref<'static, InverseInertiaLocal>,
    torque: Option<&'static Torque>,
    local_torque: Option<&'static LocalTorque>,
    damping: Option<&'static AngularDamping>,
    is_rigid: Has<RigidBody>,
    is_planar: Has<Planar>,
    linear: Option<&'static mut LinearVelocity>,
    mass: Option<&'static PackedMass>,
    gravity_scale: Option<&'static GravityScale>,
    force: Option<&'static Force>,
    local_force: Option<&'static LocalForce>,
    linear_damping: Option<&'static LinearDamping>,
    parent: Option<&'static ChildOf>,
    push: Option<&'static FluidPush>,
}

/// Owns the borrows that a [`TableChunk`] lends from.
pub(super) struct Table<'w> {
    transforms: Unmarked<'w, Transform>,
    momenta: Unmarked<'w, AngularMomentum>,
    velocities: Unmarked<'w, AngularVelocity>,
    inverse_tensors: Unmarked<'w, InverseInertiaWorld>,
    stamps: Unmarked<'w, SpinStamp>,
    linear: Option<Unmarked<'w, LinearVelocity>>,
    inputs: Inputs<'w>,
}

impl<'w> Table<'w> {
    pub fn new(
        item: FreeBodyContiguousItem<'w, '_>,
        (gravity, attractors): (Vec3, &'w Attractors),
        frames: &'w ParentFrames,
        prepared_bodies: &'w PreparedBodies,
    ) -> Self {
        Self {
            linear: item
                .linear
                .filter(|_| item.is_rigid)
                .map(ContiguousMut::bypass_change_detection_split),
            transforms: ContiguousMut::bypass_change_detection_split(item.transform),
            momenta: ContiguousMut::bypass_change_detection_split(item.momentum),
            velocities: ContiguousMut::bypass_change_detection_split(item.velocity),
            inverse_tensors: ContiguousMut::bypass_change_detection_split(item.inverse_tensor),
            stamps: ContiguousMut::bypass_change_detection_split(item.stamp),
            inputs: Inputs {
                entities: item.entity,
                inertia_ticks: item.inertia.changed_ticks_slice(),
                inertias: item.inertia.into_inner(),
                torques: item.torque,
                local_torques: item.local_torque,
                dampings: item.damping,
                is_planar: item.is_planar,
                gravity,
                attractors,
                masses: item.mass.filter(|_| item.is_rigid),
                gravity_scales: item.gravity_scale,
                forces: item.force,
                local_forces: item.local_force,
                linear_dampings: item.linear_damping,
                parents: item.parent,
                fluid_pushes: item.push,
                frames,
                prepared_bodies,
            },
        }
    }

    pub fn len(&self) -> usize {
        self.inputs.entities.len()
    }

    /// The table in chunks of at most `rows`.
    pub fn chunks(&mut self, rows: usize) -> impl Iterator<Item = TableChunk<'_>> {
        let (len, inputs) = (self.len(), self.inputs);
        let mut transforms = Column::new(&mut self.transforms);
        let mut momenta = Column::new(&mut self.momenta);
        let mut velocities = Column::new(&mut self.velocities);
        let mut inverse_tensors = Column::new(&mut self.inverse_tensors);
        let mut stamps = Column::new(&mut self.stamps);
        let mut linear = self.linear.as_mut().map(Column::new);
        (0..len).step_by(rows).map(move |first| {
            let count = rows.min(len - first);
            TableChunk {
                transforms: transforms.split_off(count),
                momenta: momenta.split_off(count),
                velocities: velocities.split_off(count),
                inverse_tensors: inverse_tensors.split_off(count),
                stamps: stamps.split_off(count),
                linear: linear.as_mut().map(|column| column.split_off(count)),
                inputs: inputs.skip(first),
            }
        })
    }
}

/// The columns that are only read. An absent one costs nothing.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub entities: &'a [Entity],
    pub inertias: &'a [InverseInertiaLocal],
    pub inertia_ticks: &'a [Tick],
    pub torques: Option<&'a [Torque]>,
    pub local_torques: Option<&'a [LocalTorque]>,
    pub dampings: Option<&'a [AngularDamping]>,
    pub is_planar: bool,
    pub gravity: Vec3,
    pub attractors: &'a Attractors,
    /// `None` if the bodies only turn.
    pub masses: Option<&'a [PackedMass]>,
    pub gravity_scales: Option<&'a [GravityScale]>,
    pub forces: Option<&'a [Force]>,
    pub local_forces: Option<&'a [LocalForce]>,
    pub linear_dampings: Option<&'a [LinearDamping]>,
    pub parents: Option<&'a [ChildOf]>,
    pub fluid_pushes: Option<&'a [FluidPush]>,
    pub frames: &'a ParentFrames,
    pub prepared_bodies: &'a PreparedBodies,
}

impl Inputs<'_> {
    fn skip(self, rows: usize) -> Self {
        Self {
            entities: &self.entities[rows..],
            inertias: &self.inertias[rows..],
            inertia_ticks: &self.inertia_ticks[rows..],
            torques: self.torques.map(|column| &column[rows..]),
            local_torques: self.local_torques.map(|column| &column[rows..]),
            dampings: self.dampings.map(|column| &column[rows..]),
            masses: self.masses.map(|column| &column[rows..]),
            gravity_scales: self.gravity_scales.map(|column| &column[rows..]),
            forces: self.forces.map(|column| &column[rows..]),
            local_forces: self.local_forces.map(|column| &column[rows..]),
            linear_dampings: self.linear_dampings.map(|column| &column[rows..]),
            parents: self.parents.map(|column| &column[rows..]),
            fluid_pushes: self.fluid_pushes.map(|column| &column[rows..]),
            ..self
        }
    }
}

/// Consecutive rows of a table: the work of one task.
pub(super) struct TableChunk<'a> {
    pub transforms: Column<'a, Transform>,
    pub momenta: Column<'a, AngularMomentum>,
    pub velocities: Column<'a, AngularVelocity>,
    pub inverse_tensors: Column<'a, InverseInertiaWorld>,
    pub stamps: Column<'a, SpinStamp>,
    pub linear: Option<Column<'a, LinearVelocity>>,
    pub inputs: Inputs<'a>,
}

impl TableChunk<'_> {
    pub fn len(&self) -> usize {
        self.transforms.values.len()
    }

    /// The inputs of a tick of `dt`.
    pub fn read(&self, row: usize, dt: f32) -> FreeBodyInputs<'_> {
        let (inputs, transform) = (&self.inputs, &self.transforms.values[row]);
        let mut force = inputs.forces.map_or(Vec3::ZERO, |column| column[row].0);
        let mut torque = inputs.torques.map_or(Vec3::ZERO, |column| column[row].0);
        let scale = inputs.gravity_scales.map_or(1.0, |column| column[row].0);
        let mut gravity = inputs.gravity * scale;
        if let Some(pull) = self.pull(row, dt) {
            gravity += Vec3::from(pull.acceleration) * scale;
            torque += Vec3::from(pull.torque) * scale;
        }
        if let Some(pushes) = inputs.fluid_pushes {
            (force, torque) = (force + pushes[row].force, torque + pushes[row].torque);
        }
        FreeBodyInputs {
            state: RotationState {
                rotation: transform.rotation,
                momentum: self.momenta.values[row].0,
            },
            inertia: &inputs.inertias[row],
            parent: inputs.parents.map(|column| *inputs.frames.frame(&column[row])),
            angular: RotationInputs {
                torque,
                local_torque: inputs.local_torques.map_or(Vec3::ZERO, |column| column[row].0),
                damping: inputs.dampings.map_or(0.0, |column| column[row].0),
            },
            linear: self.linear.as_ref().zip(inputs.masses).map(|(linear, masses)| {
                (
                    LinearInputs {
                        translation: transform.translation.into(),
                        velocity: linear.values[row].0.into(),
                        remainder: self.stamps.values[row].remainder.into(),
                        center: masses[row].center.into(),
                        mass: masses[row].mass,
                        gravity: gravity.into(),
                        force: force.into(),
                        local_force: inputs
                            .local_forces
                            .map_or(Vec3::ZERO, |column| column[row].0)
                            .into(),
                        damping: inputs.linear_dampings.map_or(0.0, |column| column[row].0),
                    },
                    self.translation(row),
                )
            }),
        }
    }

    /// `None` if there are no attractors, or the body only turns.
    fn pull(&self, row: usize, dt: f32) -> Option<Pull<f32>> {
        let (inputs, masses) =
            (&self.inputs, self.inputs.masses.filter(|_| !self.inputs.attractors.0.is_empty())?);
        let body = Attracted {
            rotation: self.transforms.values[row].rotation.into(),
            momentum: self.momenta.values[row].0.into(),
            inertia: inputs.inertias[row].quick(),
            center: masses[row].center.into(),
            velocity: self.linear.as_ref()?.values[row].0.into(),
            mass: masses[row].mass,
        };
        Some(inputs.attractors.pull(inputs.entities[row], self.translation(row), &body, dt))
    }

    pub fn stored(&self, row: usize) -> StoredBody<'_> {
        StoredBody {
            transform: &self.transforms.values[row],
            translation: self.translation(row),
            remainder: self.stamps.values[row].remainder,
            momentum: self.momenta.values[row].0,
            inertia: &self.inputs.inertias[row],
            is_planar: self.inputs.is_planar,
        }
    }

    #[cfg_attr(inline_lanes, inline(always))]
    pub fn translation(&self, row: usize) -> DVec3 {
        self.stamps.values[row].precise(self.transforms.values[row].translation)
    }

    #[inline]
    pub fn write(&mut self, row: usize, outputs: &BodyOutputs) {
        self.transforms.write(row, |t| &mut t.rotation, outputs.rotation);
        self.momenta.write(row, |l| &mut l.0, outputs.momentum);
        self.velocities.write(row, |w| &mut w.0, outputs.velocity);
        self.inverse_tensors.write(row, |i| &mut i.0, outputs.inverse_tensor);
        let mut stamp = self.stamps.values[row];
        stamp.set_spin(outputs.momentum, outputs.velocity);
        if let Some(translation) = outputs.translation {
            stamp.translation = translation;
            self.transforms.write(row, |t| &mut t.translation, translation.as_vec3());
        }
        if let Some((linear, (velocity, remainder))) =
            self.linear.as_mut().zip(outputs.linear_velocity)
        {
            stamp.remainder = remainder;
            linear.write(row, |v| &mut v.0, velocity);
        }
        self.stamps.write(row, |stamp| stamp, stamp);
    }
}
