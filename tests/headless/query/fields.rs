//! Random shapes, each with its signed distance in closed form.

use bevy::math::{DVec2, DVec3, dvec2};

use super::*;
use crate::support::{
    integrals::{Face, faces},
    random::Random,
};

/// The distance to a surface, negative inside it.
pub type Field = Box<dyn Fn(DVec3) -> f64>;

fn to_segment(point: DVec3, from: DVec3, to: DVec3) -> f64 {
    let share = (point - from).dot(to - from) / from.distance_squared(to);
    point.distance(from.lerp(to, if share > 0.0 { share.min(1.0) } else { 0.0 }))
}

pub fn to_triangle(point: DVec3, [a, b, c]: Face) -> f64 {
    let (normal, edges) = ((b - a).cross(c - a), [[a, b], [b, c], [c, a]]);
    if edges.iter().all(|&[from, to]| (to - from).cross(point - from).dot(normal) > 0.0) {
        return normal.normalize().dot(point - a).abs();
    }
    edges.map(|[from, to]| to_segment(point, from, to)).into_iter().fold(f64::MAX, f64::min)
}

pub fn surface(faces: Vec<Face>) -> Field {
    Box::new(move |point| {
        faces.iter().map(|&face| to_triangle(point, face)).fold(f64::MAX, f64::min)
    })
}

/// For a convex polygon whose corners go anticlockwise.
fn to_polygon(point: DVec2, corners: &[DVec2]) -> f64 {
    let edges = corners.iter().zip(corners.iter().cycle().skip(1));
    let is_inside = edges.clone().all(|(&from, &to)| (to - from).perp_dot(point - from) >= 0.0);
    let distances =
        edges.map(|(from, to)| to_segment(point.extend(0.0), from.extend(0.0), to.extend(0.0)));
    distances.fold(f64::MAX, f64::min) * if is_inside { -1.0 } else { 1.0 }
}

fn to_box(point: DVec3, half: DVec3) -> f64 {
    let beyond = point.abs() - half;
    beyond.max(DVec3::ZERO).length() + beyond.max_element().min(0.0)
}

fn frustum(bottom: f64, top: f64, half: f64) -> Field {
    let corners =
        [dvec2(-bottom, -half), dvec2(bottom, -half), dvec2(top, half), dvec2(-top, half)];
    Box::new(move |point| to_polygon(dvec2(point.xz().length(), point.y), &corners))
}

fn capsule(radius: f64, half: f64) -> Field {
    Box::new(move |point| to_segment(point, DVec3::Y * -half, DVec3::Y * half) - radius)
}

/// The kinds of [`solid`] that are convex come first.
pub const CONVEX_SOLIDS: u8 = 7;
pub const SOLIDS: u8 = 9;

/// Its sizes are up to `scale`.
pub fn solid(kind: u8, scale: f32, random: &mut Random) -> (Shape, Field) {
    let sizes @ [a, b, c] = [(); 3].map(|()| random.between(0.2, 1.0) * scale);
    let [x, y, z] = sizes.map(f64::from);
    match kind {
        0 => (Sphere::new(a).into(), capsule(x, 0.0)),
        1 => (Capsule3d::new(a, 2.0 * b).into(), capsule(x, y)),
        2 => (
            Cuboid { half_size: sizes.into() }.into(),
            Box::new(move |it| to_box(it, [x, y, z].into())),
        ),
        3 => (Cylinder::new(a, 2.0 * b).into(), frustum(x, x, y)),
        4 => (Cone::new(a, 2.0 * b).into(), frustum(x, 0.0, y)),
        5 => (
            ConicalFrustum { radius_bottom: a, radius_top: c, height: 2.0 * b }.into(),
            frustum(x, z, y),
        ),
        6 => {
            let shape =
                Tetrahedron::new(Vec3::X * a, Vec3::Y * b, Vec3::Z * c, Vec3::splat(-0.3 * scale));
            let faces = faces(shape);
            let distance = surface(faces.clone());
            let is_behind = |point: DVec3, &[a, b, c]: &Face| {
                let normal = (b - a).cross(c - a);
                normal.dot(point - a) * normal.dot(a) < 0.0
            };
            let sign = move |point| {
                if faces.iter().all(|face| is_behind(point, face)) { -1.0 } else { 1.0 }
            };
            (shape.into(), Box::new(move |point| distance(point) * sign(point)))
        }
        7 => (
            Torus { minor_radius: a / 2.0, major_radius: a / 2.0 + b }.into(),
            Box::new(move |point| {
                dvec2(point.xz().length() - x / 2.0 - y, point.y).length() - x / 2.0
            }),
        ),
        _ => (
            Extrusion::new(Annulus::new(a, a + b), 2.0 * c).into(),
            Box::new(move |point| {
                let section = DVec3::new(point.xy().length() - x - y / 2.0, point.z, 0.0);
                to_box(section, DVec3::new(y / 2.0, z, f64::MAX))
            }),
        ),
    }
}

