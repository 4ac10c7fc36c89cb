//! Turning the parts of each stale body into the pieces that collide.

use core::hash::{BuildHasher, Hasher};

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    math::{DQuat, DVec3},
    platform::hash::FixedHasher,
    prelude::*,
};

use super::{
    components::{
        Collider, CollisionLayers, Friction, Material, Restitution, RollingResistance, Sensor,
        SpinningResistance,
    },
    shapes::geometry::{Geometry, pieces_of},
    tree::Parked,
};
use crate::{
    body::{
        Fault, Flaw, Input, InverseInertiaLocal, Kinematic, Static,
        blocker::{Blocker, ColliderBlocked, HasCollider},
        edits::Edits,
        inherited::Inherited,
        labels::EntityLabels,
    },
    mass::{
        PartOf, RigidBody, Shape,
        parts::PartOwner,
        tree::{ColliderRoot, PartNode, PartTree, set_part_of},
        watch::StaleOwners,
    },
    math::geometry::bounds::Bounds,
    mounts::Planar,
};

/// Parry works in `f32`, and products of four lengths must fit.
pub(crate) const MAX_LENGTH: f64 = 1e7;
const MAX_SCALE: f32 = 1e10;

/// The pieces of a body, or of a collider that has none, in the frame of `ComputedMass`.
#[derive(Component)]
#[require(HasCollider)]
pub(crate) struct Colliders {
    pub(crate) list: Vec<Piece>,
    /// The body above this one, which it does not collide with while it is mounted.
    pub(crate) holder: Option<Entity>,
    /// The same for the same shapes and materials.
    pub(crate) hash: u64,
}

