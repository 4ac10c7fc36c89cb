//! Telling a game how its tyres slip.

use bevy::{ecs::entity::EntityHashMap, math::DVec3, prelude::*};

use crate::{
    collision::{
        Contacts, TireSlip,
        body::{Activity, ColliderRef},
        record::ManifoldRecord,
        trajectory::Trajectory,
        world::PhysicsWorld,
    },
    forces::prepared_bodies::PreparedBodies,
    mass::PartOf,
    shape::{convex::ConvexCore, geometry::Geometry},
};

/// A wheel counts as travelling at least so many times its thickness a second, or its slip at rest would be that of rounding.
const LEAST_SPEED: f64 = 1.0;

/// It runs once the contacts are at the end of the tick.
pub(crate) fn report_tire_slips(
    mut tires: Query<(Entity, &mut TireSlip, Option<&PartOf>)>,
    world: Res<PhysicsWorld>,
    contacts: Res<Contacts>,
    prepared_bodies: Res<PreparedBodies>,
    time: Res<Time>,
) {
    let (mut slips, graph) = (EntityHashMap::<(TireSlip, f32)>::new(), &contacts.graph);
    for pair in graph.near.iter().map(|&id| &graph[id]).filter(|pair| pair.has_tire) {
        let colliders = pair.proxies.map(|id| world.collider(id));
        for record in pair.records().filter(|it| it.is_touching && !it.is_sensor) {
            let load = record.impulse.dot(record.normal).abs() / time.delta_secs();
            for [own, other] in [colliders, [colliders[1], colliders[0]]] {
                let Some(tread) = &own.piece.tread else { continue };
                let (slip, greatest) = slips.entry(tread.entity).or_default();
                let total = slip.load + load;
                if load > *greatest {
                    (*slip, *greatest) = (slip_of([own, other], record, &prepared_bodies), load);
                }
                slip.load = total;
            }
        }
    }
    for (entity, mut slip, part) in &mut tires {
        let body = world.body_of(part.map_or(entity, PartOf::body));
        if body.is_none_or(|body| body.activity != Activity::Sleeping) {
            slip.set_if_neq(slips.get(&entity).map(|it| it.0).unwrap_or_default());
        }
    }
}

/// All of it but the load.
fn slip_of(
    [tire, ground]: [ColliderRef; 2],
    record: &ManifoldRecord,
    all: &PreparedBodies,
) -> TireSlip {
    let [own, other] = [tire, ground].map(|it| at_end(it, all));
    let normal = record.normal.as_dvec3();
    let level = |vector: DVec3| vector.reject_from_normalized(normal);
    let spin = own.angular_velocity - other.angular_velocity;
    let travel = level(own.velocity - other.velocity_at(own.pivot) - ground.belt_velocity());
    let axle = match &tire.piece.geometry {
        Geometry::Ring { rim, .. } => own.rotation * rim.rotation * DVec3::Y,
        Geometry::Convex(it) if matches!(it.core, ConvexCore::Frustum { .. }) => {
            own.rotation * it.rotation * DVec3::Y
        }
        _ => spin,
    };
    let velocity = travel + level(spin.cross(record.point - own.pivot));
    let heading = normal.cross(axle).normalize_or(travel.normalize_or_zero());
    let speed = travel.length().max(LEAST_SPEED * tire.piece.size);
    let ratio = -velocity.dot(heading) * travel.dot(heading).signum() / speed;
    let angle = libm::asin((velocity.reject_from_normalized(heading).length() / speed).min(1.0));
    let slip =
        TireSlip { ground: Some(ground.piece.entity), point: record.point.as_vec3(), ..default() };
    match velocity.as_vec3() {
        velocity if velocity.is_finite() => {
            TireSlip { velocity, ratio: ratio as f32, angle: angle as f32, ..slip }
        }
        _ => slip,
    }
}

/// The pivot, the rotation and the velocities with which the body of a `collider` ends the tick.
fn at_end(collider: ColliderRef, all: &PreparedBodies) -> Trajectory {
    let start = *collider.trajectory;
    let Some(end) = collider.body.prepared(all).filter(|it| it.got_impulse) else { return start };
    let (rigid, carried) = (&end.state.rigid, start.parent_velocity);
    Trajectory {
        pivot: rigid.position,
        rotation: rigid.spin.rotation,
        velocity: rigid.velocity + carried.linear,
        angular_velocity: rigid.angular_velocity() + carried.angular,
        ..start
    }
}
