//! A body that is held at one pose among the fluids, and what they do to its velocities in a tick.
//!
//! Those are stepped by the θ-method with θ of at least a half. The fluid then never does more work than it would at their mean.

use bevy::math::{DMat3, DVec3};

use super::{
    components::Fluid,
    hull::{Hull, HullPart},
    linear::{LinearLaw, Pair},
    resistance::{Medium, Resistance},
    wet::Wet,
    wing::Airfoil,
};
use crate::math::{
    geometry::tensor::{cross_matrix, mapped, outer, trace},
    simd::decay::lateness,
};

/// The share of critical damping by which the waves that a body makes carry off the energy of its heave. Rocking makes fewer
/// waves, and has the second.
const RADIATION: [f64; 2] = [0.08, 0.03];

/// The waves that it makes as it drifts or turns damp the mass that it displaces at this share of √(g / its radius).
const WAKE: f64 = 0.03;

/// What would swing by more than a radian a tick is damped by so many ticks times its stiffness, and settles in a few.
const STIFF_DAMPING: f64 = 1.5;

/// A substep changes the velocities by about the first share. It is no shorter than that share of all before it, or than the second of a tick.
const CHANGE_PER_SUBSTEP: f64 = 0.1;
const SHORTEST_SUBSTEP: f64 = 1.0 / 1024.0;

/// A substep is solved again, up to so many times, until its mean velocities are within this share of those that the law was taken at.
const MAX_ITERATIONS: usize = 12;
const TOLERANCE: f64 = 1e-2;

/// A surface in one fluid.
struct Surface {
    resistance: Resistance<f64>,
    /// From the pivot to where the resistance has its origin.
    origin: DVec3,
    medium: Medium<f64>,
    flow: DVec3,
    airfoil: Option<Airfoil>,
}

/// All is in the body's axes.
pub(super) struct Immersed {
    surfaces: Vec<Surface>,
    pub buoyancy: Pair,
    /// How fast the buoyancy falls as the centre of each waterplane is lifted, as a law, and how fast its torque grows as they are tilted.
    waterplane: LinearLaw,
    rocking: DMat3,
    /// A bound on how fast that torque grows in other ways.
    righting: DMat3,
    /// The stiffness of its heave.
    spring: f64,
    mass: f64,
    /// Its inverse mass, and its inverse tensor.
    mobility: [DMat3; 2],
    pivot: DVec3,
    gravity: DVec3,
    dt: f64,
}

/// What becomes of a body's velocities in a tick.
pub(super) struct Course {
    pub impulse: Pair,
    /// What their mean has over the start.
    pub mean_change: Pair,
    /// Bounds on the linear and the angular rate of decay, at their highest.
    pub rates: [f64; 2],
}

impl Immersed {
    /// In a vacuum, for a tick of `dt`.
    pub fn new(mass: f64, mobility: [DMat3; 2], pivot: DVec3, gravity: DVec3, dt: f64) -> Self {
        Self {
            surfaces: Vec::with_capacity(1),
            buoyancy: Pair::default(),
            waterplane: LinearLaw::NONE,
            rocking: DMat3::ZERO,
            righting: DMat3::ZERO,
            spring: 0.0,
            mass,
            mobility,
            pivot,
            gravity,
            dt,
        }
    }

    /// Puts all of `hull` in one `fluid`, which has a `flow`.
    pub fn surround(&mut self, hull: &Hull, fluid: &Fluid, flow: DVec3) {
        let wings =
            hull.parts.iter().filter_map(|part| Some((part.resistance, Some(part.airfoil?))));
        for (resistance, airfoil) in hull.whole.map(|whole| (whole, None)).into_iter().chain(wings)
        {
            let resistance = resistance.precise();
            self.surfaces.push(Surface {
                resistance,
                origin: -self.pivot,
                medium: resistance.medium(fluid),
                flow,
                airfoil,
            });
        }
        self.lift(f64::from(fluid.density) * hull.volume, hull.center - self.pivot);
    }

    /// Adds a `wet` piece of a `part`, in a `flow`. The waterplane resists only what the body's velocity has over that and `rising`.
    pub fn wet(&mut self, part: &HullPart, wet: &Wet, flow: DVec3, rising: DVec3) {
        let (resistance, arm) = (part.resistance.precise(), wet.center - self.pivot);
        let Medium { density, damping } = resistance.medium(&wet.fluid);
        let mut medium = Medium { density: density * wet.share, damping: damping * wet.share };
        let displaced = medium.density * part.volume;
        self.lift(displaced, arm);
        if let Some(cut) = wet.waterplane {
            let (up, pull) = (-self.gravity).normalize_and_length();
            let (spring, lever) =
                (density * pull * cut.measure, -cross_matrix(cut.center - self.pivot));
            self.waterplane.add(outer(up, up) * spring, lever, DMat3::ZERO, flow + rising);
            self.rocking += mapped(cut.spread, cross_matrix(up)) * spring;
            // A thin part that is tilted has a narrow waterplane, but all of its torque is gone once it lies flat.
            self.righting +=
                across(up) * (spring * wet.share * arm.cross(up).length() * 2.0 * part.radius);
            let radius = (resistance.gyration.diagonal.element_sum() / 2.0).sqrt();
            medium.damping += WAKE * (pull / radius).sqrt() * displaced;
            self.spring += spring;
        }
        self.surfaces.push(Surface {
            resistance,
            origin: arm - part.center,
            medium,
            flow,
            airfoil: part.airfoil,
        });
    }

    pub fn is_afloat(&self) -> bool {
        self.spring > 0.0
    }

