//! Finding what the fluids do to the ordinary bodies, sixteen at a time. Those that need more than the
//! [explicit](crate::fluids::explicit) step are prepared.

use bevy::{ecs::query::QueryData, prelude::*};
use fearless_simd::{f32x16, prelude::*};

use super::{
    attracted::Places,
    column::batch,
    routing::{Awake, Ordinary},
    transpose::{
        LANES, LaneRows, LaneSet, lanes_in, load, load_quaternion, load_scalar, load_vector,
    },
};
use crate::{
    body::{
        AngularMomentum, InverseInertiaLocal, InverseInertiaWorld, LinearVelocity, SpinStamp,
        fluid_push::FluidPush, scalar_step::mark_for_scalar_step,
    },
    fluids::{
        Fluid,
        explicit::{Flight, QuickHull},
        region::Fluids,
        resistance::{Packed, Resistance},
    },
    forces::{
        Force, Gravity, GravityScale, LocalForce, attractors::Attractors, prepare::BodyPreparer,
        prepared_bodies::PreparedBodies,
    },
    mass::parts::PackedMass,
    math::{
        motion::attraction::Attracted,
        parallel::par_map,
        rotation::inertia::Inertia,
        simd::{
            dispatch::{HAS_VECTORS, dispatch},
            vector::Vector,
        },
    },
};

/// Enough bodies to be worth a thread. A multiple of [`LANES`].
const ROWS_PER_JOB: usize = 1024;

#[derive(QueryData)]
#[query_data(mutable, contiguous(mutable))]
pub(crate) struct BodyInFluid {
    entity: Entity,
    push: &'static mut FluidPush,
    hull: &'static QuickHull,
    transform: &'static Transform,
    stamp: &'static SpinStamp,
    velocity: &'static LinearVelocity,
    momentum: &'static AngularMomentum,
    inertia: &'static InverseInertiaLocal,
    mass: &'static PackedMass,
    gravity_scale: Option<&'static GravityScale>,
    force: Option<&'static Force>,
    local_force: Option<&'static LocalForce>,
    has_parent: Has<ChildOf>,
}

/// The columns of one table that are only read.
#[derive(Clone, Copy)]
struct Columns<'a> {
    entities: &'a [Entity],
    hulls: &'a [QuickHull],
    transforms: &'a [Transform],
    stamps: &'a [SpinStamp],
    velocities: &'a [LinearVelocity],
    momenta: &'a [AngularMomentum],
    inertias: &'a [InverseInertiaLocal],
    masses: &'a [PackedMass],
    gravity_scales: Option<&'a [GravityScale]>,
    forces: Option<&'a [Force]>,
    local_forces: Option<&'a [LocalForce]>,
}

/// Returns the bodies that it has left.
pub(crate) fn push_free_bodies(
    mut bodies: Query<BodyInFluid, (Ordinary, Awake)>,
    entities: Query<Entity, (With<QuickHull>, Ordinary, Awake)>,
    fluids: Res<Fluids>,
    (gravity, attractors): (Option<Res<Gravity>>, Res<Attractors>),
    time: Res<Time>,
) -> Vec<Entity> {
    let Some(tables) = bodies.contiguous_iter_mut().ok().filter(|_| HAS_VECTORS) else {
        return Vec::from_iter(&entities);
    };
    let (gravity, dt) = (gravity.map_or(Vec3::ZERO, |gravity| gravity.0), time.delta_secs());
    let (mut jobs, mut left) = (Vec::new(), Vec::new());
    for table in tables {
        let count = if table.has_parent { 0 } else { table.entity.len() / LANES * LANES };
        left.extend(&table.entity[count..]);
        let columns = Columns {
            entities: table.entity,
            hulls: table.hull,
            transforms: table.transform,
            stamps: table.stamp,
            velocities: table.velocity,
            momenta: table.momentum,
            inertias: table.inertia,
            masses: table.mass,
            gravity_scales: table.gravity_scale,
            forces: table.force,
            local_forces: table.local_force,
        };
        let (pushes, _) =
            bevy::ecs::change_detection::ContiguousMut::bypass_change_detection_split(table.push);
        let chunks = pushes[..count].chunks_mut(ROWS_PER_JOB).zip((0..).step_by(ROWS_PER_JOB));
        jobs.extend(chunks.map(|(pushes, first)| (columns, first, pushes)));
    }
    let found = par_map(jobs, |(columns, first, pushes)| {
        let mut left = Vec::new();
        for (pushes, first) in pushes.as_chunks_mut().0.iter_mut().zip((first..).step_by(LANES)) {
            let (around, is_surrounded) = columns.surroundings(first, &fluids, dt);
            let ([forces, torques], valid) = dispatch!(simd => push_batch(simd, &columns, first, &around, (gravity, &attractors), dt));
            *pushes = core::array::from_fn::<_, LANES, _>(|lane| FluidPush {
                force: forces.vector(lane),
                torque: torques.vector(lane),
            });
            left.extend(
                lanes_in(!(valid & is_surrounded)).map(|lane| columns.entities[first + lane]),
            );
        }
        left
    });
    left.extend(found.into_iter().flatten());
    left
}

