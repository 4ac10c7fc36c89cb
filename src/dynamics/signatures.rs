//! What a sleeping island depends on, and telling whether that has changed.
//!
//! It is compared with what the island fell asleep with, which a snapshot holds, and never with the last tick.

use bevy::{math::DVec3, prelude::*};

use crate::{
    collision::{
        body::{Activity, Body, hooked_contact},
        record::ManifoldRecord,
        rest::{Rest, SleepingIsland, TouchedPiece},
        volume::Volume,
        world::PhysicsWorld,
    },
    forces::prepare::PreparedBody,
    math::{
        fingerprint::fingerprint, geometry::bounds::Bounds, rotation::freedom::RotationFreedom,
    },
    shape::{geometry::Geometry, tolerances::SPECULATIVE_MARGIN},
};

/// A sleeper, or what it rests on, may be moved by this share of the sleeper's size, as a network's rounding does.
const MAX_NUDGE: f64 = 1e-3;

/// A hash of a body's motion, its mass, its mount and all that acts on it. A nudge of its pose does not change it.
pub(super) fn motion_fingerprint(prepared: &PreparedBody) -> u64 {
    let (state, rigid, forces) = (&prepared.state, &prepared.state.rigid, &prepared.forces);
    let (axis, tensor) = match rigid.freedom {
        RotationFreedom::ThreeAxes(_) => (DVec3::ZERO, rigid.freedom.inverse_tensor(default())),
        RotationFreedom::TwoAxes { locked: axis, tensor }
        | RotationFreedom::OneAxis { axis, tensor, .. } => (axis, tensor),
    };
    let recoil = rigid.position - state.start_position;
    let motion =
        [state.center, recoil, rigid.velocity, rigid.spin.momentum, rigid.inverse_mass, axis];
    let pushes =
        [forces.gravity, forces.force, forces.local_force, forces.torque, forces.local_torque];
    let mount = state.anchor.map(|anchor| [anchor.point.as_dvec3(), anchor.axis.as_dvec3()]);
    let vectors = motion.into_iter().chain(pushes).chain(mount.into_iter().flatten());
    let tensors = [tensor, forces.force_arms].into_iter().flat_map(|it| it.to_cols_array());
    let drive = state.drive.into_iter().flat_map(|drive| drive.values());
    fingerprint(vectors.flat_map(|it| it.to_array()).chain(tensors).chain(drive))
}

/// Fills in all that `island` depends on, as it is in `world`. A body keeps any origin that it has been given.
pub(super) fn sign(island: &mut SleepingIsland, world: &PhysicsWorld) {
    for (entity, rest) in island.sleepers.iter_mut().chain(&mut island.supports) {
        let given = Some(rest.pose.origin).filter(|&origin| origin != DVec3::ZERO);
        *rest = world.body_of(*entity).and_then(|body| body.rest).unwrap_or_default();
        rest.pose.origin = given.unwrap_or(rest.pose.origin);
    }
    let pairs = island.manifolds.chunk_by(|one, other| one.key.pair() == other.key.pair());
    let touched = pairs.flat_map(|records| {
        let (key, bodies) = (records[0].key, records[0].bodies);
        let colliders = [0, 1].map(|side| {
            world.find(bodies[side], key.parts[side], key.pieces[side]).map(|id| world.collider(id))
        });
        [0, 1].map(|side| {
            let region = match (colliders[side], colliders[1 - side]) {
                (Some(mesh), Some(other))
                    if matches!(mesh.piece.geometry, Geometry::Triangles(..))
                        && let Volume::Box(Bounds { min, max }) = other.proxy.sweep.start =>
                {
                    let margin = SPECULATIVE_MARGIN * other.piece.size;
                    let around = Bounds { min: min - margin, max: max + margin };
                    Some(around.mapped(&mesh.trajectory.world_to_body())).map(|it| [it.min, it.max])
                }
                _ => None,
            };
            let (body, part, index) = (bodies[side], key.parts[side], key.pieces[side]);
            let piece = TouchedPiece { body, part, index, region, fingerprint: 0 };
            TouchedPiece { fingerprint: fingerprint_now(&piece, world).unwrap_or(0), ..piece }
        })
    });
    island.pieces = touched.collect();
    island.pieces.sort_by_key(|piece| (piece.region.is_some(), piece.part, piece.index));
    island.pieces.dedup();
    (island.filters, island.is_unsigned) = (filter_fingerprint(island, world), false);
}

/// A piece's own fingerprint has no entities or functions, so its filters are known by what they do. It is zero if they do nothing.
fn filter_fingerprint(island: &SleepingIsland, world: &PhysicsWorld) -> u64 {
    let of_record = |record: &ManifoldRecord| {
        let find = |side: usize| {
            world.find(record.bodies[side], record.key.parts[side], record.key.pieces[side])
        };
        let colliders @ [a, b] = [find(0)?, find(1)?].map(|id| world.collider(id));
        if a.ignores(b) || b.ignores(a) {
            return Some(1);
        }
        let Some(response) = hooked_contact(colliders, record)?.usual_response() else {
            return Some(1);
        };
        // The sign of the velocity depends on which piece is first.
        Some(fingerprint(
            response
                .material
                .coefficients()
                .into_iter()
                .chain(response.surface_velocity.abs().to_array()),
        ))
    };
    island.manifolds.iter().filter_map(of_record).fold(0, u64::wrapping_add)
}

/// `None` if the piece is gone.
fn fingerprint_now(touched: &TouchedPiece, world: &PhysicsWorld) -> Option<u64> {
    let piece = world.collider(world.find(touched.body, touched.part, touched.index)?).piece;
    let within = |[min, max]: [DVec3; 2]| piece.fingerprint_within(Bounds { min, max });
    Some(touched.region.map_or(piece.fingerprint, within))
}

/// Whether all that `island` depends on is as it was signed, but for nudges.
pub(super) fn is_undisturbed(island: &SleepingIsland, world: &PhysicsWorld) -> bool {
    // A body with no collider has no size, and may not be moved at all.
    let nudge =
        |body: &Body| if body.proxies.is_empty() { 0.0 } else { MAX_NUDGE * body.extent.size };
    let holds = |body: &Body, then: &Rest, radius: f64, nudge: f64| {
        body.rest.is_some_and(|now| {
            now.fingerprint == then.fingerprint
                && (now.pose == then.pose || now.pose.distance(&then.pose, radius) < nudge)
        })
    };

    let (mut least_nudge, mut whole) = (f64::INFINITY, Bounds::EMPTY);
    for (entity, then) in &island.sleepers {
        let Some(body) = world.body_of(*entity) else { return false };
        // A nudge may turn it by a thousandth of a radian too, however long it is.
        let radius = body.extent.radius.min(body.extent.size / 2.0);
        if body.activity != Activity::Sleeping || !holds(body, then, radius, nudge(body)) {
            return false;
        }
        least_nudge = least_nudge.min(nudge(body));
        whole = whole
            .with(then.pose.origin - body.extent.radius)
            .with(then.pose.origin + body.extent.radius);
    }
    let is_in_place = |(entity, then): &(Entity, Rest)| {
        let lever = whole.center().distance(then.pose.origin) + whole.half_size().length();
        world.body_of(*entity).is_some_and(|body| holds(body, then, lever, least_nudge))
    };
    island.supports.iter().all(is_in_place)
        && island.filters == filter_fingerprint(island, world)
        && island
            .pieces
            .iter()
            .all(|piece| fingerprint_now(piece, world) == Some(piece.fingerprint))
}
