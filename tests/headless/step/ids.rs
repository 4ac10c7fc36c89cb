//! No bit depends on the ids of entities.

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use bevy_tumble::prelude::*;

use crate::{
    support::{random::Random, *},
    sync::{
        rollback::{restore, snapshot},
        scenes::{self, load, save},
    },
};

/// Leaves Bevy with ids to hand out again, in a jumble.
fn jumble_ids(sim: &mut Sim, random: &mut Random) {
    let mut others = Vec::from_iter((0..random.usize(130..400)).map(|_| sim.spawn(())));
    random.shuffle(&mut others);
    others.into_iter().for_each(|entity| _ = sim.world_mut().despawn(entity));
}

fn crate_at(random: &mut Random, height: f32) -> impl Bundle {
    let pose = Transform::from_translation(random.vector(0.6) + Vec3::Y * height);
    (block(1.0, Vec3::ONE), Collider, pose.with_rotation(random.rotation()))
}

/// Crates, compounds with thrusters and a chain, falling in a heap on a floor of tiles.
fn spawn_heap(sim: &mut Sim, random: &mut Random) -> Vec<Entity> {
    let floor = sim.spawn((Static, Collider, Transform::from_xyz(0.0, -0.5, 0.0)));
    for corner in [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]] {
        let place = Transform::from_xyz(corner[0] * 10.0, 0.0, corner[1] * 10.0);
        sim.spawn((Shape::from(Cuboid::new(20.0, 1.0, 20.0)), place, ChildOf(floor)));
    }
    let bodies = Vec::from_iter(
        (1..=12_u8).map(|level| sim.spawn(crate_at(random, 1.8 * f32::from(level)))),
    );
    for &body in &bodies[..3] {
        for _ in 0..3 {
            let place = Transform::from_translation(random.vector(0.5));
            let thrust = LocalForce(random.vector(0.3));
            sim.spawn((Shape::from(Sphere::new(0.3)), place, thrust, ChildOf(body)));
        }
    }
    for pair in bodies[4..9].windows(2) {
        sim.spawn(SphericalJoint::new(pair[0], pair[1]).at(Vec3::Y * 0.7));
    }
    bodies
}

fn bits(sim: &Sim, bodies: impl IntoIterator<Item = Entity>) -> Vec<Vec<u32>> {
    bodies.into_iter().map(|body| sim.bits(body)).collect()
}

#[test]
fn unrelated_entities_change_no_bit() {
    for seed in 0..3 {
        let [plain, jumbled] = [false, true].map(|is_jumbled| {
            let (mut sim, mut random) = (Sim::new(), Random::new(seed));
            if is_jumbled {
                jumble_ids(&mut sim, &mut Random::new(seed));
            }
            let mut bodies = spawn_heap(&mut sim, &mut random);
            sim.seconds(1.5);
            sim.world_mut().despawn(bodies.remove(3));
            bodies.extend((0..20).map(|_| sim.spawn(crate_at(&mut Random::new(0), 6.0))));
            sim.seconds(0.7);
            bits(&sim, bodies)
        });
        assert!(plain == jumbled, "seed {seed}");
    }
}

#[test]
fn bodies_that_touch_keep_their_bits_across_a_scene() {
    for seed in 0..3 {
        let (mut original, mut random) = (scenes::sim(), Random::new(seed));
        jumble_ids(&mut original, &mut random);
        let mut bodies = spawn_heap(&mut original, &mut random);
        original.seconds(1.8);
        let (mut loaded, mut map) = load(&save(&mut original));
        let [late, also_late] =
            [&mut original, &mut loaded].map(|sim| sim.spawn(crate_at(&mut Random::new(9), 4.0)));
        bodies.push(late);
        map.insert(late, also_late);
        original.seconds(1.0);
        loaded.seconds(1.0);
        let expected = bits(&original, bodies.iter().copied());
        assert!(bits(&loaded, bodies.iter().map(|body| map[body])) == expected, "seed {seed}");
    }
}

#[test]
fn a_rollback_may_span_spawns_and_despawns() {
    let (mut sim, mut random) = (Sim::new(), Random::new(4));
    let mut bodies = spawn_heap(&mut sim, &mut random);
    sim.seconds(2.0);
    let play = |sim: &mut Sim, bodies: &[Entity]| {
        sim.ticks(5);
        let late = sim.spawn(crate_at(&mut Random::new(9), 3.0));
        sim.ticks(5);
        sim.world_mut().despawn(bodies[3]);
        sim.ticks(30);
        let end = bits(sim, bodies.iter().copied().filter(|&it| it != bodies[3]).chain([late]));
        sim.world_mut().despawn(late);
        end
    };
    let mut saved = snapshot(sim.world_mut());
    let first = play(&mut sim, &bodies);

    let (gone, reborn) = (bodies[3], sim.spawn((block(1.0, Vec3::ONE), Collider)));
    saved.iter_mut().filter(|it| it.0 == gone).for_each(|it| it.0 = reborn);
    restore(sim.world_mut(), &saved);
    let mut contacts = sim.world_mut().resource_mut::<Contacts>();
    Component::map_entities(&mut *contacts, &mut EntityHashMap::from_iter([(gone, reborn)]));
    bodies[3] = reborn;
    assert!(play(&mut sim, &bodies) == first);
}

#[test]
fn a_contact_outlasts_the_loss_of_another_part() {
    let mut sim = Sim::new();
    let floor = sim.spawn((Static, Collider, Transform::default()));
    let tiles = [0.0, 3.0, 6.0]
        .map(|x| sim.spawn((Shape::default(), Transform::from_xyz(x, 0.0, 0.0), ChildOf(floor))));
    let place = Transform::from_xyz(6.0, 1.0, 0.0);
    let body = sim.spawn((block(1.0, Vec3::ONE), Collider, SleepingDisabled, place));
    sim.ticks(20);
    sim.world_mut().despawn(tiles[0]);
    sim.ticks(1);
    assert_eq!(sim.world().resource::<Contacts>().between(body, tiles[2]).count(), 1);
    assert!(sim.world().resource::<Messages<ContactStarted>>().is_empty());
    assert!(sim.world().resource::<Messages<ContactEnded>>().is_empty());
}
