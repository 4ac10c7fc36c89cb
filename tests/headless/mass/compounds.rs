//! Bodies made of parts that change.

use bevy::prelude::*;
use bevy_tumble::{Input, prelude::*};

use crate::support::{logs::warnings_about, *};

fn cube() -> Shape {
    Shape::from(Cuboid::from_length(1.0))
}

/// Two 1 kg points at ±`reach` along X.
fn dumbbell(sim: &mut Sim, reach: f32) -> (Entity, [Entity; 2]) {
    let body = sim.spawn(RigidBody);
    (
        body,
        [reach, -reach]
            .map(|x| sim.spawn((Mass(1.0), Transform::from_xyz(x, 0.0, 0.0), ChildOf(body)))),
    )
}

#[test]
fn the_same_torque_spins_wide_masses_up_more_slowly() {
    let mut sim = Sim::new();
    let [narrow, wide] = [0.5, 1.8].map(|reach| dumbbell(&mut sim, reach).0);
    sim.insert(narrow, Torque(Vec3::Y));
    sim.insert(wide, Torque(Vec3::Y));
    sim.seconds(1.0);
    assert_near(sim.mass(narrow).principal_moments(), vec3(0.0, 0.5, 0.5), 1e-6);
    assert_near(sim.mass(wide).principal_moments(), vec3(0.0, 6.48, 6.48), 1e-6);
    assert_near(sim.spin(narrow), sim.spin(wide) * 12.96, 1e-5);
}

#[test]
fn skater_speeds_up_when_arms_come_in() {
    let mut sim = Sim::new();
    let (body, hands) = dumbbell(&mut sim, 1.8);
    sim.insert(body, AngularVelocity(Vec3::Y));
    sim.ticks(10);
    let momentum = sim.momentum(body);
    for (reach, speed) in [(0.5, 12.96), (1.8, 1.0)] {
        sim.edit::<Transform>(hands[0]).translation.x = reach;
        sim.edit::<Transform>(hands[1]).translation.x = -reach;
        sim.ticks(1);
        assert_eq!(sim.momentum(body), momentum);
        assert_near(sim.spin(body), Vec3::Y * speed, 1e-6);
        let energy =
            sim.get::<InverseInertiaLocal>(body).kinetic_energy(sim.rotation(body), momentum);
        assert_close(energy, 3.24 * speed, 1e-6);
    }
}

#[test]
fn three_stacked_cubes_are_one_tall_box() {
    let up = Transform::from_xyz(0.0, 1.0, 0.0);
    let stack = Sim::new().weigh((cube(), children![(cube(), up, children![(cube(), up)])]));
    assert_near(stack.principal_moments(), vec3(2.5, 0.5, 2.5), 1e-6);
    assert_same_mass(stack, solid_box(3.0, vec3(1.0, 3.0, 1.0)).translated(Vec3::Y), 1e-6);
}

#[test]
fn a_given_mass_is_never_overwritten() {
    let mut sim = Sim::new();
    let body = sim.spawn((RigidBody, Shape::from(Sphere::new(1.0)), Mass(200.0), Density(3.0)));
    let by_hand =
        sim.spawn((RigidBody, Mass(1.0), the_box(), Transform::from_scale(Vec3::splat(2.0))));
    sim.ticks(100);
    assert_eq!((sim.get::<Mass>(body), sim.mass(body).mass()), (Mass(200.0), 200.0));
    assert_near(sim.get::<InverseInertiaLocal>(body).moments(), Vec3::splat(80.0), 1e-6);
    assert_eq!(sim.get::<InverseInertiaLocal>(by_hand), the_box());
    assert_same_mass(sim.mass(by_hand), solid_box(1.0, vec3(1.0, 2.0, 3.0)), 1e-6);
}

#[test]
fn every_kind_of_edit_shows_on_the_next_tick_at_any_frame_rate() {
    for frames_per_tick in [1, 8] {
        let mut sim = Sim::new();
        sim.set_frame_rate(64.0 * frames_per_tick as f64);
        let above = sim.spawn(Transform::IDENTITY);
        let body = sim.spawn((RigidBody, cube(), ChildOf(above)));
        let joint = sim.spawn((Transform::IDENTITY, ChildOf(body)));
        let part = sim.spawn((cube(), ChildOf(joint)));
        let other = sim.spawn((RigidBody, Mass(10.0)));
        let mut after = |edit: &dyn Fn(&mut Sim), expected: f32| {
            edit(&mut sim);
            sim.ticks(frames_per_tick);
            assert_close(sim.mass(body).mass(), expected, 1e-6);
        };
        after(&|_| {}, 2.0);
        after(&|sim| sim.edit::<Transform>(joint).scale.x = 3.0, 4.0);
        after(&|sim| *sim.edit::<Shape>(part) = Cuboid::new(1.0, 2.0, 1.0).into(), 7.0);
        after(&|sim| sim.insert(above, Density(2.0)), 14.0);
        after(&|sim| sim.insert(joint, Density(1.0)), 8.0);
        after(&|sim| sim.remove::<Density>(above), 7.0);
        after(&|sim| sim.edit::<Transform>(above).scale.y = 2.0, 14.0);
        after(&|sim| sim.remove::<ChildOf>(body), 7.0);
        after(&|sim| sim.edit::<Transform>(body).scale.z = 0.5, 3.5);
        after(&|sim| sim.insert(part, Mass(5.0)), 5.5);
        after(&|sim| sim.insert(body, TotalMass(50.0)), 50.0);
        after(&|sim| sim.remove::<TotalMass>(body), 5.5);
        after(&|sim| sim.insert(body, Hollow), 9.0);
        after(&|sim| sim.remove::<Hollow>(body), 5.5);
        after(&|sim| sim.insert(joint, the_box()), 0.5);
        after(&|sim| sim.remove::<InverseInertiaLocal>(joint), 5.5);
        after(&|sim| sim.insert(joint, ChildOf(other)), 0.5);
        after(&|sim| assert_eq!(sim.mass(other).mass(), 15.0), 0.5);
        after(&|sim| sim.insert(joint, ChildOf(body)), 5.5);
        after(&|sim| sim.remove::<ChildOf>(joint), 0.5);
        after(&|sim| sim.insert(joint, ChildOf(body)), 5.5);
        after(&|sim| sim.remove::<Transform>(joint), 0.5);
        after(&|sim| sim.insert(joint, Transform::IDENTITY), 5.5);
        after(&|sim| sim.remove::<Mass>(part), 1.5);
        after(&|sim| _ = sim.world_mut().despawn(joint), 0.5);
    }
}

