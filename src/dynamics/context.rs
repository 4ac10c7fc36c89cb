//! Bringing one body's proxies, fingerprint and sleep up to date.
//!
//! A body *rests* (it is static, a kinematic body with no velocity, or asleep), is in *free flight* (it is
//! awake, and only the SIMD step reads it) or is *prepared* (it has been read into `f64` for this tick, and
//! may get contacts).
//!
//! A sleeper is disturbed by a change of value, never just by a write. So a game that sets the same force
//! on each frame lets its bodies sleep, and a rollback, which writes everything, wakes none. To tell, each
//! body has a *fingerprint*, a hash of its values, and each sleeping record has a *signature*, the sum of the
//! fingerprints that its two bodies fell asleep with. So an impulse wakes a sleeper like this:
//!
//! 1. The queued impulse counts as an edit, and the sleeper is placed again.
//! 2. That prepares it, impulse included, so it gets a new fingerprint.
//! 3. Its records' signatures no longer hold, and its island wakes.

use bevy::{ecs::system::SystemParam, math::DVec3, prelude::*};

use super::{
    bodies::{Bodies, BodyFingerprint, SleepingIslandId},
    islands::Islands,
    origin_shift::follow_origin_shift,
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
        body_proxy::{Activity, BodyProxy},
        record::ManifoldRecord,
        trajectory::Trajectory,
        world::CollisionWorld,
    },
    forces::{
        prepare::{BodyPreparer, PreparedBody},
        prepared_bodies::PreparedBodies,
    },
    math::{fingerprint::fingerprint, motion::velocity::ParentVelocity, parallel::par_map},
};

/// Enough bodies to be worth a thread.
const BODIES_PER_JOB: usize = 256;

/// The work that is waiting for [`DynamicsContext::wake_disturbed`].
#[derive(Resource, Default)]
pub(crate) struct Disturbances {
    /// The bodies whose fingerprints have changed, so that their sleeping records must be checked.
    pub changed: Vec<Entity>,
    /// The entities that are to lose any `Sleeping`, and be prepared or else placed as static.
    pub to_prepare: Vec<Entity>,
}

