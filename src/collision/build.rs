//! Turning the parts of each stale body into the pieces that collide.

use std::sync::Arc;

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    math::{DQuat, DVec3},
    prelude::*,
};

use super::{
    colliders::{ColliderSet, Colliders, Piece},
    components::Collider,
    rank::Rank,
    settings::{ColliderSettings, InheritedSettings},
    shapes::{
        geometry::{Extent, Geometry, PartGeometry},
        primitives::pieces_of,
    },
    surfaces::{MaterialPairs, SurfaceMaterial},
    tolerances::{MAX_LENGTH, MAX_SCALE, MIN_THICKNESS},
};
use crate::{
    body::{
        Fault, Flaw, InverseInertiaLocal, Kinematic, Static,
        blocker::{Blocker, ColliderBlocked},
        edits::Edits,
        labels::EntityLabels,
    },
    mass::{
        PartOf, RigidBody, Shape,
        parts::PartOwner,
        tree::{ColliderRoot, PartNode, PartTree, set_part_of},
        watch::StaleOwners,
    },
    math::{geometry::bounds::Bounds, sort::CompactSort},
    mounts::Planar,
};

/// All that building puts on an owner.
type Built = (Colliders, ColliderBlocked);

#[derive(QueryData)]
pub(crate) struct Owner {
    has_inertia: Has<InverseInertiaLocal>,
    is_static: Has<Static>,
    is_kinematic: Has<Kinematic>,
    is_planar: Has<Planar>,
    is_rigid: Has<RigidBody>,
    has_colliders: Has<Colliders>,
    is_blocked: Has<ColliderBlocked>,
}

impl OwnerItem<'_, '_> {
    fn is_dynamic(&self) -> bool {
        self.has_inertia && !self.is_static && !self.is_kinematic
    }
}

/// Clears what is left on an entity that has lost its `Collider`, and so no longer owns parts.
pub(crate) fn clear_former_owners(
    former_roots: Query<Entity, (With<ColliderRoot>, Without<Collider>)>,
    former_owners: Query<
        Entity,
        (With<Colliders>, Without<Collider>, Without<InverseInertiaLocal>, Without<Static>),
    >,
    mut commands: Commands,
) {
    for entity in &former_roots {
        commands.entity(entity).try_remove::<ColliderRoot>();
    }
    for entity in &former_owners {
        commands.entity(entity).try_remove::<(Built, PartOwner)>();
    }
}

/// Each piece holds the values that its material is listed with.
pub(crate) fn notice_material_pairs(
    pairs: Res<MaterialPairs>,
    users: Query<Entity, With<SurfaceMaterial>>,
    mut edits: ResMut<Edits>,
) {
    if pairs.is_changed() {
        edits.subtrees.extend(&users);
    }
}

pub(crate) fn build_colliders(
    stale: Res<StaleOwners>,
    any_collider: Query<(), Or<(With<Collider>, With<Colliders>)>>,
    mut builder: ColliderBuilder,
    mut nodes: Local<Vec<PartNode>>,
) {
    if any_collider.is_empty() {
        return;
    }
    builder.settings.clear();
    for (&entity, scale) in &stale.0 {
        let walked = builder.tree.walk(entity, scale.clone().unwrap_or(DVec3::ONE), &mut nodes);
        builder.rebuild(&nodes, scale.clone().ok(), scale.clone().and(walked));
    }
}

#[derive(SystemParam)]
pub(crate) struct ColliderBuilder<'w, 's> {
    tree: PartTree<'w, 's>,
    owners: Query<'w, 's, Owner>,
    shapes: Query<'w, 's, &'static Shape>,
    part_marks: Query<'w, 's, &'static mut PartOf>,
    settings: InheritedSettings<'w, 's>,
    #[cfg(feature = "mesh")]
    meshes: super::mesh_colliders::MeshColliders<'w, 's>,
    material_pairs: Res<'w, MaterialPairs>,
    edits: ResMut<'w, Edits>,
    labels: EntityLabels<'w, 's>,
    commands: Commands<'w, 's>,
}

