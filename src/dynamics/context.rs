//! Bringing one body's proxies and sleep up to date.
//!
//! A body *rests* (it is static, a kinematic body with no velocity, or asleep), is in *free flight* (it is
//! awake, and only the SIMD step reads it) or is *prepared* (it has been read into `f64` for this tick, and
//! may get contacts).
//!
//! A sleeper is disturbed by a change of value, never just by a write. So a game that sets the same force
//! on each frame lets its bodies sleep, and a rollback, which writes everything, wakes none. An impulse wakes one like this:
//!
//! 1. The queued impulse counts as an edit, and the sleeper is placed again.
//! 2. That prepares it, impulse included, so its [`Rest`] changes.
//! 3. That is no longer what its island fell asleep with, so the island wakes.

use core::mem::take;

use bevy::{ecs::system::SystemParam, math::DVec3, prelude::*};

use super::{
    origin_shift::follow_origin_shift,
    signatures::{is_undisturbed, motion_fingerprint, sign},
};
use crate::{
    body::{
        Sleeping,
        id::BodyId,
        inherited::Inherited,
        state::BodyType,
        waking::{Waking, wake},
    },
    collision::{
        Contacts,
        body::Activity,
        rest::{Rest, RestPose},
        sleeping_islands::IslandId,
        trajectory::Trajectory,
        world::PhysicsWorld,
    },
    forces::{prepare::BodyPreparer, prepared_bodies::PreparedBodies},
    math::motion::velocity::ParentVelocity,
};

/// The work that is waiting for [`DynamicsContext::wake_disturbed`].
#[derive(Resource, Default)]
pub(crate) struct Disturbances {
    /// The bodies and parts that have changed, so that the sleeping islands which name them must be checked.
    pub changed: Vec<Entity>,
    /// The entities that are to lose any `Sleeping`, and be prepared or else placed as static.
    pub to_prepare: Vec<Entity>,
}

/// All of the persistent world, with what it takes to read a body into it.
#[derive(SystemParam)]
pub(crate) struct DynamicsContext<'w, 's> {
    pub world: ResMut<'w, PhysicsWorld>,
    pub contacts: ResMut<'w, Contacts>,
    pub disturbances: ResMut<'w, Disturbances>,
    pub prepared_bodies: ResMut<'w, PreparedBodies>,
    pub preparer: BodyPreparer<'w, 's>,
    pub parent_velocities: Local<'s, Inherited<ParentVelocity>>,
    pub commands: Commands<'w, 's>,
    sleepers: Query<'w, 's, (), (With<Sleeping>, Without<Waking>)>,
}

impl DynamicsContext<'_, '_> {
    /// Call it first in each system: its caches are the system's own, and a tick old.
    pub fn clear_caches(&mut self) {
        self.preparer.reader.clear_pose_cache();
        self.parent_velocities.clear();
    }

    pub fn has_sleeping(&self, entity: Entity) -> bool {
        self.sleepers.contains(entity)
    }

    pub fn dt(&self) -> f64 {
        self.preparer.time.delta_secs().into()
    }

    /// As [`prepare_for_contacts`](Self::prepare_for_contacts) on each of `ids`, with the reading shared among threads.
    pub fn prepare_all_for_contacts(&mut self, ids: &[BodyId]) {
        self.prepared_bodies
            .prepare_all(ids.iter().map(|&id| self.world.body(id).entity), &mut self.preparer);
        let index_of =
            |&id: &BodyId| Some((id, self.prepared_bodies.index_of(self.world.body(id).entity)?));
        self.place_all(Vec::from_iter(ids.iter().filter_map(index_of)));
    }

    /// The same for bodies that have been read, each with its index in `PreparedBodies`.
    pub fn place_all(&mut self, bodies: Vec<(BodyId, usize)>) {
        let dt = self.dt();
        for id in self.world.place_free_roots(bodies.into_iter(), &self.prepared_bodies, dt) {
            self.prepare_for_contacts(id);
        }
    }

