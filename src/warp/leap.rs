//! Finding how far the world can leap, and taking it there.

use bevy::{
    ecs::{entity::EntityHashMap, system::SystemParam},
    prelude::*,
};

use super::party::Party;
#[cfg(feature = "contacts")]
use super::{
    obstacles::Obstacles,
    party::{Motion, standstill, whole},
    rides::{Carrier, Rides},
};
use crate::{
    body::{
        InverseInertiaLocal, Static,
        jointed::Jointed,
        state::{BodyState, BodyType},
    },
    flight::{
        body::{Flight, read_sky},
        sky::Sky,
    },
    forces::{
        Grab, PointGravity, Steering,
        attractors::AttractorReader,
        prepare::{BodyPreparer, PreparedBody},
    },
    mass::{PartOf, watch::with_descendants},
    math::parallel::par_map,
    step::{
        VelocityFromTransform,
        clock::{MIN_LEAP_TICKS, Warp},
        routing::Awake,
        write_back::BodyWriter,
    },
};
#[cfg(feature = "contacts")]
use crate::{
    character::CharacterController,
    collision::{body::Activity, colliders::Colliders},
};

/// So many steps of a flight count as one tick of the clock's budget.
const STEPS_PER_TICK: f64 = 128.0;

/// The most steps of one leap: for all its parties together, and for each whatever their number.
const MAX_STEPS: f64 = 4096.0;
const STEPS_FOR_EACH: [f64; 2] = [8.0, 256.0];

/// Enough parties to be worth a thread.
const PARTIES_PER_JOB: usize = 64;

/// What only a tick can move.
#[cfg(feature = "contacts")]
type Controlled = Or<(With<Steering>, With<Grab>, With<CharacterController>)>;
#[cfg(not(feature = "contacts"))]
type Controlled = Or<(With<Steering>, With<Grab>)>;

/// What a moving parent would carry without its being a part.
type Passenger = Or<(With<InverseInertiaLocal>, With<Static>, Solid, (Without<PartOf>, Field))>;
#[cfg(feature = "contacts")]
type Solid = With<Colliders>;
#[cfg(not(feature = "contacts"))]
type Solid = With<Static>;
#[cfg(feature = "fluids")]
type Field = Or<(With<PointGravity>, With<crate::fluids::Fluid>)>;
#[cfg(not(feature = "fluids"))]
type Field = With<PointGravity>;

#[derive(SystemParam)]
pub(crate) struct Planner<'w, 's> {
    preparer: BodyPreparer<'w, 's>,
    attractors: AttractorReader<'w, 's>,
    awake: Query<'w, 's, (Entity, Has<Jointed>, Has<VelocityFromTransform>), Awake>,
    controlled: Query<'w, 's, (), Controlled>,
    passengers: Query<'w, 's, (), Passenger>,
    children: Query<'w, 's, &'static Children>,
}

/// Every body that is awake.
struct Roster {
    sky: Sky,
    parties: Vec<Party>,
    /// The party of each body that is in one.
    homes: EntityHashMap<usize>,
    /// For each island that rides, the index of its party and its own, in order.
    #[cfg(feature = "contacts")]
    islands: Vec<(usize, usize)>,
    tick: f64,
}

impl Roster {
    /// Returns the index of its party.
    fn add(&mut self, flight: Flight) -> usize {
        self.homes.insert(flight.entity, self.parties.len());
        self.parties.push(Party::new(flight, &self.sky, self.tick));
        self.parties.len() - 1
    }

    /// The steps of a leap of `seconds`, in ticks of the budget.
    fn cost(&self, seconds: f64) -> f64 {
        self.parties.iter().map(|party| party.plan.steps(seconds)).sum::<f64>() / STEPS_PER_TICK
    }
}

impl Planner<'_, '_> {
    /// `None` if any body needs ticks.
    fn roster(&mut self, #[cfg(feature = "contacts")] rides: &Rides, tick: f64) -> Option<Roster> {
        #[cfg(feature = "contacts")]
        if !rides.islands().all(|(_, island)| rides.is_riding(island)) {
            return None;
        }
        self.preparer.reader.clear_pose_cache();
        let mut roster = Roster {
            sky: read_sky(&self.attractors, &mut self.preparer),
            parties: Vec::new(),
            homes: default(),
            #[cfg(feature = "contacts")]
            islands: Vec::new(),
            tick,
        };
        #[cfg(feature = "contacts")]
        self.add_riders(&mut roster, rides)?;
        for (entity, is_jointed, _) in self.awake {
            #[cfg(feature = "contacts")]
            if rides.world.body_of(entity).is_some_and(|body| {
                !body.activity.is_moving() && body.activity != Activity::Stopped
            }) {
                continue;
            }
            // A body with a fault stays where it is.
            if !roster.homes.contains_key(&entity)
                && let Ok(flight) = Flight::read(entity, &mut self.preparer)
            {
                let is_dynamic = flight.state.body_type == BodyType::Dynamic;
                if is_dynamic && (is_jointed || self.controlled.contains(entity)) {
                    return None;
                }
                if is_dynamic || is_moving(&flight.state) {
                    roster.add(flight);
                }
            }
        }

        let moves = |party: &Party| party.flight.state.body_type != BodyType::Static;
        let movers =
            roster.homes.iter().filter(|&(_, &home)| moves(&roster.parties[home])).map(|it| *it.0);
        let is_animated =
            |entity| self.awake.get(entity).is_ok_and(|(.., is_animated)| is_animated);
        let below =
            movers.clone().filter_map(|entity| self.children.get(entity).ok()).flatten().copied();
        let is_carrying = with_descendants(below, &self.children)
            .into_iter()
            .any(|it| self.passengers.contains(it));
        (!is_carrying && !movers.clone().any(is_animated)).then_some(roster)
    }

