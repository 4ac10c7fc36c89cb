//! What is kept of a manifold from one tick to the next.
//!
//! The names of these types and of their fields are part of the scene format.

use bevy::{
    ecs::entity::EntityMapper,
    math::{DAffine3, DVec3},
    prelude::*,
    reflect::serde::ReflectDeserializeWithRegistry,
};

use super::{colliders::Piece, rank::Rank, tolerances::MAX_POINTS};
use crate::body::loading::require_fields;

/// Names two pieces: their parts, and the index of each among its part's pieces. Keys are in the order of their `ranks`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PairKey {
    pub ranks: [Rank; 2],
    pub parts: [Entity; 2],
    pub pieces: [u32; 2],
}

impl PairKey {
    pub fn new(first: &Piece, second: &Piece) -> Self {
        Self {
            ranks: [first.rank, second.rank],
            parts: [first.entity, second.entity],
            pieces: [first.index, second.index],
        }
    }

    /// Whether the lower rank is first, as it is in every key that is stored.
    pub fn is_ordered(self) -> bool {
        (self.ranks[0], self.parts[0]) <= (self.ranks[1], self.parts[1])
    }

    pub fn with_facets(self, facets: [u32; 2]) -> Key {
        Key { ranks: self.ranks, parts: self.parts, pieces: self.pieces, facets }
    }
}

/// Names a manifold: a [`PairKey`], and the *facet* of each piece, which is a triangle of a mesh, a link of
/// a ring, or else zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect)]
#[reflect(DeserializeWithRegistry)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Key {
    #[reflect(default)]
    #[cfg_attr(feature = "serialize", serde(default))]
    pub ranks: [Rank; 2],
    pub parts: [Entity; 2],
    pub pieces: [u32; 2],
    pub facets: [u32; 2],
}

require_fields!(Key);

impl Key {
    /// What names its two parts, in the order of the keys.
    pub fn of_parts(&self) -> ([Rank; 2], [Entity; 2]) {
        (self.ranks, self.parts)
    }

    pub fn pair(self) -> PairKey {
        PairKey { ranks: self.ranks, parts: self.parts, pieces: self.pieces }
    }

    /// With the lower rank first.
    pub fn ordered(self) -> Self {
        let Self { ranks: [r, s], parts: [a, b], pieces: [i, j], facets: [k, l] } = self;
        if self.pair().is_ordered() {
            self
        } else {
            Self { ranks: [s, r], parts: [b, a], pieces: [j, i], facets: [l, k] }
        }
    }
}

/// A point's offset from the smaller piece's pivot, and the force there on the second body. It is a tuple in
/// the scene format.
pub(crate) type AnchorAndForce = (Vec3, Vec3);

/// The record of two convex shapes that touch, or that may within a tick.
///
/// The records also save the sleep of islands. A body that is still, with nothing near it, has no
/// manifold to save that in, so it gets a record with itself on both sides, which never touches. Bodies that joints connect
/// get such records too, with a joint for both parts.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(DeserializeWithRegistry)]
#[type_path = "bevy_tumble"]
#[type_name = "Manifold"]
#[cfg_attr(
    feature = "serialize",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename = "Manifold")
)]
pub(crate) struct ManifoldRecord {
    pub key: Key,
    pub bodies: [Entity; 2],
    pub is_sensor: bool,
    pub is_touching: bool,
    pub point: Vec3,
    /// From the first toward the second.
    pub normal: Vec3,
    /// On the second, over the tick.
    pub impulse: Vec3,
    /// For warm starting. They are forces, not impulses, since the length of a substep varies.
    pub forces: [Option<AnchorAndForce>; MAX_POINTS],
    /// For warm starting: the torque of rolling and spinning resistance on the second body.
    pub torque: Vec3,
    /// How long every body of its island has been still.
    pub still_seconds: f32,
    /// While it is asleep: one body of its island. It is in the scene format, but loading regroups the islands.
    pub island: Option<Entity>,
    /// While it is asleep: the sum of the fingerprints that its two bodies had when they fell asleep.
    pub signature: Option<u64>,
    /// While it is asleep: where those two were.
    #[reflect(default)]
    #[cfg_attr(feature = "serialize", serde(default))]
    pub origins: [DVec3; 2],
    /// Whether it was solved as a part of a crowd, so that the next tick may [recycle](super::recycling) it.
    #[reflect(default)]
    #[cfg_attr(feature = "serialize", serde(default))]
    pub is_in_crowd: bool,
    /// Those that it was recycled from, if it was.
    #[reflect(default)]
    #[cfg_attr(feature = "serialize", serde(default))]
    pub kept_points: Option<KeptPoints>,
    /// Those that touch, each with its depth. Like `point`, which is their middle, they are as of the end of the tick.
    #[reflect(default)]
    #[cfg_attr(feature = "serialize", serde(default))]
    pub points: [Option<(Vec3, f32)>; MAX_POINTS],
    /// How fast the two were closing when they met.
    #[reflect(default)]
    #[cfg_attr(feature = "serialize", serde(default))]
    pub approach_speed: f32,
    /// Whether one side is kinematic and was giving way, since the other could not move.
    #[reflect(default)]
    #[cfg_attr(feature = "serialize", serde(default))]
    pub is_pinched: bool,
}

