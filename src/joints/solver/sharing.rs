//! How the welds of a rigid structure share its load.
//!
//! Where welds repeat each other, many sets of forces would do the same to every link. The true one is that of stiff springs, which has the least
//! sum of squares. If J gives the strain of each weld from the moves of its links, the loads that give the links the pushes p are J·K⁻¹·p, where K = Jᵀ·J. In the
//! links' own frames K is constant, so its factor is kept until the structure changes.

use core::array::from_fn;

use bevy::math::{DQuat, DVec3, DVec4};

use super::{block::Block, gauge::Gauge, jacobian::Push, link::Link, lumps::first_links};
use crate::math::envelope::{Envelope, Matrix6, Vector6, narrow_order, times, transpose_times};

/// A weld resists turning as if it were spread over this share of its size.
const SPREAD: f64 = 0.5;

/// The most products of blocks that a factorisation may take. A larger structure gets so many steps of conjugate gradients, which follow a load
/// through about as many links.
const MAX_WORK: usize = 1_000_000;
const GRADIENT_STEPS: usize = 64;

/// A weld, rounded so that it is the same wherever its structure is.
#[derive(PartialEq)]
struct Weld {
    /// The first of its two blocks.
    block: usize,
    /// An anchor is `None`.
    links: [Option<usize>; 2],
    anchors: [DVec3; 2],
    frames: [DQuat; 2],
    radius: f64,
}

impl Weld {
    fn new(block: usize, scale: f64, gauge: &Gauge, links: &[Link]) -> Self {
        // Round numbers are common, and must not lie where the rounding changes.
        let unit = libm::scalbn(1.0, libm::ilogb(1.3 * scale));
        let round = |value: DVec4| (value * 1048576.0 + 0.382).floor() / 1048576.0;
        Self {
            block,
            links: gauge.links.map(|link| links[link].can_be_pushed().then_some(link)),
            anchors: gauge.anchors.map(|it| round(it.extend(0.0) / unit).truncate() * unit),
            frames: gauge.frames.map(|it| DQuat::from_vec4(round(it.into()))),
            radius: SPREAD * round(DVec4::splat(scale / unit)).x * unit,
        }
    }

    /// Its part of Jᵀ, for one of its links.
    fn pushes(&self, side: usize) -> Matrix6 {
        let (frame, sign) = (self.frames[side].normalize(), [-1.0, 1.0][side]);
        let axes = DVec3::AXES.map(|axis| frame * axis * sign);
        from_fn(|row| match row {
            0..3 => join(axes[row], self.anchors[side].cross(axes[row])),
            _ => join(DVec3::ZERO, axes[row - 3] * self.radius),
        })
    }
}

/// One link's part of a weld's strain.
struct Term {
    weld: usize,
    /// That of the link among the unknowns.
    place: usize,
    pushes: Matrix6,
}

#[derive(Default)]
pub(super) struct Sharing {
    welds: Vec<Weld>,
    terms: Vec<Term>,
    /// The link of each unknown, which is a move and a turn.
    order: Vec<usize>,
    factor: Option<Envelope>,
}

impl Sharing {
    /// Takes up the welds of a mechanism.
    pub fn update(&mut self, blocks: &[Block], gauges: &[Gauge], links: &[Link]) {
        let welds = blocks.iter().enumerate().filter(|(_, it)| it.is_sound_weld()).step_by(2);
        let welds = welds.map(|(index, it)| Weld::new(index, it.scale, &gauges[it.gauge], links));
        let welds = Vec::from_iter(welds);
        if welds != self.welds {
            *self = Self::new(welds, links.len());
        }
    }

    fn new(welds: Vec<Weld>, link_count: usize) -> Self {
        let order = order_links(&welds, link_count);
        let (mut places, count) = (vec![None; link_count], order.len());
        order.iter().enumerate().for_each(|(place, &link)| places[link] = Some(place));
        let mut terms = Vec::new();
        for (index, weld) in welds.iter().enumerate() {
            terms.extend((0..2).filter_map(|side| {
                let place = places[weld.links[side]?]?;
                Some(Term { weld: index, place, pushes: weld.pushes(side) })
            }));
        }
        let pairs = terms.chunk_by(|a, b| a.weld == b.weld);
        let pairs =
            pairs.flat_map(|it| it.iter().flat_map(move |a| it.iter().map(move |b| (a, b))));
        let mut firsts = vec![usize::MAX; count];
        pairs.clone().for_each(|(a, b)| firsts[a.place] = firsts[a.place].min(b.place));
        let work =
            firsts.iter().enumerate().map(|(row, first)| (row - first).saturating_pow(2) / 2);
        let factor = (work.fold(0, usize::saturating_add) <= MAX_WORK).then(|| {
            let mut factor = Envelope::new(&firsts);
            for (a, b) in pairs.filter(|(a, b)| b.place <= a.place) {
                factor.add_product([a.place, b.place], &a.pushes, &b.pushes);
            }
            factor.factorize();
            factor
        });
        Self { welds, terms, order, factor }
    }

