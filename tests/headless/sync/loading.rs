//! Scenes as people type them, and as games load them.

use std::collections::BTreeSet;

use bevy::{ecs::entity::EntityHashMap, prelude::*, world_serialization::serde::WorldDeserializer};
use bevy_tumble::prelude::*;
use serde::de::DeserializeSeed;

use crate::{
    support::{scenery::*, *},
    sync::{
        formats,
        scenes::{self, load, named, save},
    },
};

const PLAYGROUND: &str = include_str!("../../../assets/playground.scn.ron");

fn parse(sim: &Sim, text: &str) -> Result<DynamicWorld, String> {
    let registry = sim.world().resource::<AppTypeRegistry>().read();
    let mut assets = sim.world().resource::<AssetServer>().clone();
    let mut parser = ron::Deserializer::from_str(text).map_err(|error| error.to_string())?;
    WorldDeserializer { type_registry: &registry, load_from_path: &mut assets }
        .deserialize(&mut parser)
        .map_err(|error| error.to_string())
}

fn print(sim: &Sim, scene: &DynamicWorld) -> String {
    scene.serialize(&sim.world().resource::<AppTypeRegistry>().read()).unwrap()
}

/// A scene that has the variants with named fields, which the fixtures lack.
fn variants() -> String {
    let mut sim = scenes::sim();
    let target = sim.spawn((RigidBody, Shape::from(Extrusion::new(Annulus::new(1.0, 2.0), 3.0))));
    sim.spawn((
        RigidBody,
        Shape::from(Annulus::new(1.0, 2.0)),
        Steering::track(Dir3::X, target, 1.0),
    ));
    sim.spawn((the_box(), Steering::point(Dir3::X, Dir3::Y, 1.0)));
    save(&mut sim)
}

/// A named field in a printed scene.
struct Field<'a> {
    /// What it is inside of, from the component down, and then its own name.
    path: Vec<&'a str>,
    lines: core::ops::Range<usize>,
}

fn our_fields<'a>(lines: &[&'a str]) -> Vec<Field<'a>> {
    let depth = |line: &str| line.len() - line.trim_start().len();
    let mut open: Vec<&str> = Vec::new();
    let mut fields = Vec::new();
    for (start, &line) in lines.iter().enumerate() {
        open.retain(|outer| depth(outer) < depth(line));
        let component = open.iter().position(|outer| outer.contains("tumble::"));
        if let (Some(component), Some((name, _))) = (component, line.trim().split_once(": "))
            && name.starts_with(char::is_lowercase)
        {
            let inner = lines[start + 1..].iter().take_while(|it| depth(it) > depth(line)).count();
            let end = start + 1 + if inner > 0 { inner + 1 } else { 0 };
            let path = open[component..].iter().map(|outer| outer.trim()).chain([name]).collect();
            fields.push(Field { path, lines: start..end });
        }
        open.push(line);
    }
    fields
}

#[test]
fn a_field_that_is_left_out_changes_nothing_else_or_is_named_in_an_error() {
    let (reader, mut tried, mut errors) = (scenes::sim(), BTreeSet::new(), 0);
    for text in [include_str!("../../data/format_1.scn.ron"), formats::FORMAT_2, &variants()] {
        let whole = print(&reader, &parse(&reader, text).unwrap());
        let lines = Vec::from_iter(whole.split_inclusive('\n'));
        for Field { path, lines: cut } in our_fields(&lines) {
            if !tried.insert(path.concat()) {
                continue;
            }
            let (before, after) = (lines[..cut.start].concat(), lines[cut.end..].concat());
            match parse(&reader, &format!("{before}{after}")) {
                Ok(scene) => {
                    let mut sim = scenes::sim();
                    scene.write_to_world(sim.world_mut(), &mut default()).unwrap();
                    sim.ticks(2);
                    let printed = print(&reader, &scene);
                    assert!(printed.starts_with(&before) && printed.ends_with(&after), "{path:?}");
                }
                Err(error) => {
                    assert!(
                        error.contains(&format!("`{}`", path.last().unwrap())),
                        "{path:?}: {error}"
                    );
                    errors += 1;
                }
            }
        }
    }
    assert!(tried.len() > 200 && errors > 20, "{errors} of {}", tried.len());
}

#[test]
fn a_flat_shape_needs_no_hole() {
    let (mut sim, map) = load(
        r#"(resources: {}, entities: {1: (components: {
            "bevy_tumble::RigidBody": (), "bevy_tumble::Density": (1),
            "bevy_tumble::Shape": Extrusion(profile: Rectangle((half_size: (1, 2))), half_depth: 3),
        })})"#,
    );
    sim.ticks(1);
    assert_close(sim.get::<ComputedMass>(*map.values().next().unwrap()).mass(), 48.0, 1e-6);
}

