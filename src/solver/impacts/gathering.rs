//! Finding the few bodies that take one impact, and giving it to them.
//!
//! It takes all the points that are closing and that its bodies join, and leaves out those that could bounce but are not closing yet.
//! What that sends together is the next impact. So a cradle passes its swing along, a symmetric hit stays symmetric, and at a
//! restitution of one no energy is lost (Smith and others, "Reflections on Simultaneous Impact", 2012).
//!
//! A point that is in the way of the push is a *support* if it has no restitution or bears a load, so a crate on the floor is as hard as the floor. So is a
//! joint. What only lies beside or on top takes no part, and changes nothing.

use core::ops::Range;

use bevy::{math::DVec3, prelude::*};
use smallvec::SmallVec;

use super::{approach::Approach, group::solve_group, point::ImpactPoint, whole::WholeImpact};
use crate::{
    collision::Onset,
    math::complementarity::PUSH_ONLY,
    solver::{
        constraints::Constraints,
        contact::{
            direct::DirectContacts,
            impulses::PassParams,
            loading::pinch,
            now::Now,
            set::{BatchPair, ContactSet},
        },
        jacobian::Jacobian,
        nearby::NearbyBodies,
        pinching::solve_giving_way,
        plain::PlainBody,
        rows::{Motion, Rows},
    },
};

/// No contact is added to so many points. What is beyond them takes the push as an impact of its own, or softly.
const MAX_POINTS: usize = 48;

/// A contact is in the way of a push if their cosine is over this.
const IN_THE_WAY: f64 = 0.1;

/// A body that is so many times as heavy as what drives the push needs no support.
const IMMOVABLE_RATIO: f64 = 30.0;

/// All that an impact reads and changes.
pub(crate) struct Scene<'a, 'b, 'c> {
    pub set: &'a mut ContactSet<'b>,
    pub rows: &'a mut Rows,
    pub direct: &'a DirectContacts,
    pub biased: PassParams,
    pub plain: &'a [PlainBody],
    pub drives: &'a mut [&'c mut dyn Constraints],
    /// The time into the drift at which a body in flight has the velocity of its row.
    pub true_at: f64,
}

impl Scene<'_, '_, '_> {
    /// Turns the bodies in `some` rows to where they are `now`. An impact on a body as it was turned earlier would not keep energy.
    /// One that is hemmed in has none to keep.
    pub fn catch_up(&mut self, some: &[usize], now: &Now) {
        let (plain, rows) = (self.plain, &mut *self.rows);
        let has_turned = |&row: &usize| {
            !now.bodies[row].is_hemmed_in()
                && plain.get(row).is_some_and(|body| body.catch_up(rows, row, now.time as f32))
        };
        let turned = SmallVec::<[_; 2]>::from_iter(some.iter().copied().filter(has_turned));
        self.set.follow_bodies(&turned, self.rows, now);
    }
}

/// A body that a push has reached.
struct Reached {
    row: usize,
    /// `None` if it is hit, and may turn any way.
    direction: Option<DVec3>,
    driving_mass: f64,
}

/// It is kept from one impact to the next, for its memory.
#[derive(Default)]
pub(super) struct Impact {
    bodies: NearbyBodies,
    points: Vec<ImpactPoint>,
    contacts: Vec<(Approach, Range<usize>)>,
    /// For each kind of drive that holds a body: its index, the row of the body, and its points.
    holds: Vec<(usize, usize, Range<usize>)>,
    /// The rows of all the links of the mechanisms that take it as wholes, in order.
    wholes: Vec<usize>,
    reached: Vec<Reached>,
}

