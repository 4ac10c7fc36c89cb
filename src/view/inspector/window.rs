//! The inspector's window.

use bevy::{camera::RenderTarget, diagnostic::DiagnosticsStore, prelude::*};
use bevy_egui::{
    EguiContext, EguiGlobalSettings, EguiPlugin, EguiPreUpdateSet, EguiPrimaryContextPass,
    PrimaryEguiContext,
    egui::{self, Align2, Color32, Ui},
};

use super::{editor::edit_inputs, picking::pick_by_click};
use crate::{
    body::labels::EntityLabel,
    diagnostics::STAGE_PATHS,
    mass::{schedule::update_masses, tree::IsBody},
    prelude::*,
    step::clock::LastTick,
    view::widgets::{AXIS_COLORS, History, readouts},
};

/// Adds a window that lists every body. Pick one there or by clicking on it, to read its state and
/// any [`Fault`], plot it, and edit its inputs, its parts and its joints as it moves. It also shows how long each
/// stage of a tick takes.
///
/// It adds `EguiPlugin` if that is missing, so add your own first if you have one.
///
/// ```no_run
/// # use bevy::{diagnostic::DiagnosticsStore, prelude::*};
/// # use bevy_tumble::prelude::*;
/// App::new().add_plugins((DefaultPlugins, TumblePlugin::default(), TumbleInspectorPlugin));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct TumbleInspectorPlugin;

#[derive(Resource, Default)]
struct Plots {
    body: Option<Entity>,
    /// The time that has passed for the bodies.
    seconds: f64,
    momentum: History<3>,
    velocity: History<3>,
    energy: History<1>,
}

impl Plugin for TumbleInspectorPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<EguiPlugin>() {
            app.add_plugins(EguiPlugin::default());
        }
        app.init_resource::<Inspected>()
            .init_resource::<Plots>()
            .add_systems(PreUpdate, replace_lost_context.before(EguiPreUpdateSet::InitContexts))
            .add_systems(FixedLast, (count_time, record).chain())
            .add_systems(PostUpdate, (update_masses, record).chain().run_if(has_no_ticks))
            .add_systems(EguiPrimaryContextPass, (show, pick_by_click).chain());
    }
}

/// Egui draws through the first camera, and does not look for another when that one is despawned.
fn replace_lost_context(
    contexts: Query<(), With<PrimaryEguiContext>>,
    cameras: Query<(Entity, &Camera, &RenderTarget), Without<EguiContext>>,
    settings: Res<EguiGlobalSettings>,
    mut has_had_one: Local<bool>,
    mut commands: Commands,
) {
    *has_had_one |= !contexts.is_empty();
    if !(*has_had_one && contexts.is_empty() && settings.auto_create_primary_context) {
        return;
    }
    let on_screen = cameras.iter().filter(|(_, camera, target)| {
        camera.is_active && matches!(target, RenderTarget::Window(_))
    });
    if let Some((topmost, ..)) = on_screen.max_by_key(|(_, camera, _)| camera.order) {
        commands.entity(topmost).try_insert(PrimaryEguiContext);
    }
}

/// While Bevy's own time is paused, no tick brings the readouts up to date with an edit.
fn has_no_ticks(time: Option<Res<Time<Virtual>>>) -> bool {
    time.is_some_and(|time| time.effective_speed() == 0.0)
}

fn count_time(mut plots: ResMut<Plots>, time: Res<Time>, tick: Res<LastTick>) {
    plots.seconds += time.delta_secs_f64() * tick.speed;
}

fn record(
    inspected: Res<Inspected>,
    momenta: Query<&AngularMomentum>,
    mut forces: Forces,
    mut plots: ResMut<Plots>,
) {
    if plots.body != inspected.0 {
        *plots = Plots { body: inspected.0, ..default() };
    }
    if let Some((body, momentum)) =
        inspected.0.and_then(|body| forces.get_mut(body).ok().zip(momenta.get(body).ok()))
    {
        let now = plots.seconds;
        plots.momentum.record(now, momentum.to_array());
        plots.velocity.record(now, body.angular_velocity().to_array());
        plots.energy.record(now, [body.kinetic_energy()]);
    }
}

