//! Playing a scene, and checking each tick of it.
//!
//! Lengths are judged as shares of the *size*, which is the thickness of the thinner part.

use std::collections::BTreeMap;

use bevy::{math::DVec3, prelude::*};

use super::{
    engine::{Engine, mass_of},
    flight::{Inertia, State},
    geometry::Solid,
    scene::{Floor, Kind, Scene},
};

/// The deepest that bodies may overlap at the end of a tick, and for a quarter of a second on end.
const MAX_OVERLAP: f64 = 0.25;
const MAX_LASTING_OVERLAP: f64 = 0.03;

/// Bodies whose paths come no nearer than this have not touched.
const TOUCH: f64 = 0.03;

/// How finely distances are measured.
const PRECISION: f64 = 0.005;

/// The most that energy may rise by, as a share of what it was at the start.
const MAX_ENERGY_GAIN: f64 = 2e-3;

/// The most that a total momentum may change by, as a share of the sum of its terms' sizes.
const MAX_MOMENTUM_ERROR: f64 = 1e-4;

/// Bodies that move by no more than this in two seconds are at rest.
const AT_REST: f64 = 0.002;

/// The most that the motion on two floors may differ by, as a share of how far the body has moved.
const MAX_FLOOR_DIFFERENCE: f64 = 0.03;

/// The most that a joint may be off by, in radians and in body lengths.
const MAX_JOINT_ERROR: f64 = 1e-3;

/// A pinched body may be this many times as fast as hits by the press and a fall could make it. A wedge squeezes a
/// body out faster than it closes.
const MAX_SQUEEZE: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    NothingPassesThrough,
    NothingStaysInside,
    NothingActsAtADistance,
    EnergyNeverRises,
    MomentumHolds,
    WhatRestsSleeps,
    FloorsAreAlike,
    JointsHold,
    NothingIsLaunched,
}

impl Rule {
    pub const ALL: [Self; 9] = [
        Self::NothingPassesThrough,
        Self::NothingStaysInside,
        Self::NothingActsAtADistance,
        Self::EnergyNeverRises,
        Self::MomentumHolds,
        Self::WhatRestsSleeps,
        Self::FloorsAreAlike,
        Self::JointsHold,
        Self::NothingIsLaunched,
    ];
}

/// The first breach of each rule that was broken.
pub type Findings = BTreeMap<Rule, String>;

/// Plays `scene` in the engine that `start` makes of it.
pub fn judge<E: Engine>(scene: &Scene, start: impl Fn(&Scene) -> E) -> Findings {
    let mut trial = Trial::new(scene);
    let mut engine = start(scene);
    while trial.history.len() <= scene.ticks && !trial.is_over() {
        engine.tick();
        trial.history.push((0..scene.bodies.len()).map(|body| engine.state(body)).collect());
        if !trial.now().iter().all(|state| state.pose().is_finite() && state.spin.is_finite()) {
            trial.report(Rule::EnergyNeverRises, "a body is not finite".into());
            return trial.findings;
        }
        if scene.kind == Kind::Pinch {
            trial.check_pinch();
            continue;
        }
        trial.check_overlaps();
        trial.check_touches(&engine.announced());
        trial.check_energy();
        trial.check_momentum();
        trial.check_joints();
    }
    if scene.kind != Kind::Pinch {
        trial.check_sleep();
    }
    if scene.bodies.len() == 1 && scene.joints.is_empty() && scene.floor != Some(Floor::HalfSpace) {
        trial.check_floor(start(&Scene { floor: Some(Floor::HalfSpace), ..scene.clone() }));
    }
    trial.findings
}

struct Trial<'a> {
    scene: &'a Scene,
    solids: Vec<Solid>,
    inertias: Vec<Inertia>,
    /// The state of each body, at the start and after each tick.
    history: Vec<Vec<State>>,
    /// For each pair, the number of ticks for which it has overlapped.
    ticks_inside: BTreeMap<Pair, usize>,
    least_energy: f64,
    findings: Findings,
}

/// A body, and an earlier one or else the floor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Pair {
    body: usize,
    other: Option<usize>,
}

