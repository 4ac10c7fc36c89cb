//! Which way is up for a character, and turning it to stand so.

use crate::collision::body::BodyPlace;
use crate::collision::body::PlacedPiece;
use crate::collision::world::PhysicsWorld;
use bevy::{
    ecs::entity::Entity,
    math::{DQuat, DVec3},
};

use super::input::{CharacterItem, Motion, MotionReader};
use crate::query::{probe::Probe, search::Search};

/// A body that leans by fewer radians than this is upright, to the rounding of its `Transform`.
const UPRIGHT: f64 = 1e-6;

/// A spinning body gives a character weight only if its axis is overhead, to this cosine.
const OVERHEAD: f64 = 0.5;

/// The weight that a character feels, for each kilogram.
#[derive(Clone, Copy)]
pub(super) struct Weight {
    pub up: DVec3,
    pub acceleration: f64,
    /// The angular velocity of `up`, where spin gives the weight.
    pub turning: DVec3,
    /// That of the spinning body where the character is, or else zero.
    pub frame_velocity: DVec3,
    /// The body whose attraction gives it. As that turns, so does `up`.
    pub planet: Option<Entity>,
}

impl Weight {
    pub fn of(
        character: &CharacterItem,
        motion: &Motion,
        scene: &PhysicsWorld,
        reader: &MotionReader,
    ) -> Self {
        let own_up = motion.rotation * DVec3::Y;
        // Gravity is not felt in what falls with the character.
        let habitat = spinning_floor(character, motion, own_up, scene)
            .filter(|floor| motion.gravity == DVec3::ZERO || reader.is_falling(floor.body));
        let place = habitat.map(|floor| &floor.place);
        let lift = place.map_or(-motion.gravity, |place| centripetal(place, motion.origin));
        let wanted =
            character.controller.up.map(|up| up.as_dvec3()).into_iter().chain([lift, own_up]);
        let mut usable = wanted
            .filter_map(|up| if character.is_planar { up.with_z(0.0) } else { up }.try_normalize());
        Self {
            up: usable.next().unwrap_or(DVec3::Y),
            acceleration: lift.length(),
            turning: place.map_or(DVec3::ZERO, |place| place.angular_velocity),
            frame_velocity: place.map_or(DVec3::ZERO, |place| place.velocity_at(motion.origin)),
            planet: reader.planet_under(motion).filter(|_| character.controller.up.is_none()),
        }
    }
}

fn centripetal(place: &BodyPlace, point: DVec3) -> DVec3 {
    place.angular_velocity.cross(place.angular_velocity.cross(point - place.center))
}

/// The spinning body under a character, if its axis is overhead.
fn spinning_floor<'a>(
    character: &CharacterItem,
    motion: &Motion,
    up: DVec3,
    scene: &'a PhysicsWorld,
) -> Option<&'a PlacedPiece> {
    let search = Search {
        probe: &Probe::point(motion.origin, character.is_planar),
        direction: Some(-up),
        max_distance: f32::MAX.into(),
        ignores_start: true,
        passes_one_way: true,
        sees: &|placed| {
            let is_spinning =
                placed.place.angular_velocity != DVec3::ZERO && placed.place.mass > motion.mass;
            is_spinning && !placed.piece.is_sensor && placed.holder != Some(character.entity)
        },
    };
    let floor = search.first(scene)?.placed;
    let lift = centripetal(&floor.place, motion.origin);
    (lift.dot(up) > OVERHEAD * lift.length()).then_some(floor)
}

/// `rotation` with its Y along `up`, by the shortest way. `None` if it is so already.
pub(super) fn stood_up(rotation: DQuat, up: DVec3, is_planar: bool) -> Option<DQuat> {
    let own_up = rotation * DVec3::Y;
    let turn = match is_planar {
        true => DQuat::from_rotation_arc_2d(own_up.truncate().try_normalize()?, up.truncate()),
        false => DQuat::from_rotation_arc(own_up, up),
    };
    (own_up.distance(up) > UPRIGHT && turn != DQuat::IDENTITY)
        .then(|| (turn * rotation).normalize())
}
