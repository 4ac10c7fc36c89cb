//! Turning a group's bodies and joints into the links, blocks and gauges of its mechanism.

use bevy::{
    math::{DQuat, DVec3},
    prelude::*,
};

use super::{
    couplings::add_coupling,
    graph::Joint,
    group::JointGroup,
    inertia::measure_drives,
    rows::{BlockRows, JointRows, with_first},
    solver::{
        block::{Block, NO_LIMITS},
        drive::Drive,
        gauge::{Gauge, GaugeKind},
        link::Link,
    },
    spec::JointKind,
    state::{JointState, bases, basis_along},
    surroundings::Surroundings,
};
use crate::{
    body::state::BodyType,
    forces::prepare::PreparedBody,
    math::{
        geometry::{pose::Pose, tensor::trace},
        rotation::freedom::RotationFreedom,
    },
};

/// One end of a joint.
struct End {
    link: usize,
    /// That of the entity which the joint names.
    pose: Pose,
    /// Those of its body.
    origin: DVec3,
    rotation: DQuat,
    local_pivot: DVec3,
}

/// Fills the group's mechanism, as its bodies and joints stand. A joint with an end that has no usable pose is left out.
pub(crate) fn load(group: &mut JointGroup, world: &Surroundings) {
    group.mechanism.clear(world.dt);
    group.prepared_indices.clear();
    group.states.clear();
    group.free_blocks.clear();
    let mut loader = Loader { group, world };
    for index in 0..loader.group.bodies.len() {
        loader.add_link(loader.group.bodies[index]);
    }
    for index in 0..loader.group.joints.len() {
        let joint = &world.joints[loader.group.joints[index]];
        let mut state = world.states.get(joint.wiring.entity).copied().unwrap_or_default();
        let free_block = match joint.wiring.coupled {
            Some(coupled) => add_coupling(loader.group, index, &joint.spec, coupled).and(None),
            None => loader.add_joint(index, joint, &mut state),
        };
        loader.group.states.push(state);
        loader.group.free_blocks.push(free_block);
    }
    (0..loader.group.bodies.len()).for_each(|link| loader.add_mount(link));
    group.mechanism.plan();
    measure_drives(group, world.joints);
    for block in &mut group.mechanism.blocks {
        let Some(state) = block.joint.map(|joint| &group.states[joint]) else { continue };
        let (gauge, reading) =
            (&group.mechanism.gauges[block.gauge], &group.mechanism.readings[block.gauge]);
        let last = if gauge.kind.is_linear() { state.force } else { state.torque };
        let is_used = block.limits[0].is_finite_mask()
            | block.limits[1].is_finite_mask()
            | block.drive.map_or(BVec3::FALSE, |drive| {
                BVec3::from([0, 1, 2].map(|row| row < drive.row_count()))
            });
        block.history.forces = DVec3::select(
            is_used,
            reading.jacobian.axes.mul_transpose_vec3(last.as_dvec3()),
            DVec3::ZERO,
        );
    }
    group.mechanism.rest_welds();
    group.mechanism.soften_loops();
}

struct Loader<'a> {
    group: &'a mut JointGroup,
    world: &'a Surroundings<'a>,
}

impl<'a> Loader<'a> {
    /// A body that is static, or is frozen by bad input, is an anchor where it is.
    fn add_link(&mut self, body: Entity) -> usize {
        let bodies = self.world.prepared_bodies;
        let moving = bodies
            .index_of(body)
            .and_then(|index| Some((index, bodies.list[index].prepared.as_ref().ok()?)));
        let link = match moving {
            Some((_, prepared)) => {
                let (state, carried) = (
                    &prepared.state,
                    self.world.parent_velocity(body, prepared.state.rigid.position),
                );
                Link::new(
                    state.rigid,
                    state.body_type == BodyType::Dynamic,
                    prepared.forces,
                    carried,
                )
            }
            None => {
                let pose = self.world.pose(body).unwrap_or(Pose::IDENTITY);
                let origin = pose.affine.translation;
                Link::fixed(origin, pose.rotation, self.world.parent_velocity(body, origin))
            }
        };
        self.group.prepared_indices.push(moving.map(|(index, _)| index));
        self.group.mechanism.links.push(link);
        self.group.mechanism.links.len() - 1
    }

