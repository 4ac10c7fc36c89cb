//! Before a tick: standing each character up, crouching it, and finding its footing.

use bevy::{math::DVec3, prelude::*};

use super::{
    air::fly,
    components::{CharacterController, Crouching, DropThrough, Grounded, Jump},
    input::{Adjustment, Character, CharacterItem, Motion, MotionReader, for_each_character},
    stance::{Stance, Stances, crouched_share, solid_bounds},
    upright::{Weight, stood_up},
    walker::Walker,
};
use crate::{
    body::{
        LinearVelocity, SpinStamp, blocker::Frozen, dormant::Dormant, edits::Edits,
        late::LateEntityCommands, waking::wake,
    },
    collision::{
        Contacts,
        airtime::Airtime,
        footing::{Foothold, Footing},
        world::PhysicsWorld,
    },
    math::{
        geometry::{pose::Pose, tensor::rotation_from_vector},
        sort::CompactSort,
    },
    shape::tolerances::LINEAR_SLOP,
};

/// What one character is to do in this tick.
struct Plan {
    entity: Entity,
    parent: Pose,
    adjustment: Adjustment,
    stance: Stance,
    footing: Footing,
    /// If it is asleep, what it stands on.
    grounded: Option<Grounded>,
    /// Whether it is asleep, and has been asked to do something.
    wakes: bool,
    airtime: Airtime,
}

/// Each character that was adjusted for this tick, as it was before that.
#[derive(Resource, Default)]
pub(crate) struct Unadjusted(Vec<(Entity, Transform, LinearVelocity, SpinStamp)>);

pub(crate) fn plan_strides(
    mut access: ParamSet<(
        (Query<Character, Without<Dormant>>, MotionReader),
        Query<(
            (&mut Transform, &mut SpinStamp),
            &mut LinearVelocity,
            &mut Stances,
            Option<&mut Grounded>,
            Has<Crouching>,
        )>,
        ResMut<Contacts>,
    )>,
    orders: Query<
        Entity,
        (Or<(With<Jump>, With<DropThrough>)>, With<CharacterController>, Without<Dormant>),
    >,
    mut world: ResMut<PhysicsWorld>,
    mut edits: ResMut<Edits>,
    mut unadjusted: ResMut<Unadjusted>,
    mut commands: Commands,
) {
    let (characters, mut reader) = access.p0();
    reader.clear_caches();
    let moving = characters.iter().filter_map(|it| Some((reader.read(it.entity)?, it)));
    let (moving, scene) = (Vec::from_iter(moving), &*world);
    let mut plans = for_each_character(&moving, |(motion, it)| {
        let (weight, last) =
            (Weight::of(it, motion, scene, &reader), reader.contacts.airtimes.get(&it.entity));
        plan(it, *motion, weight, last.copied(), scene, reader.dt())
    });
    // The order of the commands becomes that of the rows in a game's queries.
    plans.compact_sort_by_key(|plan| plan.entity);

    let mut contacts = access.p2();
    contacts.airtimes.clear();
    contacts.airtimes.extend(plans.iter().map(|plan| (plan.entity, plan.airtime)));
    // A character that cannot act now, being kinematic or frozen, must not do so later.
    for entity in &orders {
        let airtime = contacts.airtimes.get(&entity).copied().unwrap_or_default();
        if airtime.jump_wait == 0.0 {
            commands.entity(entity).try_remove::<Jump>();
        }
        if airtime.dropped == 0.0 {
            commands.entity(entity).remove_late::<DropThrough>();
        }
    }

    world.footings.0.clear();
    unadjusted.0.clear();
    let mut bodies = access.p1();
    for Plan { entity, parent, adjustment, stance, footing, grounded, wakes, .. } in plans {
        let Ok((transform, velocity, mut stances, old_grounded, is_crouching)) =
            bodies.get_mut(entity)
        else {
            continue;
        };
        if adjustment != default() {
            unadjusted.0.push((entity, *transform.0, *velocity, *transform.1));
        }
        adjustment.apply(&parent, transform, velocity);
        world.footings.0.insert(entity, footing);
        if let Some((mut old, new)) = old_grounded.zip(grounded) {
            old.set_if_neq(new);
        }
        let crouches = stance.crouch.is_some();
        if stances.take(stance, entity, &mut world) || wakes {
            edits.motion.insert(entity);
        }
        let mut commands = commands.entity(entity);
        match (crouches, is_crouching) {
            (true, false) => commands.insert_late(Crouching),
            (false, true) => commands.remove_late::<Crouching>(),
            _ => {}
        }
        if wakes {
            wake(&mut commands);
        }
    }
}

