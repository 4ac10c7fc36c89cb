//! Mechanisms that touch things.

use super::*;
use crate::support::random::Random;

/// 1,000 kg on four 2 kg hubs and 20 kg wheels, facing +X.
struct Car {
    chassis: Entity,
    wheels: Vec<Entity>,
    axles: Vec<Entity>,
}

const WHEEL_RADIUS: f32 = 0.35;
const CORNERS: [Vec3; 4] =
    [vec3(1.3, -0.4, 0.8), vec3(1.3, -0.4, -0.8), vec3(-1.3, -0.4, 0.8), vec3(-1.3, -0.4, -0.8)];

impl Car {
    /// Its wheels are `height` above the plane y = 0 of `frame`.
    fn new(sim: &mut Sim, frame: Quat, height: f32, motor: Motor) -> Self {
        let pose = Transform::from_rotation(frame)
            * Transform::from_xyz(0.0, WHEEL_RADIUS + 0.4 + height, 0.0);
        let chassis = sim.spawn((block(1000.0, vec3(3.8, 0.5, 1.4)), Collider, pose));
        let mut car = Self { chassis, wheels: Vec::new(), axles: Vec::new() };
        for corner in CORNERS {
            let at = pose * Transform::from_translation(corner);
            let hub = sim.spawn((block(2.0, Vec3::splat(0.1)), at));
            let tyre = (
                RigidBody,
                Collider,
                Shape::from(Cylinder::new(WHEEL_RADIUS, 0.18)),
                Mass(20.0),
                Friction(2.0),
            );
            let wheel = sim.spawn((
                tyre,
                at * Transform::from_rotation(Quat::from_rotation_x(core::f32::consts::FRAC_PI_2)),
            ));
            let strut =
                PrismaticJoint::new(chassis, hub, Dir3::Y).at(corner).with_limits(-0.1, 0.2);
            sim.spawn(strut.with_spring(Spring::new(1.5, 0.6)).with_sprung_mass(250.0));
            car.axles
                .push(sim.spawn(RevoluteJoint::new(hub, wheel, Dir3::NEG_Z).with_motor(motor)));
            car.wheels.push(wheel);
        }
        car
    }

    /// Asserts that each wheel is on its strut, with its axle true.
    #[track_caller]
    fn assert_whole(&self, sim: &Sim) {
        let pose = sim.get::<Transform>(self.chassis);
        let rounding = 1e-5 + 4.0 * f32::EPSILON * pose.translation.length();
        for (&wheel, corner) in self.wheels.iter().zip(CORNERS) {
            let offset =
                pose.rotation.inverse() * (sim.position(wheel) - pose.translation) - corner;
            assert!(
                offset.xz().length() < rounding
                    && (-0.1 - rounding..0.2 + rounding).contains(&offset.y),
                "{offset}"
            );
            assert_near(sim.rotation(wheel) * Vec3::Y, pose.rotation * Vec3::Z, 2e-5);
        }
    }
}

#[test]
fn a_braked_car_does_not_creep_down_a_slope() {
    let (mut sim, slope) = (Sim::new(), Quat::from_rotation_z(10.0_f32.to_radians()));
    sim.spawn((ground(), Transform::from_rotation(slope)));
    let car = Car::new(&mut sim, slope, 0.0, Motor::speed(0.0, 2000.0));
    sim.insert(car.chassis, SleepingDisabled);
    sim.seconds(5.0);
    let parked = sim.position(car.chassis);
    sim.seconds(30.0);
    println!("crept {}", sim.position(car.chassis).distance(parked));
    assert!(sim.position(car.chassis).distance(parked) < 1e-4);
    sim.remove::<SleepingDisabled>(car.chassis);
    sim.seconds(1.0);
    assert!(is_asleep(&sim, car.chassis));
}

