//! The limits and tolerances that all of collision shares.
//!
//! None is in metres. Each tolerance is a share of the *size* of a pair: the thickness of the thinner of
//! the parts that can be pushed.

/// The longest that a collider may be, or move in a tick. Shapes are kept in `f32`, where a product of four
/// lengths must still fit.
pub(crate) const MAX_LENGTH: f64 = 1e7;

/// The most that a shape may be stretched. Far past it, its support points overflow.
pub(crate) const MAX_SCALE: f32 = 1e10;

/// A body further than this from the origin collides with nothing. An `f32` position out there moves in
/// steps of thousands, so nothing is lost.
pub(crate) const MAX_DISTANCE: f64 = 1e11;

/// An overlap no deeper than this share of the size is a graze. It is a few times what the solver lets a
/// loaded body sink, so that resting on a surface never counts as hitting its edge.
pub(crate) const LINEAR_SLOP: f64 = 0.005;

/// Shapes within this share of the size get a manifold however slowly they move, so that a body that
/// is nudged within a tick already has the contact that will stop it.
pub(crate) const SPECULATIVE_MARGIN: f64 = 0.02;

/// The size of a very thin part is raised to this share of its length. A sheet of paper would otherwise
/// ask for more precision than its `f32` rotation has.
pub(crate) const MIN_THICKNESS: f64 = 0.05;

/// Two points of a manifold within this share of the size are one.
pub(crate) const SAME_POINT: f64 = 1e-3;

/// The most points that a manifold has. Four spread ones hold any face.
pub(crate) const MAX_POINTS: usize = 4;

/// Two normals with a larger cosine are the same. They are within a thousandth of a radian.
pub(crate) const SAME_NORMAL: f64 = 1.0 - 5e-7;

/// A pair whose surfaces move past each other by more than this share of the size in a tick is *fast*: the
/// planes that it has at the start say too little of where it will meet.
pub(crate) const FAST_MOTION: f64 = 0.25;

/// A closing point that is apart by less than this share of the size has arrived, and hits.
pub(crate) const ARRIVED: f64 = 2e-4;
