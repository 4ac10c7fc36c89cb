//! Pushes that wait for the next tick.

use bevy::{
    ecs::entity::{EntityMapper, MapEntities},
    math::{DMat3, DVec3},
    platform::collections::HashMap,
    prelude::*,
};

use crate::{
    body::{
        loading::LoadedWhole,
        state::{BodyState, BodyType},
    },
    math::geometry::tensor::{moment_of, outer, rotation_matrix},
};

/// What [`Forces`](crate::Forces) has queued for the next tick. A game needs it only to take a
/// snapshot.
///
/// A body's pushes are summed as they come, so they take the same room however many there are.
#[derive(Resource, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
#[component(map_entities)]
pub struct QueuedPushes(pub(crate) HashMap<Entity, Pushes>);

impl MapEntities for QueuedPushes {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.0 =
            self.0.drain().map(|(entity, pushes)| (mapper.get_mapped(entity), pushes)).collect();
    }
}

impl LoadedWhole for QueuedPushes {
    fn load(&mut self, loaded: Self) {
        self.0.extend(loaded.0);
    }
}

impl QueuedPushes {
    /// Makes the forces act for `factor` times as long. Impulses stay as they are.
    pub(crate) fn scale_forces(&mut self, factor: f64) {
        self.0.retain(|_, pushes| {
            pushes.force = pushes.force.scaled(factor);
            pushes.local_force = pushes.local_force.scaled(factor);
            *pushes != default()
        });
    }

    /// Takes out the forces, and leaves the impulses.
    pub(crate) fn take_forces(&mut self) -> Self {
        let mut forces = self.clone();
        forces.0.retain(|_, pushes| {
            pushes.impulse = default();
            *pushes != default()
        });
        self.scale_forces(0.0);
        forces
    }

    /// Gives it those `forces`, to act for `factor` times as long.
    pub(crate) fn add_forces(&mut self, forces: &Self, factor: f64) {
        for (&entity, taken) in &forces.0 {
            let pushes = self.0.entry(entity).or_default();
            pushes.force.add(&taken.force.scaled(factor));
            pushes.local_force.add(&taken.local_force.scaled(factor));
        }
    }
}

/// The forces are multiplied by the time that they were applied for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub(crate) struct Pushes {
    pub impulse: Push,
    pub force: Push,
    pub local_force: Push,
}

impl Pushes {
    pub fn is_finite(&self) -> bool {
        let finite = |push: &Push| {
            (push.central + push.offset + push.torque).is_finite() && push.arms.is_finite()
        };
        [self.impulse, self.force, self.local_force].iter().all(finite)
    }

    pub fn apply_impulses(&self, state: &mut BodyState) {
        if state.body_type == BodyType::Dynamic && self.impulse != Push::default() {
            let axes = rotation_matrix(state.rigid.spin.rotation);
            state.rigid.apply_impulse(self.impulse.sum(), self.impulse.moment(state, axes));
        }
    }
}

/// A sum of pushes, kept in a form that does not need to know where the centre of mass is.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub(crate) struct Push {
    /// The sum of those at the centre of mass, and of those at points.
    pub central: DVec3,
    pub offset: DVec3,
    /// Σ F·rᵀ over the latter, with r in the frame of `ComputedMass`.
    pub arms: DMat3,
    pub torque: DVec3,
}

impl Default for Push {
    fn default() -> Self {
        Self { central: DVec3::ZERO, offset: DVec3::ZERO, arms: DMat3::ZERO, torque: DVec3::ZERO }
    }
}

impl Push {
    pub fn add_at(&mut self, push: DVec3, point: DVec3) {
        self.offset += push;
        self.arms += outer(push, point);
    }

    fn add(&mut self, other: &Self) {
        self.central += other.central;
        self.offset += other.offset;
        self.arms += other.arms;
        self.torque += other.torque;
    }

    fn scaled(self, factor: f64) -> Self {
        Self {
            central: self.central * factor,
            offset: self.offset * factor,
            arms: self.arms * factor,
            torque: self.torque * factor,
        }
    }

    pub fn sum(&self) -> DVec3 {
        self.central + self.offset
    }

    /// Σ F·rᵀ over all of them, with r from the pivot.
    pub fn force_arms(&self, state: &BodyState) -> DMat3 {
        self.arms - outer(self.offset, state.local_pivot)
            + outer(self.central, state.center - state.local_pivot)
    }

    /// The whole torque about the pivot, when the body's `axes` are as given.
    pub fn moment(&self, state: &BodyState, axes: DMat3) -> DVec3 {
        self.torque + moment_of(self.force_arms(state), axes)
    }
}
