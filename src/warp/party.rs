//! Bodies that leap as one.

#[cfg(feature = "contacts")]
use bevy::math::{DAffine3, DMat3, DQuat, DVec3};

use crate::flight::{body::Flight, plan::Plan, sky::Sky};
#[cfg(feature = "contacts")]
use crate::{
    body::state::{BodyState, BodyType},
    math::{
        MassProperties,
        geometry::{
            pose::unit,
            tensor::{mapped, rotation_matrix},
        },
        motion::rigid::{ExternalForces, RigidState},
        rotation::{
            freedom::RotationFreedom, inertia::reciprocal_or_zero, precise_step::SpinState,
        },
    },
};

/// Riders stay on for as long as their loads change by no more than this share.
#[cfg(feature = "contacts")]
const STEADY_LOAD: f64 = 0.01;

/// The loads are tried at times in this ratio, which no period keeps step with.
#[cfg(feature = "contacts")]
const SAMPLE_RATIO: f64 = 0.381_966;

pub(super) struct Party {
    /// That of its one body, of its kinematic carrier, or of all its bodies as a rigid whole.
    pub flight: Flight,
    pub plan: Plan,
    /// Those that go along with the flight. In a whole, that is every body.
    #[cfg(feature = "contacts")]
    pub riders: Vec<Rider>,
}

#[cfg(feature = "contacts")]
pub(super) struct Rider {
    pub flight: Flight,
    /// Where its pivot is to stay, in the world as it is now.
    pub place: DVec3,
    /// Whether it is held by welds that cannot break, and so bears any load.
    pub is_welded: bool,
}

impl Party {
    pub fn new(flight: Flight, sky: &Sky, tick: f64) -> Self {
        Self {
            plan: Plan::new(&flight, sky, tick),
            flight,
            #[cfg(feature = "contacts")]
            riders: Vec::new(),
        }
    }

    pub fn after(&self, sky: &Sky, seconds: f64) -> Flight {
        let mut flight = self.flight;
        self.plan.fly(&mut flight, sky, seconds);
        flight
    }

    /// Each of its bodies, once.
    #[cfg(any(feature = "contacts", feature = "fluids"))]
    pub fn members(&self) -> impl Iterator<Item = &Flight> {
        #[cfg(feature = "contacts")]
        {
            let riders = self.riders.iter().map(|rider| &rider.flight);
            let is_whole = riders.clone().any(|it| it.entity == self.flight.entity);
            riders.chain((!is_whole).then_some(&self.flight))
        }
        #[cfg(not(feature = "contacts"))]
        core::iter::once(&self.flight)
    }

    /// The state of the body that it is named for, when that of its flight is `end`.
    #[cfg(feature = "contacts")]
    pub fn carrier_at(&self, end: BodyState) -> BodyState {
        match self.riders.iter().find(|rider| rider.flight.entity == self.flight.entity) {
            Some(rider) if end.body_type == BodyType::Dynamic => rider.carried(&Motion::new(
                &self.flight.state.rigid,
                &end.rigid,
                end.rigid.spin.rotation,
            )),
            _ => end,
        }
    }

    /// How much of `span` the loads on its riders stay steady for. It looks no nearer than the `least` time.
    #[cfg(feature = "contacts")]
    pub fn steady_time(&self, sky: &Sky, span: f64, least: f64) -> f64 {
        if self.riders.iter().all(|rider| rider.is_welded) {
            return span;
        }
        let (mut time, mut steady) = (span, span);
        while time >= least {
            let change = self.load_change(&self.after(sky, time), sky, time);
            time *= SAMPLE_RATIO;
            if change > 1.0 {
                steady = time;
            }
        }
        steady
    }

    /// How much the loads on its riders have changed by the `time` at which it is as in `flight`. It is one for the most that is steady.
    #[cfg(feature = "contacts")]
    pub fn load_change(&self, flight: &Flight, sky: &Sky, time: f64) -> f64 {
        let (first, now) = (self.loads(&self.flight, sky, 0.0), self.loads(flight, sky, time));
        let most = first.iter().fold(f64::MIN_POSITIVE, |most, it| it.length().max(most));
        let change = now
            .iter()
            .zip(&first)
            .fold(0.0, |change, (now, first)| now.distance(*first).max(change));
        change / (STEADY_LOAD * most)
    }

    /// The acceleration that each rider would have beside the carrier if it were let go, in the carrier's axes. That is as in `flight`, at `time`.
    #[cfg(feature = "contacts")]
    fn loads(&self, flight: &Flight, sky: &Sky, time: f64) -> Vec<DVec3> {
        let (start, now) = (&self.flight.state.rigid, &flight.state.rigid);
        let (turn, spin) =
            (now.spin.rotation * start.spin.rotation.conjugate(), now.angular_velocity());
        let wobble = flight.state.inverse_inertia() * now.spin.momentum.cross(spin);
        let is_falling = flight.state.body_type == BodyType::Dynamic;
        let load = |rider: &Rider| {
            let (body, arm) = (&rider.flight, turn * (rider.place - start.position));
            let mut load = -wobble.cross(arm) - spin.cross(spin.cross(arm));
            if is_falling {
                // Only the carrier's own attraction is left.
                let own =
                    sky.0.iter().map(|it| it.attractor).filter(|it| it.owner == flight.entity);
                load +=
                    turn * own.map(|it| it.field(rider.place)).sum::<DVec3>() * body.gravity_scale;
            } else {
                let field = sky.field(body.entity, now.position + arm, time) * body.gravity_scale;
                load +=
                    field + body.forces.gravity + body.forces.force * body.state.rigid.inverse_mass;
            }
            turn.conjugate() * load
        };
        self.riders.iter().filter(|rider| !rider.is_welded).map(load).collect()
    }
}

