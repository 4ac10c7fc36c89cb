//! The contacts of one node of a [partition](super::partition): the work of one job.

use core::{
    array,
    ops::Range,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use bevy::math::Vec3;
use fearless_simd::Simd;

use super::{
    bodies::Mobility,
    group::ContactGroup,
    lanes::{LANES, Motion},
    loading::ManifoldRow,
};
use crate::{
    collision::manifold::ContactManifold,
    dynamics::{
        constraint_graph::{EdgeGroup, group_edges},
        solver::{constraints::Pass, layout::IslandBody, step_params::StepParams},
    },
};

/// With fewer contacts than this, sorting them by their numbers of points would leave more lanes empty than it saves.
const MIN_CONTACTS_TO_SORT: usize = 128;

pub(crate) struct CrowdContact<'a> {
    pub manifold: &'a mut ContactManifold,
    /// The indices of its bodies in the island, and their rows among the block's.
    pub bodies: [u32; 2],
    pub rows: [u32; 2],
}

/// What a sweep over the contacts does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sweep {
    WarmStart,
    Bounce,
    /// The relax pass first follows the bodies.
    Solve(Pass),
}

/// Every slice of rows that it is given starts at its own first row.
pub(crate) struct Block<'a, S: Simd> {
    pub rows: Range<usize>,
    pub contacts: Vec<CrowdContact<'a>>,
    /// Which of the contacts is in each lane of each group.
    lanes: Vec<EdgeGroup<LANES>>,
    pub groups: Vec<ContactGroup<S>>,
    simd: S,
    substep: f32,
}

impl<S: Simd> Block<'_, S> {
    /// With no contacts yet, and the memory of `groups`.
    pub fn new(
        simd: S,
        rows: Range<usize>,
        mut groups: Vec<ContactGroup<S>>,
        params: &StepParams,
    ) -> Self {
        groups.clear();
        Self {
            rows,
            contacts: Vec::new(),
            lanes: Vec::new(),
            groups,
            simd,
            substep: params.substep as f32,
        }
    }

    /// Puts its contacts into groups.
    #[inline(never)]
    pub fn load(&mut self, bodies: &[IslandBody], mobilities: &[Mobility], params: &StepParams) {
        let mut edges = Vec::from_iter((0..).zip(self.contacts.iter().map(|contact| contact.rows)));
        if edges.len() >= MIN_CONTACTS_TO_SORT {
            // A group costs as much as its lane with the most points.
            edges.sort_by_cached_key(|&(index, _)| {
                self.contacts[index as usize].manifold.geometry.points.len() as u8
            });
        }
        self.lanes = group_edges(edges.into_iter());
        self.groups.reserve(self.lanes.len());
        for lanes in &self.lanes {
            let mut rows: [ManifoldRow; LANES] = array::from_fn(|_| ManifoldRow::default());
            for (row, &index) in rows.iter_mut().zip(&lanes.edges[..lanes.count]) {
                let contact = &mut self.contacts[index as usize];
                row.load(
                    contact.manifold,
                    contact.bodies.map(|body| &bodies[body as usize]),
                    params,
                );
            }
            self.simd.vectorize(
                #[inline(always)]
                || self.groups.push(ContactGroup::new(self.simd, &rows, lanes.bodies, mobilities)),
            );
        }
    }

    #[inline(never)]
    pub fn sweep(&mut self, sweep: Sweep, velocities: &mut [Motion], displacements: &[Motion]) {
        let (groups, h) = (&mut self.groups, self.substep);
        self.simd.vectorize(
            #[inline(always)]
            || {
                for group in groups {
                    match sweep {
                        Sweep::WarmStart => group.warm_start(velocities),
                        Sweep::Bounce => group.bounce(velocities, h),
                        Sweep::Solve(pass) => {
                            if pass == Pass::Relax {
                                group.follow(displacements);
                            }
                            group.solve(velocities, pass, h.recip());
                        }
                    }
                }
            },
        );
    }

    /// Fills in the records of its manifolds, and marks the bodies of the island that it has pushed.
    #[inline(never)]
    pub fn store(&mut self, is_pushed: &[AtomicBool]) {
        for (group, lanes) in self.groups.iter().zip(&self.lanes) {
            let outcome = self.simd.vectorize(
                #[inline(always)]
                || group.outcome(self.substep.recip()),
            );
            for (lane, &index) in lanes.edges[..lanes.count].iter().enumerate() {
                let CrowdContact { manifold, bodies, .. } = &mut self.contacts[index as usize];
                outcome.store(lane, &mut manifold.record);
                // An overlap that is pushed apart moves its bodies, even if it leaves them no impulse.
                if manifold.record.impulse != Vec3::ZERO || group.starts_overlapped(lane) {
                    let unmarked = bodies
                        .iter()
                        .map(|&body| &is_pushed[body as usize])
                        .filter(|it| !it.load(Relaxed));
                    unmarked.for_each(|is_pushed| is_pushed.store(true, Relaxed));
                }
            }
        }
    }
}
