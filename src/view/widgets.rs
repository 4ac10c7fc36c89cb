//! egui pieces for panels that show and edit bodies.

use core::ops::RangeInclusive;
use std::collections::VecDeque;

use bevy::prelude::*;
use bevy_egui::egui::{self, Color32, Ui, emath::Numeric};
use egui_plot::{GridInput, GridMark, Line, Plot, PlotPoints};

/// The colours of X, Y and Z.
pub const AXIS_COLORS: [Color32; 3] = [
    Color32::from_rgb(242, 89, 84),
    Color32::from_rgb(102, 204, 107),
    Color32::from_rgb(92, 143, 255),
];

/// `value` in three or four digits, with an exponent if it is very large or very small.
#[must_use]
pub fn number(value: f32) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size @ 0.001..10_000.0 => {
            let limits = [0.01, 0.1, 10.0, 100.0, 1000.0];
            let decimals = limits.iter().filter(|&&limit| size < limit).count();
            format!("{value:.decimals$}")
        }
        _ => format!("{value:.2e}"),
    }
}

/// A typed number, with a decimal point or a decimal comma. It refuses `1,500`, which could be meant either way.
pub(super) fn parse_number(text: &str) -> Option<f64> {
    let text = String::from_iter(text.split_whitespace()).replace('−', "-");
    let could_be_thousands = text.split_once(',').is_some_and(|(whole, rest)| {
        rest.len() == 3 && matches!(whole.parse::<i32>().map(i32::abs), Ok(1..1000))
    });
    text.replace(',', ".").parse().ok().filter(|value: &f64| !could_be_thousands && !value.is_nan())
}

/// A slider whose number may be typed with a decimal comma. Text that is not a number leaves the value as it was.
pub fn slider<T: Numeric>(value: &mut T, range: RangeInclusive<T>) -> egui::Slider<'_> {
    egui::Slider::new(value, range).custom_parser(parse_number).update_while_editing(false)
}

/// A table of labelled numbers. Each row is a label and up to three values, with X, Y and Z in their
/// colours.
pub fn readouts(ui: &mut Ui, id: &str, rows: &[(&str, &[f32])]) {
    egui::Grid::new(id).striped(true).min_col_width(58.0).spacing([5.0, 3.0]).show(ui, |ui| {
        for &(label, values) in rows {
            ui.label(label);
            for (&value, color) in values.iter().zip(AXIS_COLORS) {
                let text = egui::RichText::new(number(value)).monospace();
                ui.label(if values.len() == 3 { text.color(color) } else { text.strong() });
            }
            ui.end_row();
        }
    });
}

/// A slider for each component of `vector`. Returns whether it was edited.
pub fn vector_sliders(
    ui: &mut Ui,
    vector: &mut Vec3,
    range: RangeInclusive<f32>,
    labels: [&str; 3],
) -> bool {
    let mut edited = false;
    for ((value, label), color) in vector.as_mut().iter_mut().zip(labels).zip(AXIS_COLORS) {
        let label = egui::RichText::new(label).color(color);
        edited |= ui.add(slider(value, range.clone()).max_decimals(2).text(label)).changed();
    }
    edited
}

/// The last ten seconds of `N` quantities, ready to plot.
#[derive(Clone, Debug, Default)]
pub struct History<const N: usize> {
    samples: VecDeque<(f64, [f32; N])>,
}

impl<const N: usize> History<N> {
    const SECONDS: f64 = 10.0;

    /// Adds `values` at `time`, in seconds. The same time as the last replaces those, and an earlier one starts afresh.
    pub fn record(&mut self, time: f64, values: [f32; N]) {
        match self.samples.back() {
            Some(&(last, _)) if time == last => _ = self.samples.pop_back(),
            Some(&(last, _)) if time < last => self.samples.clear(),
            _ => {}
        }
        self.samples.push_back((time, values));
        let expired = self.samples.partition_point(|&(then, _)| time - then > Self::SECONDS);
        self.samples.drain(..expired);
    }

    /// The values that were recorded last.
    #[must_use]
    pub fn latest(&self) -> Option<[f32; N]> {
        self.samples.back().map(|&(_, values)| values)
    }

