//! Keeping the [`Jointed`] of each body true to its joints.

use core::hash::BuildHasher;

use bevy::{ecs::entity::EntityHashMap, platform::hash::FixedHasher, prelude::*};

use super::{
    graph::{Joint, JointGraph, Wiring},
    spec::Attachment,
};
use crate::{
    body::{
        edits::Edits,
        jointed::{JoinedParts, Jointed},
    },
    math::{disjoint_sets::DisjointSets, fingerprint::fingerprint, sort::CompactSort},
};

/// A body whose mark changes counts as edited, so a sleeping one wakes.
pub(crate) fn mark_jointed_bodies(
    graph: Res<JointGraph>,
    mut marked: Query<(Entity, &mut Jointed)>,
    mut edits: ResMut<Edits>,
    mut last_hash: Local<Option<u64>>,
    mut commands: Commands,
) {
    let fingerprints = Vec::from_iter(graph.joints.iter().map(|joint| {
        let written = joint.written.into_iter().flatten().map(f64::from);
        joint
            .spec
            .fingerprint()
            .wrapping_add(fingerprint(written.chain(joint.needs_zero.then_some(0.0))))
    }));
    let wirings = graph
        .joints
        .iter()
        .map(|joint| (joint.wiring.bodies, joint.wiring.is_dynamic, joint.spec.attachment.ends));
    // A body that is enabled again may bring back an old mark.
    let hash = FixedHasher.hash_one((&fingerprints, Vec::from_iter(wirings), marked.iter().len()));
    if last_hash.replace(hash) == Some(hash) {
        return;
    }
    let mut wanted = EntityHashMap::<Jointed>::new();
    for (joint, fingerprint) in graph.joints.iter().zip(fingerprints) {
        let Wiring { bodies, is_dynamic, .. } = joint.wiring;
        let Attachment { ends, collides, .. } = joint.spec.attachment;
        for [own, other] in [[0, 1], [1, 0]] {
            let mark = wanted.entry(bodies[own]).or_default();
            if !is_dynamic[own] {
                continue;
            }
            mark.fingerprint = mark.fingerprint.wrapping_add(fingerprint);
            if !collides {
                // A gear names joints, and stands for the whole bodies that they move.
                let parts = if joint.wiring.coupled.is_some() { bodies } else { ends };
                mark.passes_through.push(JoinedParts {
                    own_part: parts[own],
                    other_part: parts[other],
                    other_body: bodies[other],
                });
            }
            if is_dynamic[other] && joint.spec.is_weld() {
                mark.welded_to.push(bodies[other]);
            }
        }
    }
    for (body, whole) in wholes(&graph) {
        wanted.entry(body).or_default().whole = Some(whole);
    }
    let mut changed = Vec::new();
    for (body, mut mark) in &mut marked {
        match wanted.remove(&body) {
            Some(new) => changed.extend(mark.set_if_neq(new).then_some(body)),
            None => {
                commands.entity(body).try_remove::<Jointed>();
                changed.push(body);
            }
        }
    }
    let mut added = Vec::from_iter(wanted);
    // The order of the commands becomes that of the rows in a game's queries.
    added.compact_sort_by_key(|&(body, _)| body.index_u32());
    for (body, mark) in added {
        commands.entity(body).try_insert(mark);
        changed.push(body);
    }
    edits.motion.extend(changed);
}

/// Each body that is welded as a whole to another, and the first of all that such welds connect it to.
fn wholes(graph: &JointGraph) -> Vec<(Entity, Entity)> {
    let mut wholes = Vec::new();
    for group in &graph.groups {
        let mut sets = DisjointSets::new(group.bodies.len());
        for (&joint, &links) in group.joints.iter().zip(&group.links) {
            let Joint { spec, wiring, .. } = &graph.joints[joint];
            if let [Some(a), Some(b)] = links
                && spec.is_weld()
                && !spec.attachment.collides
                && spec.attachment.ends == wiring.bodies
            {
                sets.join(a as u32, b as u32);
            }
        }
        for (&body, first) in group.bodies.iter().zip(sets.labels()) {
            let first = group.bodies[first as usize];
            wholes.extend([(body, first), (first, first)].into_iter().filter(|_| body != first));
        }
    }
    wholes
}