    /// Adds the buoyancy of a `displaced` mass at `arm` from the pivot.
    fn lift(&mut self, displaced: f64, arm: DVec3) {
        let lift = -self.gravity * displaced;
        self.buoyancy = self.buoyancy + Pair(lift, arm.cross(lift));
        self.righting += across(lift) * arm.length();
    }

    pub fn response(&self, Pair(force, torque): Pair) -> Pair {
        Pair(self.mobility[0] * force, self.mobility[1] * torque)
    }

    /// Bounds on how fast `law` takes away the velocity, and the spin.
    pub fn rates(&self, law: &LinearLaw) -> [f64; 2] {
        [trace(self.mobility[0] * law.blocks[0]), trace(self.mobility[1] * law.blocks[3])]
    }

    /// The law of all but the buoyancy, at these `velocities`.
    pub fn law(&self, Pair(velocity, spin): Pair) -> LinearLaw {
        let (mut sum, mut stiffness) = (LinearLaw::NONE, self.waterplane);
        stiffness.blocks[3] += self.righting + self.rocking;
        for Surface { resistance, origin, medium, flow, airfoil } in &self.surfaces {
            let mut law =
                resistance.law((*origin).into(), (velocity - flow).into(), spin.into(), *medium);
            airfoil.inspect(|airfoil| airfoil.attach(&mut law, *medium));
            let (pull, lever, travel) =
                (DMat3::from(law.pull), DMat3::from(law.lever), DVec3::from(law.travel));
            sum.add(pull, lever, law.twist.into(), *flow);
            // A turn changes the way that it meets the flow, and moves its centre of pressure.
            let (turning, arm) =
                (lever.transpose() * pull * lever, (trace(lever.transpose() * lever) / 2.0).sqrt());
            stiffness.blocks[3] += (turning + turning.transpose())
                * (travel.length() / (2.0 * arm).max(f64::MIN_POSITIVE))
                + across(pull * travel) * resistance.lead.diagonal.max_element();
        }
        let squared_phase = self.rates(&stiffness).iter().sum::<f64>() * self.dt * self.dt;
        sum.add_times(&stiffness, STIFF_DAMPING * self.dt * (1.0 - squared_phase.max(1.0).recip()));
        if self.is_afloat() {
            let critical = 2.0 * (self.mass / self.spring).sqrt();
            sum.add_times(&self.waterplane, RADIATION[0] * critical);
            sum.blocks[3] += self.rocking * (RADIATION[1] * critical);
        }
        sum
    }

    /// Steps the velocities from the `start`, at which `first_law` holds. `others` are the other forces, and a spin counts by `reach`.
    pub fn fly(&self, start: Pair, others: Pair, first_law: &LinearLaw, reach: f64) -> Course {
        let size = |Pair(velocity, spin): Pair| {
            (velocity.length_squared() + (spin * reach).length_squared()).sqrt()
        };
        let (steady, flow) =
            (others + self.buoyancy, self.surfaces.first().map_or(DVec3::ZERO, |it| it.flow));
        let through = |velocities: Pair| size(velocities - Pair(flow, DVec3::ZERO));
        let mut course = Course {
            impulse: Pair::default(),
            mean_change: Pair::default(),
            rates: self.rates(first_law),
        };
        let (mut now, mut law, mut elapsed) = (start, *first_law, 0.0);
        while elapsed < self.dt {
            let pace = (size(self.response(steady + law.at(now))) / through(now))
                .min(self.rates(&law).iter().sum());
            let (shortest, left) = (
                f64::max(CHANGE_PER_SUBSTEP * elapsed, SHORTEST_SUBSTEP * self.dt),
                self.dt - elapsed,
            );
            let h = (CHANGE_PER_SUBSTEP / pace.max(f64::MIN_POSITIVE)).max(shortest).min(left);
            let (mut guess, mut change, mut mean) = (now, Pair::default(), now);
            for iteration in 0..MAX_ITERATIONS {
                if iteration > 0 {
                    law = self.law(guess);
                }
                let theta = lateness(self.rates(&law).iter().sum::<f64>() * h);
                change = self.solve(&law, theta * h, (steady + law.at(now)) * h);
                mean = now + change * theta;
                if iteration > 0 && size(mean - guess) <= TOLERANCE * through(mean) {
                    break;
                }
                // Under a quadratic drag that is stiff, this is Heron's method for a square root.
                guess = guess + (mean - guess) * (0.5 / theta);
            }
            course.impulse = course.impulse + (steady + law.at(mean)) * h;
            course.mean_change = course.mean_change + (mean - start) * (h / self.dt);
            let rates = self.rates(&law);
            course.rates = [0, 1].map(|side| course.rates[side].max(rates[side]));
            (now, elapsed) = (now + change, if h < left { elapsed + h } else { self.dt });
        }
        course
    }

    /// The change of the velocities under an `impulse`, less what `law` makes of that change in `time`.
    fn solve(&self, law: &LinearLaw, time: f64, impulse: Pair) -> Pair {
        let [a, b, c, d] =
            core::array::from_fn(|index| self.mobility[index / 2] * law.blocks[index] * time);
        let (Pair(velocity, spin), linear) =
            (self.response(impulse), (DMat3::IDENTITY + a).inverse());
        let spin =
            (DMat3::IDENTITY + d - c * linear * b).inverse() * (spin - c * (linear * velocity));
        Pair(linear * (velocity - b * spin), spin)
    }
}

/// The length of `vector`, times the projection onto the plane that is square to it.
fn across(vector: DVec3) -> DMat3 {
    let (direction, length) = vector.normalize_and_length();
    (DMat3::IDENTITY - outer(direction, direction)) * length
}
