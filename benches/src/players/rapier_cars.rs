//! Cars in Rapier as a game would make them: a chassis on rays, with no bodies for its wheels.

use core::f32::consts::TAU;

use bevy::prelude::*;
use bevy_rapier3d::{
    prelude::*,
    rapier::{
        control::{DynamicRayCastVehicleController, WheelTuning},
        pipeline,
    },
};

use super::{Dialect, Player, rapier::Rapier};
use crate::{
    basics::DT,
    engines::{Engine, Sim},
    scenes::{Body, Form, Scene, Wheel, script::Cast},
};

pub struct RapierCars {
    sim: Sim,
    /// For each body of the scene: its chassis, and which wheel of that it is.
    bodies: Vec<(Entity, Option<usize>)>,
}

/// Each wheel's place and radius, and the controller that Rapier has for them once it knows the chassis.
#[derive(Component, Default)]
struct Car(Vec<(Vec3, f32)>, Option<DynamicRayCastVehicleController>);

impl RapierCars {
    pub fn new(scene: &Scene) -> Self {
        let (mut sim, mut bodies) =
            (Sim::new(Engine::Rapier, scene.gravity), Vec::<(Entity, _)>::new());
        Rapier.spawn_floor(&mut sim.app, scene);
        let world = sim.app.add_systems(FixedPreUpdate, drive).world_mut();
        for (index, &body) in scene.bodies.iter().enumerate() {
            let joint = scene.joints.iter().find(|joint| joint.second == index);
            bodies.push(match (joint.and_then(|it| Some((it.first?, it.anchors[0]))), body.form) {
                (Some((chassis, place)), Form::Ball(radius)) => {
                    let mut car = world.get_mut::<Car>(bodies[chassis].0).expect("a chassis");
                    car.0.push((place, radius));
                    (bodies[chassis].0, Some(car.0.len() - 1))
                }
                _ => {
                    let chassis = Rapier.spawn(world, body, 0.0);
                    // A `Velocity` would be written back over the impulses of the wheels.
                    world
                        .entity_mut(chassis)
                        .remove::<Velocity>()
                        .insert((Car::default(), GlobalTransform::from(body.pose)));
                    (chassis, None)
                }
            });
        }
        Self { sim, bodies }
    }
}

fn drive(
    mut cars: Query<(&mut Car, &RapierRigidBodyHandle)>,
    context: Single<(
        &RapierContextSimulation,
        &mut RapierRigidBodySet,
        &mut RapierContextColliders,
    )>,
) {
    let (simulation, mut bodies, mut colliders) = context.into_inner();
    for (car, chassis) in &mut cars {
        let Car(wheels, controller) = car.into_inner();
        let controller = controller.get_or_insert_with(|| {
            // Its springs are for each kilogram of the whole chassis.
            let (rate, share) = (TAU * Wheel::HERTZ, (wheels.len() as f32).recip());
            let damping = 2.0 * Wheel::DAMPING_RATIO * rate * share;
            let tuning = WheelTuning {
                suspension_stiffness: rate * rate * share,
                suspension_compression: damping,
                suspension_damping: damping,
                max_suspension_force: f32::MAX,
                ..default()
            };
            let (mut controller, rise) =
                (DynamicRayCastVehicleController::new(chassis.0), Wheel::TRAVEL[1]);
            for &(place, radius) in &*wheels {
                controller.add_wheel(
                    place + Vec3::Y * rise,
                    Vec3::NEG_Y,
                    Vec3::NEG_X,
                    rise,
                    radius,
                    &tuning,
                );
            }
            controller
        });
        let speed = bodies.bodies[chassis.0].linvel().length();
        for wheel in controller.wheels_mut() {
            wheel.engine_force = (Wheel::SPEED - speed / wheel.radius).clamp(-1.0, 1.0)
                * Wheel::TORQUE
                / wheel.radius;
        }
        let queries = simulation.broad_phase.as_query_pipeline_mut(
            simulation.narrow_phase.query_dispatcher(),
            &mut bodies.bodies,
            &mut colliders.colliders,
            pipeline::QueryFilter::exclude_dynamic(),
        );
        controller.update_vehicle(DT, queries);
    }
}

impl Cast for RapierCars {
    fn respawn(&mut self, _: usize, _: Body) {
        unreachable!("no car is respawned")
    }

    fn set_velocity(&mut self, _: usize, _: Vec3) {
        unreachable!("no car is blasted")
    }

    fn walk(&mut self, _: usize, _: Vec3) {
        unreachable!("no car walks")
    }

    fn pose(&self, index: usize) -> Transform {
        let (chassis, wheel) = self.bodies[index];
        let (pose, car) = (self.sim.pose(chassis), self.sim.app.world().get::<Car>(chassis));
        let wheel = wheel.and_then(|wheel| Some(car?.1.as_ref()?.wheels()[wheel]));
        wheel.map_or(pose, |it| {
            pose * Transform::from_translation(
                it.chassis_connection_point_cs
                    + it.direction_cs * it.raycast_info().suspension_length,
            )
        })
    }
}

impl Player for RapierCars {
    fn frame(&mut self) {
        self.sim.update();
    }

    fn is_broken(&self, _: usize) -> bool {
        false
    }
}
