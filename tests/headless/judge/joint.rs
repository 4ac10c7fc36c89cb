//! A joint of a scene, and how far it is from holding.

use bevy::{math::DVec3, prelude::*};

use super::{flight::State, scene::Scene};

/// Its bodies collide with each other. Its point and its axis are in the world, as the scene starts.
#[derive(Clone, Debug)]
pub struct Joint {
    pub kind: JointKind,
    /// With no first body it hangs from the world.
    pub first: Option<usize>,
    pub second: usize,
    pub point: Vec3,
    pub axis: Vec3,
    /// How far it may turn either way in radians, or slide in body lengths.
    pub limit: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JointKind {
    Fixed,
    Spherical,
    Revolute,
    Prismatic,
    /// From the point to the second body's origin.
    Rod,
    Rope,
    /// At the second body's origin. The axis is its strut, and it has a tyre.
    Wheel,
}

impl Joint {
    /// That of a wheel. With a strut in the XY plane, it is Z.
    pub fn axle(&self) -> Vec3 {
        Vec3::Z.reject_from(self.axis).normalize_or(Vec3::X)
    }

    /// The worst of its errors between the `start` and `now`, in radians and in body lengths.
    pub fn error(&self, scene: &Scene, start: &[State], now: &[State]) -> f64 {
        let motion = |body: usize| now[body].pose() * start[body].pose().inverse();
        // The second body's motion, as the first sees it.
        let relative = self
            .first
            .map_or(motion(self.second), |first| motion(first).inverse() * motion(self.second));
        let (point, axis, length) =
            (self.point.as_dvec3(), self.axis.as_dvec3(), f64::from(scene.length));
        let shift = (relative.transform_point3(point) - point) / length;
        let turn = DVec3::AXES
            .map(|it| relative.transform_vector3(it).distance(it))
            .into_iter()
            .fold(0.0, f64::max);
        let angle_of = |direction: DVec3| {
            2.0 * (relative.transform_vector3(direction).distance(direction) / 2.0).min(1.0).asin()
        };
        let excess = |value: f64| value - self.limit.map_or(f64::INFINITY, f64::from);
        let origin = start[self.second].position;
        let stretch =
            (relative.transform_point3(origin).distance(point) - origin.distance(point)) / length;
        match self.kind {
            JointKind::Fixed => shift.length().max(turn),
            JointKind::Spherical => shift.length().max(excess(angle_of(axis))),
            JointKind::Revolute => shift
                .length()
                .max(angle_of(axis))
                .max(excess(angle_of(axis.any_orthonormal_vector()))),
            JointKind::Prismatic => {
                shift.reject_from(axis).length().max(turn).max(excess(shift.dot(axis).abs()))
            }
            JointKind::Wheel => shift
                .reject_from(axis)
                .length()
                .max(excess(shift.dot(axis).abs()))
                .max(angle_of(self.axle().as_dvec3())),
            JointKind::Rod => stretch.abs(),
            JointKind::Rope => stretch,
        }
    }
}
