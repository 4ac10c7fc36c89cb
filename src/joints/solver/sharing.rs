//! How the welds of a rigid structure share its load.
//!
//! Where welds repeat each other, many sets of forces would do the same to every link. The true one is that of stiff springs, which has the least
//! sum of squares. If J gives the strain of each weld from the moves of its links, the loads λ become J·K⁻¹·Jᵀ·λ, where K = Jᵀ·J. In the
//! links' own frames K is constant, so its factor is kept until the structure changes.

use core::array::from_fn;

use bevy::math::{DQuat, DVec3, DVec4};

use super::{
    block::{Block, Duty},
    gauge::Gauge,
    link::Link,
};
use crate::math::{
    disjoint_sets::DisjointSets,
    envelope::{Envelope, dot_of_tails, narrow_order},
};

/// A weld resists turning as if it were spread over this share of its size.
const SPREAD: f64 = 0.5;

/// The most products that a factorisation may take. A larger structure gets so many steps of conjugate gradients, which follow a load
/// through about as many links.
const MAX_WORK: usize = 200_000_000;
const GRADIENT_STEPS: usize = 64;

/// A force and a torque, or a move and a turn.
type Six = [f64; 6];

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

    /// Its rows of J, for one of its links.
    fn rows(&self, side: usize) -> [Six; 6] {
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
    /// The first of the link's unknowns.
    first: usize,
    rows: [Six; 6],
}

#[derive(Default)]
pub(super) struct Sharing {
    welds: Vec<Weld>,
    terms: Vec<Term>,
    /// That of K.
    diagonal: Vec<f64>,
    factor: Option<Envelope>,
}

impl Sharing {
    /// Takes up the welds of a mechanism.
    pub fn update(&mut self, blocks: &[Block], gauges: &[Gauge], links: &[Link]) {
        let welds = blocks.iter().enumerate().filter(|(_, it)| it.duty != Duty::Always).step_by(2);
        let welds = welds.map(|(index, it)| Weld::new(index, it.scale, &gauges[it.gauge], links));
        let welds = Vec::from_iter(welds);
        if welds != self.welds {
            *self = Self::new(welds, links.len());
        }
    }

    fn new(welds: Vec<Weld>, link_count: usize) -> Self {
        let (places, count) = place_links(&welds, link_count);
        let mut terms = Vec::new();
        for (index, weld) in welds.iter().enumerate() {
            terms.extend((0..2).filter_map(|side| {
                let first = 6 * places[weld.links[side]?]?;
                Some(Term { weld: index, first, rows: weld.rows(side) })
            }));
        }
        let pairs = terms.chunk_by(|a, b| a.weld == b.weld);
        let pairs =
            pairs.flat_map(|it| it.iter().flat_map(move |a| it.iter().map(move |b| (a, b))));
        let (mut firsts, mut diagonal) = (vec![usize::MAX; count], vec![0.0; 6 * count]);
        pairs.clone().for_each(|(a, b)| firsts[a.first / 6] = firsts[a.first / 6].min(b.first));
        let firsts = (0..6 * count).map(|row| firsts[row / 6]);
        let work =
            firsts.clone().enumerate().map(|(row, first)| (row - first).saturating_pow(2) / 2);
        let mut factor =
            (work.fold(0, usize::saturating_add) <= MAX_WORK).then(|| Envelope::new(firsts));
        for (a, b) in pairs.filter(|(a, b)| b.first <= a.first) {
            for (i, j) in (0..36).map(|it| (it / 6, it % 6)) {
                let value = a.rows.iter().zip(&b.rows).map(|(a, b)| a[i] * b[j]).sum();
                factor.iter_mut().for_each(|it| it.add(a.first + i, b.first + j, value));
                diagonal[a.first + i] += if a.first + i == b.first + j { value } else { 0.0 };
            }
        }
        factor.iter_mut().for_each(Envelope::factorize);
        Self { welds, terms, diagonal, factor }
    }

