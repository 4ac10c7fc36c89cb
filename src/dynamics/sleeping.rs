//! Putting resting bodies to sleep, and noticing what disturbs them.
//!
//! A disturbance is a change of value, never just a write. So a game that sets the same force on each
//! frame lets its bodies sleep, and a rollback, which writes everything, wakes none.

use bevy::{
    ecs::{archetype::Archetype, entity::EntityHashSet, system::SystemParam},
    math::{DQuat, DVec3},
    prelude::*,
};

use crate::{
    body::{
        AngularMomentum, AngularVelocity, InverseInertiaLocal, LinearVelocity, Sleeping, Static,
        state::BodyType,
    },
    collision::{
        Contacts,
        body_proxy::is_in_range,
        build::{Colliders, fingerprint},
        contacts::Manifold,
        tree::{Parked, StaticTree},
    },
    forces::{
        AngularDamping, Force, GravityScale, LocalForce, LocalTorque, Steering, Torque,
        prepare::{BodyPreparer, PreparedBody},
    },
    mass::ComputedMass,
    mounts::{Hinge, HingeAngle, HingeRate, LockedAxes, Pivot},
};

/// An island sleeps once all of it has been still for this many seconds.
pub(crate) const STILL_SECONDS: f32 = 0.5;

/// A body is still while no point of it moves by more than this share of its size a second.
pub(crate) const STILL_SPEED: f64 = 0.005;

type Written = Or<(
    Or<(
        Changed<Transform>,
        Changed<Colliders>,
        With<ChildOf>,
        With<Steering>,
        Changed<ComputedMass>,
        Changed<InverseInertiaLocal>,
    )>,
    Or<(
        Changed<AngularMomentum>,
        Changed<AngularVelocity>,
        Changed<LinearVelocity>,
        Changed<GravityScale>,
        Changed<AngularDamping>,
    )>,
    Or<(Changed<Force>, Changed<LocalForce>, Changed<Torque>, Changed<LocalTorque>)>,
    Or<(
        Changed<Hinge>,
        Changed<HingeAngle>,
        Changed<HingeRate>,
        Changed<Pivot>,
        Changed<LockedAxes>,
    )>,
)>;

/// Keeps the [`StaticTree`] true to the owners that do not move.
#[derive(SystemParam)]
pub(crate) struct Attendant<'w, 's> {
    pub(crate) owners: Query<
        'w,
        's,
        (
            Entity,
            &'static Colliders,
            &'static mut Parked,
            &'static Archetype,
            Has<Sleeping>,
            Has<Static>,
        ),
    >,
    written: Query<'w, 's, (), Written>,
    pub(crate) lot: ResMut<'w, StaticTree>,
}

impl Attendant<'_, '_> {
    /// Returns the owners, sleepers apart, that have arrived or moved.
    pub(crate) fn update(
        &mut self,
        preparer: &mut BodyPreparer,
        is_moving: impl Fn(Entity) -> bool,
    ) -> Vec<Entity> {
        let mut arrivals = Vec::new();
        for (entity, pieces, mut parked, archetype, is_sleeping, is_static) in &mut self.owners {
            let is_sleeping = is_sleeping && !is_static;
            if !is_static && !is_sleeping && is_moving(entity) {
                self.lot.park(entity, pieces, &mut parked, None);
                (parked.archetype, parked.place) = (None, None);
                continue;
            }
            let known = parked.archetype == Some(archetype.id()) && !self.written.contains(entity);
            if known && !(is_sleeping && (parked.was_pushed || preparer.may_be_pushed(entity))) {
                continue;
            }
            let pose =
                preparer.reader.pose(entity).map(|pose| (pose.affine.translation, pose.rotation));
            let pose = pose.filter(|&(origin, _)| is_in_range(origin));
            let place = pose.map_or(0, |pose| fingerprint(numbers(pose)) ^ pieces.hash);
            if parked.place.replace(place) != Some(place) {
                self.lot.park(entity, pieces, &mut parked, pose);
                arrivals.extend((!is_sleeping).then_some(entity));
            }
            (parked.archetype, parked.was_pushed) =
                (Some(archetype.id()), preparer.may_be_pushed(entity));
            parked.fingerprint = if is_sleeping {
                preparer.prepare(entity).map_or(0, |prepared| of_body(&prepared, pieces))
            } else {
                place
            };
        }
        arrivals
    }
}

fn numbers((position, rotation): (DVec3, DQuat)) -> impl Iterator<Item = f64> {
    position.to_array().into_iter().chain(rotation.to_array())
}

/// A hash of a body's state and of all that acts on it.
pub(crate) fn of_body(
    PreparedBody { state, forces, .. }: &PreparedBody,
    pieces: &Colliders,
) -> u64 {
    let rigid = &state.rigid;
    let (acceleration, torque) = rigid.rates(forces);
    let vectors = [
        rigid.velocity,
        rigid.spin.momentum,
        rigid.inverse_mass,
        acceleration,
        torque,
        state.inverse_inertia().diagonal(),
    ];
    let drive = state.drive.map(|it| {
        [
            it.limits[0],
            it.limits[1],
            it.frequency,
            it.rest,
            it.target.unwrap_or(f64::MAX),
            it.speed,
            it.motor_torque,
            it.friction_torque,
        ]
    });
    let state = numbers((rigid.position, rigid.spin.rotation))
        .chain(vectors.into_iter().flat_map(|vector| vector.to_array()));
    fingerprint(state.chain(drive.into_iter().flatten())) ^ pieces.hash
}

pub(crate) fn signature(
    manifold: &Manifold,
    fingerprint_of: impl FnMut(Entity) -> Option<u64>,
) -> Option<u64> {
    let [first, second] = manifold.bodies.map(fingerprint_of);
    Some(first?.wrapping_add(second?))
}

impl Contacts {
    /// Makes the manifolds of the given `islands` awake ones, and returns their bodies.
    pub(crate) fn wake(&mut self, islands: &EntityHashSet) -> Vec<Entity> {
        let first = self.awake.len();
        self.awake.extend(self.asleep.extract_if(.., |manifold| {
            manifold.island.is_none_or(|island| islands.contains(&island))
        }));
        let mut bodies: Vec<_> =
            self.awake[first..].iter().flat_map(|manifold| manifold.bodies).collect();
        self.awake[first..].iter_mut().for_each(|manifold| manifold.still_seconds = 0.0);
        self.awake.sort_by_key(|manifold| manifold.key);
        bodies.sort_unstable();
        bodies.dedup();
        bodies
    }
}

/// Records what keeps the bodies that have just fallen asleep at rest, now that the step has rounded it.
pub(crate) fn seal_sleepers(
    mut contacts: ResMut<Contacts>,
    owners: Query<(&Colliders, &Parked)>,
    mut preparer: BodyPreparer,
) {
    if contacts.asleep.iter().all(|manifold| manifold.signature.is_some()) {
        return;
    }
    preparer.reader.clear_pose_cache();
    for manifold in contacts.asleep.iter_mut().filter(|manifold| manifold.signature.is_none()) {
        let sealed = signature(manifold, |body| {
            let (pieces, parked) = owners.get(body).ok()?;
            let prepared = preparer
                .prepare(body)
                .ok()
                .filter(|prepared| prepared.state.body_type != BodyType::Static);
            Some(prepared.map_or(parked.fingerprint, |prepared| of_body(&prepared, pieces)))
        });
        manifold.signature = Some(sealed.unwrap_or(0));
    }
}
