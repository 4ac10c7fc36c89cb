//! A surface is its shape, not its pieces.

use core::f32::consts::PI;

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};
use bevy_tumble::prelude::*;

use crate::support::{random::Random, solids::*, *};

/// The ways to make a flat floor at y = 0 that reaches from −2 to 18 along X, and 2 each way along Z.
#[derive(Clone, Copy, Debug)]
enum Floor {
    HalfSpace,
    Slab,
    /// A mesh, or separate boxes, with cells of this size.
    Grid(f32),
    Tiles(f32),
}

impl Floor {
    fn sim(self) -> Sim {
        let mut sim = Sim::with_meshes();
        match self {
            Self::HalfSpace => _ = sim.spawn(ground()),
            Self::Slab => _ = sim.spawn(slab()),
            Self::Grid(cell) => {
                let counts = (vec2(20.0, 4.0) / cell).ceil().as_uvec2();
                let mesh =
                    sim.mesh(sheet(counts, |it| vec3(it.x * cell - 2.0, 0.0, it.y * cell - 2.0)));
                sim.spawn((Static, Collider, ShapeFromMesh, mesh));
            }
            Self::Tiles(cell) => {
                for x in 0..(20.0 / cell) as u32 {
                    for z in 0..(4.0 / cell) as u32 {
                        let at = (uvec3(x, 0, z).as_vec3() + vec3(0.5, -0.5, 0.5)) * cell
                            - vec3(2.0, 0.0, 2.0);
                        let tile = Shape::from(Cuboid::from_length(cell));
                        sim.spawn((Static, Collider, tile, Transform::from_translation(at)));
                    }
                }
            }
        }
        sim
    }
}

const PIECED_FLOORS: [Floor; 6] = [
    Floor::Grid(20.0),
    Floor::Grid(1.0),
    Floor::Grid(0.2),
    Floor::Grid(0.1),
    Floor::Tiles(1.0),
    Floor::Tiles(0.5),
];

/// A mesh of `counts` quads, with `place` giving each vertex from its column and row.
pub(super) fn sheet(counts: UVec2, place: impl Fn(Vec2) -> Vec3) -> Mesh {
    let cells =
        |counts: UVec2| (0..counts.x).flat_map(move |x| (0..counts.y).map(move |y| uvec2(x, y)));
    let positions: Vec<_> = cells(counts + 1).map(|cell| place(cell.as_vec2())).collect();
    let corners = [(0, 0), (0, 1), (1, 1), (0, 0), (1, 1), (1, 0)];
    let indices =
        cells(counts).flat_map(|it| corners.map(|(x, y)| (it.x + x) * (counts.y + 1) + it.y + y));
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_indices(Indices::U32(indices.collect()))
}

#[test]
fn a_sliding_cube_stops_where_friction_says_on_every_floor() {
    for floor in [Floor::HalfSpace, Floor::Slab].into_iter().chain(PIECED_FLOORS) {
        let mut sim = floor.sim();
        let body = sim.spawn((cube(0.5, vec3(0.03, 0.25, 0.07)), LinearVelocity(Vec3::X * 8.0)));
        for _ in 0..128 {
            sim.ticks(1);
            assert!(
                (sim.position(body).y - 0.25).abs() < 0.002,
                "{floor:?}: {}",
                sim.position(body)
            );
        }
        let slid = sim.position(body).x - 0.03;
        assert!((slid - 64.0 / (2.0 * 0.5 * G)).abs() < 0.03, "{floor:?}: {slid}");
    }
}

#[test]
fn a_driven_upright_cylinder_is_held_back_by_nothing_but_friction() {
    for floor in PIECED_FLOORS {
        let mut sim = floor.sim();
        let body = sim.spawn((
            solid(Cylinder::new(0.3, 1.8), vec3(0.03, 0.9, 0.07)),
            LockedAxes::ROTATION_LOCKED,
        ));
        for _ in 0..192 {
            sim.edit::<LinearVelocity>(body).x = 5.0;
            sim.ticks(1);
        }
        // Friction takes μ·g·dt from each tick's speed, and so about half of that from its mean.
        let expected = vec3(0.03 + 3.0 * (5.0 - 0.5 * G * DT / 2.0), 0.9, 0.07);
        assert!(sim.position(body).distance(expected) < 0.05, "{floor:?}: {}", sim.position(body));
    }
}

#[test]
fn a_smooth_ball_bounces_straight_on_from_any_spot_of_any_floor() {
    let mut random = Random::new(41);
    for floor in PIECED_FLOORS {
        let mut sim = floor.sim();
        for round in 0..8 {
            let at = if round == 0 {
                vec3(0.78, 2.5, 0.81)
            } else {
                random.vector(1.0).with_y(random.between(1.0, 3.0))
            };
            let motion = (LinearVelocity(Vec3::X * 4.0), Restitution(0.8), Friction(0.0));
            let ball = sim.spawn((solid(Sphere::new(0.5), at), motion));
            sim.seconds(2.5);
            let velocity = sim.velocity(ball);
            assert!(
                velocity.xz().distance(Vec2::X * 4.0) < 0.01,
                "{floor:?} from {at}: {velocity}"
            );
            assert!(sim.position(ball).y > 0.49);
            sim.world_mut().despawn(ball);
        }
    }
}

