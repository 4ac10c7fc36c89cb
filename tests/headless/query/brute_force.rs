//! Every kind of query on every kind of collider, against the distance fields of all of them in turn.

use bevy::math::DVec3;

use super::{fields::*, *};
use crate::support::{
    integrals::{faces, moved},
    random::Random,
};

/// A share of the scale of a scene. Its coordinates are rounded to about a hundredth of that.
const TOLERANCE: f64 = 2e-4;

/// The ends of an arc are straight, and may be this share of its radius off.
const ARC_TOLERANCE: f64 = 5e-4;

/// Scenes with a ray that leaves a torus, a point just in the hole of an annulus, and a cast that starts in several links of one.
const RARE_SEEDS: [u64; 3] = [83, 184, 326];

struct Scene {
    sim: Sim,
    random: Random,
    scale: f32,
    is_planar: bool,
    parts: Vec<(Entity, Field)>,
}

impl Scene {
    fn empty(seed: u64, is_planar: bool) -> Self {
        let (mut sim, mut random) = (Sim::with_meshes(), Random::new(seed));
        sim.insert_resource(Gravity::ZERO).world_mut().spawn(Planar);
        Self { sim, scale: random.magnitude(1e-2, 1e2), random, is_planar, parts: Vec::new() }
    }

    /// Some of each kind of shape, half of them parts of one body.
    fn full(seed: u64, is_planar: bool) -> Self {
        let mut scene = Self::empty(seed, is_planar);
        let frame = scene.place();
        let body = scene.sim.spawn((Kinematic, Collider, frame));
        for index in 0..2 * SOLIDS {
            let (shape, field) = scene.shape(index % if is_planar { FLATS } else { SOLIDS });
            let place = scene.place();
            let part = scene.sim.spawn((shape, place));
            if index < SOLIDS {
                scene.sim.insert(part, (Static, Collider));
            } else {
                let local = GlobalTransform::from(place).reparented_to(&frame.into());
                scene.sim.insert(part, (ChildOf(body), local.with_scale(Vec3::ONE)));
            }
            scene.parts.push((part, placed(field, place)));
        }
        if !is_planar {
            scene.add_level();
        }
        scene.sim.ticks(1);
        scene
    }

    /// A mesh and a heightfield, both stretched, and endless ground.
    fn add_level(&mut self) {
        let hills =
            Heightfield::from_fn(vec2(6.0, 5.0), uvec2(6, 5), |_| self.random.between(-0.5, 0.5));
        let ring = Mesh::from(Torus::new(0.5, 1.5).mesh().major_resolution(6).minor_resolution(4));
        let places = [(); 2].map(|()| self.place().with_scale(vec3(1.0, 0.7, 1.3) * self.scale));
        let fields = [(Mesh::from(&hills), places[0]), (ring.clone(), places[1])]
            .map(|(mesh, place)| surface(moved(&faces(mesh), place)));
        let ring = (Static, Collider, ShapeFromMesh, self.sim.mesh(ring), places[1]);
        let parts = [self.sim.spawn(fixture(hills, places[0])), self.sim.spawn(ring)];
        self.parts.extend(parts.into_iter().zip(fields));

        let place = Transform::from_xyz(0.0, -3.5 * self.scale, 0.0)
            .with_rotation(Quat::from_rotation_x(0.2));
        let ground = self.sim.spawn(fixture(InfinitePlane3d::default(), place));
        self.parts.push((ground, placed(Box::new(|point| point.y), place)));
    }

    fn shape(&mut self, kind: u8) -> (Shape, Field) {
        (if self.is_planar { flat } else { solid })(kind, self.scale, &mut self.random)
    }

    fn point(&mut self) -> Vec3 {
        let point = self.random.vector(self.scale);
        if self.is_planar { point.with_z(0.0) * 6.0 } else { point * 4.0 }
    }

    fn place(&mut self) -> Transform {
        let rotation = match self.is_planar {
            true => Quat::from_rotation_z(self.random.between(-3.0, 3.0)),
            false => self.random.rotation(),
        };
        Transform::from_translation(self.point()).with_rotation(rotation)
    }

    fn ball(&self, radius: f32) -> Shape {
        if self.is_planar { Circle::new(radius).into() } else { Sphere::new(radius).into() }
    }

