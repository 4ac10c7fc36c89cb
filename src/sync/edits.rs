//! Keeping the persistent world true to a game's edits, and to a scene or a snapshot that it loads.

use bevy::{ecs::query::QueryData, prelude::*};

use crate::{
    body::{
        InverseInertiaLocal, Sleeping, SpawnOrder, Static, ancestor::Ancestor, changes::StageTicks,
        dormant::Dormant, edits::Edits, id::BodyId, jointed::Jointed, scan::ChangeScan,
        state::BodyType,
    },
    collision::{Contacts, SleepingDisabled, colliders::Colliders, pair_list::PairList},
    dynamics::context::DynamicsContext,
    forces::{
        Gravity, QueuedPushes, Steering,
        attractors::{Attractor, Attractors},
        part_forces::PartForces,
    },
    mass::watch::with_descendants,
    mounts::{Hinge, Pivot},
};

/// The entities that have a row in the table of bodies.
type Member = (Or<(With<Colliders>, With<Hinge>, With<Pivot>, With<Jointed>)>, Without<Dormant>);

/// Those that no step reads, so that only an edit can bring them to notice.
pub(crate) type NotStepped = Or<(
    With<Sleeping>,
    (Or<(With<Colliders>, With<Jointed>)>, Or<(With<Static>, Without<InverseInertiaLocal>)>),
)>;

/// Whether a game has replaced [`Contacts`] since the world last followed it.
#[derive(Resource, Default)]
pub(crate) struct ContactsReplaced(pub bool);

pub(crate) fn notice_replaced_contacts(
    contacts: Res<Contacts>,
    stage_ticks: StageTicks,
    mut replaced: ResMut<ContactsReplaced>,
) {
    replaced.0 |= stage_ticks.since_step().contains(contacts.last_changed());
}

/// What rests below an entity that has moved has moved too, whether a game or the step moved that.
pub(crate) fn notice_moved_ancestors(
    transforms: ChangeScan<Transform, With<Ancestor>>,
    mut ancestors: Query<&mut Ancestor>,
    children: Query<&Children>,
    resting: Query<(), (NotStepped, With<ChildOf>)>,
    stage_ticks: StageTicks,
    mut edits: ResMut<Edits>,
) {
    let mut moved = Vec::new();
    transforms.changed(stage_ticks.since_last_run(), |entity, transform| {
        if let Ok(mut ancestor) = ancestors.get_mut(entity)
            && ancestor.transform != *transform
        {
            ancestor.transform = *transform;
            moved.push(entity);
        }
    });
    if !(moved.is_empty() || resting.is_empty()) {
        let below = with_descendants(moved, &children);
        edits.motion.extend(below.into_iter().filter(|&entity| resting.contains(entity)));
    }
}

/// Notices the sleepers that something outside their own components may be pushing.
pub(crate) fn notice_pushed_sleepers(
    sleepers: Query<Entity, With<Sleeping>>,
    steered: Query<Entity, (With<Sleeping>, With<Steering>)>,
    gravity: Option<Res<Gravity>>,
    queue: Res<QueuedPushes>,
    part_forces: Res<PartForces>,
    attractors: Res<Attractors>,
    mut last_gravity: Local<Option<Gravity>>,
    mut last_attractors: Local<Vec<Attractor>>,
    mut last_pushed: Local<Vec<Entity>>,
    mut edits: ResMut<Edits>,
) {
    let gravity = gravity.as_deref().copied();
    if core::mem::replace(&mut *last_gravity, gravity) != gravity
        || *last_attractors != attractors.0
    {
        last_attractors.clone_from(&attractors.0);
        edits.motion.extend(&sleepers);
    }
    // A thruster that has just been switched off is a change too.
    edits.motion.extend(last_pushed.drain(..).filter(|&entity| sleepers.contains(entity)));
    last_pushed.extend(part_forces.0.keys());
    let pushed = queue.0.keys().chain(&*last_pushed).copied();
    edits.motion.extend(pushed.filter(|&entity| sleepers.contains(entity)).chain(&steered));
}