    #[cfg(feature = "contacts")]
    fn add_riders(&mut self, roster: &mut Roster, rides: &Rides) -> Option<()> {
        for (index, island) in rides.islands() {
            let carrier = rides.carrier(island, &mut self.preparer.reader)?;
            let mut read = |entity| Flight::read(entity, &mut self.preparer).ok();
            let base = match carrier.entity() {
                Some(entity) => Some(read(entity)?),
                None => None,
            };
            let mut bodies = Vec::from_iter(rides.bodies(island));
            bodies.sort_by_key(|body| body.number);
            let rider = |body: &&crate::collision::body::Body| {
                Some(rides.rider(
                    island,
                    read(body.entity)?,
                    base.as_ref().map(|it| &it.state.rigid),
                ))
            };
            let riders = bodies.iter().map(rider).collect::<Option<Vec<_>>>()?;
            let is_steered = bodies.iter().any(|it| self.controlled.contains(it.entity));
            let home = match (carrier, base) {
                (Carrier::Heaviest(_), Some(base)) => {
                    roster.add(whole(&base, &riders).filter(|_| !is_steered)?)
                }
                (_, Some(base)) => {
                    roster.homes.get(&base.entity).copied().unwrap_or_else(|| roster.add(base))
                }
                (_, None) => roster.add(standstill(&riders[0].flight)),
            };
            roster.homes.extend(bodies.iter().map(|body| (body.entity, home)));
            roster.parties[home].riders.extend(riders);
            roster.islands.push((home, index));
        }
        roster.islands.sort_unstable();
        Some(())
    }

    /// How much of the time that is `left` the `roster` can leap. `None` if that is not worth it.
    fn span(
        &self,
        roster: &Roster,
        #[cfg(feature = "contacts")] rides: &Rides,
        left: f64,
    ) -> Option<f64> {
        let Roster { sky, parties, tick, .. } = roster;
        let steps = (MAX_STEPS / parties.len() as f64).clamp(STEPS_FOR_EACH[0], STEPS_FOR_EACH[1]);
        let horizons = parties.iter().map(|party| party.plan.horizon.min(steps * party.plan.step));
        let least = f64::from(MIN_LEAP_TICKS) * tick;
        let worthwhile = |span: f64| (span >= least.max(roster.cost(span) * tick)).then_some(span);
        let span = worthwhile(horizons.fold(left.min(sky.horizon()), f64::min))?;
        #[cfg(feature = "fluids")]
        let span =
            worthwhile(super::fluids::time_dry(parties, sky, &self.preparer.fluids, span, *tick))?;
        #[cfg(feature = "contacts")]
        let span = {
            let steady = parties.iter().map(|party| party.steady_time(sky, span, least));
            let (mut span, obstacles) =
                (steady.fold(span, f64::min), Obstacles::new(parties, sky, &rides.world));
            loop {
                match obstacles.time_apart(worthwhile(span)?, *tick) {
                    Some(apart) => break worthwhile(apart)?,
                    None => span /= 8.0,
                }
            }
        };
        Some(span)
    }
}

fn is_moving(state: &BodyState) -> bool {
    state.drive.is_some() || (state.rigid.velocity, state.rigid.spin.momentum) != default()
}

/// Takes the world through as much of the time that is left of this run as needs no ticks.
pub(crate) fn leap(
    mut access: ParamSet<(Planner, BodyWriter)>,
    #[cfg(feature = "contacts")] mut rides: Rides,
    mut warp: ResMut<Warp>,
) {
    let mut planner = access.p0();
    let Some(roster) = planner.roster(
        #[cfg(feature = "contacts")]
        &rides,
        warp.tick,
    ) else {
        return;
    };
    let Some(span) = planner.span(
        &roster,
        #[cfg(feature = "contacts")]
        &rides,
        warp.left,
    ) else {
        return;
    };
    (warp.leapt, warp.cost) = (span, roster.cost(span) as u32);

    let ends = par_map(roster.parties.chunks(PARTIES_PER_JOB), |parties| {
        Vec::from_iter(parties.iter().map(|party| party.after(&roster.sky, span)))
    });
    let ends = ends.concat();
    let mut writer = access.p1();
    writer.clear_pose_cache();
    for (party, end) in roster.parties.iter().zip(&ends) {
        let state = end.state;
        #[cfg(feature = "contacts")]
        let state = party.carrier_at(state);
        if state.body_type != BodyType::Static {
            write(&mut writer, party.flight.entity, state);
        }
    }

    #[cfg(feature = "contacts")]
    for islands in roster.islands.chunk_by(|one, other| one.0 == other.0) {
        let (party, end) = (&roster.parties[islands[0].0], &ends[islands[0].0]);
        let mut motion =
            Motion::new(&party.flight.state.rigid, &end.state.rigid, end.state.rigid.spin.rotation);
        if end.state.body_type != BodyType::Static
            && let Ok(stored) = access.p0().preparer.reader.read(party.flight.entity)
        {
            // Riders follow their carrier's rotation as it has been rounded.
            motion = Motion::new(
                &party.flight.state.rigid,
                &end.state.rigid,
                stored.rigid.spin.rotation,
            );
            for rider in party.riders.iter().filter(|it| it.flight.entity != party.flight.entity) {
                write(&mut access.p1(), rider.flight.entity, rider.carried(&motion));
            }
        }
        let change = party.load_change(end, &roster.sky, span);
        islands.iter().for_each(|&(_, island)| rides.carry(island, &motion.affine, change));
    }
}

fn write(writer: &mut BodyWriter, entity: Entity, state: BodyState) {
    writer.step_and_write_back(
        entity,
        &Ok(PreparedBody { got_impulse: true, ..PreparedBody::new(state) }),
    );
}