impl Impact {
    /// Finds all that takes the impact which starts at `first`. If it `is_dead`, nothing bounces.
    pub fn gather(&mut self, first: Approach, is_dead: bool, scene: &mut Scene, now: &Now) {
        self.bodies.clear();
        self.points.clear();
        self.contacts.clear();
        self.holds.clear();
        self.wholes.clear();
        self.reached.clear();
        self.add(first, None, now);
        let (mut next, mut count) = (0, 0);
        while let Some(&Reached { row, direction, driving_mass }) = self.reached.get(next) {
            next += 1;
            scene.catch_up(&[row], now);
            self.add_holds(row, driving_mass, scene, now);
            self.add_whole(row, &mut count, scene, now);
            let needs_support = now.bodies[row].usual_mass < IMMOVABLE_RATIO * driving_mass;
            for id in scene.set.contacts_of(row).take_while(|_| needs_support) {
                if count >= MAX_POINTS || self.contacts.iter().any(|it| it.0.id == id) {
                    continue;
                }
                let pair = &scene.set.pairs[id.pair as usize];
                let outward = pair.pair.manifolds[id.manifold as usize]
                    .outward(usize::from(pair.rows[1] == row));
                if direction.is_some_and(|push| push.dot(outward) <= IN_THE_WAY) {
                    continue;
                }
                let Some(it) = Approach::new(id, scene.set, scene.rows, now) else { continue };
                let touching = it.points.iter().filter(|point| it.is_touching(point)).count();
                let is_hit = it.points.iter().any(|point| it.is_hit(point));
                let is_support = it.material.restitution == 0.0 || is_dead || it.is_resting;
                if is_hit || is_support && touching > 0 {
                    count += touching;
                    self.add(it, (!is_hit).then_some((outward, driving_mass)), now);
                }
            }
        }
        self.make_points(is_dead, scene, now);
    }

    /// Adds a contact that is hit, or else that passes on a `push`: its direction and the mass that drives it.
    fn add(&mut self, approach: Approach, push: Option<(DVec3, f64)>, now: &Now) {
        for side in 0..2 {
            let other_mass = now.bodies[approach.rows[1 - side]].usual_mass;
            let (direction, driving_mass) =
                push.map_or((None, other_mass), |it| (Some(it.0), it.1));
            self.reach(Reached { row: approach.rows[side], direction, driving_mass }, now);
        }
        self.contacts.push((approach, 0..0));
    }

    fn reach(&mut self, body: Reached, now: &Now) {
        if now.bodies[body.row].is_dynamic && self.reached.iter().all(|it| it.row != body.row) {
            self.reached.push(body);
        }
    }

    /// Adds the joints and the stops of the body in `row`, unless it has them.
    fn add_holds(&mut self, row: usize, driving_mass: f64, scene: &Scene, now: &Now) {
        let index = self.bodies.index_of(row, now.bodies, scene.rows);
        if row < scene.plain.len()
            || self.points.iter().any(|point| point.row.bodies.contains(&index))
        {
            return;
        }
        for (kind, drives) in scene.drives.iter().enumerate() {
            let start = self.points.len();
            drives.supports(row, &mut self.points);
            for point in start..self.points.len() {
                let rows = self.points[point].row.bodies;
                self.points[point].row.bodies =
                    rows.map(|it| self.bodies.index_of(it, now.bodies, scene.rows));
                self.points[point].limits =
                    self.points[point].limits.map(|it| it / now.bodies[row].unit_mass);
                rows.into_iter().for_each(|row| {
                    self.reach(Reached { row, direction: None, driving_mass }, now)
                });
            }
            self.holds.extend((start < self.points.len()).then_some((
                kind,
                row,
                start..self.points.len(),
            )));
        }
    }

    /// If the body in `row` is part of a whole, adds the hits on all of that. `count` is that of the points so far.
    fn add_whole(&mut self, row: usize, count: &mut usize, scene: &Scene, now: &Now) {
        if !now.bodies[row].is_link || self.wholes.binary_search(&row).is_ok() {
            return;
        }
        let links = scene.drives.iter().flat_map(|it| it.whole_of(row));
        for link in links {
            self.wholes.push(link);
            for id in scene.set.contacts_of(link) {
                if *count < MAX_POINTS
                    && self.contacts.iter().all(|it| it.0.id != id)
                    && let Some(it) = Approach::new(id, scene.set, scene.rows, now)
                    && it.points.iter().any(|point| it.is_hit(point))
                {
                    *count += it.points.iter().filter(|point| it.is_touching(point)).count();
                    self.add(it, None, now);
                }
            }
        }
        self.wholes.sort_unstable();
    }

    /// A mechanism cannot be moved in the middle of a drift, so an impact that has one is taken as that begins.
    fn time(&self, now: &Now) -> f64 {
        if self.reached.iter().any(|it| now.bodies[it.row].is_link) { 0.0 } else { now.time }
    }

