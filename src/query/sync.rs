//! Keeping the scene of the queries true to the bodies.

use bevy::{
    ecs::{
        query::QueryData,
        system::{SystemParam, SystemState},
    },
    math::DVec3,
    prelude::*,
};

use super::scene::{BodyPlace, QueryScene};
use crate::{
    body::{
        AngularVelocity, InverseInertiaLocal, Kinematic, LinearVelocity, SpawnOrder, Static,
        ancestor::Ancestor,
        blocker::Frozen,
        dormant::Dormant,
        edits::Edits,
        inherited::Inherited,
        scan::ChangeScan,
        stages::{StepSchedule, StepSet},
        waking::NotAsleep,
    },
    collision::{colliders::Colliders, trajectory::Trajectory},
    mass::{RigidBody, parts::PackedMass, schedule::update_masses, watch::with_descendants},
    math::motion::velocity::ParentVelocity,
    mounts::read::BodyReader,
};

/// The part of the step after which queries see the poses that it has left.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SyncQueries;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<QueryScene>()
        .configure_sets(StepSchedule, SyncQueries.after(StepSet::Advance).before(StepSet::Settle))
        .add_systems(
            StepSchedule,
            sync_scene.run_if(|scene: Res<QueryScene>| scene.is_wanted).in_set(SyncQueries),
        );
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
    world.get_resource_or_init::<QueryScene>().is_wanted = true;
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
    if !placer.scene.is_filled {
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
    colliders: &'static Colliders,
    order: Option<&'static SpawnOrder>,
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
    scene: ResMut<'w, QueryScene>,
    bodies: Query<'w, 's, Placed, Without<Dormant>>,
    all: Query<'w, 's, Entity, With<Colliders>>,
    reader: BodyReader<'w, 's>,
    parent_velocities: Local<'s, Inherited<ParentVelocity>>,
}

impl BodyPlacer<'_, '_> {
    fn place_all(&mut self) {
        let gone = self.scene.bodies().filter(|&entity| !self.all.contains(entity));
        self.place(Vec::from_iter(gone.chain(&self.all)));
        self.scene.is_filled = true;
    }

    /// Brings `entities` up to date, and removes those that have no collider or no usable pose.
    pub fn place(&mut self, entities: impl IntoIterator<Item = Entity>) {
        self.reader.clear_pose_cache();
        self.parent_velocities.clear();
        for entity in entities {
            let body = self.bodies.get_inner(entity).ok();
            match body.and_then(|body| Some((self.place_of(entity, &body)?, body))) {
                Some((place, body)) => {
                    let number = body.order.map_or(0, |order| order.number);
                    self.scene.set(entity, number, &body.colliders.0, place);
                }
                None => self.scene.remove(entity),
            }
        }
        self.scene.commit();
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
