//! Poses between ticks.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use crate::support::*;

fn smooth(frames_per_tick: f64) -> Sim {
    let mut sim = Sim::with(TumblePlugin::default().with_interpolation());
    sim.set_frame_rate(64.0 * frames_per_tick);
    sim
}

#[test]
fn a_fast_spin_is_shown_the_long_way_round() {
    let mut sim = Sim::new();
    sim.set_frame_rate(128.0);
    let spinning = (the_box(), AngularVelocity(Vec3::Z * 300.0));
    let marked = [
        sim.spawn((spinning, Interpolated)),
        sim.spawn((spinning, Interpolated, Hinge::new(Dir3::Z))),
        sim.spawn((spinning, Interpolated, Kinematic)),
    ];
    let unmarked = sim.spawn(spinning);
    sim.ticks(3);
    for body in marked {
        assert_close(Planar::angle(sim.rotation(body)).to_degrees(), 134.287, 1e-5);
    }
    assert_close(Planar::angle(sim.rotation(unmarked)).to_degrees(), 268.574 - 360.0, 1e-4);
}

#[test]
fn a_tumble_is_shown_on_its_true_path_about_its_centre() {
    for (speed, tolerance) in [(3.0, 2e-3), (200.0, 1e-4)] {
        let (mut sim, mut fine) = (smooth(4.0), Sim::new());
        fine.insert_resource(Time::<Fixed>::from_hz(256.0));
        fine.set_frame_rate(256.0);
        let body = (
            lopsided(),
            GravityScale(0.0),
            LinearVelocity(Vec3::X),
            AngularVelocity(Vec3::ONE * speed),
            Transform::from_scale(Vec3::splat(2.0)),
        );
        let (shown, truth) = (sim.spawn(body.clone()), fine.spawn(body));
        sim.ticks(4);
        for _ in 0..30 {
            sim.ticks(1);
            fine.ticks(1);
            assert!(
                angle_between(sim.rotation(shown), fine.rotation(truth).as_dquat()) < tolerance
            );
            assert_near(sim.center(shown), fine.center(truth), 1e-5);
        }
    }
}

#[test]
fn a_door_is_shown_on_its_hinge() {
    let (mut sim, edge) = (smooth(3.0), vec3(-0.5, 0.0, 0.0));
    let parent =
        sim.spawn((Kinematic, AngularVelocity(Vec3::X), Transform::from_scale(Vec3::splat(2.0))));
    let door = sim.spawn((
        block(1.0, Vec3::ONE),
        Hinge::new(Dir3::Y).at(edge),
        HingeRate(100.0),
        ChildOf(parent),
    ));
    for _ in 0..30 {
        sim.ticks(1);
        assert_near(sim.get::<Transform>(door) * edge, edge, 1e-6);
    }
}

#[test]
fn the_simulation_has_the_same_bits_with_it_and_without() {
    #[derive(Resource, Default)]
    struct Log(Vec<(Transform, AngularMomentum)>);
    let [plain, eased] = [Sim::new(), smooth(1.0)].map(|mut sim| {
        sim.set_frame_rate(144.0);
        sim.init_resource::<Log>().add_systems(
            FixedPostUpdate,
            |bodies: Query<(Entity, &Transform, &AngularMomentum)>, mut log: ResMut<Log>| {
                log.0.extend(
                    bodies
                        .iter()
                        .sort::<Entity>()
                        .map(|(_, &transform, &momentum)| (transform, momentum)),
                );
            },
        );
        crate::sync::rollback::spawn_playground(&mut sim);
        sim.ticks(400);
        sim.world_mut().remove_resource::<Log>().unwrap().0
    });
    assert!(plain.len() > 1000 && plain == eased);
}

#[test]
fn a_write_between_ticks_is_a_teleport_and_a_change_of_scale_is_not() {
    let mut sim = smooth(4.0);
    let [moved, scaled] = [(); 2].map(|()| sim.spawn((Kinematic, LinearVelocity(Vec3::X * 64.0))));
    sim.ticks(6);
    // This is where the last tick started, which the easing crate would not take for a write.
    sim.edit::<Transform>(moved).translation = Vec3::ZERO;
    sim.edit::<Transform>(scaled).scale = Vec3::splat(2.0);
    sim.ticks(4);
    assert_eq!((sim.position(moved).x, sim.position(scaled).x), (0.5, 1.5));
}

#[test]
fn writing_one_axis_on_every_frame_leaves_the_others_moving() {
    let mut sim = smooth(4.0);
    let body = sim.spawn((Kinematic, LinearVelocity(Vec3::X * 64.0)));
    sim.ticks(4);
    for frame in 1..=40_u8 {
        sim.edit::<Transform>(body).translation.z = frame.into();
        sim.ticks(1);
        assert_eq!(sim.position(body), vec3(f32::from(frame) / 4.0, 0.0, frame.into()));
    }
}
