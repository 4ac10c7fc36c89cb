//! A character with nothing under it: steering, braking, a late jump, and dropping through.

use bevy::math::DVec3;

use super::{
    input::CharacterItem,
    walker::{FOLLOWING, Walker},
};
use crate::collision::airtime::Airtime;

/// By this share of its size, it is too deep in a platform to be set back on it.
const DROP_DEPTH: f64 = 1.5 * FOLLOWING;

/// The change of its velocity in a tick of `dt`, in which it may be against a `steep` slope.
pub(super) fn fly(
    character: &CharacterItem,
    walker: &Walker,
    steep: Option<DVec3>,
    airtime: &mut Airtime,
    dt: f64,
) -> DVec3 {
    let (controller, weight) = (character.controller, &walker.weight);
    let frame = if weight.turning == DVec3::ZERO {
        airtime.ground_velocity.as_dvec3()
    } else {
        weight.frame_velocity
    };
    let velocity = walker.motion.velocity - frame;
    let (rise, level) = (velocity.dot(weight.up), velocity.reject_from_normalized(weight.up));
    let gain = weight.acceleration * dt;

    let mut change = steer(walker, level, steep, f64::from(controller.air_control) * gain);
    let excess = ((level + change).length() - walker.walk.length()).max(0.0);
    change -=
        (level + change).clamp_length_max(excess.min(f64::from(controller.air_braking) * gain));

    let waited = airtime.jump_wait + dt as f32;
    airtime.jump_wait = 0.0;
    match character.jump {
        Some(jump) if airtime.grace > 0.0 && !character.is_dropping => {
            change += weight.up * (f64::from(jump.0) - rise).max(0.0);
            airtime.grace = 0.0;
        }
        Some(_) if waited <= controller.jump_grace => airtime.jump_wait = waited,
        _ => {}
    }
    airtime.grace = (airtime.grace - dt as f32).max(0.0);

    let dropped = f64::from(airtime.dropped) + (gain / 2.0 - rise).max(0.0) * dt;
    let is_dropping = character.is_dropping && dropped < DROP_DEPTH * walker.size;
    airtime.dropped = if is_dropping { dropped as f32 } else { 0.0 };
    change
}

/// A change of its level `velocity` of up to `most`, toward the wanted one. It never goes up a `steep` slope, and never makes the character
/// faster than it is or wants to be.
fn steer(walker: &Walker, velocity: DVec3, steep: Option<DVec3>, most: f64) -> DVec3 {
    let Some(direction) = walker.walk.try_normalize() else { return DVec3::ZERO };
    let mut change = direction * (walker.walk.length() - velocity.dot(direction)).clamp(0.0, most);
    if let Some(downhill) =
        steep.and_then(|normal| normal.reject_from_normalized(walker.weight.up).try_normalize())
    {
        change -= downhill * change.dot(downhill).min(0.0);
    }
    (velocity + change).clamp_length_max(velocity.length().max(walker.walk.length())) - velocity
}
