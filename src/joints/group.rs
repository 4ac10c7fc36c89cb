//! Joints that dynamic bodies connect, with the mechanism that they are solved as.

use bevy::{math::DVec3, prelude::*};

#[cfg(feature = "contacts")]
use super::solver::{foretelling::Heading, link::Link, mechanism::MechanismState};
use super::{
    outputs::{JointForces, WheelState},
    solver::{block::AT_LIMIT, gaps::Pin, mechanism::Mechanism},
    state::JointState,
};

/// A move that closing the gaps of joints has made their links take, in no time.
#[cfg_attr(not(feature = "contacts"), expect(dead_code))]
pub(crate) struct Jump {
    /// For each link: where it was, and what it is to keep if the gaps have to be closed again.
    pub starts: Vec<DVec3>,
    pub pins: Vec<Pin>,
    /// The shortest gap that is worth closing.
    pub resolution: f64,
}

#[derive(Default)]
pub(crate) struct JointGroup {
    /// Their indices in the graph, in order.
    pub joints: Vec<usize>,
    /// Its dynamic bodies, which are the first links of the mechanism. There is at least one.
    pub bodies: Vec<Entity>,
    /// The static and kinematic bodies that it hangs from.
    pub anchors: Vec<Entity>,
    /// For each joint, the index in `bodies` of each end that is dynamic.
    pub links: Vec<[Option<usize>; 2]>,
    /// Whether it has been loaded in this tick. The rest holds only then.
    pub is_loaded: bool,
    /// Whether its mechanism is at the end of the tick.
    pub is_finished: bool,
    pub mechanism: Mechanism,

    /// For each joint: its state, its forces, and its block that has the free row.
    pub states: Vec<JointState>,
    pub forces: Vec<JointForces>,
    pub free_blocks: Vec<Option<usize>>,
    /// For each link, the index in `PreparedBodies` of its body, if that moves.
    pub prepared_indices: Vec<Option<usize>>,
    /// Whether any of its bodies has a collider.
    #[cfg(feature = "contacts")]
    pub can_touch: bool,
    /// If so, where each link is heading.
    #[cfg(feature = "contacts")]
    pub headings: Vec<Heading>,
    /// If it had to fly to find that out, the mechanism as it began the tick, for contacts to start it again from.
    #[cfg(feature = "contacts")]
    pub start: MechanismState,
    /// One that has to be checked against what is in its way, before the tick can begin.
    #[cfg(feature = "contacts")]
    pub jump: Option<Jump>,
}

impl JointGroup {
    /// Whether it has many links, and contacts pressed on those as the last tick ended.
    pub fn is_rough(&self) -> bool {
        self.states.iter().all(|state| state.is_rough)
    }

    /// Those of one that can touch, as the tick begins.
    #[cfg(feature = "contacts")]
    pub fn starting_links(&self) -> &[Link] {
        if self.is_finished { &self.start.links } else { &self.mechanism.links }
    }

    /// That of its wheel joint with this `index`, once it is finished.
    pub fn wheel_state(&self, index: usize) -> Option<WheelState> {
        let (strut, state) =
            (&self.mechanism.blocks[self.free_blocks[index]? - 1], &self.states[index]);
        let up = self.mechanism.readings[strut.gauge].jacobian.axes.x_axis.as_vec3();
        let (travel, load) = (strut.position.x as f32, -self.forces[index].force.dot(up));
        let wheel = WheelState { travel, spin: state.speed, steering: state.steering as f32, load };
        (travel + load).is_finite().then_some(wheel)
    }

    /// Brings its `states` and `forces` up to date, once its mechanism is at the end of the tick. Contacts may have left it [rough](Self::is_rough).
    pub fn finish(&mut self, is_rough: bool) {
        self.is_finished = true;
        self.mechanism.settle_welds();
        let (mechanism, forces) = (&self.mechanism, &mut self.forces);
        let rounded =
            |vector: DVec3| Some(vector.as_vec3()).filter(|it| it.is_finite()).unwrap_or_default();
        forces.clear();
        forces.resize(self.joints.len(), default());
        for state in &mut self.states {
            (state.force, state.torque) = default();
            state.is_rough = is_rough;
        }
        for (index, block) in mechanism.blocks.iter().enumerate() {
            let Some(joint) = block.joint else { continue };
            let (gauge, jacobian) =
                (&mechanism.gauges[block.gauge], &mechanism.readings[block.gauge].jacobian);
            let (state, mean) =
                (&mut self.states[joint], rounded(block.total_impulse / mechanism.tick));
            let last = rounded(jacobian.axes * block.history.forces);
            match gauge.kind.is_linear() {
                true => (forces[joint].force, state.force) = (mean, last),
                false => {
                    (forces[joint].torque, state.torque) =
                        (forces[joint].torque + mean, state.torque + last)
                }
            }
            if !block.is_coupling {
                let pose = |link: usize| mechanism.links[link].pose();
                let [a, b] = [pose(gauge.links[0]), pose(gauge.links[1])];
                state.left_at =
                    Some([(a.position, a.rotation.as_quat()), (b.position, b.rotation.as_quat())])
                        .filter(|it| it.iter().all(|it| it.0.is_finite() && it.1.is_finite()));
            }
            if self.free_blocks[joint] == Some(index) && (block.position.x as f32).is_finite() {
                // What the solver's tolerance leaves past a limit is not shown.
                let gap = Some(block.gap().x).filter(|gap| gap.abs() < AT_LIMIT * block.scale);
                state.position = block.position.x - gap.unwrap_or(0.0);
                state.speed = rounded(gauge.speeds(jacobian, &mechanism.links)).x;
            }
        }
    }
}
