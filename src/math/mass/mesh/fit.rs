//! The box or capsule that stands in for a set of points.

use bevy::math::{DMat3, DQuat, DVec3, Vec3Swizzles};

use crate::math::geometry::{bounds::Bounds, principal::principal_axes, tensor::rotation_matrix};

/// A turned box is chosen only if its area is under this share of the plain one's, so that rounding does not
/// turn the box of a symmetric mesh.
const WORTH_TURNING: f64 = 0.999;

/// A box, or a capsule along its own Y, and where it is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fit {
    pub center: DVec3,
    pub rotation: DQuat,
    /// For a capsule: its radius, half the length between its caps' centres, and its radius again.
    pub half_size: DVec3,
}

impl Fit {
    /// The smaller of the boxes around `points` along X, Y and Z and along the axes of `tensor`.
    pub fn cuboid(points: &[DVec3], tensor: DMat3) -> Self {
        let [plain, turned] = [DQuat::IDENTITY, principal_axes(tensor).1].map(|rotation| {
            let axes = rotation_matrix(rotation);
            let bounds = Bounds::of(points.iter().map(|&point| axes.transpose() * point));
            Self { center: axes * bounds.center(), rotation, half_size: bounds.half_size() }
        });
        let area = |fit: Self| fit.half_size.dot(fit.half_size.yzx());
        if area(turned) < WORTH_TURNING * area(plain) { turned } else { plain }
    }

    /// The shortest capsule around `points` along the longest axis of this box.
    pub fn capsule(self, points: &[DVec3]) -> Self {
        let longest = DVec3::AXES[self.half_size.max_position()];
        let rotation = self.rotation * DQuat::from_rotation_arc(DVec3::Y, longest);
        let axes = rotation_matrix(rotation);
        let local = points.iter().map(|&point| axes.transpose() * (point - self.center));
        let off_axis = |point: DVec3| point.x * point.x + point.z * point.z;
        let radius_squared = local.clone().map(off_axis).fold(0.0, f64::max);
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for point in local {
            let cap = (radius_squared - off_axis(point)).sqrt();
            (low, high) = (low.min(point.y + cap), high.max(point.y - cap));
        }
        let radius = radius_squared.sqrt();
        Self {
            center: self.center + axes.y_axis * (0.5 * (low + high)),
            rotation,
            half_size: DVec3::new(radius, 0.5 * (high - low).max(0.0), radius),
        }
    }
}