    /// Sets the `loads` of the welds' blocks, in their own frames, to those that give each link its push. `rotations` are those of the links.
    pub fn share(&self, pushes: &[Push], rotations: &[DQuat], loads: &mut [DVec3]) {
        let own = |&link: &usize| {
            let (Push { linear, angular }, back) = (pushes[link], rotations[link].conjugate());
            join(back * linear, back * angular)
        };
        let mut moves = Vec::from_iter(self.order.iter().map(own));
        match &self.factor {
            Some(factor) => factor.solve(&mut moves),
            None => moves = self.solve_roughly(moves),
        }
        for (weld, strain) in self.welds.iter().zip(self.strains(&moves)) {
            loads[weld.block] = DVec3::from_slice(&strain);
            loads[weld.block + 1] = DVec3::from_slice(&strain[3..]) * weld.radius;
        }
    }

    /// Jᵀ·`loads`.
    fn on_links(&self, loads: &[Vector6]) -> Vec<Vector6> {
        let mut sums = vec![[0.0; 6]; self.order.len()];
        for term in &self.terms {
            add(&mut sums[term.place], &times(&term.pushes, &loads[term.weld]), 1.0);
        }
        sums
    }

    /// J·`moves`.
    fn strains(&self, moves: &[Vector6]) -> Vec<Vector6> {
        let mut strains = vec![[0.0; 6]; self.welds.len()];
        for term in &self.terms {
            add(&mut strains[term.weld], &transpose_times(&term.pushes, &moves[term.place]), 1.0);
        }
        strains
    }

    /// What it leaves out is the bending of the whole, so it errs toward breaking nothing.
    fn solve_roughly(&self, mut residual: Vec<Vector6>) -> Vec<Vector6> {
        let zero = vec![[0.0; 6]; residual.len()];
        let (mut moves, mut direction, mut diagonal) = (zero.clone(), zero.clone(), zero);
        for term in &self.terms {
            term.pushes
                .iter()
                .for_each(|it| add(&mut diagonal[term.place], &it.map(|it| it * it), 1.0));
        }
        let mut last_size = f64::INFINITY;
        for _ in 0..GRADIENT_STEPS {
            let scaled =
                residual.iter().zip(&diagonal).map(|(a, b)| from_fn(|row| a[row] / b[row]));
            let mut next = Vec::from_iter(scaled);
            let size = dot(&next, &residual);
            if !size.is_normal() {
                break;
            }
            add(next.as_flattened_mut(), direction.as_flattened(), size / last_size);
            let answer = self.on_links(&self.strains(&next));
            let step = size / dot(&next, &answer);
            add(moves.as_flattened_mut(), next.as_flattened(), step);
            add(residual.as_flattened_mut(), answer.as_flattened(), -step);
            (direction, last_size) = (next, size);
        }
        moves
    }
}

#[inline]
fn add(sums: &mut [f64], values: &[f64], factor: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * factor);
}

fn dot(a: &[Vector6], b: &[Vector6]) -> f64 {
    a.as_flattened().iter().zip(b.as_flattened()).map(|(a, b)| a * b).sum()
}

/// The links that have unknowns, in the order of those. A structure is held still by its anchors, or else by its first link.
fn order_links(welds: &[Weld], link_count: usize) -> Vec<usize> {
    let mut neighbours = vec![Vec::new(); link_count];
    for weld in welds {
        if let [Some(a), Some(b)] = weld.links {
            neighbours[a].push(b);
            neighbours[b].push(a);
        }
    }
    let mut order = narrow_order(&neighbours);
    let firsts = first_links(link_count, welds.iter().map(|weld| weld.links));
    order.retain(|&link| firsts[link] != Some(link));
    order
}

fn join(linear: DVec3, angular: DVec3) -> Vector6 {
    [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conjugate_gradients_share_a_load_as_the_factor_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut vector = || DVec3::from_array(from_fn(|_| 2.0 * random.f64() - 1.0));
        // A wall of three by three, whose lowest row is welded to the ground.
        let below = (0..9_usize).map(|link| (link, link.checked_sub(3), DVec3::NEG_Y));
        let beside = (0..9).filter(|it| it % 3 > 0).map(|it| (it, Some(it - 1), DVec3::NEG_X));
        let weld = |(block, (link, other, way)): (usize, (usize, Option<usize>, DVec3))| Weld {
            block: 2 * block,
            links: [Some(link), other],
            anchors: [way / 2.0, -way / 2.0],
            frames: [DQuat::IDENTITY; 2],
            radius: SPREAD,
        };
        let exact = Sharing::new(below.chain(beside).enumerate().map(weld).collect(), 9);
        let pushes: [Push; 9] = from_fn(|_| Push { linear: vector(), angular: vector() });
        let shared = |sharing: &Sharing| {
            let mut loads = vec![DVec3::ZERO; 2 * sharing.welds.len()];
            sharing.share(&pushes, &[DQuat::IDENTITY; 9], &mut loads);
            loads
        };
        let expected = shared(&exact);
        let on_ground: DVec3 = expected[..6].iter().step_by(2).sum();
        let total: DVec3 = pushes.iter().map(|push| push.linear).sum();
        assert!(exact.factor.is_some() && on_ground.distance(-total) < 1e-9);
        for (rough, expected) in shared(&Sharing { factor: None, ..exact }).iter().zip(expected) {
            assert!(rough.distance(expected) < 1e-6, "{rough} for {expected}");
        }
    }
}
