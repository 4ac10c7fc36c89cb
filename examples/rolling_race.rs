//! Four round things race down a slope. The further out its mass, the slower each is.

mod common;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_tumble::{prelude::*, widgets};
use common::{Orbit, Paint};

const LENGTH: f32 = 8.0;

/// A name, a colour, and I / m·r².
const RACERS: [(&str, Color, f32); 4] = [
    ("Solid ball", common::RED, 0.4),
    ("Cylinder", common::GREEN, 0.5),
    ("Hollow ball", common::BLUE, 2.0 / 3.0),
    ("Hoop", common::GOLD, 1.0),
];

pub(crate) fn main() -> AppExit {
    common::app("rolling race")
        .add_plugins(TumblePlugin::default().with_interpolation())
        .insert_resource(Race { degrees: 20.0, radius: 0.35, ..default() })
        .add_systems(
            Startup,
            common::stage(
                Orbit { yaw: 0.35, pitch: -0.4, ..Orbit::new(vec3(-5.4, 1.4, 0.8), 15.5) },
                Some(0.0),
            ),
        )
        .add_systems(PreUpdate, start.run_if(not(any_with_component::<Collider>)))
        .add_systems(FixedUpdate, clock.after(TumbleSystems))
        .add_systems(EguiPrimaryContextPass, panel)
        .run()
}

#[derive(Resource, Default)]
struct Race {
    degrees: f32,
    radius: f32,
    seconds: f32,
    times: [Option<f32>; 4],
}

impl Race {
    /// Its X runs downhill, from the finish line.
    fn slope(&self) -> Transform {
        let rotation = Quat::from_rotation_z(-self.degrees.to_radians());
        Transform::from_translation(rotation * Vec3::NEG_X).with_rotation(rotation)
    }
}

#[derive(Component)]
struct Lane(usize);

fn start(mut commands: Commands, mut race: ResMut<Race>) {
    (race.seconds, race.times) = default();
    let (slope, r) = (race.slope(), race.radius);
    let fixed = |size, place, color| {
        (Static, Collider, Friction(2.0), Shape::from(Cuboid::from_size(size)), place, Paint(color))
    };
    commands.spawn(fixed(
        vec3(LENGTH + 2.0, 0.2, 5.0),
        slope * Transform::from_xyz(-LENGTH / 2.0, -0.1, 0.0),
        common::STEEL,
    ));
    commands.spawn(fixed(vec3(0.2, 0.6, 5.0), Transform::from_xyz(1.5, 0.3, 0.0), common::SAND));
    commands.spawn((
        Static,
        Collider,
        Shape::from(InfinitePlane3d::default()),
        RollingResistance(0.1),
    ));
    commands.spawn((fixed(vec3(0.08, 0.004, 5.0), slope, Color::WHITE), Sensor));

    let disc = Extrusion::new(Circle::new(r), r);
    // The hoop is weighed as a thin tube, and only drawn with a wall.
    let looks = [
        Shape::from(Sphere::new(r)),
        disc.into(),
        Sphere::new(r).into(),
        Extrusion::new(Annulus::new(0.88 * r, r), r).into(),
    ];
    for (lane, shape) in
        [Shape::from(Sphere::new(r)), disc.into(), Sphere::new(r).into(), disc.into()]
            .into_iter()
            .enumerate()
    {
        let place = slope * Transform::from_xyz(-LENGTH, r, 1.8 - 1.2 * lane as f32);
        let mut racer = commands.spawn((
            Lane(lane),
            RigidBody,
            Collider,
            shape,
            place,
            common::Look(looks[lane].clone()),
            Paint(RACERS[lane].1),
        ));
        if lane >= 2 {
            racer.insert(Hollow);
        }
    }
}

fn clock(
    mut race: ResMut<Race>,
    racers: Query<(&Lane, &Transform, &LinearVelocity)>,
    time: Res<Time>,
) {
    race.seconds += if racers.is_empty() { 0.0 } else { time.delta_secs() };
    let (slope, now) = (race.slope(), race.seconds);
    for (lane, transform, velocity) in &racers {
        let past = (transform.translation - slope.translation).dot(*slope.right());
        if past >= 0.0 {
            race.times[lane.0].get_or_insert(now - past / velocity.length());
        }
    }
}

fn panel(
    mut contexts: EguiContexts,
    mut race: ResMut<Race>,
    all: Query<Entity, With<Collider>>,
    mut commands: Commands,
) -> Result {
    common::panel(contexts.ctx_mut()?, "Rolling race", egui::Align2::LEFT_TOP, 290.0, |ui| {
        ui.label("Each speeds up at g·sin θ / (1 + I/m·r²), whatever its size. Times are to the white line.");
        let edited =
            ui.add(widgets::slider(&mut race.degrees, 5.0..=30.0).text("slope, degrees")).changed()
                | ui.add(widgets::slider(&mut race.radius, 0.05..=0.5).text("radius, m")).changed();
        egui::Grid::new("times").striped(true).show(ui, |ui| {
            ["", "Predicted, s", "Measured, s"].into_iter().for_each(|title| _ = ui.strong(title));
            ui.end_row();
            for ((name, color, share), time) in RACERS.into_iter().zip(race.times) {
                let acceleration = 9.81 * ops::sin(race.degrees.to_radians()) / (1.0 + share);
                common::legend(ui, &[color], name);
                ui.monospace(format!("{:.3}", (2.0 * LENGTH / acceleration).sqrt()));
                ui.monospace(time.map_or("…".to_owned(), |time| format!("{time:.3}")));
                ui.end_row();
            }
        });
        if ui.button("Race again").clicked() || edited {
            all.iter().for_each(|entity| _ = commands.entity(entity).insert(common::Expired));
        }
    });
    Ok(())
}
