//! The methods that the kinds of joint share.

/// For a joint between two bodies.
macro_rules! attachment_methods {
    () => {
        /// With the given [`anchor`](Self::anchor).
        #[must_use]
        pub const fn at(self, anchor: Vec3) -> Self {
            Self { anchor, second_anchor: None, ..self }
        }

        /// With a local point on each. If they are apart, the bodies are moved together, with no gain of speed.
        #[must_use]
        pub const fn with_anchors(self, on_first: Vec3, on_second: Vec3) -> Self {
            Self { anchor: on_first, second_anchor: Some(on_second), ..self }
        }

        /// With the given [`strength`](Self::strength).
        #[must_use]
        pub const fn with_strength(self, strength: f32) -> Self {
            Self { strength, ..self }
        }

        /// With the two bodies colliding with each other.
        #[must_use]
        pub const fn with_collisions(self) -> Self {
            Self { collides: true, ..self }
        }

        fn attachment(&self) -> Attachment {
            Attachment {
                ends: [self.first, self.second],
                anchor: self.anchor,
                second_anchor: self.second_anchor,
                strength: self.strength,
                collides: self.collides,
            }
        }
    };
}

/// For a joint that takes a torque.
macro_rules! torque_methods {
    () => {
        /// With the given [`torque_strength`](Self::torque_strength).
        #[must_use]
        pub const fn with_torque_strength(self, torque_strength: f32) -> Self {
            Self { torque_strength, ..self }
        }
    };
}

/// For a joint that leaves a way to move.
macro_rules! drive_methods {
    () => {
        /// With the given [`friction`](Self::friction).
        #[must_use]
        pub const fn with_friction(self, friction: f32) -> Self {
            Self { friction, ..self }
        }

        /// With the given [`spring`](Self::spring).
        #[must_use]
        pub const fn with_spring(self, spring: Spring) -> Self {
            Self { spring: Some(spring), ..self }
        }

        /// With the given [`motor`](Self::motor).
        #[must_use]
        pub const fn with_motor(self, motor: Motor) -> Self {
            Self { motor: Some(motor), ..self }
        }
    };
}

/// For a joint that leaves one way to move.
macro_rules! limit_methods {
    () => {
        /// With the given [`limits`](Self::limits). Either may be infinite.
        #[must_use]
        pub const fn with_limits(self, min: f32, max: f32) -> Self {
            Self { limits: Some((min, max)), ..self }
        }
    };
}

/// For a joint whose spring acts along a line.
macro_rules! sprung_mass_methods {
    () => {
        /// With the given [`sprung_mass`](Self::sprung_mass).
        #[must_use]
        pub const fn with_sprung_mass(self, mass: f32) -> Self {
            Self { sprung_mass: Some(mass), ..self }
        }
    };
}

pub(super) use attachment_methods;
pub(super) use drive_methods;
pub(super) use limit_methods;
pub(super) use sprung_mass_methods;
pub(super) use torque_methods;
