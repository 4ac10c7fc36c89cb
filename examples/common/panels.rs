//! Panels that leave the scene in sight on a screen of any size.

use bevy::{camera::SubCameraView, prelude::*};
use bevy_egui::egui;

/// In a window narrower than this, the panels are the tabs of one sheet.
const ROOMY_WIDTH: f32 = 1000.0;

/// The part of a window of this size that is left for the scene, and the sheet: below it if the window is upright, or else
/// to its left.
fn split(size: egui::Vec2) -> Option<(egui::Rect, egui::Rect)> {
    let window = egui::Rect::from_min_size(egui::Pos2::ZERO, size);
    (size.x < ROOMY_WIDTH).then(|| {
        if size.x < size.y {
            window.split_top_bottom_at_fraction(0.56)
        } else {
            let (sheet, scene) = window.split_left_right_at_x(f32::min(330.0, 0.5 * size.x));
            (scene, sheet)
        }
    })
}

/// Centres the view in what the sheet leaves. It is never narrower than a square.
pub fn fit_view(window: Single<&Window>, mut camera: Single<&mut Camera>) {
    let size = window.size().max(Vec2::splat(4.0));
    camera.sub_camera_view = split(egui::vec2(size.x, size.y)).map(|(scene, _)| {
        let view = vec2(scene.width(), scene.size().min_elem());
        let offset = view / 2.0 - vec2(scene.center().x, scene.center().y);
        SubCameraView { full_size: view.as_uvec2(), offset, size: size.as_uvec2() }
    });
}

/// A panel of a fixed `width`, pinned to a corner, that scrolls if the window is too short.
pub fn panel(
    context: &egui::Context,
    title: &'static str,
    corner: egui::Align2,
    width: f32,
    contents: impl FnOnce(&mut egui::Ui),
) {
    let scrolled = |ui: &mut egui::Ui, size: egui::Vec2| {
        ui.set_width(size.x);
        ui.visuals_mut().widgets.noninteractive.fg_stroke.color = egui::Color32::from_gray(195);
        ui.spacing_mut().slider_width = size.x - 160.0;
        // Without a least height, it would never grow back after the window had been short.
        egui::ScrollArea::vertical()
            .max_height(size.y)
            .min_scrolled_height(size.y)
            .show(ui, contents);
    };
    let screen = context.content_rect().size();
    if let Some((_, sheet)) = split(screen) {
        tab(context, title, sheet, |ui| scrolled(ui, ui.available_size()));
    } else {
        egui::Window::new(title)
            .anchor(corner, corner.to_sign() * -10.0)
            .auto_sized()
            .show(context, |ui| scrolled(ui, egui::vec2(width, screen.y - 70.0)));
    }
}

#[derive(Clone, Default)]
struct Tabs {
    titles: Vec<&'static str>,
    open: usize,
}

/// Fills the `sheet` with `contents`, if theirs is the open tab.
fn tab(
    context: &egui::Context,
    title: &'static str,
    sheet: egui::Rect,
    contents: impl FnOnce(&mut egui::Ui),
) {
    let id = egui::Id::new("tabs");
    let mut tabs: Tabs = context.data(|data| data.get_temp(id)).unwrap_or_default();
    if !tabs.titles.contains(&title) {
        tabs.titles.push(title);
    }
    if tabs.titles[tabs.open] == title {
        egui::Area::new(id.with(title)).fixed_pos(sheet.min).fade_in(false).show(context, |ui| {
            egui::Frame::NONE.fill(ui.visuals().window_fill).inner_margin(10).show(ui, |ui| {
                let size = sheet.shrink(10.0).size();
                ui.set_min_size(size);
                ui.set_max_size(size);
                // There is room for a finger.
                ui.spacing_mut().interact_size.y = 26.0;
                ui.horizontal(|ui| {
                    for (index, &title) in tabs.titles.iter().enumerate() {
                        ui.selectable_value(
                            &mut tabs.open,
                            index,
                            egui::RichText::new(title).heading(),
                        );
                    }
                });
                contents(ui);
            });
        });
    }
    context.data_mut(|data| data.insert_temp(id, tabs));
}

/// A coloured dash and what it stands for.
pub fn legend(ui: &mut egui::Ui, colors: &[Color], meaning: &str) {
    ui.horizontal(|ui| {
        let (rect, _) = ui.allocate_exact_size(egui::vec2(24.0, 4.0), egui::Sense::hover());
        for (index, color) in colors.iter().enumerate() {
            let [r, g, b, _] = color.to_srgba().to_u8_array();
            let rest = rect.split_left_right_at_fraction(index as f32 / colors.len() as f32).1;
            ui.painter().rect_filled(rest, 0.0, egui::Color32::from_rgb(r, g, b));
        }
        ui.label(meaning);
    });
}
