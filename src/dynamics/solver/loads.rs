//! How stiff an island's contacts must be to carry its weight.
//!
//! A contact of frequency ω under a mass m is a spring of stiffness m·ω², so a load W sinks it by W / (m·ω²). The
//! load is found by handing each body's weight down to those that it rests on. The last tick's impulses would give
//! it too, but every impact would then slow a whole pile.

use bevy::{
    math::{DQuat, DVec3},
    platform::collections::HashMap,
};

use super::{
    layout::{IslandBody, IslandLayout},
    softness::Softness,
    step_params::MAX_SUBSTEPS,
};
use crate::{
    collision::{colliders::Piece, world::PhysicsWorld},
    math::{geometry::tensor::trace, rotation::freedom::RotationFreedom, sort::CompactSort},
};

/// The share of its size that a body may sink under its load.
const MAX_SINK: f64 = 0.002;

/// Soft contacts make a column of n bodies an elastic rod, which buckles under its own weight if the share that
/// the lowest sinks by, times n², nears 2. This keeps well under that.
const MAX_SLENDERNESS: f64 = 0.5;

/// A contact carries weight if the cosine between its normal and the vertical is over this.
const SUPPORT_COSINE: f64 = 0.5;

/// A body is *overloaded* if it needs this many times the frequency that the bulk of its island does.
const OVERLOAD: f64 = 3.0;

/// An overloaded body costs about as much as more substeps would for so many pairs.
const PAIRS_PER_OVERLOADED_BODY: usize = 512;

/// A body is overloaded too if a push moves a point of it this many times faster by turning it than by moving it. For a solid
/// cube that is 3.
const MAX_TURNING_RESPONSE: f64 = 16.0;

pub(crate) struct Loads {
    /// The angular frequency at which no body sinks too far, but for the overloaded ones.
    pub frequency: f64,
    /// Their contacts are solved directly, so that one pebble does not make a whole heap dear.
    pub overloaded: Vec<usize>,
}

/// One body resting on another.
#[derive(Clone, Copy)]
struct Support {
    upper: u32,
    lower: u32,
}

impl Loads {
    pub fn new(layout: &IslandLayout, world: &PhysicsWorld, dt: f64) -> Self {
        let mut needs = squared_frequencies(layout);
        let affordable = (layout.pairs.len() / PAIRS_PER_OVERLOADED_BODY).min(needs.len() - 1);
        let (highest, &mut (bulk, _), _) = needs
            .select_nth_unstable_by(affordable, |one, other| {
                other.0.total_cmp(&one.0).then(one.1.cmp(&other.1))
            });
        let (overloaded, others): (Vec<_>, Vec<_>) =
            highest.iter().copied().partition(|&(need, _)| need > OVERLOAD * OVERLOAD * bulk);
        let overloaded = overloaded.into_iter().map(|(_, body)| body);
        let concentrated =
            (0..layout.bodies.len()).filter(|&it| has_concentrated_mass(&layout.bodies[it], world));
        Self {
            frequency: others.iter().map(|&(need, _)| need).fold(bulk, f64::max).sqrt(),
            overloaded: overloaded.chain(concentrated).chain(outweighed(layout, dt)).collect(),
        }
    }
}

/// In a small island, the bodies that a heavy neighbour would sink however many substeps were taken, as a coin does a needle.
fn outweighed<'a>(layout: &'a IslandLayout, dt: f64) -> impl Iterator<Item = usize> + use<'a> {
    let highest = f64::from(MAX_SUBSTEPS) * Softness::PHASE_PER_SUBSTEP / dt;
    let pairs = layout.pairs.iter().take_while(|_| layout.pairs.len() < PAIRS_PER_OVERLOADED_BODY);
    pairs.flat_map(|it| [it.bodies, [it.bodies[1], it.bodies[0]]]).filter_map(
        move |[own, other]| {
            let (light, heavy) = (&layout.bodies[own], &layout.bodies[other]);
            let most = light.mass * MAX_SINK * light.size * highest * highest;
            (light.mass > 0.0
                && heavy.mass > OVERLOAD * OVERLOAD * light.mass
                && heavy.mass * heavy.acceleration.length() > most)
                .then_some(own)
        },
    )
}

/// Whether a push on `body`'s surface turns it so easily that a soft contact there has only a sliver of its mass, and so of
/// the stiffness that its weight needs.
fn has_concentrated_mass(body: &IslandBody, world: &PhysicsWorld) -> bool {
    let Some(source) = body.source.filter(|it| !it.proxy.is_mounted) else { return false };
    let (state, radius) = (&source.prepared.state, source.proxy.extent.radius);
    let exceeds = |squared_lever: f64, inverse_moment: f64| {
        body.mass * squared_lever * inverse_moment > MAX_TURNING_RESPONSE
    };
    let inertia = match state.rigid.freedom {
        RotationFreedom::ThreeAxes(inertia) => inertia,
        freedom => {
            let inverse_tensor = freedom.inverse_tensor(state.rigid.spin.rotation);
            return exceeds(radius * radius, trace(inverse_tensor));
        }
    };
    let inverse_moments = DVec3::from(inertia.inverse_moments);
    // A thin rod turns easily about its length, but has no lever there.
    let to_principal = DQuat::from(inertia.frame).conjugate();
    let has_long_lever = |piece: &Piece| {
        let bounds = piece.geometry.bounds(to_principal);
        let reach = (bounds.center() - to_principal * state.local_pivot).abs() + bounds.half_size();
        (0..3).any(|axis| {
            exceeds(reach.length_squared() - reach[axis] * reach[axis], inverse_moments[axis])
        })
    };
    exceeds(radius * radius, inverse_moments.max_element())
        && world.pieces_of(source.proxy).any(has_long_lever)
}

