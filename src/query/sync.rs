//! Showing queries each body where the tick has left it.

use crate::collision::body::BodyPlace;
use crate::collision::world::PhysicsWorld;
use bevy::{
    ecs::{
        query::QueryData,
        system::{SystemParam, SystemState},
    },
    math::DVec3,
    prelude::*,
};

use super::trace::Traces;
use crate::{
    body::{
        AngularVelocity, InverseInertiaLocal, Kinematic, LinearVelocity, Static,
        ancestor::Ancestor, blocker::Frozen, dormant::Dormant, edits::Edits, inherited::Inherited,
        scan::ChangeScan, waking::NotAsleep,
    },
    collision::{colliders::Colliders, trajectory::Trajectory},
    mass::{RigidBody, parts::PackedMass, schedule::update_masses, watch::with_descendants},
    math::motion::velocity::ParentVelocity,
    mounts::read::BodyReader,
};

/// No body is shown until something is going to ask, and then all have to be, once.
#[derive(Resource, Default)]
pub(crate) struct QueryUpkeep {
    pub is_wanted: bool,
    is_filled: bool,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<QueryUpkeep>().init_resource::<Traces>();
}

pub(crate) fn want_scene(mut upkeep: ResMut<QueryUpkeep>) {
    upkeep.is_wanted = true;
}

pub(crate) fn is_wanted(upkeep: Res<QueryUpkeep>) -> bool {
    upkeep.is_wanted
}

/// Makes every [`SpatialQuery`](crate::SpatialQuery) see the colliders and the `Transform`s as they are now, without
/// waiting for a tick. It looks at every collider.
///
/// Call it after restoring a snapshot, or to query a level in the frame that spawns it. It is a system, and a command too.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tumble::prelude::*;
/// fn spawn_level(mut commands: Commands) {
///     commands.spawn((Static, Collider, Shape::from(InfinitePlane3d::default())));
///     commands.queue(refresh_spatial_query);
/// }
/// # bevy::ecs::system::assert_is_system(spawn_level);
/// ```
pub fn refresh_spatial_query(world: &mut World) {
    if world.contains_resource::<Edits>() {
        update_masses(world);
    }
    fill_scene(world);
}

/// Places every collider that has been built, and has the scene kept up from now on.
pub(super) fn fill_scene(world: &mut World) {
    world.get_resource_or_init::<QueryUpkeep>().is_wanted = true;
    world.init_resource::<PhysicsWorld>();
    world.init_resource::<Traces>();
    // It fails only if the plugin has yet to be added, and then there are no colliders.
    if let Ok(mut placer) = SystemState::<BodyPlacer>::new(world).get_mut(world) {
        placer.place_all();
    }
}

/// Places the bodies that are awake, and any other that has been edited or carried.
pub(crate) fn sync_scene(
    awake: Query<Entity, (With<Colliders>, With<InverseInertiaLocal>, Without<Static>, NotAsleep)>,
    ancestors: ChangeScan<Transform, With<Ancestor>>,
    children: Query<&Children>,
    edits: Res<Edits>,
    mut placer: BodyPlacer,
) {
    if !placer.upkeep.is_filled {
        return placer.place_all();
    }
    let mut moved = Vec::new();
    ancestors.changed(placer.reader.stage_ticks.since_last_run(), |entity, _| moved.push(entity));
    let carried = with_descendants(moved, &children);
    let others =
        edits.motion.iter().copied().chain(carried).filter(|&entity| !awake.contains(entity));
    placer.place(others.chain(&awake));
}

#[derive(QueryData)]
struct Placed {
    linear: Option<&'static LinearVelocity>,
    angular: Option<&'static AngularVelocity>,
    mass: Option<(&'static PackedMass, &'static RigidBody)>,
    has_parent: Has<ChildOf>,
    has_inertia: Has<InverseInertiaLocal>,
    is_static: Has<Static>,
    is_kinematic: Has<Kinematic>,
    is_frozen: Has<Frozen>,
}

#[derive(SystemParam)]
pub(crate) struct BodyPlacer<'w, 's> {
    scene: ResMut<'w, PhysicsWorld>,
    upkeep: ResMut<'w, QueryUpkeep>,
    bodies: Query<'w, 's, Placed, (With<Colliders>, Without<Dormant>)>,
    reader: BodyReader<'w, 's>,
    parent_velocities: Local<'s, Inherited<ParentVelocity>>,
}

impl BodyPlacer<'_, '_> {
    fn place_all(&mut self) {
        self.place(Vec::from_iter(self.scene.ids().map(|id| self.scene.body(id).entity)));
        self.upkeep.is_filled = true;
    }

    /// Brings `entities` up to date, and hides those that have no collider or no usable pose.
    pub fn place(&mut self, entities: impl IntoIterator<Item = Entity>) {
        self.reader.clear_pose_cache();
        self.parent_velocities.clear();
        for entity in entities {
            let Some(id) = self.scene.id(entity) else { continue };
            let body = self.bodies.get_inner(entity).ok();
            let place = body.as_ref().and_then(|body| self.place_of(entity, body));
            self.scene.show(id, place, body.is_some_and(|it| it.has_inertia && !it.is_static));
        }
        self.scene.broad_phase.update_trees();
    }

    fn place_of(&mut self, entity: Entity, body: &PlacedItem) -> Option<BodyPlace> {
        let pose = self.reader.pose(entity)?;
        let (origin, rotation) = (pose.affine.translation, pose.rotation);
        if !(Trajectory::at_rest(origin, rotation).is_in_range(0.0) && rotation.is_finite()) {
            return None;
        }
        let at_rest = BodyPlace::at_rest(origin, rotation);
        if !body.has_inertia || body.is_static || body.is_frozen {
            return Some(at_rest);
        }
        let mass = body.mass.map(|(mass, _)| mass);
        let center = origin + rotation * mass.map_or(DVec3::ZERO, |mass| mass.center.as_dvec3());
        let carried = match body.has_parent {
            true => self.parent_velocities.velocity_of_ancestors(entity, center, &mut self.reader),
            false => default(),
        };
        let linear = body.linear.filter(|_| mass.is_some() || body.is_kinematic);
        let moving = BodyPlace {
            center,
            velocity: carried.linear + linear.map_or(DVec3::ZERO, |it| it.as_dvec3()),
            angular_velocity: carried.angular
                + body.angular.map_or(DVec3::ZERO, |it| it.as_dvec3()),
            mass: mass
                .filter(|_| !body.is_kinematic)
                .map_or(f64::INFINITY, |mass| mass.mass.into()),
            ..at_rest
        };
        Some(if (moving.center + moving.velocity + moving.angular_velocity).is_finite() {
            moving
        } else {
            at_rest
        })
    }
}
