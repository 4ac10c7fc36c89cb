//! The same scenes at the origin, a million kilometres out, and at the speed of an orbit.

use bevy::{app::AppLabel, math::DVec3, prelude::*, time::TimePlugin};
use bevy_tumble::prelude::*;

use crate::{
    joints::ragdolls::figure,
    support::{space::*, *},
};

/// Where a scene is, and how it moves as a whole.
#[derive(Clone, Copy, Debug)]
struct Frame {
    origin: DVec3,
    velocity: Vec3,
}

const HOME: Frame = Frame { origin: DVec3::ZERO, velocity: Vec3::ZERO };
const FAR: DVec3 = DVec3::new(1e9 + 0.3, -7e8, 4e8);
const FAST: Vec3 = vec3(5000.0, 4100.0, -4700.0);
const AWAY: [Frame; 3] = [
    Frame { origin: FAR, ..HOME },
    Frame { velocity: FAST, ..HOME },
    Frame { origin: FAR, velocity: FAST },
];

impl Frame {
    /// Takes `bodies` there from the origin.
    fn take(self, sim: &mut Sim, bodies: &[Entity]) {
        for &body in bodies {
            let position = WorldPosition(self.origin + sim.position(body).as_dvec3());
            sim.insert(body, (position, LinearVelocity(self.velocity + sim.velocity(body))));
        }
    }

    /// A floor whose top is at y = 0.
    fn floor(self, sim: &mut Sim) -> Entity {
        let floor = sim.spawn((
            Kinematic,
            Collider,
            Shape::from(Cuboid::new(40.0, 1.0, 40.0)),
            Transform::from_xyz(0.0, -0.5, 0.0),
        ));
        self.take(sim, &[floor]);
        floor
    }
}

/// Checks that a scene leaves its points as it does at home.
#[track_caller]
fn assert_same_everywhere(tolerance: f64, scene: impl Fn(Frame) -> Vec<DVec3>) {
    let expected = scene(HOME);
    let errors = AWAY.map(|frame| {
        scene(frame).iter().zip(&expected).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max)
    });
    assert!(errors.iter().all(|&error| error < tolerance), "{errors:?}");
}

#[test]
fn a_stack_stands_and_a_box_slides() {
    assert_same_everywhere(2e-3, |frame| {
        let mut sim = Sim::new();
        let floor = frame.floor(&mut sim);
        let mut boxes = Vec::from_iter((0..6_u8).map(f32::from).map(|level| {
            let pose = Transform::from_xyz(0.05 * level, 0.5 + level, 0.0)
                .with_rotation(Quat::from_rotation_y(level));
            sim.spawn((block(1.0, Vec3::ONE), Collider, pose))
        }));
        let motion = (Transform::from_xyz(3.0, 0.5, 0.0), LinearVelocity(Vec3::X * 4.0));
        boxes.push(sim.spawn((block(1.0, Vec3::ONE), Collider, motion)));
        frame.take(&mut sim, &boxes);
        sim.seconds(5.0);
        boxes.iter().map(|&it| beside(&sim, it, floor)).collect()
    });
}

#[test]
fn a_ragdoll_falls_over_and_stays_whole() {
    // It is chaotic once it has landed, so it is compared on the way, and then only by how it lies.
    assert_same_everywhere(0.01, |frame| {
        let mut sim = Sim::new();
        let floor = frame.floor(&mut sim);
        let pose = Transform::from_xyz(0.0, 0.2, 0.0).with_rotation(Quat::from_rotation_x(0.4));
        let bodies = figure(&mut sim, pose, 5.0);
        frame.take(&mut sim, &bodies);
        sim.seconds(0.4);
        let falling = Vec::from_iter(bodies.iter().map(|&it| beside(&sim, it, floor)));
        sim.seconds(5.0);
        for &body in &bodies {
            assert!((0.035..0.4).contains(&(beside(&sim, body, floor).y - 0.5)), "{frame:?}");
            assert!(sim.velocity(body).distance(frame.velocity) < 0.02, "{frame:?}");
        }
        let neck = |body: Entity, along: f64| {
            place(&sim, body) + sim.rotation(body).as_dquat() * DVec3::Y * along
        };
        assert!(neck(bodies[1], 0.17).distance(neck(bodies[2], -0.125)) < 1e-3, "{frame:?}");
        falling
    });
}

