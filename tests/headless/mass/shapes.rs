//! The mass of every primitive, and `MassProperties` as a value.

use core::f32::consts::PI;

use bevy::{math::DVec3, mesh::RingMeshBuilder, prelude::*};
use bevy_tumble::{Input, prelude::*};

use crate::support::{integrals::*, random::Random, *};

/// The meshes are this fine, which leaves them within [`FACETS`] of the true shape.
const SIDES: u32 = 360;
const FACETS: f32 = 4e-4;

/// As it is; stretched, mirrored and moved; and turned as well.
fn places() -> [Transform; 3] {
    let stretched = Transform::from_xyz(0.3, -2.0, 1.0).with_scale(vec3(3.0, -0.4, 1.3));
    [Transform::IDENTITY, stretched, stretched.with_rotation(tilted())]
}

#[track_caller]
fn check(shape: impl Into<Shape>, hollow: bool, expected: impl Fn(Transform) -> MassProperties) {
    let (mut sim, shape) = (Sim::new(), shape.into());
    for place in places() {
        let body = sim.spawn(RigidBody);
        let part = sim.spawn((shape.clone(), place, ChildOf(body)));
        if hollow {
            sim.insert(part, Hollow);
        }
        sim.ticks(1);
        assert_same_mass(sim.mass(body), expected(place), FACETS);
    }
}

#[track_caller]
fn check_solid(shape: impl Into<Shape> + Clone, mesh: impl Into<Mesh>) {
    let faces = faces(mesh);
    check(shape.clone(), false, |place| volume(&moved(&faces, place)));
    check(shape, true, |place| area(&moved(&faces, place)));
}

#[track_caller]
fn check_sheet(shape: impl Into<Shape> + Clone, faces: &[Face]) {
    check(shape.clone(), false, |place| area(&moved(faces, place)));
    check(shape, true, |place| length(&boundary(&moved(faces, place))));
}

/// The sides of a prism on `lines`, 0.7 deep.
fn walls(lines: &[[DVec3; 2]]) -> Vec<Face> {
    let z = DVec3::Z * 0.35;
    lines.iter().flat_map(|&[a, b]| [[a - z, b - z, b + z], [a - z, b + z, a + z]]).collect()
}

/// The primitive, its outline, its extrusion and its tube.
#[track_caller]
fn check_flat<P: Primitive2d + Into<Shape> + Clone>(shape: P, faces: &[Face]) {
    check_sheet(shape.clone(), faces);
    let (extrusion, tube) = (Extrusion::new(shape, 0.7), walls(&boundary(faces)));
    let z =
        DVec3::Z * 0.35 * (faces[0][1] - faces[0][0]).cross(faces[0][2] - faces[0][0]).z.signum();
    let caps = faces.iter().flat_map(|&[a, b, c]| [[a + z, b + z, c + z], [a - z, c - z, b - z]]);
    let flip = |&[a, b, c]: &Face| if z.z > 0.0 { [a, b, c] } else { [a, c, b] };
    let solid: Vec<_> = caps.chain(tube.iter().map(flip)).collect();
    check(extrusion.clone(), false, |place| volume(&moved(&solid, place)));
    check(extrusion, true, |place| area(&moved(&tube, place)));
}

#[test]
fn solids_and_their_shells_match_an_independent_integral() {
    let sphere = Sphere::new(0.7);
    check_solid(sphere, sphere.mesh().uv(SIDES, SIDES / 2));
    let cuboid = Cuboid::new(0.3, 1.1, 2.3);
    check_solid(cuboid, cuboid);
    let cylinder = Cylinder::new(0.4, 1.7);
    check_solid(cylinder, cylinder.mesh().resolution(SIDES));
    let capsule = Capsule3d::new(0.4, 1.3);
    check_solid(capsule, capsule.mesh().longitudes(SIDES).latitudes(SIDES / 2));
    let cone = Cone::new(0.6, 1.9);
    check_solid(cone, cone.mesh().resolution(SIDES));
    let frustum = ConicalFrustum { radius_top: 0.3, radius_bottom: 0.9, height: 1.4 };
    check_solid(frustum, frustum.mesh().resolution(SIDES));
    let torus = Torus::new(0.5, 1.3);
    check_solid(torus, torus.mesh().major_resolution(360).minor_resolution(360));
    let tetrahedron = Tetrahedron::new(
        vec3(0.1, 0.2, 0.3),
        vec3(2.0, 0.1, 0.0),
        vec3(0.4, 1.3, -0.2),
        vec3(0.3, 0.5, -0.9),
    );
    check_solid(tetrahedron, tetrahedron);
}

