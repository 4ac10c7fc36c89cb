//! Moving a large structure of welds as the rigid bodies that it is.
//!
//! A *lump* is the links that sound welds hold together. Its links agree once they move as one rigid body with their total momentum, which
//! takes no rows at all. What that gives each link is what its welds did, and they [share](super::sharing) it as they would a tree's.

use bevy::math::{DMat3, DQuat, DVec3};

use super::{
    jacobian::Push,
    link::{Link, LinkPose},
};
use crate::math::{
    disjoint_sets::DisjointSets,
    geometry::{
        pose::unit,
        tensor::{inertia_of, mapped, outer, rotation_matrix},
    },
    motion::{rigid::RigidState, velocity::SolverVelocity},
    rotation::{freedom::RotationFreedom, precise_step::SpinState},
};

/// It is empty unless the mechanism is [solid](super::solid).
#[derive(Clone, Default)]
pub(super) struct Lumps {
    /// One for each link.
    parts: Vec<Part>,
    /// Those that hang from nothing.
    lumps: Vec<Lump>,
}

#[derive(Clone)]
struct Part {
    /// There is none if it is held to an anchor, or is one.
    lump: Option<usize>,
    mass: f64,
    /// From its lump's centre of mass. These and the pushes are in the world's axes, and turn with it.
    lever: DVec3,
    inertia: DMat3,
    /// What its welds have given it in the last solve, and in all those that have counted since they last shared their load.
    last_push: Push,
    total_push: Push,
}

#[derive(Clone)]
struct Lump {
    center: DVec3,
    mass: f64,
    inertia: DMat3,
    inverse_inertia: DMat3,
    is_planar: bool,
    /// That of the last solve, about its centre.
    momentum: Push,
}

impl Part {
    fn momentum(&self, velocity: DVec3, spin: DVec3) -> Push {
        Push { linear: velocity * self.mass, angular: self.inertia * spin }
    }
}

impl Lump {
    /// How it turns, with its present axes for its own.
    fn freedom(&self) -> RotationFreedom {
        match self.is_planar {
            true => RotationFreedom::about(DVec3::Z, self.inertia, DQuat::IDENTITY),
            false => RotationFreedom::free(self.inertia),
        }
    }

    /// The velocity at `lever` from its centre, and the spin.
    #[inline]
    fn motion_at(&self, lever: DVec3) -> (DVec3, DVec3) {
        let spin = self.inverse_inertia * self.momentum.angular;
        (self.momentum.linear * self.mass.recip() + spin.cross(lever), spin)
    }
}

impl Lumps {
    /// `welds` has the two links of each that is sound.
    pub fn new(links: &[Link], welds: impl Iterator<Item = [usize; 2]>) -> Self {
        let movable = |link: usize| links[link].can_be_pushed().then_some(link);
        let firsts = first_links(links.len(), welds.map(|weld| weld.map(movable)));
        let (mut parts, mut lumps) = (Vec::<Part>::with_capacity(links.len()), Vec::new());
        for (index, link) in links.iter().enumerate() {
            let RigidState { position, spin, freedom, .. } = link.rigid;
            let lump = match movable(index).and(firsts[index]) {
                Some(first) if first == index => {
                    lumps.push(Lump {
                        center: position,
                        mass: 0.0,
                        inertia: DMat3::ZERO,
                        inverse_inertia: DMat3::ZERO,
                        is_planar: is_planar(link),
                        momentum: Push::default(),
                    });
                    Some(lumps.len() - 1)
                }
                first => first.and_then(|first| parts[first].lump),
            };
            let inertia = match freedom {
                _ if !link.can_be_pushed() => DMat3::ZERO,
                RotationFreedom::ThreeAxes(_) => link.velocity.inverse_tensor.inverse(),
                _ => outer(freedom.momentum(spin.rotation, DVec3::Z), DVec3::Z),
            };
            let (mass, push) = (link.mass(), Push::default());
            if let Some(lump) = lump.map(|lump| &mut lumps[lump]) {
                lump.mass += mass;
                lump.center += (position - lump.center) * (mass / lump.mass);
            }
            parts.push(Part {
                lump,
                mass,
                lever: position,
                inertia,
                last_push: push,
                total_push: push,
            });
        }
        for part in &mut parts {
            let Some(lump) = part.lump.map(|lump| &mut lumps[lump]) else { continue };
            part.lever -= lump.center;
            lump.inertia += part.inertia + inertia_of(outer(part.lever, part.lever * part.mass));
        }
        for lump in &mut lumps {
            lump.inverse_inertia = match lump.is_planar {
                true => lump.freedom().inverse_tensor(DQuat::IDENTITY),
                false => lump.inertia.inverse(),
            };
        }
        Self { parts, lumps }
    }

