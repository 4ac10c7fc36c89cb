//! What collides, and with what.

use bevy::prelude::*;
use bevy_tumble::{Input, prelude::*};

use crate::support::{
    integrals::{faces, moved},
    solids::*,
    *,
};

fn dart() -> Polygon {
    Polygon::new([vec2(0.0, 0.0), vec2(0.9, -0.3), vec2(0.3, 0.15), vec2(0.15, 0.6)])
}

/// The lowest point of `mesh` at the body's pose.
fn lowest(sim: &Sim, body: Entity, mesh: Mesh) -> f32 {
    moved(&faces(mesh), sim.get::<Transform>(body))
        .iter()
        .flatten()
        .fold(f32::INFINITY, |least, corner| least.min(corner.y as f32))
}

#[test]
fn every_solid_comes_to_rest_on_every_kind_of_floor_at_any_scale() {
    fn both<T: Into<Shape> + Into<Mesh> + Clone>(primitive: T) -> (Shape, Mesh) {
        (primitive.clone().into(), primitive.into())
    }
    let solids = [
        both(Sphere::new(0.4)),
        both(Cuboid::new(0.4, 0.6, 0.9)),
        both(Cylinder::new(0.4, 0.5)),
        both(Capsule3d::new(0.2, 0.6)),
        both(Cone::new(0.4, 0.7)),
        both(ConicalFrustum { radius_top: 0.2, radius_bottom: 0.4, height: 0.5 }),
        both(Torus::new(0.2, 0.5)),
        both(Tetrahedron::default()),
        both(Extrusion::new(RegularPolygon::new(0.5, 7), 0.3)),
        both(Extrusion::new(Annulus::new(0.3, 0.5), 0.3)),
        both(Extrusion::new(CircularSector::new(0.5, 2.2), 0.3)),
    ];
    for (floor, scale) in
        [(0, Vec3::ONE), (1, Vec3::ONE), (2, Vec3::ONE), (1, vec3(1.5, -0.7, 1.0))]
    {
        for ((shape, mesh), as_mesh) in solids
            .iter()
            .flat_map(|solid| [(solid, false), (solid, true)])
            .filter(|it| !it.1 || floor == 1)
        {
            let mut sim = Sim::with_meshes();
            let sheet = sim.mesh(Plane3d::new(Vec3::Y, Vec2::splat(30.0)).mesh().subdivisions(20));
            _ = match floor {
                0 => sim.spawn(ground()),
                1 => sim.spawn(slab()),
                _ => sim.spawn((Collider, ShapeFromMesh, sheet)),
            };
            let place =
                Transform::from_xyz(0.3, 1.5, 0.2).with_rotation(tilted()).with_scale(scale);
            let body = sim.spawn((
                RigidBody,
                Collider,
                place,
                RollingResistance(0.1),
                SpinningResistance(0.1),
            ));
            let handle = sim.mesh(mesh.clone());
            if as_mesh {
                sim.insert(body, (ShapeFromMesh, handle))
            } else {
                sim.insert(body, shape.clone())
            }
            sim.seconds(12.0);
            let height = lowest(&sim, body, mesh.clone());
            assert!(
                is_asleep(&sim, body) && height.abs() < 0.008,
                "{shape:?} {floor} {scale} {as_mesh}: {height} {}",
                sim.spin(body)
            );
        }
    }
}

