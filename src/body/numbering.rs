//! Giving each collider and joint a [`SpawnOrder`] that no other has.

use std::collections::BTreeSet;

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};

use super::{
    changes::StageTicks,
    edits::Edits,
    order::{Arrivals, SpawnOrder},
    scan::ChangeScan,
};

/// On an entity that needs a number: the one that it has taken, or zero.
#[derive(Component, Default)]
#[require(SpawnOrder)]
#[component(on_remove = give_back, clone_behavior = Ignore)]
pub(crate) struct Numbered(u32);

#[derive(Resource, Default)]
pub(crate) struct TakenNumbers(BTreeSet<u32>);

impl TakenNumbers {
    /// One above all the others, unless those have run out.
    fn next(&self) -> u32 {
        let above = self.0.last().map_or(Some(1), |last| last.checked_add(1));
        above.or_else(|| (1..).find(|number| !self.0.contains(number))).unwrap_or_default()
    }
}

fn give_back(mut world: DeferredWorld, context: HookContext) {
    let number = world.get::<Numbered>(context.entity).map_or(0, |numbered| numbered.0);
    if let Some(mut taken) = world.get_resource_mut::<TakenNumbers>() {
        taken.0.remove(&number);
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Arrivals>().init_resource::<TakenNumbers>();
}

pub(crate) fn restore_removed(
    lacking: Query<(Entity, &Numbered), Without<SpawnOrder>>,
    mut commands: Commands,
) {
    for (entity, &Numbered(number)) in &lacking {
        commands.entity(entity).try_insert(SpawnOrder { number, ..default() });
    }
}

/// Those from a scene or a snapshot keep their numbers if all are free, and otherwise only their order.
pub(crate) fn number_entities(
    mut access: ParamSet<(
        (ChangeScan<SpawnOrder, With<Numbered>>, ChangeScan<Numbered>),
        Query<(&mut SpawnOrder, &mut Numbered)>,
    )>,
    mut taken: ResMut<TakenNumbers>,
    mut edits: ResMut<Edits>,
    arrivals: Res<Arrivals>,
    stage_ticks: StageTicks,
) {
    let (mut edited, (orders, marks)) = (Vec::new(), access.p0());
    orders.changed(stage_ticks.since_step(), |entity, _| edited.push(entity));
    marks.added(stage_ticks.since_step(), |entity, _| edited.push(entity));

    let (mut entities, mut newcomers) = (access.p1(), Vec::new());
    for entity in edited {
        let Ok((order, numbered)) = entities.get(entity) else { continue };
        if order.number == 0 || order.number != numbered.0 {
            taken.0.remove(&numbered.0);
            newcomers.push((order.number, order.arrival.wrapping_sub(arrivals.0), entity));
        }
    }
    newcomers.sort_unstable_by_key(|&newcomer| (newcomer.0 == 0, newcomer));
    newcomers.dedup();

    let wanted = || newcomers.iter().map(|&(number, ..)| number).take_while(|&number| number != 0);
    let are_free = wanted().is_sorted_by(|one, next| one < next)
        && !wanted().any(|number| taken.0.contains(&number));
    for (number, _, entity) in newcomers {
        let Ok((mut order, mut numbered)) = entities.get_mut(entity) else { continue };
        let number = if are_free && number != 0 { number } else { taken.next() };
        taken.0.insert(number);
        (order.number, numbered.0) = (number, number);
        edits.motion.insert(entity);
    }
}
