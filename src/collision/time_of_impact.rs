//! When a convex shape that moves in a straight line first hits another.

use bevy::math::DVec3;

use super::{
    convex_pair::{points::ContactPoints, scratch::NarrowPhaseScratch},
    shapes::posed::PosedConvex,
};

/// Conservative advancement converges quickly, but only linearly on a graze.
const MAX_ADVANCES: usize = 8;

/// Shapes that close by less than this share of their relative travel are sliding past each other.
const MIN_CLOSING: f64 = 0.01;

pub(crate) struct SweptContact {
    /// With the second shape moved to where it is at `time`.
    pub contact: ContactPoints,
    /// The share of the travel.
    pub time: f64,
}

/// The contact that the second shape makes as it moves by `travel`, given the one at the `start`.
///
/// A contact holds a shape off a whole plane, so one taken at the start would turn it aside from an
/// edge that it was going to miss. A hit counts only if it would get `slop` deep.
pub(crate) fn sweep(
    scratch: &mut NarrowPhaseScratch,
    [a, b]: [PosedConvex; 2],
    start: ContactPoints,
    travel: DVec3,
    margin: f64,
    slop: f64,
) -> Option<SweptContact> {
    let (mut contact, mut time) = (start, 0.0);
    for _ in 0..MAX_ADVANCES {
        let (closing, separation) = (-travel.dot(contact.normal), contact.separation());
        if closing <= MIN_CLOSING * travel.length() {
            return (time == 0.0).then_some(SweptContact { contact, time });
        }
        if separation <= -0.5 * slop || time + separation / closing > 1.0 {
            break;
        }
        time += (separation + slop) / closing;
        contact = scratch.contact_points(a, b.moved(travel * time), margin)?;
    }
    Some(SweptContact { contact, time })
}

/// Whether the second shape may come within `distance` of the first as it moves by `travel`.
pub(crate) fn comes_within(
    scratch: &mut NarrowPhaseScratch,
    [a, b]: [PosedConvex; 2],
    travel: DVec3,
    distance: f64,
) -> bool {
    let mut time = 0.0;
    for _ in 0..MAX_ADVANCES {
        let margin = distance + travel.length() * (1.0 - time);
        let Some(contact) = scratch.contact_points(a, b.moved(travel * time), margin) else {
            return false;
        };
        let (closing, separation) = (-travel.dot(contact.normal), contact.separation());
        if separation <= distance {
            return true;
        }
        if separation - closing * (1.0 - time) > distance {
            return false;
        }
        time = (time + (separation - distance / 2.0) / closing).min(1.0);
    }
    true
}
