//! The routines against brute force and against parry, on random shapes.

use core::f64::consts::TAU;
use std::sync::Arc;

use bevy::math::{DAffine3, DQuat, DVec3, DVec4, Vec3};
use fastrand::Rng;
use parry3d::{math::Pose, query::contact, shape::Cuboid};

use super::{
    cast::cast,
    contact::Clipper,
    distance::{separation, separation_along},
    points::ContactPoints,
    support::Support,
};
use crate::shape::{
    convex::{Convex, ConvexCore},
    hull::Hull,
    posed::PosedConvex,
};

fn random_vector(random: &mut Rng) -> DVec3 {
    DVec3::from([(); 3].map(|()| 2.0 * random.f64() - 1.0))
}

fn random_rotation(random: &mut Rng, is_planar: bool) -> DQuat {
    match random.u8(..4) {
        0 => DQuat::IDENTITY,
        _ if is_planar => DQuat::from_rotation_z(TAU * random.f64()),
        _ => DQuat::from_vec4(DVec4::from([(); 4].map(|()| random.f64() - 0.5))).normalize(),
    }
}

/// Any kind of core, about one unit across. A quarter are stretched.
fn random_shape(random: &mut Rng) -> Convex {
    let [x, y, z] = [(); 3].map(|()| 0.2 + 0.6 * random.f32());
    let core = match random.u8(..7) {
        0 | 1 => ConvexCore::Cuboid([x, y, z].into()),
        2 => ConvexCore::Frustum { bottom: x, top: x, half: y },
        3 => ConvexCore::Frustum { bottom: x, top: if random.bool() { z } else { 0.0 }, half: y },
        4 => ConvexCore::Capsule { radius: x, half: y },
        5 => ConvexCore::Capsule { radius: x, half: 0.0 },
        _ => {
            let points = Vec::from_iter((0..20).map(|_| random_vector(random).as_vec3() * 0.6));
            ConvexCore::Hull(Arc::new(Hull::around(&points).unwrap()))
        }
    };
    let scale = if random.u8(..4) == 0 { 1.0 + 0.4 * random_vector(random) } else { DVec3::ONE };
    Convex::new(core, &DAffine3::from_scale(scale))
}

/// Calls `check` with pairs that are from a little apart to deep in each other. A third are seen along Z.
fn for_each_pair(count: u64, mut check: impl FnMut(u64, [&Support; 2], &mut Rng)) {
    for seed in 0..count {
        let (mut random, is_planar) = (Rng::with_seed(seed), seed % 3 == 0);
        let shapes = [(); 2].map(|()| random_shape(&mut random));
        let [a, b] = shapes.each_ref().map(|shape| {
            Support::new(
                PosedConvex::new(shape, DVec3::ZERO, random_rotation(&mut random, is_planar)),
                is_planar,
            )
        });
        let away = if random.u8(..4) == 0 {
            DVec3::Y
        } else {
            a.seen(random_vector(&mut random)).normalize()
        };
        let gap = [0.0, 0.1, -0.002, -0.5][random.usize(..4)] * random.f64();
        let b = b.moved(a.furthest(away) - b.furthest(-away) + away * (a.radius + b.radius + gap));
        check(seed, [&a, &b], &mut random);
    }
}

#[test]
fn no_direction_parts_two_shapes_more_widely_than_their_normal() {
    for_each_pair(6000, |seed, shapes, random| {
        let found = separation(shapes, None, f64::INFINITY, 1.0);
        assert!(
            (separation_along(shapes, found.normal) - found.distance).abs() < 1e-6,
            "seed {seed}"
        );
        for spread in (0..300).map(|step| [10.0, 0.3, 0.01][step % 3]) {
            let other = shapes[0].seen(found.normal + random_vector(random) * spread).normalize();
            let wider = separation_along(shapes, other) - found.distance;
            // Of two ways out that are all but as short, either may be taken.
            let slack = if found.distance < 0.0 { 1e-4 - 0.01 * found.distance } else { 1e-5 };
            assert!(wider < slack, "seed {seed} is short by {wider} at {}", found.distance);
        }
    });
}

#[test]
fn the_points_of_two_shapes_are_on_both_and_include_the_deepest() {
    let (mut clipper, dot) = (Clipper::default(), Convex::POINT);
    for_each_pair(20_000, |seed, shapes, random| {
        let truth = separation(shapes, None, f64::INFINITY, 1.0);
        let hint = shapes[0].seen(truth.normal + random_vector(random) * 0.02).normalize();
        let normal = clipper.collide(shapes, random.bool().then_some(hint), 0.2, 1.0).unwrap();
        let contact = ContactPoints::reduce(normal, &mut clipper.candidates, 0.2, 1e-3).unwrap();
        if truth.distance < -0.05 {
            return;
        }
        // Two boxes that are apart settle for a point that is nearly the deepest.
        let slack = if truth.distance > 0.005 && !shapes.iter().any(|it| it.is_round()) {
            0.05
        } else {
            0.006
        };
        assert!(
            (contact.separation() - truth.distance).abs() < slack,
            "seed {seed}: {contact:?} at {}",
            truth.distance
        );
        for point in contact.points {
            for (shape, place) in
                shapes.into_iter().zip([point.position, point.flipped(normal).position])
            {
                let place =
                    Support::new(PosedConvex::new(&dot, place, DQuat::IDENTITY), shape.is_planar);
                let off = separation([shape, &place], None, f64::INFINITY, 1.0).distance;
                // On a rounded shape, a point is the core's moved along the normal. So a high one may lie inside.
                let slack = 0.06 + shape.radius.min(point.separation - truth.distance);
                assert!((-slack..0.06).contains(&off), "seed {seed}: {point:?} is {off} off");
            }
        }
    });
}