/// How a party has moved in a leap.
#[cfg(feature = "contacts")]
pub(super) struct Motion<'a> {
    start: &'a RigidState,
    end: &'a RigidState,
    turn: DQuat,
    pub affine: DAffine3,
}

#[cfg(feature = "contacts")]
impl<'a> Motion<'a> {
    /// It has ended with this `rotation`.
    pub fn new(start: &'a RigidState, end: &'a RigidState, rotation: DQuat) -> Self {
        let turn = unit(rotation * start.spin.rotation.conjugate());
        let affine =
            DAffine3::from_rotation_translation(turn, end.position - turn * start.position);
        Self { start, end, turn, affine }
    }
}

#[cfg(feature = "contacts")]
impl Rider {
    /// Its state after the `motion`. Whatever it was doing beside its carrier, it goes on doing.
    pub fn carried(&self, &Motion { start, end, turn, .. }: &Motion) -> BodyState {
        let mut state = self.flight.state;
        let RigidState { position, velocity, spin, freedom, .. } = state.rigid;
        let own_momentum =
            spin.momentum - freedom.momentum(spin.rotation, start.angular_velocity());
        let (rigid, rotation) = (&mut state.rigid, unit(turn * spin.rotation));
        rigid.position = end.position + turn * (self.place - start.position);
        rigid.velocity =
            end.velocity_at(rigid.position) + turn * (velocity - start.velocity_at(position));
        let momentum = freedom.momentum(rotation, end.angular_velocity()) + turn * own_momentum;
        rigid.spin = SpinState { rotation, momentum: freedom.allowed(rotation, momentum) };
        state
    }
}

/// The flight of the world's own frame, in the name of `body`.
#[cfg(feature = "contacts")]
pub(super) fn standstill(body: &Flight) -> Flight {
    let spin = SpinState { rotation: DQuat::IDENTITY, momentum: DVec3::ZERO };
    let rigid = RigidState::turning(spin, RotationFreedom::NONE);
    let state =
        BodyState { rigid, body_type: BodyType::Static, anchor: None, drive: None, ..body.state };
    Flight { state, forces: ExternalForces::NONE, gravity_scale: 0.0, ..*body }
}

/// The flight of `riders` as one rigid body, in the name and the axes of the `carrier` among them. `None` unless they would all fall alike.
#[cfg(feature = "contacts")]
pub(super) fn whole(carrier: &Flight, riders: &[Rider]) -> Option<Flight> {
    let (base, bodies) = (&carrier.state.rigid, riders.iter().map(|rider| &rider.flight));
    let axis_of = |body: &Flight| match body.state.rigid.freedom {
        RotationFreedom::ThreeAxes(_) => Some(None),
        RotationFreedom::OneAxis { axis, .. } => Some(Some(axis)),
        RotationFreedom::TwoAxes { .. } => None,
    };
    let (axis, falling) = (
        axis_of(carrier)?,
        ExternalForces { gravity: carrier.forces.gravity, ..ExternalForces::NONE },
    );
    let is_alike = |body: &Flight| {
        body.state.mass > 0.0
            && body.forces == falling
            && (body.response(), axis_of(body)) == (carrier.response(), Some(axis))
    };
    if !bodies.clone().all(is_alike) {
        return None;
    }

    // All is summed from the carrier, in the world's axes.
    let (mut sum, mut linear, mut angular) = (MassProperties::ZERO, DVec3::ZERO, DVec3::ZERO);
    for Flight { state: BodyState { rigid, mass, .. }, inertia, .. } in bodies {
        let moments = DVec3::from(inertia.inverse_moments).map(reciprocal_or_zero);
        let tensor = mapped(
            DMat3::from_diagonal(moments),
            inertia.at(rigid.spin.rotation.into()).axes.into(),
        );
        let (center, momentum) =
            (rigid.position - base.position, (rigid.velocity - base.velocity) * mass);
        sum += MassProperties { mass: *mass, center, tensor };
        (linear, angular) =
            (linear + momentum, angular + rigid.spin.momentum + center.cross(momentum));
    }
    let rotation = base.spin.rotation;
    let tensor = mapped(sum.tensor, rotation_matrix(rotation).transpose());
    let free @ RotationFreedom::ThreeAxes(inertia) = RotationFreedom::free(tensor) else {
        return None;
    };
    let freedom = axis.map_or(free, |axis| RotationFreedom::about(axis, tensor, rotation));
    let rigid = RigidState {
        position: base.position + sum.center,
        velocity: base.velocity + linear / sum.mass,
        inverse_mass: carrier.state.free_axes / sum.mass,
        spin: SpinState {
            rotation,
            momentum: freedom.allowed(rotation, angular - sum.center.cross(linear)),
        },
        freedom,
        angle: 0.0,
    };
    Some(Flight {
        state: BodyState { rigid, mass: sum.mass, ..carrier.state },
        inertia,
        ..*carrier
    })
}
