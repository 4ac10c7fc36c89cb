//! One island's bodies and pairs, numbered for the solver.

use bevy::{
    math::{DVec3, Vec3, Vec3A},
    platform::collections::HashMap,
};

#[cfg(feature = "joints")]
use crate::joints::group::JointGroup;
use crate::{
    body::id::BodyId,
    collision::{
        body::{Activity, Body},
        broad_phase::ProxyId,
        contact_graph::ContactPair,
        extent::Roundness,
        trajectory::Trajectory,
        world::PhysicsWorld,
    },
    forces::{prepare::PreparedBody, prepared_bodies::PreparedBodies},
    math::{geometry::tensor::trace, parallel::par_map_if},
};

/// The index of the body that stands for all that does not move.
pub(crate) const FIXED: usize = 0;

/// The most ω²·size / g, for the spin ω about the vertical, at which a point grips. A real contact is a patch, which cannot grip
/// while it spins that fast (Contensou, 1963), and a tippe top needs that to turn over. A rattleback has far less.
const MAX_FROUDE_NUMBER: f64 = 8.0;

/// The most pairs that a body in the open has.
const FEW_PAIRS: u32 = 2;

/// A body is hemmed in by more others of about its own mass than this.
const MANY_EQUALS: u32 = 6;

/// A body that is over so many times as heavy as another would sink through that on soft contacts, and is like ground to it.
pub(crate) const FAR_HEAVIER: f64 = 9.0;

/// Enough to be worth a thread.
const BODIES_PER_JOB: usize = 512;

/// What every island is solved from.
pub(crate) struct SolverInputs<'a> {
    pub world: &'a PhysicsWorld,
    pub prepared_bodies: &'a PreparedBodies,
    pub max_substeps: u32,
    pub dt: f64,
}

/// A body as the tick begins. What is read of every body in choosing a method is copied here, side by side.
#[derive(Clone, Copy)]
pub(crate) struct IslandBody<'a> {
    /// `None` for the fixed body.
    pub source: Option<BodySource<'a>>,
    pub is_dynamic: bool,
    pub mass: f64,
    /// That of its thinnest piece.
    pub size: f64,
    pub pivot: DVec3,
    pub acceleration: DVec3,
    /// How many pairs it has, and how many of them ended the last tick pressed together.
    pub pairs: u32,
    pub pressed_pairs: u32,
    /// How many of its pairs are with a body of about its own mass, off which it cannot bounce.
    pub equals: u32,
    /// The piece of the last pressed pair, and its normal.
    pub pressed_on: Option<(ProxyId, Vec3)>,
    /// It is infinite if it cannot be pushed. For a body that only turns, it is about what a push at its bounding radius meets.
    pub usual_mass: f64,
    /// Along each axis, in its island's unit.
    pub inverse_mass: Vec3,
    /// As its [extent's](crate::collision::extent::Extent::axis), in the world.
    pub axis: Option<Vec3A>,
    /// Whether it spins like a top, so that its points of contact creep.
    pub is_drilling: bool,
    /// Whether it has a pair with the fixed body.
    pub is_near_ground: bool,
    pub is_character: bool,
    pub has_many_pieces: bool,
    /// Whether it has a pair with a dynamic body that is not far heavier, which would disturb its rolling.
    pub has_peer: bool,
    /// Whether any of its pieces is round, or is near a ring.
    pub is_round: bool,
    /// Whether it is [plain](super::plain), unless it is a link.
    pub moves_plainly: bool,
    /// Whether it is a dynamic link of a mechanism.
    pub is_link: bool,
    /// Whether that has many links, as a ragdoll or a rope has.
    pub is_limb: bool,
    /// Whether it is a link that a weld holds.
    pub is_welded: bool,
    /// Whether it is the wheel of a wheel joint, and is round and no heavier than its chassis.
    pub is_wheel: bool,
    /// The mass of the heaviest body that it [carries](super::loads), itself included, over its own.
    pub outweighed_by: f64,
    /// The weight of them all, over that of the heaviest.
    pub load: f64,
    /// Whether that is too much for soft contacts, or its mass is too concentrated for them.
    pub is_overloaded: bool,
    /// How many times as stiff as usual its contacts are.
    pub stiffening: f64,
    /// The share of its island's substeps that it would take if all the rest kept still.
    pub substep_share: f64,
    /// A number that only its island has in its batch, if that is on the ground and only steady forces can do work on it.
    pub passive_island: Option<u32>,
    /// The velocity of its island's frame, and the unit of mass there.
    pub frame_velocity: DVec3,
    pub unit_mass: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct BodySource<'a> {
    /// In `PreparedBodies`.
    pub index: usize,
    pub prepared: &'a PreparedBody,
    pub world_body: &'a Body,
}

