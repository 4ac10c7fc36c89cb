//! Saved scenes.

use core::fmt::Debug;

use bevy::{
    ecs::entity::EntityHashMap,
    prelude::*,
    world_serialization::{WorldFilter, serde::WorldDeserializer},
};
use bevy_tumble::{Input, prelude::*};
use serde::{
    Serialize,
    de::{DeserializeOwned, DeserializeSeed},
};

use crate::{support::*, sync::rollback::spawn_playground};

pub fn sim() -> Sim {
    let mut sim = Sim::with_meshes();
    sim.register_type::<Name>();
    sim
}

pub fn save(sim: &mut Sim) -> String {
    let entities: Vec<_> = sim
        .world_mut()
        .query_filtered::<Entity, Or<(With<Transform>, With<JointState>)>>()
        .iter(sim.world())
        .collect();
    let registry = sim.world().resource::<AppTypeRegistry>().read();
    let scene = DynamicWorldBuilder::from_world(sim.world(), &registry)
        .deny_component::<GlobalTransform>()
        .deny_component::<TransformTreeChanged>()
        .with_resource_filter(
            WorldFilter::deny_all()
                .allow::<Gravity>()
                .allow::<QueuedPushes>()
                .allow::<Contacts>()
                .allow::<MaterialPairs>()
                .allow::<TumbleClock>(),
        )
        .extract_entities(entities.into_iter())
        .extract_resources()
        .build();
    scene.serialize(&registry).unwrap()
}

pub fn load(text: &str) -> (Sim, EntityHashMap<Entity>) {
    let mut sim = sim();
    let map = load_into(&mut sim, text);
    (sim, map)
}

pub fn load_into(sim: &mut Sim, text: &str) -> EntityHashMap<Entity> {
    // So that no entity keeps its id.
    (0..7).for_each(|_| _ = sim.spawn(()));
    let (registry, mut assets) = (
        sim.world().resource::<AppTypeRegistry>().clone(),
        sim.world().resource::<AssetServer>().clone(),
    );
    let reader = WorldDeserializer { type_registry: &registry.read(), load_from_path: &mut assets };
    let scene = reader.deserialize(&mut ron::Deserializer::from_str(text).unwrap()).unwrap();
    let mut map = EntityHashMap::default();
    scene.write_to_world(sim.world_mut(), &mut map).unwrap();
    map
}

pub fn named(sim: &mut Sim, name: &str) -> Entity {
    sim.world_mut()
        .query::<(Entity, &Name)>()
        .iter(sim.world())
        .find(|(_, it)| it.as_str() == name)
        .expect(name)
        .0
}

#[test]
fn a_saved_world_runs_on_to_the_same_bits_in_a_new_app() {
    let mut original = sim();
    let mut bodies = spawn_playground(&mut original);
    let arm = (
        Shape::from(Torus::new(0.2, 0.5)),
        Hollow,
        Transform::from_xyz(1.0, 0.3, 0.0).with_rotation(tilted()),
    );
    let hinge = Hinge::new(Dir3::new(Vec3::ONE).unwrap()).at(Vec3::Y).with_friction(0.1);
    bodies.push(original.spawn((lopsided(), hinge, HingeRate(40.0), children![arm])));
    original.insert(bodies[1], Steering::track(Dir3::X, bodies[8], 5.0));
    original.ticks(77);
    original.push(bodies[8], |body| body.apply_impulse_at(Vec3::X, Vec3::Z));
    let (mut loaded, map) = load(&save(&mut original));
    for tick in 0..100 {
        original.ticks(1);
        loaded.ticks(1);
        for body in [1, 6, 7, 8].map(|index| bodies[index]) {
            assert_eq!(loaded.bits(map[&body]), original.bits(body), "{body} at tick {tick}");
        }
        // What was asleep stays so.
        assert_near(loaded.position(map[&bodies[3]]), original.position(bodies[3]), 1e-3);
        assert!(tick > 0 || loaded.world().get::<Sleeping>(map[&bodies[3]]).is_some());
    }
}

const FIXTURE: &str = include_str!("../../data/format_1.scn.ron");

const VIEW_FIXTURE: &str = include_str!("../../data/format_1_view.scn.ron");

#[test]
fn the_first_format_of_the_view_components_still_loads() {
    let (sim, map) = load(VIEW_FIXTURE);
    assert_eq!(
        sim.get::<BodyGizmos>(*map.values().next().unwrap()),
        BodyGizmos::new(2.0).with_trail(1.0)
    );
}

/// The file is never edited: every later version must load it as it is.
#[test]
fn the_first_format_still_loads_and_runs() {
    let (mut sim, _) = load(FIXTURE);
    let resaved = save(&mut sim);
    let words = |text: &str| {
        let mut words: Vec<_> = text
            .split(|c: char| !c.is_alphabetic() && c != '_')
            .filter(|word| word.len() > 1)
            .map(str::to_owned)
            .collect();
        words.sort();
        words.dedup();
        words
    };
    let kept = words(&resaved);
    // The records of `Contacts` are migrated, and its fields with them.
    let (resources, entities) = FIXTURE.split_once("entities:").unwrap();
    assert!(
        resources.contains("bevy_tumble::Contacts") && resaved.contains("bevy_tumble::Contacts")
    );
    assert!(words(entities).iter().all(|word| kept.contains(word)));

    let [door, resting, thrown, broken] =
        ["door", "resting", "thrown", "broken"].map(|name| named(&mut sim, name));
    sim.seconds(1.0);
    assert_close(sim.get::<HingeAngle>(door).0, 2.0, 1e-6);
    assert!(sim.world().get::<Sleeping>(resting).is_some());
    assert_near(sim.velocity(thrown), vec3(2.0, -2.0 * G, 0.0), 1e-5);
    assert_eq!(sim.fault(broken), Some(Fault::Part(broken, Flaw::Negative(Input::Mass))));
}

