//! Reading a character from its components.

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    math::{DQuat, DVec3},
    prelude::*,
};

use super::{
    components::{
        CharacterController, Crouch, Crouching, DropThrough, Grounded, Jump, WalkVelocity,
    },
    stance::Stances,
};
use crate::{
    body::{
        Fault, Input, InverseInertiaLocal, Kinematic, LinearVelocity, Sleeping, SpinStamp, Static,
        blocker::{Blocker, ColliderBlocked, Frozen},
        edits::Edits,
        fault::{finite, non_negative},
        inherited::Inherited,
        jointed::Jointed,
        state::BodyType,
    },
    collision::{Contacts, colliders::Colliders},
    forces::{attractors::Attractors, prepare::BodyPreparer},
    mass::ComputedMass,
    math::{
        geometry::pose::Pose,
        motion::{translation::split_velocity, velocity::ParentVelocity},
        parallel::par_map,
    },
    mounts::{Hinge, Pivot, Planar},
    shape::tolerances::{MAX_DISTANCE, MAX_LENGTH},
};

/// No slope of more radians is ground, since it would rise too far in a stride.
const MAX_SLOPE: f64 = 1.5;

/// Enough characters to be worth a thread.
const CHARACTERS_PER_JOB: usize = 8;

#[derive(QueryData)]
pub(crate) struct Character {
    pub entity: Entity,
    pub controller: &'static CharacterController,
    pub walk: Option<&'static WalkVelocity>,
    pub jump: Option<&'static Jump>,
    pub grounded: Option<&'static Grounded>,
    _colliders: &'static Colliders,
    pub stances: &'static Stances,
    pub joints: Option<&'static Jointed>,
    pub wants_to_crouch: Has<Crouch>,
    pub is_dropping: Has<DropThrough>,
    pub is_crouching: Has<Crouching>,
    pub is_sleeping: Has<Sleeping>,
    pub is_frozen: Has<Frozen>,
    pub is_planar: Has<Planar>,
}

impl CharacterItem<'_, '_> {
    /// Its wanted velocity, across `up`.
    pub fn walk(&self, up: DVec3) -> DVec3 {
        let wanted = self.walk.map_or(DVec3::ZERO, |walk| walk.as_dvec3());
        if self.is_planar { wanted.with_z(0.0) } else { wanted }.reject_from_normalized(up)
    }

    pub fn min_ground_cosine(&self) -> f64 {
        libm::cos(f64::from(self.controller.max_slope).min(MAX_SLOPE))
    }

    fn check(&self) -> Result<(), Fault> {
        let &CharacterController {
            up,
            max_slope,
            step_height,
            grip,
            air_control,
            air_braking,
            jump_grace,
            crouch_height,
        } = self.controller;
        for value in [
            max_slope,
            step_height.unwrap_or_default(),
            grip,
            air_control,
            air_braking,
            jump_grace,
            crouch_height,
        ] {
            non_negative(value, Input::CharacterController)?;
        }
        finite(up.map_or(Vec3::Y, Vec3::from), Input::CharacterController)?;
        finite(self.walk.map_or(Vec3::ZERO, |walk| walk.0), Input::WalkVelocity)?;
        non_negative(self.jump.map_or(0.0, |jump| jump.0), Input::Jump)
    }
}

/// What `work` gives for each of `characters`, in order, over the compute pool.
pub(super) fn for_each_character<T: Sync, R: Send>(
    characters: &[T],
    work: impl Fn(&T) -> Option<R> + Sync,
) -> Vec<R> {
    let of_job = |job: &[T]| Vec::from_iter(job.iter().filter_map(&work));
    par_map(characters.chunks(CHARACTERS_PER_JOB), of_job).into_iter().flatten().collect()
}

/// Whether `blocked` is for a bad value that only a character has.
pub(super) fn is_characters_fault(blocked: &ColliderBlocked) -> bool {
    let Blocker::Fault(Fault::NotFinite(input) | Fault::Negative(input)) = blocked.0 else {
        return false;
    };
    matches!(input, Input::CharacterController | Input::WalkVelocity | Input::Jump)
}

/// Freezes the characters that have bad input, and frees those that are mended.
pub(crate) fn check_characters(
    characters: Query<(Character, Option<&ColliderBlocked>)>,
    mut edits: ResMut<Edits>,
    mut commands: Commands,
) {
    for (character, blocked) in
        characters.iter().filter(|(_, blocked)| blocked.is_none_or(is_characters_fault))
    {
        let blocker = character.check().err().map(Blocker::Fault);
        if blocker.as_ref() != blocked.map(|blocked| &blocked.0) {
            edits.motion.insert(character.entity);
            match blocker {
                Some(blocker) => {
                    commands.entity(character.entity).try_insert(ColliderBlocked(blocker))
                }
                None => commands.entity(character.entity).try_remove::<ColliderBlocked>(),
            };
        }
    }
}

