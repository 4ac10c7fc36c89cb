//! After a tick: setting each character down on the ground, and saying what that is.

use bevy::{math::DVec3, prelude::*};

use super::{
    components::{CharacterController, Grounded},
    input::{Adjustment, Character, CharacterItem, MotionReader, for_each_character},
    upright::Weight,
    walker::Walker,
};
use crate::{
    body::{LinearVelocity, SpinStamp, late::LateEntityCommands, waking::NotAsleep},
    collision::{footing::Footing, world::PhysicsWorld},
    mass::watch::with_descendants,
    math::sort::CompactSort,
    query::sync::BodyPlacer,
};

pub(crate) fn land_characters(
    mut access: ParamSet<(
        (Query<Character, NotAsleep>, MotionReader),
        Query<((&mut Transform, &mut SpinStamp), &mut LinearVelocity, Option<&mut Grounded>)>,
    )>,
    scene: Res<PhysicsWorld>,
    mut commands: Commands,
) {
    let (characters, mut reader) = access.p0();
    reader.clear_caches();
    let moved = Vec::from_iter(characters.iter().map(|it| (reader.read(it.entity), it)));
    let mut landings = for_each_character(&moved, |(motion, character)| {
        let footing = scene.footings.0.get(&character.entity).filter(|_| !character.is_frozen);
        let landing = motion.zip(footing).and_then(|(motion, footing)| {
            let weight =
                Weight { up: footing.up, ..Weight::of(character, &motion, &scene, &reader) };
            let walker =
                Walker::new(character, character.stances.current(), motion, weight, &scene)?;
            Some((motion.parent, land(character, walker, footing, reader.dt())))
        });
        Some((character.entity, landing))
    });
    // The order of the commands becomes that of the rows in a game's queries.
    landings.compact_sort_by_key(|&(entity, _)| entity);

    let mut bodies = access.p1();
    for (entity, landing) in landings {
        let Ok((transform, velocity, old)) = bodies.get_mut(entity) else { continue };
        if let Some((parent, (adjustment, _))) = &landing {
            adjustment.apply(parent, transform, velocity);
        }
        match (old, landing.and_then(|(_, (_, grounded))| grounded)) {
            (Some(mut old), Some(grounded)) => _ = old.set_if_neq(grounded),
            (None, Some(grounded)) => commands.entity(entity).insert_late(grounded),
            (Some(_), None) => commands.entity(entity).remove_late::<Grounded>(),
            (None, None) => {}
        }
    }
}

/// Sets it down if it is not in the air, and takes it out of whatever it is then in.
fn land(
    character: &CharacterItem,
    walker: Walker,
    footing: &Footing,
    dt: f64,
) -> (Adjustment, Option<Grounded>) {
    let depth = match &footing.foothold {
        Some(foothold) if foothold.jump_speed > 0.0 => None,
        Some(_) => Some(walker.highest_step(walker.walk.length() * dt) + walker.skin()),
        None => Some(walker.usual_depth(false)),
    };
    let ground = depth.and_then(|depth| walker.support(depth).ok());
    let standing =
        ground.and_then(|ground| Some((ground, walker.hold_on(&ground, character.grounded)?)));
    let settling =
        standing.map_or(DVec3::ZERO, |(ground, _)| footing.up * walker.settling(&ground));
    let walker = walker.moved(settling);
    let way_out = walker.way_out();
    let grounded = standing.map(|(ground, _)| Grounded {
        body: ground.found.placed.body,
        part: ground.found.placed.piece.entity,
        point: ground.found.point.as_vec3(),
        normal: ground.normal.as_vec3(),
        velocity: walker.velocity_of(&ground).as_vec3(),
        piece: ground.found.placed.piece.index,
        origin: (walker.motion.origin + way_out).as_vec3(),
        offset: Some((ground.found.point - walker.motion.origin - way_out).as_vec3()),
    });
    let velocity = standing.map_or(DVec3::ZERO, |(_, held)| held);
    (Adjustment { shift: settling + way_out, rotation: None, velocity }, grounded)
}

/// Has queries see the characters, and what they carry, where they have been set down.
pub(crate) fn place_characters(
    characters: Query<Entity, (With<CharacterController>, NotAsleep)>,
    children: Query<&Children>,
    mut placer: BodyPlacer,
) {
    placer.place(with_descendants(characters, &children));
}
