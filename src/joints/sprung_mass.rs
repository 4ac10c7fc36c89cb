//! The share of a vehicle that rests on each of its wheels.
//!
//! The shares add up to the whole, and balance about its centre of mass. Of all that do, these are the most even. Springs of one
//! frequency then sag alike, so it stands level.

use bevy::math::{DMat3, DVec3};

use super::solver::{
    block::Block,
    gauge::{Gauge, GaugeKind},
    mechanism::Mechanism,
};
use crate::math::{
    disjoint_sets::DisjointSets,
    geometry::tensor::{outer, trace},
};

/// No wheel gets less than this share of an even one, though the centre of mass be outside the others.
const LEAST_SHARE: f64 = 0.1;

/// Wheels whose spread in one direction is less than this share of the whole are in a row.
const IN_A_ROW: f64 = 1e-3;

/// That of the wheel joint whose hub has this `gauge`. `None` if its chassis cannot be pushed.
pub(super) fn sprung_mass(mechanism: &Mechanism, gauge: &Gauge) -> Option<f64> {
    let (links, vehicles) = (&mechanism.links, vehicles(mechanism));
    let is_own = |link: usize| vehicles[link] == vehicles[gauge.links[0]];
    let (mut mass, mut moment) = (0.0, DVec3::ZERO);
    for link in (0..links.len()).filter(|&link| is_own(link)).map(|link| &links[link]) {
        (mass, moment) = (mass + link.mass(), moment + link.pose().position * link.mass());
    }
    let hubs = Vec::from_iter(mechanism.hubs().filter(|hub| is_own(hub.links[0])));
    let strut = |hub: &&Gauge| links[hub.links[0]].pose().rotation * (hub.frames[0] * DVec3::X);
    let up = hubs.iter().map(strut).sum::<DVec3>().normalize_or_zero();
    // From the centre of mass, as seen from above.
    let place = |hub: &Gauge| {
        let chassis = links[hub.links[0]].pose();
        (chassis.position + chassis.rotation * hub.anchors[0] - moment / mass)
            .reject_from_normalized(up)
    };
    let count = hubs.len() as f64;
    let middle = hubs.iter().map(|hub| place(hub)).sum::<DVec3>() / count;
    let offsets = hubs.iter().map(|hub| place(hub) - middle);
    let spread = offsets.fold(DMat3::ZERO, |sum, offset| sum + outer(offset, offset));
    let slope =
        (spread + DMat3::IDENTITY * (IN_A_ROW * IN_A_ROW * trace(spread))).inverse() * -middle;
    let uneven = Some(slope.dot(place(gauge) - middle)).filter(|it| it.is_finite());
    let share = (count.recip() + uneven.unwrap_or(0.0)).clamp(LEAST_SHARE / count, 1.0);
    (links[gauge.links[0]].mass() > 0.0).then_some(mass * share)
}

/// For each link, the first of its vehicle. A joint that leaves tilting free, as a trailer's hitch does, parts two that both have wheels.
fn vehicles(mechanism: &Mechanism) -> Vec<u32> {
    let gauge = |block: &Block| &mechanism.gauges[block.gauge];
    let joins = |kinds: &[GaugeKind]| {
        let blocks = mechanism.blocks.iter().filter(|block| !block.is_coupling);
        let gauges = blocks.map(gauge).filter(|it| kinds.contains(&it.kind));
        let moving =
            gauges.filter(|it| it.links.iter().all(|&link| mechanism.links[link].can_be_pushed()));
        Vec::from_iter(moving.map(|it| it.links.map(|link| link as u32)))
    };
    let mut sets = DisjointSets::new(mechanism.links.len());
    joins(&[GaugeKind::Weld, GaugeKind::Axle]).into_iter().for_each(|[a, b]| sets.join(a, b));
    for ends in joins(&[GaugeKind::Point]) {
        let mut has_wheels = |link: u32| {
            let root = sets.root(link);
            mechanism.hubs().any(|hub| hub.links.iter().any(|&end| sets.root(end as u32) == root))
        };
        if !(has_wheels(ends[0]) && has_wheels(ends[1])) {
            sets.join(ends[0], ends[1]);
        }
    }
    sets.labels()
}
