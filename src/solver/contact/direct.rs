//! The contacts of an [overloaded](crate::solver::loads) body, or of a small mechanism, solved all at once.
//!
//! Taking them in turn would pass on only the light body's share of a push each time. Here they are as stiff as the heavy body
//! needs, and their friction is held within a box about the pressure that they had before.
//!
//! Turns between contacts and joints are as slow where a link is light or is wedged. The rows of the joints are then solved along with
//! the contacts, but only the contacts' impulses are applied, and the mechanism's own solve follows.

use bevy::prelude::*;

use super::{
    block::ContactId,
    group::{Constraint, Parts},
    impulses::PassParams,
    loading::widen,
    set::ContactSet,
};
use crate::{
    math::{
        complementarity::solve_complementarity, disjoint_sets::DisjointSets, sort::CompactSort,
    },
    solver::{
        constraints::HeldRow,
        jacobian::{Jacobian, response_matrix},
        lanes::Spatial,
        layout::{IslandBody, has_limbs},
        nearby::NearbyBodies,
        rows::Rows,
        softness::Softness,
    },
};

/// The most manifolds that are solved at once. The cost grows as their cube.
const MAX_BLOCK: usize = 10;

/// The contacts are as soft as ordinary ones would be under this many times the heaviest mass among them.
const STIFFENING: f64 = 128.0;

/// Turns get nowhere with a link that is this many times lighter than its load.
const LIGHT_LINK: f64 = 16.0;

/// A point parts its bodies more slowly if that takes more than this share of what it would to lift the heaviest. It is then in
/// a wedge, which would shoot the lightest out.
const MAX_PARTING_LOAD: f64 = 1.0;

/// The most times that a block is solved, until its friction has the limit that its pressure gives.
const MAX_ROUNDS: usize = 5;

/// A face whose load is all on one corner still resists twisting, as a patch of this share of the size would. A light body between two
/// such corners would be spun by the least difference in their friction.
const MIN_PATCH: f32 = 0.1;

/// No speed is corrected that would move a point by less than this share of the size in a substep.
const TOLERANCE: f64 = 1e-6;

pub(crate) struct DirectContacts {
    /// The pairs that have an overloaded body, in sets that such bodies join.
    overloaded: Vec<Vec<usize>>,
    /// The other pairs of each small mechanism, but for those with another.
    jointed: Vec<Vec<usize>>,
}

/// Adds the rows of the joints that hold the body in a row, between bodies that are named by their rows.
pub(crate) type Joints<'a> = &'a dyn Fn(usize, &mut Vec<HeldRow>);

/// What one row of the system stands for.
#[derive(Clone, Copy)]
enum Unknown {
    Point(usize),
    /// Along t, along u or about n, if the first two are turned to face along the friction.
    Friction(Vec3),
}

struct Row {
    contact: usize,
    unknown: Unknown,
    impulse: f64,
    limits: [f64; 2],
    shortfall: f64,
    /// The part of that which is to part the bodies, and not just to stop them.
    parting: f64,
    is_soft: bool,
    /// That which the kernel gives it, if that solves it too or it is of a tyre.
    compliance: Option<f64>,
}

impl DirectContacts {
    /// Each of `mechanisms` is the rows of its links.
    pub fn new(set: &ContactSet, bodies: &[IslandBody], mechanisms: &[Vec<usize>]) -> Self {
        let is_overloaded = |row: &usize| bodies[*row].is_overloaded;
        let mut direct = Self { overloaded: Vec::new(), jointed: Vec::new() };
        if bodies.iter().any(|body| body.is_overloaded) {
            let mut sets = DisjointSets::new(bodies.len());
            for pair in set.pairs.iter().filter(|it| it.rows.iter().all(is_overloaded)) {
                sets.join(pair.rows[0] as u32, pair.rows[1] as u32);
            }
            let labels = sets.labels();
            direct.overloaded =
                pairs_by(set, |rows| rows.into_iter().find(is_overloaded).map(|row| labels[row]));
        }
        // Rubble is held up by its neighbours, which are not in the solve. It would take four times as long, and settle no sooner.
        let is_rubble = |&row: &usize| bodies[row].is_masonry() && !is_light(&bodies[row]);
        let is_small =
            |links: &&Vec<usize>| !has_limbs(links, bodies) && !links.iter().all(is_rubble);
        let small = Vec::from_iter(mechanisms.iter().filter(is_small));
        if !small.is_empty() {
            let mut labels = vec![None; bodies.len()];
            for (label, links) in (0..).zip(small) {
                links
                    .iter()
                    .filter(|&&row| bodies[row].is_link)
                    .for_each(|&row| labels[row] = Some(label));
            }
            direct.jointed = pairs_by(set, |rows| {
                let is_between = labels[rows[0]] != labels[rows[1]]
                    && rows.iter().all(|&row| bodies[row].is_link);
                labels[rows[0]]
                    .or(labels[rows[1]])
                    .filter(|_| !(is_between || rows.iter().any(is_overloaded)))
            });
        }
        direct
    }

