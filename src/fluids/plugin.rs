//! What fluids add to the app.

use bevy::prelude::*;

use super::{
    components::{Buoyancy, Displacement, DragCoefficient, Fluid, MagnusCoefficient},
    hull::Hull,
    region::Fluids,
    wing::Wing,
};
use crate::{
    body::{
        edits::{Edit, WatchEdits},
        loading::load_whole,
    },
    mass::PartOf,
    mounts::Planar,
};

pub(crate) fn plugin(app: &mut App) {
    app.register_type::<(Fluid, DragCoefficient, MagnusCoefficient, Wing, Buoyancy)>()
        .add_plugins(load_whole::<Displacement>)
        .init_resource::<Fluids>()
        .watch::<DragCoefficient, ()>(Edit::Part)
        .watch::<MagnusCoefficient, ()>(Edit::Part)
        .watch::<Wing, ()>(Edit::Part)
        .watch::<Displacement, ()>(Edit::Part)
        .watch_presence::<Fluid, With<PartOf>>(Edit::Part)
        .watch_presence::<Planar, With<Hull>>(Edit::Part);
}

/// Whether there is a fluid, or anything is left of one.
pub(crate) fn is_used(
    sources: Query<(), Or<(With<Fluid>, With<Hull>)>>,
    fluids: Res<Fluids>,
) -> bool {
    !(sources.is_empty() && fluids.0.is_empty())
}