/// The ω² that each body needs, with its index.
fn squared_frequencies(layout: &IslandLayout) -> Vec<(f64, usize)> {
    let bodies = &layout.bodies;
    let down =
        bodies.iter().map(|body| body.acceleration * body.mass).sum::<DVec3>().normalize_or_zero();
    let mut supports = supports(layout, down);
    supports.compact_sort_by_key(|support| support.upper);
    let depth = |supports: &[Support]| bodies[supports[0].upper as usize].pivot.dot(down);
    let mut by_body = Vec::from_iter(
        supports.chunk_by(|one, other| one.upper == other.upper).map(|it| (depth(it), it)),
    );
    by_body.compact_sort_by(|one, other| one.0.total_cmp(&other.0));

    let mut loads =
        Vec::from_iter(bodies.iter().map(|body| body.acceleration.length() * body.mass));
    let footings = Footings::new(layout, &supports);
    footings.take_up_own_weights(&mut loads);
    // The number of bodies in the column that stands on each, itself included.
    let mut heights = vec![1.0_f64; bodies.len()];
    for (_, supports) in by_body {
        if let [Support { upper, lower }] = *supports {
            heights[lower as usize] = heights[lower as usize].max(heights[upper as usize] + 1.0);
        }
        let share = loads[supports[0].upper as usize] / supports.len() as f64;
        supports
            .iter()
            .for_each(|support| footings.add_load(support.lower as usize, share, &mut loads));
    }
    let need = |index: usize| {
        let (body, sink) =
            (&bodies[index], MAX_SINK.min(MAX_SLENDERNESS / (heights[index] * heights[index])));
        let need =
            if body.mass > 0.0 { loads[index] / (body.mass * sink * body.size) } else { 0.0 };
        (need.max(0.0), index)
    };
    (0..bodies.len()).map(need).collect()
}

/// For each link that rests on nothing, the links of its mechanism that do, with their shares. Those carry its load: the
/// wheels carry the car.
struct Footings {
    /// The index in `feet` for each such link.
    mechanisms: HashMap<usize, usize>,
    feet: Vec<Vec<(usize, f64)>>,
}

impl Footings {
    /// `supports` are in the order of their upper bodies.
    fn new(layout: &IslandLayout, supports: &[Support]) -> Self {
        let mut footings = Self { mechanisms: HashMap::new(), feet: Vec::new() };
        let rests =
            |&body: &usize| supports.binary_search_by_key(&(body as u32), |it| it.upper).is_ok();
        for links in &layout.mechanisms {
            let (feet, others): (Vec<_>, Vec<_>) = links
                .iter()
                .copied()
                .filter(|&link| layout.bodies[link].mass > 0.0)
                .partition(rests);
            if !feet.is_empty() {
                let mass: f64 = feet.iter().map(|&foot| layout.bodies[foot].mass).sum();
                footings
                    .mechanisms
                    .extend(others.into_iter().map(|link| (link, footings.feet.len())));
                footings.feet.push(
                    feet.into_iter().map(|foot| (foot, layout.bodies[foot].mass / mass)).collect(),
                );
            }
        }
        footings
    }

    fn take_up_own_weights(&self, loads: &mut [f64]) {
        let mut links = Vec::from_iter(self.mechanisms.keys().copied());
        links.sort_unstable();
        for link in links {
            let weight = core::mem::take(&mut loads[link]);
            self.add_load(link, weight, loads);
        }
    }

    fn add_load(&self, body: usize, load: f64, loads: &mut [f64]) {
        loads[body] += load;
        for &(foot, share) in
            self.mechanisms.get(&body).into_iter().flat_map(|&mechanism| &self.feet[mechanism])
        {
            loads[foot] += load * share;
        }
    }
}

fn supports(layout: &IslandLayout, down: DVec3) -> Vec<Support> {
    let mut supports = Vec::with_capacity(layout.pairs.len());
    let mut add = |normal: DVec3, [a, b]: [usize; 2]| {
        let cosine = normal.dot(down);
        let (upper, lower) = if cosine > 0.0 { (a, b) } else { (b, a) };
        if cosine.abs() > SUPPORT_COSINE && layout.bodies[upper].mass > 0.0 {
            supports.push(Support { upper: upper as u32, lower: lower as u32 });
        }
    };
    layout.manifolds().for_each(|(manifold, bodies)| add(manifold.geometry.normal, bodies));
    // A fast pair has no manifolds yet. A small island goes by how hard it was pressed instead.
    for it in layout
        .pairs
        .iter()
        .filter(|it| it.pair.is_fast && layout.pairs.len() >= PAIRS_PER_OVERLOADED_BODY)
    {
        it.pair.previous.iter().for_each(|record| add(record.normal.as_dvec3(), it.bodies));
    }
    supports
}