impl<'a> Trial<'a> {
    fn new(scene: &'a Scene) -> Self {
        let bodies = scene.bodies.iter();
        let start = bodies.clone().map(|body| {
            let pose = Transform::from_translation(body.position).with_rotation(body.rotation);
            State::new(&pose, body.velocity, body.spin, false)
        });
        let mut trial = Self {
            scene,
            solids: bodies.clone().map(|body| Solid::new(body, scene.is_planar)).collect(),
            inertias: bodies.map(|body| Inertia::new(mass_of(body, scene.is_planar))).collect(),
            history: vec![start.collect()],
            ticks_inside: BTreeMap::new(),
            least_energy: 0.0,
            findings: Findings::new(),
        };
        trial.least_energy = trial.energy(0);
        trial
    }

    fn report(&mut self, rule: Rule, what: String) {
        let tick = self.history.len() - 1;
        self.findings.entry(rule).or_insert(format!("after tick {tick}, {what}"));
    }

    fn now(&self) -> &[State] {
        &self.history[self.history.len() - 1]
    }

    fn before(&self) -> &[State] {
        &self.history[self.history.len() - 2]
    }

    fn gravity(&self) -> DVec3 {
        DVec3::NEG_Y * f64::from(self.scene.gravity)
    }

    fn dynamic(&self) -> impl Iterator<Item = usize> + use<'a> {
        let bodies = &self.scene.bodies;
        (0..bodies.len()).filter(|&body| !bodies[body].is_static)
    }

    /// Whether all sleep, or a body could get to the edge of the floor in another tick.
    fn is_over(&self) -> bool {
        let is_near_edge = |body: usize| {
            let (state, inertia) = (&self.now()[body], &self.inertias[body]);
            let fastest = (2.0 * inertia.kinetic_energy(state) / inertia.mass).sqrt();
            let margin = self.solids[body].radius
                + fastest.min(2.0 * state.velocity.length()) / self.scene.hertz;
            let length = f64::from(self.scene.length);
            !Scene::AREA
                .inflate((-margin / length) as f32)
                .contains((state.position.xz() / length).as_vec2())
        };
        self.scene.kind != Kind::Pinch && self.dynamic().all(|body| self.now()[body].is_asleep)
            || self.scene.floor.is_some()
                && self.history.len() > 1
                && self.dynamic().any(is_near_edge)
    }

    fn is_over_floor(&self, state: &State, body: usize) -> bool {
        let length = f64::from(self.scene.length);
        let area = Scene::AREA.inflate((-self.solids[body].radius / length) as f32);
        area.contains((state.position.xz() / length).as_vec2())
    }

    fn pairs(&self) -> Vec<Pair> {
        let floor = self.scene.floor.map(|_| None);
        let of_body =
            |body: usize| (0..body).map(Some).chain(floor).map(move |other| Pair { body, other });
        let is_dynamic = |body: usize| !self.scene.bodies[body].is_static;
        let can_move = |pair: &Pair| is_dynamic(pair.body) || pair.other.is_some_and(is_dynamic);
        (0..self.solids.len()).flat_map(of_body).filter(can_move).collect()
    }

    fn size(&self, pair: Pair) -> f64 {
        let other = pair.other.map_or(f64::INFINITY, |other| self.solids[other].size);
        self.solids[pair.body].size.min(other)
    }

    /// In sizes. Past `far`, it is only a lower bound.
    fn separation(&self, pair: Pair, states: &[State], far: f64) -> f64 {
        let (solid, pose) = (&self.solids[pair.body], states[pair.body].pose());
        match pair.other {
            None => solid.height(&pose),
            Some(other) => Solid::separation(
                [solid, &self.solids[other]],
                [&pose, &states[other].pose()],
                far,
                PRECISION,
            ),
        }
    }

    fn check_overlaps(&mut self) {
        for pair in self.pairs() {
            if pair.other.is_none() && !self.is_over_floor(&self.now()[pair.body], pair.body) {
                continue;
            }
            let depth = -self.separation(pair, self.now(), 0.0);
            let ticks = self.ticks_inside.entry(pair).or_default();
            *ticks = if depth > MAX_LASTING_OVERLAP { *ticks + 1 } else { 0 };
            if *ticks as f64 > self.scene.hertz / 4.0 {
                self.report(Rule::NothingStaysInside, format!("{pair:?} is still {depth:.3} deep"));
            }
            if depth > MAX_OVERLAP {
                self.report(Rule::NothingPassesThrough, format!("{pair:?} is {depth:.3} deep"));
            }
        }
    }

    /// Whether the last tick changed a body's momentum by more than gravity does.
    fn was_pushed(&self, body: usize) -> bool {
        let (before, now, inertia) =
            (&self.before()[body], &self.now()[body], &self.inertias[body]);
        let fall = self.gravity() / self.scene.hertz;
        let speed = (2.0 * inertia.kinetic_energy(before) / inertia.mass).sqrt() + fall.length();
        !self.scene.bodies[body].is_static
            && now.velocity.distance(before.velocity + fall) > 1e-5 * speed
    }

    /// Whether the two would have come within `distance` sizes in the last tick, had nothing touched them.
    /// Each step is as long as they can go without closing the gap that they have.
    fn free_paths_come_within(&self, pair: Pair, distance: f64) -> bool {
        let (mut states, mut left) = (self.before().to_vec(), self.scene.hertz.recip());
        let movers: Vec<_> =
            self.dynamic().filter(|&it| it == pair.body || Some(it) == pair.other).collect();
        loop {
            let other = pair.other.map_or(DVec3::ZERO, |other| states[other].velocity);
            let turning = movers.iter().map(|&body| {
                // The spin of a tumbling body varies, so this has a half to spare.
                1.5 * states[body].spin.length()
                    * (self.solids[body].radius + self.inertias[body].center.length())
            });
            let speed = states[pair.body].velocity.distance(other)
                + turning.sum::<f64>()
                + self.gravity().length() * left;
            let speed = speed / self.size(pair);
            let gap = self.separation(pair, &states, distance.max(0.0) + 1.0) - distance;
            if gap <= 0.0 || left <= 0.0 {
                return gap <= 0.0;
            }
            let step = left.min(((gap + 2.0 * PRECISION) / speed).max(1e-5 / self.scene.hertz));
            for &body in &movers {
                states[body] = self.inertias[body].fly(&states[body], self.gravity(), step);
            }
            left -= step;
        }
    }

    fn check_touches(&mut self, announced: &[usize]) {
        let (pairs, pushed): (_, Vec<_>) =
            (self.pairs(), self.dynamic().filter(|&body| self.was_pushed(body)).collect());
        // One hit may lead to any other within a tick, so only a tick with none at all can be judged. Nor can one
        // in which joints bend the paths.
        let has_acted =
            self.scene.joints.is_empty() && (!pushed.is_empty() || !announced.is_empty());
        let has_touched = || {
            pairs.iter().any(|&pair| self.separation(pair, self.before(), TOUCH) <= TOUCH)
                || pairs.iter().any(|&pair| self.free_paths_come_within(pair, TOUCH))
        };
        if has_acted && !has_touched() {
            let what = format!("bodies {pushed:?} were pushed and {announced:?} announced");
            self.report(Rule::NothingActsAtADistance, what);
        }
        for pair in pairs {
            let Some(other) = pair.other else { continue };
            let is_free = |body: usize| !pushed.contains(&body);
            if is_free(pair.body)
                && is_free(other)
                && self.free_paths_come_within(pair, -MAX_OVERLAP)
            {
                self.report(Rule::NothingPassesThrough, format!("{pair:?} crossed with no hit"));
            }
        }
    }

    fn energy(&self, tick: usize) -> f64 {
        let of_body = |body: usize| {
            let (state, inertia) = (&self.history[tick][body], &self.inertias[body]);
            inertia.kinetic_energy(state)
                - inertia.mass * self.gravity().dot(inertia.world_center(state))
        };
        self.dynamic().map(of_body).sum()
    }

    fn check_energy(&mut self) {
        let energy = self.energy(self.history.len() - 1);
        // Coming out of an overlap that is allowed lifts a body by that much.
        let lift = |body: usize| {
            self.inertias[body].mass * self.gravity().length() * PRECISION * self.solids[body].size
        };
        let gain =
            (energy - self.least_energy - self.dynamic().map(lift).sum::<f64>()) / self.energy(0);
        if gain > MAX_ENERGY_GAIN {
            self.report(
                Rule::EnergyNeverRises,
                format!("it has risen by {gain:.4} of the start's"),
            );
        }
        self.least_energy = self.least_energy.min(energy);
    }

    fn check_momentum(&mut self) {
        let is_held = self.scene.joints.iter().any(|joint| joint.first.is_none());
        if is_held
            || self.scene.floor.is_some()
            || self.scene.bodies.iter().any(|body| body.is_static)
        {
            return;
        }
        let (mut change, mut scale) = ([DVec3::ZERO; 2], [0.0; 2]);
        for (states, sign) in [(self.now(), 1.0), (&self.history[0], -1.0)] {
            for (state, inertia) in states.iter().zip(&self.inertias) {
                let (linear, center) = (state.velocity * inertia.mass, inertia.world_center(state));
                let own = inertia.angular_momentum(state);
                change[0] += linear * sign;
                change[1] += (own + center.cross(linear)) * sign;
                scale[0] += linear.length();
                scale[1] += own.length() + center.length() * linear.length();
            }
        }
        let errors = [0, 1].map(|kind| change[kind].length() / scale[kind]);
        if errors.iter().any(|&error| error > MAX_MOMENTUM_ERROR) {
            self.report(Rule::MomentumHolds, format!("linear and angular are off by {errors:?}"));
        }
    }

    /// The press does work and must overlap the body, so it is only asked to give way.
    fn check_pinch(&mut self) {
        let (state, press) = (self.now()[0], &self.scene.bodies[1]);
        let hits = press.velocity.length() / (1.0 - self.scene.restitution);
        let fall = (2.0 * self.scene.gravity * self.scene.length).sqrt();
        let ratio = state.velocity.length() / f64::from(hits + fall);
        if ratio > MAX_SQUEEZE {
            self.report(Rule::NothingIsLaunched, format!("it is {ratio:.1} times too fast"));
        }
        if self.inertias[0].world_center(&state).y < 0.0 && self.is_over_floor(&state, 0) {
            self.report(Rule::NothingPassesThrough, "its centre is under the floor".into());
        }
    }

    fn check_joints(&mut self) {
        for (index, joint) in self.scene.joints.iter().enumerate() {
            let error = joint.error(self.scene, &self.history[0], self.now());
            if error > MAX_JOINT_ERROR {
                self.report(Rule::JointsHold, format!("joint {index} is off by {error:.4}"));
            }
        }
    }

    fn check_sleep(&mut self) {
        let Some(since) = self.history.len().checked_sub(2 * self.scene.hertz as usize) else {
            return;
        };
        let has_rested = |body: usize| {
            let (solid, now) = (&self.solids[body], &self.now()[body]);
            let moved = self.history[since..].iter().map(|it| it[body].distance(now, solid.radius));
            moved.fold(0.0, f64::max) < AT_REST * solid.size
        };
        if self.dynamic().all(has_rested) && !self.dynamic().all(|body| self.now()[body].is_asleep)
        {
            self.report(Rule::WhatRestsSleeps, "all has been still for two seconds".into());
        }
    }

    /// Compares the one body's path with that in `on_half_space`. Each hit magnifies any difference, so only
    /// a slide is followed to its end, and anything else through the tick of its first hit.
    fn check_floor(&mut self, mut on_half_space: impl Engine) {
        let (solid, start) = (&self.solids[0], self.history[0][0]);
        let mut travelled = 0.0;
        for (tick, states) in self.history.windows(2).enumerate() {
            on_half_space.tick();
            let (before, now, expected) = (&states[0][0], &states[1][0], on_half_space.state(0));
            let speed = before.velocity.length() + before.spin.length() * solid.radius;
            travelled += speed.max(start.velocity.length()) / self.scene.hertz;
            let difference = now.position.distance(expected.position);
            if self.is_over_floor(now, 0)
                && difference > MAX_FLOOR_DIFFERENCE * (travelled + solid.size)
            {
                let what = format!("{difference} from the half-space's path at tick {}", tick + 1);
                return self.report(Rule::FloorsAreAlike, what);
            }
            let has_hit = before.velocity.y < 0.0 && now.velocity.y > before.velocity.y;
            if self.scene.kind != Kind::Slide && has_hit {
                return;
            }
        }
    }
}
