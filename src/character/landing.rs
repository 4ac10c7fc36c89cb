//! After a tick: setting each character down on the ground, and saying what that is.

use bevy::prelude::*;

use super::{
    components::{CharacterController, Grounded},
    input::{Adjustment, Character, CharacterItem, Motion, MotionReader},
    upright::Weight,
    walker::Walker,
};
use crate::{
    body::{LinearVelocity, late::LateEntityCommands, waking::NotAsleep},
    collision::{footing::Footing, world::CollisionWorld},
    mass::watch::with_descendants,
    math::sort::CompactSort,
    query::{scene::QueryScene, sync::BodyPlacer},
};

pub(super) fn land_characters(
    mut access: ParamSet<(
        (Query<Character, NotAsleep>, MotionReader),
        Query<(&mut Transform, &mut LinearVelocity, Option<&mut Grounded>)>,
    )>,
    scene: Res<QueryScene>,
    world: Res<CollisionWorld>,
    mut commands: Commands,
) {
    let (characters, mut reader) = access.p0();
    reader.clear_caches();
    let mut landings = Vec::from_iter(characters.iter().map(|character| {
        let footing = world.footings.0.get(&character.entity).filter(|_| !character.is_frozen);
        let moved = reader.read(character.entity).zip(footing);
        let landing = moved.and_then(|(motion, footing)| {
            Some((motion.parent, land(&character, motion, footing, &scene, reader.dt())?))
        });
        (character.entity, landing)
    }));
    // The order of the commands becomes that of the rows in a game's queries.
    landings.compact_sort_by_key(|&(entity, _)| entity);

    let mut bodies = access.p1();
    for (entity, landing) in landings {
        let Ok((transform, velocity, old)) = bodies.get_mut(entity) else { continue };
        let Some((parent, (adjustment, grounded))) = landing else {
            if old.is_some() {
                commands.entity(entity).remove_late::<Grounded>();
            }
            continue;
        };
        adjustment.apply(&parent, transform, velocity);
        match old {
            Some(mut old) => _ = old.set_if_neq(grounded),
            None => commands.entity(entity).insert_late(grounded),
        }
    }
}

/// `None` if it is in the air.
fn land(
    character: &CharacterItem,
    motion: Motion,
    footing: &Footing,
    scene: &QueryScene,
    dt: f64,
) -> Option<(Adjustment, Grounded)> {
    let up = footing.up;
    let walker = Walker::new(
        character,
        &character.colliders.0,
        motion,
        Weight { up, ..Weight::of(character, &motion, scene) },
        scene,
    )?;
    let depth = match &footing.foothold {
        Some(foothold) if foothold.jump_speed > 0.0 => return None,
        Some(_) => {
            walker.step_height.max(walker.steepest_rise(walker.walk.length() * dt)) + walker.skin()
        }
        None => walker.usual_depth(false),
    };
    let ground = walker.support(walker.feel_below(depth)?)?;
    let adjustment = Adjustment {
        velocity: walker.hold_on(&ground, character.grounded)?,
        shift: up * walker.settling(&ground),
        rotation: None,
    };
    let placed = ground.found.placed;
    let grounded = Grounded {
        body: placed.body,
        part: placed.piece.entity,
        point: ground.found.point.as_vec3(),
        normal: ground.normal.as_vec3(),
        velocity: walker.velocity_of(&ground).as_vec3(),
        piece: placed.piece.index,
        origin: (motion.origin + adjustment.shift).as_vec3(),
    };
    Some((adjustment, grounded))
}

/// Has queries see the characters, and what they carry, where they have been set down.
pub(super) fn place_characters(
    characters: Query<Entity, (With<CharacterController>, NotAsleep)>,
    children: Query<&Children>,
    mut placer: BodyPlacer,
) {
    placer.place(with_descendants(characters, &children));
}