    /// Shares out the `loads`, of which there is one in the world for each block. `frame` gives that of a block's joint.
    pub fn share(&self, loads: &mut [DVec3], frame: impl Fn(usize) -> DQuat) {
        let frames = Vec::from_iter(self.welds.iter().map(|weld| frame(weld.block)));
        let own = |(weld, frame): (&Weld, &DQuat)| {
            let [force, torque] = [0, 1].map(|it| frame.conjugate() * loads[weld.block + it]);
            join(force, torque / weld.radius)
        };
        let mut moves = self.on_links(&Vec::from_iter(self.welds.iter().zip(&frames).map(own)));
        match &self.factor {
            Some(factor) => factor.solve(&mut moves),
            None => moves = self.solve_roughly(moves),
        }
        for ((weld, frame), strain) in self.welds.iter().zip(frames).zip(self.strains(&moves)) {
            loads[weld.block] = frame * DVec3::from_slice(&strain);
            loads[weld.block + 1] = frame * DVec3::from_slice(&strain[3..]) * weld.radius;
        }
    }

    /// Jᵀ·`loads`.
    fn on_links(&self, loads: &[Six]) -> Vec<f64> {
        let mut sums = vec![0.0; self.diagonal.len()];
        for term in &self.terms {
            for (row, load) in term.rows.iter().zip(loads[term.weld]) {
                sums[term.first..][..6].iter_mut().zip(row).for_each(|(sum, by)| *sum += by * load);
            }
        }
        sums
    }

    /// J·`moves`.
    fn strains(&self, moves: &[f64]) -> Vec<Six> {
        let mut strains = vec![[0.0; 6]; self.welds.len()];
        for term in &self.terms {
            for (strain, row) in strains[term.weld].iter_mut().zip(&term.rows) {
                *strain +=
                    row.iter().zip(&moves[term.first..][..6]).map(|(a, b)| a * b).sum::<f64>();
            }
        }
        strains
    }

    /// What it leaves out is the bending of the whole, so it errs toward breaking nothing.
    fn solve_roughly(&self, mut residual: Vec<f64>) -> Vec<f64> {
        let (mut moves, mut direction) = (vec![0.0; residual.len()], vec![0.0; residual.len()]);
        let mut last_size = f64::INFINITY;
        for _ in 0..GRADIENT_STEPS {
            let scaled = Vec::from_iter(residual.iter().zip(&self.diagonal).map(|(a, b)| a / b));
            let size = dot_of_tails(&scaled, &residual);
            if !size.is_normal() {
                break;
            }
            direction
                .iter_mut()
                .zip(scaled)
                .for_each(|(it, new)| *it = new + *it * size / last_size);
            let answer = self.on_links(&self.strains(&direction));
            let step = size / dot_of_tails(&direction, &answer);
            moves.iter_mut().zip(&direction).for_each(|(it, along)| *it += step * along);
            residual.iter_mut().zip(answer).for_each(|(it, along)| *it -= step * along);
            last_size = size;
        }
        moves
    }
}

/// The place of each link among those that have unknowns, and how many those are. A structure is held still by its anchors, or else by its first link.
fn place_links(welds: &[Weld], link_count: usize) -> (Vec<Option<usize>>, usize) {
    let (mut sets, mut neighbours) =
        (DisjointSets::new(link_count + 1), vec![Vec::new(); link_count]);
    for weld in welds {
        let [a, b] = weld.links.map(|link| link.map_or(0, |link| link as u32 + 1));
        sets.join(a, b);
        if let [Some(a), Some(b)] = weld.links {
            neighbours[a].push(b);
            neighbours[b].push(a);
        }
    }
    let mut order = narrow_order(&neighbours);
    order.retain(|&link| sets.root(link as u32 + 1) != link as u32 + 1);
    let mut places = vec![None; link_count];
    order.iter().enumerate().for_each(|(place, &link)| places[link] = Some(place));
    (places, order.len())
}

fn join(linear: DVec3, angular: DVec3) -> Six {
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
        let loads = Vec::from_iter((0..2 * exact.welds.len()).map(|_| vector()));
        let shared = |sharing: &Sharing| {
            let mut loads = loads.clone();
            sharing.share(&mut loads, |_| DQuat::IDENTITY);
            loads
        };
        let expected = shared(&exact);
        assert!(exact.factor.is_some() && expected[0].distance(loads[0]) > 0.01);
        for (rough, expected) in shared(&Sharing { factor: None, ..exact }).iter().zip(expected) {
            assert!(rough.distance(expected) < 1e-6, "{rough} for {expected}");
        }
    }
}
