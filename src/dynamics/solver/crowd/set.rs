//! A whole crowd, as one kind of constraint.
//!
//! It steps its *plain* bodies itself. The others are the solver's own, and have a [`Mirror`] here. Only the top block
//! of the [partition](super::partition) touches those, so only that is solved in turn with the other kinds. All the
//! rest of a substep is done at its drift, in one descent of the tree and one ascent, which wakes the threads once.
//!
//! No sweep is needed to warm start a substep. Contacts add up to the same change of a body's velocities as they made
//! in the last one.

use core::{
    mem::{replace, take},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use fearless_simd::Simd;

use super::{
    block::{Block, CrowdContact, Sweep},
    bodies::{BodyStart, Flight, Mirror, end_of_tick},
    group::ContactGroup,
    lanes::Motion,
    partition::{Node, Partition},
};
use crate::{
    dynamics::solver::{
        body::SolverBodies,
        constraints::{Constraints, Pass},
        layout::{IslandBody, IslandPair},
        outcome::PushedBody,
        scratch::ScratchPool,
        step_params::StepParams,
    },
    math::{
        parallel::{par_map, par_map_if},
        simd::dispatch::dispatch,
    },
};

/// Enough to be worth a thread, in one sweep.
const GROUPS_WORTH_THREADS: usize = 128;
const BODIES_PER_JOB: usize = 256;

/// Has `run_substeps` take the crowd of `pairs` through a tick, and returns the plain bodies that got an impulse.
/// `precise_indices` has the index among the solver's own of each of `bodies` that is not plain.
pub(crate) fn solve_with_crowd(
    bodies: &[IslandBody],
    precise_indices: &[Option<usize>],
    pairs: Vec<IslandPair>,
    params: &StepParams,
    pool: &ScratchPool,
    run_substeps: &mut dyn FnMut(&mut dyn Constraints),
) -> Vec<PushedBody> {
    let island = CrowdIsland { bodies, precise_indices, params };
    dispatch!(simd => island.solve(simd, pairs, pool, run_substeps))
}

struct CrowdIsland<'a> {
    bodies: &'a [IslandBody<'a>],
    precise_indices: &'a [Option<usize>],
    params: &'a StepParams,
}

