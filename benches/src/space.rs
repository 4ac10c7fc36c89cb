//! What attractors, time warp and looking ahead cost.

use std::hint::black_box;

use bevy::{ecs::system::SystemState, prelude::*};
use bevy_tumble::prelude::*;

use crate::{
    basics::{DT, G, random_vector},
    engines::{Engine, Sim},
    speed::boxes,
    timing::race,
    world::{FRAMES, HEADING, row},
};

const EARTH: PointGravity = PointGravity::at_surface(G, 6.371e6);

#[derive(Component)]
#[component(storage = "SparseSet")]
struct Culled;

pub fn run() {
    println!("{HEADING}");
    let compare = |work: &str, against: &str, [mut ours, mut other]: [Sim; 2]| {
        row(work, against, race(FRAMES, 1, [&mut || ours.tick(), &mut || other.tick()]));
    };
    let falling = |app| debris(Sim::in_app(app, Engine::Tumble, G), 20_000, ()).0;
    compare(
        "20,000 boxes in orbit",
        "Under uniform gravity",
        [in_orbit(20_000, ()).0, falling(App::new())],
    );
    let mut culling = App::new();
    culling.world_mut().register_disabling_component::<Culled>();
    compare(
        "20,000 falling boxes, with a sparse disabling component",
        "With none",
        [falling(culling), falling(App::new())],
    );

    for (count, name) in [(1, "One box"), (1000, "1,000 boxes")] {
        let [mut fast, slow] = [(); 2].map(|()| in_orbit(count, Collider).0);
        fast.app.world_mut().resource_mut::<TumbleClock>().speed = 1e5;
        let reached = (0..20).map(|_| {
            fast.tick();
            fast.app.world().resource::<TumbleClock>().achieved_speed() / 20.0
        });
        let work = format!(
            "{name} in orbit, with colliders, at 100,000 times (it reaches {:.0})",
            reached.sum::<f64>()
        );
        compare(&work, "One tick", [fast, slow]);
    }

    for (work, interval, air) in [
        ("500 points of an orbit, a tick apart", f64::from(DT), 0.0),
        ("500 points of an orbit, 10 s apart", 10.0, 0.0),
        ("500 points through air, a tick apart", f64::from(DT), 1e-4),
    ] {
        let [(mut sim, body), (mut second, _)] = [(); 2].map(|()| {
            let (mut sim, body) = in_orbit(1, ());
            if air > 0.0 {
                sim.app.world_mut().spawn(Fluid::new(air));
                sim.update();
            }
            (sim, body)
        });
        let mut state = SystemState::<Prediction>::new(sim.app.world_mut());
        let mut predict = || {
            let mut prediction = state.get_mut(sim.app.world_mut()).expect("the plugin");
            black_box(Vec::from_iter(prediction.path(body, interval).expect("a body").take(500)));
        };
        let times = race(20, 1, [&mut predict, &mut || (0..500).for_each(|_| second.update())]);
        row(
            &format!("{work} ({:.0} times faster)", times[1] / times[0]),
            "500 updates of a second `App`",
            times,
        );
    }
}

fn in_orbit(count: usize, more: impl Bundle + Clone) -> (Sim, Entity) {
    let mut sim = Sim::new(Engine::Tumble, 0.0);
    sim.app.world_mut().spawn((
        EARTH,
        Static,
        Shape::from(Sphere::new(EARTH.radius)),
        more.clone(),
    ));
    debris(sim, count, more)
}

/// Adds tumbling boxes in round orbits of any tilt, from 200 to 2,000 km up. Returns the last of them too.
fn debris(mut sim: Sim, count: usize, more: impl Bundle + Clone) -> (Sim, Entity) {
    let (mut random, mut last) = (fastrand::Rng::with_seed(5), Entity::PLACEHOLDER);
    for body in boxes(count) {
        let (turn, radius) = (body.transform.rotation, EARTH.radius + 2e5 + 1.8e6 * random.f32());
        let shape = Shape::from(Cuboid::from_size(random_vector(&mut random, 0.5, 3.0)));
        let motion = (
            LinearVelocity(turn * Vec3::Z * EARTH.orbital_speed(radius)),
            AngularVelocity(body.spin),
        );
        let place = body.transform.with_translation(turn * Vec3::X * radius);
        last = sim.app.world_mut().spawn((RigidBody, shape, place, motion, more.clone())).id();
    }
    (0..3).for_each(|_| sim.update());
    (sim, last)
}