fn show(
    world: &mut World,
    contexts: &mut QueryState<&mut EguiContext, With<PrimaryEguiContext>>,
    bodies: &mut QueryState<Entity, IsBody>,
    mut last_screen: Local<Option<egui::Rect>>,
) {
    let Ok(context) = contexts.single_mut(world).map(|mut context| context.get_mut().clone())
    else {
        return;
    };
    placed_window(&context, &mut last_screen).show(&context, |ui| {
        ui.visuals_mut().widgets.noninteractive.fg_stroke.color = Color32::from_gray(195);
        ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
        stage_times(ui, world);
        let mut all: Vec<_> = bodies.iter(world).collect();
        all.sort_unstable_by_key(|&entity| {
            (world.get::<Static>(entity).is_some(), entity.index_u32())
        });
        list(ui, world, &all);
        ui.separator();
        let Some(body) = world.resource::<Inspected>().filter(|body| all.contains(body)) else {
            ui.label("Pick a body above, or click on one.");
            return;
        };
        ui.strong(EntityLabel(body, world.get(body)).to_string());
        state(ui, world, body);
        egui::CollapsingHeader::new("Inputs")
            .default_open(true)
            .show(ui, |ui| edit_inputs(ui, world, body));
        egui::CollapsingHeader::new("Plots")
            .default_open(true)
            .show(ui, |ui| plots(ui, world.resource()));
    });
}

/// It opens at the top right. While it is in the right half, it keeps its distance from that edge as the screen changes
/// width, which a scale factor or a window manager may make it do just after the start.
fn placed_window(
    context: &egui::Context,
    last_screen: &mut Option<egui::Rect>,
) -> egui::Window<'static> {
    const WIDTH: f32 = 330.0;
    let (id, screen) = (egui::Id::new("bevy_tumble inspector"), context.content_rect());
    let window = egui::Window::new("Bodies")
        .id(id)
        .pivot(Align2::RIGHT_TOP)
        .default_pos(screen.right_top() + egui::vec2(-10.0, 10.0))
        .default_size([WIDTH, screen.height() - 70.0])
        // On a phone it would cover the game.
        .default_open(screen.width() > 2.0 * WIDTH + 100.0)
        .vscroll(true);
    if let Some(old_screen) =
        last_screen.replace(screen).filter(|old| old.right() != screen.right())
        && let Some(place) = context.memory(|memory| memory.area_rect(id))
        && place.center().x > old_screen.center().x
    {
        let shift = egui::vec2(screen.right() - old_screen.right(), 0.0);
        // Egui ignores `current_pos` for a window that is dragged by its title.
        return window.fixed_pos(place.right_top() + shift);
    }
    window
}

/// The time of a tick, which opens into the time of each stage.
fn stage_times(ui: &mut Ui, world: &World) {
    let Some(store) = world.get_resource::<DiagnosticsStore>() else { return };
    let times: Vec<_> = STAGE_PATHS
        .iter()
        .filter_map(|path| {
            Some((path.components().last()?.replace('_', " "), store.get(path)?.average()?))
        })
        .collect();
    let total: f64 = times.iter().map(|(_, time)| time).sum();
    egui::CollapsingHeader::new(format!("A tick takes {total:.2} ms")).id_salt("stages").show(
        ui,
        |ui| {
            egui::Grid::new("stage times").striped(true).show(ui, |ui| {
                for (stage, time) in times {
                    ui.label(stage);
                    ui.monospace(format!("{time:7.3} ms"));
                    ui.end_row();
                }
            });
        },
    );
}

