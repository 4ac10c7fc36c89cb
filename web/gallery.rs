//! Every example in one program, so that a browser downloads Bevy once. `web/build` makes a site of it.

#[cfg(target_arch = "wasm32")]
macro_rules! gallery {
    ($($name:ident: $path:literal,)*) => {
        $(#[path = $path] mod $name;)*

        /// Starts the example of this name. Returns false if there is none.
        #[wasm_bindgen::prelude::wasm_bindgen]
        pub fn play(name: &str) -> bool {
            match name {
                $(stringify!($name) => _ = $name::main(),)*
                _ => return false,
            }
            true
        }

        // The benchmarks' source looks for these at the root.
        use testbed::{basics, scenes};
    };
}

#[cfg(target_arch = "wasm32")]
gallery! {
    asteroids: "../examples/asteroids.rs",
    bicycle: "../examples/bicycle.rs",
    billiards: "../examples/billiards.rs",
    car: "../examples/car.rs",
    doors: "../examples/doors.rs",
    falling_cat: "../examples/falling_cat.rs",
    first_person: "../examples/first_person/main.rs",
    flight: "../examples/flight.rs",
    gyroscope: "../examples/gyroscope.rs",
    harbour: "../examples/harbour.rs",
    inspector: "../examples/inspector.rs",
    lander_2d: "../examples/lander_2d.rs",
    orbit: "../examples/orbit.rs",
    pinball_2d: "../examples/pinball_2d.rs",
    poke: "../examples/poke.rs",
    ragdoll: "../examples/ragdoll.rs",
    rolling_race: "../examples/rolling_race.rs",
    satellite: "../examples/satellite/main.rs",
    skater: "../examples/skater.rs",
    spaceship: "../examples/spaceship.rs",
    sword: "../examples/sword.rs",
    testbed: "../examples/testbed/main.rs",
    topple: "../examples/topple.rs",
    toys: "../examples/toys.rs",
    tumbling_box: "../examples/tumbling_box/main.rs",
    wrecking_ball: "../examples/wrecking_ball.rs",
}

/// The page calls `play`.
fn main() {}
