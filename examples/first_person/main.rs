//! A walk round a small level: stairs, a lift, a door, and crates to pick up and to shoot.

#[path = "../common/mod.rs"]
mod common;
mod hands;
mod level;
mod player;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{prelude::*, widgets};

pub(crate) fn main() -> AppExit {
    common::app("first person")
        .add_plugins((TumblePlugin::default().with_interpolation(), common::gizmos(|_, _| {})))
        .add_plugins((level::plugin, player::plugin, hands::plugin))
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

fn panel(
    mut contexts: EguiContexts,
    player: Single<(&LinearVelocity, &Transform, Option<&Grounded>), With<CharacterController>>,
    names: Query<&Name>,
    mut gizmos: ResMut<GizmoConfigStore>,
) -> Result {
    let (context, (velocity, transform, ground)) = (contexts.ctx_mut()?, *player);
    common::panel(context, "First person", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("W, A, S and D walk, Space jumps and C crouches. Drag, or use the arrow keys, to look. E picks a crate up or drops it, and F shoots.");
        let readings = [velocity.xz().length(), transform.translation.y - player::HALF_HEIGHT];
        let [speed, height] = readings.map(|value| (value * 100.0).round() / 100.0 + 0.0);
        widgets::readouts(ui, "player", &[("Speed, m/s", &[speed]), ("Height, m", &[height])]);
        let underfoot = ground.and_then(|ground| names.get(ground.body).ok());
        ui.label(format!("Standing on {}", underfoot.map_or("nothing", Name::as_str)));

        let (shown, all) = (gizmos.config_mut::<TumbleGizmos>().1, TumbleGizmos::default());
        let mut outlines = shown.collider.is_some();
        if ui.checkbox(&mut outlines, "Outline colliders and queries").changed() {
            [shown.collider, shown.sleeping, shown.query] =
                [all.collider, all.sleeping, all.query].map(|color| color.filter(|_| outlines));
        }
    });
    let crosshair = context.content_rect().center();
    context.layer_painter(egui::LayerId::background()).circle_filled(
        crosshair,
        2.5,
        egui::Color32::WHITE,
    );
    Ok(())
}