#[test]
fn flat_shapes_their_outlines_and_their_extrusions_match_an_independent_integral() {
    let circle = Circle::new(0.7);
    check_flat(circle, &faces(circle.mesh().resolution(SIDES)));
    let ellipse = Ellipse::new(1.5, 0.4);
    check_flat(ellipse, &faces(ellipse.mesh().resolution(SIDES)));
    let annulus = Annulus::new(0.5, 0.9);
    check_flat(annulus, &faces(annulus.mesh().resolution(SIDES)));
    for angle in [0.4, 2.2] {
        let (sector, segment) = (CircularSector::new(1.2, angle), CircularSegment::new(1.2, angle));
        check_flat(sector, &faces(sector.mesh().resolution(SIDES)));
        check_flat(segment, &faces(segment.mesh().resolution(SIDES)));
    }
    let capsule = Capsule2d::new(0.4, 1.3);
    check_flat(capsule, &faces(capsule.mesh().resolution(SIDES)));
    let (rectangle, rhombus) = (Rectangle::new(0.6, 1.9), Rhombus::new(0.8, 2.1));
    check_flat(rectangle, &faces(rectangle));
    check_flat(rhombus, &faces(rhombus));
    let clockwise = Triangle2d::new(vec2(0.1, 0.2), vec2(0.5, 1.7), vec2(2.0, -0.3));
    check_flat(clockwise, &faces(clockwise));
    check_flat(RegularPolygon::new(1.1, 5), &faces(RegularPolygon::new(1.1, 5)));
    let convex =
        ConvexPolygon::new([vec2(0.0, 0.0), vec2(2.0, 0.3), vec2(1.5, 1.0), vec2(0.2, 0.8)])
            .unwrap();
    check_flat(convex.clone(), &faces(convex));
    let frame = Ring::new(Rectangle::new(2.0, 1.0), Rectangle::new(1.2, 0.7));
    check_flat(frame, &faces(RingMeshBuilder::new(&frame)));

    let dart = [vec2(0.0, 0.0), vec2(3.0, -1.0), vec2(1.0, 0.5), vec2(0.5, 2.0)];
    let [a, b, c, d] = dart.map(|corner| corner.extend(0.0).as_dvec3());
    check_flat(Polygon::new(dart), &[[a, b, c], [a, c, d]]);
    check_flat(Polygon::new(dart.into_iter().rev()), &[[a, b, c], [a, c, d]]);

    let triangle = Triangle3d::new(vec3(0.1, 0.2, 0.3), vec3(2.0, 0.1, 0.0), vec3(0.4, 1.3, -0.9));
    check_sheet(triangle, &faces(triangle));
    let plane = Plane3d::new(vec3(1.0, 2.0, -0.5), vec2(0.4, 1.3));
    check_sheet(plane, &faces(plane));
}

#[test]
fn wires_and_the_sheets_that_they_sweep_match_an_independent_integral() {
    let check_wire = |shape: Shape, sheet: Option<Shape>, points: &[Vec3]| {
        let lines = |place: Transform| -> Vec<_> {
            points.array_windows().map(|ends| ends.map(|end| (place * end).as_dvec3())).collect()
        };
        check(shape, false, |place| length(&lines(place)));
        if let Some(sheet) = sheet {
            check(sheet, false, |place| area(&moved(&walls(&lines(Transform::IDENTITY)), place)));
        }
    };
    let bent = [vec3(0.1, 0.2, 0.3), vec3(2.0, 0.1, 0.0), vec3(0.4, 1.3, -0.9)];
    check_wire(Segment3d::new(bent[0], bent[1]).into(), None, &bent[..2]);
    check_wire(Polyline3d::new(bent).into(), None, &bent);
    let flat = bent.map(|point| point.with_z(0.0));
    let (segment, polyline) =
        (Segment2d::new(bent[0].xy(), bent[1].xy()), Polyline2d::new(bent.map(Vec3::truncate)));
    check_wire(segment.into(), Some(Extrusion::new(segment, 0.7).into()), &flat[..2]);
    check_wire(polyline.clone().into(), Some(Extrusion::new(polyline, 0.7).into()), &flat);
    let arc = Arc2d::new(1.2, 2.0);
    let curve: Vec<_> = (-200..=200)
        .map(|step| Quat::from_rotation_z(step as f32 / 100.0) * Vec3::Y * 1.2)
        .collect();
    check_wire(arc.into(), Some(Extrusion::new(arc, 0.7).into()), &curve);
}