#[test]
fn a_part_is_weighed_though_its_parent_does_not_list_it() {
    let part = |parent: Entity, mass: f32| {
        format!(
            r#"(components: {{"bevy_tumble::Shape": Sphere((radius: 1)), "bevy_tumble::Mass": ({mass}),
            "bevy_ecs::hierarchy::ChildOf": ({})}})"#,
            parent.to_bits()
        )
    };
    let [body, arm, hand, leg] = [1, 2, 3, 4].map(|index| Entity::from_raw_u32(index).unwrap());
    let entities = [
        (hand, part(arm, 1.0)),
        (body, r#"(components: {"bevy_tumble::RigidBody": ()})"#.to_owned()),
        (arm, part(body, 2.0)),
        (leg, part(body, 4.0)),
    ]
    .map(|(entity, text)| format!("{}: {text}", entity.to_bits()));
    let (mut sim, map) = load(&format!("(resources: {{}}, entities: {{{}}})", entities.join(",")));
    sim.ticks(1);
    assert_close(sim.get::<ComputedMass>(map[&body]).mass(), 7.0, 1e-6);
    assert_eq!(**sim.world().get::<Children>(map[&body]).unwrap(), [map[&arm], map[&leg]]);
}

#[test]
fn an_editor_may_change_the_white_space_but_not_add_a_byte_order_mark() {
    let sim = scenes::sim();
    let read = |text: &str| parse(&sim, text).map(|scene| print(&sim, &scene));
    let clean = read(PLAYGROUND).unwrap();
    for text in [
        PLAYGROUND.replace('\n', "\r\n"),
        PLAYGROUND.replace("  ", "\t"),
        PLAYGROUND.replace('\n', "  \n\n"),
        PLAYGROUND.trim_end().to_owned(),
    ] {
        assert_eq!(read(&text).as_ref(), Ok(&clean));
    }
    assert!(read(&format!("\u{feff}{PLAYGROUND}")).is_err());
}

/// A floor with `count` crates on it, after some `ticks`.
fn crates(count: u8, z: f32, ticks: usize) -> Sim {
    let mut sim = scenes::sim();
    sim.spawn(wall(vec3(-20.0, -1.0, z - 2.0), vec3(20.0, 0.0, z + 2.0)));
    for index in 0..count {
        let place = Transform::from_xyz(2.0 * f32::from(index), 0.5, z);
        sim.spawn((block(1.0, Vec3::ONE), Collider, place, Name::new(format!("{index} at {z}"))));
    }
    sim.ticks(ticks);
    sim
}

#[test]
fn a_save_that_is_loaded_into_a_running_app_adds_its_own_contacts_and_no_others() {
    for [running_for, saved_after] in [[4, 4], [4, 100], [100, 4], [100, 100]] {
        let text = save(&mut crates(1, 10.0, saved_after));
        let mut sim = crates(5, 0.0, running_for);
        let old = named(&mut sim, "4 at 0");
        let mut started = sim.world().resource::<Messages<ContactStarted>>().get_cursor_current();
        let mut ended = sim.world().resource::<Messages<ContactEnded>>().get_cursor_current();
        let mut map = EntityHashMap::default();
        // The second time it is loaded over itself.
        for _ in 0..2 {
            parse(&sim, &text).unwrap().write_to_world(sim.world_mut(), &mut map).unwrap();
            for _ in 0..3 {
                assert_eq!(sim.world().resource::<Contacts>().iter().count(), 6);
                sim.ticks(1);
                assert_eq!(started.read(sim.world().resource()).count(), 0);
                assert_eq!(ended.read(sim.world().resource()).count(), 0);
            }
        }
        let new = named(&mut sim, "0 at 10");
        assert_eq!(
            [old, new].map(|it| sim.has::<Sleeping>(it)),
            [running_for > 4, saved_after > 4]
        );
    }
}

#[test]
fn a_list_that_is_loaded_over_a_longer_one_replaces_it() {
    let terrain =
        |side: u32| Shape::from(Heightfield::from_fn(Vec2::ONE, UVec2::splat(side), |at| at.x));
    let mut sim = scenes::sim();
    let ground = sim.spawn((Static, terrain(2)));
    let text = save(&mut sim);
    sim.insert(ground, terrain(3));
    let mut map = EntityHashMap::from_iter([(ground, ground)]);
    parse(&sim, &text).unwrap().write_to_world(sim.world_mut(), &mut map).unwrap();
    assert_eq!(sim.get::<Shape>(ground), terrain(2));
}
