//! What any Bevy game does to its entities: disabling, cloning, observing and moving them all.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_tumble::prelude::*;

use super::{Dice, actions::set_or_remove, narrate};
use crate::support::{lifecycle::OnAdd, *};

pub fn act(sim: &mut Sim, dice: &mut Dice, cast: &mut Vec<Entity>) {
    let Some(&entity) =
        dice.choice(&*cast).filter(|&&entity| sim.world().get_entity(entity).is_ok())
    else {
        return;
    };
    let (action, removes) = (dice.u8(..12), dice.bool());
    narrate(format_args!("habit {action} on {entity}"));
    match action {
        0..=3 => set_or_remove(sim, entity, Disabled, removes),
        4 if cast.len() < 9 => cast.push(sim.world_mut().entity_mut(entity).clone_and_spawn()),
        5 => set_or_remove(sim, entity, SpawnOrder::default(), removes),
        6 => set_or_remove(sim, entity, SpinStamp::default(), removes),
        7 => {
            let offset = dice.vector(100.0);
            let mut roots = sim.world_mut().query_filtered::<&mut Transform, Without<ChildOf>>();
            roots.iter_mut(sim.world_mut()).for_each(|mut root| root.translation += offset);
        }
        8 => {
            let density = Density(dice.magnitude(0.1, 10.0));
            sim.world_mut().entity_mut(entity).observe(
                move |add: OnAdd<PartOf>, mut commands: Commands| {
                    commands.entity(add.entity).try_insert(density);
                },
            );
        }
        9 => {
            sim.world_mut().entity_mut(entity).observe(
                |add: OnAdd<Fault>, mut commands: Commands| {
                    commands.entity(add.entity).try_despawn();
                },
            );
        }
        _ => {}
    }
}

/// Whether `entity`, or anything above it, is disabled.
pub fn is_dormant(sim: &Sim, entity: Entity) -> bool {
    core::iter::successors(Some(entity), |&it| sim.world().get(it).map(ChildOf::parent))
        .any(|it| sim.world().get::<Disabled>(it).is_some())
}

pub fn mend(sim: &mut Sim, entity: Entity) {
    sim.remove::<Disabled>(entity);
}
