//! Closing the gaps of joints by moving their links, which adds no speed.
//!
//! Gaps come from a joint that is spawned apart, from a teleport, and from rounding to `f32`. The links move as impulses
//! along the rows would move them, so their common centre of mass stays where it is.

use bevy::math::{BVec3, DMat3, DVec3};

use super::{drive::RowHistory, link::Link, mechanism::Mechanism};
use crate::math::{geometry::tensor::trace, rotation::freedom::RotationFreedom};

/// No step turns a link by more than this many radians, since its Jacobians hold no further.
const MAX_TURN: f64 = 0.5;

/// A step that leaves more than this share of the error has stalled.
const GOOD_PROGRESS: f64 = 0.97;

/// In its place, links are so many times made heavier by how far they go past this many radians or sizes.
const DAMPINGS: usize = 4;
const DAMPED_MOVE: f64 = 0.05;

/// The most steps in a row. What is left is closed in later ticks.
const MAX_STEPS: usize = 16;

/// A step that makes the gaps worse is halved so many times, before they are taken to be beyond closing.
const MAX_HALVINGS: usize = 4;

/// A gap under this share of its scale is left. An `f32` rotation is no finer.
const LEAST_GAP: f64 = 4.0 * f32::EPSILON as f64;

/// A mechanism counts as having this share of its moments about every axis, though it be a straight row of points.
const LEAST_MOMENT: f64 = 1e-9;

/// What a link keeps while gaps are closed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pin {
    pub holds_place: bool,
    pub holds_turn: bool,
}

impl Mechanism {
    /// Closes the gaps, but for any that is shorter than `resolution`.
    pub fn close_gaps(&mut self, resolution: f64) {
        self.store_impulses();
        let steps = if self.system.is_direct() { MAX_STEPS } else { 1 };
        for _ in 0..steps {
            if self.is_closed(LEAST_GAP, resolution) || !self.step_toward_closed() {
                break;
            }
        }
    }

    /// Whether no gap is over this `share` of its scale, but for the `resolution`.
    pub fn is_closed(&self, share: f64, resolution: f64) -> bool {
        self.blocks.iter().all(|block| {
            let rounding = if self.gauges[block.gauge].kind.is_linear() { resolution } else { 0.0 };
            block.gap().abs().max_element() <= share * block.scale + rounding
        })
    }

    /// Closes them as far as it can with some links held by `pins`, of which there is one for each link.
    pub fn close_gaps_around(&mut self, pins: &[Pin], resolution: f64) {
        self.store_impulses();
        let freedoms =
            Vec::from_iter(self.links.iter().map(|it| (it.rigid.inverse_mass, it.rigid.freedom)));
        for (link, pin) in self.links.iter_mut().zip(pins) {
            link.set_freedom(
                if pin.holds_place { DVec3::ZERO } else { link.rigid.inverse_mass },
                if pin.holds_turn { RotationFreedom::NONE } else { link.rigid.freedom },
            );
        }
        self.read_gauges();
        self.close_gaps(resolution);
        for (link, (inverse_mass, freedom)) in self.links.iter_mut().zip(freedoms) {
            link.set_freedom(inverse_mass, freedom);
        }
        self.is_linearized = false;
    }

    /// Moves some links, each along the axes that it is free on.
    pub fn shift_links(&mut self, shifts: impl IntoIterator<Item = (usize, DVec3)>) {
        for (link, shift) in shifts {
            let link = &mut self.links[link];
            let is_free = link.rigid.inverse_mass.cmpgt(DVec3::ZERO);
            link.displace(DVec3::select(is_free, shift, DVec3::ZERO), DVec3::ZERO);
        }
        self.read_gauges();
    }