    /// Draws a plot `height` points tall, with a name and a colour for each line. Its vertical range
    /// always takes in `include`.
    pub fn plot(
        &self,
        ui: &mut Ui,
        title: &str,
        height: f32,
        include: RangeInclusive<f32>,
        lines: [(&str, Color32); N],
    ) {
        ui.horizontal(|ui| {
            ui.label(title);
            for (name, color) in lines.into_iter().filter(|_| N > 1) {
                ui.colored_label(color, name);
            }
        });
        let start = self.samples.front().map_or(0.0, |sample| sample.0);
        let plot = Plot::new(title)
            .height(height)
            .include_x(start)
            .include_x(start + Self::SECONDS)
            .include_y(*include.start())
            .include_y(*include.end())
            .y_axis_min_width(34.0)
            .x_grid_spacer(|input| round_marks(input, 5.0))
            .y_grid_spacer(move |input| {
                round_marks(input, f64::from(height / 35.0).clamp(2.1, 5.0))
            })
            .y_axis_formatter(|mark, _| mark_label(mark))
            .grid_spacing(4.0..=60.0)
            .grid_color(Color32::from_gray(70))
            .sense(egui::Sense::hover())
            .allow_scroll(false)
            .allow_zoom(false)
            .allow_axis_zoom_drag(false);
        plot.show(ui, |plot| {
            for (index, (name, color)) in lines.into_iter().enumerate() {
                let points =
                    self.samples.iter().map(|(time, values)| [*time, f64::from(values[index])]);
                let points: PlotPoints = points.filter(|[_, value]| value.is_finite()).collect();
                plot.line(Line::new(name, points).color(color).width(1.5));
            }
        });
    }
}

/// A few marks at multiples of 1, 2 or 5. The default, powers of ten, often labels only zero.
fn round_marks(GridInput { bounds: (low, high), .. }: GridInput, most: f64) -> Vec<GridMark> {
    let least = (high - low) / most;
    let power = libm::exp10(libm::log10(least).floor());
    let Some(step_size) =
        [1.0, 2.0, 5.0, 10.0].map(|digit| digit * power).into_iter().find(|&step| step >= least)
    else {
        return Vec::new();
    };
    let first = (low / step_size).ceil();
    let values = (0..6).map(|index| (first + f64::from(index)) * step_size);
    values.filter(|&value| value <= high).map(|value| GridMark { value, step_size }).collect()
}

/// With as many decimals as its step has. The default would show a step of 0.5 with none.
fn mark_label(GridMark { value, step_size }: GridMark) -> String {
    // The factor allows for a power of ten that has been rounded down.
    let decimals = -libm::log10(1.01 * step_size).floor() as usize;
    format!("{:.decimals$}", value + 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_keeps_three_digits_at_any_size() {
        assert_eq!(number(0.00842), "0.00842");
        for power in -12..12 {
            let value = -1.2345 * 10_f32.powi(power);
            let shown: f32 = number(value).parse().unwrap();
            assert!((shown / value - 1.0).abs() < 0.004, "{value} reads {shown}");
        }
    }

    #[test]
    fn a_typed_number_may_have_a_comma_unless_it_could_mean_thousands() {
        for (text, value) in [("1,5", 1.5), (" −0,125", -0.125), ("1.500", 1.5), ("20 000", 2e4)]
        {
            assert_eq!(parse_number(text), Some(value), "{text}");
        }
        for text in ["1,500", "-20,000", "1,2,3", "1,000.5", "1x", "nan", ""] {
            assert_eq!(parse_number(text), None, "{text}");
        }
    }

    #[test]
    fn a_mark_is_labelled_with_its_value_at_any_step() {
        for power in -6..4 {
            for step_size in [1.0, 2.0, 5.0].map(|digit| digit * 10_f64.powi(power)) {
                let label = mark_label(GridMark { value: -3.0 * step_size, step_size });
                assert!((label.parse::<f64>().unwrap() / step_size + 3.0).abs() < 1e-9, "{label}");
            }
        }
        assert_eq!(mark_label(GridMark { value: -0.0, step_size: 0.1 }), "0.0");
    }
}