#[test]
fn every_flat_shape_comes_to_rest_in_2d_whatever_its_depth() {
    fn both<T: Into<Shape> + Into<Mesh> + Clone>(primitive: T) -> (Shape, Mesh) {
        (primitive.clone().into(), primitive.into())
    }
    let [a, b, c, d] = dart().vertices[..] else { unreachable!() };
    let mut concave = Mesh::from(Triangle2d::new(a, b, c));
    concave.merge(&Triangle2d::new(a, c, d).into()).unwrap();
    let flats = [
        both(Circle::new(0.4)),
        both(Ellipse::new(0.5, 0.3)),
        both(Rectangle::new(0.8, 0.3)),
        both(Capsule2d::new(0.2, 0.6)),
        both(Rhombus::new(0.9, 0.5)),
        both(Annulus::new(0.3, 0.4)),
        both(CircularSegment::new(0.5, 1.2)),
        (dart().into(), concave),
    ];
    for (shape, mesh) in flats {
        let mut sim = Sim::new();
        sim.insert_resource(Gravity::planar(Vec2::NEG_Y * 980.0));
        sim.spawn((
            Static,
            Collider,
            Shape::from(Rectangle::new(1e4, 50.0)),
            Transform::from_xyz(0.0, -25.0, -7.0),
        ));
        let place = Transform::from_xyz(0.0, 150.0, 900.0)
            .with_rotation(Quat::from_rotation_z(1.0))
            .with_scale(vec3(-100.0, 100.0, 1.0));
        let body =
            sim.spawn((RigidBody, Planar, Collider, shape.clone(), place, RollingResistance(0.1)));
        sim.seconds(12.0);
        let height = lowest(&sim, body, mesh);
        assert!(
            is_asleep(&sim, body) && height.abs() < 0.8 && sim.position(body).z == 900.0,
            "{shape:?}: {height}"
        );
    }
}

#[test]
fn a_ball_falls_through_the_hole_of_a_ring_and_into_the_notch_of_a_polygon() {
    let notched = Polygon::new([
        vec2(-2.0, -1.0),
        vec2(2.0, -1.0),
        vec2(2.0, 2.0),
        vec2(0.0, 0.0),
        vec2(-2.0, 2.0),
    ]);
    let flat = Transform::from_rotation(Quat::from_rotation_x(90_f32.to_radians()));
    for (shape, place, radius, height) in [
        (Shape::from(Torus::new(0.5, 1.0)), Transform::IDENTITY, 0.45, None),
        (Shape::from(Torus::new(0.5, 1.0)), Transform::IDENTITY, 1.0, Some(1.0)),
        (Shape::from(Extrusion::new(Annulus::new(0.6, 1.0), 0.4)), flat, 0.5, None),
        (Shape::from(Extrusion::new(Annulus::new(0.6, 1.0), 0.4)), flat, 1.0, Some(1.0)),
        (Shape::from(Extrusion::new(notched, 1.0)), Transform::IDENTITY, 0.5, Some(0.5_f32.sqrt())),
    ] {
        let mut sim = Sim::new();
        sim.spawn((Static, Collider, shape, place));
        let ball = sim.spawn(solid(Sphere::new(radius), Vec3::Y * 3.0));
        sim.seconds(3.0);
        match height {
            Some(height) => assert_close(sim.position(ball).y, height, 0.01),
            None => assert_close(sim.velocity(ball).y, -3.0 * G, 1e-5),
        }
    }
}

#[test]
fn a_compound_stands_on_its_parts_and_follows_their_edits() {
    let mut sim = Sim::new();
    sim.spawn(ground());
    let table = sim.spawn((
        solid(Cuboid::new(2.0, 0.1, 2.0), Vec3::Y * 1.2),
        children![(Mass(0.1), Transform::from_xyz(0.0, -9.0, 0.0))],
    ));
    let legs = [vec2(1.0, 1.0), vec2(-1.0, 1.0), vec2(0.0, -1.0)].map(|at| {
        sim.spawn((
            Shape::from(Capsule3d::new(0.1, 0.8)),
            Transform::from_xyz(at.x, -0.5, at.y),
            ChildOf(table),
        ))
    });
    sim.seconds(3.0);
    assert_close(sim.position(table).y, 1.0, 2e-3);
    legs.into_iter().for_each(|leg| _ = sim.world_mut().despawn(leg));
    sim.seconds(3.0);
    assert_close(sim.position(table).y, 0.05, 1e-2);
}

