//! What a game does with queries, characters and surfaces.

use bevy::prelude::*;
use bevy_tumble::prelude::*;

use super::{Dice, actions::set_or_remove, narrate};
use crate::support::*;

pub fn act(sim: &mut Sim, dice: &mut Dice, cast: &[Entity]) {
    let Some(&entity) = dice.choice(cast).filter(|&&entity| sim.world().get_entity(entity).is_ok())
    else {
        return;
    };
    let (action, removes) = (dice.u8(..20), dice.u8(..4) == 0);
    narrate(format_args!("gameplay action {action} on {entity}"));
    match action {
        0 => set_or_remove(
            sim,
            entity,
            (Conveyor(dice.point()), FrictionCombine(CoefficientCombine::Multiply)),
            removes,
        ),
        1 => set_or_remove(
            sim,
            entity,
            (Bumper(dice.size()), SurfaceMaterial(dice.u32(..2))),
            removes,
        ),
        2 => set_or_remove(sim, entity, OneWay(dice.axis()), removes),
        3 => set_or_remove(sim, entity, FillHoles, removes),
        4..=6 => {
            set_or_remove(sim, entity, (dice.character(), WalkVelocity(dice.point())), removes)
        }
        7 => set_or_remove(sim, entity, Jump(dice.size()), removes),
        8 => set_or_remove(sim, entity, Crouch, removes),
        9 => set_or_remove(sim, entity, VelocityFromTransform::default(), removes),
        10 => {
            let heights = Vec::from_iter((0..dice.usize(..10)).map(|_| dice.number()));
            let mut terrain = Heightfield::new(dice.sizes().xy() * 3.0, dice.u32(..4), heights);
            terrain.set_hole(uvec2(dice.u32(..3), dice.u32(..3)), dice.bool());
            set_or_remove(sim, entity, Shape::from(terrain), false);
        }
        11 => {
            let [a, b] = [0, 1].map(SurfaceMaterial);
            let pairs = MaterialPairs::default().with_friction(a, b, dice.size());
            sim.insert_resource(pairs.with_restitution(b, b, dice.size()));
        }
        12 => {
            let ignored = IgnoreCollisions::new(dice.choice(cast).copied());
            set_or_remove(sim, entity, (ignored, DetectsSensors), removes);
        }
        13 => {
            let (friction, belt, is_ignored) = (dice.number(), dice.point(), dice.bool());
            let hook = ContactHook::new(move |contact| {
                (contact.friction, contact.surface_velocity) = (friction, belt);
                contact.is_ignored = is_ignored && contact.normal.y > 0.0;
            });
            set_or_remove(sim, entity, hook, removes);
        }
        14 => {
            let hull = ConvexHull::new((0..dice.usize(..9)).map(|_| dice.point()));
            set_or_remove(sim, entity, Shape::from(hull), false);
        }
        15 => {
            let vertices = Vec::from_iter((0..dice.usize(3..7)).map(|_| dice.point()));
            let indices = (0..dice.usize(..4)).map(|_| [(); 3].map(|()| dice.u32(..4)));
            set_or_remove(sim, entity, Shape::from(TriangleMesh::new(vertices, indices)), false);
        }
        16 => {
            let materials = [TriangleMaterial::default().with_friction(dice.size()), default()];
            let indices = (0..dice.usize(..4)).map(|_| dice.u8(..3));
            set_or_remove(sim, entity, TriangleMaterials::new(materials, indices), removes);
        }
        _ => ask(sim, dice),
    }
}

/// Whatever a query is asked, what it finds is finite.
fn ask(sim: &mut Sim, dice: &mut Dice) {
    let (ray, distance, filter) =
        (Ray3d::new(dice.point(), dice.axis()), dice.size(), SpatialFilter::default());
    let (shape, pose) = (dice.shape(), Isometry3d::new(dice.point(), dice.quat()));
    narrate(format_args!("  {ray:?} for {distance}, and {shape:?} at {pose:?}"));
    let hits = sim.space(|space| {
        [
            space.cast_ray_all(ray, distance, &filter),
            space.cast_shape_all(&shape, pose, ray.direction, distance, &filter),
            space.overlaps(&shape, pose, &filter),
            space.overlaps_point_2d(ray.origin.xy(), &filter),
            Vec::from_iter(space.nearest_point(ray.origin, distance, &filter)),
        ]
    });
    for hit in hits.concat() {
        assert!(
            hit.distance.is_finite() && hit.point.is_finite() && hit.normal.is_normalized(),
            "{hit:?}"
        );
    }
}

pub fn mend(sim: &mut Sim, entity: Entity) {
    sim.insert_resource(MaterialPairs::default());
    sim.remove::<(Conveyor, Bumper, OneWay, FillHoles, CharacterController, Jump, VelocityFromTransform)>(entity);
    sim.remove::<(ContactHook, TriangleMaterials)>(entity);
}