impl<'a> IslandBody<'a> {
    pub const FIXED: Self = Self {
        source: None,
        is_dynamic: false,
        mass: 0.0,
        size: f64::INFINITY,
        pivot: DVec3::ZERO,
        acceleration: DVec3::ZERO,
        pairs: 0,
        pressed_pairs: 0,
        equals: 0,
        pressed_on: None,
        usual_mass: f64::INFINITY,
        inverse_mass: Vec3::ZERO,
        axis: None,
        is_drilling: false,
        is_near_ground: false,
        is_character: false,
        has_many_pieces: false,
        has_peer: false,
        is_round: false,
        moves_plainly: false,
        is_link: false,
        is_limb: false,
        is_welded: false,
        is_wheel: false,
        is_overloaded: false,
        stiffening: 1.0,
        substep_share: 0.0,
        load: 1.0,
        outweighed_by: 1.0,
        passive_island: None,
        frame_velocity: DVec3::ZERO,
        unit_mass: 1.0,
    };

    /// `None` if it has not been prepared, which every body that moves and has an edge has.
    fn new(id: BodyId, inputs: &SolverInputs<'a>) -> Option<Self> {
        let world_body = inputs.world.body(id);
        let (index, prepared) =
            world_body.prepared_index.zip(world_body.prepared(inputs.prepared_bodies))?;
        let (state, is_dynamic) = (&prepared.state, world_body.activity == Activity::Dynamic);
        let Trajectory { rotation, angular_velocity, acceleration, .. } = world_body.trajectory;
        let (radius, drilling, pull) =
            (world_body.extent.radius, angular_velocity.dot(acceleration), acceleration.length());
        let inverse_mass = match state.rigid.inverse_mass.max_element() {
            _ if !is_dynamic => 0.0,
            0.0 => trace(state.inverse_inertia()) * radius * radius,
            inverse_mass => inverse_mass,
        };
        let source = BodySource { index, prepared, world_body };
        Some(Self {
            source: Some(source),
            is_dynamic,
            usual_mass: inverse_mass.recip(),
            axis: world_body.extent.axis.map(|axis| (rotation * axis.as_dvec3()).as_vec3a()),
            is_drilling: drilling * drilling * world_body.extent.least_size
                > MAX_FROUDE_NUMBER * pull * pull * pull,
            has_many_pieces: world_body.proxies.len() > 1,
            is_round: world_body.extent.roundness != Roundness::None,
            moves_plainly: is_dynamic && source.moves_plainly(),
            is_overloaded: source.has_concentrated_mass(inputs.world),
            is_character: inputs.world.footings.0.contains_key(&world_body.entity),
            mass: prepared.state.mass,
            size: world_body.extent.least_size,
            passive_island: (prepared.forces.torque == DVec3::ZERO).then_some(0),
            pivot: world_body.trajectory.pivot,
            acceleration: world_body.trajectory.acceleration,
            ..Self::FIXED
        })
    }

    /// Whether it may be rolling or rocking by itself, which is worth following closely.
    pub fn is_undisturbed(&self) -> bool {
        self.is_dynamic && self.pressed_pairs == 1 && !self.has_peer
    }

    /// Whether it has no room to fly or to spin. Its hits are then many, dead and out of sight, and are followed less closely.
    pub fn is_hemmed_in(&self) -> bool {
        self.equals > MANY_EQUALS
    }

    /// Whether it is welded, and is stacked with others. Its contacts then see only a part of the mass that they move, and lag. Unless they
    /// are no stiffer than usual, and take more turns with the joints, the stack sways for ever.
    pub fn is_masonry(&self) -> bool {
        self.is_welded && self.has_peer
    }

