//! The volume inside triangles whose edges need not pair up.
//!
//! By the divergence theorem a closed surface has ∮ f·n dA = ∫ ∇f dV. Taking for f every product
//! of up to three coordinates gives 60 numbers on the left and only 10 on the right, so they both
//! give the volume's moments and test whether there is a volume at all. They also add and move
//! linearly, so patches can be put together without going back to their triangles.

use core::{array::from_fn, ops::AddAssign};

use bevy::math::{DAffine3, DMat3, DMat4, DVec3, DVec4};

use crate::math::{geometry::tensor::cofactors, mass::moments::Moments};

/// The share of the volume by which the 60 numbers may disagree.
const LEAK: f64 = 1e-4;

/// The share of the area that rounding to `f32` may leave unmatched.
pub(crate) const ROUNDING: f64 = 2e-7;

/// The index of the constant in X = (x, y, z, 1).
const ONE: usize = 3;

/// ∫ Xₐ·X_b·X_c·n dA. Only entries with a ≤ b ≤ c are kept up to date.
#[derive(Clone, Debug, Default)]
pub(crate) struct Flux {
    products: [[[DVec3; 4]; 4]; 4],
    /// About the total area: the scale of the rounding errors.
    area: f64,
}

impl Flux {
    #[inline]
    pub fn add_triangle(&mut self, [p, q, r]: [DVec3; 3]) {
        let normal = (q - p).cross(r - p) * 0.5;
        self.area += normal.abs().max_element();
        // A four-point rule that is exact for cubics, with the points across each vector.
        const WEIGHTS: DVec4 = DVec4::new(25.0 / 48.0, 25.0 / 48.0, 25.0 / 48.0, -27.0 / 48.0);
        let x: [DVec4; 4] = from_fn(|axis| {
            let [p, q, r] = [p, q, r].map(|corner| corner.extend(1.0)[axis]);
            let sum = p + q + r;
            DVec4::new(p, q, r, sum * (1.0 / 3.0)) * 0.4 + sum * 0.2
        });
        for a in 0..4 {
            for b in a..4 {
                let pair = WEIGHTS * x[a] * x[b];
                for (product, x) in self.products[a][b][b..].iter_mut().zip(&x[b..]) {
                    *product += normal * pair.dot(*x);
                }
            }
        }
    }

    /// The patch under `affine`. A mirror keeps its outside outside, as glTF has it.
    pub fn mapped(&self, affine: &DAffine3) -> Self {
        let normals = cofactors(affine.matrix3) * affine.matrix3.determinant().signum();
        let m = DMat4::from(*affine).to_cols_array_2d();
        let mut products: [[[DVec3; 4]; 4]; 4] =
            from_fn(|a| from_fn(|b| from_fn(|c| normals * self.get(a, b, c))));
        // Each round maps the last index and makes it the first.
        for _ in 0..3 {
            products = from_fn(|a| {
                from_fn(|b| from_fn(|c| (0..4).map(|k| products[b][c][k] * m[k][a]).sum()))
            });
        }
        let growth = normals.abs().to_cols_array().into_iter().fold(0.0, f64::max);
        Self { products, area: self.area * growth }
    }

    /// The signed moments of the volume inside, or `None` if the patch is open or flat.
    ///
    /// The patch should lie within about one unit of the origin.
    pub fn volume(&self) -> Option<Moments> {
        // Σₖ ∮ f·xₖ·nₖ dA = (3 + the degree of f) · ∫ f dV.
        let integral: [[f64; 4]; 4] = from_fn(|a| {
            from_fn(|b| {
                let degree = usize::from(a != ONE) + usize::from(b != ONE);
                (0..3).map(|k| self.get(a, b, k)[k]).sum::<f64>() / (3 + degree) as f64
            })
        });
        let volume = integral[ONE][ONE].abs();
        let tolerance = LEAK * volume + ROUNDING * self.area;
        let gradient = |axis: usize, value: f64| DVec4::AXES[axis].truncate() * value;
        let closed = Self::indices().all(|(a, b, c)| {
            let expected = gradient(a, integral[b][c])
                + gradient(b, integral[a][c])
                + gradient(c, integral[a][b]);
            (self.products[a][b][c] - expected).length() <= tolerance
        });
        let [x, y, z, first] = integral.map(|row| DVec4::from(row).truncate());
        (closed && volume > 10.0 * ROUNDING * self.area).then(|| Moments {
            measure: integral[ONE][ONE],
            first,
            second: DMat3::from_cols(x, y, z),
        })
    }

    fn get(&self, a: usize, b: usize, c: usize) -> DVec3 {
        let (least, most) = (a.min(b).min(c), a.max(b).max(c));
        self.products[least][a + b + c - least - most][most]
    }

    fn indices() -> impl Iterator<Item = (usize, usize, usize)> {
        (0..4).flat_map(|a| (a..4).flat_map(move |b| (b..4).map(move |c| (a, b, c))))
    }
}

impl AddAssign for Flux {
    fn add_assign(&mut self, other: Self) {
        self.area += other.area;
        for (a, b, c) in Self::indices() {
            self.products[a][b][c] += other.products[a][b][c];
        }
    }
}
