//! How surfaces rub and bounce.

/// The checked coefficients of one surface, or of two in contact.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Material {
    pub friction: f64,
    pub restitution: f64,
    pub rolling_resistance: f64,
    pub spinning_resistance: f64,
}

impl Material {
    /// Whether it resists rolling or spinning.
    pub fn has_resistance(self) -> bool {
        self.rolling_resistance + self.spinning_resistance > 0.0
    }
    pub fn restitution_with(self, other: Self) -> f64 {
        self.restitution.max(other.restitution).min(1.0)
    }

    /// The coefficients of a contact between the two.
    pub fn combine(self, other: Self) -> Self {
        Self {
            friction: (self.friction * other.friction).sqrt(),
            restitution: self.restitution_with(other),
            rolling_resistance: self.rolling_resistance.max(other.rolling_resistance),
            spinning_resistance: self.spinning_resistance.max(other.spinning_resistance),
        }
    }
}