    /// The joints of a link share its load out.
    pub fn is_outweighed(&self) -> bool {
        self.outweighed_by > FAR_HEAVIER && !self.is_link
    }

    pub fn is_plain(&self) -> bool {
        self.moves_plainly && !self.is_link
    }

    pub fn is_kinematic(&self) -> bool {
        self.source.is_some() && !self.is_dynamic
    }
}

/// Whether a pair of `bodies` is on the ground and has so few neighbours that following its hits closely costs little. That is also
/// where an overlap would be seen.
pub(crate) fn are_in_the_open(bodies: [&IslandBody; 2]) -> bool {
    bodies.iter().all(|it| !it.is_dynamic || it.pairs <= FEW_PAIRS)
        && bodies.iter().any(|it| it.is_near_ground)
}

/// Whether each of `bodies` that can be pushed is [hemmed in](IslandBody::is_hemmed_in).
pub(crate) fn are_hemmed_in(bodies: [&IslandBody; 2]) -> bool {
    bodies.iter().all(|it| !it.is_dynamic || it.is_hemmed_in())
}

/// Whether the mechanism that has these `links` among `bodies` has many.
pub(crate) fn has_limbs(links: &[usize], bodies: &[IslandBody]) -> bool {
    links.iter().any(|&link| bodies[link].is_limb)
}

/// A pair of an island, and the indices of its bodies there. The solver leaves its results in the pair's records.
pub(crate) struct IslandPair<'a> {
    pub pair: &'a mut ContactPair,
    pub bodies: [usize; 2],
}

/// What an island that has contacts is made from.
pub(crate) struct IslandEdges<'a> {
    pub pairs: Vec<&'a mut ContactPair>,
    #[cfg(feature = "joints")]
    pub groups: Vec<&'a mut JointGroup>,
    pub body_count: usize,
}

pub(crate) struct IslandLayout<'a> {
    pub bodies: Vec<IslandBody<'a>>,
    /// In the order of their keys.
    pub pairs: Vec<IslandPair<'a>>,
    /// For each group of joints, the index of the body of each link.
    pub mechanisms: Vec<Vec<usize>>,
    #[cfg(feature = "joints")]
    pub groups: Vec<&'a mut JointGroup>,
}

