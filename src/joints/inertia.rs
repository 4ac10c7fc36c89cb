//! How much a joint has to move, which its spring's stiffness and its motor's braking follow from.
//!
//! It is all that hangs on each side of the joint, taken as rigid. A side that reaches an anchor does not give way. Where
//! neither does, as in a loop, only the joint's own two links count.

use bevy::math::DVec3;

use super::{
    graph::Joint,
    group::JointGroup,
    solver::{block::Block, gauge::GaugeKind, link::Link, mechanism::Mechanism},
    spec::JointKind,
    sprung_mass::sprung_mass,
};
use crate::math::rotation::freedom::RotationFreedom;

/// A side of more links than this does not give way either.
const MAX_SIDE: usize = 32;

/// A mechanism whose mass has changed by less than this share has only been added up in another order.
const SAME_MASS: f32 = 1e-5;

/// Gives each drive of a joint its inertias. A spring keeps the one in its joint's state while the masses stay, since a
/// stiffness that changed with the pose would not keep energy.
pub(crate) fn measure_drives(group: &mut JointGroup, joints: &[Joint]) {
    let mechanism = &mut group.mechanism;
    if mechanism.blocks.iter().all(|block| block.drive.is_none()) {
        return;
    }
    let (total, mut sides) = (mechanism.links.iter().map(Link::mass).sum::<f64>() as f32, None);
    for index in 0..mechanism.blocks.len() {
        let Block { joint: Some(joint), drive: Some(mut drive), .. } = mechanism.blocks[index]
        else {
            continue;
        };
        let is_wheel = matches!(joints[group.joints[joint]].spec.kind, JointKind::Wheel(_));
        let gauge = &mechanism.gauges[mechanism.blocks[index].gauge];
        let is_strut = is_wheel && gauge.kind.is_linear();
        let mut measure = || {
            is_strut.then(|| sprung_mass(mechanism, gauge)).flatten().unwrap_or_else(|| {
                sides.get_or_insert_with(|| Sides::new(mechanism)).inertia(mechanism, index)
            })
        };
        // The state of a wheel has the mass of its strut, and its axle has no spring.
        if is_wheel && !is_strut {
            drive.driven_inertia = drive.settings.target.map_or(0.0, |_| measure());
            mechanism.blocks[index].drive = Some(drive);
            continue;
        }
        let kept = group.states[joint].inertia.filter(|&(inertia, mass)| {
            inertia.is_normal() && inertia > 0.0 && (mass - total).abs() <= SAME_MASS * total
        });
        let (kept, _) =
            *group.states[joint].inertia.insert(kept.unwrap_or_else(|| (measure() as f32, total)));
        drive.sprung_inertia = joints[group.joints[joint]].spec.sprung_mass.unwrap_or(kept).into();
        drive.driven_inertia =
            if drive.settings.target.is_some() { measure() } else { kept.into() }
                .max(drive.sprung_inertia);
        mechanism.blocks[index].drive =
            Some(drive).filter(|drive| drive.driven_inertia.is_finite());
    }
}

/// For each link, those that it is joined to, and by which joint.
struct Sides(Vec<Vec<(usize, usize)>>);

impl Sides {
    fn new(mechanism: &Mechanism) -> Self {
        let mut neighbours = vec![Vec::new(); mechanism.links.len()];
        for block in mechanism.blocks.iter().filter(|block| !block.is_coupling) {
            let gauge = &mechanism.gauges[block.gauge];
            if let (Some(joint), [a, b], true) = (block.joint, gauge.links, gauge.kind.is_linear())
            {
                neighbours[a].push((b, joint));
                neighbours[b].push((a, joint));
            }
        }
        Self(neighbours)
    }

    /// The links that hang on `start`, without crossing `joint`. `None` if they do not give way, or if they reach `other`.
    fn side(
        &self,
        mechanism: &Mechanism,
        [start, other]: [usize; 2],
        joint: Option<usize>,
    ) -> Option<Vec<usize>> {
        let (mut side, mut next) = (vec![start], 0);
        while let Some(&link) = side.get(next) {
            if link == other
                || !mechanism.links[link].can_be_pushed()
                || side.len() + self.0[link].len() > MAX_SIDE
            {
                return None;
            }
            for &(neighbour, by) in &self.0[link] {
                if Some(by) != joint && !side.contains(&neighbour) {
                    side.push(neighbour);
                }
            }
            next += 1;
        }
        Some(side)
    }

    /// That of the block with this `index`. For a swivel it is the largest about its three axes.
    fn inertia(&self, mechanism: &Mechanism, index: usize) -> f64 {
        let block = &mechanism.blocks[index];
        let (gauge, axes) =
            (&mechanism.gauges[block.gauge], mechanism.readings[block.gauge].jacobian.axes);
        let [a, b] = gauge.links;
        let sides = match [[a, b], [b, a]].map(|links| self.side(mechanism, links, block.joint)) {
            [None, None] => [Some(vec![a]), Some(vec![b])],
            sides => sides,
        };
        let pose = mechanism.links[b].pose();
        let point = pose.position + pose.rotation * gauge.anchors[1];
        // With no point in common, each side turns about its own link.
        let is_pinned = self.0[a].iter().any(|&(_, by)| Some(by) == block.joint);
        let along = |axis: DVec3| {
            let of_side = |side: &Vec<usize>| {
                let point =
                    if is_pinned { point } else { mechanism.links[side[0]].pose().position };
                let of_link = |&link: &usize| {
                    let is_own = gauge.links.contains(&link);
                    inertia_of(&mechanism.links[link], point, axis, gauge.kind.is_linear(), is_own)
                };
                side.iter().map(of_link).sum::<f64>().recip()
            };
            sides.iter().flatten().map(of_side).sum::<f64>().recip()
        };
        let rows = if gauge.kind == GaugeKind::Swivel { 3 } else { 1 };
        (0..rows)
            .map(|row| along(axes.col(row)))
            .filter(|inertia| inertia.is_finite())
            .reduce(f64::max)
            .unwrap_or(f64::INFINITY)
    }
}

/// The link's mass along `axis` at `point`, or its moment about that line. `is_own` is for the joint's own two links.
fn inertia_of(link: &Link, point: DVec3, axis: DVec3, is_linear: bool, is_own: bool) -> f64 {
    let (lever, mass) = ((point - link.pose().position).cross(axis), link.mass());
    let turning = |push: DVec3| {
        let spin = link.velocity.inverse_tensor * push;
        if is_own {
            return push.dot(spin).recip();
        }
        // A lock further along does not stop the joint, so only the turn that the link is free to make counts.
        let inertia = match link.rigid.freedom {
            RotationFreedom::ThreeAxes(_) => push.dot(spin).recip(),
            _ => push.dot(spin) / (spin.length_squared() * push.length_squared()),
        };
        if inertia.is_finite() { inertia } else { 0.0 }
    };
    match (is_linear, mass > 0.0) {
        (true, true) => mass,
        (true, false) => turning(lever),
        (false, _) => turning(axis) + mass * lever.length_squared(),
    }
}
