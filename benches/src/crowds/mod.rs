//! Crowds of bodies, all awake, in each engine.
//!
//! The engines take one whole frame each in turn, so that no cache stays warm. `SCENES=heap,pyramid` plays only those.

mod box3d;
mod overlap;
pub mod players;
pub mod scenes;

use std::{collections::BTreeMap, env};

use box3d::Box3d;
use overlap::Shapes;
use players::{AppPlayer, Player};
use scenes::Scene;

use crate::{
    engines::{ENGINES, Engine},
    timing::seconds,
};

/// The first frames build the world, and are not timed.
pub const LOADING_FRAMES: usize = 2;

/// Overlap is measured once in so many frames. The count is odd, so that it keeps step with nothing.
const FRAMES_PER_OVERLAP: usize = 7;

const BESIDE_PEERS: [(&str, fn() -> Scene); 9] = [
    ("heap", scenes::heap),
    ("stacks", scenes::stacks),
    ("mixed_heap", scenes::mixed_heap),
    ("pyramid", scenes::pyramid),
    ("pebble", scenes::pyramid_on_a_pebble),
    ("terrain", scenes::terrain),
    ("landing", scenes::landing),
    ("churn", scenes::churn),
    ("big_box", scenes::big_box),
];

const BESIDE_THE_HEAP: [(&str, fn() -> Scene); 3] = [
    ("bouncy_heap", scenes::bouncy_heap),
    ("flat_heap", scenes::flat_heap),
    ("wide_heap", scenes::wide_heap),
];

/// One engine's run of one scene.
struct Run<'a> {
    scene: &'a Scene,
    player: Box<dyn Player>,
    shapes: Shapes,
    /// Of each frame.
    milliseconds: Vec<f64>,
    deepest_overlap: f32,
    /// The sum over the frames.
    stage_milliseconds: BTreeMap<String, f64>,
}

impl<'a> Run<'a> {
    fn new(scene: &'a Scene, player: impl Player + 'static) -> Self {
        Self {
            scene,
            player: Box::new(player),
            shapes: Shapes::new(scene),
            milliseconds: Vec::new(),
            deepest_overlap: 0.0,
            stage_milliseconds: BTreeMap::new(),
        }
    }

    fn play_frame(&mut self, frame: usize) {
        let Scene { bodies, respawns, .. } = self.scene;
        let time = seconds(|| {
            for index in (frame * respawns..(frame + 1) * respawns).map(|it| it % bodies.len()) {
                self.player.respawn(index, bodies[index]);
            }
            self.player.frame();
        });
        if frame < LOADING_FRAMES {
            return;
        }
        self.milliseconds.push(time * 1e3);
        for (stage, time) in self.player.stages() {
            *self.stage_milliseconds.entry(stage).or_default() += time;
        }
        if frame.is_multiple_of(FRAMES_PER_OVERLAP) {
            self.deepest_overlap =
                self.deepest_overlap.max(self.shapes.deepest_overlap(&*self.player));
        }
    }

    fn mean(&self) -> f64 {
        self.milliseconds.iter().sum::<f64>() / self.milliseconds.len() as f64
    }

    fn worst(&self) -> f64 {
        self.milliseconds.iter().copied().fold(0.0, f64::max)
    }

    fn summary(&self) -> String {
        format!("{:.2} / {:.1} / {:.0}", self.mean(), self.worst(), self.deepest_overlap * 1e3)
    }
}

fn play(runs: &mut [Run]) {
    for frame in 0..runs[0].scene.frames {
        runs.iter_mut().for_each(|run| run.play_frame(frame));
    }
}

pub fn is_chosen(name: &str) -> bool {
    env::var("SCENES").map_or(true, |chosen| chosen.split(',').any(|it| it == name))
}

pub fn run() {
    println!(
        "Each cell is the mean frame in ms / the worst frame in ms / the deepest overlap in mm.\n"
    );
    println!(
        "| Scene | bevy_tumble | Avian | Rapier | Box3D | Mean against Rapier | Worst against Rapier |"
    );
    println!("|---|---|---|---|---|---|---|");
    let mut stages = BTreeMap::<String, String>::new();
    let chosen = Vec::from_iter(BESIDE_PEERS.into_iter().filter(|(name, _)| is_chosen(name)));
    for (name, scene) in &chosen {
        let scene = scene();
        let mut runs =
            Vec::from(ENGINES.map(|engine| Run::new(&scene, AppPlayer::new(engine, &scene))));
        runs.push(Run::new(&scene, Box3d::new(&scene).expect("a Box3D world")));
        play(&mut runs);
        let (ours, rapier) = (&runs[Engine::Tumble as usize], &runs[Engine::Rapier as usize]);
        let cells = Vec::from_iter(runs.iter().map(Run::summary)).join(" | ");
        let (mean, worst) = (ours.mean() / rapier.mean(), ours.worst() / rapier.worst());
        println!("| `{name}` | {cells} | {mean:.2} | {worst:.2} |");
        for (stage, sum) in &ours.stage_milliseconds {
            *stages.entry(stage.clone()).or_default() +=
                &format!(" {:.2} |", sum / ours.milliseconds.len() as f64);
        }
    }

    let names = String::from_iter(chosen.iter().map(|(name, _)| format!(" `{name}` |")));
    println!("\n| Stage of our tick, mean ms |{names}\n|---|{}", "---|".repeat(chosen.len()));
    stages.iter().for_each(|(stage, cells)| println!("| `{stage}` |{cells}"));

    println!(
        "\n| Scene | bevy_tumble | The plain heap beside it | Cost a body |\n|---|---|---|---|"
    );
    for (name, scene) in BESIDE_THE_HEAP.into_iter().filter(|(name, _)| is_chosen(name)) {
        let scenes = [scene(), scenes::heap()];
        let mut runs =
            scenes.each_ref().map(|scene| Run::new(scene, AppPlayer::new(Engine::Tumble, scene)));
        play(&mut runs);
        let [cost, plain] = runs.each_ref().map(|run| run.mean() / run.scene.bodies.len() as f64);
        println!(
            "| `{name}` | {} | {} | {:.2} |",
            runs[0].summary(),
            runs[1].summary(),
            cost / plain
        );
    }
}