#[test]
fn textbook_shapes_have_their_textbook_moments() {
    let (mut sim, r) = (Sim::new(), 0.3);
    let share = |body: MassProperties, axis| body.moment_about(Vec3::ZERO, axis) / (2.0 * r * r);
    let mass = Mass(2.0);
    for (body, axis, expected) in [
        (sim.weigh((Shape::from(Sphere::new(r)), mass)), Dir3::X, 0.4),
        (sim.weigh((Shape::from(Cylinder::new(r, 5.0)), mass)), Dir3::Y, 0.5),
        (sim.weigh((Shape::from(Circle::new(r)), mass)), Dir3::Z, 0.5),
        (sim.weigh((Shape::from(Sphere::new(r)), Hollow, mass)), Dir3::Y, 2.0 / 3.0),
        (sim.weigh((Shape::from(Circle::new(r)), Hollow, mass)), Dir3::Z, 1.0),
        (sim.weigh((Shape::from(Extrusion::new(Circle::new(r), 1.0)), Hollow, mass)), Dir3::Z, 1.0),
        (sim.weigh((Shape::from(Rectangle::new(r, 3.0 * r)), mass)), Dir3::Z, 10.0 / 12.0),
        // Shapes with no volume take the form that they tend to.
        (sim.weigh((Shape::from(Torus::new(r, r)), mass)), Dir3::Y, 1.0),
        (sim.weigh((Shape::from(Annulus::new(r, r)), mass)), Dir3::Z, 1.0),
        (sim.weigh((Shape::from(Cylinder::new(r, 0.0)), mass)), Dir3::Y, 0.5),
        (sim.weigh((Shape::from(Cylinder::new(0.0, r)), mass)), Dir3::X, 1.0 / 12.0),
        (sim.weigh((Shape::from(Cuboid::new(r, 0.0, 0.0)), mass)), Dir3::Y, 1.0 / 12.0),
    ] {
        assert_close(share(body, axis), expected, 1e-6);
    }
    let rod = sim.weigh((Shape::from(Segment3d::new(Vec3::ZERO, Vec3::X * 2.0)), Mass(3.0)));
    assert_close(rod.moment_about(Vec3::X, Dir3::Y), 3.0 * 4.0 / 12.0, 1e-6);
    assert_close(rod.moment_about(Vec3::ZERO, Dir3::Y), 3.0 * 4.0 / 3.0, 1e-6);

    let corners = [vec2(100.0, 100.0), vec2(200.0, 100.0), vec2(200.0, 200.0), vec2(100.0, 200.0)];
    let square = sim.weigh((Shape::from(Polygon::new(corners)), Mass(1.0)));
    assert_near(square.center(), vec3(150.0, 150.0, 0.0), 1e-7);
    assert_close(square.tensor().z_axis.z, 10_000.0 / 6.0, 1e-6);

    let ellipsoid =
        sim.weigh((Shape::from(Sphere::new(1.0)), Transform::from_scale(vec3(1.0, 2.0, 3.0))));
    assert_close(ellipsoid.mass(), 8.0 * PI, 1e-6);
    assert_near(
        ellipsoid.principal_moments(),
        vec3(13.0, 10.0, 5.0) * ellipsoid.mass() / 5.0,
        1e-6,
    );
}

#[test]
fn principal_axes_rebuild_the_tensor_even_with_repeated_moments() {
    let mut random = Random::new(3);
    for round in 0..300 {
        let mut size = random.vector(3.0).abs();
        size.y = [size.y, size.x, 0.0][round % 3];
        let body = solid_box(random.magnitude(1e-6, 1e9), size).rotated(random.rotation());
        let inertia = InverseInertiaLocal::from(body);
        for (moments, frame) in [
            (body.principal_moments(), body.principal_frame()),
            (inertia.moments(), inertia.frame()),
        ] {
            let axes = Mat3::from_quat(frame);
            let rebuilt = axes * Mat3::from_diagonal(moments) * axes.transpose();
            assert!(rebuilt.abs_diff_eq(body.tensor(), 2e-6 * moments.max_element()));
        }
    }
}

#[test]
fn moving_turning_and_scaling_a_value_is_doing_so_to_its_points() {
    let mut random = Random::new(4);
    let points: Vec<_> = (0..5).map(|_| (random.between(0.1, 3.0), random.vector(2.0))).collect();
    let body: MassProperties =
        points.iter().map(|&(mass, at)| MassProperties::point(mass, at)).sum();
    let (place, about) = (places()[2], vec3(1.0, -2.0, 0.5));
    let moved = body.scaled(place.scale).rotated(place.rotation).translated(place.translation);
    let expected = points.iter().map(|&(mass, at)| {
        let r = place * at - about;
        (Mat3::IDENTITY * r.dot(r) - Mat3::from_cols(r * r.x, r * r.y, r * r.z)) * mass
    });
    let expected: Mat3 = expected.sum();
    assert!(
        moved.tensor_about(about).abs_diff_eq(expected, 1e-5 * expected.diagonal().max_element())
    );
    assert_same_mass(Sim::new().weigh(children![(Shape::from(body), place)]), moved, 1e-6);
}

#[test]
fn a_malformed_shape_says_what_is_wrong() {
    let bow_tie = Polygon::new([Vec2::ZERO, Vec2::ONE, Vec2::X, Vec2::Y * 2.0]);
    for (shape, flaw) in [
        (Shape::from(Sphere::new(-1.0)), Flaw::Negative(Input::Size)),
        (Shape::from(Cuboid::new(1.0, f32::NAN, 1.0)), Flaw::NotFinite(Input::Size)),
        (Shape::from(bow_tie), Flaw::CrossesItself),
        (Shape::from(Annulus::new(2.0, 1.0)), Flaw::CrossesItself),
        (Shape::from(Polygon::new([Vec2::ZERO, Vec2::X])), Flaw::TooFewPoints),
        (Shape::from(InfinitePlane3d::default()), Flaw::Endless),
        (
            Shape::from(MassProperties::new(1.0, Vec3::ZERO, -Mat3::IDENTITY)),
            Flaw::Negative(Input::MassProperties),
        ),
    ] {
        assert_eq!(shape.mass_properties(1.0), Err(flaw));
    }
}
