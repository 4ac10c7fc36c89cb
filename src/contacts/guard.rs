//! Stopping a body that a hit has sent through something that it was not heading for.

use bevy::{math::DVec3, prelude::*};

use super::{
    broad::Cast,
    build::MAX_LENGTH,
    cache::{Key, Manifold, find},
    geometry::touch::Finder,
    narrow::{Encounter, SLOP},
    parking::ParkingLot,
    scene::Actor,
};
use crate::{forces::prepare::ActiveBodies, math::geometry::bounds::Bounds};

/// Holds each body that went far off its course at the first thing in its way. It keeps its velocity,
/// so the next tick makes the hit.
pub(super) fn stop_strays<'a>(
    cast: &mut Cast<'a>,
    (lot, parked): (&ParkingLot, &impl Fn(Entity) -> Option<Actor<'a>>),
    solved: &[Manifold],
    batch: &mut ActiveBodies,
    dt: f64,
) {
    let moved = |actor: &Actor| match actor.batch.map(|index| &batch.0[index].1) {
        Some(Ok(prepared)) if prepared.is_solved => {
            prepared.state.rigid.position - actor.position + actor.carriage.linear * dt
        }
        _ => actor.velocity * dt,
    };
    let (mut finder, mut stops) = (Finder::default(), Vec::new());
    for index in 0..cast.actors.len() {
        let actor = cast.actors[index];
        let (travel, mut share) = (moved(&actor), 1.0_f64);
        let astray = travel.distance(actor.velocity * dt + actor.acceleration * (dt * dt / 2.0));
        for (number, piece) in actor.pieces.list.iter().enumerate().filter(|_| astray > 0.0) {
            if piece.is_sensor || !(astray > 0.25 * piece.size && travel.length() < MAX_LENGTH) {
                continue;
            }
            let start = piece.world_bounds(actor.origin, actor.rotation);
            for other in cast.near(
                start.union(Bounds { min: start.min + travel, max: start.max + travel }),
                lot,
                parked,
            ) {
                let sides @ [obstacle, own] =
                    [other, (index as u32, number as u32)].map(|id| cast.side(id));
                let (relative, slop) =
                    (travel - moved(obstacle.actor), SLOP * own.size_with(obstacle));
                if obstacle.piece.is_sensor
                    || !own.meets(obstacle)
                    || relative.length() > MAX_LENGTH
                {
                    continue;
                }
                Encounter::along(sides, relative, 0.0).each_touch(
                    &mut finder,
                    |finder, [a, b], facets, touch| {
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
                            finder.sweep(a, b, touch, relative, relative.length(), slop)
                            && time > 0.0
                        {
                            share =
                                share.min((time - hit.gap() / relative.dot(hit.normal)).max(0.0));
                        }
                    },
                );
            }
        }
        stops.extend(
            actor.batch.filter(|_| share < 1.0).map(|index| (index, travel * (1.0 - share))),
        );
    }
    for (index, excess) in stops {
        if let (Ok(prepared), true) = (&mut batch.0[index].1, excess != DVec3::ZERO) {
            prepared.state.rigid.position -= excess;
        }
    }
}
