//! Measuring how two links stand to each other, along three axes.
//!
//! A reading has the [`Jacobian`] of those three rows too.

use core::f64::consts::TAU;

use bevy::math::{DMat3, DQuat, DVec2, DVec3, Vec3Swizzles};

use super::{
    jacobian::{Form, Jacobian, Push},
    link::{Link, LinkPose},
};
use crate::math::motion::steering::AttitudeError;

/// Under this sine, a swing has no direction.
const NO_SWING: f64 = 1e-9;

/// Under this square of a tangent, four terms of a series are good to 1e-13.
const SMALL_SQUARED: f64 = 1e-3;

/// A wheel counts as having at least this squared sine between its axle and its strut.
const MIN_UPRIGHTNESS: f64 = 0.01;

/// The axes of a swivel jump as it swings through its middle. Two sets of them with a lower cosine have no useful mean.
const CONTINUOUS_AXES: f64 = 0.9;

/// The first of the three values is the one that a joint may leave free.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum GaugeKind {
    /// The second anchor from the first, along the world's axes.
    Point,
    /// The same, along the axes of the first frame.
    Slide,
    /// The distance between the anchors.
    Span,
    /// The turn from the first frame to the second, about the world's axes.
    Weld,
    /// The angle about the frames' X axes, which does not wrap, and the tilt between those.
    Axle,
    /// The twist about the frames' X axes, and the swing between those.
    Swivel,
    /// Only a second value: the length of that swing, with its parts toward the first frame's Y and Z times these `scales`.
    Oval { scales: DVec2 },
    /// The angle of the second frame about its Y, which is an axle; that of the axle about the first frame's X; and its lean toward that.
    Wheel,
    /// The angle of the second link about its own hinge, which is the first frame's X axis.
    Mount,
}

impl GaugeKind {
    pub fn is_linear(self) -> bool {
        matches!(self, Self::Point | Self::Slide | Self::Span)
    }
}

/// Each pair of values is for the first link and the second.
#[derive(Clone, Copy)]
pub(crate) struct Gauge {
    pub kind: GaugeKind,
    pub links: [usize; 2],
    /// From each pivot, in the link's own axes.
    pub anchors: [DVec3; 2],
    /// In each link's own axes. They coincide at the joint's zero.
    pub frames: [DQuat; 2],
    /// The block that it measures for, and what each of its values counts for there. A coupling's block has two gauges.
    pub block: usize,
    pub weights: DVec3,
}

#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub position: DVec3,
    pub jacobian: Jacobian,
    /// Of a swivel: the first frame in the world, and the second in the first.
    frame: DQuat,
    relative: DQuat,
}

impl Reading {
    /// What the first reading of a tick follows on from: each angle is at the turn that is nearest to that of `position`.
    pub fn near(position: DVec3) -> Self {
        Self::new(position, Jacobian::of_turn(DMat3::ZERO))
    }

    #[inline]
    fn new(position: DVec3, jacobian: Jacobian) -> Self {
        Self { position, jacobian, frame: DQuat::IDENTITY, relative: DQuat::IDENTITY }
    }

    /// How far a swivel is turned from the relative rotation `goal`, about its axes.
    pub fn turn_from(&self, goal: DQuat) -> DVec3 {
        self.jacobian
            .axes
            .mul_transpose_vec3(self.frame * shortest_turn(self.relative * goal.conjugate()))
    }
}

impl Gauge {
    /// Its reading at `poses`. Angles and axes follow on from those of `last`.
    #[inline]
    pub fn read(&self, poses: &[LinkPose], last: &Reading) -> Reading {
        let (a, b) = (&poses[self.links[0]], &poses[self.links[1]]);
        if self.kind.is_linear() {
            return self.read_anchors([a, b], last);
        }
        let frames = [a.rotation * self.frames[0], b.rotation * self.frames[1]];
        let (position, axes) = match self.kind {
            GaugeKind::Swivel => return read_swivel(frames),
            GaugeKind::Oval { scales } => read_oval(frames, scales),
            GaugeKind::Wheel => read_wheel(frames, last),
            GaugeKind::Weld => (shortest_turn(frames[1] * frames[0].conjugate()), DMat3::IDENTITY),
            GaugeKind::Mount => (DVec3::X * b.angle, axes_along(frames[0] * DVec3::X, last)),
            _ => read_axle(frames, last),
        };
        Reading::new(position, Jacobian::of_turn(axes))
    }