    fn make_points(&mut self, is_dead: bool, scene: &Scene, now: &Now) {
        let (time, links) =
            (self.time(now), self.reached.iter().filter(|it| now.bodies[it.row].is_link));
        let are_links_pressed = links.clone().any(|it| scene.set.is_pressed(it.row));
        let bounces = !is_dead && self.contacts.iter().any(|it| it.0.material.is_bouncy());
        // A body in flight has more or less than the velocity of its row. That matters only to a bounce.
        let pull = |row: usize| match now.bodies[row] {
            body if !bounces || !body.is_dynamic || body.is_link && are_links_pressed => {
                DVec3::ZERO
            }
            body => {
                if scene.set.is_pressed(row) {
                    DVec3::ZERO
                } else {
                    body.acceleration
                }
            }
        };
        for &Reached { row, .. } in &self.reached {
            let index = self.bodies.index_of(row, now.bodies, scene.rows);
            self.bodies.shift(index, pull(row) * (time - scene.true_at));
        }
        for (it, range) in &mut self.contacts {
            let bodies = it.rows.map(|row| self.bodies.index_of(row, now.bodies, scene.rows));
            let (start, early, material) = (self.points.len(), now.time - time, it.material);
            for point in it.points.iter().filter(|point| it.is_touching(point)) {
                let is_hit = it.is_hit(point);
                if !(is_hit || is_dead || material.restitution == 0.0 || it.is_resting) {
                    continue;
                }
                let anchors = [point.anchors[0] - it.velocity * early, point.anchors[1]];
                let row = Jacobian::at_point(bodies, anchors, it.normal);
                let gap = point.separation.max(0.0)
                    + if is_hit { point.speed.max(0.0) * early } else { 0.0 };
                let dead_speed =
                    if early > 0.0 && is_hit { -gap / now.timing.substep } else { 0.0 };
                let mut rebound = 0.0;
                if is_hit && bounces {
                    // Newton's rule: e times the speed of the hit. A point that is still apart by s leaves at the speed that it
                    // would have on getting back there, which under a pull g is √(e²·(v² + 2·g·s) − 2·g·s).
                    let speed = row.speed(&self.bodies.velocities).min(0.0);
                    let fall =
                        (2.0 * (pull(it.rows[0]) - pull(it.rows[1])).dot(it.normal) * gap).max(0.0);
                    let square =
                        material.restitution * material.restitution * (speed * speed + fall) - fall;
                    // A pressed body that is rocking over has less than its row's speed yet, by up to that of a fall.
                    let unseen =
                        |side: usize| now.bodies[it.rows[side]].acceleration - pull(it.rows[side]);
                    let gain = if now.bodies[it.rows[0]].is_dynamic {
                        0.0
                    } else {
                        -unseen(1).dot(it.normal)
                    };
                    let excess = (1.0 + material.restitution)
                        * gain.max(0.0)
                        * (scene.true_at - time).max(0.0);
                    rebound = (square.max(0.0).sqrt() - excess).max(material.kick);
                }
                self.points.push(ImpactPoint {
                    anchors,
                    friction: material.friction,
                    surface_velocity: it.belt,
                    dead_speed,
                    target_speed: if rebound > 0.0 { rebound } else { dead_speed },
                    is_kick: rebound > 0.0 && material.kick > 0.0,
                    ..ImpactPoint::support(row, PUSH_ONLY)
                });
            }
            *range = start..self.points.len();
        }
    }

