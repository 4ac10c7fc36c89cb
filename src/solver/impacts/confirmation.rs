//! Checking a hit against the shapes themselves, where they turn or pass so fast that its prediction may be false.

use bevy::math::DVec3;

use super::approach::Approach;
use crate::{
    collision::{shape_pair::ShapePair, view::WorldView},
    geometry::contact::Clipper,
    math::geometry::tensor::rotation_from_vector,
    shape::tolerances::{FAST_MOTION, SPECULATIVE_MARGIN},
    solver::{
        contact::{now::Now, set::ContactSet},
        layout::are_hemmed_in,
        rows::Rows,
    },
};

/// A prediction holds while the surfaces turn by less than this share of the size in a substep, and pass by less in a tick.
/// A mesh has no edge to slide off but its ridges, and a false hit in a crowd is not seen.
const MAX_TRUSTED_MOTION: f64 = 0.02;

/// The most moments of a drift at which the shapes are looked at.
const MAX_SAMPLES: f64 = 8.0;

/// Whether the shapes of `approach` do come together, from `now` to the end of the drift.
pub(super) fn is_true_hit(
    approach: &Approach,
    set: &ContactSet,
    rows: &Rows,
    now: &Now,
    clipper: &mut Clipper,
) -> bool {
    let (pair, h) = (&set.pairs[approach.id.pair as usize], now.timing.substep);
    let (proxies, moved) = (pair.pair.proxies, pair.moved(now, rows, h));
    let shapes =
        ShapePair::new(WorldView { world: now.world, moved: &moved }.colliders(proxies), h);
    let closing = approach.points.iter().fold(0.0, |most, point| point.speed.max(most));
    let samples = (closing * (h - now.time) / (FAST_MOTION * shapes.size)).ceil();
    let is_hemmed_in = are_hemmed_in(pair.rows.map(|row| &now.bodies[row]));
    let sliding = if is_hemmed_in || shapes.mesh_side().is_some() {
        0.0
    } else {
        f64::from(pair.pair.motion)
    };
    if shapes.turning_distance().max(sliding) < MAX_TRUSTED_MOTION * shapes.size
        || samples > MAX_SAMPLES
        || shapes.mesh_side().is_some()
            && !pair.pair.manifolds[approach.id.manifold as usize].is_on_ridge()
        || shapes.colliders.iter().any(|it| it.piece.geometry.is_half_space())
    {
        return true;
    }
    (0..=samples as u32).any(|sample| {
        let time = now.time + (h - now.time) * f64::from(sample) / samples.max(1.0);
        let mut moved = pair.moved(&Now { time, ..*now }, rows, 0.0);
        for body in moved.iter_mut().map(|it| &mut it.trajectory) {
            body.rotation =
                rotation_from_vector(body.angular_velocity * (time - now.time)) * body.rotation;
            body.origin = body.pivot - body.rotation * body.local_pivot;
        }
        let (view, mut touches) = (WorldView { world: now.world, moved: &moved }, false);
        ShapePair::along(view.colliders(proxies), DVec3::ZERO, 0.0).for_each_facet_pair(
            clipper,
            |_, facets| {
                touches |= facets.contact.separation() < SPECULATIVE_MARGIN * shapes.size;
            },
        );
        touches
    })
}