#[test]
fn a_character_walks_up_a_step_jumps_and_stops() {
    assert_same_everywhere(0.02, |frame| {
        let mut sim = Sim::new();
        let floor = frame.floor(&mut sim);
        let step = sim.spawn((
            Kinematic,
            Collider,
            Shape::from(Cuboid::new(20.0, 0.4, 4.0)),
            Transform::from_xyz(12.0, 0.0, 0.0),
        ));
        let person =
            (CharacterController::default(), Shape::from(Capsule3d::new(0.3, 1.2)), Mass(80.0));
        let person = sim.spawn((person, Transform::from_xyz(0.0, 0.9, 0.0)));
        frame.take(&mut sim, &[step, person]);
        let mut path = Vec::new();
        for (speed, jumps) in [
            (0.0, false),
            (2.0, false),
            (2.0, false),
            (2.0, false),
            (-1.0, true),
            (2.0, false),
            (0.0, false),
            (0.0, false),
            (1.0, false),
        ] {
            sim.insert(person, WalkVelocity(Vec3::X * speed));
            if jumps {
                sim.insert(person, Jump(4.0));
            }
            for _ in 0..4 {
                sim.seconds(0.25);
                path.push(beside(&sim, person, floor));
            }
        }
        assert!(sim.has::<Grounded>(person) && path[35].x > 6.0, "{frame:?}");
        path
    });
}

#[test]
fn a_ray_a_contact_and_a_push_keep_their_digits() {
    assert_same_everywhere(1e-3, |frame| {
        let mut sim = Sim::new();
        let floor = frame.floor(&mut sim);
        let body = sim.spawn((block(1.0, Vec3::ONE), Collider, Transform::from_xyz(0.1, 0.5, 0.2)));
        frame.take(&mut sim, &[body]);
        sim.ticks(8);
        let origin = place(&sim, floor);
        let (filter, ray) = (
            SpatialFilter::default().with_origin(origin),
            Ray3d::new(vec3(-3.0, 1.3, 0.4), Dir3::X),
        );
        let hit = sim.space(|space| space.cast_ray(ray, 9.0, &filter)).unwrap();
        assert!((hit.world_point - origin).distance(DVec3::new(-0.4, 1.3, 0.4)) < 1e-3);
        let ball = Shape::from(Sphere::new(0.1));
        let cast =
            sim.space(|space| space.cast_shape(&ball, ray.origin.into(), Dir3::X, 9.0, &filter));
        let contacts = sim.world().resource::<Contacts>();
        let corners = contacts
            .manifolds_of(body)
            .flat_map(|it| it.points())
            .map(|it| it.world_point - origin);
        let (corner, middle) =
            (corners.fold(DVec3::NEG_INFINITY, DVec3::max), contacts.of(body).next().unwrap());
        let spin = sim.push(body, |body| {
            body.apply_impulse_at_world_point(Vec3::X, hit.world_point);
            body.angular_velocity()
        });
        assert_near(spin, vec3(0.0, 0.2, -0.3) * 6.0, 1e-2);
        vec![cast.unwrap().world_point - origin, corner, middle.world_point - origin]
    });
}

#[test]
fn a_ship_that_thrusts_gently_docks_at_two_centimetres_a_second() {
    assert_same_everywhere(1e-3, |frame| {
        let mut sim = Sim::in_space();
        let station = sim.spawn((block(3000.0, Vec3::splat(2.0)), Collider));
        let ship = sim.spawn((
            block(1000.0, Vec3::splat(2.0)),
            Collider,
            Transform::from_xyz(-2.2, 0.0, 0.0),
        ));
        frame.take(&mut sim, &[station, ship]);
        // Each tick adds a seventh of what `f32` can tell at that speed.
        sim.insert(ship, Force(Vec3::X * 4.0));
        sim.seconds(5.0);
        sim.remove::<Force>(ship);
        let start = place(&sim, station);
        sim.seconds(5.0);
        assert!((beside(&sim, ship, station).x + 2.05).abs() < 1e-4, "{frame:?}");
        sim.seconds(10.0);
        let pushed = place(&sim, station) - start - frame.velocity.as_dvec3() * 15.0;
        assert!((pushed.x - 0.005 * 7.5).abs() < 2e-3, "{pushed} in {frame:?}");
        vec![beside(&sim, ship, station), pushed]
    });
}

#[test]
fn a_sub_app_is_a_second_world() {
    #[derive(AppLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
    struct Interior;

    let mut interior = App::new();
    interior.add_plugins((TimePlugin, TumblePlugin::default()));
    interior.insert_resource(bevy::time::TimeUpdateStrategy::FixedTimesteps(1));
    interior.insert_resource(Gravity(Vec3::NEG_Y * 1.62));
    interior.world_mut().spawn((Static, Collider, Shape::from(InfinitePlane3d::default())));
    let dropped = || (block(1.0, Vec3::ONE), Collider, Transform::from_xyz(0.0, 2.0, 0.0));
    let inside = interior.world_mut().spawn(dropped()).id();
    let mut sim = Sim::new();
    sim.insert_sub_app(Interior, core::mem::take(interior.main_mut()));
    sim.sub_app_mut(Interior).update();
    let outside = sim.spawn(dropped());
    let height =
        |sim: &Sim| sim.sub_app(Interior).world().get::<Transform>(inside).unwrap().translation.y;
    sim.seconds(1.0);
    assert_close(height(&sim), 2.0 - 0.81, 1e-4);
    sim.seconds(2.0);
    assert_close(height(&sim), 0.5, 2e-3);
    assert_close(sim.position(outside).y, 2.0 - 4.5 * G, 1e-4);
}