require_fields!(ManifoldRecord);

/// The points of two shapes, kept for recycling.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(DeserializeWithRegistry)]
#[type_path = "bevy_tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct KeptPoints {
    /// The sum of those of the two bodies' colliders.
    pub fingerprint: u64,
    /// The pose that the smaller shape had, in the frame of the larger.
    pub translation: Vec3,
    pub rotation: Quat,
    /// No point that was nearer than this has been left out.
    pub margin: f32,
    /// Out of the larger shape, and in its frame.
    pub normal: Vec3,
    /// Each is on the smaller shape and in its frame, with the level of the larger's surface under it: along the
    /// normal, and from `translation`.
    pub points: [Option<(Vec3, f32)>; MAX_POINTS],
}

require_fields!(KeptPoints);

impl ManifoldRecord {
    /// One that does not touch, and has no forces.
    pub fn new(key: Key, bodies: [Entity; 2]) -> Self {
        Self {
            key,
            bodies,
            is_sensor: false,
            is_touching: false,
            point: Vec3::ZERO,
            normal: Vec3::ZERO,
            impulse: Vec3::ZERO,
            forces: [None; _],
            torque: Vec3::ZERO,
            still_seconds: 0.0,
            island: None,
            signature: None,
            origins: [DVec3::ZERO; 2],
            is_in_crowd: false,
            kept_points: None,
            points: [None; _],
            approach_speed: 0.0,
            is_pinched: false,
        }
    }

    /// The record of a body with nothing near it.
    pub fn of_lone_body(body: Entity) -> Self {
        Self::new(
            Key { ranks: default(), parts: [body; 2], pieces: [0; 2], facets: [0; 2] },
            [body; 2],
        )
    }

    /// The record of two `bodies` of one mechanism, which its first `joint` and a `number` name.
    #[cfg(feature = "joints")]
    pub fn of_mechanism(joint: Entity, number: u32, bodies: [Entity; 2]) -> Self {
        Self::new(
            Key { ranks: default(), parts: [joint; 2], pieces: [number; 2], facets: [0; 2] },
            bodies,
        )
    }

    /// Takes over the forces of `old`. What pressed along its normal presses along this one's, or turning the normal
    /// would make friction of it.
    pub fn take_forces(&mut self, old: &Self) {
        (self.forces, self.torque) = (old.forces, old.torque);
        for (_, force) in self.forces.iter_mut().flatten() {
            let pressure = force.dot(old.normal);
            *force = self.normal * pressure
                + (*force - old.normal * pressure).reject_from_normalized(self.normal);
        }
    }

    /// Moves its points by `affine`.
    pub fn move_points(&mut self, affine: &DAffine3) {
        for point in
            self.points.iter_mut().flatten().map(|(point, _)| point).chain([&mut self.point])
        {
            *point = affine.transform_point3(point.as_dvec3()).as_vec3();
        }
    }

    /// Whether `entity` is one of its parts or bodies.
    pub fn names(&self, entity: Entity) -> bool {
        self.key.parts.contains(&entity) || self.bodies.contains(&entity)
    }

    /// Whether it ended its tick pressed together.
    pub fn is_pressed(&self) -> bool {
        self.forces.iter().flatten().any(|&(_, force)| force != Vec3::ZERO)
    }

    /// Whether it is of a lone body or of joints, and not of two shapes.
    pub fn is_only_for_sleep(&self) -> bool {
        self.key.parts[0] == self.key.parts[1]
    }

    pub fn map_entities(&mut self, mapper: &mut impl EntityMapper) {
        for entity in self.key.parts.iter_mut().chain(&mut self.bodies).chain(&mut self.island) {
            *entity = mapper.get_mapped(*entity);
        }
        self.put_sides_in_order();
    }

    /// New ranks may have put the two sides in the other order, as may new ids where a scene has no ranks.
    pub fn put_sides_in_order(&mut self) {
        if !self.key.pair().is_ordered() {
            self.key = self.key.ordered();
            self.bodies.reverse();
            self.origins.reverse();
            // Of two shapes of one size, the first counts as the larger.
            self.kept_points = None;
            let forces = self.forces.iter_mut().flatten().map(|(_, force)| force);
            for vector in forces.chain([&mut self.normal, &mut self.impulse, &mut self.torque]) {
                *vector = -*vector;
            }
        }
    }
}

/// Those of `records` that belong to one pair. They must be in the order of their keys.
pub(crate) fn records_of_pair(records: &[ManifoldRecord], pair: PairKey) -> &[ManifoldRecord] {
    let rest = &records[records.partition_point(|record| record.key.pair() < pair)..];
    &rest[..rest.iter().take_while(|record| record.key.pair() == pair).count()]
}

/// The record with `key`, among `records` that are in the order of their keys.
pub(crate) fn find_record(records: &[ManifoldRecord], key: Key) -> Option<&ManifoldRecord> {
    records.binary_search_by_key(&key, |record| record.key).ok().map(|index| &records[index])
}
