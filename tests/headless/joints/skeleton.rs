//! A ragdoll on the bones of a skinned glTF, left in their hierarchy.

use std::time::{Duration, Instant};

use bevy::{camera::visibility::DynamicSkinnedMeshBounds, mesh::skinning::SkinnedMesh};

use super::*;

#[test]
fn the_bones_of_a_skinned_figure_fall_as_a_ragdoll_and_stay_joined() {
    let mut sim = crate::mass::gltf::sim();
    sim.register_type::<(SkinnedMesh, DynamicSkinnedMeshBounds)>();
    sim.spawn(ground());
    let scene = WorldAssetRoot(sim.world().resource::<AssetServer>().load("figure.gltf#Scene0"));
    sim.spawn((scene, Transform::from_xyz(0.0, 1.0, 0.0).with_rotation(tilted())));
    let give_up = Instant::now() + Duration::from_secs(120);
    let bones = loop {
        assert!(Instant::now() < give_up, "the asset never arrived");
        sim.ticks(1);
        if let Some(skin) = sim.world_mut().query::<&SkinnedMesh>().iter(sim.world()).next() {
            break skin.joints.clone();
        }
    };
    // The armature is in centimetres, and each bone lies along its own Y.
    for &bone in &bones {
        let limb = (
            Shape::from(Capsule3d::new(5.0, 14.0)),
            Mass(5.0),
            Transform::from_xyz(0.0, 12.0, 0.0),
        );
        sim.insert(bone, (RigidBody, Collider, AngularDamping(1.0)));
        sim.spawn((limb, ChildOf(bone)));
        let parent = sim.get::<ChildOf>(bone).parent();
        if bones.contains(&parent) {
            sim.spawn(
                SphericalJoint::new(bone, parent)
                    .with_swing_limit(1.0)
                    .with_twist_limits(-0.4, 0.4)
                    .with_friction(0.5),
            );
        }
    }
    let offsets = Vec::from_iter(bones.iter().map(|&bone| sim.position(bone)));
    for _ in 0..640 {
        sim.ticks(1);
        for (&bone, &offset) in bones.iter().zip(&offsets).skip(1) {
            assert!(
                sim.position(bone).distance(offset) < 0.01,
                "{} for {offset}",
                sim.position(bone)
            );
            assert!(sim.get::<GlobalTransform>(bone).transform_point(Vec3::Y * 12.0).y > 0.045);
        }
    }
    assert!(bones.len() == 11 && bones.iter().all(|&bone| is_asleep(&sim, bone)));
    assert!(sim.get::<GlobalTransform>(bones[0]).translation().y < 0.4);
}
