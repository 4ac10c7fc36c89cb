//! How the points of one contact are closing, at some moment of a drift.

use arrayvec::ArrayVec;
use bevy::math::DVec3;

use crate::{
    collision::material::Material,
    shape::tolerances::{ARRIVED, LINEAR_SLOP, MAX_POINTS},
    solver::{
        contact::{block::ContactId, loading::widen, now::Now, set::ContactSet},
        rows::Rows,
    },
};

/// A point bears a load if its impulse would give it this share of the speed that it may tremble at.
const LEAST_LOAD: f32 = 0.125;

#[derive(Clone, Copy)]
pub(super) struct ApproachPoint {
    /// From the first pivot and from the second.
    pub anchors: [DVec3; 2],
    pub separation: f64,
    /// How fast it is closing in the drift, and in how long it will arrive.
    pub speed: f64,
    pub arrival: f64,
    /// What turning adds to that speed in a second.
    pub gain: f64,
    pub is_pressed: bool,
}

pub(super) struct Approach {
    pub id: ContactId,
    /// The larger side is first.
    pub rows: [usize; 2],
    pub normal: DVec3,
    /// Those that can give way.
    pub points: ArrayVec<ApproachPoint, MAX_POINTS>,
    /// That of the second pivot from the first.
    pub velocity: DVec3,
    pub belt: DVec3,
    pub material: Material,
    pub size: f64,
    pub hit_speed: f64,
    /// Whether it is bearing a load, and so passes a push on without a bounce.
    pub is_resting: bool,
}

impl Approach {
    /// `None` if the manifold is gone, or is pinched.
    pub fn new(id: ContactId, set: &ContactSet, all: &Rows, now: &Now) -> Option<Self> {
        let (time, h) = (now.time, now.timing.substep);
        let pair = &set.pairs[id.pair as usize];
        let manifold =
            pair.pair.manifolds.get(id.manifold as usize).filter(|_| !pair.pair.is_pinched)?;
        let (rows, mut constraint) = (pair.ordered_rows(id.manifold as usize), set.constraint(id));
        constraint.measure(&rows.map(|row| all.displacements[row].into()));
        let velocities = rows.map(|row| all.velocities[row].into());
        let velocity = all.velocity(rows[1]) - all.velocity(rows[0]);
        constraint.shift = constraint.shift + (velocity * time).as_vec3().into();
        let motion = constraint.motion(&velocities).pressing;
        let ([first, second], linear) = (constraint.levers().map(widen), &constraint.linear);
        let normal = widen(linear.frame.x);
        let count = manifold.geometry.points.len();
        let deepest = linear.separations[..count].iter().fold(f32::MAX, |least, &it| least.min(it));
        let point = |index: usize| {
            let offset = widen(
                linear.offset(index) + linear.frame.x * (linear.separations[index] - deepest),
            );
            let speed = -f64::from(linear.at_point(index, motion));
            let separation = f64::from(constraint.separation(index)) - speed * time;
            let gain = -2.0 * f64::from(constraint.free_bend(index, h as f32)) / h;
            let square = speed * speed + 2.0 * separation.max(0.0) * gain;
            let closing = (speed + square.sqrt()) / 2.0;
            let is_pressed = constraint.impulses.normal[index] > 0.0;
            ApproachPoint {
                anchors: [first + offset, second + offset],
                separation,
                // A point that is held ends each drift at its bend.
                speed: if is_pressed {
                    speed.min(speed + f64::from(constraint.held_bend(index, h as f32)))
                } else {
                    speed
                },
                arrival: if closing > 0.0 { separation / closing } else { f64::INFINITY },
                gain,
                is_pressed,
            }
        };
        let least_load = LEAST_LOAD * (constraint.law.tremor + constraint.law.hit_speed / 8.0);
        let mut approach = Self {
            id,
            rows,
            normal,
            points: (0..count).filter(|&index| linear.masses[index] > 0.0).map(point).collect(),
            velocity,
            belt: widen(constraint.law.belt),
            material: manifold.material,
            size: manifold.size,
            hit_speed: constraint.law.hit_speed.into(),
            is_resting: (0..count)
                .any(|it| constraint.impulses.normal[it] > linear.masses[it] * least_load),
        };
        if manifold.curvatures.iter().all(|it| it.is_ball) {
            let smaller = manifold.smaller_side();
            let radii = [1 - smaller, smaller].map(|side| manifold.curvatures[side].radius);
            let features = set.features(id);
            let centers = [0, 1].map(|side| {
                let start = widen(features.outlines[side].centers[0]);
                (start, all.poses[rows[side]].turn() * start)
            });
            let gap = widen(features.gaps[0])
                + (all.position(rows[1], time) + centers[1].1 - centers[1].0)
                - (all.position(rows[0], time) + centers[0].1 - centers[0].0);
            let spins = [0, 1].map(|side| all.spin(rows[side]).cross(centers[side].1));
            let flatten = DVec3::new(1.0, 1.0, features.depth.into());
            let [gap, passing] = [gap, velocity + spins[1] - spins[0]].map(|it| it * flatten);
            approach.meet_balls(gap, passing, centers.map(|it| it.1 * flatten), radii);
        }
        Some(approach)
    }

