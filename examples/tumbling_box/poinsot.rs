//! Why the box flips. Its energy keeps ω on an ellipsoid that turns with it, and its L keeps ω on a fixed plane. So the one rolls on
//! the other (Poinsot, 1834).

use core::f64::consts::PI;
use std::collections::VecDeque;

use bevy::prelude::*;
use bevy_tumble::prelude::*;

pub const ELLIPSOID: Color = Color::srgba(0.75, 0.8, 0.9, 0.22);
pub const PLANE: Color = Color::srgba(1.0, 0.82, 0.25, 0.3);
pub const ON_ELLIPSOID: Color = Color::srgb(0.85, 0.5, 1.0);
pub const ON_PLANE: Color = Color::WHITE;

/// The ticks that the paths last for.
const PATH_TICKS: usize = 700;

/// The ellipsoid's middle radius, as it is drawn.
const RADIUS: f32 = 2.2;

#[derive(Resource)]
pub struct Shown(pub bool);

/// What the box has done since anything last acted on it.
#[derive(Component, Default)]
pub struct Poinsot {
    /// ω in the box's axes, and in the world's.
    path: VecDeque<[Vec3; 2]>,
    /// When it was last recorded, and when its middle axis last passed square to L.
    seconds: f64,
    last_flip: Option<f64>,
    /// The time between flips: as measured, and in closed form.
    pub flip_times: [Option<f64>; 2],
}

impl Poinsot {
    pub fn record(&mut self, seconds: f64, moments: Vec3, rotation: Quat, velocity: Vec3) {
        let (local, middle) = (rotation.inverse() * velocity, axes_in_order(moments)[1]);
        if let Some([before, _]) = self.path.back()
            && before[middle] * local[middle] < 0.0
        {
            let share = before[middle] / (before[middle] - local[middle]);
            let flip = self.seconds + (seconds - self.seconds) * f64::from(share);
            self.flip_times[0] = self.last_flip.replace(flip).map(|last| flip - last);
        }
        if seconds > self.seconds {
            self.path.push_back([local, velocity]);
        }
        if self.path.len() > PATH_TICKS {
            self.path.pop_front();
        }
        (self.seconds, self.flip_times[1]) = (seconds, flip_time(moments, local));
    }
}

fn axes_in_order(moments: Vec3) -> [usize; 3] {
    let mut axes = [0, 1, 2];
    axes.sort_by(|&one, &other| moments[one].total_cmp(&moments[other]));
    axes
}

/// The time between flips, for ω in the box's axes. It is half the period of Jacobi's sn (Landau and Lifshitz, *Mechanics*, §37).
fn flip_time(moments: Vec3, velocity: Vec3) -> Option<f64> {
    let (inertia, spin) = (moments.as_dvec3(), velocity.as_dvec3());
    // L² − 2·E·I, with no cancelling.
    let excess = |moment: f64| (inertia * (inertia - moment)).dot(spin * spin);
    let [mut far, middle, mut circled] = axes_in_order(moments).map(|axis| inertia[axis]);
    if excess(middle) < 0.0 {
        (far, circled) = (circled, far);
    }
    let square = (circled - middle) * excess(far);
    let complement = (circled - far) * excess(middle) / square;
    // The complete elliptic integral, by the arithmetic-geometric mean.
    let mean =
        (0..12).fold((1.0, complement.sqrt()), |(a, b), _| (f64::midpoint(a, b), (a * b).sqrt()));
    Some(PI / mean.0 / (square / inertia.element_product()).sqrt()).filter(|it| it.is_finite())
}

pub fn draw(
    body: Single<(&Transform, &InverseInertiaLocal, &AngularMomentum, &Poinsot), Without<Static>>,
    shown: Res<Shown>,
    mut gizmos: Gizmos,
) {
    let (pose, inertia, momentum, poinsot) = *body;
    let (Ok(up), true) = (Dir3::new(momentum.0), shown.0) else { return };
    let twice_energy = 2.0 * inertia.kinetic_energy(pose.rotation, momentum.0);
    let radii = (twice_energy * inertia.inverse_moments()).map(f32::sqrt);
    let scale = RADIUS / radii[axes_in_order(radii)[1]];
    let on_ellipsoid = |local: Vec3| pose.rotation * local * scale;

    let circle = || {
        (0..=48_u8).map(|step| Vec2::from_angle(f32::from(step) / 48.0 * core::f32::consts::TAU))
    };
    for step in 0..6_u8 {
        let turn = Vec2::from_angle(f32::from(step) * core::f32::consts::FRAC_PI_6);
        let meridian = circle().map(|it| (turn * it.x).extend(it.y));
        let parallel = circle().map(|it| (it * turn.y).extend(turn.x));
        gizmos.linestrip(meridian.map(|it| on_ellipsoid(it * radii)), ELLIPSOID);
        gizmos.linestrip(parallel.map(|it| on_ellipsoid(it * radii)), ELLIPSOID);
    }
    let foot = up * (scale * twice_energy / momentum.length());
    let plane = Isometry3d::new(foot, Quat::from_rotation_arc(Vec3::Z, *up));
    gizmos.grid(plane, UVec2::splat(6), Vec2::splat(0.7), PLANE).outer_edges();

    gizmos.linestrip(poinsot.path.iter().map(|[local, _]| on_ellipsoid(*local)), ON_ELLIPSOID);
    gizmos.linestrip(poinsot.path.iter().map(|[_, world]| world * scale), ON_PLANE);
    gizmos.sphere(inertia.angular_velocity(pose.rotation, momentum.0) * scale, 0.05, ON_PLANE);
}
