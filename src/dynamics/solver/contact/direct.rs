//! The contacts of an [overloaded](crate::dynamics::solver::loads) body, solved all at once.
//!
//! Taking them in turn would pass on only the light body's share of a push each time. Here they are as stiff as the
//! heavy body needs, and the
//! friction at each point is held within a square about the normal impulse that the point had before.

use bevy::math::DVec3;

use super::constraint::ContactConstraint;
use crate::{
    dynamics::solver::{
        body::SolverBodies,
        constraints::Pass,
        jacobian::{Jacobian, response_matrix},
        softness::Softness,
    },
    math::{
        complementarity::solve_complementarity, disjoint_sets::DisjointSets, sort::CompactSort,
    },
};

/// The most manifolds that are solved at once. The cost grows as their cube.
const MAX_BLOCK: usize = 10;

/// The contacts are as soft as ordinary ones would be under this many times the heaviest mass among them.
const STIFFENING: f64 = 64.0;

/// No speed is corrected that would move a point by less than this share of the size in a substep.
const TOLERANCE: f64 = 1e-6;

/// The indices of those `constraints` that have an overloaded body, in blocks that such bodies join.
pub(crate) fn overloaded_blocks(
    constraints: &[ContactConstraint],
    bodies: &SolverBodies,
) -> Vec<Vec<usize>> {
    let is_overloaded = |body: &usize| bodies.states[*body].is_overloaded;
    if !bodies.states.iter().any(|body| body.is_overloaded) {
        return Vec::new();
    }
    let mut sets = DisjointSets::new(bodies.states.len());
    for constraint in constraints.iter().filter(|it| it.bodies.iter().all(is_overloaded)) {
        sets.join(constraint.bodies[0] as u32, constraint.bodies[1] as u32);
    }
    let labels = sets.labels();
    let label = |&index: &usize| {
        constraints[index].bodies.into_iter().find(is_overloaded).map(|body| labels[body])
    };
    let mut indices = Vec::from_iter((0..constraints.len()).filter(|index| label(index).is_some()));
    indices.compact_sort_by_key(label);
    let joined = indices.chunk_by(|one, other| label(one) == label(other));
    joined.flat_map(|indices| indices.chunks(MAX_BLOCK)).map(<[_]>::to_vec).collect()
}

/// One of the three directions of one point.
struct Row {
    constraint: usize,
    point: usize,
    is_normal: bool,
    impulse: f64,
    limits: [f64; 2],
    shortfall: f64,
}

/// Solves those of `constraints` whose indices are in `block`.
pub(crate) fn solve_block(
    constraints: &mut [ContactConstraint],
    block: &[usize],
    bodies: &mut SolverBodies,
    pass: Pass,
    per_h: f64,
) {
    let (mut rows, mut jacobians, mut size) = (Vec::new(), Vec::new(), f64::INFINITY);
    for &index in block {
        let constraint = &constraints[index];
        size = size.min(constraint.size);
        for (point_index, point) in constraint.points.iter().enumerate() {
            let along =
                |direction: DVec3| Jacobian::at_point(constraint.bodies, point.anchors, direction);
            let normal = along(constraint.normal);
            if point.normal_mass == 0.0 || constraint.is_waiting(point, normal.speed(bodies), pass)
            {
                continue;
            }
            let mut add = |jacobian: Jacobian, is_normal, impulse, limits, target: f64| {
                let shortfall = target - jacobian.speed(bodies);
                rows.push(Row {
                    constraint: index,
                    point: point_index,
                    is_normal,
                    impulse,
                    limits,
                    shortfall,
                });
                jacobians.push(jacobian);
            };
            add(
                normal,
                true,
                point.normal_impulse,
                [0.0, constraint.max_impulse(point)],
                point.target_speed(constraint.size, pass, per_h),
            );
            let limit = constraint.material.friction * point.normal_impulse;
            if limit > 0.0 || point.tangent_impulse != DVec3::ZERO {
                // One side of the square faces along the friction, so that sliding meets just μ·λ.
                let tangent =
                    point.tangent_impulse.reject_from_normalized(constraint.normal).try_normalize();
                let tangent = tangent.unwrap_or(constraint.normal.any_orthonormal_vector());
                for direction in [tangent, constraint.normal.cross(tangent)] {
                    add(
                        along(direction),
                        false,
                        point.tangent_impulse.dot(direction),
                        [-limit, limit],
                        -constraint.surface_velocity.dot(direction),
                    );
                }
            }
        }
    }

    // Where a row is not soft, the same term only damps its step. That keeps the four corners of a face independent.
    let heaviest = block
        .iter()
        .flat_map(|&index| constraints[index].bodies)
        .map(|body| bodies.states[body].mass)
        .fold(0.0, f64::max);
    let compliance = (Softness::CONTACT.mass_scale.recip() - 1.0) / (STIFFENING * heaviest);
    let mut matrix = response_matrix(&jacobians, bodies);
    matrix.iter_mut().step_by(rows.len() + 1).for_each(|diagonal| *diagonal += compliance);
    let shortfall = |row: &Row| {
        let is_soft = row.is_normal && constraints[row.constraint].points[row.point].is_soft(pass);
        row.shortfall - if is_soft { compliance * row.impulse } else { 0.0 }
    };
    let mut impulses = Vec::from_iter(rows.iter().map(|row| row.impulse));
    solve_complementarity(
        &matrix,
        rows.iter().map(shortfall).collect(),
        &mut impulses,
        |row| rows[row].limits,
        TOLERANCE * size * per_h,
    );
    for ((row, jacobian), impulse) in rows.iter().zip(&jacobians).zip(impulses) {
        let (constraint, change) = (&mut constraints[row.constraint], impulse - row.impulse);
        jacobian.apply(bodies, change);
        constraint.total_impulse += jacobian.linear * change;
        let point = &mut constraint.points[row.point];
        if row.is_normal {
            point.normal_impulse = impulse;
        } else {
            point.tangent_impulse += jacobian.linear * change;
        }
    }
}