pub(crate) struct Piece {
    pub entity: Entity,
    /// Its place among that entity's pieces.
    pub index: u32,
    pub geometry: Geometry,
    pub bounds: Bounds,
    /// The thickness of its whole part: the scale of every tolerance.
    pub size: f64,
    pub is_flat: bool,
    /// Whether it is flat and on a planar body, and so reaches through all z.
    pub is_planar: bool,
    pub material: Material,
    pub layers: CollisionLayers,
    pub is_sensor: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct OwnerKind {
    is_dynamic: bool,
    is_planar: bool,
}

#[derive(QueryData)]
pub(crate) struct Owner {
    has_inertia: Has<InverseInertiaLocal>,
    is_static: Has<Static>,
    is_kinematic: Has<Kinematic>,
    is_planar: Has<Planar>,
    is_rigid: Has<RigidBody>,
    pieces: Option<&'static Colliders>,
    collider_blocked: Has<ColliderBlocked>,
}

impl OwnerItem<'_, '_> {
    fn kind(&self) -> OwnerKind {
        OwnerKind {
            is_dynamic: self.has_inertia && !self.is_static && !self.is_kinematic,
            is_planar: self.is_planar,
        }
    }
}

/// What an entity inherits.
#[derive(Clone, Copy, Default)]
struct Settings {
    collides: bool,
    friction: Friction,
    restitution: Restitution,
    rolling: RollingResistance,
    spinning: SpinningResistance,
    layers: CollisionLayers,
    is_sensor: bool,
    body: Option<Entity>,
}

#[derive(QueryData)]
struct OwnSettings {
    collides: Has<Collider>,
    friction: Option<&'static Friction>,
    restitution: Option<&'static Restitution>,
    rolling: Option<&'static RollingResistance>,
    spinning: Option<&'static SpinningResistance>,
    layers: Option<&'static CollisionLayers>,
    is_sensor: Has<Sensor>,
}

#[derive(SystemParam)]
pub(crate) struct ColliderBuilder<'w, 's> {
    tree: PartTree<'w, 's>,
    given: Query<'w, 's, OwnSettings>,
    shapes: Query<'w, 's, &'static Shape>,
    settings: Local<'s, Inherited<Settings>>,
    #[cfg(feature = "mesh")]
    meshes: super::mesh_colliders::MeshColliders<'w, 's>,
}

/// Clears what is left on an entity that no longer owns parts.
pub(crate) fn release_scenery(
    former: Query<Entity, (With<ColliderRoot>, Without<Collider>)>,
    emptied: Query<
        Entity,
        (With<Colliders>, Without<Collider>, Without<InverseInertiaLocal>, Without<Static>),
    >,
    mut commands: Commands,
) {
    former.iter().for_each(|entity| _ = commands.entity(entity).try_remove::<ColliderRoot>());
    emptied
        .iter()
        .for_each(|entity| _ = commands.entity(entity).try_remove::<(Built, PartOwner)>());
}

pub(crate) fn build_colliders(
    (stale, mut edits): (Res<StaleOwners>, ResMut<Edits>),
    owners: Query<Owner>,

    any_collider: Query<(), Or<(With<Collider>, With<Colliders>)>>,
    mut part_marks: Query<&mut PartOf>,
    (mut builder, mut nodes): (ColliderBuilder, Local<Vec<PartNode>>),
    (labels, mut commands): (EntityLabels, Commands),
) {
    if any_collider.is_empty() {
        return;
    }

    builder.settings.clear();
    for (&entity, scale) in &stale.0 {
        let Ok(owner) = owners.get(entity) else { continue };
        let walked = builder.tree.walk(entity, scale.clone().unwrap_or(DVec3::ONE), &mut nodes);
        for node in nodes[1..]
            .iter()
            .filter(|node| owners.get(node.entity).is_ok_and(|it| it.pieces.is_some()))
        {
            commands.entity(node.entity).try_remove::<Built>();
        }
        if !nodes.iter().any(|node| builder.settings_of(node.entity).collides) {
            if owner.pieces.is_some() {
                commands.entity(entity).try_remove::<Built>();
            }
            continue;
        }
        if !owner.is_rigid {
            commands.entity(entity).try_insert(builder.tree.measured(entity, scale.clone().ok()));
            for node in &nodes[1..] {
                set_part_of(
                    &mut part_marks,
                    &mut commands,
                    node.entity,
                    PartOf { body: entity, center: None, mass: 0.0 },
                );
            }
        }

        let (kind, mut list) = (owner.kind(), Vec::new());
        let result = scale
            .clone()
            .and(walked)
            .map_err(Blocker::from)
            .and_then(|()| builder.build(&nodes, kind, &mut list));
        if result.is_ok()
            && list.is_empty()
            && owner.pieces.is_none()
            && nodes.iter().any(|node| builder.given.get(node.entity).is_ok_and(|own| own.collides))
        {
            warn!(
                "The Collider of {} has no shape, so nothing will hit it; add a Shape, or a ShapeFromMesh over a Mesh3d",
                labels.of(entity)
            );
        }
        let parent = builder.tree.parents.get(entity).ok().map(ChildOf::parent);
        let holder = parent.and_then(|parent| builder.settings_of(parent).body);
        let mut commands = commands.entity(entity);
        match result {
            Ok(()) if owner.collider_blocked => _ = commands.try_remove::<ColliderBlocked>(),
            Ok(()) => {}
            Err(blocker) => {
                edits.parts.extend((blocker == Blocker::Waiting).then_some(entity));
                commands.try_insert(ColliderBlocked(blocker));
                list.clear();
            }
        }
        commands.try_insert((Colliders { hash: hash(&list), list, holder }, Parked::default()));
    }
}

type Built = (Colliders, HasCollider, Parked, ColliderBlocked);

impl ColliderBuilder<'_, '_> {
    fn settings_of(&mut self, entity: Entity) -> Settings {
        let inherited =
            self.settings.resolve(entity, &self.tree.parents, default(), |above, entity| {
                Ok(self.given.get(entity).map_or(above, |own| Settings {
                    collides: above.collides || own.collides,
                    friction: own.friction.copied().unwrap_or(above.friction),
                    restitution: own.restitution.copied().unwrap_or(above.restitution),
                    rolling: own.rolling.copied().unwrap_or(above.rolling),
                    spinning: own.spinning.copied().unwrap_or(above.spinning),
                    layers: own.layers.copied().unwrap_or(above.layers),
                    is_sensor: above.is_sensor || own.is_sensor,
                    body: self.tree.bodies.contains(entity).then_some(entity).or(above.body),
                }))
            });
        inherited.unwrap_or_default()
    }

