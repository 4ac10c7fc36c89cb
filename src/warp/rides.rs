//! Islands that ride: those that have stayed still beside their carrier for as long as would put them to sleep.
//!
//! The carrier is the one kinematic body that they touch, or else the world if anything holds them, or else the heaviest of them.

use bevy::{
    ecs::{entity::EntityHashMap, system::SystemParam},
    math::{DAffine3, DVec3},
    prelude::*,
};

use super::party::Rider;
#[cfg(feature = "joints")]
use crate::joints::{JointState, graph::JointGraph, solver::block::Duty};
use crate::{
    body::state::BodyState,
    collision::{
        Contacts,
        body::{Activity, Body},
        rest::{RestPose, SleepTimer, Stay},
        world::PhysicsWorld,
    },
    dynamics::{
        islands::{Edge, Island, Islands},
        sleeping::STAYS,
    },
    flight::body::Flight,
    math::motion::rigid::RigidState,
    mounts::read::BodyReader,
    step::clock::Warp,
};

/// Rounding a carrier's rotation moves its points by up to this share of their distance from its pivot.
const BLUR: f64 = 2.0 * f32::EPSILON as f64;

/// Such a point, which is timed by its speed, has been moved by a game once it is off by so many times that.
const MAX_BLURS: f64 = 64.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Carrier {
    World,
    Kinematic(Entity),
    Heaviest(Entity),
}

impl Carrier {
    pub fn entity(self) -> Option<Entity> {
        match self {
            Self::World => None,
            Self::Kinematic(entity) | Self::Heaviest(entity) => Some(entity),
        }
    }
}

#[derive(SystemParam)]
pub(crate) struct Rides<'w, 's> {
    pub(super) world: Res<'w, PhysicsWorld>,
    islands: Res<'w, Islands>,
    contacts: ResMut<'w, Contacts>,
    #[cfg(feature = "joints")]
    joints: Res<'w, JointGraph>,
    #[cfg(feature = "joints")]
    joint_states: Query<'w, 's, &'static mut JointState>,
    #[cfg(not(feature = "joints"))]
    _state: core::marker::PhantomData<&'s ()>,
}

impl Rides<'_, '_> {
    /// The awake islands in which anything touches or is joined, each with its index.
    pub(super) fn islands(&self) -> impl Iterator<Item = (usize, &Island)> {
        self.islands.awake.iter().enumerate().filter(|(_, island)| {
            !island.edges.is_empty()
                && self.bodies(island).all(|it| it.activity == Activity::Dynamic)
        })
    }

    pub(super) fn bodies<'a>(
        &'a self,
        island: &'a Island,
    ) -> impl Iterator<Item = &'a Body> + Clone {
        island.bodies.iter().map(|&id| self.world.body(id))
    }

    /// `None` if it is held by things that move differently.
    pub(super) fn carrier(&self, island: &Island, reader: &mut BodyReader) -> Option<Carrier> {
        let touched =
            island.edges.iter().flat_map(|edge| edge.bodies).map(|id| self.world.body(id));
        let mut supports = touched.filter(|body| body.activity != Activity::Dynamic);
        let is_mounted = self.bodies(island).any(|body| body.is_mounted);
        if let Some(moving) = supports.clone().find(|body| body.activity == Activity::Kinematic) {
            let is_alone = !is_mounted && supports.all(|body| body.entity == moving.entity);
            return is_alone.then_some(Carrier::Kinematic(moving.entity));
        }
        if is_mounted || supports.next().is_some() {
            return Some(Carrier::World);
        }
        let weighed =
            self.bodies(island).map(|it| (reader.read(it.entity).map_or(0.0, |it| it.mass), it));
        let heaviest = weighed.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.number.cmp(&b.1.number)));
        heaviest.map(|(_, body)| Carrier::Heaviest(body.entity))
    }

    pub(super) fn is_riding(&self, island: &Island) -> bool {
        self.bodies(island).all(|body| {
            self.contacts.rides.get(&body.entity).is_some_and(|it| stay_of(it).is_some())
        })
    }

    /// The body of this `flight`, in an `island` that rides on a `carrier`.
    pub(super) fn rider(
        &self,
        island: &Island,
        flight: Flight,
        carrier: Option<&RigidState>,
    ) -> Rider {
        let mut place = flight.state.rigid.position;
        let stay = self.contacts.rides.get(&flight.entity).and_then(stay_of);
        if let (Some(carrier), Some(stay), Some(body)) =
            (carrier, stay, self.world.body_of(flight.entity))
            && is_blurred(&stay.pose, STAYS[0].0 * self.size_of(body, island))
        {
            // Each tick's rounding would otherwise walk it about.
            place = carrier.position + carrier.spin.rotation * stay.pose.origin;
        }
        Rider { flight, place, is_welded: self.is_welded(island) }
    }

    fn is_welded(&self, island: &Island) -> bool {
        #[cfg(feature = "joints")]
        if let [Edge { kind: crate::dynamics::islands::EdgeKind::Joints(group), .. }, ..] =
            island.edges[..]
        {
            let mut blocks = self.joints.groups[group].mechanism.blocks.iter();
            return blocks.all(|it| it.duty != Duty::Always && it.max_impulse == f64::INFINITY);
        }
        island.edges.is_empty()
    }

    /// What its stays are a share of.
    fn size_of(&self, body: &Body, _island: &Island) -> f64 {
        #[cfg(feature = "joints")]
        if body.proxies.is_empty() {
            let sizes =
                _island.joint_groups().map(|(group, _)| self.joints.groups[group].mechanism.size);
            return sizes.fold(f64::INFINITY, f64::min);
        }
        body.extent.size
    }

    /// Moves what the solver keeps of the island with this `index` along with its bodies. As far as their loads have
    /// made a `change`, they have to show again that they stay.
    pub(super) fn carry(&mut self, index: usize, motion: &DAffine3, change: f64) {
        let island = &self.islands.awake[index];
        for &id in &island.bodies {
            let stays = self
                .contacts
                .rides
                .get_mut(&self.world.body(id).entity)
                .into_iter()
                .flat_map(|it| &mut it.stays);
            stays.for_each(|stay| stay.seconds *= (1.0 - change).max(0.0) as f32);
        }
        for id in island.edges.iter().filter_map(Edge::pair) {
            let pair = &mut self.contacts.graph[id];
            let records = pair.manifolds.iter_mut().map(|manifold| &mut manifold.record);
            records
                .chain(pair.tracked_records.iter_mut().flatten())
                .for_each(|it| it.carry(motion));
        }
        #[cfg(feature = "joints")]
        for &joint in island.joint_groups().flat_map(|(group, _)| &self.joints.groups[group].joints)
        {
            if let Ok(mut state) =
                self.joint_states.get_mut(self.joints.joints[joint].wiring.entity)
            {
                state.carry(motion);
            }
        }
    }
}

