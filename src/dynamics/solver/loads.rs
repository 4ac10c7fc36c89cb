//! How stiff an island's contacts must be to carry its weight.
//!
//! A contact of frequency ω under a mass m is a spring of stiffness m·ω², so a load W sinks it by W / (m·ω²). The
//! load is found by handing each body's weight down to those that it rests on. The last tick's impulses would give
//! it too, but every impact would then slow a whole pile.

use bevy::{
    math::{DQuat, DVec3},
    platform::collections::HashMap,
};
use smallvec::{SmallVec, smallvec};

use super::{
    layout::{IslandBody, IslandLayout, IslandPair, SolverInputs},
    softness::Softness,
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

/// A body is *overloaded* if it carries one that is this many times as heavy, and needs as many times the ω² that the rest of its
/// island does. Its contacts are solved directly, so that one pebble does not make a whole heap dear.
const OVERLOAD: f64 = 9.0;

/// No body is overloaded that so many substeps would hold up.
const CHEAP_SUBSTEPS: f64 = 16.0;

/// A body is overloaded too if a push moves a point of it this many times faster by turning it than by moving it. For a solid
/// cube that is 3.
const MAX_TURNING_RESPONSE: f64 = 16.0;

/// One body resting on another.
#[derive(Clone, Copy)]
struct Support {
    upper: u32,
    lower: u32,
}

/// Marks the bodies of `layout` that are overloaded. Returns the angular frequency at which no other sinks too far.
pub(crate) fn weigh_loads(layout: &mut IslandLayout, inputs: &SolverInputs) -> f64 {
    let needs = match layout.bodies[..] {
        [_, body] => smallvec![Need::NONE, Need::new(&body, Load::own(&body))],
        _ => needs(layout),
    };
    let others = needs.iter().filter(|it| !it.is_outweighed);
    let mut frequency = others.fold(0.0, |most, it| it.squared_frequency.max(most));
    let cheap = CHEAP_SUBSTEPS * Softness::PHASE_PER_SUBSTEP / inputs.dt;
    let limit = (OVERLOAD * frequency).max(cheap * cheap);
    for (body, need) in layout.bodies.iter_mut().zip(needs) {
        let is_crushed = need.is_outweighed && need.squared_frequency > limit;
        body.is_outweighed = need.is_outweighed;
        body.is_overloaded = is_crushed || has_concentrated_mass(body, inputs.world);
        frequency = if is_crushed { frequency } else { frequency.max(need.squared_frequency) };
    }
    frequency.sqrt()
}

/// What stands on one body, itself included.
#[derive(Clone, Copy)]
struct Load {
    weight: f64,
    /// The mass of the heaviest body, and the number of bodies in the tallest column.
    heaviest: f64,
    height: f64,
}

impl Load {
    fn own(body: &IslandBody) -> Self {
        Self { weight: body.acceleration.length() * body.mass, heaviest: body.mass, height: 1.0 }
    }
}

#[derive(Clone, Copy)]
struct Need {
    squared_frequency: f64,
    is_outweighed: bool,
}

impl Need {
    const NONE: Self = Self { squared_frequency: 0.0, is_outweighed: false };

    fn new(body: &IslandBody, Load { weight, heaviest, height }: Load) -> Self {
        let sink = MAX_SINK.min(MAX_SLENDERNESS / (height * height));
        match body.mass {
            0.0 => Self::NONE,
            mass => Self {
                squared_frequency: (weight / (mass * sink * body.size)).max(0.0),
                is_outweighed: heaviest > OVERLOAD * mass && !body.is_link,
            },
        }
    }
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

/// That of each body.
fn needs(layout: &IslandLayout) -> SmallVec<[Need; 2]> {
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

    let mut loads = Vec::from_iter(bodies.iter().map(Load::own));
    let footings = Footings::new(layout, &supports);
    footings.take_up_own_weights(&mut loads);
    for (_, supports) in by_body {
        let Load { weight, heaviest, height } = loads[supports[0].upper as usize];
        for support in supports {
            let lower = &mut loads[support.lower as usize];
            lower.heaviest = lower.heaviest.max(heaviest);
            if supports.len() == 1 {
                lower.height = lower.height.max(height + 1.0);
            }
            footings.add_load(support.lower as usize, weight / supports.len() as f64, &mut loads);
        }
    }
    bodies.iter().zip(loads).map(|(body, load)| Need::new(body, load)).collect()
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

    fn take_up_own_weights(&self, loads: &mut [Load]) {
        let mut links = Vec::from_iter(self.mechanisms.keys().copied());
        links.sort_unstable();
        for link in links {
            let weight = core::mem::take(&mut loads[link].weight);
            self.add_load(link, weight, loads);
        }
    }

    fn add_load(&self, body: usize, load: f64, loads: &mut [Load]) {
        loads[body].weight += load;
        for &(foot, share) in
            self.mechanisms.get(&body).into_iter().flat_map(|&mechanism| &self.feet[mechanism])
        {
            loads[foot].weight += load * share;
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
    for IslandPair { pair, bodies } in &layout.pairs {
        add(pair.normal.as_dvec3(), *bodies);
    }
    supports
}
