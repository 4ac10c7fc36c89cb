//! What any Bevy game does to its entities: disabling, cloning, observing, pausing and moving them all.

use bevy::{ecs::entity_disabling::Disabled, mesh::MeshPlugin, prelude::*};
use bevy_tumble::prelude::*;

use super::{Dice, actions::set_or_remove, narrate};
use crate::support::{lifecycle::OnAdd, *};

/// A disabling component that is stored sparsely.
#[derive(Component, Debug)]
#[component(storage = "SparseSet")]
struct Culled;

/// While it is there, a run condition holds the physics.
#[derive(Resource)]
struct Menu;

/// An app in which [`Culled`] disables and [`Menu`] pauses.
pub fn sim() -> Sim {
    let register = |app: &mut App| app.world_mut().register_disabling_component::<Culled>();
    let mut sim =
        Sim::with((register, AssetPlugin::default(), MeshPlugin, TumblePlugin::default()));
    sim.configure_sets(FixedUpdate, TumbleSystems.run_if(not(resource_exists::<Menu>)));
    sim
}

pub fn act(sim: &mut Sim, dice: &mut Dice, cast: &mut Vec<Entity>) {
    let Some(&entity) =
        dice.choice(&*cast).filter(|&&entity| sim.world().get_entity(entity).is_ok())
    else {
        return;
    };
    let (action, removes) = (dice.u8(..17), dice.bool());
    narrate(format_args!("habit {action} on {entity}"));
    match action {
        0..=2 => set_or_remove(sim, entity, Disabled, removes),
        3 => set_or_remove(sim, entity, Culled, removes),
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
        10 => {
            let velocity = LinearVelocity(dice.vector(10.0));
            sim.world_mut().entity_mut(entity).observe(
                move |add: OnAdd<Sleeping>, mut commands: Commands| {
                    commands.entity(add.entity).try_insert(velocity);
                },
            );
        }
        11 => {
            if let Some(Mesh3d(handle)) = sim.world().get(entity).cloned() {
                _ = sim.world_mut().resource_mut::<Assets<Mesh>>().insert(&handle, dice.mesh());
            }
        }
        // The bystander shows that no time has passed.
        12 => {
            let mut clock = sim.world_mut().resource_mut::<TumbleClock>();
            match dice.u8(..4) {
                0 => clock.is_paused = true,
                choice => clock.speed = [0.0, -1.0, f32::NAN][usize::from(choice) - 1],
            }
            sim.ticks(1);
            sim.insert_resource(TumbleClock::default());
        }
        13 => set_or_remove(
            sim,
            entity,
            PointGravity::at_surface(dice.number(), dice.number()),
            removes,
        ),
        14 => set_or_remove(sim, entity, Draining::default(), removes),
        // It is long enough for Bevy to drop its messages of what was removed.
        15 => {
            sim.insert_resource(Menu);
            sim.ticks(3);
            sim.world_mut().remove_resource::<Menu>();
        }
        _ => {}
    }
}

/// Whether `entity`, or anything above it, is disabled.
pub fn is_dormant(sim: &Sim, entity: Entity) -> bool {
    core::iter::successors(Some(entity), |&it| sim.world().get(it).map(ChildOf::parent))
        .filter_map(|it| sim.world().get_entity(it).ok())
        .any(|it| it.contains::<Disabled>() || it.contains::<Culled>())
}

pub fn mend(sim: &mut Sim, entity: Entity) {
    sim.remove::<(Disabled, Culled, PointGravity)>(entity);
}