/// The kinds of [`flat`] that are convex and have an area come first.
pub const CONVEX_FLATS: u8 = 4;
pub const FLATS: u8 = 7;

pub fn flat(kind: u8, scale: f32, random: &mut Random) -> (Shape, Field) {
    let sizes @ [a, b] = [(); 2].map(|()| random.between(0.2, 1.0) * scale);
    let [x, y] = sizes.map(f64::from);
    let corners = [vec2(a, 0.0), vec2(0.0, b), vec2(-b, -a)];
    let [p, q, r] = corners.map(|corner| corner.as_dvec2().extend(0.0));
    match kind {
        0 => (Circle::new(a).into(), capsule(x, 0.0)),
        1 => (Capsule2d::new(a, 2.0 * b).into(), capsule(x, y)),
        2 => (
            Rectangle { half_size: sizes.into() }.into(),
            Box::new(move |it| to_box(it, [x, y, f64::MAX].into())),
        ),
        3 => (
            Triangle2d { vertices: corners }.into(),
            Box::new(move |it| to_polygon(it.xy(), &[p.xy(), q.xy(), r.xy()])),
        ),
        4 => (
            Annulus::new(a, a + b).into(),
            Box::new(move |it| (it.length() - x - y / 2.0).abs() - y / 2.0),
        ),
        5 => (
            Polyline2d::new(corners).into(),
            Box::new(move |it| to_segment(it, p, q).min(to_segment(it, q, r))),
        ),
        _ => {
            let half_angle = random.between(0.3, 3.0);
            let end = DVec2::from_angle(half_angle.into()).yx() * x;
            let field = move |it: DVec3| match it.x.abs().atan2(it.y) < half_angle.into() {
                true => (it.length() - x).abs(),
                false => dvec2(it.x.abs(), it.y).distance(end),
            };
            (Arc2d::new(a, half_angle).into(), Box::new(field))
        }
    }
}

/// `field`, for a shape that has been moved to `place`.
pub fn placed(field: Field, place: Transform) -> Field {
    let (origin, unturn) =
        (place.translation.as_dvec3(), place.rotation.as_dquat().normalize().conjugate());
    Box::new(move |point| field(unturn * (point - origin)))
}

/// How far a ball of `radius` goes before it touches, if that is within `limit`. Each step is as long as the way is clear.
pub fn march(field: &Field, from: DVec3, direction: DVec3, radius: f64, limit: f64) -> Option<f64> {
    let mut travel = 0.0;
    while travel <= limit {
        let clearance = field(from + direction * travel) - radius;
        if clearance < 1e-9 * limit {
            return Some(travel);
        }
        travel += clearance;
    }
    None
}

/// The unit direction in which `field` rises, by differences over `step`.
pub fn gradient(field: &Field, point: DVec3, step: f64) -> DVec3 {
    DVec3::from(DVec3::AXES.map(|axis| field(point + axis * step) - field(point - axis * step)))
        .normalize()
}
