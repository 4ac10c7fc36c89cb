//! The contacts of one node of a [partition](super::partition): the work of one job.

use core::{
    ops::Range,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use fearless_simd::Simd;

use super::{
    bodies::Mobility,
    group::ContactGroup,
    lanes::{LANES, Motion, pick},
    loading::ManifoldRow,
};
use crate::{
    collision::manifold::Manifold,
    dynamics::{
        constraint_graph::{EdgeGroup, group_edges},
        solver::{constraints::Pass, layout::IslandBody, step_params::StepParams},
    },
};

/// With fewer contacts than this, sorting them by their numbers of points would leave more lanes empty than it saves.
const MIN_CONTACTS_TO_SORT: usize = 128;

/// The most times in a substep that a bounce is passed on within a block. The soft contacts stop what is left.
const MAX_BOUNCE_ROUNDS: usize = 8;

pub(crate) struct CrowdContact<'a> {
    pub manifold: &'a mut Manifold,
    /// The indices of its bodies in the island, and their rows among the block's.
    pub bodies: [u32; 2],
    pub rows: [u32; 2],
}

/// What a sweep over the contacts does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sweep {
    WarmStart,
    Bounce,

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
        // The last row is for the lanes that are not used.
        let mut rows = vec![ManifoldRow::default(); self.contacts.len() + 1];
        for (row, contact) in rows.iter_mut().zip(&mut self.contacts) {
            row.load(contact.manifold, contact.bodies.map(|body| &bodies[body as usize]), params);
        }
        let mut edges = Vec::from_iter((0..).zip(self.contacts.iter().map(|contact| contact.rows)));
        if edges.len() >= MIN_CONTACTS_TO_SORT {
            // A group costs as much as its lane with the most points.
            edges.sort_by_key(|&(index, _)| rows[index as usize].point_count);
        }
        self.lanes = group_edges(edges.into_iter());
        self.groups.reserve(self.lanes.len());
        self.simd.vectorize(
            #[cfg_attr(inline_lanes, inline(always))]
            || {
                for lanes in &self.lanes {
                    let mut indices = lanes.edges;
                    indices[lanes.count..].fill(self.contacts.len() as u32);
                    self.groups.push(ContactGroup::new(
                        self.simd,
                        &pick(&rows, &indices),
                        lanes.bodies,
                        mobilities,
                    ));
                }
            },
        );
    }

    #[inline(never)]
    pub fn sweep(&mut self, sweep: Sweep, velocities: &mut [Motion], displacements: &[Motion]) {
        let (groups, h) = (&mut self.groups, self.substep);
        self.simd.vectorize(
            #[cfg_attr(inline_lanes, inline(always))]
            || match sweep {
                Sweep::WarmStart => {
                    for group in groups {
                        group.warm_start(velocities)
                    }
                }
                Sweep::Bounce => {
                    for _ in 0..MAX_BOUNCE_ROUNDS {
                        let mut has_bounced = false;
                        for group in &mut *groups {
                            has_bounced |= group.bounce(velocities, h);
                        }
                        if !has_bounced {
                            break;
                        }
                    }
                }
                Sweep::Solve(Pass::Biased) => {
                    for group in groups {
                        group.push_apart(velocities, h.recip())
                    }
                }
                Sweep::Solve(Pass::Relax) => {
                    for group in groups {
                        group.relax(velocities, displacements, h.recip())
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
                #[cfg_attr(inline_lanes, inline(always))]
                || group.outcome(self.substep.recip()),
            );
            for (lane, &index) in lanes.edges[..lanes.count].iter().enumerate() {
                let CrowdContact { manifold, bodies, .. } = &mut self.contacts[index as usize];
                outcome.store(lane, &mut manifold.record);
                if outcome.was_pressed(lane) {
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
