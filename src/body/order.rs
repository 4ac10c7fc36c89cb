//! The order in which colliders and joints are solved.
//!
//! Entity ids cannot give it: they depend on all else that a game has spawned, and loading a scene changes them.

use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};

/// Output: where a collider or a joint comes in the order in which they were spawned. Contacts and joints are solved by it.
///
/// A game needs it only to take a snapshot in which entities may be despawned and brought back.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "tumble"]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[component(on_add = count_arrival)]
pub struct SpawnOrder {
    /// No two entities have the same. It is zero until the entity needs one.
    pub(crate) number: u32,
    /// How many had been spawned in this world before it, which settles the order of those that are numbered in one tick.
    #[reflect(ignore)]
    #[cfg_attr(feature = "serialize", serde(skip))]
    pub(super) arrival: u32,
}

impl PartialEq for SpawnOrder {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

/// It wraps around.
#[derive(Resource, Default)]
pub(crate) struct Arrivals(pub u32);

fn count_arrival(mut world: DeferredWorld, context: HookContext) {
    let Some(mut arrivals) = world.get_resource_mut::<Arrivals>() else { return };
    let arrival = arrivals.0;
    arrivals.0 = arrival.wrapping_add(1);
    if let Some(mut order) = world.get_mut::<SpawnOrder>(context.entity) {
        order.arrival = arrival;
    }
}
