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
    layout::{BodySource, IslandBody, IslandLayout, IslandPair, SolverInputs, has_limbs},
    softness::Softness,
};
use crate::{
    collision::{colliders::Piece, world::PhysicsWorld},
    math::{geometry::tensor::trace, rotation::freedom::RotationFreedom},
    shape::tolerances::LINEAR_SLOP,
};

/// The share of its size that a body may sink under its load.
const MAX_SINK: f64 = 0.002;

/// Under more than so many bodies it may sink further, up to the slop. That happens to the few that an arch stands on.
const GREAT_LOAD: f64 = 40.0;

/// That for a link, of which a light one often carries its whole mechanism. Its contacts are stiffer.
const LINK_SINK: f64 = 0.004;

/// No contact is more times as stiff as usual than this, or its points could not be told apart in `f32`.
const MAX_STIFFENING: f64 = 4e4;

/// Soft contacts make a column of n bodies an elastic rod, which buckles under its own weight if the share that
/// the lowest sinks by, times n², nears 2. This keeps well under that.
const MAX_SLENDERNESS: f64 = 0.5;

/// A contact carries weight if the cosine between its normal and the vertical is over this.
const SUPPORT_COSINE: f64 = 0.5;

/// A body is *overloaded* if it carries a far heavier one, and needs this many times the ω² that the rest of its
/// island does. Its contacts are solved directly, so that one pebble does not make a whole heap dear.
const OVERLOAD: f64 = 9.0;

/// No body is overloaded that so many substeps would hold up.
const CHEAP_SUBSTEPS: f64 = 16.0;

/// A body is overloaded too if a push moves a point of it this many times faster by turning it than by moving it. For a solid
/// cube that is 3.
const MAX_TURNING_RESPONSE: f64 = 16.0;

/// One body resting on another: the index of the upper in its high half, and that of the lower in its low half.
type Support = u64;

fn upper(support: Support) -> usize {
    (support >> 32) as usize
}

/// Marks the bodies of `layout` that are overloaded. Returns for each of the rest the ω² at which it does not sink too far.
pub(crate) fn weigh_loads(layout: &mut IslandLayout, inputs: &SolverInputs) -> SmallVec<[f64; 2]> {
    let loads = match layout.bodies[..] {
        [fixed, body] => smallvec![Load::own(&fixed), Load::own(&body)],
        _ => loads(layout),
    };
    stiffen_links(layout, &loads);
    let (mut squares, mut usual) = (smallvec![0.0; loads.len()], 0.0_f64);
    let massive = layout.bodies.iter_mut().zip(&loads).zip(&mut squares);
    for ((body, load), square) in massive.filter(|((body, _), _)| body.mass > 0.0) {
        body.outweighed_by = load.heaviest / body.mass;
        let ratio = load.weight / (body.acceleration.length() * load.heaviest);
        body.load = if ratio.is_finite() { ratio.max(1.0) } else { 1.0 };
        *square = load.squared_frequency(body);
        if !body.is_outweighed() {
            usual = usual.max(*square);
        }
    }
    let cheap = CHEAP_SUBSTEPS * Softness::PHASE_PER_SUBSTEP / inputs.dt;
    let limit = (OVERLOAD * usual).max(cheap * cheap);
    for (body, square) in layout.bodies.iter_mut().zip(&mut squares).filter(|it| *it.1 > limit) {
        (body.is_overloaded, *square) = (true, 0.0);
    }
    squares
}

/// In a small mechanism, the contacts of each link are as stiff as the heaviest needs.
fn stiffen_links(layout: &mut IslandLayout, loads: &[Load]) {
    for links in &layout.mechanisms {
        let masses = links.iter().map(|&link| loads[link].heaviest);
        let heaviest =
            if has_limbs(links, &layout.bodies) { 0.0 } else { masses.fold(0.0, f64::max) };
        for &link in links {
            let body = &mut layout.bodies[link];
            if body.is_link {
                let least = if body.is_masonry() { 1.0 } else { Softness::LINK_STIFFENING };
                body.stiffening = least.max(heaviest / body.mass).min(MAX_STIFFENING);
            }
        }
    }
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

    /// The ω² at which `body` sinks no further under it than it may.
    fn squared_frequency(&self, body: &IslandBody) -> f64 {
        let sink = match body.is_link {
            true => LINK_SINK * body.stiffening,
            false => (MAX_SINK * body.load / GREAT_LOAD).clamp(MAX_SINK, LINEAR_SLOP),
        };
        let sink = sink.min(MAX_SLENDERNESS / (self.height * self.height));
        (self.weight / (body.mass * sink * body.size)).max(0.0)
    }
}