impl CrowdIsland<'_> {
    #[inline(never)]
    fn solve<S: Simd>(
        &self,
        simd: S,
        pairs: Vec<IslandPair>,
        pool: &ScratchPool,
        run_substeps: &mut dyn FnMut(&mut dyn Constraints),
    ) -> Vec<PushedBody> {
        let partition = Partition::new(self.bodies, |body| self.precise_indices[body].is_some());
        let starts = self.body_starts(&partition);
        let is_bouncy = pairs.iter().any(|it| it.pair.is_bouncy);
        pool.with(|spare_groups: &mut Vec<Vec<ContactGroup<S>>>| {
            let mut levels = self.sort_into_blocks(simd, &partition, pairs, spare_groups);
            let mobilities = Vec::from_iter(starts.iter().map(|start| start.mobility));
            let is_shared = levels[0].len() > 1;
            par_map_if(is_shared, levels.iter_mut().flatten(), |block| {
                block.load(self.bodies, &mobilities[block.rows.clone()], self.params);
            });
            let mut crowd =
                Crowd::new(levels, &starts, self.mirrors(&partition), is_bouncy, self.params);
            run_substeps(&mut crowd);

            let is_pushed = Vec::from_iter(self.bodies.iter().map(|_| AtomicBool::new(false)));
            par_map_if(is_shared, crowd.levels.iter_mut().flatten(), |block| {
                block.store(&is_pushed)
            });
            spare_groups.extend(
                crowd.levels.iter_mut().flatten().rev().map(|block| take(&mut block.groups)),
            );
            self.pushed_bodies(&partition, &starts, &crowd.rows, &is_pushed)
        })
    }

    /// For each row.
    fn body_starts(&self, partition: &Partition) -> Vec<BodyStart> {
        let mut starts = vec![BodyStart::default(); partition.bodies.len()];
        par_map(
            starts.chunks_mut(BODIES_PER_JOB).zip(partition.bodies.chunks(BODIES_PER_JOB)),
            |(starts, bodies)| {
                for (start, &body) in starts.iter_mut().zip(bodies) {
                    if let Some(source) = self.bodies[body].source {
                        *start = BodyStart::new(source, self.params.substep);
                    }
                }
            },
        );
        starts
    }

    fn mirrors(&self, partition: &Partition) -> Vec<Mirror<'_>> {
        let mirror = |row: usize| {
            let body = partition.bodies[row];
            let start = &self.bodies[body].source?.prepared.state.rigid;
            Some(Mirror {
                row,
                index: self.precise_indices[body]?,
                start,
                pushed: Motion::default(),
            })
        };
        (partition.plain_rows().end..partition.bodies.len()).filter_map(mirror).collect()
    }

    /// The blocks of each height.
    fn sort_into_blocks<'b, S: Simd>(
        &self,
        simd: S,
        partition: &Partition,
        pairs: Vec<IslandPair<'b>>,
        spare_groups: &mut Vec<Vec<ContactGroup<S>>>,
    ) -> Vec<Vec<Block<'b, S>>> {
        let mut level = |height: usize| {
            let rows = (0..partition.node_count(height))
                .map(|index| partition.rows(Node { height, index }));
            Vec::from_iter(rows.map(|rows| {
                Block::new(simd, rows, spare_groups.pop().unwrap_or_default(), self.params)
            }))
        };
        let mut levels = Vec::from_iter((0..=partition.top_height()).map(&mut level));
        for IslandPair { pair, bodies } in pairs {
            let (node, rows) = partition.locate(bodies);
            let contact =
                |manifold| CrowdContact { manifold, bodies: bodies.map(|body| body as u32), rows };
            levels[node.height][node.index].contacts.extend(pair.manifolds.iter_mut().map(contact));
        }
        levels
    }

    fn pushed_bodies(
        &self,
        partition: &Partition,
        starts: &[BodyStart],
        rows: &Rows,
        is_pushed: &[AtomicBool],
    ) -> Vec<PushedBody> {
        let plain = partition.plain_rows();
        let jobs = par_map(plain.clone().step_by(BODIES_PER_JOB), |first| {
            let pushed = (first..plain.end.min(first + BODIES_PER_JOB))
                .filter(|&row| is_pushed[partition.bodies[row]].load(Relaxed));
            Vec::from_iter(pushed.filter_map(|row| {
                let change = rows.velocities[row] - starts[row].velocity;
                Some(end_of_tick(
                    self.bodies[partition.bodies[row]].source?,
                    change,
                    rows.displacements[row],
                ))
            }))
        });
        jobs.into_iter().flatten().collect()
    }
}

/// Lists with one index. The last two are of the plain bodies only.
struct Rows {
    velocities: Vec<Motion>,
    /// The integrals of the velocities since the tick began.
    displacements: Vec<Motion>,
    flights: Vec<Flight>,
    /// The velocities that each would have now if no contact had pushed it in this substep.
    unpushed: Vec<Motion>,
}

struct Crowd<'a, S: Simd> {
    /// The blocks of each height.
    levels: Vec<Vec<Block<'a, S>>>,
    rows: Rows,
    /// What the contacts add to each plain body's velocities as the next substep begins.
    warm_starts: Vec<Motion>,
    mirrors: Vec<Mirror<'a>>,
    is_bouncy: bool,
    substep: f32,
    has_begun: bool,
}

impl<'a, S: Simd> Crowd<'a, S> {
    fn new(
        levels: Vec<Vec<Block<'a, S>>>,
        starts: &[BodyStart],
        mirrors: Vec<Mirror<'a>>,
        is_bouncy: bool,
        params: &StepParams,
    ) -> Self {
        let (zeros, plain) =
            (vec![Motion::default(); starts.len()], &starts[..starts.len() - mirrors.len()]);
        let rows = Rows {
            velocities: zeros.clone(),
            displacements: zeros,
            flights: plain.iter().map(|start| start.flight).collect(),
            unpushed: vec![Motion::default(); plain.len()],
        };
        let substep = params.substep as f32;
        let mut crowd = Self {
            levels,
            rows,
            warm_starts: Vec::new(),
            mirrors,
            is_bouncy,
            substep,
            has_begun: false,
        };
        (0..crowd.levels.len()).for_each(|height| crowd.sweep(height, Sweep::WarmStart));
        crowd.warm_starts = replace(
            &mut crowd.rows.velocities,
            starts.iter().map(|start| start.velocity).collect(),
        );
        crowd.mirrors.iter_mut().for_each(|mirror| mirror.pushed = crowd.warm_starts[mirror.row]);
        crowd.warm_starts.truncate(plain.len());
        crowd
    }