    /// Reads a body, and returns its index in `PreparedBodies`. `None` if that has been done in this tick.
    fn mark_prepared(&mut self, id: BodyId) -> Option<usize> {
        if self.world.body(id).prepared_index.is_some() {
            return None;
        }
        self.world.prepared.push(id);
        let body = self.world.body_mut(id);
        let index = self.prepared_bodies.prepare(body.entity, &mut self.preparer);
        Some(*body.prepared_index.insert(index))
    }

    /// Prepares an awake body, once a tick, and places its proxies by its true trajectory.
    pub fn prepare_for_contacts(&mut self, id: BodyId) {
        let Some(index) = self.mark_prepared(id) else { return };
        let (entity, dt) = (self.world.body(id).entity, self.dt());
        let Ok(prepared) = &self.prepared_bodies.list[index].prepared else {
            return self.place_static(id);
        };
        let (state, reader) = (&prepared.state, &mut self.preparer.reader);
        let parent_velocity =
            self.parent_velocities.velocity_of_ancestors(entity, state.rigid.position, reader);
        let trajectory = Trajectory::new(prepared, parent_velocity, dt);
        if !trajectory.is_in_range(dt) {
            return self.place_static(id);
        }
        let is_mounted = state.anchor.is_some();
        let is_kinematic = state.body_type == BodyType::Kinematic;
        match (is_kinematic, trajectory.is_motionless()) {
            (true, true) => {
                let rest = rest_at(&trajectory, motion_fingerprint(prepared));
                self.place_resting(id, Activity::Stopped, is_mounted, Some(trajectory));
                return self.set_rest(id, Some(rest));
            }
            (true, false) => self.place_moving(id, Activity::Kinematic, is_mounted, trajectory),
            (false, _) => self.place_moving(id, Activity::Dynamic, is_mounted, trajectory),
        }
        self.set_rest(id, None);
    }

    /// Places a body that nothing moves: one that is static, or is frozen by bad input.
    pub fn place_static(&mut self, id: BodyId) {
        let trajectory = self.stored_pose(id);
        self.place_resting(id, Activity::Static, false, trajectory);
        self.set_rest(id, Some(trajectory.map_or_else(default, |at| rest_at(&at, 0))));
    }

    /// Places a sleeper as its components stand.
    pub fn place_sleeper(&mut self, id: BodyId) {
        let prepared = self.preparer.prepare(self.world.body(id).entity).ok();
        let is_mounted = prepared.is_some_and(|it| it.state.anchor.is_some());
        let trajectory = self.stored_pose(id);
        self.place_resting(id, Activity::Sleeping, is_mounted, trajectory);
        self.world.measure(id, DVec3::ZERO);
        let body = self.world.body(id);
        let parts = body.extent.fingerprint ^ body.joints.fingerprint;
        let rest = prepared
            .zip(trajectory)
            .map(|(prepared, at)| rest_at(&at, motion_fingerprint(&prepared) ^ parts));
        self.set_rest(id, rest);
    }

    /// `None` if the body has no usable pose, or is too far out to collide.
    fn stored_pose(&mut self, id: BodyId) -> Option<Trajectory> {
        let pose = self.preparer.reader.pose(self.world.body(id).entity)?;
        Some(Trajectory::at_rest(pose.affine.translation, pose.rotation))
            .filter(|it| it.is_in_range(0.0))
    }

    /// It does nothing if the body already rests there in the same way.
    fn place_resting(
        &mut self,
        id: BodyId,
        activity: Activity,
        is_mounted: bool,
        at: Option<Trajectory>,
    ) {
        let body = self.world.body_mut(id);
        let is_there =
            body.is_placed_at_rest && at.is_some_and(|at| at.has_pose_of(&body.trajectory));
        if !(is_there && (body.activity, body.is_mounted) == (activity, is_mounted)) {
            let entity = body.entity;
            body.is_mounted = is_mounted;
            self.wake_sensor_overlaps(entity);
            self.world.place_resting(id, activity, at);
        }
    }