#[test]
fn only_the_edited_body_is_weighed_again() {
    let mut sim = Sim::new();
    let [(edited, [hand, _]), (untouched, [secret, _])] = [(); 2].map(|()| dumbbell(&mut sim, 1.0));
    sim.insert(untouched, (AngularVelocity(Vec3::Y), ChildOf(edited)));
    sim.ticks(2);
    // Any recomputation would find this.
    sim.edit::<Mass>(secret).bypass_change_detection().0 = 100.0;
    sim.edit::<Mass>(hand).0 = 2.0;
    sim.edit::<Transform>(untouched).translation.x = 5.0;
    sim.ticks(5);
    assert_eq!((sim.mass(edited).mass(), sim.mass(untouched).mass()), (3.0, 2.0));
}

#[test]
fn a_body_that_loses_its_parts_loses_their_inertia() {
    let mut sim = Sim::new();
    let body = sim.spawn((RigidBody, cube(), Mass(1.0)));
    sim.ticks(1);
    sim.remove::<Shape>(body);
    sim.ticks(1);
    assert_eq!(sim.get::<InverseInertiaLocal>(body), InverseInertiaLocal::ZERO);
}

#[test]
fn inertia_scale_inflates_and_floors_the_moments() {
    let mut sim = Sim::new();
    let plank = || (Shape::from(Cuboid::new(1.0, 2.0, 3.0)), Mass(12.0));
    let mut moments = |scale| sim.weigh((plank(), scale)).principal_moments();
    assert_near(moments(InertiaScale::new(2.0)), vec3(26.0, 20.0, 10.0), 1e-6);
    assert_near(moments(InertiaScale::new(2.0).with_floor(0.5)), vec3(26.0, 20.0, 13.0), 1e-6);

    let spin = vec3(0.1, 6.0, 0.1);
    let body = sim.spawn((
        RigidBody,
        plank(),
        InertiaScale::default().with_floor(1.0),
        AngularVelocity(spin),
    ));
    sim.seconds(5.0);
    assert_near(sim.spin(body), spin, 1e-6);
}

#[test]
fn a_bad_part_freezes_its_body_and_is_named() {
    let mut sim = Sim::new();
    let (body, [part, _]) = dumbbell(&mut sim, 1.0);
    sim.insert(body, (AngularVelocity(Vec3::Y), Name::new("body with a bad part")));
    sim.insert(part, Mass(-1.0));
    sim.ticks(3);
    assert_eq!(sim.fault(body), Some(Fault::Part(part, Flaw::Negative(Input::Mass))));
    assert_eq!(sim.get::<Transform>(body), Transform::IDENTITY);
    let warnings = warnings_about("body with a bad part");
    assert!(warnings.len() == 1 && warnings[0].contains(&format!("part {part}")), "{warnings:?}");

    sim.insert(part, (Mass(1.0), Transform::from_translation(Vec3::NAN)));
    sim.ticks(1);
    assert_eq!(sim.fault(body), Some(Fault::Part(part, Flaw::NotFinite(Input::Transform))));
    sim.insert(part, Transform::from_xyz(1.0, 0.0, 0.0));
    sim.ticks(1);
    assert_eq!(sim.fault(body), None);
    assert_near(sim.spin(body), Vec3::Y, 1e-6);
}

#[test]
fn a_body_with_no_mass_is_a_fault_unless_it_is_static() {
    let mut sim = Sim::new();
    let [empty, weightless, ground] = [
        sim.spawn(RigidBody),
        sim.spawn((RigidBody, cube(), Density(0.0))),
        sim.spawn((RigidBody, Static)),
    ];
    sim.ticks(1);
    assert_eq!(
        [empty, weightless, ground].map(|body| sim.fault(body)),
        [Some(Fault::NoMass), Some(Fault::NoMass), None]
    );
}

#[test]
fn an_overwritten_computed_mass_is_worked_out_again() {
    let mut sim = Sim::new();
    let body = sim.spawn((RigidBody, Shape::default(), Mass(3.0)));
    sim.ticks(1);
    sim.insert(body, ComputedMass::default());
    sim.ticks(1);
    assert_eq!(sim.mass(body).mass(), 3.0);
}
