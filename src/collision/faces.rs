//! From the records of two parts to their contacts: one for each way that they face each other.

use core::borrow::Borrow;

use bevy::prelude::*;
use smallvec::SmallVec;

use super::{
    contact::{Contact, ContactManifold},
    record::{Key, ManifoldRecord},
};

/// Manifolds are on one face if a chain of them leads from one normal to the other, each within this cosine of the last.
const SAME_FACE: f32 = 0.866;

/// That of half the angle. All that are within it of one normal are on one face.
pub(super) const WELL_WITHIN_FACE: f32 = 0.966;

/// Some manifolds that face about the same way.
pub(super) struct Face {
    pub contact: Contact,
    /// That of the manifold which gives it its point and its normal.
    pub key: Key,
}

pub(super) type Faces = SmallVec<[Face; 2]>;

/// Splits `records`, which must be in the order of their keys, into those of each two parts.
pub(super) fn by_parts<T: Borrow<ManifoldRecord>>(records: &[T]) -> impl Iterator<Item = &[T]> {
    records.chunk_by(|one, other| one.borrow().key.parts == other.borrow().key.parts)
}

/// The faces on which the two parts of `records` touch. A sensor has at most one.
pub(super) fn faces<T: Borrow<ManifoldRecord>>(records: &[T]) -> Faces {
    let mut left: SmallVec<[&ManifoldRecord; 4]> =
        records.iter().map(T::borrow).filter(|it| it.is_touching).collect();
    let mut faces = Faces::new();
    while !left.is_empty() {
        // The members of the face are gathered at the front.
        let (mut count, mut next) = (1, 0);
        while next < count {
            let outsiders = count..left.len();
            for index in outsiders {
                if left[index].is_sensor || left[index].normal.dot(left[next].normal) >= SAME_FACE {
                    left.swap(count, index);
                    count += 1;
                }
            }
            next += 1;
        }
        faces.extend(face_of(&left[..count]));
        left.drain(..count);
    }
    faces
}

/// It is at the hardest pressed of its `members`, and at one that is still pressed if there is any.
fn face_of(members: &[&ManifoldRecord]) -> Option<Face> {
    let main = members.iter().max_by(|one, other| {
        let by_impulse = one.impulse.length_squared().total_cmp(&other.impulse.length_squared());
        one.is_pressed().cmp(&other.is_pressed()).then(by_impulse)
    })?;
    let contact = Contact {
        impulse: -members.iter().map(|record| record.impulse).sum::<Vec3>(),
        approach_speed: members.iter().map(|record| record.approach_speed).fold(0.0, f32::max),
        ..manifold_of(main).contact
    };
    Some(Face { contact, key: main.key })
}

pub(super) fn manifold_of(record: &ManifoldRecord) -> ContactManifold {
    let contact = Contact {
        parts: record.key.parts,
        bodies: record.bodies,
        point: record.point.as_vec3(),
        world_point: record.point,
        normal: -record.normal,
        impulse: -record.impulse,
        is_sensor: record.is_sensor,
        approach_speed: record.approach_speed,
        onset: None,
    };
    // What has gone through a sensor has only the place at which it went in.
    let mut points = record.points;
    points[0].get_or_insert((Vec3::ZERO, 0.0));
    ContactManifold { contact, points }
}