/// One whose time is up.
fn stay_of(timer: &SleepTimer) -> Option<Stay> {
    timer.stays.into_iter().zip(STAYS).find(|(stay, limit)| stay.seconds >= limit.1).map(|it| it.0)
}

/// Whether a `pose` beside a carrier is too far out to be told to within a `distance`, as on a planet.
fn is_blurred(pose: &RestPose, distance: f64) -> bool {
    BLUR * pose.origin.length() > distance
}

/// Times how long each body of an island has stayed still beside its carrier. No time counts while the clock is not fast.
pub(crate) fn time_rides(
    mut rides: Rides,
    mut reader: BodyReader,
    warp: Res<Warp>,
    time: Res<Time>,
) {
    reader.clear_pose_cache();
    let mut timers = EntityHashMap::new();
    for (_, island) in rides.islands().take_while(|_| warp.may_leap) {
        let carrier = rides.carrier(island, &mut reader).map(Carrier::entity);
        let Some(Ok(carrier)) = carrier.map(|it| it.map(|it| reader.read(it)).transpose()) else {
            continue;
        };
        for body in rides.bodies(island) {
            let Ok(state) = reader.read(body.entity) else { continue };
            let (last, size) =
                (rides.contacts.rides.get(&body.entity), rides.size_of(body, island));
            let radius =
                if body.proxies.is_empty() { size.min(f64::MAX) } else { body.extent.radius };
            let timer =
                next_timer(last, &state, carrier.as_ref(), [size, radius], time.delta_secs());
            timers.insert(body.entity, timer);
        }
    }
    rides.contacts.rides = timers;
}

fn next_timer(
    last: Option<&SleepTimer>,
    body: &BodyState,
    carrier: Option<&BodyState>,
    [size, radius]: [f64; 2],
    dt: f32,
) -> SleepTimer {
    let rigid = &body.rigid;
    let mut pose = RestPose { origin: rigid.position, rotation: rigid.spin.rotation };
    let mut velocities: [DVec3; 2] = [rigid.velocity, rigid.angular_velocity()];
    if let Some(BodyState { rigid: carrier, .. }) = carrier {
        let back = carrier.spin.rotation.conjugate();
        pose = RestPose {
            origin: back * (pose.origin - carrier.position),
            rotation: back * pose.rotation,
        };
        velocities[0] -= carrier.velocity_at(rigid.position);
        velocities[1] -= carrier.angular_velocity();
    }
    let speed = velocities[0].length() + velocities[1].length() * radius;
    let stays = [0, 1].map(|index| {
        let (distance, seconds) = (STAYS[index].0 * size, f64::from(STAYS[index].1));
        let has_stayed = |stay: &Stay| match carrier.is_some() && is_blurred(&pose, distance) {
            true => {
                speed * seconds <= distance
                    && stay.pose.origin.distance(pose.origin)
                        < MAX_BLURS * BLUR * pose.origin.length()
            }
            false => pose.distance(&stay.pose, radius) <= distance,
        };
        match last.map(|timer| timer.stays[index]).filter(has_stayed) {
            Some(stay) => Stay { seconds: (stay.seconds + dt).min(STAYS[index].1), ..stay },
            None => Stay { pose, seconds: dt },
        }
    });
    SleepTimer { stays }
}

pub(crate) fn are_timed(contacts: Res<Contacts>, warp: Res<Warp>, time: Res<Time>) -> bool {
    !time.delta().is_zero() && (warp.may_leap || !contacts.rides.is_empty())
}
