//! Sets `cfg(optimized)` unless this crate is built at `opt-level = 0`.
//!
//! The lanes need forced inlining to be fast. With no optimiser to tidy up after it, it makes functions so large that they
//! take minutes and gigabytes to compile.

fn main() {
    // A file that is beside every manifest, so that no other edit runs this again.
    println!("cargo::rerun-if-changed=Cargo.toml");
    println!("cargo::rustc-check-cfg=cfg(optimized)");
    if std::env::var("OPT_LEVEL").is_ok_and(|level| level != "0") {
        println!("cargo::rustc-cfg=optimized");
    }
}
