//! Stopping a body that a hit has sent through something that it was not heading for.

use bevy::{math::DVec3, prelude::*};

use crate::{
    collision::{
        body_proxy::BodyProxy,
        broad_phase::CollisionWorld,
        build::MAX_LENGTH,
        contacts::{Key, Manifold, find},
        convex_pair::points::NarrowPhaseScratch,
        narrow_phase::{LINEAR_SLOP, ShapePair},
        tree::StaticTree,
    },
    forces::active::ActiveBodies,
    math::geometry::bounds::Bounds,
};

/// Holds each body that went far off its course at the first thing in its way. It keeps its velocity,
/// so the next tick makes the hit.
pub(crate) fn clamp_motion<'a>(
    world: &mut CollisionWorld<'a>,
    (lot, parked): (&StaticTree, &impl Fn(Entity) -> Option<BodyProxy<'a>>),
    solved: &[Manifold],
    batch: &mut ActiveBodies,
    dt: f64,
) {
    let moved = |body: &BodyProxy| match body.batch.map(|index| &batch.list[index].prepared) {
        Some(Ok(prepared)) if prepared.is_solved => {
            prepared.state.rigid.position - body.position + body.parent_velocity.linear * dt
        }
        _ => body.velocity * dt,
    };
    let (mut scratch, mut stops) = (NarrowPhaseScratch::default(), Vec::new());
    for index in 0..world.bodies.len() {
        let body = world.bodies[index];
        let (travel, mut share) = (moved(&body), 1.0_f64);
        let astray = travel.distance(body.velocity * dt + body.acceleration * (dt * dt / 2.0));
        for (number, piece) in body.pieces.list.iter().enumerate().filter(|_| astray > 0.0) {
            if piece.is_sensor || !(astray > 0.25 * piece.size && travel.length() < MAX_LENGTH) {
                continue;
            }
            let start = piece.world_bounds(body.origin, body.rotation);
            for other in world.near(
                start.union(Bounds { min: start.min + travel, max: start.max + travel }),
                lot,
                parked,
            ) {
                let sides @ [obstacle, own] =
                    [other, (index as u32, number as u32)].map(|id| world.side(id));
                let (relative, slop) =
                    (travel - moved(obstacle.body), LINEAR_SLOP * own.size_with(obstacle));
                if obstacle.piece.is_sensor
                    || !own.meets(obstacle)
                    || relative.length() > MAX_LENGTH
                {
                    continue;
                }
                ShapePair::along(sides, relative, 0.0).each_touch(
                    &mut scratch,
                    |scratch, [a, b], facets, touch| {
                        let key = Key {
                            parts: sides.map(|side| side.piece.entity),
                            pieces: sides.map(|side| side.piece.index),
                            facets,
                        };
                        let closing = -relative.dot(touch.normal);
                        if find(solved, key.ordered()).is_some() {
                            // The solver has seen to this one, unless a wild spin let the centre slip by.
                            let height = (b.center - touch.points()[0].0).dot(touch.normal);
                            if 0.0 < height && height < closing {
                                share = share.min((height - 0.5 * piece.size).max(0.0) / closing);
                            }
                        } else if let Some((hit, time)) =
                            scratch.sweep(a, b, touch, relative, relative.length(), slop)
                            && time > 0.0
                        {
                            share = share
                                .min((time - hit.separation() / relative.dot(hit.normal)).max(0.0));
                        }
                    },
                );
            }
        }
        stops.extend(
            body.batch.filter(|_| share < 1.0).map(|index| (index, travel * (1.0 - share))),
        );
    }
    for (index, excess) in stops {
        if let (Ok(prepared), true) = (&mut batch.list[index].prepared, excess != DVec3::ZERO) {
            prepared.state.rigid.position -= excess;
        }
    }
}