    /// Solves it, and gives the bodies their new velocities. Adds the rows of those to `changed`.
    ///
    /// A drift moves each body at one velocity. So each is put back by the change times the time until the impact, and is where it
    /// should be from then on.
    pub fn apply(&mut self, scene: &mut Scene, now: &Now, changed: &mut Vec<usize>) {
        if self.points.is_empty() {
            return;
        }
        let mass = self
            .reached
            .iter()
            .map(|it| now.bodies[it.row].mass / now.bodies[it.row].unit_mass)
            .sum();
        if self.wholes.is_empty() {
            solve_giving_way(&mut self.points, &mut self.bodies.velocities, mass, solve_group);
        } else {
            self.solve_with_wholes(mass, scene, now, changed);
        }
        for (it, range) in &self.contacts {
            if self.points[range.clone()].iter().any(|point| point.impulse.along > 0.0) {
                note_onset(it, scene, now);
            }
        }
        let time = self.time(now) as f32;
        for (row, change) in self.bodies.changes() {
            scene.rows.velocities[row] += change;
            scene.rows.displacements[row].linear -= change.linear * time;
            if row < scene.plain.len() {
                scene.rows.displacements[row].angular -= change.angular * time;
            }
            changed.push(row);
        }
        for (it, range) in &self.contacts {
            count_impulse(it, &self.points[range.clone()], scene, now);
        }
        for (kind, row, range) in &self.holds {
            let unit_mass = now.bodies[*row].unit_mass;
            self.points[range.clone()]
                .iter_mut()
                .for_each(|point| point.impulse.along *= unit_mass);
            scene.drives[*kind].count_impact(*row, &self.points[range.clone()]);
        }
    }

    /// Also gives the links of the wholes their new velocities.
    fn solve_with_wholes(
        &mut self,
        mass: f64,
        scene: &mut Scene,
        now: &Now,
        changed: &mut Vec<usize>,
    ) {
        let links =
            self.bodies.rows.iter().enumerate().filter(|(_, row)| self.wholes.contains(row));
        let unit_mass = now.bodies[self.wholes[0]].unit_mass;
        let impact = WholeImpact {
            points: &mut self.points,
            bodies: &mut self.bodies.velocities,
            links: links.map(|(index, &row)| (index, row)).collect(),
            drives: scene.drives,
            mass,
            unit_mass,
        };
        for (row, change) in impact.solve() {
            scene.rows.velocities[row] +=
                Motion::new(change.linear, change.angular_impulse / unit_mass);
            changed.push(row);
        }
    }
}

/// Keeps the moment of a pair's first impact in the tick.
fn note_onset(approach: &Approach, scene: &mut Scene, now: &Now) {
    let BatchPair { pair, rows, .. } = &mut scene.set.pairs[approach.id.pair as usize];
    let pose = |side: usize| {
        let start = &now.world.body(pair.bodies[side]).trajectory;
        now.pose(scene.rows, rows[side]).unwrap_or((start.origin, start.rotation))
    };
    if pair.onset.is_none() {
        pair.onset =
            Some(Box::new(Onset::new(now.timing.tick - now.elapsed - now.time, [0, 1].map(pose))));
    }
}

/// Adds what some `points` have taken to the total of their contact. If any has given way, that is pinched from now on.
fn count_impulse(approach: &Approach, points: &[ImpactPoint], scene: &mut Scene, now: &Now) {
    let (id, set) = (approach.id, &mut *scene.set);
    let mut constraint = set.constraint(id);
    if now.time > 0.0 {
        let motion = constraint.motion(&approach.rows.map(|row| scene.rows.velocities[row].into()));
        constraint.lift_off(motion.pressing);
    }
    let impulse: DVec3 =
        points.iter().map(|it| it.row.linear * it.impulse.along + it.impulse.across).sum();
    constraint.impulses.total = constraint.impulses.total + impulse.as_vec3().into();
    constraint.impulses.standing += f32::from(impulse != DVec3::ZERO);
    let BatchPair { pair, rows, has_jumped, .. } = &mut set.pairs[id.pair as usize];
    if points.iter().any(|point| point.is_kick)
        && rows.iter().any(|&row| now.bodies[row].is_character)
    {
        (*has_jumped, constraint.law.hit_speed, constraint.law.is_bouncy) = (true, f32::MAX, 0.0);
        pair.manifolds[id.manifold as usize].material.kick = 0.0;
    }
    if points.iter().any(|point| point.yield_speed > 0.0) {
        pair.is_pinched = true;
        let colliders = pair.proxies.map(|proxy| now.world.collider(proxy));
        pinch(&mut constraint.law, &pair.manifolds[id.manifold as usize], colliders, now.timing);
    }
    let (groups, place) = set.lane_mut(id);
    groups.set_impulses(place, &constraint.impulses);
    groups.set_law(place, &constraint.law);
}
