//! Where each fluid is.

use std::sync::Arc;

use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        query::QueryData,
    },
    math::{DAffine3, DVec3},
    prelude::*,
};

use super::{
    components::{Fluid, FluidField, Waves},
    form::Form,
    hull::stretch,
};
use crate::{
    body::{
        Fault, Flaw, Input, InverseInertiaLocal, Sleeping, Static, dormant::Dormant, edits::Edits,
        labels::EntityLabels, report::FaultReporter,
    },
    mass::{PartOf, Shape, parts::PartOwner},
    math::{
        fingerprint::fingerprint,
        geometry::{enclosure::Enclosure, pose::Pose},
        sort::CompactSort,
    },
    mounts::read::BodyReader,
};

/// A flat shape holds its fluid for so far along Z, past any layer of a 2D game.
const PLANAR_DEPTH: f64 = 1e5;

/// A corner within this share of the size of a face is on it.
const ON_FACE: f64 = 1e-7;

/// The surface of a ball of fluid is flat to what is under this share of its radius.
const SMALL_BESIDE_BALL: f64 = 0.05;

/// Waves are felt at this share of a part's radius from its centre, so those that are much shorter than the part are smoothed.
const WAVE_SPAN: f64 = 0.5;

/// It has the points x with `normal` · x < `offset` inside it.
#[derive(Clone, Copy)]
pub(crate) struct Plane {
    pub normal: DVec3,
    pub offset: f64,
    /// Whether the fluid ends there.
    pub is_surface: bool,
}

impl Plane {
    /// It faces along `normal`, which need not be of unit length.
    fn through(point: DVec3, normal: DVec3, is_surface: bool) -> Self {
        let normal = normal.normalize_or_zero();
        Self { normal, offset: normal.dot(point), is_surface }
    }

    pub fn height(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }
}

/// The space inside some planes. A region is the sum of its cells, of which some may be taken away.
struct Cell {
    sign: f64,
    planes: Vec<Plane>,
}

enum Bounds {
    Everywhere,
    HalfSpace(Plane),
    /// It is within `radius` of its `center`. If it is a true ball, `ball` is its own radius.
    Solid {
        center: DVec3,
        radius: f64,
        ball: Option<f64>,
        cells: Vec<Cell>,
    },
}

/// How much of a ball is in a region.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cover {
    None,
    Part,
    Whole,
}

/// A sound [`Fluid`], as it is in this tick.
#[derive(Clone)]
pub(crate) struct Region {
    entity: Entity,
    /// The body that it is or belongs to, which it does not act on.
    pub owner: Entity,
    pub fluid: Fluid,
    pub shape: Option<Arc<Shape>>,
    pub affine: DAffine3,
    waves: Option<Waves>,
    field: Option<FluidField>,
    bounds: Arc<Bounds>,
}

impl PartialEq for Region {
    fn eq(&self, other: &Self) -> bool {
        (self.owner, self.fluid, &self.waves, &self.field)
            == (other.owner, other.fluid, &other.waves, &other.field)
            && Arc::ptr_eq(&self.bounds, &other.bounds)
    }
}

impl Region {
    /// The fluid at a `point`, as if that were in it. It has not been checked.
    pub fn at(&self, point: DVec3) -> Fluid {
        self.field.as_ref().map_or(self.fluid, |field| field.0(point.as_vec3(), self.fluid))
    }

    /// The edges of a solid where its faces bend.
    #[cfg(feature = "gizmos")]
    pub fn creases(&self) -> impl Iterator<Item = [DVec3; 2]> {
        let form = self.shape.as_ref().and_then(|shape| Form::of(shape, None).ok().flatten());
        let edges = form.map(|form| form.creases()).unwrap_or_default();
        edges.into_iter().map(|edge| edge.map(|it| self.affine.transform_point3(it)))
    }

    /// The calm surface of a half-space.
    #[cfg(feature = "gizmos")]
    pub fn level(&self) -> Option<Plane> {
        if let Bounds::HalfSpace(plane) = *self.bounds { Some(plane) } else { None }
    }

    /// A point, and what holds it about that.
    pub fn enclosure(&self) -> (DVec3, Enclosure) {
        match *self.bounds {
            Bounds::Everywhere => (DVec3::ZERO, Enclosure::Everywhere),
            Bounds::HalfSpace(plane) => {
                (plane.normal * plane.offset, Enclosure::HalfSpace(plane.normal))
            }
            Bounds::Solid { center, radius, ball, .. } => {
                (center, Enclosure::Ball(ball.unwrap_or(radius)))
            }
        }
    }

    /// The height of any waves over a `point` of the calm surface.
    pub fn swell(&self, point: DVec3) -> f64 {
        self.waves.as_ref().map_or(0.0, |waves| waves.0(point.as_vec3()).into())
    }