    fn build(
        &mut self,
        nodes: &[PartNode],
        kind: OwnerKind,
        list: &mut Vec<Piece>,
    ) -> Result<(), Blocker> {
        let mut parts = Vec::new();
        let collides: Vec<_> =
            nodes.iter().map(|node| self.settings_of(node.entity).collides).collect();
        for (node, _) in nodes.iter().zip(&collides).filter(|&(_, &collides)| collides) {
            if let Ok(shape) = self.shapes.get(node.entity) {
                parts.push((node.entity, pieces_of(shape, &node.affine)));
            }
        }
        #[cfg(feature = "mesh")]
        self.meshes.add_parts(nodes, &collides, kind.is_dynamic, &mut parts)?;
        parts.sort_by_key(|&(entity, _)| entity);
        for (entity, part) in parts {
            let settings = self.settings_of(entity);
            part.and_then(|part| add_part(entity, part, &settings, kind, list))
                .map_err(|flaw| Fault::Part(entity, flaw))?;
        }
        Ok(())
    }
}

fn add_part(
    entity: Entity,
    (pieces, is_flat): (Vec<Geometry>, bool),
    settings: &Settings,
    kind: OwnerKind,
    list: &mut Vec<Piece>,
) -> Result<(), Flaw> {
    let material = Material {
        friction: Flaw::check(settings.friction.0, Input::Friction)?,
        restitution: Flaw::check(settings.restitution.0, Input::Restitution)?,
        rolling: Flaw::check(settings.rolling.0, Input::RollingResistance)?,
        spinning: Flaw::check(settings.spinning.0, Input::SpinningResistance)?,
    };
    let Some(first) = pieces.first() else { return Ok(()) };
    if kind.is_dynamic && (first.is_half_space() || is_flat && !kind.is_planar) {
        return Err(if is_flat { Flaw::FlatInThreeDimensions } else { Flaw::Endless });
    }

    let own_axes = match first {
        Geometry::Convex(convex) | Geometry::Ring { rim: convex, .. } => {
            convex.rotation.conjugate()
        }
        Geometry::Triangles(..) => DQuat::IDENTITY,
    };
    let whole =
        pieces.iter().map(|piece| piece.bounds(own_axes)).fold(Bounds::EMPTY, Bounds::union);
    let mut extents = (whole.half_size() * 2.0).to_array();
    extents.sort_by(f64::total_cmp);
    let size = if first.is_half_space() {
        MAX_LENGTH
    } else {
        extents[usize::from(is_flat)].max(0.05 * extents[2])
    };
    let in_range = |bounds: Bounds| {
        bounds.min.abs().cmple(DVec3::splat(MAX_LENGTH)).all()
            && bounds.max.abs().cmple(DVec3::splat(MAX_LENGTH)).all()
    };
    let fits =
        |piece: &Geometry| piece.is_stretched_within(MAX_SCALE) && in_range(piece.bounds(own_axes));
    if !(size >= MAX_LENGTH.recip() && pieces.iter().all(fits)) {
        return Err(Flaw::OutOfRange);
    }
    for geometry in pieces {
        list.push(Piece {
            entity,
            index: list
                .last()
                .filter(|last| last.entity == entity)
                .map_or(0, |last| last.index + 1),
            bounds: geometry.bounds(DQuat::IDENTITY),
            geometry,
            size,
            is_flat,
            is_planar: is_flat && kind.is_planar,
            material,
            layers: settings.layers,
            is_sensor: settings.is_sensor,
        });
    }
    Ok(())
}

/// It leaves out the entities and their order, which a loaded scene changes.
fn hash(list: &[Piece]) -> u64 {
    let each = list.iter().map(|piece| {
        let Material { friction, restitution, rolling, spinning } = piece.material;
        let slant = piece.geometry.bounds(DQuat::from_xyzw(0.1, 0.3, 0.3, 0.9));
        let corners = [piece.bounds.min, piece.bounds.max, slant.min, slant.max]
            .map(|corner| corner.to_array());
        let flags =
            [piece.layers.memberships, piece.layers.filters, piece.is_sensor.into()].map(f64::from);
        fingerprint(corners.as_flattened().iter().chain(&flags).copied().chain([
            friction,
            restitution,
            rolling,
            spinning,
        ]))
    });
    each.fold(0, u64::wrapping_add)
}

pub(crate) fn fingerprint(values: impl IntoIterator<Item = f64>) -> u64 {
    let mut hasher = FixedHasher.build_hasher();
    values.into_iter().for_each(|value| hasher.write_u64((value + 0.0).to_bits()));
    hasher.finish()
}
