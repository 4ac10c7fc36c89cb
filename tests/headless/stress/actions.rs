//! Everything that a game can do to a body.

use core::{fmt::Debug, time::Duration};

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_tumble::prelude::*;

use super::{Dice, narrate};
use crate::support::*;

pub fn act(sim: &mut Sim, dice: &mut Dice, cast: &mut Vec<Entity>) {
    cast.retain(|&entity| sim.world().get_entity(entity).is_ok());
    if cast.len() < 2 || cast.len() < 7 && dice.u8(..6) == 0 {
        let entity = sim.spawn((dice.shape(), Transform::from_translation(dice.point())));
        match dice.u8(..6) {
            0 => sim.insert(entity, the_box()),
            1 => sim.insert(entity, Collider),
            2 => sim.insert(entity, RigidBody),
            _ => sim.insert(entity, (RigidBody, Collider)),
        }
        return cast.push(entity);
    }
    let [entity, other] = [(); 2].map(|()| cast[dice.usize(..cast.len())]);
    let (vector, point) = (dice.point(), dice.point());
    let action = dice.u8(..40);
    narrate(format_args!("action {action} on {entity}, with {other}, {vector} and {point}"));
    match action {
        0 => _ = sim.world_mut().despawn(entity),
        // Bevy's own propagation does not survive a cycle.
        1..=3
            if !core::iter::successors(Some(other), |&it| {
                sim.world().get(it).map(ChildOf::parent)
            })
            .any(|it| it == entity) =>
        {
            sim.insert(entity, ChildOf(other));
        }
        4 => sim.remove::<ChildOf>(entity),
        5 => _ = attach(sim.world_mut(), entity, other),
        6 => _ = detach(sim.world_mut(), entity),
        7 => sim.insert(entity, Transform::from_translation(point).with_rotation(dice.quat())),
        8 => {
            _ = sim
                .world_mut()
                .get_mut::<Transform>(entity)
                .map(|mut transform| transform.scale = vector)
        }
        9 => sim.world_mut().resource_mut::<Time<Virtual>>().toggle(),
        10 => set_tick(sim, Duration::from_secs_f32(dice.magnitude(1e-6, 0.2))),
        11 => _ = sim.insert_resource(Gravity(vector * 5.0)),
        12 => sim.forces(|forces| {
            _ = forces.get_mut(entity).map(|mut body| body.apply_impulse_at(vector, point))
        }),
        13 => sim.forces(|forces| {
            _ = forces.get_mut(entity).map(|mut body| body.apply_local_force_at(vector, point))
        }),
        14 => {
            let impact = Impact::new(point, dice.axis())
                .with_restitution(dice.size())
                .with_friction(dice.size());
            let impulse =
                sim.forces(|forces| forces.apply_contact_impulse(entity, Some(other), impact));
            assert!(impulse.unwrap_or_default().is_finite());
        }
        _ => edit_component(sim, dice, entity, other),
    }
}

