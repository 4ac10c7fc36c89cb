//! Working off a pile-up: many bodies that have been put in one place.
//!
//! Each would touch every other, so their pairs would grow as the square of their number. They are instead split into
//! small groups, anew on each tick, and of all that can be pushed, each collides only with its own group.

use bevy::{
    math::{DVec3, I64Vec3},
    platform::collections::HashMap,
    prelude::*,
};

use super::context::DynamicsContext;
use crate::{
    body::{id::BodyId, labels::EntityLabels},
    collision::{body::Activity, world::PhysicsWorld},
    math::sort::CompactSort,
};

/// More bodies than this in one [`Cell`] are a pile-up. Without overlapping, a cell holds only a few.
const MAX_BODIES_IN_A_CELL: usize = 16;

const BODIES_IN_A_GROUP: usize = 8;

/// A sheet counts as being this share of its length thick.
const MIN_THICKNESS: f64 = 1e-3;

/// A cube of a grid, no wider than its bodies are thick, for bodies that all collide with each other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Cell {
    /// Its side is two to this power.
    exponent: i32,
    place: I64Vec3,
    layers: [u32; 2],
}

impl Cell {
    /// The one that holds the middle of a dynamic body's first solid piece.
    fn of(id: BodyId, world: &PhysicsWorld) -> Option<Self> {
        let body = world.body(id);
        let piece = world
            .collider(body.extent.first_solid.filter(|_| body.activity == Activity::Dynamic)?)
            .piece;
        let extents = 2.0 * piece.bounds.half_size();
        let least =
            if piece.is_planar { piece.size } else { extents.min_element().min(piece.size) };
        let exponent = libm::ilogb(least.max(MIN_THICKNESS * extents.max_element()));
        let center = body.trajectory.origin + body.trajectory.rotation * piece.bounds.center();
        let center = center * DVec3::new(1.0, 1.0, f64::from(!piece.is_planar));
        piece.layers.meets(piece.layers).then(|| Self {
            exponent,
            // Games put things at round numbers, which are kept off the walls.
            place: (center / libm::scalbn(1.0, exponent) + 0.4).map(libm::floor).as_i64vec3(),
            layers: [piece.layers.memberships, piece.layers.filters],
        })
    }
}

/// Splits each pile-up into groups, and frees the bodies that are no longer in one.
pub(crate) fn split_pile_ups(
    mut context: DynamicsContext,
    labels: EntityLabels,
    mut piled: Local<Vec<BodyId>>,
    mut has_warned: Local<bool>,
) {
    if piled.is_empty() && !has_dense_cell(&context) {
        return;
    }
    // Which bodies have been prepared so far depends on history, so all are.
    context.clear_caches();
    let dynamic =
        context.world.ids().filter(|&id| context.world.body(id).activity == Activity::Dynamic);
    context.prepare_all_for_contacts(&Vec::from_iter(dynamic));
    let mut cells = HashMap::<Cell, Vec<BodyId>>::new();
    for &id in &context.world.prepared {
        if let Some(cell) = Cell::of(id, &context.world) {
            cells.entry(cell).or_default().push(id);
        }
    }

    let mut groups = Vec::new();
    for mut bodies in cells.into_values().filter(|bodies| bodies.len() > MAX_BODIES_IN_A_CELL) {
        bodies.compact_sort_by_key(|&id| context.world.body(id).number);
        if !core::mem::replace(&mut *has_warned, true) {
            warn!(
                "Body {} and {} others are in the same place. Until they have pushed each other apart, each collides \
                 with only a few of the rest. Spawn them apart, or on `CollisionLayers` that do not meet.",
                labels.of(context.world.body(bodies[0]).entity),
                bodies.len() - 1,
            );
        }
        groups.extend(bodies.chunks(BODIES_IN_A_GROUP).map(<[_]>::to_vec));
    }
    let (freed, dt) = (core::mem::replace(&mut *piled, groups.concat()), context.dt());
    context.world.set_pile_groups(&freed, groups, dt);
}

/// Whether the bodies that have been prepared come anywhere near making a pile-up.
fn has_dense_cell(context: &DynamicsContext) -> bool {
    let (prepared, limit) = (&context.world.prepared, MAX_BODIES_IN_A_CELL / 2);
    prepared.len() > limit && {
        let mut counts = HashMap::<Cell, usize>::with_capacity(prepared.len());
        prepared.iter().filter_map(|&id| Cell::of(id, &context.world)).any(|cell| {
            let count = counts.entry(cell).or_default();
            *count += 1;
            *count > limit
        })
    }
}
