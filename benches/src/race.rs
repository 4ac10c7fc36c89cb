//! Scenes with every body awake, in each engine.
//!
//! The engines take one whole frame each in turn, so that no cache stays warm. `SCENES=heap,pyramid` plays only those.

use std::{collections::BTreeMap, env};

use bevy::prelude::*;

use crate::{
    engines::{ENGINES, Engine},
    overlap::Shapes,
    players::{AppPlayer, Box3d, Player, Rapier2d, RapierCars},
    scenes::{Joint, Kind, Scene, catalog::*, games, script::act},
    timing::seconds,
};

/// The first frames build the world, and are not timed.
const LOADING_FRAMES: usize = 2;

/// Overlap is measured once in so many frames. The count is odd, so that it keeps step with nothing.
const FRAMES_PER_OVERLAP: usize = 7;

/// One engine's run of one scene.
struct Run<'a> {
    scene: &'a Scene,
    player: Box<dyn Player>,
    shapes: Shapes,
    characters: Vec<usize>,
    /// Of each frame.
    milliseconds: Vec<f64>,
    deepest_overlap: Option<f32>,
    widest_gap: f64,
    /// The sum over the frames.
    stage_milliseconds: BTreeMap<String, f64>,
}

impl<'a> Run<'a> {
    fn new(scene: &'a Scene, player: Box<dyn Player>, shapes: Shapes) -> Self {
        Self {
            scene,
            player,
            shapes,
            characters: scene.characters(),
            milliseconds: Vec::new(),
            deepest_overlap: None,
            widest_gap: 0.0,
            stage_milliseconds: BTreeMap::new(),
        }
    }

    fn in_app(scene: &'a Scene, engine: Engine) -> Self {
        let shapes = Shapes::new(scene, engine == Engine::Tumble);
        Self::new(scene, Box::new(AppPlayer::new(engine, scene)), shapes)
    }

    fn in_box3d(scene: &'a Scene) -> Self {
        let player = Box3d::new(scene).expect("a Box3D world");
        Self::new(scene, Box::new(player), Shapes::new(scene, false))
    }

    fn play_frame(&mut self, frame: usize) {
        let time = seconds(|| {
            act(self.scene, &self.characters, frame, &mut *self.player);
            self.player.frame();
        });
        if frame < LOADING_FRAMES {
            return;
        }
        self.milliseconds.push(time * 1e3);
        for (stage, time) in self.player.stages() {
            *self.stage_milliseconds.entry(stage).or_default() += time;
        }
        self.widest_gap = self.widest_gap.max(widest_gap(&*self.player, self.scene));
        if frame.is_multiple_of(FRAMES_PER_OVERLAP) {
            let overlap = self.shapes.deepest_overlap(&*self.player);
            self.deepest_overlap = overlap.map(|it| it.max(self.deepest_overlap.unwrap_or(0.0)));
        }
    }

    fn mean(&self) -> f64 {
        self.milliseconds.iter().sum::<f64>() / self.milliseconds.len() as f64
    }

    fn worst(&self) -> f64 {
        self.milliseconds.iter().copied().fold(0.0, f64::max)
    }

    /// The mean milliseconds of each.
    fn stages(&self) -> impl Iterator<Item = (&str, f64)> {
        let frames = self.milliseconds.len() as f64;
        self.stage_milliseconds.iter().map(move |(stage, sum)| (stage.as_str(), sum / frames))
    }

    fn summary(&self) -> String {
        let mut cell = format!("{:.2} / {:.1}", self.mean(), self.worst());
        if let Some(overlap) = self.deepest_overlap {
            cell += &format!(" / {:.0}", overlap * 1e3);
        }
        if !self.scene.joints.is_empty() {
            cell += &format!(" / gap {:.2}", self.widest_gap * 1e3);
        }
        match (0..self.scene.joints.len()).filter(|&it| self.player.is_broken(it)).count() {
            0 => cell,
            broken => format!("{cell} / {broken} break"),
        }
    }
}

/// How far the worst joint that holds is from being kept, in metres. It is infinite if a pose is not finite.
pub fn widest_gap(player: &dyn Player, scene: &Scene) -> f64 {
    let gap = |joint: &Joint| {
        let first = joint.first.map_or(Transform::IDENTITY, |body| player.pose(body));
        let offset = player.pose(joint.second) * joint.anchors[1] - first * joint.anchors[0];
        let gap = match joint.kind {
            Kind::Rope(length) => offset.length() - length,
            Kind::Wheel => offset.reject_from(first.rotation * Vec3::Y).length(),
            _ => offset.length(),
        };
        if gap.is_nan() { f64::INFINITY } else { gap.into() }
    };
    let holding = scene.joints.iter().enumerate().filter(|(index, _)| !player.is_broken(*index));
    holding.map(|(_, joint)| gap(joint)).fold(0.0, f64::max)
}

fn play(runs: &mut [Run]) {
    for frame in 0..runs[0].scene.frames {
        runs.iter_mut().for_each(|run| run.play_frame(frame));
    }
}

pub fn is_chosen(name: &str) -> bool {
    env::var("SCENES").map_or(true, |chosen| chosen.split(',').any(|it| it == name))
}

