//! How large a mark between bodies is drawn.

use bevy::prelude::*;

use crate::mass::ComputedMass;

/// The least radius of gyration among `bodies`. `None` if none has one.
pub(super) fn marker_size(bodies: [Entity; 2], masses: &Query<&ComputedMass>) -> Option<f32> {
    let masses = bodies.into_iter().filter_map(|body| masses.get(body).ok());
    let radii = masses.map(|mass| (mass.tensor().diagonal().max_element() / mass.mass()).sqrt());
    radii.filter(|radius| radius.is_normal()).reduce(f32::min)
}