#[test]
fn what_rolls_slowly_keeps_its_height_and_its_speed_at_every_seam() {
    let mut random = Random::new(64);
    let radius = 0.15;
    let shapes = [
        Shape::from(Sphere::new(radius)),
        Cylinder::new(radius, 0.1).into(),
        Capsule3d::new(radius, 0.1).into(),
        Torus { major_radius: radius - 0.04, minor_radius: 0.04 }.into(),
    ];
    for floor in PIECED_FLOORS {
        let mut sim = floor.sim();
        for shape in shapes.iter().cycle().take(16) {
            let speed = random.between(0.3, 2.0);
            let at = vec3(random.between(0.0, 1.0), radius, random.between(0.15, 0.35));
            let motion =
                (LinearVelocity(Vec3::X * speed), AngularVelocity(Vec3::NEG_Z * speed / radius));
            let body = sim.spawn((solid(shape.clone(), at), motion));
            sim.edit::<Transform>(body).rotate_x(PI / 2.0);
            for _ in 0..192 {
                sim.ticks(1);
                let (height, velocity) = (sim.position(body).y, sim.velocity(body));
                assert!(
                    (height / radius - 1.0).abs() < 0.001
                        && velocity.distance(Vec3::X * speed) < 0.01 * speed,
                    "{shape:?} on {floor:?} at {speed}: {height} high, at {velocity}"
                );
            }
            sim.world_mut().despawn(body);
        }
    }
}

#[test]
fn thin_rods_and_hoops_come_to_lie_on_top_of_every_floor() {
    let mut random = Random::new(42);
    for floor in PIECED_FLOORS {
        let mut sim = floor.sim();
        for round in 0..12 {
            let shape = if round % 4 == 3 {
                Shape::from(Torus::new(0.47, 0.5))
            } else {
                Capsule3d::new(0.015, 1.3).into()
            };
            let (at, rotation) = match round {
                0 => (vec3(0.3, 1.5, 0.4), Quat::from_rotation_z(70_f32.to_radians())),
                _ => (random.vector(0.2) + vec3(8.0, 1.2, 0.0), random.rotation()),
            };
            let body = sim.spawn((
                solid(shape.clone(), at),
                RollingResistance(0.2),
                SpinningResistance(0.2),
            ));
            sim.edit::<Transform>(body).rotation = rotation;
            sim.seconds(5.0);
            let (height, axis) = (sim.position(body).y, sim.rotation(body) * Vec3::Y);
            // Rolling resistance can hold a hoop on its edge, so only the lowest point is certain.
            let below_center =
                if round % 4 == 3 { 0.485 * axis.xz().length() } else { 0.65 * axis.y.abs() };
            let lowest = height - below_center - 0.015;
            let is_over_floor = sim.position(body).z.abs() < 1.3;
            assert!(
                !is_over_floor && round > 0 || lowest.abs() < 0.001,
                "{shape:?} on {floor:?} in round {round}: at {}, with its lowest point at {lowest}",
                sim.position(body)
            );
            sim.world_mut().despawn(body);
        }
    }
}

#[test]
fn smooth_flat_shapes_keep_their_speed_over_tiles() {
    let hexagon = RegularPolygon::new(20.0, 6);
    let shapes = [
        (Shape::from(hexagon), PI / 6.0, hexagon.inradius()),
        (Ellipse::new(24.0, 12.0).into(), 0.0, 12.0),
        (Rectangle::new(40.0, 20.0).into(), 0.0, 10.0),
        (Circle::new(12.0).into(), 0.0, 12.0),
        (Capsule2d::new(10.0, 30.0).into(), PI / 2.0, 10.0),
    ];
    let mut random = Random::new(63);
    let mut speeds = vec![20.0, 200.0, 900.0];
    speeds.extend((0..30).map(|_| random.between(20.0, 900.0)));
    for ((shape, angle, height), &speed) in
        shapes.iter().flat_map(|it| speeds.iter().map(move |speed| (it, speed)))
    {
        let mut sim = Sim::new();
        sim.insert_resource(Gravity::planar(Vec2::NEG_Y * 980.0));
        for x in -2..64 {
            let at = Transform::from_xyz(32.0 * x as f32, -16.0, 0.0);
            sim.spawn((Static, Collider, Shape::from(Rectangle::from_length(32.0)), at));
        }
        let motion = (Planar, Friction(0.0), LinearVelocity(Vec3::X * speed));
        let body = sim.spawn((solid(shape.clone(), vec3(3.0, *height, 0.0)), motion));
        sim.edit::<Transform>(body).rotate_z(*angle);
        sim.seconds(2.0);
        assert!(
            (sim.velocity(body).x / speed - 1.0).abs() < 0.002,
            "{shape:?} at {speed}: {}",
            sim.velocity(body)
        );
    }
}