    /// Solves those of the overloaded bodies.
    pub fn solve(
        &self,
        set: &mut ContactSet,
        bodies: &[IslandBody],
        rows: &mut Rows,
        params: PassParams,
    ) {
        self.overloaded
            .iter()
            .for_each(|pairs| solve_pairs(pairs, set, bodies, rows, params, None));
    }

    /// Takes those of the small mechanisms to where their turns with the `joints` are heading. With `is_early`, it takes only
    /// those that press on a light link.
    pub fn hasten(
        &self,
        set: &mut ContactSet,
        bodies: &[IslandBody],
        rows: &mut Rows,
        params: PassParams,
        joints: Joints,
        is_early: bool,
    ) {
        for pairs in &self.jointed {
            let has_light_link =
                |&pair: &usize| set.pairs[pair].rows.iter().any(|&row| is_light(&bodies[row]));
            if !is_early || pairs.iter().any(has_light_link) {
                solve_pairs(pairs, set, bodies, rows, params, Some(joints));
            }
        }
    }
}

/// Whether it is far lighter than its load. A wheel does not count, since its strut yields.
fn is_light(body: &IslandBody) -> bool {
    body.stiffening > LIGHT_LINK && !body.is_wheel
}

/// The pairs that have a `label`, which goes by their rows, in sets of one.
fn pairs_by(set: &ContactSet, label: impl Fn([usize; 2]) -> Option<u32>) -> Vec<Vec<usize>> {
    let label = |&pair: &usize| label(set.pairs[pair].rows);
    let mut pairs = Vec::from_iter((0..set.pairs.len()).filter(|pair| label(pair).is_some()));
    pairs.compact_sort_by_key(label);
    pairs.chunk_by(|one, other| label(one) == label(other)).map(<[_]>::to_vec).collect()
}

fn solve_pairs(
    pairs: &[usize],
    set: &mut ContactSet,
    bodies: &[IslandBody],
    rows: &mut Rows,
    params: PassParams,
    joints: Option<Joints>,
) {
    let contacts = pairs.iter().flat_map(|&pair| set.pairs[pair].contacts(pair));
    let mut contacts = Vec::from_iter(contacts.map(|id| (slack(&set.constraint(id)), id)));
    // The kernel has just pressed any that it solves too and that need it.
    contacts.retain(|&(slack, _)| joints.is_none() || slack == f32::MIN);
    contacts.compact_sort_by(|one, other| one.0.total_cmp(&other.0));
    let contacts = Vec::from_iter(contacts.into_iter().map(|(_, id)| id));
    for block in contacts.chunks(MAX_BLOCK) {
        let mut loads = Vec::new();
        for _ in 0..if joints.is_none() { MAX_ROUNDS } else { 1 } {
            if solve_block(block, &mut loads, set, bodies, rows, params, joints) {
                break;
            }
        }
    }
}

/// The least gap of a `constraint`, in sizes. One that is pressed has none.
fn slack(constraint: &Constraint<f32>) -> f32 {
    let gap = |point: usize| match constraint.impulses.normal[point] {
        0.0 if constraint.linear.masses[point] == 0.0 => f32::MAX,
        0.0 => constraint.separation(point) / constraint.law.size,
        _ => f32::MIN,
    };
    (0..4).map(gap).fold(f32::MAX, f32::min)
}

