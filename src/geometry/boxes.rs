//! The separating axis test for two boxes. They are the commonest pair, and it is several times as quick as GJK.

use bevy::math::{DVec3, Vec3Swizzles};

use super::support::Support;
use crate::shape::convex::ConvexCore;

/// Two edges that are nearer to parallel than this sine are left to the faces.
const PARALLEL: f64 = 1e-3;

/// Of the normals of faces and of crossed edges, the one that parts two boxes most widely, and by how much. It points toward
/// the second. `None` unless both are boxes.
///
/// An axis must part them by `bias` more to beat an earlier one, so that a stack keeps to its faces. It stops at one that parts
/// them by more than `reach`.
#[inline(always)]
pub(super) fn widest_box_axis(
    [a, b]: [&Support; 2],
    reach: f64,
    bias: f64,
) -> Option<(DVec3, f64)> {
    let (ConvexCore::Cuboid(own), ConvexCore::Cuboid(other), true) =
        (a.core, b.core, a.is_rigid && b.is_rigid)
    else {
        return None;
    };
    let (own, other, between) = (own.as_dvec3(), other.as_dvec3(), b.center - a.center);
    // Column j is the second's axis j, along the axes of the first.
    let cosines = a.linear.transpose() * b.linear;
    let (rows, offset) = (cosines.transpose(), a.linear.mul_transpose_vec3(between));
    let faces = [
        (a, offset.abs() - own - cosines.abs() * other),
        (b, (rows * offset).abs() - other - rows.abs() * own),
    ];
    let (mut normal, mut separation) = (DVec3::Y, f64::NEG_INFINITY);
    for (shape, separations) in faces {
        for axis in 0..3 {
            if separations[axis] > separation + bias {
                (normal, separation) = (shape.linear.col(axis), separations[axis]);
            }
        }
    }
    let (mut to_beat, mut edges) = (separation + bias, None);
    for (i, u, v) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)].into_iter().filter(|_| separation <= reach) {
        let (along_i, along_u, along_v) = (rows.col(i).abs(), rows.col(u), rows.col(v));
        let gaps = (along_u * offset[v] - along_v * offset[u]).abs()
            - (along_v.abs() * own[u] + along_u.abs() * own[v])
            - (other.yzx() * along_i.zxy() + other.zxy() * along_i.yzx());
        let squared = along_u * along_u + along_v * along_v;
        let sines = DVec3::new(squared.x.sqrt(), squared.y.sqrt(), squared.z.sqrt());
        for j in 0..3 {
            if sines[j] > PARALLEL && gaps[j] > to_beat * sines[j] {
                (to_beat, edges) = (gaps[j] / sines[j], Some((i, j)));
            }
        }
    }
    if let Some((i, j)) = edges {
        (normal, separation) = (a.linear.col(i).cross(b.linear.col(j)).normalize(), to_beat);
    }
    Some((normal * normal.dot(between).signum(), separation))
}