impl ColliderBuilder<'_, '_> {
    /// Replaces the colliders of the owner of `nodes`, which has the world `scale`. `walked` says whether
    /// all of their transforms are sound.
    fn rebuild(&mut self, nodes: &[PartNode], scale: Option<DVec3>, walked: Result<(), Fault>) {
        let (entity, parts) = (nodes[0].entity, &nodes[1..]);
        let Ok(owner) = self.owners.get_inner(entity) else { return };
        let collides: Vec<_> =
            nodes.iter().map(|node| self.settings.of(node.entity).collides).collect();
        // A part may have been an owner until now.
        for node in if collides.contains(&true) { parts } else { nodes } {
            if self.owners.get(node.entity).is_ok_and(|it| it.has_colliders) {
                self.commands.entity(node.entity).try_remove::<Built>();
            }
        }
        if !collides.contains(&true) {
            return;
        }
        // Weighing has marked the parts of a `RigidBody` already.
        if !owner.is_rigid {
            self.commands.entity(entity).try_insert(self.tree.measured(entity, scale));
            for node in parts {
                let mark = PartOf { body: entity, center: None, mass: 0.0 };
                set_part_of(&mut self.part_marks, &mut self.commands, node.entity, mark);
            }
        }

        let mut pieces = Vec::new();
        let built = self.add_parts(nodes, &collides, &owner, &mut pieces);
        let result = walked.map_err(Blocker::from).and(built);
        // The rest of a level goes on colliding. A dynamic body is frozen, and would hang in the way.
        if result.is_err() && (owner.is_dynamic() || scale.is_none()) {
            pieces.clear();
        }
        match &result {
            Ok(()) if pieces.is_empty() && !owner.has_colliders => self.warn_if_shapeless(nodes),
            Ok(()) if owner.is_blocked => {
                _ = self.commands.entity(entity).try_remove::<ColliderBlocked>()
            }
            Ok(()) => {}
            Err(blocker) => {
                if *blocker == Blocker::Waiting {
                    self.edits.parts.push(entity);
                }
                self.commands.entity(entity).try_insert(ColliderBlocked(blocker.clone()));
            }
        }
        let parent = self.tree.parents.get(entity).ok().map(ChildOf::parent);
        let holder = parent.and_then(|parent| self.settings.of(parent).body);
        let nodes = nodes.iter().map(|node| (node.entity, node.parent)).collect();
        let set = ColliderSet::new(pieces, nodes, holder);
        self.commands.entity(entity).try_insert(Colliders(Arc::new(set)));
    }

    /// A body that only inherits a `Collider` need have no shape.
    fn warn_if_shapeless(&self, nodes: &[PartNode]) {
        if nodes.iter().any(|node| self.tree.collider_roots.contains(node.entity)) {
            warn!(
                "The Collider of {} has no shape, so nothing will hit it; add a Shape, or a ShapeFromMesh over a Mesh3d",
                self.labels.of(nodes[0].entity)
            );
        }
    }

    /// Adds the pieces of those `nodes` for which `collides` is true, and that are sound. Returns what is wrong with the
    /// first that is not.
    fn add_parts(
        &mut self,
        nodes: &[PartNode],
        collides: &[bool],
        owner: &OwnerItem,
        pieces: &mut Vec<Piece>,
    ) -> Result<(), Blocker> {
        let collides = Vec::from_iter(
            nodes
                .iter()
                .zip(collides)
                .map(|(node, &it)| it && !node.is_absent && node.affine.is_finite()),
        );
        let mut parts = Vec::new();
        for (&node, _) in nodes.iter().zip(&collides).filter(|&(_, &collides)| collides) {
            if let Ok(shape) = self.shapes.get(node.entity) {
                parts.push((node, pieces_of(shape, &node.affine)));
            }
        }
        let mut result = Ok(());
        #[cfg(feature = "mesh")]
        {
            result =
                result.and(self.meshes.add_parts(nodes, &collides, owner.is_dynamic(), &mut parts));
        }
        // An entity may have both a shape and a mesh, and its pieces are numbered together.
        parts.compact_sort_by_key(|(node, _)| Rank::of_node(node.index));
        for (node, geometry) in parts {
            let settings = self.settings.of(node.entity);
            let added = geometry.and_then(|geometry| {
                add_pieces(&node, geometry, &settings, &self.material_pairs, owner, pieces)
            });
            result = result.and(added.map_err(|flaw| Fault::Part(node.entity, flaw).into()));
        }
        result
    }
}

