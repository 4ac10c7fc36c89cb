//! Keeping the persistent world true to a game's edits, and to a scene or a snapshot that it loads.

use std::sync::Arc;

use bevy::{
    ecs::{entity::EntityHashMap, query::QueryData},
    prelude::*,
};

use super::{context::DynamicsContext, islands::Groups};
use crate::{
    body::{
        InverseInertiaLocal, Sleeping, SpawnOrder, Static, ancestor::Ancestor, changes::StageTicks,
        dormant::Dormant, edits::Edits, id::BodyId, jointed::Jointed, scan::ChangeScan,
        state::BodyType,
    },
    collision::{Contacts, SleepingDisabled, colliders::Colliders, rank::Rank},
    forces::{
        Gravity, QueuedPushes, Steering,
        part_forces::PartForces,
        point_gravity::{Attractor, Attractors},
    },
    mass::watch::with_descendants,
    mounts::{Hinge, Pivot},
};

/// The entities that have a place in [`Bodies`].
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
    replaced.0 |= stage_ticks.since_step().contains(contacts.last_changed())
        || !contacts.are_sleepers_indexed();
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
    colliders: Option<&'static Colliders>,
    order: Option<&'static SpawnOrder>,
    joints: Option<&'static Jointed>,

    is_sleeping_disabled: Has<SleepingDisabled>,
}

/// Adds, removes and places again the bodies that were edited, and finds those that must wake.
pub(crate) fn apply_edits(
    edits: Res<Edits>,
    members: Query<EditedEntity, Member>,
    mut replaced: ResMut<ContactsReplaced>,
    mut context: DynamicsContext,
) {
    context.clear_caches();
    let mut edited = Vec::from_iter(edits.motion.iter().copied());
    let is_replaced = core::mem::take(&mut replaced.0);
    if is_replaced {
        edited.extend(forget_sleep(&mut context));
    }
    edited.sort_unstable();
    edited.dedup();

    let mut ranks = RankChanges::default();
    for &entity in &edited {
        match members.get(entity) {
            Ok(member) => add_or_update(&mut context, entity, &member, &mut ranks),
            Err(_) => remove(&mut context, entity, &mut ranks),
        }
    }
    let moved = ranks.moved_parts();
    if is_replaced || !moved.is_empty() {
        let (bodies, world) = (&*context.bodies, &*context.world);
        context.contacts.set_ranks(|body, part| {
            moved.get(&part).copied().or_else(|| world.body(bodies.id(body)?).rank_of(part))
        });
    }
    if is_replaced {
        restore_sleep(&mut context);
    }
    for entity in edited {
        if let (Ok(member), Some(id)) = (members.get(entity), context.bodies.id(entity)) {
            place_again(&mut context, id, &member);
        }
    }
}

/// The ranks of the parts of the bodies whose colliders have been replaced in this tick.
#[derive(Default)]
struct RankChanges {
    old: EntityHashMap<Rank>,
    new: Vec<(Entity, Rank)>,
}

impl RankChanges {
    /// The parts that had one rank and now have another, which their records must follow.
    fn moved_parts(self) -> EntityHashMap<Rank> {
        let has_moved =
            |(part, new): &(Entity, Rank)| self.old.get(part).is_some_and(|old| old != new);
        self.new.into_iter().filter(has_moved).collect()
    }
}

fn add_or_update(
    context: &mut DynamicsContext,
    entity: Entity,
    member: &EditedEntityItem,
    ranks: &mut RankChanges,
) {
    let (colliders, number) = (member.colliders, member.order.map_or(0, |order| order.number));
    let known = context.bodies.id(entity);
    let id = known.unwrap_or_else(|| context.bodies.insert(entity));
    let is_unchanged = known.is_some() && {
        let old = context.world.body(id);
        old.number == number
            && colliders.map_or(old.proxies.is_empty(), |new| Arc::ptr_eq(&old.colliders, &new.0))
    };
    if !is_unchanged {
        context.bodies[id].placed_at = None;
        // The shapes may be the same and yet belong to other parts.
        context.disturbances.changed.push(entity);
        ranks.old.extend(known.into_iter().flat_map(|id| context.world.body(id).ranks()));
        context.world.set_body(
            id,
            entity,
            number,
            colliders.map_or_else(default, |it| it.0.clone()),
        );
        ranks.new.extend(context.world.body(id).ranks());
    }
    context.world.set_joints(id, member.joints.cloned().unwrap_or_default());
}

/// For an entity that has no collider, mount or joint, or that is gone.
fn remove(context: &mut DynamicsContext, entity: Entity, ranks: &mut RankChanges) {
    if let Some(id) = context.bodies.id(entity) {
        context.wake_island(id);
        context.wake_sensor_records(id);
        ranks.old.extend(context.world.body(id).ranks());
        context.world.remove_body(id);
        context.bodies.remove(id);
        context.disturbances.changed.push(entity);
    }
    // Only a member can sleep, whatever a game or a scene has put on it.
    if context.has_sleeping(entity) {
        context.disturbances.to_prepare.push(entity);
    }
}

fn place_again(context: &mut DynamicsContext, id: BodyId, member: &EditedEntityItem) {
    let entity = context.bodies[id].entity;
    let components = context.preparer.reader.bodies.get(entity).ok();
    let body_type = components.as_ref().map_or(BodyType::Static, |body| body.body_type());
    let is_sleep_candidate = body_type == BodyType::Dynamic
        && context.has_sleeping(entity)
        && !member.is_sleeping_disabled
        && context.bodies[id].sleeping_island.is_some()
        && components.is_some_and(|body| body.shows_rest());
    if is_sleep_candidate {
        return context.place_sleeper(id);
    }
    context.wake_island(id);
    context.disturbances.to_prepare.push(entity);
}

/// Drops all that was derived from the old [`Contacts`]. Returns the bodies that must be placed again.
fn forget_sleep(context: &mut DynamicsContext) -> Vec<Entity> {
    context.islands.sleeping.clear();
    context.contacts.index_sleepers();
    let mut movable = Vec::new();
    for id in Vec::from_iter(context.bodies.ids()) {
        let body = &mut context.bodies[id];
        body.sleeping_island = None;
        let components = context.preparer.reader.bodies.get(body.entity);
        if components.is_ok_and(|body| body.body_type() != BodyType::Static) {
            body.placed_at = None;
            movable.push(body.entity);
        }
    }
    movable
}

/// Rebuilds the sleeping islands from [`Contacts`], and has every signature checked.
fn restore_sleep(context: &mut DynamicsContext) {
    let (contacts, bodies) = (&*context.contacts, &*context.bodies);
    let mut entities: Vec<_> = contacts.asleep().iter().flat_map(|record| record.bodies).collect();
    entities.sort_unstable();
    entities.dedup();
    let sleepers = entities.iter().filter(|&&entity| context.has_sleeping(entity));
    let mut sleepers: Vec<_> = sleepers.filter_map(|&entity| bodies.id(entity)).collect();
    sleepers.sort_unstable();
    let edges = contacts.asleep().iter().filter_map(|record| {
        let [first, second] = record.bodies.map(|entity| bodies.id(entity));
        Some([first?, second?])
    });
    for members in Groups::new(&sleepers, edges).bodies() {
        context.add_sleeping_island(members);
    }
    context.disturbances.changed.extend(entities);
}