    /// Finds the pushes with which the links agree, if each has the given `momentum`.
    fn solve(&mut self, momentum: impl Fn(usize, &Part) -> Push) {
        self.lumps.iter_mut().for_each(|lump| lump.momentum = Push::default());
        for (link, part) in self.parts.iter_mut().enumerate() {
            let Push { linear, angular } = momentum(link, part);
            part.last_push = Push { linear: -linear, angular: -angular };
            if let Some(lump) = part.lump {
                self.lumps[lump].momentum +=
                    Push { linear, angular: angular + part.lever.cross(linear) };
            }
        }
        for part in &mut self.parts {
            if let Some(lump) = part.lump {
                let (velocity, spin) = self.lumps[lump].motion_at(part.lever);
                part.last_push += part.momentum(velocity, spin);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Whether none of them can move.
    pub fn are_held(&self) -> bool {
        self.lumps.is_empty()
    }

    /// Makes the velocities of the `links` agree, and sets the `changes` that that takes.
    pub fn solve_velocities(&mut self, links: &mut [Link], changes: &mut [SolverVelocity]) {
        self.solve(|link, part| {
            part.momentum(links[link].velocity.linear, links[link].velocity.angular)
        });
        let parts = self.parts.iter_mut().zip(changes);
        for (link, (part, change)) in links.iter_mut().zip(parts) {
            change.clear_motion();
            if part.last_push == Push::default() {
                continue;
            }
            part.total_push += part.last_push;
            change.apply_impulse(part.last_push.linear, part.last_push.angular);
            match part.lump {
                Some(_) => link.velocity.add(change),
                None => link.set_motion([DVec3::ZERO; 3]),
            }
        }
    }

    /// Makes some `changes` of the links agree.
    pub fn answer(&mut self, changes: &mut [SolverVelocity]) {
        self.solve(|link, part| part.momentum(changes[link].linear, changes[link].angular));
        for (change, Part { last_push, .. }) in changes.iter_mut().zip(&self.parts) {
            change.apply_impulse(last_push.linear, last_push.angular);
        }
    }

    /// Counts a `share` of the pushes of the last solve.
    pub fn count(&mut self, share: f64) {
        self.parts.iter_mut().for_each(|part| part.total_push += part.last_push * share);
    }

    #[cfg(feature = "contacts")]
    pub fn last_pushes(&self) -> Vec<Push> {
        self.parts.iter().map(|part| part.last_push).collect()
    }

    /// Those that have counted since the last call.
    pub fn take_pushes(&mut self) -> Vec<Push> {
        self.parts.iter_mut().map(|part| core::mem::take(&mut part.total_push)).collect()
    }

    /// Moves the `links` on by `time`, with the momenta of the last solve.
    pub fn drift(&mut self, links: &mut [Link], time: f64) {
        if self.are_held() {
            return;
        }
        // The welds turn the momentum of each part, as far as the lump does not wobble instead.
        let before = self.lumps.clone();
        self.solve(|_, part| {
            let Some(lump) = part.lump.map(|lump| &before[lump]) else { return Push::default() };
            let spin = lump.motion_at(DVec3::ZERO).1;
            let Push { linear, angular } = part.momentum(spin.cross(part.lever), spin);
            Push { linear: linear.cross(spin), angular: angular.cross(spin) }
        });
        self.count(time);
        self.lumps = before;
        let turns = Vec::from_iter(self.lumps.iter_mut().map(|lump| {
            let spin = SpinState { rotation: DQuat::IDENTITY, momentum: lump.momentum.angular };
            let mut rigid = RigidState::turning(spin, lump.freedom());
            rigid.drift(spin.momentum * time);
            let turn = unit(rigid.spin.rotation);
            let matrix = rotation_matrix(turn);
            lump.center += lump.momentum.linear * (time / lump.mass);
            lump.inertia = mapped(lump.inertia, matrix);
            lump.inverse_inertia = mapped(lump.inverse_inertia, matrix);
            (turn, matrix)
        }));
        for (link, part) in links.iter_mut().zip(&mut self.parts) {
            let Some(index) = part.lump else { continue };
            let (lump, (turn, matrix)) = (&self.lumps[index], turns[index]);
            let Push { linear, angular } = part.total_push;
            part.total_push = Push { linear: matrix * linear, angular: matrix * angular };
            (part.lever, part.inertia) = (matrix * part.lever, mapped(part.inertia, matrix));
            let (velocity, spin) = lump.motion_at(part.lever);
            let angle = match link.rigid.freedom {
                RotationFreedom::OneAxis { axis, .. } => axis.dot(spin) * time,
                _ => 0.0,
            };
            let end = LinkPose {
                position: lump.center + part.lever,
                rotation: unit(turn * link.rigid.spin.rotation),
                angle: link.rigid.angle + angle,
            };
            link.set_motion([velocity, spin, part.inertia * spin]);
            link.arrive(&end, time);
        }
    }
}

/// For each of `count` links, the first link of its lump, unless that is held to an anchor. `welds` has `None` for an anchor.
pub(super) fn first_links(
    count: usize,
    welds: impl Iterator<Item = [Option<usize>; 2]>,
) -> Vec<Option<usize>> {
    // All anchors are one, and come before the links.
    let node = |link: Option<usize>| link.map_or(0, |link| link as u32 + 1);
    let mut sets = DisjointSets::new(count + 1);
    welds.for_each(|[a, b]| sets.join(node(a), node(b)));
    sets.labels()[1..].iter().map(|&root| (root as usize).checked_sub(1)).collect()
}

/// Whether it is free to move in the XY plane, and to turn in it, and no more.
pub(super) fn is_planar(link: &Link) -> bool {
    let DVec3 { x, y, z } = link.rigid.inverse_mass;
    let turns = matches!(link.rigid.freedom, RotationFreedom::OneAxis { axis, inverse_moment, .. }
        if axis.abs() == DVec3::Z && inverse_moment > 0.0);
    turns && x > 0.0 && x == y && z == 0.0 && link.rigid.velocity.z == 0.0
}
