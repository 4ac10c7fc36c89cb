//! One group of touching bodies, laid out for the solver.

use core::mem::take;

use bevy::platform::collections::HashMap;
use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::{
    body::SolverBody, contact_constraint::ContactConstraint, lanes::Lanes, scratch::ScratchPool,
    step_params::StepParams, substeps::Solver,
};
use crate::{
    body::state::BodyType,
    collision::{broad_phase::CollisionWorld, contacts::Manifold, narrow_phase::ContactManifold},
    forces::active::ActiveBodies,
    math::parallel::par_map,
};

/// With fewer manifolds than this, too many lanes would be empty.
const WORTH_LANES: usize = 12;

/// Enough to be worth a thread.
const GROUPS_PER_JOB: usize = 64;

/// A manifold, with the indices of its two bodies.
pub(crate) type Link<'a> = (&'a ContactManifold, [usize; 2]);

pub(crate) struct Island {
    /// The first stands for all that is parked.
    pub bodies: Vec<SolverBody>,
    pub manifolds: Vec<Manifold>,
}

impl Island {
    /// The bodies at the end of the tick, and `manifolds` with their impulses.
    pub fn solve<'a>(
        world: &CollisionWorld,
        batch: &ActiveBodies,
        manifolds: impl ExactSizeIterator<Item = (&'a ContactManifold, &'a Manifold)> + Clone,
        pool: &ScratchPool,
        dt: f64,
    ) -> Self {
        let mut bodies = Vec::with_capacity(world.bodies.len().min(manifolds.len() + 1) + 1);
        let mut indices = HashMap::<u32, usize>::with_capacity(bodies.capacity());
        bodies.push(SolverBody::fixed());
        let mut index_of = |(id, _): (u32, u32)| {
            let body = &world.bodies[id as usize];
            let Some(Ok(prepared)) = body.batch.map(|index| &batch.list[index].prepared) else {
                return 0;
            };
            *indices.entry(id).or_insert_with(|| {
                bodies.push(SolverBody::new(body, prepared));
                bodies.len() - 1
            })
        };
        let links: Vec<_> =
            manifolds.clone().map(|(found, _)| (found, found.pair.map(&mut index_of))).collect();
        let mut island = Self { bodies, manifolds: manifolds.map(|it| *it.1).collect() };
        if links.len() < WORTH_LANES {
            let order: Vec<_> = (0..links.len()).map(|link| (link, link)).collect();
            pool.with(|list| island.solve_in(0.0, list, world, &links, &order, dt));
        } else {
            let order = island.colored(&links);
            dispatch!(Level::new(), simd => {
                            let zero = f64x8::splat(simd, 0.0);
            pool.with(|list| island.solve_in(zero, list, world, &links, &order, dt));
                        });
        }
        island
    }

    /// A colour and an index for each link, in order. No two of one colour share a dynamic body.
    fn colored(&self, links: &[Link]) -> Vec<(usize, usize)> {
        let mut taken = vec![0_u64; self.bodies.len()];
        let color = |(index, &(_, pair)): (usize, &Link)| {
            let color = (taken[pair[0]] | taken[pair[1]]).trailing_ones();
            let Some(bit) = 1_u64.checked_shl(color) else { return (64 + index, index) };
            for body in
                pair.into_iter().filter(|&body| self.bodies[body].body_type == BodyType::Dynamic)
            {
                taken[body] |= bit;
            }
            (color as usize, index)
        };
        let mut order: Vec<_> = links.iter().enumerate().map(color).collect();
        // Lanes cost as much as the one with the most points.
        order.sort_by_key(|&(color, link)| (color, links[link].0.touch.points().len()));
        order
    }

    #[inline(never)]
    fn solve_in<R: Lanes>(
        &mut self,
        zero: R,
        constraints: &mut Vec<ContactConstraint<R>>,
        world: &CollisionWorld,
        links: &[Link],
        order: &[(usize, usize)],
        dt: f64,
    ) {
        let params = StepParams::new(&self.bodies, links, dt);
        let colors = order.chunk_by(|one, other| one.0 == other.0);
        let groups: Vec<_> = colors.flat_map(|color| color.chunks(R::COUNT)).collect();
        let build = |(constraint, group): (&mut ContactConstraint<R>, &&[(usize, usize)])| {
            let counts = group.iter().map(|&(_, link)| links[link].0.touch.points().len());
            *constraint = ContactConstraint::empty(
                zero,
                take(&mut constraint.points),
                counts.fold(0, usize::max),
            );
            for (lane, &(_, link)) in group.iter().enumerate() {
                let sides = links[link].0.pair.map(|id| world.side(id));
                constraint.fill(lane, links[link], sides, &self.manifolds[link], params.substep);
            }
        };
        constraints.resize_with(constraints.len().max(groups.len()), || {
            ContactConstraint::empty(zero, Vec::new(), 0)
        });
        let constraints = &mut constraints[..groups.len()];
        let jobs = constraints.chunks_mut(GROUPS_PER_JOB).zip(groups.chunks(GROUPS_PER_JOB));
        par_map(jobs, |(constraints, groups)| constraints.iter_mut().zip(groups).for_each(build));
        Solver::new(zero, &mut self.bodies, constraints, params).run();
        for (constraint, group) in constraints.iter().zip(groups) {
            for (lane, &(_, link)) in group.iter().enumerate() {
                constraint.record(lane, &mut self.manifolds[link], params.substep);
            }
        }
    }
}
