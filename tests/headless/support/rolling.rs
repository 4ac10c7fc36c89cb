//! A convex body that rolls on level ground without slipping, by Runge–Kutta in `f64`.
//!
//! The equations are those of Borisov and Mamaev, "The rolling motion of a rigid body on a plane and a sphere" (2002). All is in the
//! body's frame: γ is up, r runs from the centre of mass to the contact, and M is the angular momentum about the contact.
//!
//! ```text
//! M = I·ω + m·r × (ω × r)      M′ = M × ω + m·r′ × (ω × r) + m·g·r × γ      γ′ = γ × ω
//! ```

use bevy::math::{DMat3, DVec3};

const GRAVITY: f64 = 9.81;

/// The longest step, in seconds.
const STEP: f64 = 1e-4;

/// A body of 1 kg.
pub struct Roller {
    tensor: DMat3,
    /// r as a function of γ.
    contact: Box<dyn Fn(DVec3) -> DVec3>,
    momentum: DVec3,
    pub up: DVec3,
}

impl Roller {
    pub fn new(
        tensor: DMat3,
        contact: impl Fn(DVec3) -> DVec3 + 'static,
        up: DVec3,
        spin: DVec3,
    ) -> Self {
        let r = contact(up);
        let momentum = tensor * spin + r.cross(spin.cross(r));
        Self { tensor, contact: Box::new(contact), momentum, up }
    }

    /// The rate at which it turns about the vertical.
    pub fn yaw_rate(&self) -> f64 {
        self.spin(self.momentum, self.up).dot(self.up)
    }

    pub fn advance(&mut self, seconds: f64) {
        let steps = (seconds / STEP).ceil();
        let h = seconds / steps;
        for _ in 0..steps as u32 {
            let (m, up) = (self.momentum, self.up);
            let (m1, up1) = self.rates(m, up);
            let (m2, up2) = self.rates(m + m1 * h / 2.0, up + up1 * h / 2.0);
            let (m3, up3) = self.rates(m + m2 * h / 2.0, up + up2 * h / 2.0);
            let (m4, up4) = self.rates(m + m3 * h, up + up3 * h);
            self.momentum += (m1 + 2.0 * (m2 + m3) + m4) * h / 6.0;
            self.up = (up + (up1 + 2.0 * (up2 + up3) + up4) * h / 6.0).normalize();
        }
    }

    fn spin(&self, momentum: DVec3, up: DVec3) -> DVec3 {
        let r = (self.contact)(up);
        let outer = DMat3::from_cols(r * r.x, r * r.y, r * r.z);
        (self.tensor + DMat3::IDENTITY * r.length_squared() - outer).inverse() * momentum
    }

    /// M′ and γ′.
    fn rates(&self, momentum: DVec3, up: DVec3) -> (DVec3, DVec3) {
        let (spin, r) = (self.spin(momentum, up), (self.contact)(up));
        let (tipping, instant) = (up.cross(spin), 1e-7);
        let [before, after] = [-instant, instant].map(|time| (self.contact)(up + tipping * time));
        let travel = (after - before) / (2.0 * instant);
        (momentum.cross(spin) + travel.cross(spin.cross(r)) + GRAVITY * r.cross(up), tipping)
    }
}

/// The lowest point of an ellipsoid.
pub fn ellipsoid_contact(half_sizes: DVec3, up: DVec3) -> DVec3 {
    -half_sizes * (half_sizes * up).normalize()
}

/// The lowest point of a cylinder about Y, which is tilted with its +Y face up.
pub fn disc_contact(radius: f64, thickness: f64, up: DVec3) -> DVec3 {
    -radius * up.with_y(0.0).normalize() - DVec3::Y * thickness / 2.0
}