    #[inline]
    fn read_anchors(&self, [a, b]: [&LinkPose; 2], last: &Reading) -> Reading {
        let arms = [a.rotation * self.anchors[0], b.rotation * self.anchors[1]];
        let gap = (b.position - a.position) + (arms[1] - arms[0]);
        match self.kind {
            GaugeKind::Point => {
                let levers = [arms[0] + gap / 2.0, arms[1] - gap / 2.0];
                Reading::new(gap, Jacobian { form: Form::World, axes: DMat3::IDENTITY, levers })
            }
            GaugeKind::Slide => {
                let axes = DMat3::from_quat(a.rotation * self.frames[0]);
                let levers = [arms[0] + gap, arms[1]];
                Reading::new(
                    axes.mul_transpose_vec3(gap),
                    Jacobian { form: Form::Shift, axes, levers },
                )
            }
            _ => {
                let direction = gap
                    .try_normalize()
                    .unwrap_or_else(|| last.jacobian.axes.x_axis.normalize_or(DVec3::X));
                let axes = axes_along(direction, last);
                Reading::new(
                    DVec3::X * gap.length(),
                    Jacobian { form: Form::Shift, axes, levers: arms },
                )
            }
        }
    }

    /// The mean Jacobian over a drift from `start` to `end`, and how far each row has travelled.
    #[inline]
    pub fn between(&self, start: &Reading, end: &Reading) -> (Jacobian, DVec3) {
        let (from, to) = (&start.jacobian, &end.jacobian);
        let levers = [from.levers[0].midpoint(to.levers[0]), from.levers[1].midpoint(to.levers[1])];
        let (mut axes, mut travel) = ((from.axes + to.axes) * 0.5, end.position - start.position);
        let lengths = [start.position.x, end.position.x];
        if self.kind == GaugeKind::Span && lengths[0] + lengths[1] > 0.0 {
            // Only an impulse along the line between the mean anchors has no moment.
            axes.x_axis = (from.axes.x_axis * lengths[0] + to.axes.x_axis * lengths[1])
                / (lengths[0] + lengths[1]);
        } else if self.kind == GaugeKind::Swivel {
            if self.has_jumped(start, end) {
                axes = from.axes;
            }
            let turn = shortest_turn(end.relative * start.relative.conjugate());
            travel = axes.mul_transpose_vec3((start.frame * turn + end.frame * turn) / 2.0);
        } else if self.has_jumped(start, end) {
            axes = from.axes;
        }
        (Jacobian { form: from.form, axes, levers }, travel * self.weights)
    }

    /// Whether it measures a swing, and its axes have jumped between `start` and `end`.
    pub fn has_jumped(&self, start: &Reading, end: &Reading) -> bool {
        let (from, to) = (start.jacobian.axes.y_axis, end.jacobian.axes.y_axis);
        match self.kind {
            GaugeKind::Swivel => from.dot(to) < CONTINUOUS_AXES,
            GaugeKind::Oval { .. } => from.dot(to) < CONTINUOUS_AXES * from.length() * to.length(),
            _ => false,
        }
    }

    /// The speed of each row.
    #[inline]
    pub fn speeds(&self, jacobian: &Jacobian, links: &[Link]) -> DVec3 {
        let [a, b] = self.links;
        jacobian.along_rows(jacobian.motion([&links[a].velocity, &links[b].velocity]))
            * self.weights
    }

    /// The linear and the angular impulse on each link, for the given `impulses` of the rows.
    #[inline]
    pub fn pushes(&self, jacobian: &Jacobian, impulses: DVec3) -> [Push; 2] {
        jacobian.pushes(jacobian.in_world(impulses * self.weights))
    }
}

/// Three axes of which `first` is the first. The others are as near as may be to those of `last`, so they do not spin with a wheel.
#[inline]
fn axes_along(first: DVec3, last: &Reading) -> DMat3 {
    let third = first.cross(last.jacobian.axes.y_axis);
    let third = if third.length_squared() > 0.25 {
        third.normalize()
    } else {
        first.any_orthonormal_vector()
    };
    DMat3::from_cols(first, third.cross(first), third)
}