/// All of the persistent world, with what it takes to read a body into it.
#[derive(SystemParam)]
pub(crate) struct DynamicsContext<'w, 's> {
    pub bodies: ResMut<'w, Bodies>,
    pub world: ResMut<'w, CollisionWorld>,
    pub islands: ResMut<'w, Islands>,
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
            .prepare_all(ids.iter().map(|&id| self.bodies[id].entity), &mut self.preparer);
        let (bodies, prepared_bodies, dt) = (&*self.bodies, &*self.prepared_bodies, self.dt());
        let parents = self.preparer.reader.parents;
        let of_free_root = |&id: &BodyId| {
            let entity = bodies[id].entity;
            let prepared = prepared_bodies.get(entity)?.prepared.as_ref().ok()?;
            let is_free_root = prepared.state.is_free && !parents.contains(entity);
            is_free_root
                .then(|| Trajectory::new(prepared, default(), dt))
                .filter(|it| it.is_in_range(dt))
        };
        let trajectories =
            par_map(ids.chunks(BODIES_PER_JOB), |ids| Vec::from_iter(ids.iter().map(of_free_root)));
        for (&id, trajectory) in ids.iter().zip(trajectories.iter().flatten()) {
            match trajectory {
                &Some(trajectory) if self.mark_prepared(id).is_some() => {
                    self.place_moving(id, Activity::Dynamic, false, trajectory);
                    self.set_fingerprint(id, None);
                }
                _ => self.prepare_for_contacts(id),
            }
        }
    }

    /// Reads a body, and returns its index in `PreparedBodies`. `None` if that has been done in this tick.
    fn mark_prepared(&mut self, id: BodyId) -> Option<usize> {
        if self.bodies[id].prepared_index.is_some() {
            return None;
        }
        self.bodies.prepared.push(id);
        let index = self.prepared_bodies.prepare(self.bodies[id].entity, &mut self.preparer);
        Some(*self.bodies[id].prepared_index.insert(index))
    }

    /// Prepares an awake body, once a tick, and places its proxies by its true trajectory.
    pub fn prepare_for_contacts(&mut self, id: BodyId) {
        let Some(index) = self.mark_prepared(id) else { return };
        let (entity, dt) = (self.bodies[id].entity, self.dt());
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
        let fingerprint = is_kinematic
            .then(|| motion_fingerprint(prepared, self.world.body(id), trajectory.origin));
        match (is_kinematic, trajectory.is_motionless()) {
            (true, true) => self.place_resting(id, Activity::Stopped, is_mounted, Some(trajectory)),
            (true, false) => self.place_moving(id, Activity::Kinematic, is_mounted, trajectory),
            (false, _) => self.place_moving(id, Activity::Dynamic, is_mounted, trajectory),
        }
        self.set_fingerprint(id, fingerprint);
    }

    /// Places a body that nothing moves: one that is static, or is frozen by bad input.
    pub fn place_static(&mut self, id: BodyId) {
        let trajectory = self.stored_pose(id);
        let colliders = self.world.body(id).colliders.fingerprint;
        self.place_resting(id, Activity::Static, false, trajectory);
        let fingerprint = trajectory.map(|it| BodyFingerprint {
            origin: it.origin,
            hash: fingerprint(it.rotation.to_array()) ^ colliders,
        });
        self.set_fingerprint(id, Some(fingerprint.unwrap_or_default()));
    }

    /// Places a sleeper as its components stand.
    pub fn place_sleeper(&mut self, id: BodyId) {
        let prepared = self.preparer.prepare(self.bodies[id].entity).ok();
        let is_mounted = prepared.is_some_and(|it| it.state.anchor.is_some());
        let trajectory = self.stored_pose(id);
        let fingerprint = prepared
            .zip(trajectory)
            .map(|(prepared, at)| motion_fingerprint(&prepared, self.world.body(id), at.origin));
        self.place_resting(id, Activity::Sleeping, is_mounted, trajectory);
        self.set_fingerprint(id, fingerprint);
    }

    /// `None` if the body has no usable pose, or is too far out to collide.
    fn stored_pose(&mut self, id: BodyId) -> Option<Trajectory> {
        let pose = self.preparer.reader.pose(self.bodies[id].entity)?;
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
        let (body, place) = (self.world.body(id), Some(at.as_ref().map_or(0, pose_fingerprint)));
        if (body.activity, body.is_mounted, self.bodies[id].placed_at)
            != (activity, is_mounted, place)
        {
            self.bodies[id].placed_at = place;
            self.wake_sensor_records(id);
            self.world.place(id, activity, is_mounted, at, 0.0);
        }
    }

    fn place_moving(
        &mut self,
        id: BodyId,
        activity: Activity,
        is_mounted: bool,
        trajectory: Trajectory,
    ) {
        if !self.world.body(id).activity.is_moving() {
            self.bodies[id].placed_at = None;
            self.wake_sensor_records(id);
        }
        let dt = self.dt();
        self.world.place(id, activity, is_mounted, Some(trajectory), dt);
    }

    /// Has the narrow phase look again at the body's overlaps with sensors. That wakes no body.
    pub fn wake_sensor_records(&mut self, id: BodyId) {
        self.contacts.wake(self.bodies[id].entity, |record| record.is_sensor);
    }

    fn set_fingerprint(&mut self, id: BodyId, fingerprint: Option<BodyFingerprint>) {
        let body = &mut self.bodies[id];
        if core::mem::replace(&mut body.fingerprint, fingerprint) != fingerprint {
            self.disturbances.changed.push(body.entity);
        }
    }

    /// Ends the sleep of the island that a body is in, if any. Its bodies are prepared by the next
    /// [`wake_disturbed`](Self::wake_disturbed).
    pub fn wake_island(&mut self, id: BodyId) {
        let Some(SleepingIslandId(island)) = self.bodies[id].sleeping_island else { return };
        for member in self.islands.sleeping.remove(island) {
            let body = &mut self.bodies[member];
            body.sleeping_island = None;
            self.contacts.wake(body.entity, |_| true);
            self.disturbances.to_prepare.push(body.entity);
        }
    }

    /// Makes `members` a sleeping island.
    pub fn add_sleeping_island(&mut self, members: Vec<BodyId>) {
        let island = SleepingIslandId(self.islands.sleeping.vacant_key());
        for &member in &members {
            self.bodies[member].sleeping_island = Some(island);
        }
        self.islands.sleeping.insert(members);
    }

    /// Wakes each island whose signatures no longer hold, and prepares all that is waking.
    pub fn wake_disturbed(&mut self) {
        // A kinematic or a mended body gets a new fingerprint as it is prepared, so this may take turns.
        while !(self.disturbances.to_prepare.is_empty() && self.disturbances.changed.is_empty()) {
            let mut to_prepare = core::mem::take(&mut self.disturbances.to_prepare);
            // The order of the commands becomes that of the rows in a game's queries.
            to_prepare.sort_unstable();
            for entity in to_prepare {
                self.prepare_awake(entity);
            }
            if !self.disturbances.changed.is_empty() {
                follow_origin_shift(&mut self.contacts, &self.bodies);
            }
            for entity in core::mem::take(&mut self.disturbances.changed) {
                self.check_signatures(entity);
            }
        }
    }

    fn prepare_awake(&mut self, entity: Entity) {
        if self.has_sleeping(entity) {
            wake(&mut self.commands.entity(entity));
        }
        let components = self.preparer.reader.bodies.get(entity);
        let can_move = components.is_ok_and(|body| body.body_type() != BodyType::Static);
        match (self.bodies.id(entity), can_move) {
            (Some(id), true) => self.prepare_for_contacts(id),
            (Some(id), false) => self.place_static(id),
            (None, true) => _ = self.prepared_bodies.prepare(entity, &mut self.preparer),
            (None, false) => {}
        }
    }

    fn check_signatures(&mut self, entity: Entity) {
        let has_its_parts = |record: &ManifoldRecord| {
            let has_part = |side: usize| {
                let body = self.bodies.id(record.bodies[side]).map(|id| self.world.body(id));
                body.is_some_and(|body| body.rank_of(record.key.parts[side]).is_some())
            };
            record.is_only_for_sleep() || has_part(0) && has_part(1)
        };
        let is_broken = |record: &ManifoldRecord| {
            let signature = self.bodies.signature(record.bodies);
            let holds = signature.is_some()
                && signature == record.signature.map(|it| (it, record.origins))
                && has_its_parts(record);
            !record.is_sensor && !holds
        };
        let broken = self.contacts.asleep_of(entity).filter(|record| is_broken(record));
        let disturbed: Vec<_> = broken.flat_map(|record| record.bodies).collect();
        if disturbed.is_empty() {
            return;
        }
        self.contacts.wake(entity, is_broken);
        for body in disturbed {
            if let Some(id) = self.bodies.id(body) {
                self.wake_island(id);
            }
        }
    }
}