#[test]
fn a_car_lands_from_two_metres_and_settles_on_its_springs() {
    let mut sim = Sim::new();
    sim.spawn(ground());
    let car = Car::new(&mut sim, Quat::IDENTITY, 2.0, Motor::speed(0.0, 0.0));
    let mut lowest = f32::INFINITY;
    for _ in 0..384 {
        sim.ticks(1);
        car.assert_whole(&sim);
        lowest = car.wheels.iter().map(|&wheel| sim.position(wheel).y).fold(lowest, f32::min);
    }
    println!("sank {}", WHEEL_RADIUS - lowest);
    assert!(lowest > WHEEL_RADIUS - 0.005);
    let sag = G / (1.5 * core::f32::consts::TAU).powi(2);
    assert_close(sim.position(car.chassis).y, WHEEL_RADIUS + 0.4 - sag, 2e-3);
}

#[test]
fn a_car_drives_at_sixty_metres_a_second_with_true_axles() {
    let mut sim = Sim::new();
    sim.spawn(ground());
    let car = Car::new(&mut sim, Quat::IDENTITY, 0.0, Motor::speed(60.0 / WHEEL_RADIUS, 500.0));
    for tick in 0..1024 {
        sim.ticks(1);
        car.assert_whole(&sim);
        assert!(
            tick < 64
                || car
                    .wheels
                    .iter()
                    .all(|&wheel| (sim.position(wheel).y - WHEEL_RADIUS).abs() < 0.003)
        );
        if tick == 319 {
            // Each wheel's moment counts as half its mass again.
            assert_close(sim.velocity(car.chassis).x, 5.0 * 2000.0 / WHEEL_RADIUS / 1128.0, 0.01);
        }
    }
    assert_near(sim.velocity(car.chassis), Vec3::X * 60.0, 5e-3);
    assert_close(sim.get::<HingeRate>(car.axles[0]).0, 60.0 / WHEEL_RADIUS, 1e-4);
}

#[test]
fn roped_bodies_collide_unless_asked_not_to() {
    for collides in [false, true] {
        let mut sim = Sim::in_space();
        let [a, b] = [-1.0, 1.0].map(|x| {
            sim.spawn((ball(1.0, 0.3, Vec3::X * x), Collider, LinearVelocity(Vec3::X * -x)))
        });
        let mut rope = DistanceJoint::rope(a, b, 3.0);
        rope.collides &= collides;
        sim.spawn(rope);
        sim.seconds(1.5);
        assert_close(sim.position(b).x, if collides { 0.3 } else { -0.5 }, 0.01);
    }
}

#[test]
fn a_cradle_on_rods_passes_its_swing_along() {
    let mut sim = Sim::new();
    let balls = Vec::from_iter((0..5).map(|index| {
        let (top, swing) = (Vec3::X * 0.2 * index as f32, if index == 0 { -0.5_f32 } else { 0.0 });
        let hook = post(&mut sim, top);
        let ball = sim.spawn((
            ball(1.0, 0.1, top + vec3(swing.sin(), -swing.cos(), 0.0)),
            Collider,
            Restitution(1.0),
            Friction(0.0),
        ));
        sim.spawn(DistanceJoint::new(hook, ball));
        ball
    }));
    let mut furthest = 0.0_f32;
    for _ in 0..80 {
        sim.ticks(1);
        furthest = furthest.max(sim.position(balls[4]).x - 0.8);
    }
    assert_close(furthest, 0.5_f32.sin(), 0.01);
    assert!((0..4).all(|index| (sim.position(balls[index]).x - 0.2 * index as f32).abs() < 0.01));
}

/// A bat of moment I at ω sends a ball of mass m at r off at 2·ω·r·I / (I + m·r²).
#[test]
fn a_bat_on_a_joint_hits_with_its_inertia_about_the_joint() {
    let mut sim = Sim::in_space();
    let (hand, bat) = (
        post(&mut sim, Vec3::ZERO),
        sim.spawn((
            block(3.0, vec3(1.0, 0.06, 0.06)),
            Collider,
            Friction(0.0),
            Transform::from_xyz(0.5, 0.0, 0.0),
        )),
    );
    sim.spawn((RevoluteJoint::new(hand, bat, Dir3::Z), HingeRate(20.0)));
    let target = sim.spawn((ball(0.5, 0.05, vec3(0.0, 0.8, 0.0)), Collider, Restitution(1.0)));
    sim.seconds(0.125);
    let (moment, lever) = (1.0 + 3.0 * 0.0036 / 12.0, (0.64_f32 - 0.0064).sqrt());
    assert_close(
        sim.velocity(target).length(),
        40.0 * lever * moment / (moment + 0.5 * lever * lever),
        0.01,
    );
}