    /// Closes those that its own motion has opened. Moving the links changes their angular momentum, so one that hangs from nothing is then given
    /// the spin that restores it.
    pub fn close_gaps_in_motion(&mut self, resolution: f64) {
        let is_free = |link: &Link| {
            let DVec3 { x, y, z } = link.rigid.inverse_mass;
            link.can_be_pushed() && x > 0.0 && x == y && (z == x || z == 0.0)
        };
        if !self.links.iter().all(is_free) || self.is_closed(LEAST_GAP, resolution) {
            return self.close_gaps(resolution);
        }
        let mass: f64 = self.links.iter().map(Link::mass).sum();
        let center_of = |links: &[Link]| {
            links.iter().map(|it| it.rigid.position * it.mass()).sum::<DVec3>() / mass
        };
        let center = center_of(&self.links);
        let lever =
            |link: &Link| (link.rigid.position - center) * link.rigid.inverse_mass * link.mass();
        let momentum = |links: &[Link]| -> DVec3 {
            links
                .iter()
                .map(|it| it.rigid.spin.momentum + lever(it).cross(it.rigid.velocity) * it.mass())
                .sum()
        };
        self.store_impulses();
        let before = momentum(&self.links);
        self.close_gaps(resolution);
        // Links that were made heavier have moved it.
        let shift = center - center_of(&self.links);
        self.links.iter_mut().for_each(|link| link.rigid.position += shift);
        let own =
            |link: &Link, spin: DVec3| link.rigid.freedom.momentum(link.rigid.spin.rotation, spin);
        let [x, y, z] = DVec3::AXES.map(|axis| {
            let of = |it: &Link| own(it, axis) + lever(it).cross(axis.cross(lever(it))) * it.mass();
            self.links.iter().map(of).sum()
        });
        let inertia = DMat3::from_cols(x, y, z);
        let spin = (inertia + DMat3::IDENTITY * (LEAST_MOMENT * trace(inertia))).inverse()
            * (before - momentum(&self.links));
        for link in self.links.iter_mut().filter(|_| spin.is_finite()) {
            link.velocity.apply_impulse(spin.cross(lever(link)) * link.mass(), own(link, spin));
            link.store_impulses();
        }
    }

    /// The sum of the squares of the gaps, each over its scale.
    fn gap_error(&self) -> f64 {
        self.blocks.iter().map(|block| (block.gap() / block.scale).length_squared()).sum()
    }

    /// By a `share` of the changes that the system has found.
    fn displace_links(&mut self, share: f64) {
        for (link, change) in self.links.iter_mut().zip(&self.system.changes) {
            if change.linear != DVec3::ZERO || change.angular != DVec3::ZERO {
                link.displace(change.linear * share, change.angular * share);
            }
        }
        self.read_gauges();
    }

    /// Finds the moves that would close the gaps if the links turned evenly. Returns the largest turn.
    fn solve_gaps(&mut self) -> f64 {
        self.linearize();
        self.system.reset();
        for (index, block) in self.blocks.iter().enumerate() {
            let bounds = block.limits.map(|limit| limit - block.position);
            self.system.rows[index].softness = block.instant_softness(self.tick);
            self.system.hold(index, block.is_rigid(), bounds[0]);
            let has_limit: BVec3 =
                (bounds[0].is_finite_mask() | bounds[1].is_finite_mask()) & !block.is_rigid();
            for row in (0..3).filter(|&row| has_limit.test(row)) {
                self.system.add_law(index, row, &RowHistory::default(), block.scale, |law| {
                    law.confine([bounds[0][row], bounds[1][row]], f64::INFINITY);
                });
            }
        }
        self.system.solve();
        self.system.changes.iter().map(|change| change.angular.length()).fold(0.0, f64::max)
    }

    /// Solves again, with each link that would go far made heavier. A light one between taut ropes would otherwise be sent wide of
    /// where they can reach, and a small one be turned for a gap that is longer than it is.
    fn damp_gaps(&mut self) -> f64 {
        let (velocities, mut turn) = (Vec::from_iter(self.links.iter().map(|it| it.velocity)), 0.0);
        for _ in 0..DAMPINGS {
            for (link, change) in self.links.iter_mut().zip(&self.system.changes) {
                let shares = [change.linear.length() / self.size, change.angular.length()]
                    .map(|distance| (DAMPED_MOVE / distance).min(1.0));
                link.velocity.inverse_mass *= shares[0];
                link.velocity.inverse_tensor *= shares[1];
            }
            self.is_linearized = false;
            turn = self.solve_gaps();
        }
        self.links.iter_mut().zip(velocities).for_each(|(link, velocity)| link.velocity = velocity);
        self.is_linearized = false;
        turn
    }

    /// Returns whether it got any nearer.
    fn step_toward_closed(&mut self) -> bool {
        let turn = self.solve_gaps();
        // The sweeps of a net never overshoot.
        if !self.system.is_direct() {
            self.displace_links((MAX_TURN / turn).min(1.0));
            return true;
        }
        self.try_step(turn, GOOD_PROGRESS) || {
            let turn = self.damp_gaps();
            self.try_step(turn, 1.0)
        }
    }

    /// Takes as much of the system's step, whose largest `turn` is given, as leaves less than a share of the error. Returns whether any does.
    fn try_step(&mut self, turn: f64, left: f64) -> bool {
        let (error, mut share) = (self.gap_error() * left, (MAX_TURN / turn).min(1.0));
        let (links, readings) = (self.links.clone(), self.readings.clone());
        for _ in 0..=MAX_HALVINGS {
            self.displace_links(share);
            if self.gap_error() < error {
                return true;
            }
            self.links.clone_from(&links);
            self.readings.clone_from(&readings);
            share /= 2.0;
        }
        self.follow_readings();
        false
    }
}