    fn prepared(&self, link: usize) -> Option<&'a PreparedBody> {
        self.world.prepared_bodies.list[self.group.prepared_indices[link]?].prepared.as_ref().ok()
    }

    #[inline]
    fn end(&mut self, index: usize, joint: &Joint, side: usize) -> Option<End> {
        let (entity, body) = (joint.spec.attachment.ends[side], joint.wiring.bodies[side]);
        let mut pose = self.world.pose(body)?;
        let (origin, rotation) = (pose.affine.translation, pose.rotation);
        if entity != body {
            pose = self.world.pose(entity)?;
        }
        let link = self.group.links[index][side].unwrap_or_else(|| self.add_link(body));
        let prepared = self.prepared(link);
        Some(End {
            link,
            pose,
            origin,
            rotation,
            local_pivot: prepared.map_or(DVec3::ZERO, |it| it.state.local_pivot),
        })
    }

    /// Returns the block that has its free row.
    fn add_joint(&mut self, index: usize, joint: &Joint, state: &mut JointState) -> Option<usize> {
        let (spec, ends) = (&joint.spec, [self.end(index, joint, 0)?, self.end(index, joint, 1)?]);
        let is_new = !state.has_zero(spec.attachment.ends);
        state.renew(spec, [&ends[0].pose, &ends[1].pose]);
        let local_points = state.anchors(spec);
        let mut points =
            [0, 1].map(|side| ends[side].pose.affine.transform_point3(local_points[side]));
        // Sprites may be on any layers.
        let is_planar = self.is_planar(joint, &ends);
        if is_planar {
            points[1].z = points[0].z;
            state.length = if is_new { points[0].distance(points[1]) } else { state.length };
        }
        let is_axial = !matches!(spec.kind, JointKind::Distance { .. }) && !spec.is_free_ball();
        let bases = if is_axial { bases(spec, &ends[0].pose) } else { [DQuat::IDENTITY; 2] };
        let frames = [
            ends[0].pose.rotation * bases[0],
            ends[1].pose.rotation * state.rotation.conjugate() * bases[1],
        ];
        let to_body = |side: usize| ends[side].rotation.conjugate();
        let gauge = Gauge {
            kind: GaugeKind::Point,
            links: [ends[0].link, ends[1].link],
            anchors: [0, 1].map(|side| {
                to_body(side) * (points[side] - ends[side].origin) - ends[side].local_pivot
            }),
            frames: [0, 1].map(|side| to_body(side) * frames[side]),
            block: 0,
            weights: DVec3::ONE,
        };
        let rows = JointRows::of(spec, state, bases);
        let near = DVec3::new(state.position, state.steering, 0.0);
        let steering_rate = match spec.kind {
            JointKind::Wheel(hub) if !is_planar => state.steer(&hub, self.world.dt),
            _ => 0.0,
        };
        let size = self.size_of(&gauge, rows.length);
        self.group.mechanism.size = self.group.mechanism.size.min(size);
        let mut free_block = None;
        for &BlockRows { kind, limits, drive } in
            [&rows.linear, &rows.angular, &rows.oval].into_iter().flatten()
        {
            let (scale, strength) = if kind.is_linear() {
                (size, spec.attachment.strength)
            } else {
                (1.0, spec.torque_strength)
            };
            let block = Block {
                scale,
                drive,
                rates: if kind == GaugeKind::Wheel {
                    DVec3::Y * steering_rate
                } else {
                    DVec3::ZERO
                },
                max_impulse: f64::from(strength) * self.world.dt,
                ..Block::new(Some(index), limits)
            };
            if !matches!(kind, GaugeKind::Point | GaugeKind::Weld | GaugeKind::Oval { .. }) {
                free_block = Some(self.group.mechanism.blocks.len());
            }
            self.group.mechanism.add_block(block, [(Gauge { kind, ..gauge }, near)]);
        }
        free_block
    }

    fn is_planar(&self, joint: &Joint, ends: &[End; 2]) -> bool {
        (0..2).all(|side| {
            let link = &self.group.mechanism.links[ends[side].link];
            !link.can_be_pushed()
                || link.rigid.inverse_mass.z == 0.0
                    && self.world.is_planar(joint.wiring.bodies[side])
        })
    }

    /// The longest of its `length`, and the levers and the radii of gyration of its links. Where two points are pinned together
    /// there is none, and nothing depends on it.
    fn size_of(&self, gauge: &Gauge, length: f64) -> f64 {
        let of_side = |side: usize| {
            let link = &self.group.mechanism.links[gauge.links[side]].velocity;
            let squared_gyration = link.inverse_mass.max_element() / trace(link.inverse_tensor);
            let gyration = if squared_gyration.is_finite() { squared_gyration.sqrt() } else { 0.0 };
            if link.can_be_pushed { gauge.anchors[side].length().max(gyration) } else { 0.0 }
        };
        Some(length.max(of_side(0)).max(of_side(1))).filter(|size| size.is_normal()).unwrap_or(1.0)
    }

    /// The limits, the spring, the motor and the friction of a link's own `Hinge` are one more row.
    fn add_mount(&mut self, link: usize) {
        let prepared = self.prepared(link);
        let (Some(settings), mounted) =
            (prepared.and_then(|it| it.state.drive), &self.group.mechanism.links[link])
        else {
            return;
        };
        let RotationFreedom::OneAxis { axis, inverse_moment, .. } = mounted.rigid.freedom else {
            return;
        };
        let gauge = Gauge {
            kind: GaugeKind::Mount,
            links: [self.group.mechanism.links.len(), link],
            anchors: [DVec3::ZERO; 2],
            frames: [mounted.rigid.spin.rotation.conjugate() * basis_along(axis); 2],
            block: 0,
            weights: DVec3::ONE,
        };
        let holder = mounted.holder();
        self.group.mechanism.links.push(holder);
        self.group.prepared_indices.push(None);
        let drive =
            Drive::new(settings, inverse_moment.recip(), None).filter(|_| inverse_moment > 0.0);
        let limits = with_first(NO_LIMITS, settings.limits);
        let block = Block { drive, bounce: settings.bounce, ..Block::new(None, limits) };
        self.group.mechanism.add_block(block, [(gauge, DVec3::ZERO)]);
    }
}