#[test]
fn a_scene_typed_by_hand_may_leave_out_defaults_and_round_its_rotations() {
    let (mut sim, _) = load(include_str!("../../../assets/playground.scn.ron"));
    sim.seconds(1.0);
    assert_eq!(sim.world_mut().query::<&Fault>().iter(sim.world()).count(), 0);
    let [paddle, top] = ["paddle", "top"].map(|name| named(&mut sim, name));
    assert_near(sim.spin(paddle), Vec3::Y * 0.8, 1e-3);
    assert!((sim.rotation(top).length() - 1.0).abs() < 1e-6);
}

#[test]
fn impossible_values_in_a_scene_are_faults() {
    for (components, fault) in [
        (
            r#""bevy_tumble::InverseInertiaLocal": (inverse_moments: (1, -1, 1))"#,
            Fault::Negative(Input::Inertia),
        ),
        (
            r#""bevy_tumble::InverseInertiaLocal": (frame: (0, 0, 0, 0))"#,
            Fault::ZeroLength(Input::InertiaFrame),
        ),
        (r#""bevy_tumble::RigidBody": ()"#, Fault::NoMass),
        (
            r#""bevy_tumble::Kinematic": (), "bevy_tumble::Hinge": (axis: ((0, 0, 0)))"#,
            Fault::ZeroLength(Input::Hinge),
        ),
        (
            r#""bevy_tumble::Kinematic": (), "bevy_tumble::LinearVelocity": ((NaN, 0, 0))"#,
            Fault::NotFinite(Input::LinearVelocity),
        ),
    ] {
        let (mut sim, map) =
            load(&format!("(resources: {{}}, entities: {{1: (components: {{{components}}})}})"));
        sim.ticks(1);
        assert_eq!(sim.fault(*map.values().next().unwrap()), Some(fault));
    }
}

#[test]
fn components_go_through_serde_and_may_leave_out_defaults() {
    let mut sim = sim();
    let bodies = spawn_playground(&mut sim);
    sim.ticks(77);
    let state = (
        sim.get::<MountAnchor>(bodies[5]),
        sim.get::<Steering>(bodies[1]),
        sim.get::<Shape>(bodies[1]),
        sim.world().resource::<Contacts>().clone(),
    );
    assert_eq!(ron::from_str(&ron::to_string(&state).unwrap()), Ok(state));
    assert_eq!(
        ron::from_str("(spring: Some((hertz: 3)))"),
        Ok(Hinge::default().with_spring(Spring::new(3.0, 1.0)))
    );
}

#[track_caller]
fn assert_reads_back<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
    let json = serde_json::to_string(&value).unwrap();
    assert_eq!(serde_json::from_str::<T>(&json).expect(&json), value);
    assert_eq!(ron::from_str(&ron::to_string(&value).unwrap()), Ok(value));
}

#[test]
fn infinite_strengths_and_limits_go_through_json() {
    let ([a, b], most) = ([Entity::PLACEHOLDER; 2], f32::INFINITY);
    assert_reads_back((FixedJoint::default(), GearJoint::default(), DistanceJoint::default()));
    assert_reads_back((Motor::default(), Motor::angle(1.0, 5.0), Steering::default()));
    assert_reads_back(Hinge::default().with_limits(-most, 0.5).with_motor(default()));
    assert_reads_back(RevoluteJoint::default().with_limits(0.0, most).with_strength(3.5));
    assert_reads_back(PrismaticJoint::default().with_limits(-most, most));
    assert_reads_back(DistanceJoint::rope(a, b, most));
    assert_reads_back((
        WheelJoint::default().with_steering_speed(most),
        Differential::default(),
        Tire::default(),
    ));
    assert_reads_back(
        SphericalJoint::default().with_swing_limit(most).with_twist_limits(-most, 1.0),
    );
    assert_eq!(ron::from_str("(speed: 2, max_torque: inf)"), Ok(Motor::speed(2.0, most)));
    let error = serde_json::from_str::<Motor>(r#"{"max_torque": "lots"}"#).unwrap_err();
    assert!(error.to_string().contains("lots"), "{error}");
}

#[test]
fn the_state_of_a_running_world_goes_through_json() {
    fn each<T: Component + Clone + Serialize + DeserializeOwned + Debug>(sim: &mut Sim) -> usize {
        let values = Vec::from_iter(sim.world_mut().query::<&T>().iter(sim.world()).cloned());
        let json = serde_json::to_string(&values).unwrap();
        serde_json::from_str::<Vec<T>>(&json).expect(&json).len()
    }
    let mut counts = [0; 5];
    for fixture in [FIXTURE, crate::sync::formats::FORMAT_2] {
        let (mut sim, _) = load(fixture);
        sim.ticks(3);
        let all = [
            each::<JointState>,
            each::<MountAnchor>,
            each::<SteeringMemory>,
            each::<ComputedMass>,
            each::<Shape>,
        ];
        counts.iter_mut().zip(all).for_each(|(count, each)| *count += each(&mut sim));
        let json = serde_json::to_string(sim.world().resource::<Contacts>()).unwrap();
        assert!(serde_json::from_str::<Contacts>(&json).unwrap().iter().count() > 0);
    }
    assert!(counts.iter().all(|&count| count > 0), "{counts:?}");
}