/// A body that could not be stepped is left as it was, but an overflow is only found out after its adjustment.
pub(crate) fn restore_frozen_characters(
    unadjusted: Res<Unadjusted>,
    mut frozen: Query<(&mut Transform, &mut LinearVelocity, &mut SpinStamp), With<Frozen>>,
) {
    for &(entity, old_transform, old_velocity, old_stamp) in &unadjusted.0 {
        if let Ok((mut transform, mut velocity, mut stamp)) = frozen.get_mut(entity) {
            (*transform, *velocity) = (old_transform, old_velocity);
            (stamp.translation, stamp.remainder) = (old_stamp.translation, old_stamp.remainder);
        }
    }
}

fn plan(
    character: &CharacterItem,
    mut motion: Motion,
    weight: Weight,
    last: Option<Airtime>,
    scene: &PhysicsWorld,
    dt: f64,
) -> Option<Plan> {
    let mut adjustment = Adjustment {
        rotation: stood_up(motion.rotation, weight.up, character.is_planar),
        ..default()
    };
    motion.rotation = adjustment.rotation.unwrap_or(motion.rotation);
    let stance = choose_stance(character, motion, weight, scene);
    let walker = Walker::new(character, &stance.pieces, motion, weight, scene)?;

    let grounded = character
        .grounded
        .filter(|_| character.is_sleeping)
        .map(|it| it.moved_to(motion.origin.as_vec3()));
    let is_idle = walker.walk == DVec3::ZERO
        && character.jump.is_none()
        && !character.is_dropping
        && adjustment.rotation.is_none()
        && !(character.is_sleeping && is_outdated(grounded, character, &walker, dt));
    let mut airtime = last.unwrap_or_default();
    let foothold = if character.is_sleeping && is_idle {
        grounded.and_then(|grounded| resting_foothold(grounded, &walker, scene))
    } else {
        find_foothold(character, &walker, dt, &mut adjustment, &mut airtime)
    };
    let reach = reach(&walker, character, foothold.as_ref(), dt);
    let (grip, min_ground_cosine) = (character.controller.grip.into(), walker.min_ground_cosine);
    Some(Plan {
        entity: character.entity,
        parent: motion.parent,
        adjustment,
        footing: Footing {
            up: weight.up,
            min_ground_cosine,
            grip,
            walk: walker.walk,
            foothold,
            reach,
            is_dropping: character.is_dropping,
        },
        stance,
        grounded,
        airtime,
        wakes: character.is_sleeping && !is_idle,
    })
}

/// The most speed that its feet give it in a tick of `dt`. Their grip goes with the push of the ground, which also changes its
/// upward speed by `lift` in a landing or a jump.
fn most_gain(character: &CharacterItem, walker: &Walker, lift: f64, dt: f64) -> f64 {
    f64::from(character.controller.grip) * (walker.weight.acceleration * dt + lift)
}

/// How far its feet may take it off its course in a tick of `dt`.
fn reach(walker: &Walker, character: &CharacterItem, foothold: Option<&Foothold>, dt: f64) -> f64 {
    let (up, velocity) = (walker.weight.up, walker.motion.velocity - walker.weight.frame_velocity);
    let jump = foothold.map_or(0.0, |foothold| foothold.jump_speed);
    let most = most_gain(character, walker, jump + (-velocity.dot(up)).max(0.0), dt);
    let gain = walker.walk.distance(velocity.reject_from_normalized(up)).min(most);
    let margin =
        if foothold.is_some_and(|it| it.is_ahead) { walker.most_look_ahead() } else { 0.0 };
    (gain + jump) * dt + margin
}

/// It crouches if it wants to, or if it has been and there is no room to stand.
fn choose_stance(
    character: &CharacterItem,
    motion: Motion,
    weight: Weight,
    scene: &PhysicsWorld,
) -> Stance {
    let standing = character.stances.stance(None);
    if character.wants_to_crouch || character.is_crouching {
        let crouched = character.stances.stance(Some(crouched_share(character.controller)));
        let is_under_something = || {
            let growth =
                solid_bounds(&standing.pieces).max.y - solid_bounds(&crouched.pieces).max.y;
            let walker = Walker::new(character, &crouched.pieces, motion, weight, scene);
            // From a little lower, in case its head is pressed against the ceiling.
            walker.is_some_and(|it| {
                it.cast(weight.up * -it.skin(), weight.up, growth + it.skin() / 2.0).is_some()
            })
        };
        if character.wants_to_crouch || is_under_something() {
            return crouched;
        }
    }
    standing
}

