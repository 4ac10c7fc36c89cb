//! A whole tick of a mechanism that touches nothing.
//!
//! Each substep is half of the external forces, a [drift](super::drift) between two kicks of the joints, the other half, and
//! the impulses that make the velocities agree with the joints. Those last can only take energy away.

use super::{
    drift::{Drifter, Forcing},
    link::Link,
    mechanism::Mechanism,
};

/// The radians that a link should turn by in a substep, at most, or that a spring should advance by.
const TURN_PER_SUBSTEP: f64 = 0.02;

/// What a mechanism may spend on that, as substeps times links, and the fewest and the most that that buys.
const PRECISION_BUDGET: usize = 32;
const SUBSTEPS: [usize; 2] = [2, 16];

/// Those of a net. Each carries a load only a few links further.
const NET_SUBSTEPS: usize = 4;

/// Takes `mechanism` to the end of the tick.
pub(crate) fn fly(mechanism: &mut Mechanism, drifter: &mut Drifter) {
    let substeps = substeps(mechanism);
    let substep = mechanism.tick / substeps as f64;
    drifter.begin_tick(mechanism, substep);
    for _ in 0..substeps {
        drifter.advance(mechanism, substep, Forcing::InFlight);
    }
    mechanism.links.iter_mut().for_each(Link::store_impulses);
}

fn substeps(mechanism: &Mechanism) -> usize {
    if !mechanism.system.is_direct() {
        return NET_SUBSTEPS;
    }
    let links = mechanism.links.iter().filter(|link| link.can_be_pushed());
    let spins = links.clone().map(|link| link.velocity.angular.length());
    // A mass on a rod goes round without turning.
    let swings = mechanism.gauges.iter().filter(|gauge| gauge.kind.is_linear()).map(|gauge| {
        let [a, b] = gauge.links.map(|link| mechanism.links[link].velocity.linear);
        a.distance(b) / mechanism.blocks[gauge.block].scale
    });
    let springs = mechanism.blocks.iter().filter_map(|block| Some(block.drive?.settings.frequency));
    let frequency = spins.chain(swings).chain(springs).fold(0.0, f64::max);
    let affordable = (PRECISION_BUDGET / links.count().max(1)).clamp(SUBSTEPS[0], SUBSTEPS[1]);
    ((frequency * mechanism.tick / TURN_PER_SUBSTEP).ceil() as usize).clamp(SUBSTEPS[0], affordable)
}
