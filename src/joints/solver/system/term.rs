//! One link's part of the Jacobian of a block.

use bevy::math::{DMat3, DVec3};

use crate::math::motion::velocity::SolverVelocity;

/// The part of a block's Jacobian that is for one link that can be pushed.
pub(super) struct Term {
    pub gauge: usize,
    pub block: usize,
    pub side: usize,
    pub link: usize,
    /// Their columns are the impulse on the link for a unit impulse of each row. An angular gauge has no linear one.
    pub linear: Option<DMat3>,
    pub angular: DMat3,
    /// Whether its linear part is plus or minus the identity, as that of most joints is.
    pub is_along_world: bool,
}

impl Term {
    #[inline]
    pub fn speeds(&self, link: &SolverVelocity) -> DVec3 {
        let angular = self.angular.mul_transpose_vec3(link.angular);
        self.linear.map_or(angular, |linear| angular + linear.mul_transpose_vec3(link.linear))
    }

    /// The speeds of its rows for a unit impulse of each of `other`'s, which is a term of the same `link`.
    #[cfg_attr(inline_lanes, inline(always))]
    pub fn response_to(&self, other: &Self, link: &SolverVelocity) -> DMat3 {
        let angular = self.angular.transpose() * (link.inverse_tensor * other.angular);
        match (self.linear, other.linear) {
            (Some(own), Some(other_axes)) if self.is_along_world && other.is_along_world => {
                angular
                    + DMat3::from_diagonal(link.inverse_mass * (own.x_axis.x * other_axes.x_axis.x))
            }
            (Some(own), Some(other)) => {
                angular + own.transpose().mul_diagonal_scale(link.inverse_mass) * other
            }
            _ => angular,
        }
    }
}