#[test]
fn a_smooth_ball_climbs_a_half_pipe_as_high_however_its_facets_are_cut_into_triangles() {
    let [whole, cut] = [1, 7].map(|strips| {
        let mut sim = Sim::with_meshes();
        let place = |it: Vec2| {
            let around = -Vec2::from_angle(PI * it.x / 128.0) * 3.0;
            vec3(around.x, around.y + 3.0, it.y * 2.0 / strips as f32 - 1.0)
        };
        let pipe = sim.mesh(sheet(uvec2(128, strips), place));
        sim.spawn((Static, Collider, ShapeFromMesh, pipe));
        let ball = sim.spawn((solid(Sphere::new(0.1), vec3(-2.9, 3.0, 0.13)), Friction(0.0)));
        let mut highest = 0.0_f32;
        for _ in 0..160 {
            sim.ticks(1);
            let at = sim.position(ball);
            assert!(at.xy().distance(Vec2::Y * 3.0) < 2.905 && (at.z - 0.13).abs() < 0.01, "{at}");
            highest = if at.x > 0.0 { highest.max(at.y) } else { highest };
        }
        highest
    });
    assert!((whole - cut).abs() < 0.02 && (2.5..3.0).contains(&whole), "{whole} and {cut}");
}

#[test]
fn true_edges_still_stop_a_slider_and_let_it_tip_over() {
    for floor in [Floor::Grid(0.2), Floor::Tiles(0.5)] {
        let mut sim = floor.sim();
        let curb = Shape::from(Cuboid::new(1.0, 0.02, 1.0));
        sim.spawn((Static, Collider, curb, Transform::from_xyz(2.5, 0.01, 0.0)));
        let motion = (LinearVelocity(Vec3::X * 2.0), Friction(0.0), LockedAxes::ROTATION_LOCKED);
        let slider = sim.spawn((cube(0.5, Vec3::Y * 0.25), motion));
        let [balanced, overhanging] =
            [(6.0, 1.97), (8.0, 2.03)].map(|(x, z)| sim.spawn(cube(0.5, vec3(x, 0.25, z))));
        sim.seconds(3.0);
        assert_near(sim.position(slider), vec3(1.75, 0.25, 0.0), 0.003);
        assert!(is_asleep(&sim, balanced) && sim.position(overhanging).y < -1.0, "{floor:?}");
    }
}

#[test]
fn a_wide_box_rests_on_a_fine_mesh_beside_a_wall_and_a_small_one_falls_through_a_hole_in_it() {
    let mut sim = Sim::with_meshes();
    // The floor reaches from 0 to 6 along X and then turns up into a wall. It has a gap along Z, from 3 to 3.5.
    for from in [0.0, 3.5] {
        let place =
            |it: Vec2| vec3((it.x * 0.1).min(6.0), (it.x * 0.1 - 6.0).max(0.0), from + it.y * 0.1);
        let mesh = sim.mesh(sheet(uvec2(80, 30), place));
        sim.spawn((Static, Collider, ShapeFromMesh, mesh));
    }
    let wide = sim.spawn((cube(4.0, vec3(3.9, 2.0, 3.2)), LinearVelocity(Vec3::X * 2.0)));
    let small = sim.spawn(cube(0.3, vec3(0.5, 0.16, 3.25)));
    sim.seconds(2.0);
    assert!(
        sim.position(wide).distance(vec3(4.0, 2.0, 3.2)) < 0.02 && is_asleep(&sim, wide),
        "{}",
        sim.position(wide)
    );
    assert!(sim.position(small).y < -10.0);
}

#[test]
fn a_round_body_that_passes_clear_of_a_long_edge_is_left_alone() {
    for seed in 0..40 {
        let (mut sim, mut random) = (Sim::with_meshes(), Random::new(seed));
        sim.insert_resource(Gravity::ZERO);
        let reach = random.magnitude(10.0, 100.0);
        let corners = [Vec3::Z * reach, Vec3::NEG_Z * reach, Vec3::X];
        scenery::spawn_level(&mut sim, &[corners.map(|corner| corner.as_dvec3())]);
        let shape = match seed % 2 {
            0 => Shape::from(Cylinder::new(0.3, 1.8)),
            _ => Shape::from(Capsule3d::new(0.3, 1.2)),
        };
        let (gap, velocity) = (random.between(0.002, 0.005), Vec3::Z * random.between(1.0, 6.0));
        let place = Transform::from_xyz(-0.3 - gap, random.between(-0.5, 0.5), 0.0);
        let body = sim.spawn((RigidBody, Collider, shape, place, LinearVelocity(velocity)));
        sim.seconds(1.0);
        assert_eq!(sim.velocity(body), velocity, "seed {seed}");
    }
}