/// A character's body, in the world.
#[derive(Clone, Copy)]
pub(crate) struct Motion {
    pub origin: DVec3,
    pub rotation: DQuat,
    /// With its queued impulses, and the motion of its parents.
    pub velocity: DVec3,
    pub gravity: DVec3,
    pub mass: f64,
    pub parent: Pose,
}

type IsUnmounted = (With<InverseInertiaLocal>, Without<Static>, Without<Hinge>, Without<Pivot>);

#[derive(SystemParam)]
pub(crate) struct MotionReader<'w, 's> {
    preparer: BodyPreparer<'w, 's>,
    parent_velocities: Local<'s, Inherited<ParentVelocity>>,
    pub contacts: Res<'w, Contacts>,
    attractors: Res<'w, Attractors>,
    free_bodies:
        Query<'w, 's, (Option<&'static ComputedMass>, Has<Kinematic>, Has<Jointed>), IsUnmounted>,
}

impl MotionReader<'_, '_> {
    /// Call it first in each system.
    pub fn clear_caches(&mut self) {
        self.preparer.reader.clear_pose_cache();
        self.parent_velocities.clear();
    }

    pub fn dt(&self) -> f64 {
        self.preparer.time.delta_secs().into()
    }

    /// Whether `body`, or the body that carries it, is in free fall: nothing holds it, and it touches nothing heavier.
    ///
    /// What moves a kinematic body, or what joints hang from, cannot be told. Those count as falling only in an orbit.
    pub fn is_falling(&self, body: Entity) -> bool {
        let (parents, bodies) = (&self.preparer.reader.parents, &self.preparer.reader.bodies);
        let topmost =
            |above: Option<Entity>, entity| Ok(above.or(bodies.contains(entity).then_some(entity)));
        let Ok(Some(root)) = Inherited::default().resolve(body, parents, None, topmost) else {
            return false;
        };
        let Ok((_, is_kinematic, is_jointed)) = self.free_bodies.get(root) else { return false };
        let mass_of = |body| match self.free_bodies.get(body) {
            Ok((Some(mass), false, _)) => mass.mass(),
            _ => f32::INFINITY,
        };
        let is_held_up =
            self.contacts.of(root).any(|it| !it.is_sensor && mass_of(it.bodies[1]) > mass_of(root));
        !is_held_up && (!self.attractors.0.is_empty() || !is_kinematic && !is_jointed)
    }

    /// The owner of the attractor that gives most of the gravity of a `motion`.
    pub fn planet_under(&self, motion: &Motion) -> Option<Entity> {
        let half = motion.gravity.length_squared() / 2.0;
        let mut attractors = self.attractors.0.iter();
        attractors.find(|it| it.field(motion.origin).dot(motion.gravity) > half).map(|it| it.owner)
    }

    /// `None` unless it is dynamic, unmounted and sound.
    pub fn read(&mut self, entity: Entity) -> Option<Motion> {
        let prepared = self.preparer.prepare(entity).ok()?;
        let state = Some(prepared.state).filter(|it| {
            it.body_type == BodyType::Dynamic && it.anchor.is_none() && it.mass > 0.0
        })?;
        let pose = self.preparer.reader.pose(entity)?;
        let carried = self.parent_velocities.velocity_of_ancestors(
            entity,
            state.rigid.position,
            &mut self.preparer.reader,
        );
        Some(Motion {
            origin: pose.affine.translation,
            rotation: pose.rotation,
            velocity: state.rigid.velocity + carried.linear,
            gravity: prepared.forces.gravity,
            mass: state.mass,
            parent: state.parent,
        })
        .filter(|it| {
            it.origin.abs().max_element() < MAX_DISTANCE
                && it.velocity.length() * self.dt() < MAX_LENGTH
        })
    }
}

/// What is to be done to a character's body, in the world.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Adjustment {
    pub shift: DVec3,
    pub rotation: Option<DQuat>,
    pub velocity: DVec3,
}

impl Adjustment {
    pub fn apply(
        self,
        parent: &Pose,
        (mut transform, mut stamp): (Mut<Transform>, Mut<SpinStamp>),
        mut velocity: Mut<LinearVelocity>,
    ) {
        if self.shift != DVec3::ZERO {
            let translation =
                stamp.precise(transform.translation) + parent.local_vector(self.shift);
            stamp.bypass_change_detection().translation = translation;
            transform.translation = translation.as_vec3();
        }
        if let Some(rotation) = self.rotation {
            transform.rotation = parent.local_rotation(rotation).as_quat();
        }
        if self.velocity != DVec3::ZERO {
            (velocity.0, stamp.bypass_change_detection().remainder) =
                split_velocity(stamp.precise_velocity(velocity.0) + self.velocity);
        }
    }
}
