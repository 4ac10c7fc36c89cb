//! A ragdoll on the bones of a skinned glTF. They stay in their hierarchy, so the skin follows them.

mod common;

use bevy::{camera::visibility::NoFrustumCulling, mesh::skinning::SkinnedMesh, prelude::*};
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{prelude::*, widgets};
use common::{Expired, Orbit, Paint};

pub(crate) fn main() -> AppExit {
    common::app("ragdoll")
        .add_plugins((TumblePlugin::default().with_interpolation(), common::gizmos(|_, _| {})))
        .insert_resource(Controls { friction: 0.5, ..default() })
        .add_systems(
            Startup,
            (
                common::stage(
                    Orbit { yaw: 1.0, ..Orbit::new(vec3(-0.3, 0.9, 1.6), 5.5) },
                    Some(0.0),
                ),
                spawn_stairs,
            ),
        )
        .add_systems(PreUpdate, spawn_figure.run_if(not(any_with_component::<Figure>)))
        .add_systems(Update, (make_ragdoll, fit_joints))
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Resource, Default)]
struct Controls {
    /// In N·m, at each joint.
    friction: f32,
    muscle: f32,
    shows_joints: bool,
}

#[derive(Component)]
struct Figure;

fn spawn_stairs(mut commands: Commands) {
    commands.spawn((Static, Collider, Shape::from(InfinitePlane3d::default())));
    for step in 0..7_u8 {
        let height = 1.4 - 0.2 * f32::from(step);
        let place = Transform::from_xyz(0.0, height / 2.0, 0.3 * f32::from(step));
        commands.spawn((
            Static,
            Collider,
            Friction(0.3),
            Shape::from(Cuboid::new(2.4, height, 0.3)),
            place,
            Paint(common::STEEL),
        ));
    }
}

fn spawn_figure(assets: Res<AssetServer>, mut commands: Commands) {
    let pose = Transform::from_xyz(0.0, 1.45, 0.0).with_rotation(Quat::from_euler(
        EulerRot::YXZ,
        0.3,
        0.25,
        0.0,
    ));
    commands.spawn((Figure, WorldAssetRoot(assets.load("figure.gltf#Scene0")), pose));
}

/// The length and the radius of a bone in the rig's centimetres, and its mass in kg.
fn measure(bone: &str) -> (f32, f32, f32) {
    match bone {
        "hips" => (24.0, 11.0, 13.0),
        "chest" => (34.0, 12.0, 20.0),
        "head" => (25.0, 9.5, 5.0),
        "upper_arm" => (29.0, 5.0, 2.2),
        "forearm" => (36.0, 4.0, 1.7),
        "thigh" => (43.0, 7.5, 8.0),
        _ => (47.0, 5.5, 4.5),
    }
}

/// Each bone becomes a body, and is joined to its parent at its own origin.
fn make_ragdoll(
    skins: Query<(Entity, &SkinnedMesh), Added<SkinnedMesh>>,
    bones: Query<(&Name, &ChildOf)>,
    mut commands: Commands,
) -> Result {
    for (mesh, skin) in &skins {
        commands.entity(mesh).insert(NoFrustumCulling);
        for &bone in &skin.joints {
            let (name, child_of) = bones.get(bone)?;
            let kind = name.split('.').next().unwrap_or_default();
            let ((length, radius, mass), parent) = (measure(kind), child_of.parent());
            let limb = (
                Shape::from(Capsule3d::new(radius, length - 2.0 * radius)),
                Mass(mass),
                Transform::from_xyz(0.0, length / 2.0, 0.0),
            );
            commands
                .entity(bone)
                .insert((RigidBody, Collider, LinearVelocity(Vec3::Z * 1.5)))
                .with_child(limb);
            let socket = |swing| {
                SphericalJoint::new(bone, parent)
                    .with_swing_limit(swing)
                    .with_twist_limits(-0.5, 0.5)
            };
            let mut joint = match kind {
                "hips" => continue,
                "forearm" | "shin" => {
                    commands.spawn(RevoluteJoint::new(bone, parent, Dir3::X).with_limits(-2.3, 0.0))
                }
                "upper_arm" => commands.spawn(socket(1.5)),
                "thigh" => commands.spawn(socket(1.1)),
                _ => commands.spawn(socket(0.5)),
            };
            // So that it is despawned with the figure.
            joint.insert(ChildOf(mesh));
        }
    }
    Ok(())
}

/// Writing the values that a joint already has wakes nothing.
fn fit_joints(
    controls: Res<Controls>,
    mut sockets: Query<&mut SphericalJoint>,
    mut hinges: Query<&mut RevoluteJoint>,
) {
    let motor = Some(Motor::angle(0.0, controls.muscle));
    sockets
        .iter_mut()
        .for_each(|mut joint| (joint.friction, joint.motor) = (controls.friction, motor));
    hinges
        .iter_mut()
        .for_each(|mut joint| (joint.friction, joint.motor) = (controls.friction, motor));
}

fn panel(
    mut contexts: EguiContexts,
    mut controls: ResMut<Controls>,
    figure: Single<Entity, With<Figure>>,
    bones: Query<(Entity, &Name, Has<Sleeping>), With<RigidBody>>,
    mut gizmos: ResMut<GizmoConfigStore>,
    mut forces: Forces,
    mut commands: Commands,
) -> Result {
    let mut is_tossed = false;
    common::panel(contexts.ctx_mut()?, "Ragdoll", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("Eleven bones of a skinned glTF. Its muscles pull it toward the pose that it was drawn in.");
        ui.add(widgets::slider(&mut controls.friction, 0.0..=10.0).text("friction, N·m"));
        ui.add(widgets::slider(&mut controls.muscle, 0.0..=150.0).text("muscles, N·m"));
        ui.checkbox(&mut controls.shows_joints, "Show the joints");
        is_tossed = ui.button("Toss it").clicked();
        if ui.button("Start again").clicked() {
            commands.entity(*figure).insert(Expired);
        }
        ui.label(if bones.iter().any(|(.., is_asleep)| is_asleep) { "Asleep" } else { "Awake" });
    });
    let (config, shown) = gizmos.config_mut::<TumbleGizmos>();
    (config.depth_bias, shown.joint) =
        (-1.0, TumbleGizmos::default().joint.filter(|_| controls.shows_joints));
    if let Some((chest, ..)) =
        bones.iter().find(|(_, name, _)| is_tossed && name.as_str() == "chest")
    {
        forces.get_mut(chest)?.apply_impulse(vec3(0.0, 420.0, -110.0));
    }
    Ok(())
}
