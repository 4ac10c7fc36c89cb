//! What the fluids do to one body.

use std::borrow::Cow;

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    math::{DAffine3, DVec3},
    prelude::*,
};

use super::{
    components::{Buoyancy, Fluid},
    explicit::{Flight, QuickHull},
    hull::Hull,
    implicit::{self, Load, Loads, Surroundings},
    region::Fluids,
    resistance::Resistance,
    wet::Wetter,
};
use crate::{
    body::{Fault, InverseInertiaLocal, SpinStamp, state::BodyState},
    math::{geometry::pose::Pose, motion::rigid::ExternalForces, simd::dispatch::dispatch},
    mounts::read::BodyReader,
};

impl Fluids {
    /// As [`surrounding`](Self::surrounding), for all of a tick of `dt`. The hull has this `reach` from an `origin` that has this `velocity`.
    #[inline]
    pub fn on_the_way(
        &self,
        body: Entity,
        origin: DVec3,
        reach: f32,
        velocity: Vec3,
        dt: f32,
    ) -> Option<Fluid> {
        let half_way = velocity * (dt / 2.0);
        self.surrounding(body, origin + half_way.as_dvec3(), (reach + half_way.length()).into())
    }
}

#[derive(QueryData)]
struct Hulled {
    hull: &'static Hull,
    quick: &'static QuickHull,
    transform: &'static Transform,
    stamp: &'static SpinStamp,
    inertia: &'static InverseInertiaLocal,
    has_parent: Has<ChildOf>,
}

#[derive(SystemParam)]
pub(crate) struct FluidReader<'w, 's> {
    pub fluids: Res<'w, Fluids>,
    bodies: Query<'w, 's, Hulled>,
}

impl FluidReader<'_, '_> {
    /// What they do in a tick of `dt` to the body `entity`, which has a `state` and other `forces`. `None` if it has no hull.
    ///
    /// A body that the lanes could take gets the bits that they would give.
    #[inline]
    pub fn loads(
        &self,
        entity: Entity,
        state: &BodyState,
        forces: &ExternalForces,
        gravity: DVec3,
        dt: f32,
    ) -> Result<Option<Loads>, Fault> {
        let Ok(body) = self.bodies.get(entity) else { return Ok(None) };
        let origin =
            state.parent.affine.transform_point3(body.stamp.precise(body.transform.translation));
        let rotation = if body.has_parent {
            state.rigid.spin.rotation.as_quat()
        } else {
            body.transform.rotation
        };
        self.loads_on(entity, &body, (origin, rotation), (state, forces), gravity, dt).map(Some)
    }

    /// The `forces` with what they add in flight, for a `state` that is yet to come. They have moved by a `shift` by then.
    pub fn added_ahead(
        &self,
        entity: Entity,
        state: &BodyState,
        shift: DVec3,
        forces: ExternalForces,
        dt: f64,
    ) -> Result<ExternalForces, Fault> {
        let Ok(body) = self.bodies.get(entity) else { return Ok(forces) };
        let mut state = Cow::Borrowed(state);
        if shift != DVec3::ZERO {
            state.to_mut().rigid.position -= shift;
        }
        let rotation = state.rigid.spin.rotation;
        let pose = (state.rigid.position - rotation * state.local_pivot, rotation.as_quat());
        let loads =
            self.loads_on(entity, &body, pose, (&state, &forces), forces.gravity, dt as f32)?;
        Ok(loads.in_flight.added_to(loads.held.added_to(forces)))
    }

    /// The distance from the pivot of a body that has this `state` to the furthest point of its hull. `None` if it has none.
    pub fn reach(&self, entity: Entity, state: &BodyState) -> Option<f64> {
        Some(self.bodies.get(entity).ok()?.hull.reach + state.local_pivot.length())
    }

    fn loads_on(
        &self,
        entity: Entity,
        body: &HulledItem,
        (origin, rotation): (DVec3, Quat),
        (state, forces): (&BodyState, &ExternalForces),
        gravity: DVec3,
        dt: f32,
    ) -> Result<Loads, Fault> {
        body.hull.fault.clone().map_or(Ok(()), Err)?;
        if dt == 0.0 {
            return Ok(Loads::default());
        }
        let velocity = state.rigid.velocity.as_vec3();
        let surrounding =
            self.fluids.on_the_way(entity, origin, body.hull.reach as f32, velocity, dt);
        if let Some(fluid) = surrounding.filter(|_| state.anchor.is_none()) {
            let flight = Flight {
                rotation: rotation.into(),
                velocity: velocity.into(),
                momentum: state.rigid.spin.momentum.as_vec3().into(),
                inertia: body.inertia.quick(),
                center: state.center.as_vec3().into(),
                mass: state.mass as f32,
                gravity: gravity.as_vec3().into(),
                force: forces.force.as_vec3().into(),
                local_force: forces.local_force.as_vec3().into(),
                density: fluid.density,
                viscosity: fluid.viscosity,
                flow: fluid.velocity.into(),
                resistance: Resistance::unpack(&body.quick.resistance.0),
                buoyancy: body.quick.buoyancy.into(),
                limits: body.quick.limits.into(),
            };
            if let (push, true) = dispatch!(_simd => flight.push(dt)) {
                let [force, torque] = push.map(|it| Vec3::from(it).as_dvec3());
                return Ok(Loads { held: Load { force, torque, ..default() }, ..default() });
            }
        }
        let wetter = Wetter::new(&self.fluids, entity, -gravity.normalize_or_zero());
        let surroundings = surrounding.map_or(Surroundings::Several(wetter), Surroundings::One);
        implicit::step(body.hull, (state, forces), gravity, &surroundings, dt.into())
    }

    /// What the body `entity` displaces at this `pose`.
    pub fn buoyancy(&self, entity: Entity, pose: &Pose) -> Option<Buoyancy> {
        let to_world = DAffine3::from_rotation_translation(pose.rotation, pose.affine.translation);
        let wetter = Wetter::new(&self.fluids, entity, DVec3::ZERO);
        let (mut mass, mut first, mut wet_volume) = (0.0, DVec3::ZERO, 0.0);
        for part in &self.bodies.get(entity).ok()?.hull.parts {
            let visited = wetter.for_each_piece(part, &to_world, |wet| {
                let (volume, density) = (wet.share * part.volume, f64::from(wet.fluid.density));
                mass += density * volume;
                first += wet.center * (density * volume);
                wet_volume += if wet.is_bounded { volume } else { 0.0 };
            });
            visited.ok()?;
        }
        let center = to_world.transform_point3(first / mass).as_vec3();
        (mass > 0.0).then_some(Buoyancy {
            mass: mass as f32,
            center,
            wet_volume: wet_volume as f32,
        })
    }
}

pub(crate) fn report_buoyancy(
    mut outputs: Query<(Entity, &mut Buoyancy)>,
    fluids: FluidReader,
    mut reader: BodyReader,
) {
    reader.clear_pose_cache();
    for (entity, mut output) in &mut outputs {
        output.set_if_neq(
            reader.pose(entity).and_then(|pose| fluids.buoyancy(entity, &pose)).unwrap_or_default(),
        );
    }
}
