//! Joints in scenes and snapshots, and between ticks.

use super::*;
use crate::sync::{
    rollback::{restore, snapshot},
    scenes::{self, load, named, save},
};

/// Every kind of joint: a motor drives a rack, which drags a pendulum, and a load hangs by a weak rope. Returns the bodies.
pub fn spawn_machine(sim: &mut Sim) -> Vec<Entity> {
    let frame = post(sim, Vec3::Y * 3.0);
    let places = [
        ("pinion", 0.0, 3.0),
        ("rack", 0.0, 2.8),
        ("arm", 0.5, 2.5),
        ("hand", 1.0, 2.5),
        ("load", 3.0, 2.5),
        ("lamp", -3.0, 2.0),
    ];
    let bodies @ [pinion, rack, arm, hand, weight, lamp] = places.map(|(name, x, y)| {
        sim.spawn((
            block(2.0, vec3(0.3, 0.1, 0.2)),
            Name::new(name),
            Transform::from_xyz(x, y, 0.0),
        ))
    });
    let axle = sim.spawn((
        RevoluteJoint::new(frame, pinion, Dir3::Z).with_motor(Motor::speed(5.0, 100.0)),
        Name::new("axle"),
    ));
    let slide = sim.spawn(PrismaticJoint::new(frame, rack, Dir3::X).with_friction(1.0));
    sim.spawn(GearJoint::new(axle, slide, 0.2));
    sim.spawn(
        SphericalJoint::new(rack, arm)
            .with_axis(Dir3::X)
            .with_swing_limit(1.8)
            .with_spring(Spring::new(0.3, 0.1)),
    );
    sim.spawn(FixedJoint::new(arm, hand));
    sim.spawn((
        DistanceJoint::rope(frame, weight, 8.0).at(Vec3::X * 3.0).with_strength(50.0),
        Name::new("rope"),
    ));
    sim.spawn(DistanceJoint::new(frame, lamp).at(Vec3::X * -3.0));
    bodies.into()
}

#[test]
fn a_snapshot_replays_through_a_break_a_hit_and_a_waking_to_the_same_bits() {
    for at in [1, 40, 100] {
        let mut sim = Sim::new();
        let bodies = spawn_machine(&mut sim);
        sim.spawn((ground(), Transform::from_xyz(0.0, 2.0, 0.0)));
        sim.insert(bodies[3], Collider);
        let play = |sim: &mut Sim, tick: usize| {
            if tick == 110 {
                assert!(is_asleep(sim, bodies[5]));
                sim.push(bodies[5], |body| body.apply_impulse(Vec3::Z));
            }
            sim.ticks(1);
            Vec::from_iter(bodies.iter().map(|&body| sim.bits(body)))
        };
        (0..at).for_each(|tick| _ = play(&mut sim, tick));
        let saved = snapshot(sim.world_mut());
        let first = Vec::from_iter((at..160).map(|tick| play(&mut sim, tick)));
        assert!(sim.position(bodies[4]).y < -6.0, "the rope never broke");
        restore(sim.world_mut(), &saved);
        for (tick, expected) in (at..).zip(first) {
            assert_eq!(play(&mut sim, tick), expected, "tick {tick} from {at}");
        }
    }
}

#[test]
fn a_saved_machine_runs_on_in_a_new_app() {
    let mut original = scenes::sim();
    let bodies = spawn_machine(&mut original);
    original.seconds(1.5);
    let text = save(&mut original);
    let (mut loaded, map) = load(&text);
    original.seconds(1.0);
    loaded.seconds(1.0);
    for &body in &bodies {
        assert_near(loaded.position(map[&body]), original.position(body), 1e-4);
    }
    assert!(is_asleep(&loaded, map[&bodies[5]]));
}

#[test]
fn a_joint_typed_by_hand_may_leave_out_its_defaults() {
    let (mut sim, _) = load(
        r#"(resources: {}, entities: {
            1: (components: {"bevy_tumble::Static": (), "bevy_tumble::Mass": (1)}),
            2: (components: {"bevy_tumble::RigidBody": (), "bevy_tumble::Shape": Sphere((radius: 0.5)), "bevy_ecs::name::Name": "wheel"}),
            3: (components: {"tumble::RevoluteJoint": (first: 1, second: 2, axis: ((0, 0, 3)), motor: Some((speed: 2)))}),
        })"#,
    );
    sim.seconds(1.0);
    let wheel = named(&mut sim, "wheel");
    assert_near(sim.spin(wheel), Vec3::Z * 2.0, 1e-5);
    assert_near(sim.position(wheel), Vec3::ZERO, 1e-6);
}

#[test]
fn interpolation_changes_no_bit_and_shows_the_joints_closed() {
    let (mut plain, mut eased) =
        (Sim::new(), Sim::with(TumblePlugin::default().with_interpolation()));
    let chains = [&mut plain, &mut eased].map(|sim| Chain::new(sim, 3, 1.0, Vec3::X));
    eased.set_frame_rate(256.0);
    for _ in 0..64 {
        plain.ticks(1);
        for _ in 0..4 {
            eased.ticks(1);
            assert!(chains[1].widest_gap(&eased) < 5e-3);
        }
        assert_eq!(eased.velocity(chains[1].bodies[2]), plain.velocity(chains[0].bodies[2]));
    }
}

#[test]
fn a_mechanism_has_the_same_bits_among_many_as_alone() {
    let (mut alone, mut crowded) = (Sim::new(), Sim::new());
    let chains = Vec::from_iter((0..30).map(|_| Chain::new(&mut crowded, 6, 1.0, Vec3::X)));
    let lone = Chain::new(&mut alone, 6, 1.0, Vec3::X);
    alone.seconds(2.0);
    crowded.seconds(2.0);
    assert!(chains.iter().all(|chain| crowded.bits(chain.bodies[5]) == alone.bits(lone.bodies[5])));
}