fn read_axle(frames: [DQuat; 2], last: &Reading) -> (DVec3, DMat3) {
    let (one, other) = (frames[0] * DVec3::X, frames[1] * DVec3::X);
    let axes = axes_along(one, last);
    let twist = twist_of(frames[0].conjugate() * frames[1]);
    let angle = nearest_turn(twist, last.position.x);
    // Twice the sine of half the angle, which unlike the sine grows all the way round.
    let tilt = one.cross((one + other).normalize_or(axes.y_axis)) * 2.0;
    (axes.mul_transpose_vec3(tilt).with_x(angle), axes)
}

/// The three are Euler angles, and each row is the gradient of its own: it is square to the axes of the other two.
fn read_wheel(frames: [DQuat; 2], last: &Reading) -> (DVec3, DMat3) {
    let relative = DMat3::from_quat(frames[0].conjugate() * frames[1]);
    let (axle, lean) = (relative.y_axis, relative.y_axis.x.clamp(-1.0, 1.0));
    let (spin, steering) =
        (libm::atan2(relative.z_axis.x, relative.x_axis.x), libm::atan2(axle.z, axle.y));
    let position = DVec3::new(
        nearest_turn(spin, last.position.x),
        nearest_turn(steering, last.position.y),
        libm::asin(lean),
    );
    let scale = (1.0 - lean * lean).max(MIN_UPRIGHTNESS).recip();
    let axes = DMat3::from_cols(
        (axle - DVec3::X * lean) * scale,
        (DVec3::X - axle * lean) * scale,
        axle.cross(DVec3::X).normalize_or(DVec3::NEG_Z),
    );
    (position, DMat3::from_quat(frames[0]) * axes)
}

/// `angle`, with the whole turns that bring it nearest to `last`.
fn nearest_turn(angle: f64, last: f64) -> f64 {
    angle + TAU * libm::round((last - angle) / TAU)
}

/// A twist is about the bisector of the two X axes, and a swing is at right angles to both.
fn read_swivel(frames: [DQuat; 2]) -> Reading {
    let (one, other) = (frames[0] * DVec3::X, frames[1] * DVec3::X);
    let (across, relative) = (one.cross(other), frames[0].conjugate() * frames[1]);
    let swing_axis =
        if across.length() > NO_SWING { across.normalize() } else { frames[0] * DVec3::Y };
    let twist_axis = (one + other).normalize_or(frames[0] * DVec3::Z);
    let axes = DMat3::from_cols(twist_axis, swing_axis, twist_axis.cross(swing_axis));
    let position =
        DVec3::new(twist_of(relative), libm::atan2(across.length(), one.dot(other)), 0.0);
    Reading { frame: frames[0], relative, ..Reading::new(position, Jacobian::of_turn(axes)) }
}

/// The second frame's X has swung by θ toward the unit d, so the value is θ·|s·d| for the `scales` s. Its row is the gradient of that.
fn read_oval(frames: [DQuat; 2], scales: DVec2) -> (DVec3, DMat3) {
    let tip = frames[0].conjugate() * (frames[1] * DVec3::X);
    let (sine, toward) = (tip.yz().length().max(NO_SWING), tip.yz().normalize_or(DVec2::X));
    let (swing, stretch) = (libm::atan2(sine, tip.x), (toward * scales).length().max(NO_SWING));
    let stretch_by_heading = (toward * scales).dot(toward.perp() * scales) / stretch;
    let swing_axis = toward.perp().extend(0.0).zxy();
    let gradient =
        swing_axis * stretch + tip.cross(swing_axis) * (swing * stretch_by_heading / sine);
    (DVec3::Y * swing * stretch, DMat3::from_cols(DVec3::ZERO, frames[0] * gradient, DVec3::ZERO))
}

/// The part of `rotation` that is about X, from −π to π.
pub(crate) fn twist_of(rotation: DQuat) -> f64 {
    2.0 * libm::atan2(rotation.x * rotation.w.signum(), rotation.w.abs())
}

/// As a rotation vector.
#[inline]
fn shortest_turn(rotation: DQuat) -> DVec3 {
    let tangent = rotation.xyz() * rotation.w.recip();
    let square = tangent.length_squared();
    if square < SMALL_SQUARED {
        // The series of 2·atan(t) / t.
        return tangent
            * (2.0 - square * (2.0 / 3.0 - square * (2.0 / 5.0 - square * (2.0 / 7.0))));
    }
    AttitudeError::Turn(rotation).error(DVec3::ZERO)
}
