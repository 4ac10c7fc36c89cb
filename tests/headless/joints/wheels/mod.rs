//! Wheel joints, tyres and vehicles.

mod axles;
mod bicycle;
mod ground;
mod handling;
mod input;
mod struts;

use core::{f32::consts::FRAC_PI_2, time::Duration};

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::{random::Random, *};

/// A car that faces +Z. Its left is +X.
#[derive(Clone, Copy)]
pub struct Model {
    mass: f32,
    wheel_mass: f32,
    radius: f32,
    track: f32,
    wheelbase: f32,
    /// The chassis's centre of mass, from the middle of its wheels.
    center: Vec3,
    spring: Option<Spring>,
    tire: Tire,
    friction: f32,
    shape: fn(f32) -> Shape,
}

const SHAPES: [fn(f32) -> Shape; 3] = [
    |radius| Cylinder::new(radius, 0.6 * radius).into(),
    |radius| Sphere::new(radius).into(),
    |radius| Torus::new(0.5 * radius, radius).into(),
];

impl Default for Model {
    fn default() -> Self {
        Self {
            mass: 1200.0,
            wheel_mass: 20.0,
            radius: 0.35,
            track: 1.6,
            wheelbase: 2.6,
            center: Vec3::Y * 0.2,
            spring: Some(Spring::new(1.6, 0.7)),
            tire: default(),
            friction: 1.0,
            shape: SHAPES[0],
        }
    }
}

impl Model {
    /// From a kart to a van, on each shape of wheel.
    fn random(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let (size, usual) = (random.between(0.6, 1.4), Self::default());
        let mass = usual.mass * size.powi(3) * random.between(0.6, 1.5);
        Self {
            mass,
            wheel_mass: mass * random.magnitude(0.006, 0.04),
            radius: usual.radius * size * random.between(0.8, 1.1),
            track: usual.track * size * random.between(1.0, 1.2),
            wheelbase: usual.wheelbase * size * random.between(1.0, 1.2),
            center: vec3(0.0, random.between(0.05, 0.2), random.between(-0.2, 0.2)) * size,
            spring: Some(Spring::new(random.between(1.5, 2.5), random.between(0.5, 0.9))),
            shape: SHAPES[seed as usize % SHAPES.len()],
            ..usual
        }
    }

    fn total_mass(&self) -> f32 {
        self.mass + 4.0 * self.wheel_mass
    }

    /// What the springs of its `car` hold, beyond what they do as it stands.
    fn strut_energy(&self, sim: &Sim, car: &Car) -> f32 {
        let sag = self.spring.map_or(f32::INFINITY, sag);
        let of_strut = |joint: Entity| {
            let (travel, ahead) =
                (sim.get::<WheelState>(joint).travel, car.joints[..2].contains(&joint));
            let share = 0.25 + self.center.z / self.wheelbase * if ahead { 0.5 } else { -0.5 };
            share * self.mass * G * travel * (1.0 + travel / (2.0 * sag))
        };
        car.joints.into_iter().map(of_strut).sum()
    }

    /// With its wheels on the XZ plane of `place`, and rolling at `speed`.
    pub fn spawn(&self, sim: &mut Sim, place: Transform, speed: f32) -> Car {
        let velocity = LinearVelocity(place.rotation * Vec3::Z * speed);
        let place = place * Transform::from_xyz(0.0, self.radius, 0.0);
        let size = vec3(0.8 * self.track, 0.3 * self.track, 1.3 * self.wheelbase);
        let hull = Shape::from(solid_box(self.mass, size).translated(self.center));
        let chassis = sim.spawn((RigidBody, hull, place, velocity));
        let corners = [(1.0, 1.0), (-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)]
            .map(|(x, z)| vec3(x * self.track, 0.0, z * self.wheelbase) / 2.0);
        let wheels = corners.map(|corner| {
            let pose =
                Transform::from_translation(corner).with_rotation(Quat::from_rotation_z(FRAC_PI_2));
            let spin = AngularVelocity(place.rotation * Vec3::X * speed / self.radius);
            let surface = (Collider, (self.shape)(self.radius), Friction(self.friction), self.tire);
            sim.spawn((RigidBody, surface, Mass(self.wheel_mass), place * pose, velocity, spin))
        });
        let joints = wheels.map(|wheel| {
            let mut joint = WheelJoint::new(chassis, wheel, Dir3::Y, Dir3::X);
            // It is sprung so as to stand where it is spawned.
            joint.spring = self.spring.map(|it| it.toward(-sag(it)));
            sim.spawn(joint)
        });
        Car { chassis, wheels, joints }
    }

    /// On a level road of its own friction.
    fn on_road(&self, speed: f32) -> (Sim, Car) {
        let mut sim = Sim::new();
        sim.spawn(road(self.friction));
        let car = self.spawn(&mut sim, default(), speed);
        (sim, car)
    }
}

fn sag(spring: Spring) -> f32 {
    G / (core::f32::consts::TAU * spring.hertz).powi(2)
}

fn road(friction: f32) -> impl Bundle {
    (Static, Collider, Shape::from(InfinitePlane3d::default()), Friction(friction))
}

fn set_tick_rate(sim: &mut Sim, hertz: f32) {
    let tick = Duration::from_secs_f64(f64::from(hertz).recip());
    sim.insert_resource(Time::<Fixed>::from_duration(tick));
    sim.set_frame_rate(hertz.into());
}

/// Its wheels are front left, front right, rear left and rear right.
pub struct Car {
    pub chassis: Entity,
    pub wheels: [Entity; 4],
    pub joints: [Entity; 4],
}

impl Car {
    pub fn bodies(&self) -> [Entity; 5] {
        let [a, b, c, d] = self.wheels;
        [self.chassis, a, b, c, d]
    }

    fn set(&self, sim: &mut Sim, edit: impl Fn(&mut WheelJoint)) {
        self.joints.iter().for_each(|&joint| edit(&mut sim.edit::<WheelJoint>(joint)));
    }

    pub fn steer(&self, sim: &mut Sim, angle: f32) {
        self.joints[..2].iter().for_each(|&joint| sim.edit::<WheelJoint>(joint).steering = angle);
    }

    fn speed(&self, sim: &Sim) -> f32 {
        sim.velocity(self.chassis).xz().length()
    }

    fn states(&self, sim: &Sim) -> [WheelState; 4] {
        self.joints.map(|joint| sim.get(joint))
    }

    fn slips(&self, sim: &Sim) -> [TireSlip; 4] {
        self.wheels.map(|wheel| sim.get(wheel))
    }

    /// That of all its bodies.
    fn center(&self, sim: &Sim) -> Vec3 {
        let masses = self.bodies().map(|body| sim.mass(body).mass());
        let moments =
            self.bodies().into_iter().zip(masses).map(|(body, mass)| sim.center(body) * mass);
        moments.sum::<Vec3>() / masses.iter().sum::<f32>()
    }
}
