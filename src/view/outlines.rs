//! The lines that outline a collider.

use core::f32::consts::{PI, TAU};

use bevy::prelude::*;

use crate::{
    math::geometry::pose::Pose,
    shape::{
        convex::{Convex, ConvexCore},
        geometry::Geometry,
        posed::PosedConvex,
    },
};

/// The straight pieces of a circle.
const CIRCLE_STEPS: u8 = 32;

/// A mesh with more leaves in its tree is shown by its bounds.
const MAX_LEAVES: u32 = 1 << 14;

/// A half-space is shown by a grid of this many unit squares each way from its origin.
const GRID_REACH: i8 = 10;

type DrawLine<'a> = dyn FnMut(Vec3, Vec3) + 'a;

/// Outlines a piece of a body that has the world `pose`.
pub(super) fn outline_geometry(geometry: &Geometry, pose: &Pose, line: &mut DrawLine) {
    let mut outline = |convex: &Convex| {
        outline_convex(PosedConvex::new(convex, pose.affine.translation, pose.rotation), line)
    };
    match geometry {
        Geometry::Convex(convex) => outline(convex),
        Geometry::Ring { links, hole_radius, .. } if hole_radius.is_infinite() => {
            links.iter().for_each(outline)
        }
        Geometry::Ring { rim, hole_radius, .. } => {
            outline(rim);
            if let (ConvexCore::Frustum { half, .. }, 0.0) = (&rim.core, rim.radius) {
                let radius = *hole_radius as f32;
                outline(&Convex {
                    core: ConvexCore::Frustum { bottom: radius, top: radius, half: *half },
                    ..rim.clone()
                });
            }
        }
        Geometry::Triangles(mesh, mesh_to_body) if mesh.tree.leaf_count() <= MAX_LEAVES => {
            for leaf in 0..mesh.tree.leaf_count() {
                mesh.for_each_in_leaf(
                    leaf,
                    mesh.bounds,
                    |_| true,
                    |index| outline(&mesh.triangle(index, mesh_to_body)),
                );
            }
        }
        Geometry::Triangles(mesh, mesh_to_body) => {
            let bounds = mesh.bounds.mapped(mesh_to_body);
            outline(&Convex {
                core: ConvexCore::Cuboid(bounds.half_size().as_vec3()),
                center: bounds.center(),
                ..Convex::POINT
            });
        }
    }
}

pub(super) fn outline_convex(shape: PosedConvex, line: &mut DrawLine) {
    let convex = shape.convex;
    let to_world = |local: Vec3| {
        let stretched = convex.stretch.map_or(local, |stretch| stretch * local).as_dvec3();
        (shape.center + shape.rotation * stretched).as_vec3()
    };
    outline_core(&convex.core, convex.radius, &mut |from, to| line(to_world(from), to_world(to)));
}

/// In its own axes, rounded by `rounding`.
fn outline_core(core: &ConvexCore, rounding: f32, line: &mut DrawLine) {
    let sides = [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z];
    match *core {
        ConvexCore::Capsule { radius, half } if radius + rounding == 0.0 => {
            line(Vec3::Y * -half, Vec3::Y * half)
        }
        ConvexCore::Capsule { radius, half } => {
            let radius = radius + rounding;
            for end in [Vec3::Y, Vec3::NEG_Y] {
                arc(end * half, [Vec3::X * radius, Vec3::Z * radius], TAU, line);
                sides[..2]
                    .iter()
                    .for_each(|side| arc(end * half, [side * radius, end * radius], PI, line));
            }
            sides.iter().for_each(|side| {
                line(side * radius - Vec3::Y * half, side * radius + Vec3::Y * half)
            });
        }
        // A torus.
        ConvexCore::Frustum { bottom: major, .. } if rounding > 0.0 => {
            for Vec2 { x, y } in
                [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].map(|it| it * rounding)
            {
                arc(Vec3::Y * y, [Vec3::X * (major + x), Vec3::Z * (major + x)], TAU, line);
            }
            sides.iter().for_each(|side| {
                arc(side * major, [side * rounding, Vec3::Y * rounding], TAU, line)
            });
        }
        ConvexCore::Frustum { bottom, top, half } => {
            for (radius, y) in [(bottom, -half), (top, half)] {
                arc(Vec3::Y * y, [Vec3::X * radius, Vec3::Z * radius], TAU, line);
            }
            sides
                .iter()
                .for_each(|side| line(side * bottom - Vec3::Y * half, side * top + Vec3::Y * half));
        }
        ConvexCore::Cuboid(half) => {
            for axis in 0..3 {
                let [along, u, v] = [0, 1, 2].map(|step| Vec3::AXES[(axis + step) % 3] * half);
                [u + v, u - v, v - u, -u - v]
                    .into_iter()
                    .for_each(|middle| line(middle - along, middle + along));
            }
        }
        ConvexCore::Triangle(corners) => polygon(&corners, line),
        ConvexCore::Hull(ref hull) => {
            hull.faces.iter().for_each(|face| polygon(&face.corners, line))
        }
        ConvexCore::HalfSpace => {
            let reach = f32::from(GRID_REACH);
            for at in (-GRID_REACH..=GRID_REACH).map(f32::from) {
                line(vec3(at, 0.0, -reach), vec3(at, 0.0, reach));
                line(vec3(-reach, 0.0, at), vec3(reach, 0.0, at));
            }
        }
    }
}

/// It starts at the first of its `radii`, and turns toward the second.
fn arc(center: Vec3, radii: [Vec3; 2], angle: f32, line: &mut DrawLine) {
    let steps = (f32::from(CIRCLE_STEPS) * angle / TAU).ceil();
    let at = |step: u8| {
        let turn = Vec2::from_angle(angle * f32::from(step) / steps);
        center + radii[0] * turn.x + radii[1] * turn.y
    };
    (0..steps as u8).for_each(|step| line(at(step), at(step + 1)));
}

fn polygon(corners: &[Vec3], line: &mut DrawLine) {
    corners.iter().zip(corners.iter().cycle().skip(1)).for_each(|(&from, &to)| line(from, to));
}
