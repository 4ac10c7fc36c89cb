//! Keeping bodies asleep when a game moves the whole world, to bring the origin near the player.

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};

use crate::collision::{sleeping_islands::SleepingIslands, world::PhysicsWorld};

/// Moving two `Transform`s alike may part them by this share of their distance from the origin.
const ROUNDING: f64 = 4.0 * f32::EPSILON as f64;

/// If all that sleeps, and all that it rests on, has been moved by one offset, this moves the sleeping islands too.
pub(super) fn follow_origin_shift(asleep: &mut SleepingIslands, world: &PhysicsWorld) {
    let Some(offset) = common_offset(asleep, world) else { return };
    for island in asleep.values_mut().filter(|island| !island.is_sensor_overlap()) {
        for (body, rest) in island.sleepers.iter_mut().chain(&mut island.supports) {
            rest.pose.origin = origin_of(*body, world).unwrap_or(rest.pose.origin);
        }
        let shift = DAffine3::from_translation(offset);
        island.manifolds.iter_mut().for_each(|record| record.move_points(&shift));
    }
}

/// `None` unless the body rests.
fn origin_of(body: Entity, world: &PhysicsWorld) -> Option<DVec3> {
    Some(world.body_of(body)?.rest?.pose.origin)
}

/// Where a body was when an island fell asleep, and where it is.
#[derive(Clone, Copy)]
struct Move {
    from: DVec3,
    to: DVec3,
}

impl Move {
    fn is_like(self, other: Self) -> bool {
        let furthest = [self.from, self.to, other.from, other.to].map(DVec3::abs);
        let furthest = furthest.into_iter().fold(DVec3::ZERO, DVec3::max).max_element();
        self.to != self.from
            && (self.to - self.from).abs_diff_eq(other.to - other.from, ROUNDING * furthest)
    }
}

/// On nearly every tick, the first body shows that there is none.
fn common_offset(asleep: &SleepingIslands, world: &PhysicsWorld) -> Option<DVec3> {
    let mut moves =
        asleep.iter().flat_map(|(_, island)| island.bodies()).filter_map(|(body, rest)| {
            Some(Move { from: rest.pose.origin, to: origin_of(*body, world)? })
        });
    // With one body alone, it is a teleport.
    let (first, second) = (moves.next()?, moves.next()?);
    let is_shift = [first, second].into_iter().chain(moves).all(|other| other.is_like(first));
    is_shift.then(|| first.to - first.from)
}
