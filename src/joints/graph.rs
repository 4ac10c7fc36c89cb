//! Every joint that holds anything, sorted into groups that dynamic bodies connect.

use bevy::{
    ecs::entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};

use super::{group::JointGroup, spec::JointSpec};
use crate::math::{disjoint_sets::DisjointSets, sort::CompactSort};

/// What a joint connects.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Wiring {
    pub entity: Entity,
    /// For a coupling, such as a gear, the body that each of its joints moves.
    pub bodies: [Entity; 2],
    pub is_dynamic: [bool; 2],
    /// The indices of a coupling's joints.
    pub coupled: Option<[usize; 2]>,
}

pub(crate) struct Joint {
    pub wiring: Wiring,
    /// That of its `SpawnOrder`.
    pub number: u32,
    pub spec: JointSpec,
    /// The position and the speed that a game has written.
    pub written: [Option<f32>; 2],
    /// Whether it is yet to take its zero, which it does only while awake.
    pub needs_zero: bool,
}

/// It is only a cache: built again from the components, it gives the same bits.
#[derive(Resource, Default)]
pub(crate) struct JointGraph {
    /// In the order of their numbers, with the couplings last.
    pub joints: Vec<Joint>,
    /// The joints that are broken or bad.
    pub idle: Vec<Entity>,
    pub groups: Vec<JointGroup>,
    /// What the groups were made from.
    wirings: Vec<Wiring>,
}

impl JointGraph {
    /// The groups are made again only if the wiring has changed. Those that it leaves alone keep their plans.
    pub fn set_joints(&mut self, joints: Vec<Joint>) {
        self.joints = joints;
        if self.joints.iter().map(|joint| &joint.wiring).eq(&self.wirings) {
            return;
        }
        let mut old =
            EntityHashMap::from_iter(self.groups.drain(..).map(|group| (group.bodies[0], group)));
        self.wirings = self.joints.iter().map(|joint| joint.wiring).collect();
        let labels = connect(&self.wirings);
        let mut indices = Vec::from_iter(0..self.wirings.len());
        indices.compact_sort_by_key(|&joint| labels[joint]);
        for joints in indices.chunk_by(|&one, &other| labels[one] == labels[other]) {
            let (bodies, anchors) = (self.bodies_of(joints, true), self.bodies_of(joints, false));
            let Some(first) = bodies.first() else { continue };
            let mut group = old.remove(first).unwrap_or_default();
            let links = EntityHashMap::from_iter(bodies.iter().copied().zip(0..));
            group.links = joints
                .iter()
                .map(|&joint| self.wirings[joint].bodies.map(|body| links.get(&body).copied()))
                .collect();
            (group.joints, group.bodies, group.anchors) = (joints.to_vec(), bodies, anchors);
            self.groups.push(group);
        }
    }

    /// Each of the bodies that is dynamic, or else each that is not, in the order in which `joints` name them.
    fn bodies_of(&self, joints: &[usize], dynamic: bool) -> Vec<Entity> {
        let ends = joints.iter().flat_map(|&joint| {
            self.wirings[joint].bodies.into_iter().zip(self.wirings[joint].is_dynamic)
        });
        let mut seen = EntityHashSet::new();
        ends.filter(|&(body, is_dynamic)| is_dynamic == dynamic && seen.insert(body))
            .map(|(body, _)| body)
            .collect()
    }
}

/// For each joint, the first of its group.
fn connect(wirings: &[Wiring]) -> Vec<u32> {
    let (mut sets, mut first_joints) = (DisjointSets::new(wirings.len()), EntityHashMap::new());
    for (joint, wiring) in (0..).zip(wirings) {
        for side in (0..2).filter(|&side| wiring.is_dynamic[side]) {
            sets.join(joint, *first_joints.entry(wiring.bodies[side]).or_insert(joint));
        }
        wiring.coupled.into_iter().flatten().for_each(|other| sets.join(joint, other as u32));
    }
    sets.labels()
}