/// Checks one part, and adds its pieces to `list`.
fn add_pieces(
    node: &PartNode,
    part: PartGeometry,
    settings: &ColliderSettings,
    material_pairs: &MaterialPairs,
    owner: &OwnerItem,
    list: &mut Vec<Piece>,
) -> Result<(), Flaw> {
    let (material, rules) =
        (settings.material()?, settings.rules(node.affine.matrix3, material_pairs)?);
    let Some(first) = part.pieces.first() else { return Ok(()) };
    match part.extent {
        _ if !owner.is_dynamic() => {}
        Extent::Wire => return Err(Flaw::CannotCollide),
        Extent::Flat if !owner.is_planar => return Err(Flaw::FlatInThreeDimensions),
        _ if first.is_half_space() || matches!(first, Geometry::Triangles(..)) => {
            return Err(Flaw::Endless);
        }
        _ => {}
    }
    let (entity, size, is_flat) = (node.entity, checked_size(&part)?, part.is_flat());
    if size < MAX_LENGTH.recip() {
        // An animation that hides a part shrinks it through every size.
        return if node.parent.is_some() { Ok(()) } else { Err(Flaw::OutOfRange) };
    }
    for geometry in part.pieces {
        let previous = list.last().filter(|last| last.entity == entity);
        list.push(Piece {
            entity,
            index: previous.map_or(0, |previous| previous.index + 1),
            rank: Rank::of_node(node.index),
            bounds: geometry.bounds(DQuat::IDENTITY),
            geometry,
            size,
            is_flat,
            is_planar: is_flat && owner.is_planar,
            material,
            rules: rules.clone(),
            layers: settings.layers,
            is_sensor: settings.is_sensor,
        });
    }
    Ok(())
}

/// The thickness of a part along its own axes, unless it is too large for collision to work with.
fn checked_size(part: &PartGeometry) -> Result<f64, Flaw> {
    let own_axes = match part.pieces.first() {
        Some(Geometry::Convex(convex) | Geometry::Ring { rim: convex, .. }) => {
            convex.rotation.conjugate()
        }
        Some(Geometry::Triangles(..)) | None => DQuat::IDENTITY,
    };
    let whole = part.pieces.iter().map(|it| it.bounds(own_axes)).fold(Bounds::EMPTY, Bounds::union);
    let mut extents = (whole.half_size() * 2.0).to_array();
    extents.compact_sort_by(f64::total_cmp);
    let [least, middle, most] = extents;
    let thickness = if part.is_flat() { middle } else { least };
    let is_half_space = part.pieces.iter().any(Geometry::is_half_space);
    let size = if is_half_space { MAX_LENGTH } else { thickness.max(MIN_THICKNESS * most) };

    let is_in_range = |piece: &Geometry| {
        let Bounds { min, max } = piece.bounds(own_axes);
        let limit = DVec3::splat(MAX_LENGTH);
        piece.is_stretched_within(MAX_SCALE)
            && (min.abs().cmple(limit) & max.abs().cmple(limit)).all()
    };
    if part.pieces.iter().all(is_in_range) { Ok(size) } else { Err(Flaw::OutOfRange) }
}
