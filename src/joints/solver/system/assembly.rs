//! Planning the matrix A = J·M⁻¹·Jᵀ, and filling it in for a pose.

use bevy::math::{BVec3, DMat3, DVec3};

use super::{equations::LinearSystem, term::Term};
use crate::{
    joints::solver::gauge::{Gauge, GaugeKind, Jacobian},
    math::{
        block_matrix::{BlockMatrix, Slot},
        geometry::tensor::{cross_matrix, trace},
        motion::velocity::SolverVelocity,
    },
};

/// The most products of blocks that a factorisation may take: so many, and so many more for each block.
const MAX_WORK: [usize; 2] = [16_384, 32];

/// A row with less than this share of its links' usual response is one that a mount or a lock already holds.
const NO_RESPONSE: f64 = 1e-12;

impl LinearSystem {
    /// Plans for those `gauges` that are used. They are in the order of their blocks. `can_be_pushed` is for each link.
    pub fn new(gauges: &[Gauge], is_used: impl Fn(&Gauge) -> bool, can_be_pushed: &[bool]) -> Self {
        let block_count = gauges.last().map_or(0, |gauge| gauge.block + 1);
        let mut system = Self { block_terms: vec![0..0; block_count], ..Self::default() };
        let mut terms_by_link = vec![Vec::new(); can_be_pushed.len()];
        for (index, gauge) in gauges.iter().enumerate().filter(|(_, gauge)| is_used(gauge)) {
            for (side, link) in
                gauge.links.into_iter().enumerate().filter(|&(_, link)| can_be_pushed[link])
            {
                let (term, range) = (system.terms.len(), &mut system.block_terms[gauge.block]);
                *range = if range.start == range.end { term } else { range.start }..term + 1;
                terms_by_link[link].push(term);
                system.terms.push(Term {
                    gauge: index,
                    block: gauge.block,
                    side,
                    link,
                    linear: None,
                    angular: DMat3::ZERO,
                    is_along_world: false,
                });
            }
        }
        let block_of = |&term: &usize| system.terms[term].block;
        let cliques =
            Vec::from_iter(terms_by_link.iter().map(|terms| terms.iter().map(block_of).collect()));
        let max_work = MAX_WORK[0] + MAX_WORK[1] * block_count;
        system.matrix = BlockMatrix::new(block_count, &cliques, max_work);
        if let Some(matrix) = &system.matrix {
            for terms in &terms_by_link {
                let pairs =
                    terms.iter().flat_map(|&one| terms.iter().map(move |&other| [one, other]));
                let slots =
                    pairs.map(|pair| (pair, matrix.slot(block_of(&pair[0]), block_of(&pair[1]))));
                system.products.extend(slots.filter(|(_, slot)| matches!(slot, Slot::Entry(_))));
            }
        }
        system.responses = vec![DMat3::ZERO; block_count];
        system.can_move = vec![BVec3::FALSE; block_count];
        system.is_assembled = vec![false; block_count];
        system.values = vec![DVec3::ZERO; block_count];
        system
    }

    /// Takes up the `jacobians` of the gauges, and the inverse masses of the links. `size` is that of the mechanism.
    pub fn linearize<'a>(
        &mut self,
        gauges: &[Gauge],
        jacobians: impl Fn(usize) -> &'a Jacobian,
        links: impl Iterator<Item = SolverVelocity>,
        size: f64,
    ) {
        self.changes.clear();
        self.changes.extend(links);
        self.factorized.clear();
        for term in &mut self.terms {
            let (gauge, jacobian) = (&gauges[term.gauge], jacobians(term.gauge));
            let axes = jacobian.axes.mul_diagonal_scale(if term.side == 0 {
                -gauge.weights
            } else {
                gauge.weights
            });
            term.is_along_world = gauge.kind == GaugeKind::Point;
            (term.linear, term.angular) = match gauge.kind.is_linear() {
                true if term.is_along_world => {
                    (Some(axes), cross_matrix(jacobian.levers[term.side] * axes.x_axis.x))
                }
                true => (Some(axes), cross_matrix(jacobian.levers[term.side]) * axes),
                false => (None, axes),
            };
        }
        for (block, terms) in self.block_terms.iter().enumerate() {
            let (terms, mut response, mut usual) = (&self.terms[terms.clone()], DMat3::ZERO, 0.0);
            for term in terms {
                let link = &self.changes[term.link];
                for other in terms.iter().filter(|other| other.link == term.link) {
                    response += term.response_to(other, link);
                }
                usual += match (term.linear, link.inverse_mass.max_element()) {
                    (Some(_), 0.0) => trace(link.inverse_tensor) * size * size,
                    (Some(_), inverse_mass) => inverse_mass,
                    (None, _) => trace(link.inverse_tensor),
                };
            }
            self.responses[block] = response;
            self.can_move[block] = response.diagonal().cmpgt(DVec3::splat(NO_RESPONSE * usual));
        }
        let Some(matrix) = &mut self.matrix else { return };
        matrix.clear();
        for (block, &response) in self.responses.iter().enumerate() {
            matrix.add(Slot::Diagonal(block), response);
        }
        self.is_assembled.fill(false);
    }

    /// Fills in the entries between the blocks that have a row in use. Most of a ragdoll's limits never need theirs.
    pub(super) fn assemble(&mut self) {
        let Some(matrix) = &mut self.matrix else { return };
        let is_needed = |block: usize| self.rows[block].compliances.is_finite_mask().any();
        let is_new = |block: usize| !self.is_assembled[block] && is_needed(block);
        for &(pair, slot) in &self.products {
            let (one, other) = (&self.terms[pair[0]], &self.terms[pair[1]]);
            let [a, b] = [one.block, other.block];
            if is_new(a) && (self.is_assembled[b] || is_needed(b))
                || self.is_assembled[a] && is_new(b)
            {
                matrix.add(slot, one.response_to(other, &self.changes[one.link]));
            }
        }
        for (block, is_assembled) in self.is_assembled.iter_mut().enumerate() {
            *is_assembled |= is_needed(block);
        }
    }
}
