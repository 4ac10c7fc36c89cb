//! Choosing an instruction set at run time.

/// Without vectors, lanes are no faster than one body at a time, and their long functions take a gigabyte more to compile.
pub(crate) const HAS_VECTORS: bool = cfg!(has_vectors);

/// Evaluates `$work` with `$simd` bound to the widest vectors that the processor has.
///
/// On x86 it leaves out the SSE4.2 level of `fearless_simd::dispatch!`. Our lanes use nothing that
/// SSE2 lacks but a blend, and each 128-bit level takes twice as long to compile as AVX2 does.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch {
    ($simd:ident => $work:expr) => {{
        use fearless_simd::{Level, Simd};
        let level = Level::new();
        if let Some($simd) = level.as_avx512() {
            Simd::vectorize(
                $simd,
                #[cfg_attr(inline_lanes, inline(always))]
                || $work,
            )
        } else if let Some($simd) = level.as_avx2() {
            Simd::vectorize(
                $simd,
                #[cfg_attr(inline_lanes, inline(always))]
                || $work,
            )
        } else if let Some($simd) = level.as_sse2() {
            Simd::vectorize(
                $simd,
                #[cfg_attr(inline_lanes, inline(always))]
                || $work,
            )
        } else {
            unreachable!("SSE2 is a part of x86-64")
        }
    }};
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! dispatch {
    ($simd:ident => $work:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $work)
    };
}

pub(crate) use dispatch;
