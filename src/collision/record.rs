//! What is kept of a manifold from one tick to the next.
//!
//! The names of these types and of their fields are part of the scene format.

use bevy::{
    ecs::entity::EntityMapper,
    math::{DAffine3, DVec3},
    prelude::*,
    reflect::serde::ReflectDeserializeWithRegistry,
};

use super::{colliders::Piece, rank::Rank};
use crate::{
    body::loading::require_fields, geometry::feature::FeaturePair, shape::tolerances::MAX_POINTS,
};

/// Names two pieces: their parts, and the index of each among its part's pieces. Keys are in the order of their `ranks`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PairKey {
    pub ranks: [Rank; 2],
    pub parts: [Entity; 2],
    pub pieces: [u32; 2],
}

/// The part and the index of two pieces, with the lesser entity first.
pub(crate) type PairName = [(Entity, u32); 2];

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

    /// What names the two pieces whatever their ranks.
    pub fn name(self) -> PairName {
        let [a, b] = [0, 1].map(|side| (self.parts[side], self.pieces[side]));
        [a.min(b), a.max(b)]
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
    pub ranks: [Rank; 2],
    pub parts: [Entity; 2],
    pub pieces: [u32; 2],
    pub facets: [u32; 2],
}

require_fields!(Key);

impl Key {
    pub fn pair(self) -> PairKey {
        PairKey { ranks: self.ranks, parts: self.parts, pieces: self.pieces }
    }

    /// With the lower rank first.
    pub fn ordered(self) -> Self {
        if self.pair().is_ordered() { self } else { self.flipped() }
    }

    fn flipped(self) -> Self {
        let Self { ranks: [r, s], parts: [a, b], pieces: [i, j], facets: [k, l] } = self;
        Self { ranks: [s, r], parts: [b, a], pieces: [j, i], facets: [l, k] }
    }
}

/// A point's offset from the smaller piece's pivot, and the force there on the second body. It is a tuple in
/// the scene format.
pub(crate) type AnchorAndForce = (Vec3, Vec3);

/// The record of two convex shapes that touch, or that may within a tick.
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
    pub point: DVec3,
    /// From the first toward the second.
    pub normal: Vec3,
    /// On the second, over the tick.
    pub impulse: Vec3,
    /// For warm starting. They are forces, not impulses, since the length of a substep varies.
    pub forces: [Option<AnchorAndForce>; MAX_POINTS],
    /// The features that each of `forces` acted on.
    #[reflect(default)]
    #[cfg_attr(feature = "serialize", serde(default))]
    pub features: [FeaturePair; MAX_POINTS],
    /// For warm starting: the torque of rolling and spinning resistance on the second body.
    pub torque: Vec3,
    /// Those that it was [recycled](crate::narrow::recycling) from, if it was.
    pub kept_points: Option<KeptPoints>,
    /// Those that touch, each as its offset from `point` and its depth. Like that, which is their middle, they are as of the end of the tick.
    pub points: [Option<(Vec3, f32)>; MAX_POINTS],
    /// How fast the two were closing when they met.
    pub approach_speed: f32,
    /// Whether one side is kinematic and was giving way, since the other could not move.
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
    #[reflect(default)]
    #[cfg_attr(feature = "serialize", serde(default))]
    pub features: [FeaturePair; MAX_POINTS],
}

require_fields!(KeptPoints);

impl ManifoldRecord {
    /// One that does not touch, and has no forces.
    #[inline]
    pub fn new(key: Key, bodies: [Entity; 2]) -> Self {
        Self {
            key,
            bodies,
            is_sensor: false,
            is_touching: false,
            point: DVec3::ZERO,
            normal: Vec3::ZERO,
            impulse: Vec3::ZERO,
            forces: [None; _],
            features: default(),
            torque: Vec3::ZERO,
            kept_points: None,
            points: [None; _],
            approach_speed: 0.0,
            is_pinched: false,
        }
    }

    /// Takes over the forces of `old`. What pressed along its normal presses along this one's, or turning the normal
    /// would make friction of it.
    #[inline]
    pub fn take_forces(&mut self, old: &Self) {
        (self.forces, self.features, self.torque) = (old.forces, old.features, old.torque);
        let cosine = self.normal.dot(old.normal);
        for (_, force) in self.forces.iter_mut().flatten() {
            let pressure = force.dot(old.normal);
            let along = pressure - force.dot(self.normal) + pressure * cosine;
            *force += self.normal * along - old.normal * pressure;
        }
    }

    /// Moves its points by `affine`.
    pub fn move_points(&mut self, affine: &DAffine3) {
        self.point = affine.transform_point3(self.point);
        for (offset, _) in self.points.iter_mut().flatten() {
            *offset = affine.transform_vector3(offset.as_dvec3()).as_vec3();
        }
    }

    /// Moves all of it along with its two bodies, by a rigid `motion`.
    pub fn carry(&mut self, motion: &DAffine3) {
        self.move_points(motion);
        let forces = self.forces.iter_mut().flatten().flat_map(|(anchor, force)| [anchor, force]);
        for vector in forces.chain([&mut self.normal, &mut self.impulse, &mut self.torque]) {
            *vector = motion.transform_vector3(vector.as_dvec3()).as_vec3();
        }
    }

    /// Its bodies and its parts, each once.
    pub fn entities(&self) -> impl Iterator<Item = Entity> + use<> {
        let all = [self.bodies[0], self.bodies[1], self.key.parts[0], self.key.parts[1]];
        (0..4)
            .filter(move |&index| !all[..index].contains(&all[index]))
            .map(move |index| all[index])
    }

    /// Whether it ended its tick pressed together.
    pub fn is_pressed(&self) -> bool {
        self.forces.iter().flatten().any(|&(_, force)| force != Vec3::ZERO)
    }

    pub fn map_entities(&mut self, mapper: &mut impl EntityMapper) {
        for entity in self.key.parts.iter_mut().chain(&mut self.bodies) {
            *entity = mapper.get_mapped(*entity);
        }
    }

    /// The same record under a `key` for the same two parts, whose ranks may differ and may put them in the other order.
    pub fn ranked_as(mut self, key: PairKey) -> Self {
        if self.key.parts != key.parts {
            self.key = self.key.flipped();
            self.bodies.reverse();
            self.features = self.features.map(FeaturePair::flipped);
            // Of two shapes of one size, the first counts as the larger.
            self.kept_points = None;
            let forces = self.forces.iter_mut().flatten().map(|(_, force)| force);
            for vector in forces.chain([&mut self.normal, &mut self.impulse, &mut self.torque]) {
                *vector = -*vector;
            }
        }
        self.key.ranks = key.ranks;
        self
    }
}

/// The record with `key`, among `records` that are in the order of their keys.
pub(crate) fn find_record(records: &[ManifoldRecord], key: Key) -> Option<&ManifoldRecord> {
    records.binary_search_by_key(&key, |record| record.key).ok().map(|index| &records[index])
}
