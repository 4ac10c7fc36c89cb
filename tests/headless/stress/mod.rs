//! Random sequences of everything that a game can do, with the worst values.
//!
//! `STRESS_SEQUENCES=100000 cargo test stress` is the long run, and `STRESS_SEED` replays one failure.

mod actions;
mod fluids;
mod gameplay;
mod habits;
mod joints;
mod limits;
mod values;

use std::{
    env,
    panic::{AssertUnwindSafe, catch_unwind},
};

use bevy::prelude::*;
use bevy_tumble::prelude::*;
use values::Dice;

use crate::support::*;

/// A rare sequence, in which a collider sweeps through more space than `f32` can hold.
const ENDLESS_BOUNDS: u64 = 58_967;

/// Another, in which a character is stood upright for a tick that then overflows.
const FROZEN_CHARACTER: u64 = 19_931;

/// Another, which leaves an interpolated body at rest.
const EASED_AT_REST: u64 = 35_968;

/// Each leaves archetypes behind, which slow every query.
const SEQUENCES_IN_AN_APP: u64 = 25;

/// The seeds to play.
fn seeds() -> core::ops::Range<u64> {
    let number = |name| env::var(name).ok().map(|value| value.parse::<u64>().expect(name));
    let first = number("STRESS_SEED");
    first.unwrap_or(0)
        ..first.unwrap_or(0)
            + number("STRESS_SEQUENCES").unwrap_or(if first.is_some() { 1 } else { 1000 })
}

/// Those, and some `rare` ones unless a seed is being replayed.
fn seeds_and(rare: &[u64]) -> impl Iterator<Item = u64> {
    let rare = if env::var_os("STRESS_SEED").is_none() { rare } else { &[] };
    seeds().chain(rare.iter().copied())
}

/// Tells the story of a seed that is being replayed.
fn narrate(event: core::fmt::Arguments) {
    if env::var_os("STRESS_SEED").is_some() && env::var_os("STRESS_SEQUENCES").is_none() {
        println!("{event}");
    }
}

/// Every float in the components that the plugin writes.
fn outputs(world: &World, entity: Entity) -> [Vec<f32>; 9] {
    fn of<T: Component>(
        world: &World,
        entity: Entity,
        floats: impl Fn(&T) -> Vec<f32>,
    ) -> Vec<f32> {
        world.get::<T>(entity).map(floats).unwrap_or_default()
    }
    [
        of(world, entity, |it: &Transform| it.translation.to_array().into()),
        of(world, entity, |it: &Transform| it.rotation.to_array().into()),
        of(world, entity, |it: &AngularMomentum| it.to_array().into()),
        of(world, entity, |it: &AngularVelocity| it.to_array().into()),
        of(world, entity, |it: &LinearVelocity| it.to_array().into()),
        of(world, entity, |it: &InverseInertiaWorld| it.to_cols_array().into()),
        of(world, entity, |it: &ComputedMass| {
            [&[it.mass()][..], it.center().as_ref(), it.tensor().as_ref()].concat()
        }),
        of(world, entity, |it: &HingeAngle| vec![it.0]),
        of(world, entity, |it: &HingeRate| vec![it.0]),
    ]
}

/// Whether the pose of `entity` is interpolated, and so still catching up with its last tick.
fn is_eased(sim: &Sim, entity: Entity) -> bool {
    sim.world().get::<bevy_transform_interpolation::RotationEasingState>(entity).is_some()
}

/// A tick, after which nothing is non-finite that was not so before, and nothing frozen has moved.
fn checked_tick(sim: &mut Sim, cast: &[Entity]) {
    let before: Vec<_> =
        cast.iter().map(|&entity| (outputs(sim.world(), entity), is_eased(sim, entity))).collect();
    sim.ticks(1);
    narrate(format_args!("tick"));
    for (&entity, (before, was_eased)) in cast.iter().zip(before) {
        let (after, fault) = (outputs(sim.world(), entity), sim.fault(entity));
        for (index, (old, new)) in before.iter().zip(&after).enumerate() {
            let same = old.iter().zip(new).all(|(old, new)| old.to_bits() == new.to_bits());
            assert!(
                new.iter().all(|it| it.is_finite()) || same && !old.is_empty(),
                "wrote {new:?} to output {index}"
            );
            assert!(
                fault.is_none() || same || index > 1 || was_eased,
                "moved a body with the fault {fault:?} from {old:?} to {new:?}"
            );
        }
        let is_stepped = sim.world().get::<InverseInertiaLocal>(entity).is_some()
            && sim.world().get::<Static>(entity).is_none()
            && !habits::is_dormant(sim, entity);
        let is_spoiled = !after[1].iter().chain(&after[3]).all(|it| it.is_finite());
        assert!(
            !is_stepped || !is_spoiled || fault.is_some() || actions::may_be_waiting(sim, entity),
            "refused {entity} in silence: {after:?}"
        );
    }
}

/// An action of another kind than those on bodies.
type Action = fn(&mut Sim, &mut Dice, &mut Vec<Entity>);

const GAMEPLAY: Action = |sim, dice, cast| gameplay::act(sim, dice, cast);