fn pose_fingerprint(body: &Trajectory) -> u64 {
    fingerprint(body.origin.to_array().into_iter().chain(body.rotation.to_array()))
}

/// Of a body's state, its colliders, its mount, its joints and all that acts on it.
fn motion_fingerprint(
    prepared: &PreparedBody,
    proxy: &BodyProxy,
    origin: DVec3,
) -> BodyFingerprint {
    let (state, rigid) = (&prepared.state, &prepared.state.rigid);
    let (acceleration, torque) = rigid.acceleration_and_torque(&prepared.forces);
    let recoil = rigid.position - state.start_position;
    let motion = [
        state.center,
        recoil,
        rigid.velocity,
        rigid.spin.momentum,
        rigid.inverse_mass,
        acceleration,
        torque,
        state.inverse_inertia().diagonal(),
    ];
    let mount = state.anchor.map(|anchor| [anchor.point.as_dvec3(), anchor.axis.as_dvec3()]);
    let vectors = motion.into_iter().chain(mount.into_iter().flatten());
    let drive = state.drive.map(|drive| drive.values());
    let values = rigid
        .spin
        .rotation
        .to_array()
        .into_iter()
        .chain(vectors.flat_map(|it| it.to_array()))
        .chain(drive.into_iter().flatten());
    let hash = fingerprint(values) ^ proxy.colliders.fingerprint ^ proxy.joints.fingerprint;
    BodyFingerprint { origin, hash }
}