impl BodySource<'_> {
    /// Whether a push on its surface turns it so easily that a soft contact there has only a sliver of its mass, and so of
    /// the stiffness that its weight needs.
    pub fn has_concentrated_mass(&self, world: &PhysicsWorld) -> bool {
        let (state, radius) = (&self.prepared.state, self.world_body.extent.radius);
        let exceeds = |squared_lever: f64, inverse_moment: f64| {
            !self.world_body.is_mounted
                && state.mass * squared_lever * inverse_moment > MAX_TURNING_RESPONSE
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
            let reach =
                (bounds.center() - to_principal * state.local_pivot).abs() + bounds.half_size();
            (0..3).any(|axis| {
                exceeds(reach.length_squared() - reach[axis] * reach[axis], inverse_moments[axis])
            })
        };
        exceeds(radius * radius, inverse_moments.max_element())
            && world.pieces_of(self.world_body).any(has_long_lever)
    }
}

/// That of each body.
fn loads(layout: &IslandLayout) -> SmallVec<[Load; 2]> {
    let bodies = &layout.bodies;
    let down =
        bodies.iter().map(|body| body.acceleration * body.mass).sum::<DVec3>().normalize_or_zero();
    let mut supports = supports(layout, down);
    supports.sort_unstable();
    let depth = |supports: &[Support]| bodies[upper(supports[0])].pivot.dot(down);
    let by_body = Vec::from_iter(supports.chunk_by(|&one, &other| upper(one) == upper(other)));
    let top = by_body.iter().map(|it| depth(it)).fold(f64::INFINITY, f64::min);
    // The bits of numbers that are not negative are in the order of the numbers.
    let key = |(index, it): (u64, &&[Support])| {
        u64::from(((depth(it) - top) as f32).to_bits()) << 32 | index
    };
    let mut from_top = Vec::from_iter((0..).zip(&by_body).map(key));
    from_top.sort_unstable();

    let mut loads = Vec::from_iter(bodies.iter().map(Load::own));
    let bearing_links = BearingLinks::new(layout, &supports);
    bearing_links.take_up_own_weights(&mut loads);
    for supports in from_top.into_iter().map(|key| by_body[key as u32 as usize]) {
        let Load { weight, heaviest, height } = loads[upper(supports[0])];
        for body in supports.iter().map(|&support| support as u32 as usize) {
            let lower = &mut loads[body];
            lower.heaviest = lower.heaviest.max(heaviest);
            if supports.len() == 1 {
                lower.height = lower.height.max(height + 1.0);
            }
            bearing_links.add_load(body, weight / supports.len() as f64, &mut loads);
        }
    }
    SmallVec::from_vec(loads)
}

/// For each link that rests on nothing, the links of its mechanism that do, with their shares. Those carry its load: the
/// wheels carry the car.
struct BearingLinks {
    /// The index in `feet` for each such link.
    mechanisms: HashMap<usize, usize>,
    feet: Vec<Vec<(usize, f64)>>,
}

impl BearingLinks {
    /// `supports` are in the order of their upper bodies.
    fn new(layout: &IslandLayout, supports: &[Support]) -> Self {
        let mut bearing_links = Self { mechanisms: HashMap::new(), feet: Vec::new() };
        let rests = |&body: &usize| supports.binary_search_by_key(&body, |&it| upper(it)).is_ok();
        for links in &layout.mechanisms {
            let (feet, others): (Vec<_>, Vec<_>) = links
                .iter()
                .copied()
                .filter(|&link| layout.bodies[link].mass > 0.0)
                .partition(rests);
            if !feet.is_empty() {
                let mass: f64 = feet.iter().map(|&foot| layout.bodies[foot].mass).sum();
                bearing_links
                    .mechanisms
                    .extend(others.into_iter().map(|link| (link, bearing_links.feet.len())));
                bearing_links.feet.push(
                    feet.into_iter().map(|foot| (foot, layout.bodies[foot].mass / mass)).collect(),
                );
            }
        }
        bearing_links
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
            supports.push((upper as u64) << 32 | lower as u64);
        }
    };
    for IslandPair { pair, bodies } in &layout.pairs {
        add(pair.normal.as_dvec3(), *bodies);
    }
    supports
}
