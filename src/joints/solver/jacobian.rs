//! How three rows move with their two links, and push on them.
//!
//! An impulse along a row is equal and opposite on the two links, and acts at one point.

use core::ops::{AddAssign, Mul};

use bevy::math::{DMat3, DVec3};

use crate::math::motion::velocity::SolverVelocity;

/// What the rows measure.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// A shift along the world's axes, as in most joints.
    World,
    Shift,
    Turn,
}

#[derive(Clone, Copy)]
pub(crate) struct Jacobian {
    pub form: Form,
    /// Its columns are the directions of the three rows, in the world.
    pub axes: DMat3,
    /// From each pivot to where a linear impulse acts.
    pub levers: [DVec3; 2],
}

impl Jacobian {
    pub const fn of_turn(axes: DMat3) -> Self {
        Self { form: Form::Turn, axes, levers: [DVec3::ZERO; 2] }
    }

    /// How the second of two `links` moves from the first, in the world.
    #[inline]
    pub fn motion(&self, [a, b]: [&SolverVelocity; 2]) -> DVec3 {
        match self.form {
            Form::Turn => b.angular - a.angular,
            _ => b.at(self.levers[1]) - a.at(self.levers[0]),
        }
    }

    /// The part of a world `vector` that is along each row.
    #[inline]
    pub fn along_rows(&self, vector: DVec3) -> DVec3 {
        if self.form == Form::World { vector } else { self.axes.mul_transpose_vec3(vector) }
    }

    /// The sum of the `impulses` of the rows.
    #[inline]
    pub fn in_world(&self, impulses: DVec3) -> DVec3 {
        if self.form == Form::World { impulses } else { self.axes * impulses }
    }

    /// What each link gets, for a world `impulse` on the second.
    #[inline]
    pub fn pushes(&self, impulse: DVec3) -> [Push; 2] {
        let push = |impulse: DVec3, lever: DVec3| match self.form {
            Form::Turn => Push { linear: DVec3::ZERO, angular: impulse },
            _ => Push { linear: impulse, angular: lever.cross(impulse) },
        };
        [push(-impulse, self.levers[0]), push(impulse, self.levers[1])]
    }

    /// The speeds of its rows for a unit impulse of each of `other`'s, from what one `link` does. That is on the given side of each.
    #[inline]
    pub fn response_to(&self, other: &Self, sides: [usize; 2], link: &SolverVelocity) -> DMat3 {
        let response = self.mobility(other, sides, link);
        self.project(if sides[0] == sides[1] { response } else { -response }, other)
    }

    /// The same for its own impulses, from those of its two `links` that can be pushed.
    #[inline]
    pub fn response(&self, links: [&SolverVelocity; 2]) -> DMat3 {
        let mut mobility = DMat3::ZERO;
        for (side, link) in links.into_iter().enumerate().filter(|(_, link)| link.can_be_pushed) {
            mobility += self.mobility(self, [side; 2], link);
        }
        self.project(mobility, self)
    }

    /// How it moves on a `link`, for a unit impulse along each world axis where `other` acts on that.
    #[cfg_attr(inline_lanes, inline(always))]
    fn mobility(&self, other: &Self, sides: [usize; 2], link: &SolverVelocity) -> DMat3 {
        let (DMat3 { x_axis: x, y_axis: y, z_axis: z }, r) =
            (link.inverse_tensor, other.levers[sides[1]]);
        let (spins, inverse_mass) = match other.form {
            Form::Turn => ([x, y, z], DVec3::ZERO),
            _ => ([y * r.z - z * r.y, z * r.x - x * r.z, x * r.y - y * r.x], link.inverse_mass),
        };
        if self.form == Form::Turn {
            return DMat3::from_cols(spins[0], spins[1], spins[2]);
        }
        let lever = self.levers[sides[0]];
        DMat3::from_cols(spins[0].cross(lever), spins[1].cross(lever), spins[2].cross(lever))
            + DMat3::from_diagonal(inverse_mass)
    }

    /// A `mobility` in the world, as one from the rows of `other` to its own.
    #[cfg_attr(inline_lanes, inline(always))]
    fn project(&self, mobility: DMat3, other: &Self) -> DMat3 {
        let moved = if other.form == Form::World { mobility } else { mobility * other.axes };
        if self.form == Form::World { moved } else { self.axes.transpose() * moved }
    }
}

/// An impulse at a link's pivot, and an angular one.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Push {
    pub linear: DVec3,
    pub angular: DVec3,
}

impl AddAssign for Push {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        (self.linear, self.angular) = (self.linear + other.linear, self.angular + other.angular);
    }
}

impl Mul<f64> for Push {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { linear: self.linear * factor, angular: self.angular * factor }
    }
}

#[cfg(test)]
mod tests {
    use core::array::from_fn;

    use super::*;

    #[test]
    fn its_responses_are_what_impulses_do() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut vector = || DVec3::from(from_fn(|_| random.f64() - 0.5));
        let forms = [Form::World, Form::Shift, Form::Turn];
        for case in 0..36 {
            let root = DMat3::from_cols(vector(), vector(), vector());
            let link = SolverVelocity {
                linear: DVec3::ZERO,
                angular: DVec3::ZERO,
                angular_impulse: DVec3::ZERO,
                inverse_mass: vector().abs(),
                inverse_tensor: root * root.transpose(),
                can_be_pushed: true,
            };
            let [own, other] = [forms[case % 3], forms[case / 3 % 3]].map(|form| {
                let axes = DMat3::from_cols(vector(), vector(), vector());
                Jacobian { form, axes, levers: [vector(), vector()] }
            });
            let (sides, impulses) = ([case / 9 % 2, case / 18], vector());
            let (mut links, push) = ([link; 2], other.pushes(other.in_world(impulses))[sides[1]]);
            links[sides[0]].apply_impulse(push.linear, push.angular);
            let speeds = own.along_rows(own.motion(links.each_ref()));
            assert!(speeds.distance(own.response_to(&other, sides, &link) * impulses) < 1e-15);
        }
    }
}
