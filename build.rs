//! Sets `cfg(has_vectors)` for the processors whose vectors the lanes are written for, and `cfg(inline_lanes)` where forcing the
//! lanes' code inline makes it fast, and does not make it slow to compile.
//!
//! That takes vectors, and an optimiser to tidy up after it. At `opt-level = 0`, or on wasm, where each lane is worked out on
//! its own, it makes functions so large that they take minutes and gigabytes to compile.

use std::env;

fn main() {
    // A file that is beside every manifest, so that no other edit runs this again.
    println!("cargo::rerun-if-changed=Cargo.toml");
    println!("cargo::rustc-check-cfg=cfg(has_vectors, inline_lanes)");
    let is_optimized = env::var("OPT_LEVEL").is_ok_and(|level| level != "0");
    let has_vectors = env::var("CARGO_CFG_TARGET_ARCH")
        .is_ok_and(|processor| processor == "x86_64" || processor == "aarch64");
    if has_vectors {
        println!("cargo::rustc-cfg=has_vectors");
    }
    if is_optimized && has_vectors {
        println!("cargo::rustc-cfg=inline_lanes");
    }
}