impl<'a> IslandLayout<'a> {
    /// Bodies are numbered as the pairs name them, so that no result depends on their ids.
    pub fn new(edges: IslandEdges<'a>, inputs: &SolverInputs<'a>) -> Self {
        let (pairs, body_count) = (edges.pairs, edges.body_count);
        let mut ids = Vec::with_capacity(body_count);
        let mut indices = HashMap::<BodyId, usize>::with_capacity(body_count + 1);
        let mut index_of = |id: BodyId| {
            *indices.entry(id).or_insert_with(|| {
                if !inputs.world.body(id).activity.is_moving() {
                    return FIXED;
                }
                ids.push(id);
                ids.len()
            })
        };
        let pairs: Vec<_> = pairs
            .into_iter()
            .map(|pair| IslandPair { bodies: pair.bodies.map(&mut index_of), pair })
            .collect();
        #[cfg(not(feature = "joints"))]
        let mechanisms = Vec::<Vec<usize>>::new();
        #[cfg(feature = "joints")]
        let mechanisms: Vec<Vec<_>> = Vec::from_iter(edges.groups.iter().map(|group| {
            let id_of =
                |index: Option<usize>| inputs.world.id(inputs.prepared_bodies.list[index?].entity);
            group
                .prepared_indices
                .iter()
                .map(|&index| id_of(index).map_or(FIXED, &mut index_of))
                .collect()
        }));
        let read = |&id: &BodyId| IslandBody::new(id, inputs).unwrap_or(IslandBody::FIXED);
        let mut bodies = vec![IslandBody::FIXED; ids.len() + 1];
        let jobs = bodies[FIXED + 1..].chunks_mut(BODIES_PER_JOB).zip(ids.chunks(BODIES_PER_JOB));
        par_map_if(ids.len() > BODIES_PER_JOB, jobs, |(bodies, ids)| {
            bodies.iter_mut().zip(ids).for_each(|(body, id)| *body = read(id));
        });
        #[cfg(feature = "joints")]
        for (links, group) in mechanisms.iter().zip(&edges.groups) {
            let has_limbs = group.mechanism.has_limbs();
            for &link in links {
                bodies[link].is_link = bodies[link].is_dynamic;
                bodies[link].is_limb = bodies[link].is_link && has_limbs;
            }
            for link in group.mechanism.welded_links().map(|it| links[it]) {
                bodies[link].is_welded = bodies[link].is_link;
            }
            for [chassis, wheel] in group.mechanism.hubs().map(|hub| hub.links.map(|it| links[it]))
            {
                let is_lighter = bodies[wheel].mass <= bodies[chassis].mass;
                bodies[wheel].is_wheel =
                    bodies[wheel].is_link && bodies[wheel].is_round && is_lighter;
            }
        }
        let mut is_grounded = mechanisms.iter().any(|links| links.contains(&FIXED));
        let is_passive =
            |it: &IslandBody| it.passive_island.is_some() && it.moves_plainly && !it.is_character;
        let mut is_passive = bodies[FIXED + 1..].iter().all(is_passive);
        #[cfg(feature = "joints")]
        {
            is_passive &= edges.groups.iter().all(|group| group.mechanism.is_passive());
        }
        for &IslandPair { ref pair, bodies: sides } in &pairs {
            is_passive &= !(pair.has_belt || pair.has_kick || pair.has_rules);
            is_grounded |= sides.contains(&FIXED);
            let [a, b] = sides.map(|side| &bodies[side]);
            let are_equals = !(pair.has_bounce || a.has_many_pieces || b.has_many_pieces)
                && a.usual_mass.max(b.usual_mass) < FAR_HEAVIER * a.usual_mass.min(b.usual_mass);
            for side in 0..2 {
                let other_mass = bodies[sides[1 - side]].usual_mass;
                let body = &mut bodies[sides[side]];
                body.pairs += 1;
                body.equals += u32::from(are_equals);
                body.is_near_ground |= sides.contains(&FIXED);
                body.is_round |= pair.has_ring;
                body.has_peer |= other_mass < FAR_HEAVIER * body.usual_mass;
                if pair.was_pressed {
                    body.pressed_pairs += 1;
                    body.pressed_on = Some((pair.proxies[side], pair.normal));
                }
            }
        }
        if !(is_passive && is_grounded) {
            bodies.iter_mut().for_each(|body| body.passive_island = None);
        }
        choose_units(&mut bodies[1..], is_grounded);
        Self {
            bodies,
            pairs,
            mechanisms,
            #[cfg(feature = "joints")]
            groups: edges.groups,
        }
    }

    /// Adds an island that has no mechanisms.
    pub fn append(&mut self, other: Self) {
        let offset = self.bodies.len() - 1;
        let renumbered = |body: &IslandBody<'a>| IslandBody {
            passive_island: body.passive_island.map(|_| offset as u32),
            ..*body
        };
        self.bodies.extend(other.bodies[FIXED + 1..].iter().map(renumbered));
        self.pairs.extend(other.pairs.into_iter().map(|IslandPair { pair, bodies }| IslandPair {
            pair,
            bodies: bodies.map(|body| if body == FIXED { FIXED } else { body + offset }),
        }));
    }
}

/// An island that touches nothing fixed goes by the frame of its heaviest body. Its unit of mass is midway between its least and
/// its greatest, and is a power of two, which changes no digit.
fn choose_units(bodies: &mut [IslandBody], is_grounded: bool) {
    let (mut least, mut greatest, mut heaviest) = (i32::MAX, i32::MIN, (0.0, DVec3::ZERO));
    for body in &*bodies {
        let mass = body.usual_mass;
        if mass.is_normal() {
            let exponent = libm::ilogb(mass);
            (least, greatest) = (least.min(exponent), greatest.max(exponent));
        }
        if let Some(source) = body.source.filter(|_| !is_grounded && mass > heaviest.0) {
            heaviest = (mass, source.world_body.trajectory.velocity);
        }
    }
    let unit = libm::scalbn(1.0, least.midpoint(greatest));
    for body in bodies {
        (body.frame_velocity, body.unit_mass) = (heaviest.1, unit);
        if let Some(source) = body.source.filter(|_| body.is_dynamic) {
            body.inverse_mass = (source.prepared.state.rigid.inverse_mass * unit).as_vec3();
        }
    }
}
