//! Everything that a game can do with air and water.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use super::{Dice, actions::set_or_remove};
use crate::support::*;

pub fn act(sim: &mut Sim, dice: &mut Dice, cast: &mut Vec<Entity>) {
    cast.retain(|&entity| sim.world().get_entity(entity).is_ok());
    let Some(&entity) = dice.choice(&*cast) else { return };
    let removes = dice.u8(..4) == 0;
    let fluid =
        Fluid::new(dice.size()).with_viscosity(dice.size() / 100.0).with_velocity(dice.point());
    let (size, number) = (dice.size(), dice.number());
    match dice.u8(..10) {
        0 => cast.push(sim.spawn(fluid)),
        1 => cast.push(sim.spawn((fluid, Shape::from(InfinitePlane3d { normal: dice.axis() })))),
        2 => set_or_remove(sim, entity, fluid, removes),
        3 => set_or_remove(sim, entity, Waves::new(move |point| number * point.x), removes),
        4 => {
            set_or_remove(sim, entity, FluidField::new(move |_, it| it.with_density(size)), removes)
        }
        5 => {
            set_or_remove(sim, entity, (DragCoefficient(size), MagnusCoefficient(number)), removes)
        }
        6 => set_or_remove(sim, entity, Wing::new(size).with_stall_angle(dice.size()), removes),
        7 => set_or_remove(sim, entity, Displacement(dice.shape()), removes),
        8 => set_or_remove(sim, entity, Buoyancy::default(), removes),
        _ => sim.forces(|forces| {
            _ = forces
                .get_mut(entity)
                .map(|mut body| body.apply_drag_at(fluid.velocity, |it| -size * it))
        }),
    }
}

pub fn mend(sim: &mut Sim, entity: Entity) {
    sim.remove::<(Waves, FluidField, DragCoefficient, MagnusCoefficient, Wing, Displacement, Fluid)>(entity);
}