/// The friction of each manifold is limited by its one of `loads`, or at first by its pressure. Returns whether those were about
/// right, and else leaves better ones. Friction may lift its own contact, so they go only half of the way.
fn solve_block(
    block: &[ContactId],
    loads: &mut Vec<f32>,
    set: &mut ContactSet,
    bodies: &[IslandBody],
    all: &mut Rows,
    params: PassParams,
    joints: Option<Joints>,
) -> bool {
    let mut constraints = Vec::from_iter(block.iter().map(|&id| set.constraint(id)));
    let (mut nearby, mut rows, mut jacobians) = (NearbyBodies::default(), Vec::new(), Vec::new());
    for (contact, (id, constraint)) in block.iter().zip(&mut constraints).enumerate() {
        let pair = &set.pairs[id.pair as usize];
        let (sides, count) = (
            pair.ordered_rows(id.manifold as usize),
            pair.pair.manifolds[id.manifold as usize].geometry.points.len(),
        );
        let mut motion = constraint.motion(&sides.map(|row| all.velocities[row].into()));
        loads.extend((loads.len() == contact).then(|| constraint.pressure(count).impulse));
        let load = loads[contact];
        if constraint.law.rolling_arm + constraint.law.spinning_arm > 0.0 {
            let change = constraint.solve_resistance(&motion, true, load);
            let pushes = constraint.pushes(constraint.linear.in_world(change));
            for (row, push) in
                sides.into_iter().zip(pushes).filter(|&(row, _)| bodies[row].is_dynamic)
            {
                all.velocities[row] += push.into();
            }
            motion = constraint.motion(&sides.map(|row| all.velocities[row].into()));
        }
        // A heavy body changes the spin of a light one at will, so its bends say nothing.
        let is_outweighed = sides.iter().any(|&row| bodies[row].is_outweighed());
        let params = PassParams { bend: if is_outweighed { 0.0 } else { params.bend }, ..params };
        add_rows(constraint, contact, (count, load), (motion, params), &mut rows);
    }
    for row in &mut rows {
        let (id, constraint) = (block[row.contact], &constraints[row.contact]);
        let sides = set.pairs[id.pair as usize].ordered_rows(id.manifold as usize);
        jacobians.push(jacobian(
            constraint,
            row.unknown,
            sides.map(|row| nearby.index_of(row, bodies, all)),
        ));
    }

    let mut held = Vec::<HeldRow>::new();
    for row in nearby.rows.iter().copied().filter(|&row| bodies[row].is_link) {
        if let Some(joints) = joints.filter(|_| held.iter().all(|it| !it.row.bodies.contains(&row)))
        {
            joints(row, &mut held);
        }
    }
    for HeldRow { row, .. } in &held {
        jacobians.push(Jacobian {
            bodies: row.bodies.map(|it| nearby.index_of(it, bodies, all)),
            ..*row
        });
    }

    // Where a row is not soft, the same term only damps its step. That keeps the four corners of a face independent.
    let mass_of = |&row: &usize| bodies[row].mass / bodies[row].unit_mass;
    let heaviest = nearby.rows.iter().map(mass_of).fold(0.0, f64::max);
    let compliance =
        Softness::STIFFEST.compliance / (STIFFENING * heaviest * f64::from(params.share));
    let mut matrix = response_matrix(&jacobians, &nearby.velocities);
    matrix
        .iter_mut()
        .step_by(jacobians.len() + 1)
        .zip(&rows)
        .for_each(|(diagonal, row)| *diagonal += row.compliance.unwrap_or(compliance));
    let tremor = constraints.iter().fold(0.0, |most, it| f64::from(it.law.tremor).max(most));
    let shortfall = |row: &Row| {
        let most = MAX_PARTING_LOAD * heaviest * (tremor + row.parting);
        let withheld = if row.impulse > most && row.compliance.is_none() {
            row.parting * (1.0 - most / row.impulse)
        } else {
            0.0
        };
        row.shortfall
            - withheld
            - if row.is_soft { row.compliance.unwrap_or(compliance) * row.impulse } else { 0.0 }
    };
    let size = constraints.iter().fold(f32::MAX, |least, it| least.min(it.law.size));
    let mut impulses = Vec::from_iter(rows.iter().map(|row| row.impulse));
    impulses.resize(jacobians.len(), 0.0);
    let of_joints = held.iter().zip(&jacobians[rows.len()..]);
    let of_joints = of_joints.map(|(held, row)| held.speed - row.speed(&nearby.velocities));
    solve_complementarity(
        &matrix,
        rows.iter().map(shortfall).chain(of_joints).collect(),
        &mut impulses,
        |row| rows.get(row).map_or_else(|| held[row - rows.len()].limits, |it| it.limits),
        TOLERANCE * f64::from(size / params.substep),
    );
    for ((row, jacobian), impulse) in rows.iter().zip(&jacobians).zip(impulses) {
        jacobian.apply(&mut nearby.velocities, impulse - row.impulse);
        let impulses = &mut constraints[row.contact].impulses;
        match row.unknown {
            Unknown::Point(point) => {
                impulses.normal[point] = impulse as f32;
                impulses.standing += impulse as f32;
            }
            Unknown::Friction(axis) => {
                impulses.friction =
                    impulses.friction + (axis * (impulse - row.impulse) as f32).into();
            }
        }
    }
    nearby.changes().for_each(|(row, change)| all.velocities[row] += change);
    for (&id, constraint) in block.iter().zip(&constraints) {
        let (groups, place) = set.lane_mut(id);
        groups.set_impulses(place, &constraint.impulses);
    }
    let pressure = |it: &Constraint<f32>| it.impulses.normal.iter().sum::<f32>();
    let (total, limit) = (constraints.iter().map(pressure).sum::<f32>(), loads.iter().sum::<f32>());
    let excess = |it: &Constraint<f32>| {
        (Vec3::from(it.impulses.friction).truncate().length()
            - 2.0 * it.law.friction * pressure(it))
        .max(0.0)
    };
    let is_right = total <= 2.0 * limit
        && constraints.iter().map(excess).sum::<f32>() <= total / 2.0 + limit / 4.0;
    for (load, constraint) in loads.iter_mut().zip(&constraints) {
        *load = if total > 2.0 * limit {
            pressure(constraint)
        } else {
            load.midpoint(pressure(constraint))
        };
    }
    is_right
}

