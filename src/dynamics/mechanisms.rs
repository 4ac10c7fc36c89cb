//! What collision and sleep need to know of bodies that joints connect.

use std::sync::Arc;

use bevy::{math::DVec3, prelude::*};

use crate::{
    collision::{
        body::{Activity, Links},
        trajectory::{MAX_TURN, Trajectory},
        world::PhysicsWorld,
    },
    forces::prepared_bodies::PreparedBodies,
    joints::{graph::JointGraph, solver::mechanism::Mechanism},
};

/// A mechanism that nothing presses on is drifting if a link moves by more than this share of its size a second.
const MAX_DRIFT: f64 = 5e-6;

/// A motor is running while it keeps this share of its speed.
const RUNNING: f64 = 0.01;

/// Places each link as its joints have set it at the start of the tick, with room for wherever they take it.
pub(crate) fn place_links(
    joints: Res<JointGraph>,
    mut world: ResMut<PhysicsWorld>,
    mut prepared_bodies: ResMut<PreparedBodies>,
) {
    for group in joints.groups.iter().filter(|group| group.is_loaded && group.can_touch) {
        let dt = group.mechanism.tick;
        for (link, &entity) in group.bodies.iter().enumerate() {
            let (Some(id), Some(index)) = (world.id(entity), group.prepared_indices[link]) else {
                continue;
            };
            let (world_body, Ok(prepared)) =
                (world.body(id), &mut prepared_bodies.list[index].prepared)
            else {
                continue;
            };
            if world_body.activity != Activity::Dynamic || world_body.proxies.is_empty() {
                continue;
            }
            let (start, end) = (&group.starting_links()[link], &group.headings[link]);
            prepared.state.rigid = start.rigid;
            let mut trajectory =
                Trajectory::new(prepared, world_body.trajectory.parent_velocity, dt);
            trajectory.uncertainty = trajectory.deflection(end.position - trajectory.pivot, dt);
            trajectory.turn = trajectory.turn.max((end.spin * dt).min(MAX_TURN));
            if trajectory.is_in_range(dt) {
                world.place_moving(id, Activity::Dynamic, trajectory, dt);
            }
        }
    }
}

/// Tells each link of the others in its mechanism, if any of them has a collider.
pub(crate) fn list_links(joints: Res<JointGraph>, mut world: ResMut<PhysicsWorld>) {
    for group in joints.groups.iter().filter(|group| group.is_loaded && group.can_touch) {
        let ids = Vec::from_iter(
            group
                .bodies
                .iter()
                .filter_map(|&body| world.id(body))
                .filter(|&id| world.body(id).activity == Activity::Dynamic),
        );
        if ids.iter().all(|&id| world.body(id).mechanism.is_some()) {
            continue;
        }
        let is_held = ids.len() < group.bodies.len()
            || !group.anchors.is_empty()
            || ids.iter().any(|&id| world.body(id).is_mounted);
        let links = Arc::new(Links { bodies: ids, is_held, are_limp: group.mechanism.is_limp() });
        links.bodies.iter().for_each(|&id| world.body_mut(id).mechanism = Some(links.clone()));
    }
}

/// Whether `mechanism` is to stay awake however little it moves: it has a running motor, or it drifts.
pub(crate) fn is_under_way(mechanism: &Mechanism, has_contacts: bool) -> bool {
    let is_running = mechanism.blocks.iter().any(|block| {
        block.drive.filter(|drive| drive.settings.motor_torque > 0.0).is_some_and(|drive| {
            let aim = drive
                .motor_speeds((block.position.x, &mechanism.readings[block.gauge]), mechanism.tick)
                .length();
            let is_at_top_speed = aim > 0.0 && aim >= drive.settings.speed.abs() * (1.0 - RUNNING);
            is_at_top_speed && block.history.speeds.length() > RUNNING * aim
        })
    });
    if is_running || mechanism.is_being_steered() {
        return true;
    }
    let links = mechanism.links.iter().filter(|link| link.can_be_pushed());
    let is_pressed = has_contacts
        || links.clone().any(|link| {
            link.rigid.acceleration_and_torque(&link.forces) != (DVec3::ZERO, DVec3::ZERO)
        });
    let paces = links.map(|link| {
        link.velocity.linear.length() / mechanism.size + link.velocity.angular.length()
    });
    !is_pressed && paces.fold(0.0, f64::max) >= MAX_DRIFT
}