    /// Two balls meet on the line of their `centers`, which are `gap` apart and `passing` at that velocity.
    fn meet_balls(&mut self, gap: DVec3, passing: DVec3, centers: [DVec3; 2], radii: [f64; 2]) {
        let (Some(point), Some(normal)) = (self.points.first_mut(), gap.try_normalize()) else {
            return;
        };
        let (reach, toward) = (radii[0] + radii[1], -gap.dot(passing));
        let excess = gap.length_squared() - reach * reach;
        let root = (toward * toward - passing.length_squared() * excess).sqrt();
        let second = centers[1] - normal * radii[1];
        *point = ApproachPoint {
            anchors: [centers[0] + gap - normal * radii[1], second],
            separation: gap.length() - reach,
            speed: -passing.dot(normal),
            arrival: if toward > 0.0 && root >= 0.0 {
                excess / (toward + root)
            } else {
                f64::INFINITY
            },
            ..*point
        };
        self.normal = normal;
    }

    pub fn has_arrived(&self, point: &ApproachPoint) -> bool {
        point.separation <= ARRIVED * self.size
    }

    /// Whether it takes part in an impact that another point has started. So all the corners of a flat landing hit
    /// together, though the body is not quite level.
    pub fn is_touching(&self, point: &ApproachPoint) -> bool {
        point.separation <= LINEAR_SLOP * self.size
    }

    pub fn is_hit(&self, point: &ApproachPoint) -> bool {
        self.is_touching(point) && point.speed > self.hit_speed
    }

    /// In how long an impact starts here, if one does. A point that is pressed always closes a little, as on a curve. That is no bounce
    /// unless it would sink in within a substep of `h`, or the impact is already `under_way`. One that is slow may be made fast by
    /// turning.
    pub fn time_of_impact(&self, h: f64, under_way: bool) -> Option<f64> {
        let time = |point: &ApproachPoint| {
            let is_held = point.is_pressed && !under_way && self.material.kick == 0.0;
            let least = if is_held && self.material.is_bouncy() {
                self.hit_speed.max(LINEAR_SLOP * self.size / h)
            } else {
                self.hit_speed
            };
            let is_due = self.has_arrived(point) || under_way && self.is_touching(point);
            if point.speed > least {
                return Some(if is_due { 0.0 } else { point.arrival });
            }
            let until_fast =
                (2.0 * least.max(LINEAR_SLOP * self.size / h) - point.speed) / point.gain;
            (point.gain > 0.0).then_some(if is_due {
                until_fast
            } else {
                until_fast.max(point.arrival)
            })
        };
        self.points.iter().filter_map(time).reduce(f64::min)
    }
}