#[test]
fn layers_and_mounts_choose_what_meets() {
    let mut sim = Sim::new();
    sim.spawn((ground(), CollisionLayers::new(0b01, 0b01)));
    let [meets, unseen, blind] = [(0.0, 0b11, 0b01), (2.0, 0b10, 0b11), (4.0, 0b01, 0b10)].map(
        |(x, memberships, filters)| {
            sim.spawn((cube(1.0, vec3(x, 0.5, 0.0)), CollisionLayers::new(memberships, filters)))
        },
    );
    let wheel =
        sim.spawn((cube(0.8, Vec3::Y * 0.5), Hinge::new(Dir3::Y), HingeRate(2.0), ChildOf(meets)));
    sim.seconds(1.0);
    assert!(
        sim.position(meets).y > 0.49
            && sim.position(unseen).y < -4.0
            && sim.position(blind).y < -4.0
    );
    assert_eq!(sim.get::<HingeRate>(wheel).0, 2.0);
}

#[test]
fn a_shed_part_still_collides() {
    let mut sim = Sim::new();
    sim.spawn(ground());
    let body = sim.spawn(cube(1.0, Vec3::Y * 0.5));
    let part = sim.spawn((
        Shape::from(Cuboid::from_length(0.2)),
        Transform::from_xyz(0.7, 0.0, 0.0),
        ChildOf(body),
    ));
    sim.seconds(1.0);
    detach(sim.world_mut(), part).unwrap();
    sim.seconds(1.0);
    assert_close(sim.position(part).y, 0.1, 0.01);
    attach(sim.world_mut(), body, part).unwrap();
    sim.seconds(2.0);
    assert!(is_asleep(&sim, body) && sim.position(body).distance(Vec3::Y * 0.5) < 0.01);
}

#[test]
fn a_shape_that_cannot_collide_is_a_fault_until_it_is_mended() {
    let mut sim = Sim::new();
    for (shape, friction, flaw) in [
        (Shape::from(Segment3d::default()), 0.5, Flaw::CannotCollide),
        (Shape::from(Circle::new(1.0)), 0.5, Flaw::FlatInThreeDimensions),
        (Shape::from(InfinitePlane3d::default()), 0.5, Flaw::Endless),
        (Shape::from(Sphere::new(0.0)), 0.5, Flaw::OutOfRange),
        (Shape::default(), -1.0, Flaw::Negative(Input::Friction)),
    ] {
        let body = sim.spawn((solid(shape, Vec3::ZERO), Mass(1.0), Friction(friction)));
        sim.ticks(2);
        assert_eq!(
            (sim.fault(body), sim.position(body)),
            (Some(Fault::Part(body, flaw)), Vec3::ZERO)
        );
        sim.remove::<Collider>(body);
        sim.insert(body, Shape::default());
        sim.ticks(1);
        assert_eq!(sim.fault(body), None);
    }
    let wire = Shape::from(Segment3d::default());
    for scenery in [sim.spawn((Collider, wire.clone())), sim.spawn((Static, Collider, wire))] {
        sim.ticks(1);
        assert_eq!(sim.fault(scenery), Some(Fault::Part(scenery, Flaw::CannotCollide)));
        sim.insert(scenery, Shape::default());
        sim.ticks(1);
        assert_eq!(sim.fault(scenery), None);
    }
}

#[test]
fn a_collider_with_no_shape_and_a_hinge_with_no_body_each_warn_once() {
    let mut sim = Sim::new();
    sim.spawn((Name::new("bare floor"), Static, Collider));
    sim.spawn((Name::new("bare hinge"), Transform::IDENTITY, Hinge::default()));
    sim.ticks(5);
    for name in ["bare floor", "bare hinge"] {
        assert_eq!(crate::support::logs::warnings_about(name).len(), 1);
    }
}

#[test]
fn a_collider_stretched_past_all_reason_is_a_fault() {
    for shape in [
        Shape::from(Sphere::new(2.0)),
        Rhombus::new(1.0, 2.0).into(),
        Annulus::new(0.5, 1.0).into(),
    ] {
        for stretch in [1e20, -f32::MAX] {
            let mut sim = Sim::new();
            sim.spawn(solid(Cylinder::new(0.3, 0.3), Vec3::X * 0.7));
            let place = Transform::from_scale(vec3(1.0, 1.0, stretch));
            let wall = sim.spawn((Collider, shape.clone(), place));
            sim.ticks(2);
            assert_eq!(sim.fault(wall), Some(Fault::Part(wall, Flaw::OutOfRange)), "{shape:?}");
        }
    }
}