fn list(ui: &mut Ui, world: &mut World, bodies: &[Entity]) {
    let height =
        if world.resource::<Inspected>().is_some() { 84.0 } else { ui.available_height() - 40.0 };
    let rows = egui::ScrollArea::vertical()
        .id_salt("bodies")
        .max_height(height)
        .auto_shrink([false, true]);
    rows.show_rows(ui, ui.spacing().interact_size.y, bodies.len(), |ui, visible| {
        for &body in &bodies[visible] {
            let mut text = egui::RichText::new(EntityLabel(body, world.get(body)).to_string());
            if world.get::<Fault>(body).is_some() {
                text = text.color(ui.visuals().error_fg_color);
            }
            if ui.selectable_label(world.resource::<Inspected>().0 == Some(body), text).clicked() {
                world.resource_mut::<Inspected>().0 = Some(body);
            }
        }
    });
}

fn state(ui: &mut Ui, world: &World, body: Entity) {
    if let Some(fault) = world.get::<Fault>(body) {
        ui.colored_label(ui.visuals().error_fg_color, format!("Frozen: {fault}"));
    }
    let (mass, plots) = (world.get::<ComputedMass>(body), world.resource::<Plots>());
    let scalar = |value: Option<f32>| value.map(|value| vec![value]);
    let vector = |value: Option<Vec3>| value.map(|value| value.to_array().to_vec());
    let rows = [
        ("Mass, kg", scalar(mass.map(|it| it.mass()))),
        ("Centre, m", vector(mass.map(|it| it.center()))),
        ("Moments, kg·m²", vector(world.get(body).map(InverseInertiaLocal::moments))),
        ("L, kg·m²/s", vector(world.get::<AngularMomentum>(body).map(|it| it.0))),
        ("ω, rad/s", vector(plots.velocity.latest().map(Vec3::from))),
        ("Energy, J", scalar(plots.energy.latest().map(|[energy]| energy))),
    ];
    let rows: Vec<_> =
        rows.iter().filter_map(|(label, values)| Some((*label, values.as_deref()?))).collect();
    readouts(ui, "inspected", &rows);
}

fn plots(ui: &mut Ui, plots: &Plots) {
    let [x, y, z] = AXIS_COLORS;
    let axes = [("X", x), ("Y", y), ("Z", z)];
    plots.momentum.plot(ui, "L, kg·m²/s", 80.0, 0.0..=0.0, axes);
    plots.velocity.plot(ui, "ω, rad/s", 80.0, 0.0..=0.0, axes);
    plots.energy.plot(ui, "Kinetic energy, J", 80.0, 0.0..=0.0, [("energy", Color32::LIGHT_GRAY)]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_topmost_camera_takes_over_from_a_despawned_one() {
        let mut app = App::new();
        app.init_resource::<EguiGlobalSettings>().add_systems(Update, replace_lost_context);
        let [first, low, top] = [0, 1, 2].map(|order| {
            app.world_mut().spawn((Camera { order, ..default() }, RenderTarget::default())).id()
        });
        app.world_mut().entity_mut(first).insert(PrimaryEguiContext);
        let mut holders_after = |despawned: Option<Entity>| {
            despawned.inspect(|&camera| _ = app.world_mut().despawn(camera));
            app.update();
            [low, top].map(|camera| app.world().get::<PrimaryEguiContext>(camera).is_some())
        };
        assert_eq!(holders_after(None), [false, false]);
        assert_eq!(holders_after(Some(first)), [false, true]);
    }

    #[test]
    fn the_window_keeps_to_the_right_edge_as_the_screen_changes_width() {
        let (context, mut last_screen) = (egui::Context::default(), None);
        for width in [1280.0, 1280.0, 1700.0, 900.0, 1280.0] {
            let screen = egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(width, 720.0));
            context.begin_pass(egui::RawInput { screen_rect: Some(screen), ..default() });
            let shown = placed_window(&context, &mut last_screen).show(&context, |_| {});
            let gap = width - shown.unwrap().response.rect.right();
            context.end_pass().textures_delta.clear();
            assert!((gap - 10.0).abs() < 1.0, "{gap} from the edge of a screen of {width}");
        }
    }
}