fn edit_component(sim: &mut Sim, dice: &mut Dice, entity: Entity, other: Entity) {
    let removes = dice.u8(..4) == 0;
    macro_rules! one_of {
        ($($component:expr),* $(,)?) => {{
            let edits: &[fn(&mut Sim, &mut Dice, Entity, Entity, bool)] = &[$(|sim, dice, entity, other, removes| {
                let make: fn(&mut Dice, Entity, &mut Sim) -> _ = $component;
                let component = make(dice, other, sim);
                set_or_remove(sim, entity, component, removes);
            }),*];
            edits[dice.usize(..edits.len())](sim, dice, entity, other, removes)
        }};
    }
    one_of![
        |_, _, _| RigidBody,
        |_, _, _| Static,
        |_, _, _| Kinematic,
        |_, _, _| Planar,
        |_, _, _| Hollow,
        |_, _, _| Collider,
        |_, _, _| Sensor,
        |_, _, _| Sleeping,
        |_, _, _| SleepingDisabled,
        |_, _, _| Interpolated,
        |_, _, _| MeshFit::Capsule,
        |_, _, _| Transform::IDENTITY,
        |_, _, _| MountAnchor::default(),
        |_, _, _| ComputedMass::default(),
        |dice, _, sim| (ShapeFromMesh, sim.mesh(dice.mesh())),
        |dice, _, _| dice.shape(),
        |dice, _, _| dice.hinge(),
        |dice, _, _| InverseInertiaLocal::new(dice.sizes(), dice.quat()),
        |dice, _, _| AngularMomentum(dice.point()),
        |dice, _, _| AngularVelocity(dice.point() * 30.0),
        |dice, _, _| LinearVelocity(dice.point() * 10.0),
        |dice, _, _| (Torque(dice.point()), LocalForce(dice.point())),
        |dice, _, _| (LocalTorque(dice.point()), Force(dice.point())),
        |dice, _, _| (AngularDamping(dice.size()), LinearDamping(dice.size())),
        |dice, _, _| GravityScale(dice.number()),
        |dice, _, _| Mass(dice.size()),
        |dice, _, _| Density(dice.size()),
        |dice, _, _| TotalMass(dice.size()),
        |dice, _, _| InertiaScale::new(dice.size()).with_floor(dice.size()),
        |dice, _, _| Pivot(dice.point()),
        |dice, _, _| HingeAngle(dice.number()),
        |dice, _, _| HingeRate(dice.number()),
        |dice, _, _| LockedAxes {
            translation: [(); 3].map(|()| dice.bool()),
            rotation: [(); 3].map(|()| dice.bool())
        },
        |dice, _, _| Steering::turn_to(dice.quat(), dice.size()).with_max_speed(dice.size()),
        |dice, other, _| Steering::track(dice.axis(), other, dice.size()),
        |dice, _, _| (Friction(dice.size()), Restitution(dice.size())),
        |dice, _, _| (RollingResistance(dice.size()), SpinningResistance(dice.size())),
        |dice, _, _| Tire::default().with_forward(Grip::new(dice.size(), dice.size(), dice.size())),
        |dice, _, _| CollisionLayers::new(dice.u32(..4), dice.u32(..4)),
    ];
}

pub fn set_or_remove<B: Bundle + Debug>(sim: &mut Sim, entity: Entity, bundle: B, removes: bool) {
    narrate(format_args!("  {} {bundle:?}", if removes { "remove" } else { "insert" }));
    if removes { sim.remove::<B>(entity) } else { sim.insert(entity, bundle) }
}

fn set_tick(sim: &mut Sim, tick: Duration) {
    sim.world_mut().resource_mut::<Time<Fixed>>().set_timestep(tick);
    sim.insert_resource(TimeUpdateStrategy::ManualDuration(tick));
}

/// Whether the body may be waiting for a mesh, which is no fault.
pub fn may_be_waiting(sim: &Sim, entity: Entity) -> bool {
    sim.world().get::<ComputedMass>(entity).is_some_and(|mass| mass.mass() == 0.0)
        && sim.world().get::<Mesh3d>(entity).is_some()
}

pub fn calm(sim: &mut Sim) {
    sim.insert_resource(Gravity::default()).insert_resource(QueuedPushes::default());
    sim.world_mut().resource_mut::<Time<Virtual>>().unpause();
    set_tick(sim, Duration::from_secs_f32(DT));
}

/// Sets or removes every input, and leaves all that the plugin keeps for itself.
pub fn mend(sim: &mut Sim, entity: Entity, place: usize) {
    sim.remove::<(
        ChildOf,
        Static,
        Kinematic,
        Planar,
        Hollow,
        ShapeFromMesh,
        MeshFit,
        Pivot,
        Hinge,
        LockedAxes,
        Steering,
    )>(entity);
    sim.remove::<(
        Torque,
        LocalTorque,
        Force,
        LocalForce,
        AngularDamping,
        LinearDamping,
        GravityScale,
        Density,
        TotalMass,
        InertiaScale,
    )>(entity);
    sim.remove::<(Friction, Restitution, RollingResistance, SpinningResistance, Tire)>(entity);
    let state = (AngularMomentum(Vec3::Y), AngularVelocity::default(), LinearVelocity::default());
    sim.insert(
        entity,
        (block(1.0, Vec3::ONE), state, Transform::from_xyz(9.0 * place as f32, 0.0, 0.0)),
    );
}
