//! The plot of energy over time.

use std::{fmt::Write, fs};

const LINES: [(&str, &str); 4] =
    [("bevy_tumble", "#1f6fd6"), ("Avian", "#d9730d"), ("Rapier", "#8a4fbf"), ("Box3D", "#2b8a3e")];

/// Writes each engine's relative error at each tick of a minute, on a log scale.
pub fn write(errors: [Vec<f64>; 4]) {
    let x = |seconds: f64| 60.0 + 9.0 * seconds;
    let y = |error: f64| 40.0 - 32.0 * error.clamp(1e-8, 1.0).log10();
    let mut svg = String::from(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 700 340" font-family="sans-serif" font-size="13">
<rect width="700" height="340" fill="white"/>
<text x="60" y="22" font-weight="bold">Worst relative energy error so far: a 1 × 2 × 3 m box from ω = (1, 2, 3) rad/s</text>
"##,
    );
    for power in (0..=8).step_by(2) {
        let height = y(10_f64.powi(-power));
        let _ = writeln!(
            svg,
            r##"<path d="M60 {height}H600" stroke="#ddd"/><text x="52" y="{}" text-anchor="end">1e{}</text>"##,
            height + 4.0,
            -power
        );
    }
    for seconds in (0..=60).step_by(10) {
        let _ = writeln!(
            svg,
            r#"<text x="{}" y="318" text-anchor="middle">{seconds} s</text>"#,
            x(seconds.into())
        );
    }
    for (index, (errors, (name, color))) in errors.iter().zip(LINES).enumerate() {
        let (mut worst, mut points) = (0.0_f64, String::new());
        for (quarter, errors) in errors.chunks(16).take(240).enumerate() {
            worst = errors.iter().copied().fold(worst, f64::max);
            let _ = write!(points, "{:.1},{:.1} ", x((quarter + 1) as f64 / 4.0), y(worst));
        }
        let label = y(worst) + [4.0, 13.0, 2.0, -1.0][index];
        let _ = writeln!(
            svg,
            r#"<polyline points="{points}" fill="none" stroke="{color}" stroke-width="2"/><text x="606" y="{label:.0}" fill="{color}">{name}</text>"#
        );
    }
    fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/images/energy.svg"), svg + "</svg>\n")
        .expect("a writable docs folder");
}
