//! What is kept of bodies that rest, or that are coming to.
//!
//! The names of these types and of their fields are part of the scene format.

use bevy::{
    ecs::entity::{EntityMapper, MapEntities},
    math::{DQuat, DVec3},
    prelude::*,
    reflect::serde::ReflectDeserializeWithRegistry,
};

use super::record::ManifoldRecord;
use crate::body::loading::require_fields;

/// A body's origin and rotation, in the world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct RestPose {
    pub origin: DVec3,
    pub rotation: DQuat,
}

impl RestPose {
    /// The furthest that any point within `radius` of the origin has moved since `earlier`.
    pub fn distance(&self, earlier: &Self, radius: f64) -> f64 {
        let turn = 2.0 * (self.rotation * earlier.rotation.conjugate()).xyz().length();
        self.origin.distance(earlier.origin) + turn * radius
    }

    /// Takes `step` off its [`distance`](Self::distance) from `target`.
    pub fn move_towards(&mut self, target: &Self, radius: f64, step: f64) {
        let share = (step / self.distance(target, radius)).min(1.0);
        self.origin = self.origin.lerp(target.origin, share);
        self.rotation = self.rotation.lerp(target.rotation, share);
    }
}

/// Everything about a body that a sleeper depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Rest {
    pub pose: RestPose,
    /// A hash of its motion and of all that acts on it, and for a sleeper of its pieces too. A static body has zero.
    pub fingerprint: u64,
}

/// For how long a body has stayed near a pose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Stay {
    pub pose: RestPose,
    pub seconds: f32,
}

/// What is kept of an awake body that is nearly still.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct SleepTimer {
    /// Very near one, and fairly near another.
    pub stays: [Stay; 2],
}

/// A piece that a sleeper touches or has, as it was when the island fell asleep.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(DeserializeWithRegistry)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct TouchedPiece {
    pub body: Entity,
    pub part: Entity,
    pub index: u32,
    /// For a mesh, the least and the greatest corner of all that matters of it, in its body's frame.
    pub region: Option<[DVec3; 2]>,
    pub fingerprint: u64,
}

require_fields!(TouchedPiece);

/// Bodies that sleep and wake together, with all that they depend on as it was when they fell asleep.
///
/// An overlap with a sensor in which nothing moves is kept as one too, with no bodies.
#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Default)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct SleepingIsland {
    pub sleepers: Vec<(Entity, Rest)>,
    /// The bodies that they touch or are joined to, and that nothing pushes.
    pub supports: Vec<(Entity, Rest)>,
    pub pieces: Vec<TouchedPiece>,
    pub manifolds: Vec<ManifoldRecord>,
    /// A hash of what hooks and lists of ignored entities make of its contacts.
    #[cfg_attr(feature = "serialize", serde(default))]
    pub filters: u64,
    /// Whether its rotations, fingerprints and pieces are yet to be filled in, from the world as it is found.
    pub is_unsigned: bool,
}

impl SleepingIsland {
    pub fn is_sensor_overlap(&self) -> bool {
        self.sleepers.is_empty()
    }

    pub fn bodies(&self) -> impl Iterator<Item = &(Entity, Rest)> + Clone {
        self.sleepers.iter().chain(&self.supports)
    }
}

impl MapEntities for SleepingIsland {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        let bodies = self.sleepers.iter_mut().chain(&mut self.supports).map(|(body, _)| body);
        let pieces = self.pieces.iter_mut().flat_map(|piece| [&mut piece.body, &mut piece.part]);
        bodies.chain(pieces).for_each(|entity| *entity = mapper.get_mapped(*entity));
        self.manifolds.iter_mut().for_each(|record| record.map_entities(mapper));
    }
}