#[test]
fn a_flipper_that_starts_from_rest_does_not_pass_through_its_ball() {
    for tenth in 1..10 {
        let mut sim = Sim::in_space();
        let (table, flipper) = (
            post(&mut sim, Vec3::ZERO),
            sim.spawn((
                block(0.1, vec3(0.1, 0.01, 0.02)),
                Collider,
                Transform::from_xyz(0.05, 0.0, 0.0),
            )),
        );
        sim.spawn(
            RevoluteJoint::new(table, flipper, Dir3::Z)
                .with_limits(0.0, 1.2)
                .with_motor(Motor::speed(70.0, 10.0)),
        );
        let pinball = sim.spawn((
            ball(0.08, 0.013, Quat::from_rotation_z(0.25 + 0.1 * tenth as f32) * Vec3::X * 0.08),
            Collider,
        ));
        sim.ticks(4);
        assert!(sim.velocity(pinball).length() > 70.0 * 0.07, "{}", sim.velocity(pinball));
    }
}

#[test]
fn a_chain_that_is_thrown_on_the_floor_stays_whole_never_gains_and_sleeps() {
    let mut random = Random::new(8);
    for _ in 0..6 {
        let (mut sim, mut links) = (Sim::new(), Vec::new());
        sim.spawn(ground());
        for index in 0..8 {
            let (shape, pose) = (
                block(random.magnitude(0.5, 10.0), vec3(0.36, 0.1, 0.14)),
                Transform::from_xyz(0.4 * index as f32, 1.5, 0.0),
            );
            let link = sim.spawn((
                shape,
                Collider,
                pose,
                LinearVelocity(random.vector(4.0)),
                AngularVelocity(random.vector(8.0)),
            ));
            if let Some(&last) = links.last() {
                sim.spawn(
                    SphericalJoint::new(last, link)
                        .at(Vec3::X * 0.2)
                        .with_axis(Dir3::X)
                        .with_swing_limit(1.0)
                        .with_twist_limits(-0.5, 0.5),
                );
            }
            links.push(link);
        }
        sim.ticks(1);
        let start = energy(&sim, &links);
        let mut least = start;
        for _ in 0..512 {
            sim.ticks(1);
            least = least.min(energy(&sim, &links));
            assert!(energy(&sim, &links) < least + 3e-3 * start);
            assert!(links.iter().all(|&link| sim.position(link).y > 0.045));
            assert!(links.windows(2).all(|pair| {
                point_of(&sim, pair[0], Vec3::X * 0.2).distance(point_of(
                    &sim,
                    pair[1],
                    Vec3::X * -0.2,
                )) < 1e-4
            }));
        }
        assert!(links.iter().all(|&link| is_asleep(&sim, link)));
    }
}

/// Its servos hold up a load as they would in the air.
#[test]
fn a_body_with_servos_stands_on_its_legs() {
    let mut sim = Sim::new();
    sim.spawn(ground());
    let trunk =
        sim.spawn((block(30.0, vec3(1.0, 0.2, 0.5)), Collider, Transform::from_xyz(0.0, 0.9, 0.0)));
    for hip in
        [vec3(0.4, 0.0, 0.3), vec3(0.4, 0.0, -0.3), vec3(-0.4, 0.0, 0.3), vec3(-0.4, 0.0, -0.3)]
    {
        let [thigh, shin] = [0.65, 0.25].map(|y| {
            sim.spawn((
                block(2.0, vec3(0.1, 0.4, 0.1)),
                Collider,
                Transform::from_translation(hip.with_y(y)),
            ))
        });
        let motor = Motor::angle(0.0, 150.0);
        sim.spawn(
            SphericalJoint::new(thigh, trunk)
                .at(Vec3::Y * 0.2)
                .with_swing_limit(1.0)
                .with_friction(0.5)
                .with_motor(motor),
        );
        sim.spawn(
            RevoluteJoint::new(thigh, shin, Dir3::Z)
                .at(Vec3::Y * -0.2)
                .with_limits(0.0, 2.0)
                .with_friction(0.5)
                .with_motor(motor),
        );
    }
    sim.seconds(1.0);
    sim.push(trunk, |body| body.apply_impulse(vec3(12.0, 0.0, 8.0)));
    sim.seconds(4.0);
    assert_close(sim.position(trunk).y, 0.85, 2e-3);
    assert!(is_asleep(&sim, trunk));
}

