//! The impacts of one drift, in the order of their times.
//!
//! They are all found before the drift, in which each body goes straight. An impact turns its own bodies to its moment, and changes only
//! those, whose pairs are then looked at again from that moment. So its cost does not depend on the size of its island.

use core::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{
    approach::Approach,
    confirmation::is_true_hit,
    gathering::{Impact, Scene},
};
use crate::{
    geometry::contact::Clipper,
    solver::contact::{
        block::ContactId, group::Law, now::Now, set::ContactSet, tracking::Tracking,
    },
};

/// What one body may spend on impacts in a drift. Past that it no longer bounces, and past the second figure its hits are left to
/// the soft contacts. With low restitution, or in a jam, they would never end.
const BOUNCE_BUDGET: u32 = 48;
const BUDGET: u32 = 64;

/// What an impact costs if it bounces, and if it is dead or is driven by a kinematic body.
const BOUNCE_COST: u32 = 1;
const DEAD_COST: u32 = 8;

/// How often a pair may be put off in a drift. Each look at a body that spins wildly finds new times for all its contacts, without end.
const MAX_DELAYS: u32 = 1024;

/// A contact that is to be looked at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Event {
    /// The bits of a time into the drift, which are in the order of the times.
    time: u64,
    /// How many impacts in a row have led to it at that time.
    round: u32,
    contact: ContactId,
}

#[derive(Default)]
pub(crate) struct Impacts {
    queue: BinaryHeap<Reverse<Event>>,
    impact: Impact,
    /// For each row, what it has spent.
    spent: Vec<u32>,
    /// For each pair, how often it has been put off.
    delays: Vec<u32>,
    clipper: Clipper,
}

impl Impacts {
    /// Takes every impact of the coming drift. Returns whether there were any.
    pub fn resolve(&mut self, scene: &mut Scene, tracking: &mut Tracking, start: &Now) -> bool {
        self.add_found(scene, 0.0, 0);
        scene.set.list_incident(start.bodies);
        self.spent.clear();
        self.spent.resize(start.bodies.len(), 0);
        self.delays.clear();
        self.delays.resize(scene.set.pairs.len(), 0);
        // The rows that impacts have changed: in this round, and at this time.
        let (mut hit, mut changed) = (Vec::new(), Vec::new());
        let (mut now, mut round, mut has_hit) = (*start, 0, false);
        loop {
            let next = self.queue.peek().map(|event| event.0);
            let is_later = next.is_none_or(|event| event.time != now.time.to_bits());
            if !hit.is_empty() && (is_later || next.is_some_and(|event| event.round > round)) {
                hit.sort_unstable();
                hit.dedup();
                scene.set.follow_bodies(&hit, scene.rows, &now);
                self.add_found(scene, now.time, round + 1);
                changed.append(&mut hit);
            } else if !changed.is_empty() && is_later {
                changed.sort_unstable();
                changed.dedup();
                if tracking.refresh_around(&changed, scene.set, scene.rows, &now) {
                    scene.direct.solve(scene.set, now.bodies, scene.rows, scene.biased);
                }
                self.add_found(scene, now.time, 0);
                (has_hit, _) = (true, changed.clear());
            } else if let Some(event) = next {
                while self.queue.peek() == Some(&Reverse(event)) {
                    self.queue.pop();
                }
                (now.time, round) = (f64::from_bits(event.time), event.round);
                self.take(event, scene, tracking, &now, &mut hit);
                self.add_found(scene, now.time, round);
            } else {
                return has_hit;
            }
        }
    }

    /// Adds the contacts that the kernel has found may hit, to be looked at from `time`.
    fn add_found(&mut self, scene: &mut Scene, time: f64, round: u32) {
        let event = |contact| Reverse(Event { time: time.to_bits(), round, contact });
        self.queue.extend(scene.set.take_hits().map(event));
    }

    /// Takes the impact of `event` if it is due, and else puts it off until it is.
    fn take(
        &mut self,
        event: Event,
        scene: &mut Scene,
        tracking: &mut Tracking,
        now: &Now,
        changed: &mut Vec<usize>,
    ) {
        scene.catch_up(&scene.set.pairs[event.contact.pair as usize].rows.clone(), now);
        let Some(approach) = Approach::new(event.contact, scene.set, scene.rows, now) else {
            return;
        };
        let Some(wait) = approach.time_of_impact(now.timing.substep, event.round > 0) else {
            return;
        };
        if wait > 0.0 {
            return self.put_off(event.contact, wait, now);
        }
        if event.round == 0
            && !is_true_hit(&approach, scene.set, scene.rows, now, &mut self.clipper)
        {
            // Its plane reaches past the shape, so it does nothing until it has been found again.
            tracking.expire(event.contact.pair as usize, scene.set, now);
            return edit_law(scene.set, event.contact, |law| {
                (law.max_push, law.hit_speed) = (0.0, f32::MAX)
            });
        }
        let pushed = approach.rows.into_iter().filter(|&row| now.bodies[row].is_dynamic);
        let spent = pushed.clone().map(|row| self.spent[row]).min().unwrap_or(BUDGET);
        if spent >= BUDGET {
            return edit_law(scene.set, event.contact, |law| law.hit_speed = f32::MAX);
        }
        let is_driven = approach.rows.iter().any(|&row| now.bodies[row].is_kinematic());
        let cost =
            if approach.material.restitution > 0.0 && !is_driven { BOUNCE_COST } else { DEAD_COST };
        pushed.for_each(|row| self.spent[row] += cost);

        self.impact.gather(approach, spent >= BOUNCE_BUDGET, scene, now);
        self.impact.apply(scene, now, changed);
    }

    fn put_off(&mut self, contact: ContactId, wait: f64, now: &Now) {
        let (time, delays) = (now.time + wait, &mut self.delays[contact.pair as usize]);
        if now.time < time && time < now.timing.substep && *delays < MAX_DELAYS {
            *delays += 1;
            self.queue.push(Reverse(Event { time: time.to_bits(), round: 0, contact }));
        }
    }
}

fn edit_law(set: &mut ContactSet, contact: ContactId, edit: impl FnOnce(&mut Law<f32>)) {
    let mut law = set.constraint(contact).law;
    edit(&mut law);
    let (groups, place) = set.lane_mut(contact);
    groups.set_law(place, &law);
}
