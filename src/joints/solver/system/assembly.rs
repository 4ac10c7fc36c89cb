//! Planning the matrix A = J·M⁻¹·Jᵀ, and filling it in for a pose.

use bevy::math::{DMat3, DVec3};

use super::{
    equations::{Assembly, LinearSystem},
    term::{End, Term},
};
use crate::{
    joints::solver::{
        gauge::Gauge,
        jacobian::{Form, Jacobian},
    },
    math::{
        block_matrix::{BlockMatrix, Slot},
        geometry::tensor::trace,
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
        let mut ends_by_link = vec![Vec::<End>::new(); can_be_pushed.len()];
        for (index, gauge) in gauges.iter().enumerate().filter(|(_, gauge)| is_used(gauge)) {
            let (term, range) = (system.terms.len(), &mut system.block_terms[gauge.block]);
            *range = if range.start == range.end { term } else { range.start }..term + 1;
            let (block, links, jacobian) =
                (gauge.block, gauge.links, Jacobian::of_turn(DMat3::ZERO));
            system.terms.push(Term { gauge: index, block, links, jacobian });
            for side in (0..2).filter(|&side| can_be_pushed[links[side]]) {
                ends_by_link[links[side]].push((term, side));
            }
        }
        let block_of = |&(term, _): &End| system.terms[term].block;
        let cliques =
            Vec::from_iter(ends_by_link.iter().map(|ends| ends.iter().map(block_of).collect()));
        let max_work = MAX_WORK[0] + MAX_WORK[1] * block_count;
        system.matrix = BlockMatrix::new(block_count, &cliques, max_work);
        for ends in &ends_by_link {
            for ends in ends.chunk_by(|one, other| block_of(one) == block_of(other)) {
                system.own_products.extend(pairs(ends));
            }
            let Some(matrix) = &system.matrix else { continue };
            let slots = pairs(ends).map(|it| (it, matrix.slot(block_of(&it[0]), block_of(&it[1]))));
            system.products.extend(slots.filter(|(_, slot)| matches!(slot, Slot::Entry(_))));
        }
        system.responses = vec![DMat3::ZERO; block_count];
        system.least_responses = vec![0.0; block_count];
        system.assemblies = vec![Assembly::Absent; block_count];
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
        for (block, terms) in self.block_terms.iter().enumerate() {
            let (mut response, mut usual) = (DMat3::ZERO, 0.0);
            for Term { gauge, links, jacobian, .. } in &mut self.terms[terms.clone()] {
                *jacobian = *jacobians(*gauge);
                if gauges[*gauge].weights != DVec3::ONE {
                    jacobian.axes = jacobian.axes.mul_diagonal_scale(gauges[*gauge].weights);
                }
                let links = [&self.changes[links[0]], &self.changes[links[1]]];
                response += jacobian.response(links);
                usual += usual_response(links[0], jacobian.form, size)
                    + usual_response(links[1], jacobian.form, size);
            }
            self.responses[block] = response;
            self.least_responses[block] = NO_RESPONSE * usual;
        }
        for &pair in &self.own_products {
            self.responses[self.terms[pair[0].0].block] +=
                product(&self.terms, pair, &self.changes);
        }
        let Some(matrix) = &mut self.matrix else { return };
        matrix.clear();
        for (block, &response) in self.responses.iter().enumerate() {
            matrix.add(Slot::Diagonal(block), response);
        }
        self.assemblies.fill(Assembly::Absent);
    }

    /// Fills in the entries between the blocks that have a row in use. Most of a ragdoll's limits never need theirs.
    pub(super) fn assemble(&mut self) {
        let Some(matrix) = &mut self.matrix else { return };
        for (assembly, rows) in self.assemblies.iter_mut().zip(&self.rows) {
            *assembly = match assembly {
                Assembly::Absent if rows.compliances.is_finite_mask().any() => Assembly::Due,
                Assembly::Absent => Assembly::Absent,
                Assembly::Due | Assembly::Done => Assembly::Done,
            };
        }
        for &(pair, slot) in &self.products {
            let [a, b] = [pair[0].0, pair[1].0].map(|term| self.assemblies[self.terms[term].block]);
            if a.min(b) == Assembly::Due {
                matrix.add(slot, product(&self.terms, pair, &self.changes));
            }
        }
    }
}

/// Each two of `ends`, in both orders.
fn pairs(ends: &[End]) -> impl Iterator<Item = [End; 2]> {
    let all = ends.iter().flat_map(|&one| ends.iter().map(move |&other| [one, other]));
    all.filter(|[one, other]| one != other)
}

/// The part of A that is for two ends on one link.
#[inline]
fn product(terms: &[Term], [one, other]: [End; 2], links: &[SolverVelocity]) -> DMat3 {
    let link = &links[terms[one.0].links[one.1]];
    terms[one.0].jacobian.response_to(&terms[other.0].jacobian, [one.1, other.1], link)
}

/// About the speed that a unit impulse gives a `link` of a mechanism of this `size`.
#[inline]
fn usual_response(link: &SolverVelocity, form: Form, size: f64) -> f64 {
    match (form, link.inverse_mass.max_element()) {
        _ if !link.can_be_pushed => 0.0,
        (Form::Turn, _) => trace(link.inverse_tensor),
        (_, 0.0) => trace(link.inverse_tensor) * size * size,
        (_, inverse_mass) => inverse_mass,
    }
}