    /// Visits the sign and the planes of each cell that may reach into a ball. Of a curved surface, they hold only near it.
    pub(super) fn for_each_cell(
        &self,
        center: DVec3,
        radius: f64,
        visit: &mut dyn FnMut(f64, &[Plane]),
    ) {
        let mut visit = |sign, planes: &[Plane]| {
            if !planes.iter().any(|plane| plane.height(center) >= radius) {
                visit(sign, planes);
            }
        };
        match *self.bounds {
            Bounds::Everywhere => visit(1.0, &[]),
            Bounds::HalfSpace(calm) if self.waves.is_none() => visit(1.0, &[calm]),
            Bounds::HalfSpace(calm) => {
                let (foot, span) = (
                    center - calm.normal * calm.height(center),
                    (WAVE_SPAN * radius).max(f64::MIN_POSITIVE),
                );
                let (u, v) = calm.normal.any_orthonormal_pair();
                let [a, b, c, d] = [u, -u, v, -v].map(|way| self.swell(foot + way * span));
                let normal = calm.normal - (u * (a - b) + v * (c - d)) / (2.0 * span);
                visit(
                    1.0,
                    &[Plane::through(foot + calm.normal * ((a + b + c + d) / 4.0), normal, true)],
                );
            }
            Bounds::Solid { center: middle, radius: reach, ball, ref cells } => {
                let (outward, distance) = (center - middle).normalize_and_length();
                if let Some(size) = ball.filter(|&size| radius < SMALL_BESIDE_BALL * size) {
                    visit(1.0, &[Plane::through(middle + outward * size, outward, true)]);
                } else if distance < radius + reach {
                    cells.iter().for_each(|cell| visit(cell.sign, &cell.planes));
                }
            }
        }
    }

    pub(super) fn cover(&self, center: DVec3, radius: f64) -> Cover {
        let (mut count, mut is_cut) = (0.0, false);
        self.for_each_cell(center, radius, &mut |sign, planes| {
            count += sign;
            is_cut |= !planes.iter().all(|plane| plane.height(center) <= -radius);
        });
        match (is_cut, count > 0.0) {
            (true, _) => Cover::Part,
            (false, true) => Cover::Whole,
            (false, false) => Cover::None,
        }
    }
}

/// Every sound fluid, the densest first.
#[derive(Resource, Default)]
pub(crate) struct Fluids(pub Vec<Region>);

impl Fluids {
    /// Those that act on `body`.
    pub fn around(&self, body: Entity) -> impl Iterator<Item = &Region> + Clone {
        self.0.iter().filter(move |region| region.owner != body)
    }

    /// The fluid that all of the `bodies` are in, wherever they are, if there is one.
    #[inline]
    pub fn uniform(&self, bodies: &[Entity]) -> Option<Fluid> {
        let region = self.0.first()?;
        let is_uniform = matches!(*region.bounds, Bounds::Everywhere) && region.field.is_none();
        (is_uniform && !bodies.contains(&region.owner)).then_some(region.fluid)
    }

    /// The one fluid that a ball around `body` is in, which is empty in a vacuum. `None` if a surface may cut the ball, or the fluid is bad.
    #[inline]
    pub fn surrounding(&self, body: Entity, center: DVec3, radius: f64) -> Option<Fluid> {
        for region in self.around(body) {
            match *region.bounds {
                Bounds::Everywhere if region.field.is_none() => return Some(region.fluid),
                _ => match region.cover(center, radius) {
                    Cover::None => {}
                    Cover::Part => return None,
                    Cover::Whole => return Some(region.at(center)).filter(|it| it.check().is_ok()),
                },
            }
        }
        Some(Fluid::new(0.0))
    }
}

impl Bounds {
    fn new(shape: Option<&Shape>, pose: &Pose) -> Result<Self, Flaw> {
        let affine = pose.affine;
        let form = match shape {
            None => return Ok(Self::Everywhere),
            Some(Shape::HalfSpace(plane)) => {
                let normal = affine.matrix3.inverse().transpose() * plane.normal.as_dvec3();
                let normal = normal.try_normalize().ok_or(Flaw::HoldsNoFluid)?;
                return Ok(Self::HalfSpace(Plane::through(affine.translation, normal, true)));
            }
            Some(Shape::Heightfield(_)) => None,
            Some(shape) => Form::of(shape, Some(PLANAR_DEPTH))?,
        };
        let form = form.filter(|form| form.volume > 0.0).ok_or(Flaw::HoldsNoFluid)?;
        let (center, is_inside_out) = (
            affine.transform_point3(form.center),
            form.faceted_volume * affine.matrix3.determinant() < 0.0,
        );
        let mut faces = Vec::new();
        form.for_each_triangle(&mut |[a, b, c]| {
            faces.push(
                if is_inside_out { [a, c, b] } else { [a, b, c] }
                    .map(|corner| affine.transform_point3(corner)),
            );
        });
        let (scale, radius) = (pose.scale.abs(), form.radius * stretch(affine.matrix3));
        let ball =
            form.ball.filter(|_| scale == DVec3::splat(scale.x)).map(|radius| radius * scale.x);
        // A pool may be scaled to nothing as it drains.
        let cells = if affine.matrix3.determinant() == 0.0 {
            Vec::new()
        } else {
            cells_of(&faces, center, form.ball.is_some(), radius)
        };
        Ok(Self::Solid { center, radius, ball, cells })
    }
}