/// `more` actions follow those on bodies, on each tick.
fn play(sim: &mut Sim, seed: u64, more: &[Action]) {
    let (mut dice, mut cast) = (Dice::new(seed), Vec::new());
    let start = RotationState { rotation: tilted(), momentum: vec3(1.0, 2.0, 3.0) };
    let bystander = sim.spawn((
        the_box(),
        Transform::from_rotation(start.rotation),
        AngularMomentum(start.momentum),
    ));
    let mut expected = start;
    for _ in 0..12 {
        (0..dice.usize(1..8)).for_each(|_| actions::act(sim, &mut dice, &mut cast));
        more.iter().for_each(|act| act(sim, &mut dice, &mut cast));
        let clock = sim.world().resource::<Time<Fixed>>().elapsed();
        if sim.world().resource::<Time<Virtual>>().is_paused() {
            sim.ticks(1);
        } else {
            checked_tick(sim, &cast);
        }
        let time = sim.world().resource::<Time<Fixed>>();
        if time.elapsed() != clock {
            expected = step_rotation(expected, &the_box(), default(), time.delta_secs()).unwrap();
        }
        assert_eq!(sim.rotation(bystander), expected.rotation, "the bystander was disturbed");
    }

    actions::calm(sim);
    cast.retain(|&entity| sim.world().get_entity(entity).is_ok());
    cast.iter().for_each(|&entity| gameplay::mend(sim, entity));
    cast.iter().for_each(|&entity| fluids::mend(sim, entity));
    cast.iter().for_each(|&entity| habits::mend(sim, entity));
    cast.iter().enumerate().for_each(|(place, &entity)| actions::mend(sim, entity, place));
    sim.ticks(2);
    for entity in cast {
        assert_eq!(sim.fault(entity), None, "a mended body stayed frozen");
        let before = sim.rotation(entity);
        sim.insert(entity, AngularVelocity(Vec3::X));
        sim.ticks(if is_eased(sim, entity) { 2 } else { 1 });
        assert_ne!(sim.rotation(entity), before, "a mended body did not resume");
        sim.world_mut().despawn(entity);
    }
    sim.world_mut().despawn(bystander);
}

#[test]
fn no_sequence_of_edits_panics_spreads_or_sticks() {
    play_all(Sim::with_meshes, seeds_and(&[ENDLESS_BOUNDS]), |sim, seed| play(sim, seed, &[]));
}

#[test]
fn nor_does_one_with_characters_queries_and_surfaces() {
    play_all(Sim::with_meshes, seeds(), |sim, seed| play(sim, seed, &[GAMEPLAY; 2]));
}

#[test]
fn nor_does_one_that_disables_clones_observes_pauses_and_shifts() {
    let more = [GAMEPLAY, habits::act, habits::act];
    let seeds = seeds_and(&[FROZEN_CHARACTER, EASED_AT_REST]);
    play_all(habits::sim, seeds, |sim, seed| play(sim, seed, &more));
}

#[test]
fn nor_does_one_in_air_and_water() {
    play_all(Sim::with_meshes, seeds(), |sim, seed| play(sim, seed, &[fluids::act, fluids::act]));
}

fn play_all(new_sim: fn() -> Sim, seeds: impl Iterator<Item = u64>, play: impl Fn(&mut Sim, u64)) {
    let mut sim = new_sim();
    let failures = seeds.filter(|&seed| {
        // A new app for each would take most of the time, and one for all would hide which seed failed.
        let failed = catch_unwind(AssertUnwindSafe(|| play(&mut sim, seed))).is_err();
        if failed || seed % SEQUENCES_IN_AN_APP == SEQUENCES_IN_AN_APP - 1 {
            sim = new_sim();
        }
        failed
    });
    assert_eq!(failures.take(8).collect::<Vec<_>>(), [0; 0], "these seeds failed");
}

#[test]
fn no_mesh_panics_or_weighs_less_than_nothing() {
    let mut sim = Sim::with_meshes();
    sim.spawn((Collider, Shape::from(InfinitePlane3d::default())));
    for seed in seeds() {
        let mut dice = Dice::new(seed);
        let mesh = sim.mesh(dice.mesh());
        let cast = [
            sim.spawn((RigidBody, ShapeFromMesh, Collider, mesh.clone())),
            sim.spawn((Static, ShapeFromMesh, Collider, mesh)),
        ];
        match dice.u8(..6) {
            0 => sim.insert(cast[0], MeshFit::Cuboid),
            1 => sim.insert(cast[0], MeshFit::Capsule),
            2 => sim.insert(cast[0], Hollow),
            _ => {}
        }
        (0..2).for_each(|_| checked_tick(&mut sim, &cast));
        let mass = sim.mass(cast[0]);
        let is_sound = mass.mass() > 0.0
            && mass.principal_moments().min_element()
                >= -1e-6 * mass.principal_moments().max_element();
        assert!(is_sound || sim.fault(cast[0]).is_some(), "seed {seed} gave {mass:?}");
        cast.into_iter().for_each(|entity| _ = sim.world_mut().despawn(entity));
    }
}