/// Whether a sleeper's `grounded` is wrong, as when it has been given its controller or a gentler slope while asleep.
fn is_outdated(
    grounded: Option<Grounded>,
    character: &CharacterItem,
    walker: &Walker,
    dt: f64,
) -> bool {
    let has_foothold =
        || find_foothold(character, walker, dt, &mut default(), &mut default()).is_some();
    match grounded {
        Some(grounded) => !walker.is_walkable(grounded.normal.as_dvec3()) && !has_foothold(),
        None => has_foothold(),
    }
}

/// Where a sleeper last stood, for the tick in which something wakes it.
fn resting_foothold(grounded: Grounded, walker: &Walker, scene: &PhysicsWorld) -> Option<Foothold> {
    let (place, point) = (
        scene.placed_piece(scene.find(grounded.body, grounded.part, grounded.piece)?).place,
        walker.motion.origin
            + grounded.offset.unwrap_or(grounded.point - grounded.origin).as_dvec3(),
    );
    Some(Foothold {
        foot: walker.foot,
        ground: (grounded.part, grounded.piece),
        point: place.rotation.conjugate() * (point - place.origin),
        height: walker.weight.up.dot(walker.motion.origin - point),
        is_on_edge: true,
        headroom: f64::INFINITY,
        is_ahead: false,
        jump_speed: 0.0,
        leaning_velocity: DVec3::ZERO,
    })
}

/// Also finds how the character has to be moved to stand there, or steered if it is in the air.
fn find_foothold(
    character: &CharacterItem,
    walker: &Walker,
    dt: f64,
    adjustment: &mut Adjustment,
    airtime: &mut Airtime,
) -> Option<Foothold> {
    let (up, support) =
        (walker.weight.up, walker.support(walker.usual_depth(character.grounded.is_some())));
    let steep = support.err().flatten();
    let Some((support, held)) = support
        .ok()
        .and_then(|ground| Some((ground, walker.hold_on(&ground, character.grounded)?)))
    else {
        adjustment.velocity = fly(character, walker, steep, airtime, dt);
        return None;
    };
    adjustment.velocity = held;
    let yaw = support.found.placed.place.angular_velocity.dot(up) * dt;
    if yaw != 0.0 && support.found.placed.place.mass > walker.motion.mass && !character.is_planar {
        adjustment.rotation = Some(rotation_from_vector(up * yaw) * walker.motion.rotation);
    }

    let velocity =
        (walker.motion.velocity - walker.velocity_of(&support) - walker.leaning_velocity(&support))
            .reject_from_normalized(up);
    let jump = character.jump.map_or(0.0, |jump| jump.0.into());
    let landing = (walker.velocity_of(&support) - walker.motion.velocity).dot(up).max(0.0);
    let gain =
        (walker.walk - velocity).clamp_length_max(most_gain(character, walker, jump + landing, dt));
    let travel =
        if gain.dot(velocity) < 0.0 { velocity + gain / 2.0 } else { velocity + gain } * dt;
    let is_moving = walker.walk != DVec3::ZERO || travel.length() > LINEAR_SLOP * walker.skin();
    let ahead = is_moving.then(|| walker.look_ahead(&support, travel)).flatten();
    let higher = ahead.and_then(|ahead| walker.step_up(&support, travel + ahead));

    let ground = higher.unwrap_or(support);
    adjustment.shift = up * walker.settling(&ground);
    let (placed, point) = (ground.found.placed, ground.found.point);
    let headroom = walker.headroom(adjustment.shift, walker.highest_step(travel.length()));
    *airtime = Airtime {
        ground_velocity: walker.velocity_of(&support).as_vec3(),
        grace: if jump > 0.0 { 0.0 } else { character.controller.jump_grace },
        ..default()
    };
    Some(Foothold {
        foot: walker.foot,
        ground: (placed.piece.entity, placed.piece.index),
        point: placed.place.rotation.conjugate() * (point - placed.place.origin),
        height: up.dot(walker.motion.origin + adjustment.shift - point)
            - (ground.drop + up.dot(adjustment.shift)).clamp(-LINEAR_SLOP * walker.size, 0.0),
        is_on_edge: ground.is_on_edge || support.is_on_edge,
        headroom: if ground.is_wedged { 0.0 } else { headroom.max(0.0) },
        is_ahead: higher.is_some(),
        leaning_velocity: walker.leaning_velocity(&support),
        jump_speed: if headroom > 2.0 * walker.skin() { jump } else { 0.0 },
    })
}
