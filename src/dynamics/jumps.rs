//! Keeping the links of a mechanism out of what is in their way, as they are moved to close its gaps.
//!
//! A link that is stopped slides along what has stopped it and is pinned there, and the rest close up to it. What they cannot close is left.

use bevy::{math::DVec3, prelude::*};

use super::context::DynamicsContext;
use crate::{
    body::{id::BodyId, state::BodyType},
    collision::{
        broad_phase::ProxyId,
        contact_graph::Manifolds,
        shape_pair::ShapePair,
        trajectory::Trajectory,
        view::{MovedBody, WorldView},
        volume::Volume,
    },
    geometry::contact::Clipper,
    joints::{
        graph::JointGraph,
        group::JointGroup,
        solve::begin_tick,
        solver::{drift::Drifter, link::Link},
    },
    math::geometry::bounds::Bounds,
    narrow::{one_way, phase::find_manifolds},
    shape::tolerances::{LINEAR_SLOP, MAX_LENGTH},
};

/// The most times that the gaps are closed again, and the most surfaces that a link slides along.
const MAX_ROUNDS: usize = 3;
const MAX_SLIDES: usize = 4;

/// Cuts short the jump of each mechanism that has one, and then begins its tick.
pub(crate) fn hold_back_links(mut graph: ResMut<JointGraph>, mut context: DynamicsContext) {
    context.clear_caches();
    let JointGraph { joints, groups, .. } = &mut *graph;
    for group in groups {
        let Some(mut jump) = group.jump.take() else { continue };
        for round in 0..=MAX_ROUNDS {
            let shifts = Vec::from_iter((0..group.bodies.len()).filter_map(|link| {
                Some((link, setback(group, link, jump.starts[link], &mut context)?))
            }));
            if shifts.is_empty() {
                break;
            }
            shifts.iter().for_each(|&(link, _)| jump.pins[link].holds_place = true);
            group.mechanism.shift_links(shifts);
            if round < MAX_ROUNDS {
                group.mechanism.close_gaps_around(&jump.pins, jump.resolution);
            }
        }
        begin_tick(group, joints, &mut Drifter::default());
    }
}

/// From where a `link` is to where it could have got to from its `start`, if those differ.
fn setback(
    group: &JointGroup,
    link: usize,
    start: DVec3,
    context: &mut DynamicsContext,
) -> Option<DVec3> {
    let (id, link) = (context.world.id(group.bodies[link])?, &group.mechanism.links[link]);
    let (body, wanted) = (context.world.body(id), link.rigid.position - start);
    if !(LINEAR_SLOP * body.extent.least_size..MAX_LENGTH).contains(&wanted.length())
        || !body.activity.is_moving()
    {
        return None;
    }
    let (rotation, local_pivot) = (link.rigid.spin.rotation, body.trajectory.local_pivot);
    let at_rest = Trajectory::at_rest(start - rotation * local_pivot, rotation);
    let moved = MovedBody { id, trajectory: Trajectory { pivot: start, local_pivot, ..at_rest } };
    let mut travel = wanted;
    for _ in 0..MAX_SLIDES {
        let pairs = obstacles(group, link, &moved, travel, context);
        match deepest_excess(&pairs, &moved, travel, context) {
            Some(excess) => travel += excess,
            None => return (travel != wanted).then_some(travel - wanted),
        }
    }
    Some(-wanted)
}

/// Each piece that is near the `travel` of a `link` and that it could not push aside, with that piece of the link.
fn obstacles(
    group: &JointGroup,
    link: &Link,
    moved: &MovedBody,
    travel: DVec3,
    context: &mut DynamicsContext,
) -> Vec<[ProxyId; 2]> {
    context.world.broad_phase.update_trees();
    let (world, mut pairs) = (&*context.world, Vec::new());
    for &own in &world.body(moved.id).proxies {
        if let Volume::Box(start) = world.broad_phase[own].shape.volume(&moved.trajectory) {
            let path = start.union(Bounds { min: start.min + travel, max: start.max + travel });
            world.broad_phase.query(&Volume::Box(path), |other| pairs.push([other, own]));
        }
    }
    pairs.retain(|&[other, _]| {
        let id: BodyId = context.world.broad_phase[other].body;
        let (entity, activity) = (context.world.body(id).entity, context.world.body(id).activity);
        let is_light = context.preparer.prepare(entity).is_ok_and(|it| {
            it.state.body_type == BodyType::Dynamic
                && it.state.anchor.is_none()
                && it.state.mass < link.mass()
        });
        let is_obstacle = !is_light && !group.bodies.contains(&entity);
        if is_obstacle && activity.is_moving() {
            context.prepare_for_contacts(id);
        }
        is_obstacle
    });
    pairs
}

/// The longest move that it takes to keep the second of any of `pairs` out of the first, after its `travel`.
fn deepest_excess(
    pairs: &[[ProxyId; 2]],
    moved: &MovedBody,
    travel: DVec3,
    context: &DynamicsContext,
) -> Option<DVec3> {
    let view = WorldView { world: &context.world, moved: core::slice::from_ref(moved) };
    let (mut clipper, mut manifolds) = (Clipper::default(), Manifolds::new());
    for &proxies in pairs {
        let colliders @ [a, b] = view.colliders(proxies);
        if a.interacts_with(b) && !(a.piece.is_sensor || b.piece.is_sensor) {
            let shapes = ShapePair::along(colliders, travel, 0.0);
            find_manifolds(&shapes, proxies, context.dt(), &mut clipper, &mut manifolds);
        }
    }
    let excesses = manifolds.iter_mut().filter_map(|manifold| {
        let colliders = view.colliders(manifold.proxies);
        let normal = manifold.outward(usize::from(colliders[0].proxy.body == moved.id));
        let depth = -manifold.separation() - normal.dot(travel);
        let is_one_way = colliders.iter().any(|it| it.piece.is_one_way());
        (depth > LINEAR_SLOP * manifold.size
            && (!is_one_way || one_way::face_each_other(colliders, manifold.geometry.normal))
            && manifold.apply_hooks(colliders))
        .then_some([depth, normal.x, normal.y, normal.z])
    });
    let [depth, normal @ ..] =
        excesses.reduce(|one, other| if other > one { other } else { one })?;
    Some(DVec3::from(normal) * depth)
}
