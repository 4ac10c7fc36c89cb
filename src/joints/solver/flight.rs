//! A whole tick of a mechanism that touches nothing.
//!
//! Each substep is half of the external forces, a [drift](super::drift) between two kicks of the joints, the other half, and
//! the impulses that make the velocities agree with the joints. Those last can only take energy away.

use super::{
    drift::{Drifter, Forcing},
    mechanism::Mechanism,
};

/// The radians that a link should turn by in a substep, or a spring advance by: so many for each link of the mechanism, within
/// these bounds. So a pendulum is followed more closely than a rope, whose finest wiggles nobody could predict.
const TURN_PER_LINK: f64 = 0.01;
const TURN_PER_SUBSTEP: [f64; 2] = [0.02, 0.08];

/// What a mechanism may spend on that, as substeps times links, and the fewest and the most that that buys.
const PRECISION_BUDGET: usize = 32;
const AFFORDABLE_SUBSTEPS: [usize; 2] = [3, 16];

/// A mechanism has at least this many substeps times links, up to a number of substeps. That keeps the period of a swing that
/// is too small to turn far.
const LEAST_WORK: usize = 12;
const LEAST_SUBSTEPS: usize = 4;

/// A taut chain vibrates sideways far faster than it swings, and loses what goes into that. It gets a substep for each radian
/// of that vibration, up to this many.
const MAX_FOR_TENSION: usize = 6;

/// Takes `mechanism` to the end of the tick.
pub(crate) fn fly(mechanism: &mut Mechanism, drifter: &mut Drifter) {
    let substeps = substeps(mechanism);
    let substep = mechanism.tick / substeps as f64;
    drifter.begin_tick(mechanism, substep);
    for _ in 0..substeps {
        drifter.advance(mechanism, substep, Forcing::InFlight);
    }
    mechanism.store_impulses();
}

fn substeps(mechanism: &Mechanism) -> usize {
    if mechanism.is_net() {
        return mechanism.substeps_for_net();
    }
    let count = mechanism.links.iter().filter(|link| link.can_be_pushed()).count().max(1);
    let drives = mechanism.blocks.iter().filter_map(|block| Some(block.drive.as_ref()?.settings));
    let frequency =
        drives.clone().map(|drive| drive.frequency).fold(mechanism.turn_rate(), f64::max);
    let turn = (TURN_PER_LINK * count as f64).clamp(TURN_PER_SUBSTEP[0], TURN_PER_SUBSTEP[1]);
    let affordable =
        (PRECISION_BUDGET / count).clamp(AFFORDABLE_SUBSTEPS[0], AFFORDABLE_SUBSTEPS[1]);
    let for_turning = ((frequency * mechanism.tick / turn).ceil() as usize).min(affordable);
    let for_tension =
        ((mechanism.transverse_frequency() * mechanism.tick).ceil() as usize).min(MAX_FOR_TENSION);
    // In a single substep, a motor would arrive at its target and stop, on every tick.
    let has_servo = drives.clone().any(|drive| drive.target.is_some() && drive.motor_torque > 0.0);
    let least =
        if has_servo { LEAST_SUBSTEPS } else { (LEAST_WORK / count).clamp(1, LEAST_SUBSTEPS) };
    let for_damping =
        mechanism.links.iter().map(|link| link.forces.substeps_for_damping(mechanism.tick));
    for_turning.max(for_tension).max(least).max(for_damping.fold(0.0, f64::max).ceil() as usize)
}
