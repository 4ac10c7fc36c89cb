//! Soft constraints: a stiff, damped spring in the form of an impulse.
//!
//! Give a contact of effective mass m a spring k = m·ω² and a damper c = 2·m·ζ·ω. Over a substep h, an
//! implicit step gives it the impulse
//!
//! ```text
//! λ = −h·(k·(s + h·v′) + c·v′)
//! ```
//!
//! where s is the separation, and v′ = v + λ/m is the separating speed after the impulse. With the phase
//! p = ω·h and d = 2·ζ + p, solving for λ gives
//!
//! ```text
//! λ = m·(−s·p/(d·h) − v) · p·d/(1 + p·d)
//! ```
//!
//! That is the impulse of a rigid contact that aims for a speed of −s·p/(d·h), scaled down a little. The
//! mass has dropped out of both factors, so one softness serves contacts of any mass. The form is Erin Catto's
//! ("Solver2D", 2024).

/// The factors of the derivation above.
pub(crate) struct Softness {
    /// The share of an overlap that is pushed out in a substep: p/d.
    pub bias_rate: f64,
    /// A point falls short of its target by this share of λ/m: 1/(p·d).
    pub compliance: f64,
}

impl Softness {
    pub const STIFFEST: Self = Self::new(1.0);

    /// The contacts of a link are so many times as stiff. They take turns with its joints until they converge, so they can be.
    pub const LINK_STIFFENING: f64 = 4.0;

    /// The most that the phase p of a contact may be. So an island makes its contacts stiffer by taking more substeps.
    ///
    /// Its square must stay well under 2, the number of passes in a substep. Past that, a tall stack is
    /// stiffer at rest than in motion, and sways more and more.
    pub const PHASE_PER_SUBSTEP: f64 = 1.25;

    /// An overlap is pushed apart as if it were no deeper than this share of the size, which caps the speed.
    pub const MAX_BIAS_DEPTH: f64 = 0.1;

    /// Far past critical, so that pushing an overlap out never becomes a bounce.
    const DAMPING_RATIO: f64 = 10.0;

    /// That of a contact which needs only a `share` of the substeps that its island takes. It is the same spring and damper as with
    /// those, so what rests on it neither rises nor sinks when something else starts to spin.
    pub const fn new(share: f64) -> Self {
        let phase = Self::PHASE_PER_SUBSTEP * share;
        let damping = 2.0 * Self::DAMPING_RATIO + phase;
        Self { bias_rate: phase / damping, compliance: 1.0 / (phase * damping) }
    }
}