impl Columns<'_> {
    /// The fluid around each body of the batch that starts at `first`, and those that have just one.
    fn surroundings(&self, first: usize, fluids: &Fluids, dt: f32) -> ([Fluid; LANES], LaneSet) {
        if let Some(fluid) = fluids.uniform(batch(self.entities, first)) {
            return ([fluid; LANES], LaneSet::MAX);
        }
        let mut is_surrounded = 0;
        let around = core::array::from_fn(|lane| {
            let row = first + lane;
            let origin = self.stamps[row].precise(self.transforms[row].translation);
            let fluid = fluids.on_the_way(
                self.entities[row],
                origin,
                self.hulls[row].reach(),
                self.velocities[row].0,
                dt,
            );
            is_surrounded |= LaneSet::from(fluid.is_some()) << lane;
            fluid.unwrap_or(Fluid::new(0.0))
        });
        (around, is_surrounded)
    }
}

#[cfg_attr(inline_lanes, inline(always))]
fn push_batch<S: Simd>(
    simd: S,
    columns: &Columns,
    first: usize,
    around: &[Fluid; LANES],
    (gravity, attractors): (Vec3, &Attractors),
    dt: f32,
) -> ([LaneRows; 2], LaneSet) {
    let (hulls, inertias, zero) =
        (batch(columns.hulls, first), batch(columns.inertias, first), f32x16::splat(simd, 0.0));
    let mut rows = [[zero; 4]; Packed::ROWS];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = load(
            simd,
            hulls,
            #[cfg_attr(inline_lanes, inline(always))]
            |hull| hull.resistance.0[index],
        );
    }
    let [x, y, z, mass] = load(
        simd,
        batch(columns.masses, first),
        #[cfg_attr(inline_lanes, inline(always))]
        |it| it.center.extend(it.mass).to_array(),
    );
    let mut flight = Flight {
        rotation: load_quaternion(simd, batch(columns.transforms, first), |it| it.rotation),
        velocity: load_vector(simd, batch(columns.velocities, first), |it| it.0),
        momentum: load_vector(simd, batch(columns.momenta, first), |it| it.0),
        inertia: Inertia {
            inverse_moments: load_vector(simd, inertias, |it| it.inverse_moments()),
            frame: load_quaternion(simd, inertias, |it| it.frame()),
        },
        center: Vector::new(x, y, z),
        mass,
        gravity: Vector::new(
            f32x16::splat(simd, gravity.x),
            f32x16::splat(simd, gravity.y),
            f32x16::splat(simd, gravity.z),
        ),
        force: Vector::splat(zero),
        local_force: Vector::splat(zero),
        density: load_scalar(simd, around, |it| it.density),
        viscosity: load_scalar(simd, around, |it| it.viscosity),
        flow: load_vector(simd, around, |it| it.velocity),
        resistance: Resistance::unpack(&rows),
        buoyancy: load(
            simd,
            hulls,
            #[cfg_attr(inline_lanes, inline(always))]
            |hull| hull.buoyancy.to_array(),
        ),
        limits: load(
            simd,
            hulls,
            #[cfg_attr(inline_lanes, inline(always))]
            |hull| hull.limits.to_array(),
        ),
    };
    if let Some(scales) = columns.gravity_scales {
        flight.gravity = flight.gravity * load_scalar(simd, batch(scales, first), |it| it.0);
    }
    if !attractors.0.is_empty() {
        let Flight { rotation, momentum, inertia, center, velocity, mass, .. } = flight;
        let body = Attracted { rotation, momentum, inertia, center, velocity, mass };
        let Columns { entities, transforms, stamps, gravity_scales, .. } = *columns;
        let places = Places { entities, transforms, stamps, gravity_scales };
        let pull = places.pull(simd, first, attractors, &body, f32x16::splat(simd, dt));
        flight.gravity = flight.gravity + pull.acceleration;
    }
    if let Some(forces) = columns.forces {
        flight.force = load_vector(simd, batch(forces, first), |it| it.0);
    }
    if let Some(forces) = columns.local_forces {
        flight.local_force = load_vector(simd, batch(forces, first), |it| it.0);
    }
    let ([force, torque], valid) = flight.push(f32x16::splat(simd, dt));
    ([LaneRows::new(force, zero), LaneRows::new(torque, zero)], valid.to_bitmask() as LaneSet)
}

/// Keeps the lanes off the bodies that are `left`, and prepares them.
pub(crate) fn prepare_the_rest(
    In(left): In<Vec<Entity>>,
    mut access: ParamSet<(Query<&mut InverseInertiaWorld>, BodyPreparer)>,
    mut prepared_bodies: ResMut<PreparedBodies>,
) {
    let mut inverse_tensors = access.p0();
    for &entity in &left {
        if let Ok(inverse_tensor) = inverse_tensors.get_mut(entity) {
            mark_for_scalar_step(inverse_tensor);
        }
    }
    let mut preparer = access.p1();
    preparer.reader.clear_pose_cache();
    prepared_bodies.prepare_all(left.into_iter(), &mut preparer);
}
