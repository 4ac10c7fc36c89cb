//! Working off a pile-up: many bodies that have been put in one place.
//!
//! Each would touch every other, so their pairs would grow as the square of their number. They are instead split into
//! small groups, anew on each tick, and of all that can be pushed, each collides only with its own group.

use core::hash::BuildHasher;

use bevy::{
    platform::{collections::HashMap, hash::FixedHasher},
    prelude::*,
};

use super::context::DynamicsContext;
use crate::{
    body::{id::BodyId, labels::EntityLabels},
    collision::{body::Activity, extent::Cell, world::PhysicsWorld},
    math::sort::CompactSort,
};

/// More bodies than this in one [`Cell`] are a pile-up. Without overlapping, a cell holds only a few.
const MAX_BODIES_IN_A_CELL: usize = 16;

const BODIES_IN_A_GROUP: usize = 8;

/// `None` unless the body is dynamic and solid.
fn cell_of(id: BodyId, world: &PhysicsWorld) -> Option<Cell> {
    let body = world.body(id);
    let grid = body.extent.grid.as_ref().filter(|_| body.activity == Activity::Dynamic)?;
    Some(grid.cell(&body.trajectory))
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
        if let Some(cell) = cell_of(id, &context.world) {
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
        // Cells that share a slot only make it answer yes too soon.
        let mut counts = vec![0_u8; (4 * prepared.len()).next_power_of_two()];
        let mask = counts.len() - 1;
        prepared.iter().filter_map(|&id| cell_of(id, &context.world)).any(|cell| {
            let count = &mut counts[FixedHasher.hash_one(cell) as usize & mask];
            *count += 1;
            usize::from(*count) > limit
        })
    }
}