#[derive(QueryData)]
pub(crate) struct EditedEntity {
    has_colliders: Has<Colliders>,
    order: Option<&'static SpawnOrder>,
    joints: Option<&'static Jointed>,
    is_sleeping_disabled: Has<SleepingDisabled>,
}

/// Adds, removes and places again the bodies that were edited, and finds those that must wake.
pub(crate) fn apply_edits(
    edits: Res<Edits>,
    members: Query<EditedEntity, Member>,
    mut replaced: ResMut<ContactsReplaced>,
    mut list: ResMut<PairList>,
    mut context: DynamicsContext,
) {
    context.clear_caches();
    let mut edited = Vec::from_iter(edits.motion.iter().copied());
    if core::mem::take(&mut replaced.0) {
        context.contacts.unlink(&mut list);
        edited.extend(distrust_sleep(&mut context));
    }
    edited.sort_unstable();
    edited.dedup();

    for &entity in &edited {
        match members.get(entity) {
            Ok(member) => add_or_update(&mut context, entity, &member),
            Err(_) => remove(&mut context, entity),
        }
    }
    for part in core::mem::take(&mut context.world.changed_parts) {
        context.wake_sensor_overlaps(part);
        context.disturbances.changed.push(part);
    }
    for entity in edited {
        if let (Ok(member), Some(id)) = (members.get(entity), context.world.id(entity)) {
            place_again(&mut context, id, &member);
        }
    }
}

fn add_or_update(context: &mut DynamicsContext, entity: Entity, member: &EditedEntityItem) {
    let id = context.world.add_body(entity);
    if !member.has_colliders {
        context.world.retain_parts(id, |_| false);
    }
    context.world.set_number(id, member.order.map_or(0, |order| order.number));
    context.world.body_mut(id).joints = member.joints.cloned().unwrap_or_default();
}

/// For an entity that has no collider, mount or joint, or that is gone.
fn remove(context: &mut DynamicsContext, entity: Entity) {
    if let Some(id) = context.world.id(entity) {
        context.world.remove_body(id);
        context.disturbances.changed.push(entity);
    }
    // Only a member can sleep, whatever a game or a scene has put on it.
    if context.has_sleeping(entity) {
        context.disturbances.to_prepare.push(entity);
    }
}

fn place_again(context: &mut DynamicsContext, id: BodyId, member: &EditedEntityItem) {
    let entity = context.world.body(id).entity;
    let components = context.preparer.reader.bodies.get(entity).ok();
    let body_type = components.as_ref().map_or(BodyType::Static, |body| body.body_type());
    let is_sleep_candidate = body_type == BodyType::Dynamic
        && context.has_sleeping(entity)
        && !member.is_sleeping_disabled
        && context.contacts.asleep.home_of(entity).is_some()
        && components.is_some_and(|body| body.shows_rest());
    if is_sleep_candidate {
        return context.place_sleeper(id);
    }
    context.wake_island(id);
    context.disturbances.to_prepare.push(entity);
}

/// Has every island of a new [`Contacts`] checked. Returns the bodies that must be placed again.
fn distrust_sleep(context: &mut DynamicsContext) -> Vec<Entity> {
    let mut overlaps = Vec::new();
    for (id, island) in context.contacts.asleep.iter() {
        match island.sleepers.first() {
            Some(&(sleeper, _)) => context.disturbances.changed.push(sleeper),
            None => overlaps.push(id),
        }
    }
    // An overlap with a sensor follows from the poses alone, so it is simply found again.
    overlaps.into_iter().for_each(|id| context.wake(id));
    let mut movable = Vec::new();
    for id in Vec::from_iter(context.world.ids()) {
        let body = context.world.body_mut(id);
        let components = context.preparer.reader.bodies.get(body.entity);
        if components.is_ok_and(|body| body.body_type() != BodyType::Static) {
            body.is_placed_at_rest = false;
            movable.push(body.entity);
        }
    }
    movable
}

pub(crate) fn are_contacts_replaced(replaced: Res<ContactsReplaced>) -> bool {
    replaced.0
}
