//! Queries that start on a surface, or land on its seams.

use super::*;
use crate::support::random::Random;

fn flat_grid(cells: u32) -> Fixture {
    fixture(Heightfield::from_fn(Vec2::splat(12.0), UVec2::splat(cells + 1), |_| 0.0), default())
}

fn probes() -> [Shape; 4] {
    [
        Cuboid::from_length(0.5).into(),
        Sphere::new(0.25).into(),
        Cylinder::new(0.25, 0.5).into(),
        Capsule3d::new(0.15, 0.2).into(),
    ]
}

#[test]
fn a_ball_at_the_hit_of_a_ray_is_pushed_out_along_that_hits_normal() {
    let (mut random, filter) = (Random::new(1), SpatialFilter::default());
    let [cuboid, _, cylinder, capsule] = probes();
    for shape in
        [cuboid, cylinder, capsule, Cone::new(0.3, 0.5).into(), Tetrahedron::default().into()]
    {
        let mut sim = Sim::in_space();
        sim.spawn(fixture(shape, Transform::from_rotation(random.rotation())));
        sim.ticks(1);
        for _ in 0..200 {
            let from = random.direction() * 3.0;
            sim.space(|space| {
                let hit = space
                    .cast_ray(Ray3d::new(from, Dir3::new(-from).unwrap()), 9.0, &filter)
                    .unwrap();
                let (ball, pose) = (Sphere::new(0.4).into(), hit.point.into());
                let overlap = space.overlaps(&ball, pose, &filter)[0];
                assert_near(overlap.normal * overlap.distance, hit.normal * -0.4, 1e-2);
                assert_near(
                    space.cast_shape(&ball, pose, Dir3::X, 1.0, &filter).unwrap().normal,
                    hit.normal,
                    1e-2,
                );
            });
        }
    }
}

#[test]
fn a_cast_that_starts_in_a_flat_mesh_has_the_floors_normal() {
    let mut random = Random::new(2);
    for cells in [3, 24, 120] {
        let mut sim = Sim::in_space();
        sim.spawn(flat_grid(cells));
        sim.ticks(1);
        for shape in probes().iter().cycle().take(120) {
            let (pose, direction) =
                (random.vector(4.0).with_y(0.2).into(), Dir3::new(random.direction()).unwrap());
            let hit = sim
                .space(|space| {
                    space.cast_shape(shape, pose, direction, 3.0, &SpatialFilter::default())
                })
                .unwrap();
            assert_eq!(hit.distance, 0.0);
            assert_near(hit.normal, Vec3::Y, 2e-3);
        }
    }
}

#[test]
fn a_corner_that_lands_on_a_seam_of_tiles_has_the_floors_normal() {
    let mut sim = Sim::in_space();
    sim.spawn(Planar);
    for x in [3, -1, 0, 2, -4, 1, -3, -2] {
        sim.spawn(fixture(
            Rectangle::from_length(1.0),
            Transform::from_xyz(x as f32 + 0.5, -0.5, 0.0),
        ));
    }
    sim.ticks(1);
    // The tip of a rhombus, and the corner of a square that leads the way.
    for across in [-1.0, -0.5, 0.0, 0.25, 1.0_f32] {
        let shapes: [(Shape, _); 2] = [
            (Rhombus::new(0.5, 1.0).into(), 0.0),
            (Rectangle::from_length(1.0).into(), 0.5 * across.signum()),
        ];
        for ((shape, lead), seam) in
            shapes.iter().flat_map(|it| [-1.0, 0.0, 1.0].map(|seam| (it, seam)))
        {
            let (from, direction) =
                (vec3(seam - lead - across, 1.5, 0.0), Dir3::new(vec3(across, -1.0, 0.0)).unwrap());
            let hit = sim
                .space(|space| {
                    space.cast_shape(shape, from.into(), direction, 9.0, &SpatialFilter::default())
                })
                .unwrap();
            assert_near(hit.normal, Vec3::Y, 1e-4);
            assert_close(hit.distance, across.hypot(1.0), 1e-4);
        }
    }
}

#[test]
fn a_resting_bodys_shape_is_cast_along_the_floor_as_far_as_the_wall() {
    let mut random = Random::new(3);
    for (round, shape) in probes().iter().cycle().take(24).enumerate() {
        let mut sim = Sim::new();
        if round < 16 {
            sim.spawn(flat_grid([8, 48][round / 8]));
        } else {
            (-3..6).for_each(|x| {
                _ = sim.spawn(wall(vec3(x as f32, -1.0, -6.0), vec3(x as f32 + 1.0, 0.0, 6.0)))
            });
        }
        let far_wall =
            sim.spawn(wall(vec3(5.0, 0.0, -6.0), vec3(6.0, 0.1 + 2.0 * random.f32(), 6.0)));
        let body = sim.spawn((
            RigidBody,
            Collider,
            shape.clone(),
            Transform::from_translation(random.vector(1.0).with_y(0.25)),
        ));
        sim.seconds(0.5);
        let (pose, filter) =
            (sim.get::<Transform>(body).to_isometry(), SpatialFilter::default().ignoring_start());
        let all = sim.space(|space| space.cast_shape_all(shape, pose, Dir3::X, 9.0, &filter));
        assert_eq!(Vec::from_iter(all.iter().map(|hit| hit.part)), [far_wall], "round {round}");
        assert_eq!(
            sim.space(|space| space.cast_shape(shape, pose, Dir3::X, 9.0, &filter)),
            Some(all[0])
        );
        assert!((all[0].point.x - 5.0).abs() < 1e-4);
    }
}

#[test]
fn a_ray_from_inside_hits_an_arc_right_up_to_its_ends() {
    let mut random = Random::new(7);
    for _ in 0..20 {
        let (mut sim, radius) = (Sim::new(), random.magnitude(0.1, 10.0));
        let half_angle = random.between(0.2, 1.5);
        sim.spawn(fixture(Arc2d::new(radius, half_angle), default()));
        sim.ticks(1);
        for side in [-1.0, 1.0].repeat(20) {
            let angle = side * (half_angle - random.magnitude(2e-5, 2e-2));
            let target = Rot2::radians(angle) * Vec2::Y * radius;
            let heading = Rot2::radians(angle + side * random.between(0.0, 1.3)) * Dir2::Y;
            let ray = Ray2d::new(target - heading * 0.2 * radius, heading);
            let hit = sim.space(|space| space.cast_ray_2d(ray, radius, &SpatialFilter::default()));
            assert_close(hit.expect("a hit").distance, 0.2 * radius, 1e-4);
        }
    }
}
