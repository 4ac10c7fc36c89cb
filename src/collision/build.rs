//! Turning the parts of each stale body into the pieces that collide.

use std::sync::Arc;

use bevy::{
    ecs::{entity::EntityHashSet, query::QueryData, system::SystemParam},
    math::{DQuat, DVec3},
    prelude::*,
};

#[cfg(feature = "mesh")]
use super::mesh_colliders::{MeshColliders, MeshRequest};
use super::{
    colliders::{Colliders, Piece},
    components::Collider,
    material::SurfaceRules,
    rank::Rank,
    settings::{ColliderSettings, InheritedSettings},
    surfaces::{MaterialPairs, SurfaceMaterial, TriangleMaterials},
    world::PhysicsWorld,
};
use crate::{
    body::{
        Fault, Flaw, InverseInertiaLocal, Kinematic, Static,
        blocker::{Blocker, ColliderBlocked},
        edits::Edits,
        id::BodyId,
        labels::EntityLabels,
    },
    mass::{
        PartOf, RigidBody, Shape,
        parts::PartOwner,
        tree::{ColliderRoot, PartNode, PartTree, set_part_of},
        watch::{Stale, StaleOwners},
    },
    math::{geometry::bounds::Bounds, sort::CompactSort},
    mounts::Planar,
    shape::{
        geometry::{Extent, Geometry, PartGeometry},
        mesh::Inside,
        primitives::pieces_of,
        tolerances::{MAX_LENGTH, MAX_SCALE, MIN_THICKNESS},
    },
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
    colliders: Option<&'static Colliders>,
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
    users: Query<Entity, Or<(With<SurfaceMaterial>, With<TriangleMaterials>)>>,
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
    for (&entity, stale) in stale.0.iter().filter(|(_, stale)| !stale.has_same_shapes()) {
        if builder.rebuild_edited(entity, stale, &mut nodes).is_none() {
            let scale = &stale.scale;
            let walked = builder.tree.walk(entity, scale.clone().unwrap_or(DVec3::ONE), &mut nodes);
            builder.rebuild(&nodes, scale.clone().ok(), scale.clone().and(walked));
        }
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
    meshes: MeshColliders<'w, 's>,
    world: ResMut<'w, PhysicsWorld>,
    material_pairs: Res<'w, MaterialPairs>,
    edits: ResMut<'w, Edits>,
    labels: EntityLabels<'w, 's>,
    commands: Commands<'w, 's>,
}

impl ColliderBuilder<'_, '_> {
    /// Replaces the pieces of the edited parts of a sound owner, and leaves the others. `None` if that will not do.
    fn rebuild_edited(
        &mut self,
        entity: Entity,
        stale: &Stale,
        nodes: &mut Vec<PartNode>,
    ) -> Option<()> {
        let (owner, id) = (self.owners.get_inner(entity).ok()?, self.world.id(entity)?);
        let is_whole = stale.is_whole || owner.is_blocked || self.world.body(id).is_reshaped;
        owner.colliders.filter(|colliders| colliders.has_independent_parts && !is_whole)?;
        self.tree.walk_to(entity, stale.scale.clone().ok()?, &stale.edited, nodes).ok()?;
        self.are_independent(nodes).then_some(())?;

        let edited = EntityHashSet::from_iter(stale.edited.iter().copied());
        let is_edited = |node: &&PartNode| edited.contains(&node.entity);
        let collides = |node| is_edited(&node) && self.settings.of(node.entity).collides;
        let (collides, mut pieces) = (Vec::from_iter(nodes.iter().map(collides)), Vec::new());
        self.add_parts(nodes, &collides, &owner, &mut pieces).ok()?;

        self.adopt(entity, owner.is_rigid, nodes.iter().filter(is_edited));
        for &part in stale.departed.iter().filter(|&part| !edited.contains(part) && *part != entity)
        {
            self.world.remove_part(id, part);
        }
        self.store(id, nodes, &pieces, |node| is_edited(&node));
        (!self.world.body(id).proxies.is_empty()).then_some(())
    }

    #[cfg_attr(not(feature = "mesh"), expect(unused_variables))]
    fn are_independent(&self, nodes: &[PartNode]) -> bool {
        #[cfg(feature = "mesh")]
        if nodes.iter().any(|node| self.meshes.spans_other_parts(node.entity)) {
            return false;
        }
        true
    }

    /// Makes `parts` those of `owner`. One may have been an owner itself until now.
    fn adopt<'a>(
        &mut self,
        owner: Entity,
        is_rigid: bool,
        parts: impl Iterator<Item = &'a PartNode>,
    ) {
        for node in parts {
            self.clear(node.entity);
            // Weighing has marked the parts of a `RigidBody` already.
            if !is_rigid {
                let mark = PartOf { body: owner, center: None, mass: 0.0 };
                set_part_of(&mut self.part_marks, &mut self.commands, node.entity, mark);
            }
        }
    }

    fn clear(&mut self, entity: Entity) {
        if self.owners.get(entity).is_ok_and(|it| it.colliders.is_some()) {
            self.commands.entity(entity).try_remove::<Built>();
        }
    }

    /// Gives each of the `nodes` that `is_built` its `pieces`, which are in the order of the nodes.
    fn store(
        &mut self,
        id: BodyId,
        nodes: &[PartNode],
        mut pieces: &[Piece],
        is_built: impl Fn(&PartNode) -> bool,
    ) {
        let parent = self.tree.parents.get(nodes[0].entity).ok().map(ChildOf::parent);
        self.world.start_revision(id, parent.and_then(|parent| self.settings.of(parent).body));
        for node in nodes.iter().filter(|node| is_built(node)) {
            let own;
            (own, pieces) =
                pieces.split_at(pieces.iter().take_while(|it| it.entity == node.entity).count());
            self.world.set_part(
                id,
                node.entity,
                node.parent.map(|parent| nodes[parent].entity),
                own,
            );
        }
    }

    /// Replaces the colliders of the owner of `nodes`, which has the world `scale`. `walked` says whether
    /// all of their transforms are sound.
    fn rebuild(&mut self, nodes: &[PartNode], scale: Option<DVec3>, walked: Result<(), Fault>) {
        let entity = nodes[0].entity;
        let Ok(owner) = self.owners.get_inner(entity) else { return };
        let collides: Vec<_> =
            nodes.iter().map(|node| self.settings.of(node.entity).collides).collect();
        if !collides.contains(&true) {
            return nodes.iter().for_each(|node| self.clear(node.entity));
        }
        self.adopt(entity, owner.is_rigid, nodes[1..].iter());
        if !owner.is_rigid {
            self.commands.entity(entity).try_insert(self.tree.measured(entity, scale));
        }

        let mut pieces = Vec::new();
        let built = self.add_parts(nodes, &collides, &owner, &mut pieces);
        let result = walked.map_err(Blocker::from).and(built);
        // The rest of a level goes on colliding. A dynamic body is frozen, and would hang in the way.
        if result.is_err() && (owner.is_dynamic() || scale.is_none()) {
            pieces.clear();
        }
        match &result {
            Ok(()) if pieces.is_empty() && owner.colliders.is_none() => {
                self.warn_if_shapeless(nodes)
            }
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
        let id = self.world.add_body(entity);
        self.store(id, nodes, &pieces, |_| true);
        if self.world.body(id).parts.len() > nodes.len() {
            let listed = EntityHashSet::from_iter(nodes.iter().map(|node| node.entity));
            self.world.retain_parts(id, |part| listed.contains(&part));
        }
        let has_independent_parts = self.are_independent(nodes);
        self.commands.entity(entity).try_insert(Colliders { has_independent_parts });
    }

    /// The geometry of a heightfield or a bare mesh that differs little from the one that its `node` has in `body`.
    fn edited_mesh(
        &mut self,
        body: Entity,
        node: &PartNode,
        shape: &Shape,
    ) -> Option<Result<PartGeometry, Flaw>> {
        matches!(shape, Shape::Heightfield(_) | Shape::TriangleMesh(_)).then_some(())?;
        let mut mesh = self.world.take_mesh(body, node.entity)?;
        let has_followed = match shape {
            Shape::Heightfield(field) => Arc::make_mut(&mut mesh).follow_heights(field),
            Shape::TriangleMesh(new) => {
                let vertices = new.vertices.iter().map(Vec3::to_array).enumerate();
                mesh.has_indices(&new.indices, vertices.len())
                    && Arc::make_mut(&mut mesh).follow_vertices(vertices)
            }
            _ => false,
        };
        has_followed
            .then(|| Geometry::triangles(mesh, node.affine).map(|it| PartGeometry::solid(vec![it])))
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
            if let Ok(shape) = self.shapes.get_inner(node.entity) {
                let edited = self.edited_mesh(nodes[0].entity, &node, shape);
                parts.push((node, edited.unwrap_or_else(|| pieces_of(shape, &node.affine))));
            }
        }
        let mut result = Ok(());
        #[cfg(feature = "mesh")]
        {
            let has_inside = |node: &PartNode| self.settings.of(node.entity).needs_inside();
            let has_inside = Vec::from_iter(nodes.iter().map(has_inside));
            let is_dynamic = owner.is_dynamic();
            let request =
                MeshRequest { nodes, collides: &collides, has_inside: &has_inside, is_dynamic };
            result = result.and(self.meshes.add_parts(request, &mut self.world, &mut parts));
        }
        // An entity may have both a shape and a mesh, and its pieces are numbered together.
        parts.compact_sort_by_key(|(node, _)| node.index);
        for (node, geometry) in parts {
            let settings = self.settings.of(node.entity);
            let added = geometry.and_then(|geometry| {
                let rules = self.settings.rules(
                    node.entity,
                    &geometry.pieces,
                    node.affine.matrix3,
                    &self.material_pairs,
                )?;
                add_pieces(&node, geometry, &settings, rules, owner, pieces)
            });
            result = result.and(added.map_err(|flaw| Fault::Part(node.entity, flaw).into()));
        }
        for siblings in pieces.chunk_by_mut(|one, other| one.entity == other.entity) {
            let fingerprint = siblings.iter().map(|it| it.fingerprint).fold(0, u64::wrapping_add);
            let is_root = siblings[0].entity == nodes[0].entity;
            let (rank, count) =
                (if is_root { Rank::ROOT } else { Rank::of_part(fingerprint) }, siblings.len());
            siblings
                .iter_mut()
                .for_each(|piece| (piece.rank, piece.has_siblings) = (rank, count > 1));
        }
        result
    }
}

/// Checks one part, and adds its pieces to `list`.
fn add_pieces(
    node: &PartNode,
    part: PartGeometry,
    settings: &ColliderSettings,
    rules: Option<Arc<SurfaceRules>>,
    owner: &OwnerItem,
    list: &mut Vec<Piece>,
) -> Result<(), Flaw> {
    let (material, tread) = (settings.material()?, settings.tread()?);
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
    if let (Geometry::Triangles(mesh, _), true) = (first, settings.needs_inside()) {
        mesh.inside.get_or_init(|| if mesh.is_closed() { Inside::Parity } else { Inside::Nothing });
    }
    for geometry in part.pieces {
        let previous = list.last().filter(|last| last.entity == entity);
        let piece = Piece {
            entity,
            index: previous.map_or(0, |previous| previous.index + 1),
            has_siblings: false,
            rank: Rank::ROOT,
            fingerprint: 0,
            bounds: geometry.bounds(DQuat::IDENTITY),
            geometry,
            size,
            is_flat,
            is_planar: is_flat && owner.is_planar,
            material,
            rules: rules.clone(),
            tread: tread.clone(),
            layers: settings.layers,
            is_sensor: settings.is_sensor,
        };
        list.push(piece.fingerprinted());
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
