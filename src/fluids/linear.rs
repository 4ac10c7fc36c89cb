//! Laws that are linear in the six velocities of a body.

use core::ops::{Add, Mul, Sub};

use bevy::math::{DMat3, DVec3};

/// A velocity and a spin, or a force and a torque, in the body's axes.
#[derive(Clone, Copy, Default)]
pub(super) struct Pair(pub DVec3, pub DVec3);

impl Add for Pair {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

impl Sub for Pair {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1)
    }
}

impl Mul<f64> for Pair {
    type Output = Self;
    fn mul(self, factor: f64) -> Self {
        Self(self.0 * factor, self.1 * factor)
    }
}

/// The law `drive` − M · velocities, with M in four blocks, row by row.
#[derive(Clone, Copy)]
pub(super) struct LinearLaw {
    pub blocks: [DMat3; 4],
    drive: Pair,
}

impl LinearLaw {
    pub const NONE: Self = Self { blocks: [DMat3::ZERO; 4], drive: Pair(DVec3::ZERO, DVec3::ZERO) };

    /// Adds a `pull` against the travel through a `flow` of the point that `lever` leads to, and a `twist` against the spin.
    pub fn add(&mut self, pull: DMat3, lever: DMat3, twist: DMat3, flow: DVec3) {
        let (back, [a, b, c, d]) = (lever.transpose() * pull, self.blocks);
        self.blocks = [a + pull, b + pull * lever, c + back, d + back * lever + twist];
        self.drive = self.drive + Pair(pull * flow, back * flow);
    }

    pub fn add_times(&mut self, other: &Self, factor: f64) {
        self.blocks =
            core::array::from_fn(|index| self.blocks[index] + other.blocks[index] * factor);
        self.drive = self.drive + other.drive * factor;
    }

    pub fn at(&self, Pair(velocity, spin): Pair) -> Pair {
        let [a, b, c, d] = self.blocks;
        self.drive - Pair(a * velocity + b * spin, c * velocity + d * spin)
    }
}