#[test]
fn a_heap_of_limbs_never_gains_energy() {
    let (mut sim, mut random, mut links) = (Sim::new(), Random::new(9), Vec::new());
    sim.spawn(ground());
    for chain in 0..45_u8 {
        let layer = f32::from(chain / 5);
        let frame = Transform::from_rotation(Quat::from_rotation_y(layer * 1.3));
        for index in 0..6_u8 {
            let pose = frame
                * Transform::from_xyz(
                    0.3 * (f32::from(index) - 2.5),
                    0.2 + 0.25 * layer,
                    0.3 * (f32::from(chain % 5) - 2.0),
                );
            let link = sim.spawn((
                block(random.magnitude(1.0, 20.0), vec3(0.27, 0.1, 0.12)),
                Collider,
                pose,
            ));
            if let Some(&last) = links.last().filter(|_| index > 0) {
                let joint = SphericalJoint::new(last, link).at(Vec3::X * 0.15).with_axis(Dir3::X);
                sim.spawn(joint.with_swing_limit(1.0).with_twist_limits(-0.5, 0.5));
            }
            links.push(link);
        }
    }
    sim.ticks(1);
    let start = energy(&sim, &links);
    let mut least = start;
    for _ in 0..128 {
        sim.ticks(1);
        least = least.min(energy(&sim, &links));
        assert!(energy(&sim, &links) < least + 2e-3 * start);
    }
}

/// A soft contact sinks by the square of its substep, so the same depth shows that the two cost the same.
#[test]
fn a_link_with_no_collider_asks_for_no_more_substeps_than_one_that_has_one() {
    let [bare, solid] = [false, true].map(|has_collider| {
        let mut sim = Sim::new();
        sim.spawn(ground());
        let wheel = sim.spawn((ball(20.0, 0.4, Vec3::Y * 0.4), Collider, SleepingDisabled));
        let hub = sim.spawn(ball(20.0, 0.35, Vec3::Y * 1.2));
        if has_collider {
            sim.insert(hub, Collider);
        }
        let post = post(&mut sim, Vec3::Y * 3.0);
        sim.spawn(PrismaticJoint::new(post, hub, Dir3::Y));
        sim.spawn(FixedJoint::new(hub, wheel));
        sim.seconds(1.0);
        0.4 - sim.position(wheel).y
    });
    assert_close(bare, solid, 0.01);
}

#[test]
fn light_feet_carry_a_heavy_body_however_many_they_are() {
    let mut errors = Vec::new();
    for (count, ratio) in [4, 8, 16, 30].into_iter().flat_map(|it| [(it, 300.0), (it, 1e4)]) {
        let mut sim = Sim::new();
        sim.spawn(ground());
        let hull = sim.spawn(ball(ratio * count as f32, 0.5, Vec3::Y * 1.2));
        let feet = Vec::from_iter((0..count).map(|index| {
            let heading =
                Quat::from_rotation_y(index as f32 / count as f32 * core::f32::consts::TAU);
            let foot = sim.spawn((ball(1.0, 0.1, heading * vec3(1.5, 0.3, 0.0)), Collider));
            match index % 2 {
                0 => sim.spawn(FixedJoint::new(foot, hull)),
                _ => sim.spawn(SphericalJoint::new(foot, hull)),
            };
            foot
        }));
        let mut deepest = 0.0_f32;
        for _ in 0..128 {
            sim.ticks(1);
            deepest = feet.iter().map(|&foot| 0.1 - sim.position(foot).y).fold(deepest, f32::max);
        }
        if deepest > 0.005 {
            errors.push(format!("{count} feet under {ratio} times their mass sank by {deepest}"));
        }
    }
    assert!(errors.is_empty(), "{errors:#?}");
}