    fn tolerance(&self) -> f64 {
        f64::from(self.scale) * if self.is_planar { ARC_TOLERANCE } else { TOLERANCE }
    }

    /// Checks the `hits` of a ball of `radius`, which is zero for a ray. Returns how many normals it has checked.
    fn check_cast(&self, hits: &[Hit], ray: Ray3d, radius: f64, limit: f64) -> usize {
        let (from, direction, tolerance) =
            (ray.origin.as_dvec3(), ray.direction.as_dvec3(), self.tolerance());
        assert!(hits.is_sorted_by_key(|hit| hit.distance));
        let mut normals = 0;
        for (index, (part, field)) in self.parts.iter().enumerate() {
            let case = format!("part {index} of scale {}, {ray:?}, radius {radius}", self.scale);
            // A graze may go either way, so the hit lies between those of a slightly larger and a slightly smaller ball.
            let earliest = march(field, from, direction, radius + tolerance, limit);
            let latest = march(field, from, direction, (radius - tolerance).max(0.0), limit);
            let Some(hit) = hits.iter().find(|hit| hit.part == *part) else {
                assert_eq!(latest, None, "missed {case}");
                continue;
            };
            let distance = f64::from(hit.distance);
            assert!(
                earliest.is_some_and(|it| it <= distance)
                    && latest.is_none_or(|it| distance <= it + 10.0 * tolerance),
                "{distance} is not from {earliest:?} to {latest:?}: {case}"
            );
            if distance > 0.0 {
                let (point, normal, center) =
                    (hit.point.as_dvec3(), hit.normal.as_dvec3(), from + direction * distance);
                assert!(field(point).abs() < tolerance, "{hit:?} is off the surface: {case}");
                assert!(
                    center.distance(point + normal * radius) < 20.0 * tolerance,
                    "{hit:?} is off the ball: {case}"
                );
                // Just off a face, the field rises along the normal. Next to an edge it need not.
                let above = point + normal * tolerance * 4.0;
                normals +=
                    usize::from(gradient(field, above, tolerance / 4.0).distance(normal) < 0.01);
            } else {
                normals += 1;
            }
        }
        normals
    }
}

fn for_each_scene(mut check: impl FnMut(Scene)) {
    let count = std::env::var("QUERY_SCENES").map_or(10, |count| count.parse().unwrap());
    (0..count).chain(RARE_SEEDS).for_each(|seed| {
        [false, true].into_iter().for_each(|is_planar| check(Scene::full(seed, is_planar)))
    });
}

#[test]
fn rays_and_balls_stop_where_marching_through_every_shape_does() {
    let (mut count, mut normals, filter) = (0, 0, SpatialFilter::default());
    for_each_scene(|mut scene| {
        for index in 0..120 {
            let ray = Ray3d::new(scene.point(), Dir3::new(scene.point()).unwrap());
            let (flat_ray, limit) = (
                Ray2d::new(ray.origin.xy(), Dir2::new(ray.direction.xy()).unwrap()),
                8.0 * scene.scale,
            );
            let radius =
                if index % 2 == 0 { 0.0 } else { scene.random.magnitude(0.02, 1.0) * scene.scale };
            let (ball, pose, is_planar) = (scene.ball(radius), ray.origin.into(), scene.is_planar);
            let (first, hits) = scene.sim.space(|space| match (radius, is_planar) {
                (0.0, false) => {
                    (space.cast_ray(ray, limit, &filter), space.cast_ray_all(ray, limit, &filter))
                }
                (0.0, true) => (
                    space.cast_ray_2d(flat_ray, limit, &filter),
                    space.cast_ray_all_2d(flat_ray, limit, &filter),
                ),
                _ => (
                    space.cast_shape(&ball, pose, ray.direction, limit, &filter),
                    space.cast_shape_all(&ball, pose, ray.direction, limit, &filter),
                ),
            });
            assert_eq!(first, hits.first().copied());
            normals += scene.check_cast(&hits, ray, radius.into(), limit.into());
            count += hits.len();
        }
    });
    assert!(
        count > 2000 && normals as f32 > 0.98 * count as f32,
        "{normals} true normals of {count}"
    );
}

