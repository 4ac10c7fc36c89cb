//! Lines for colliders, contacts and queries.

use crate::collision::world::PhysicsWorld;
use std::sync::PoisonError;

use bevy::prelude::*;

use super::{
    components::BodyGizmos,
    gizmo_config::TumbleGizmos,
    marker_size::marker_size,
    outlines::{outline_convex, outline_geometry},
};
use crate::{
    body::Sleeping,
    collision::{Contacts, colliders::Colliders},
    mass::ComputedMass,
    mounts::read::BodyReader,
    query::trace::{Trace, Traces},
};

pub(super) fn plugin(app: &mut App) {
    let draw = (draw_colliders, draw_contacts, draw_queries);
    app.add_systems(
        PostUpdate,
        draw.after(TransformSystems::Propagate).run_if(resource_exists::<Contacts>),
    );
}

fn draw_colliders(
    bodies: Query<(Entity, Option<&BodyGizmos>, Has<Sleeping>), With<Colliders>>,
    world: Res<PhysicsWorld>,
    mut reader: BodyReader,
    mut gizmos: Gizmos<TumbleGizmos>,
) {
    let colors = gizmos.config_ext;
    if !gizmos.config.enabled || [colors.collider, colors.sleeping, colors.sensor] == [None; 3] {
        return;
    }
    reader.clear_pose_cache();
    for (entity, settings, is_sleeping) in &bodies {
        if settings.is_some_and(|settings| !settings.outline) {
            continue;
        }
        let Some((pose, body)) = reader.pose(entity).zip(world.body_of(entity)) else { continue };
        for piece in world.pieces_of(body) {
            let color = match (piece.is_sensor, is_sleeping) {
                (true, _) => colors.sensor,
                (_, true) => colors.sleeping,
                _ => colors.collider,
            };
            if let Some(color) = color {
                outline_geometry(&piece.geometry, &pose, &mut |from, to| {
                    gizmos.line(from, to, color)
                });
            }
        }
    }
}

fn draw_contacts(
    contacts: Res<Contacts>,
    masses: Query<&ComputedMass>,
    mut gizmos: Gizmos<TumbleGizmos>,
) {
    let Some(color) = gizmos.config_ext.contact.filter(|_| gizmos.config.enabled) else { return };
    for contact in contacts.iter() {
        let length = marker_size(contact.bodies, &masses).unwrap_or(0.5);
        gizmos.sphere(contact.point, 0.1 * length, color).resolution(8);
        gizmos.line(
            contact.point - contact.normal * length,
            contact.point + contact.normal * length,
            color,
        );
    }
}

/// Each is shown for the length of a tick, so that those of `FixedUpdate` do not flicker.
fn draw_queries(
    mut traces: ResMut<Traces>,
    (time, tick): (Res<Time>, Res<Time<Fixed>>),
    masses: Query<&ComputedMass>,
    mut shown: Local<Vec<(f32, Trace)>>,
    mut gizmos: Gizmos<TumbleGizmos>,
) {
    let Some(color) = gizmos.config_ext.query.filter(|_| gizmos.config.enabled) else {
        traces.0 = None;
        return shown.clear();
    };
    shown.retain_mut(|(age, _)| {
        *age += time.delta_secs();
        *age < tick.timestep().as_secs_f32() && !time.delta().is_zero()
    });
    let traces = traces.0.get_or_insert_default().get_mut().unwrap_or_else(PoisonError::into_inner);
    shown.extend(traces.drain(..).map(|trace| (0.0, trace)));
    for (_, Trace { probe, travel, hits }) in &*shown {
        let origin = probe.origin.as_vec3();
        gizmos.line(origin, origin + travel, color);
        for shape in probe.posed().filter(|_| !probe.is_point()) {
            outline_convex(shape.moved(travel.as_dvec3()), &mut |from, to| {
                gizmos.line(from, to, color)
            });
        }
        for hit in hits {
            let length = marker_size([hit.body; 2], &masses).unwrap_or(0.1 * hit.distance.abs());
            gizmos.arrow(hit.point, hit.point + hit.normal * length, color);
            if *travel == Vec3::ZERO {
                gizmos.line(origin, hit.point, color);
            }
        }
    }
}