/// Adds those of a `constraint` of `count` points under a `load`, which is the `contact` with that index.
fn add_rows(
    constraint: &Constraint<f32>,
    contact: usize,
    (count, load): (usize, f32),
    (motion, params): (Parts<f32>, PassParams),
    rows: &mut Vec<Row>,
) {
    let Constraint { law, linear, impulses, .. } = constraint;
    for point in 0..count {
        let goal = constraint.goal(point, motion.pressing, params);
        let most = f64::from(law.max_push) * f64::from(linear.masses[point] * params.share);
        rows.extend(
            goal.may_push.then_some(Row {
                contact,
                unknown: Unknown::Point(point),
                impulse: impulses.normal[point].into(),
                limits: [0.0, most],
                shortfall: goal.shortfall.into(),
                parting: (goal.shortfall + linear.at_point(point, motion.pressing)).max(0.0).into(),
                is_soft: goal.is_soft,
                compliance: (law.turns > 0.0 && goal.is_soft)
                    .then(|| f64::from(law.compliance / (params.share * linear.masses[point]))),
            }),
        );
    }
    // One side of the box faces along the friction, so that sliding meets just μ·λ.
    let (pressure, friction, [p, q]) =
        (constraint.pressure(count), Vec3::from(impulses.friction), impulses.center);
    let (along, limit) = (friction.with_z(0.0).normalize_or(Vec3::X), law.friction * load);
    let slip = Vec3::from(motion.sliding) - vec3(p, q, 0.0) * motion.sliding.z;
    let least_radius = if count > 2 && law.turns == 0.0 { MIN_PATCH * law.size } else { 0.0 };
    let radius = pressure.radius.max(least_radius);
    let per_radius = Some(radius.recip()).filter(|it| it.is_finite()).unwrap_or(0.0);
    let grips = Vec3::from(constraint.tire.grips());
    let compliances = Vec3::from(constraint.tire.compliances(limit, per_radius));
    for (axis, limit) in [(along, limit), (Vec3::Z.cross(along), limit), (Vec3::Z, limit * radius)]
    {
        let (limit, compliance) = (limit / (axis / grips).length(), axis.dot(axis * compliances));
        rows.extend((limit > 0.0 || friction.dot(axis) != 0.0).then_some(Row {
            contact,
            unknown: Unknown::Friction(axis),
            impulse: friction.dot(axis).into(),
            limits: [-limit, limit].map(f64::from),
            shortfall: -f64::from((slip + friction * compliances).dot(axis)),
            parting: 0.0,
            is_soft: false,
            compliance: (compliance > 0.0).then(|| compliance.into()),
        }));
    }
}

fn jacobian(constraint: &Constraint<f32>, unknown: Unknown, bodies: [usize; 2]) -> Jacobian {
    let (mut unit, [p, q]) = (Parts::default(), constraint.impulses.center);
    match unknown {
        Unknown::Point(point) => unit.pressing = constraint.linear.pressing(point, 1.0),
        Unknown::Friction(axis) => {
            unit.sliding = (axis - Vec3::Z * (p * axis.x + q * axis.y)).into()
        }
    }
    let Spatial { linear, angular } = constraint.linear.in_world(unit);
    let mut row = Jacobian::at_point(bodies, constraint.levers().map(widen), widen(linear));
    row.angular = row.angular.map(|moment| moment + widen(angular));
    row
}