#[test]
fn the_nearest_point_and_the_overlaps_are_those_of_the_fields() {
    let (mut overlaps, filter) = (0, SpatialFilter::default());
    for_each_scene(|mut scene| {
        for _ in 0..120 {
            let (point, radius) = (scene.point(), scene.random.magnitude(0.02, 1.0) * scene.scale);
            let (ball, is_planar, tolerance) =
                (scene.ball(radius), scene.is_planar, scene.tolerance());
            let (nearest, around_point, around_ball) = scene.sim.space(|space| {
                let (nearest, around) = match is_planar {
                    true => (
                        space.nearest_point_2d(point.xy(), f32::INFINITY, &filter),
                        space.overlaps_point_2d(point.xy(), &filter),
                    ),
                    false => (
                        space.nearest_point(point, f32::INFINITY, &filter),
                        space.overlaps_point(point, &filter),
                    ),
                };
                (nearest.unwrap(), around, space.overlaps(&ball, point.into(), &filter))
            });
            let distances = Vec::from_iter(
                scene.parts.iter().map(|(part, field)| (*part, field(point.as_dvec3()))),
            );
            let least = distances.iter().map(|it| it.1).fold(f64::MAX, f64::min).max(0.0);
            for distance in [nearest.distance, nearest.point.distance(point)] {
                assert!(
                    (f64::from(distance) - least).abs() < tolerance,
                    "{nearest:?} is not {least} from {point}"
                );
            }
            for (hits, radius) in [(around_point, 0.0), (around_ball, f64::from(radius))] {
                assert!(hits.is_sorted_by_key(|hit| hit.distance));
                overlaps += hits.len();
                for (index, &(part, distance)) in distances.iter().enumerate() {
                    let (hit, gap) = (hits.iter().find(|hit| hit.part == part), distance - radius);
                    assert!(
                        hit.is_some() == (gap < 0.0) || gap.abs() < tolerance,
                        "part {index}: {hit:?} at {gap}"
                    );
                    if let Some(hit) = hit.filter(|_| distance > tolerance) {
                        assert!(
                            (f64::from(hit.distance) - gap).abs() < tolerance,
                            "part {index}: {hit:?} at {gap}"
                        );
                    }
                }
            }
        }
    });
    assert!(overlaps > 1000, "{overlaps}");
}

#[test]
fn the_overlapping_bodies_are_those_of_the_overlaps() {
    let (mut count, filter) = (0, SpatialFilter::default());
    for_each_scene(|mut scene| {
        let kinds = if scene.is_planar { FLATS } else { SOLIDS };
        for round in 0..60 {
            let ((shape, _), place) = (scene.shape(round % kinds), scene.place());
            let (pose, tolerance) =
                (Isometry3d::new(scene.point(), place.rotation), scene.tolerance());
            let (bodies, hits) = scene.sim.space(|space| {
                (
                    space.overlapping_bodies(&shape, pose, &filter),
                    space.overlaps(&shape, pose, &filter),
                )
            });
            assert!(bodies.is_sorted_by(|one, other| one < other));
            for hit in hits.iter().filter(|hit| f64::from(hit.distance) < -tolerance) {
                assert!(bodies.contains(&hit.body), "{hit:?} is missed by {shape:?}");
            }
            assert!(
                bodies.iter().all(|&body| hits.iter().any(|hit| hit.body == body)),
                "{shape:?}"
            );
            count += bodies.len();
        }
    });
    assert!(count > 500, "{count}");
}

/// The ball fits the hole of any ring, so the field gives the true depth.
#[test]
fn a_ball_whose_centre_is_in_a_shape_is_given_the_shortest_way_out() {
    let mut count = 0;
    for seed in 0..360 {
        let mut scene = Scene::empty(seed, seed % 2 == 1);
        let kinds = if scene.is_planar { FLATS } else { SOLIDS };
        let ((shape, field), place) = (scene.shape((seed / 2) as u8 % kinds), scene.place());
        let (field, tolerance) = (placed(field, place), scene.tolerance());
        scene.sim.spawn(fixture(shape.clone(), place));
        scene.sim.ticks(1);
        for _ in 0..400 {
            let center = place.translation + scene.point() / 3.0;
            let radius = scene.random.between(0.01, 0.15) * scene.scale;
            if field(center.as_dvec3()) >= 0.0 {
                continue;
            }
            let (ball, filter) = (scene.ball(radius), SpatialFilter::default());
            let hit = scene.sim.space(|space| space.overlaps(&ball, center.into(), &filter))[0];
            let gap_at = |center: Vec3| field(center.as_dvec3()) - f64::from(radius);
            let gap_after = gap_at(center - hit.normal * hit.distance);
            assert!(gap_after.abs() < 10.0 * tolerance, "{hit:?} leaves {gap_after}: {shape:?}");
            assert!(
                f64::from(hit.distance) >= gap_at(center) - tolerance,
                "{hit:?} is a detour: {shape:?}"
            );
            count += 1;
        }
    }
    assert!(count > 5000, "{count}");
}

