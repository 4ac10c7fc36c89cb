//! Keeping bodies asleep when a game moves the whole world, to bring the origin near the player.

use bevy::math::{DAffine3, DVec3};

use super::bodies::Bodies;
use crate::collision::{Contacts, record::ManifoldRecord};

/// Moving two `Transform`s alike may part them by this share of their distance from the origin.
const ROUNDING: f64 = 4.0 * f32::EPSILON as f64;

/// If all that sleeps, and all that it rests on, has been moved by one offset, this moves the sleeping records too.
pub(super) fn follow_origin_shift(contacts: &mut Contacts, bodies: &Bodies) {
    if !is_origin_shift(contacts, bodies) {
        return;
    }
    for record in contacts.solid_asleep_mut() {
        if let Some((_, origins)) = bodies.signature(record.bodies) {
            record.move_points(&DAffine3::from_translation(origins[0] - record.origins[0]));
            record.origins = origins;
        }
    }
}

/// Where one side of a record fell asleep, and where it is.
#[derive(Clone, Copy)]
struct Move {
    from: DVec3,
    to: DVec3,
}

impl Move {
    fn of_sides(record: &ManifoldRecord, bodies: &Bodies) -> Option<[Self; 2]> {
        let (_, origins) = bodies.signature(record.bodies)?;
        Some([0, 1].map(|side| Self { from: record.origins[side], to: origins[side] }))
    }

    fn is_like(self, other: Self) -> bool {
        let furthest = [self.from, self.to, other.from, other.to].map(DVec3::abs);
        let furthest = furthest.into_iter().fold(DVec3::ZERO, DVec3::max).max_element();
        self.to != self.from
            && (self.to - self.from).abs_diff_eq(other.to - other.from, ROUNDING * furthest)
    }
}

/// On nearly every tick, the first record shows that it is not.
fn is_origin_shift(contacts: &Contacts, bodies: &Bodies) -> bool {
    let records = || contacts.asleep().iter().filter(|record| !record.is_sensor);
    let mut moves = records().filter_map(|record| Move::of_sides(record, bodies)).flatten();
    let Some(first) = moves.next() else { return false };
    // With one body alone, it is a teleport.
    let is_lone_body =
        || records().count() == 1 && records().all(|it| it.bodies[0] == it.bodies[1]);
    moves.all(|other| other.is_like(first)) && !is_lone_body()
}