/// Plays each scene in `engines`, of which ours is the first and Rapier the last, and in Box3D.
fn table(scenes: &[Named], engines: &[Engine]) {
    println!(
        "\nEach cell is the mean frame in ms / the worst frame in ms / the deepest overlap in mm / the widest gap of a joint in mm.\n"
    );
    let peers = String::from_iter(engines[1..].iter().map(|engine| format!(" {engine:?} |")));
    println!(
        "| Scene | bevy_tumble |{peers} Box3D | Mean against Rapier | Worst against Rapier | Mean against Box3D |"
    );
    println!("|{}", "---|".repeat(engines.len() + 5));
    let mut stages = BTreeMap::<String, String>::new();
    let (mut upkeep, mut narrow) = (String::new(), String::new());
    let chosen = Vec::from_iter(scenes.iter().filter(|(name, _)| is_chosen(name)));
    for (name, scene) in &chosen {
        let scene = scene();
        let mut runs = Vec::from_iter(engines.iter().map(|&engine| Run::in_app(&scene, engine)));
        runs.push(Run::in_box3d(&scene));
        play(&mut runs);
        let [ours, .., rapier, box3d] = &runs[..] else { unreachable!("there are three or more") };
        let cells = Vec::from_iter(runs.iter().map(Run::summary)).join(" | ");
        let (mean, worst) = (ours.mean() / rapier.mean(), ours.worst() / rapier.worst());
        let against_box3d = ours.mean() / box3d.mean();
        println!("| `{name}` | {cells} | {mean:.2} | {worst:.2} | {against_box3d:.1} |");
        for (stage, time) in ours.stages() {
            *stages.entry(stage.to_owned()).or_default() += &format!(" {time:.2} |");
        }
        let rest = ours.stages().filter(|(stage, _)| !["solver", "narrow_phase"].contains(stage));
        upkeep += &format!(" {:.2} |", rest.map(|(_, time)| time).sum::<f64>() / box3d.mean());
        let own = ours.stages().filter(|&(stage, _)| stage == "narrow_phase");
        narrow += &format!(" {:.2} |", own.map(|(_, time)| time).sum::<f64>() / box3d.mean());
    }

    let names = String::from_iter(chosen.iter().map(|(name, _)| format!(" `{name}` |")));
    println!("\n| Stage of our tick, mean ms |{names}\n|---|{}", "---|".repeat(chosen.len()));
    stages.iter().for_each(|(stage, cells)| println!("| `{stage}` |{cells}"));
    println!("| `narrow_phase`, against Box3D's step |{narrow}");
    println!("| All but `solver` and `narrow_phase`, against Box3D's step |{upkeep}");
}

fn pair_table(pairs: &[[Named; 2]]) {
    println!("\n| Scene | bevy_tumble | Beside it | Cost a body |\n|---|---|---|---|");
    for pair @ [(name, _), (plain_name, _)] in pairs.iter().filter(|it| is_chosen(it[0].0)) {
        let scenes = pair.map(|(_, scene)| scene());
        let mut runs = scenes.each_ref().map(|scene| Run::in_app(scene, Engine::Tumble));
        play(&mut runs);
        let [cost, plain] = runs.each_ref().map(|run| run.mean() / run.scene.bodies.len() as f64);
        let [own, other] = runs.each_ref().map(Run::summary);
        println!("| `{name}` | {own} | `{plain_name}`: {other} | {:.2} |", cost / plain);
    }
}

fn flat_table() {
    println!(
        "\n| Scene | bevy_tumble | Rapier 2D | Mean against it | Worst against it |\n|---|---|---|---|---|"
    );
    for (name, scene) in FLAT.iter().filter(|(name, _)| is_chosen(name)) {
        let scene = scene();
        let theirs = Run::new(&scene, Box::new(Rapier2d::new(&scene)), Shapes::new(&scene, false));
        let mut runs = [Run::in_app(&scene, Engine::Tumble), theirs];
        play(&mut runs);
        let [ours, rapier] = &runs;
        let (mean, worst) = (ours.mean() / rapier.mean(), ours.worst() / rapier.worst());
        println!(
            "| `{name}` | {} | {} | {mean:.2} | {worst:.2} |",
            ours.summary(),
            rapier.summary()
        );
    }
}

fn ray_car_table() {
    let scene = games::cars();
    let rays = Run::new(&scene, Box::new(RapierCars::new(&scene)), Shapes::new(&scene, false));
    let mut runs = [Run::in_app(&scene, Engine::Tumble), rays, Run::in_box3d(&scene)];
    play(&mut runs);
    println!(
        "\n| `cars` in | Frames | Metres that the first drives | Ours against it |\n|---|---|---|---|"
    );
    for (name, run) in ["bevy_tumble", "Rapier, on rays", "Box3D"].into_iter().zip(&runs) {
        let distance = run.player.pose(0).translation.distance(scene.bodies[0].pose.translation);
        println!(
            "| {name} | {} | {distance:.0} | {:.1} |",
            run.summary(),
            runs[0].mean() / run.mean()
        );
    }
}

pub fn crowds() {
    table(&CROWDS, &ENGINES);
    flat_table();
    pair_table(&CROWD_PAIRS);
}

pub fn games() {
    table(&GAMES, &[Engine::Tumble, Engine::Rapier]);
    pair_table(&GAME_PAIRS);
    if is_chosen("cars") {
        ray_car_table();
    }
}

pub fn mechanisms() {
    table(&MECHANISMS, &ENGINES);
}