#[test]
fn a_box_in_the_wall_of_a_tube_leaves_by_the_hole_only_if_it_fits() {
    let mut sim = Sim::new();
    sim.spawn(fixture(Extrusion::new(Annulus::new(1.0, 5.0), 20.0), default()));
    sim.ticks(1);
    // The far corners of the smaller are on the hole's edge at x = 0.8. The larger is wider across its corners than the hole.
    for (side, normal, depth) in [(1.2, Vec3::NEG_X, 2.6 - 0.8), (1.6, Vec3::X, 5.0 - 1.2)] {
        let (cube, pose) = (Cuboid::from_length(side).into(), Isometry3d::from_xyz(2.0, 0.0, 0.0));
        let hit = sim.space(|space| space.overlaps(&cube, pose, &SpatialFilter::default()))[0];
        assert_near(hit.normal * -hit.distance, normal * depth, 0.01);
    }
}

/// To the shape it is the ball that moves, the other way.
#[test]
fn any_convex_shape_is_cast_at_balls_as_they_would_be_at_it() {
    let mut count = 0;
    for seed in 0..12 {
        let mut scene = Scene::empty(seed, seed % 2 == 1);
        let (radius, limit, tolerance) = (0.5 * scene.scale, 8.0 * scene.scale, scene.tolerance());
        let balls = [(); 12].map(|()| {
            let (ball, center) = (scene.ball(radius), scene.point());
            (scene.sim.spawn(fixture(ball, Transform::from_translation(center))), center.as_dvec3())
        });
        scene.sim.ticks(1);
        for index in 0..100 {
            let (shape, field) =
                scene.shape(index % if scene.is_planar { CONVEX_FLATS } else { CONVEX_SOLIDS });
            let (place, direction) = (scene.place(), Dir3::new(scene.point()).unwrap());
            let field = placed(field, place);
            let hits = scene.sim.space(|space| {
                space.cast_shape_all(
                    &shape,
                    place.to_isometry(),
                    direction,
                    limit,
                    &SpatialFilter::default(),
                )
            });
            count += hits.len();
            for (ball, center) in balls {
                let [earliest, latest] = [tolerance, -tolerance].map(|more| {
                    march(
                        &field,
                        center,
                        -direction.as_dvec3(),
                        f64::from(radius) + more,
                        limit.into(),
                    )
                    .unwrap_or(f64::MAX)
                });
                let distance = hits
                    .iter()
                    .find(|hit| hit.part == ball)
                    .map_or(f64::MAX, |hit| hit.distance.into());
                assert!(
                    (earliest..=latest).contains(&distance),
                    "{distance} for {earliest} to {latest}: {shape:?}"
                );
            }
        }
    }
    assert!(count > 500, "{count}");
}

#[test]
fn a_hit_names_its_triangle_as_the_mesh_numbers_them() {
    let (mut sim, mut random) = (Sim::with_meshes(), Random::new(1));
    let hills =
        Heightfield::from_fn(vec2(10.0, 12.0), uvec2(23, 31), |at| ops::sin(at.x) * ops::cos(at.y));
    let triangles = faces(&hills);
    let parts = [spawn_level(&mut sim, &triangles), sim.spawn(fixture(hills, default()))];
    sim.ticks(1);
    for _ in 0..300 {
        let from = random.vector(5.0).with_y(3.0);
        let hits = sim.space(|space| {
            space.cast_ray_all(Ray3d::new(from, Dir3::NEG_Y), 9.0, &SpatialFilter::default())
        });
        for part in parts {
            let hit = hits.iter().find(|hit| hit.part == part).unwrap();
            let face @ [a, b, c] = triangles[hit.triangle.unwrap() as usize];
            assert!(to_triangle(hit.point.as_dvec3(), face) < 1e-5);
            assert_near(hit.normal, DVec3::cross(b - a, c - a).normalize().as_vec3(), 1e-4);
        }
    }
}