    fn top_height(&self) -> usize {
        self.levels.len() - 1
    }

    /// Does `work` on each block of one height, with its own velocities and displacements.
    fn for_each_block(
        &mut self,
        height: usize,
        work: &(dyn Fn(&mut Block<S>, &mut [Motion], &mut [Motion]) + Sync),
    ) {
        let is_shared = self.levels[height].iter().map(|block| block.groups.len()).sum::<usize>()
            >= GROUPS_WORTH_THREADS;
        let (mut velocities, mut displacements) =
            (&mut self.rows.velocities[..], &mut self.rows.displacements[..]);
        let jobs = self.levels[height].iter_mut().filter_map(|block| {
            let rows = ..block.rows.len();
            Some((block, velocities.split_off_mut(rows)?, displacements.split_off_mut(rows)?))
        });
        par_map_if(is_shared, jobs, |(block, velocities, displacements)| {
            work(block, velocities, displacements)
        });
    }

    fn sweep(&mut self, height: usize, sweep: Sweep) {
        self.for_each_block(height, &|block, velocities, displacements| {
            block.sweep(sweep, velocities, displacements)
        });
    }

    /// Sweeps the contacts of the solver's own `bodies`.
    fn sweep_top(&mut self, bodies: &mut SolverBodies, sweep: Sweep) {
        for mirror in &self.mirrors {
            self.rows.velocities[mirror.row] = mirror.velocity(bodies);
            self.rows.displacements[mirror.row] = mirror.displacement(bodies);
        }
        self.sweep(self.top_height(), sweep);
        for mirror in &mut self.mirrors {
            let change = self.rows.velocities[mirror.row] - mirror.velocity(bodies);
            mirror.push(bodies, change);
            if sweep != Sweep::Bounce {
                mirror.pushed = mirror.pushed + change;
            }
        }
    }
}

impl<S: Simd> Constraints for Crowd<'_, S> {
    fn warm_start(&mut self, bodies: &mut SolverBodies) {
        if replace(&mut self.has_begun, true) {
            for (row, warm_start) in self.warm_starts.iter_mut().enumerate() {
                *warm_start = self.rows.velocities[row] - self.rows.unpushed[row];
            }
        }
        if self.is_bouncy {
            (0..self.top_height()).for_each(|height| self.sweep(height, Sweep::Bounce));
            self.sweep_top(bodies, Sweep::Bounce);
        }
        let Rows { velocities, flights, unpushed, .. } = &mut self.rows;
        for (row, &warm_start) in self.warm_starts.iter().enumerate() {
            unpushed[row] = flights[row].after_substep(velocities[row]);
            velocities[row] = unpushed[row] + warm_start;
        }
        self.mirrors.iter().for_each(|mirror| mirror.push(bodies, mirror.pushed));
    }

    fn solve(&mut self, bodies: &mut SolverBodies, pass: Pass) -> f64 {
        self.sweep_top(bodies, Sweep::Solve(pass));
        0.0
    }

    fn mark_pressed(&mut self, bodies: &mut SolverBodies) {
        for mirror in self.mirrors.iter().filter(|mirror| mirror.pushed != Motion::default()) {
            bodies.states[mirror.index].is_pressed = true;
        }
    }

    fn after_drift(&mut self, _: &mut SolverBodies) {
        let (cuts, h) = (1..self.top_height(), self.substep);
        cuts.clone().rev().for_each(|height| self.sweep(height, Sweep::Solve(Pass::Biased)));
        self.for_each_block(0, &|leaf, velocities, displacements| {
            leaf.sweep(Sweep::Solve(Pass::Biased), velocities, displacements);
            for (displacement, &velocity) in displacements.iter_mut().zip(&*velocities) {
                *displacement = *displacement + velocity * h;
            }
            leaf.sweep(Sweep::Solve(Pass::Relax), velocities, displacements);
        });
        cuts.for_each(|height| self.sweep(height, Sweep::Solve(Pass::Relax)));
    }
}