/// One cell if the `faces` are convex, and else a tetrahedron from the `center` to each.
fn cells_of(faces: &[[DVec3; 3]], center: DVec3, is_convex: bool, radius: f64) -> Vec<Cell> {
    let plane_of =
        |[a, b, c]: [DVec3; 3], is_surface| Plane::through(a, (b - a).cross(c - a), is_surface);
    let mut planes = Vec::from_iter(faces.iter().map(|&face| plane_of(face, true)));
    let is_outermost = |plane: &Plane| {
        faces
            .as_flattened()
            .iter()
            .all(|&it| plane.height(it) <= ON_FACE * radius.min(it.distance(center)))
    };
    if is_convex || planes.iter().all(is_outermost) {
        // No two faces of a convex solid face one way, unless they are one.
        let direction = |plane: &Plane| (plane.normal / ON_FACE).round().as_i64vec3().to_array();
        planes.retain(|plane| plane.normal != DVec3::ZERO);
        planes.compact_sort_by_key(direction);
        planes.dedup_by_key(|plane| direction(plane));
        return vec![Cell { sign: 1.0, planes }];
    }
    let cell = |(&[a, b, c], plane): (&[DVec3; 3], &Plane)| {
        let (sign, [b, c]) =
            if plane.height(center) < 0.0 { (1.0, [b, c]) } else { (-1.0, [c, b]) };
        let sides =
            [[center, b, a], [center, c, b], [center, a, c]].map(|side| plane_of(side, false));
        Cell { sign, planes: [plane_of([a, b, c], true)].into_iter().chain(sides).collect() }
    };
    faces.iter().zip(&planes).filter(|(_, plane)| plane.height(center) != 0.0).map(cell).collect()
}

#[derive(QueryData)]
pub(crate) struct Source {
    entity: Entity,
    fluid: &'static Fluid,
    shape: Option<&'static Shape>,
    waves: Option<&'static Waves>,
    field: Option<&'static FluidField>,
    part: Option<&'static PartOf>,
    is_owner: Has<PartOwner>,
    is_body: Has<InverseInertiaLocal>,
    is_static: Has<Static>,
}

impl SourceItem<'_, '_> {
    fn region(&self, pose: Option<Pose>, old: Option<&Region>) -> Result<Region, Fault> {
        self.fluid.check()?;
        let pose = pose
            .filter(|pose| pose.affine.is_finite())
            .ok_or(Fault::NotFinite(Input::Transform))?;
        let (shape, bounds) = match old
            .filter(|old| old.affine == pose.affine && old.shape.as_deref() == self.shape)
        {
            Some(old) => (old.shape.clone(), old.bounds.clone()),
            None => {
                let bounds = Bounds::new(self.shape, &pose)
                    .map_err(|flaw| Fault::Part(self.entity, flaw))?;
                (self.shape.cloned().map(Arc::new), Arc::new(bounds))
            }
        };
        Ok(Region {
            entity: self.entity,
            owner: self.part.map_or(self.entity, PartOf::body),
            fluid: *self.fluid,
            shape,
            affine: pose.affine,
            waves: self.waves.cloned(),
            field: self.field.cloned(),
            bounds,
        })
    }
}

/// If any has changed, it has each sleeper checked.
pub(crate) fn gather_fluids(
    sources: Query<Source, Without<Dormant>>,
    sleepers: Query<Entity, With<Sleeping>>,
    mut reader: BodyReader,
    mut fluids: ResMut<Fluids>,
    mut edits: ResMut<Edits>,
    mut reporter: FaultReporter,
    labels: EntityLabels,
    mut warned: Local<EntityHashSet>,
) {
    reader.clear_pose_cache();
    let old = EntityHashMap::from_iter(fluids.0.iter().map(|region| (region.entity, region)));
    let mut regions = Vec::new();
    for source in &sources {
        let result = source
            .region(reader.pose(source.entity), old.get(&source.entity).copied())
            .map(|it| regions.push(it));
        match result {
            _ if !(source.is_owner || source.is_body || source.is_static) => {
                reporter.report_fluid(source.entity, result)
            }
            // Its `Fault` is that of the body or the collider.
            Err(fault) if warned.insert(source.entity) => {
                warn!("The Fluid of {} acts on nothing: {fault}", labels.of(source.entity))
            }
            Err(_) => {}
            Ok(()) => _ = warned.remove(&source.entity),
        }
    }
    drop(old);
    let name = |it: &Region| {
        let values = it.fluid.velocity.extend(it.fluid.viscosity).to_array().map(f64::from);
        fingerprint(it.affine.to_cols_array().into_iter().chain(values))
    };
    regions.compact_sort_by(|one, other| {
        other.fluid.density.total_cmp(&one.fluid.density).then_with(|| name(one).cmp(&name(other)))
    });
    if regions != fluids.0 {
        fluids.0 = regions;
        edits.motion.extend(&sleepers);
    }
}
