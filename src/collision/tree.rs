//! A bounding volume hierarchy of proxies that is kept from tick to tick.

use parry3d::{bounding_volume::Aabb, partitioning::Bvh};

use super::volume::Volume;
use crate::{
    math::{geometry::bounds::Bounds, sort::CompactSort},
    shape::aabb::{for_each_overlap, to_aabb, tree_of},
};

/// A tree this small is as good however it was made.
const MIN_CHANGES_TO_REBUILD: usize = 16;

/// Volumes, each under a number of the caller's. What it finds does not depend on its history.
#[derive(Default)]
pub(crate) struct VolumeTree {
    pub bvh: Bvh,
    /// No tree can hold these, so they are tested one by one.
    pub half_spaces: Vec<(u32, Volume)>,
    /// The boxes that have been set since the last [`commit`](Self::commit), or with `None` removed.
    pending: Vec<(u32, Option<Aabb>)>,
    changes_since_build: usize,
}

impl VolumeTree {
    /// Adds or moves a volume. A leaf that is a box must stay one.
    pub fn set(&mut self, leaf: u32, volume: &Volume) {
        match volume {
            Volume::Box(bounds) => self.pending.push((leaf, Some(to_aabb(*bounds)))),
            Volume::HalfSpace { .. } => {
                self.half_spaces.retain(|&(other, _)| other != leaf);
                self.half_spaces.push((leaf, *volume));
            }
        }
    }

    pub fn remove(&mut self, leaf: u32) {
        self.half_spaces.retain(|&(other, _)| other != leaf);
        self.pending.push((leaf, None));
    }

    /// Makes the changes so far show in queries.
    ///
    /// A change in place only ever grows the nodes above it, and a removal leaves a dead node. So the
    /// tree is built afresh once it has had as many changes as it has leaves, which costs each change a
    /// constant share.
    pub fn commit(&mut self) {
        if self.pending.is_empty() {
            return;
        }
        self.changes_since_build += self.pending.len();
        let leaf_count = self.bvh.leaf_count() as usize;
        if self.changes_since_build > leaf_count.max(MIN_CHANGES_TO_REBUILD) {
            return self.rebuild();
        }
        for (leaf, aabb) in self.pending.drain(..) {
            match aabb {
                Some(aabb) => self.bvh.insert(aabb, leaf),
                None => self.bvh.remove(leaf),
            }
        }
    }

    fn rebuild(&mut self) {
        let old = self.bvh.leaves(|_| true);
        let mut leaves: Vec<_> =
            old.map(|leaf| (leaf, self.bvh.leaf_node(leaf).map(|node| node.aabb()))).collect();
        leaves.extend(core::mem::take(&mut self.pending));
        // The sort is stable, so the newest entry for a leaf is the last of its run.
        leaves.compact_sort_by_key(|&(leaf, _)| leaf);
        let newest = leaves.chunk_by(|one, other| one.0 == other.0).filter_map(<[_]>::last);
        let kept: Vec<_> =
            newest.filter_map(|&(leaf, aabb)| Some((leaf as usize, aabb?))).collect();
        self.bvh = tree_of(kept);
        self.changes_since_build = 0;
    }

    /// The leaves that are boxes.
    pub fn leaves(&self) -> impl Iterator<Item = u32> {
        self.bvh.leaves(|_| true)
    }

    /// Visits each leaf that overlaps `volume`, and perhaps some that miss it by a rounding.
    pub fn query(&self, volume: &Volume, mut visit: impl FnMut(u32)) {
        match volume {
            Volume::Box(bounds) => {
                for_each_overlap(&self.bvh, to_aabb(*bounds), |leaf, _| visit(leaf))
            }
            Volume::HalfSpace { .. } => {
                let leaves = self.bvh.leaves(|node| {
                    let (min, max) = (node.mins().as_dvec3(), node.maxs().as_dvec3());
                    volume.overlaps(&Volume::Box(Bounds { min, max }))
                });
                leaves.for_each(&mut visit);
            }
        }
        for (leaf, half_space) in &self.half_spaces {
            if half_space.overlaps(volume) {
                visit(*leaf);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use bevy::math::DVec3;

    use super::*;

    #[test]
    fn it_finds_what_a_scan_of_every_volume_finds_after_any_edits() {
        let mut random = fastrand::Rng::with_seed(3);
        let volume = |random: &mut fastrand::Rng, is_half_space: bool| {
            let mut vector = || DVec3::new(random.f64(), random.f64(), random.f64());
            let min = vector() * 20.0;
            if is_half_space {
                Volume::HalfSpace { normal: (vector() - 0.5).normalize(), offset: min.x - 10.0 }
            } else {
                Volume::Box(Bounds { min, max: min + vector() * 5.0 })
            }
        };
        let (mut tree, mut volumes) = (VolumeTree::default(), [None; 200]);
        for round in 0..600 {
            // The tree fills up and empties by turns.
            let removals_in_ten = if round / 100 % 2 == 0 { 2 } else { 10 };
            for _ in 0..random.usize(..30) {
                let leaf = random.usize(..volumes.len());
                volumes[leaf] =
                    (random.u8(..10) >= removals_in_ten).then(|| volume(&mut random, leaf < 3));
                match &volumes[leaf] {
                    Some(volume) => tree.set(leaf as u32, volume),
                    None => tree.remove(leaf as u32),
                }
            }
            tree.commit();
            let (probe, mut found) = (volume(&mut random, round % 5 == 0), Vec::new());
            tree.query(&probe, |leaf| found.push(leaf as usize));
            found.sort_unstable();
            let overlaps = |&leaf: &usize| volumes[leaf].is_some_and(|it| it.overlaps(&probe));
            assert_eq!(found, Vec::from_iter((0..volumes.len()).filter(overlaps)));
        }
    }
}