    fn place_moving(
        &mut self,
        id: BodyId,
        activity: Activity,
        is_mounted: bool,
        trajectory: Trajectory,
    ) {
        let (dt, body) = (self.dt(), self.world.body_mut(id));
        body.is_mounted = is_mounted;
        if !body.activity.is_moving() {
            let entity = body.entity;
            self.wake_sensor_overlaps(entity);
        }
        self.world.place_moving(id, activity, trajectory, dt);
    }

    /// Has the narrow phase look again at the overlaps of a body or a part with sensors. That wakes no body.
    pub fn wake_sensor_overlaps(&mut self, entity: Entity) {
        let asleep = &self.contacts.asleep;
        let is_overlap = |&id: &IslandId| asleep.get(id).is_some_and(|it| it.is_sensor_overlap());
        for island in Vec::from_iter(asleep.naming(entity).filter(is_overlap)) {
            self.wake(island);
        }
    }

    fn set_rest(&mut self, id: BodyId, rest: Option<Rest>) {
        let body = self.world.body_mut(id);
        if core::mem::replace(&mut body.rest, rest) != rest {
            self.disturbances.changed.push(body.entity);
        }
    }

    /// Ends the sleep of the island that a body is in, if any.
    pub fn wake_island(&mut self, id: BodyId) {
        if let Some(island) = self.contacts.asleep.home_of(self.world.body(id).entity) {
            self.wake(island);
        }
    }

    /// Its bodies are prepared by the next [`wake_disturbed`](Self::wake_disturbed).
    pub fn wake(&mut self, island: IslandId) {
        let Some(island) = self.contacts.asleep.remove(island) else { return };
        self.contacts.loose.extend(island.manifolds);
        self.disturbances.to_prepare.extend(island.sleepers.iter().map(|&(body, _)| body));
    }

    /// Wakes each island that is not as it fell asleep, and prepares all that is waking.
    pub fn wake_disturbed(&mut self) {
        // A kinematic or a mended body changes as it is prepared, so this may take turns.
        while !(self.disturbances.to_prepare.is_empty() && self.disturbances.changed.is_empty()) {
            let mut to_prepare = take(&mut self.disturbances.to_prepare);
            // The order of the commands becomes that of the rows in a game's queries.
            to_prepare.sort_unstable();
            for entity in to_prepare {
                self.prepare_awake(entity);
            }
            self.check_islands();
        }
    }

    fn prepare_awake(&mut self, entity: Entity) {
        if self.has_sleeping(entity) {
            wake(&mut self.commands.entity(entity));
        }
        let components = self.preparer.reader.bodies.get(entity);
        let can_move = components.is_ok_and(|body| body.body_type() != BodyType::Static);
        match (self.world.id(entity), can_move) {
            (Some(id), true) => self.prepare_for_contacts(id),
            (Some(id), false) => self.place_static(id),
            (None, true) => _ = self.prepared_bodies.prepare(entity, &mut self.preparer),
            (None, false) => {}
        }
    }

    fn check_islands(&mut self) {
        let (changed, asleep) = (take(&mut self.disturbances.changed), &mut self.contacts.asleep);
        let mut suspects = Vec::from_iter(changed.iter().flat_map(|&entity| asleep.naming(entity)));
        suspects.sort_unstable();
        suspects.dedup();
        if suspects.is_empty() {
            return;
        }
        for &id in &suspects {
            if asleep.get(id).is_some_and(|island| island.is_unsigned)
                && let Some(island) = asleep.get_mut(id)
            {
                sign(island, &self.world);
            }
        }
        follow_origin_shift(asleep, &self.world);
        suspects.retain(|&id| asleep.get(id).is_some_and(|it| !is_undisturbed(it, &self.world)));
        suspects.into_iter().for_each(|island| self.wake(island));
    }
}

fn rest_at(at: &Trajectory, fingerprint: u64) -> Rest {
    Rest { pose: RestPose { origin: at.origin, rotation: at.rotation }, fingerprint }
}