#[test]
fn a_cast_stops_where_stepping_along_it_first_touches() {
    let mut hits = 0;
    for_each_pair(3000, |seed, [a, b], random| {
        let direction = a.seen(random_vector(random)).normalize();
        let start = b.moved(a.seen(random_vector(random)) * 0.3 - direction * 4.0);
        let distance_after = |travel: f64| {
            separation([a, &start.moved(direction * travel)], None, f64::INFINITY, 1.0).distance
        };
        let hit = cast(a, &start, direction, 8.0).filter(|_| distance_after(0.0) > 0.0);
        let end = hit.map_or(if distance_after(0.0) > 0.0 { 8.0 } else { 0.0 }, |hit| hit.distance);
        assert!(
            end == 0.0 || (0..40).all(|step| distance_after(end * f64::from(step) / 40.0) > -1e-5),
            "seed {seed} goes through"
        );
        assert!(
            hit.is_none() || distance_after(end).abs() < 1e-5,
            "seed {seed} stops at {}",
            distance_after(end)
        );
        hits += usize::from(hit.is_some());
    });
    assert!(hits > 1000, "{hits}");
}

#[test]
fn overlapping_boxes_are_as_deep_as_parry_finds_them() {
    let (mut random, mut overlaps, mut clipper) = (Rng::with_seed(1), 0, Clipper::default());
    for _ in 0..5000 {
        let placed = [(); 2].map(|()| {
            let half = (random_vector(&mut random) * 0.3 + 0.4).as_vec3();
            (random_vector(&mut random) * 0.75, random_rotation(&mut random, false), half)
        });
        let [(p, one), (q, other)] = placed.map(|(center, rotation, half)| {
            (Pose::from_parts(center.as_vec3(), rotation.as_quat()), Cuboid::new(half))
        });
        let expected = contact(&p, &one, &q, &other, 0.0).unwrap().map_or(0.0, |it| it.dist);
        let boxes =
            placed.map(|(.., half)| Convex::new(ConvexCore::Cuboid(half), &DAffine3::IDENTITY));
        let [a, b] = [0, 1].map(|side| {
            Support::new(PosedConvex::new(&boxes[side], placed[side].0, placed[side].1), false)
        });
        clipper.collide([&a, &b], None, 0.0, 1.0);
        let depth = clipper.candidates.iter().fold(0.0, |least, point| point.separation.min(least));
        if expected > -0.1 {
            overlaps += usize::from(expected < 0.0);
            assert!(
                (depth - f64::from(expected)).abs() < 1e-3,
                "{depth} for {expected}: {placed:?}"
            );
        }
    }
    assert!(overlaps > 300);
}

#[test]
fn a_point_keeps_its_features_as_a_box_slides_and_changes_them_as_it_goes_over_an_edge() {
    let [table, block] = [Vec3::ONE, Vec3::splat(0.2)]
        .map(|half| Convex::new(ConvexCore::Cuboid(half), &DAffine3::IDENTITY));
    let features_at = |x: f64| {
        let [a, b] =
            [(&table, DVec3::ZERO), (&block, DVec3::new(x, 1.2, 0.0))].map(|(shape, center)| {
                Support::new(PosedConvex::new(shape, center, DQuat::IDENTITY), false)
            });
        let mut clipper = Clipper::default();
        clipper.collide([&a, &b], None, 0.1, 0.4).unwrap();
        Vec::from_iter(clipper.candidates.iter().map(|point| point.features))
    };
    let kept = |from: f64, to: f64| {
        features_at(from).into_iter().filter(|it| features_at(to).contains(it)).count()
    };
    assert_eq!([kept(0.0, 0.7), kept(0.7, 0.9), kept(0.9, 1.1)], [4, 2, 4]);
}

#[test]
fn a_hull_reaches_as_far_as_its_points_in_every_direction() {
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        let (turn, thickness) =
            (random_rotation(&mut random, false), 10_f64.powf(-4.5 * random.f64()));
        // Points of a lattice make many ties, and many that lie in one plane.
        let coarseness = [2.0, 5.0, 1e4][seed as usize % 3];
        let points = Vec::from_iter((0..random.usize(8..600)).map(|_| {
            let point = (random_vector(&mut random) * coarseness).round() / coarseness;
            (turn * (point * DVec3::new(1.0, thickness, 0.6))).as_vec3()
        }));
        let hull = Hull::around(&points).unwrap();
        let outward = hull.faces.iter().map(|face| face.normal);
        for direction in
            outward.chain((0..200).map(|_| random_vector(&mut random).normalize().as_vec3()))
        {
            let expected = points
                .iter()
                .map(|point| direction.dot(point - hull.center))
                .fold(f32::MIN, f32::max);
            let found = direction.dot(hull.points.furthest(direction));
            assert!((found - expected).abs() < 2e-4, "seed {seed}: {found} for {expected}");
        }
    }
}
