//! The principal axes of a symmetric tensor.

use bevy::math::{DMat3, DQuat, DVec3};

/// An entry off the diagonal that is under this share of the diagonal is a few roundings, and counts as zero.
const NEGLIGIBLE: f64 = 1e-15;

/// Sweeps converge quadratically, so this many is reached only by NaN.
const MAX_SWEEPS: usize = 12;

/// The eigenvalues of `tensor`, and the rotation that takes X, Y and Z to their axes.
///
/// It uses Jacobi rotations, since the closed form fails on repeated moments, and every wheel has
/// those. No rotation passes 45°, so a diagonal tensor keeps its order and gets the identity.
pub(crate) fn principal_axes(tensor: DMat3) -> (DVec3, DQuat) {
    let mut m = tensor.to_cols_array_2d();
    let negligible = (m[0][0].abs() + m[1][1].abs() + m[2][2].abs()) * NEGLIGIBLE;
    let mut frame = DQuat::IDENTITY;
    for _ in 0..MAX_SWEEPS {
        let mut turned = false;
        for (p, q, r) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
            let product = m[p][q];
            if product.abs() <= negligible {
                continue;
            }
            // The turn about r that clears the product has cot 2θ = (m_pp − m_qq) / 2m_pq.
            let cot = (m[p][p] - m[q][q]) / (2.0 * product);
            let tan = cot.signum() / (cot.abs() + (cot * cot + 1.0).sqrt());
            let cos = (tan * tan + 1.0).sqrt().recip();
            let sin = tan * cos;
            m[p][p] += tan * product;
            m[q][q] -= tan * product;
            (m[p][q], m[q][p]) = (0.0, 0.0);
            (m[r][p], m[r][q]) = (cos * m[r][p] + sin * m[r][q], cos * m[r][q] - sin * m[r][p]);
            (m[p][r], m[q][r]) = (m[r][p], m[r][q]);
            let half_turn = (DVec3::AXES[r] * sin).extend(1.0 + cos);
            frame *= DQuat::from_vec4(half_turn / (2.0 + 2.0 * cos).sqrt());
            turned = true;
        }
        if !turned {
            break;
        }
    }
    (DVec3::new(m[0][0], m[1][1], m[2][2]), frame)
}
