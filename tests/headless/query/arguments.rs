//! Arguments that mean nothing.

use super::*;
use crate::support::logs::warnings_about;

#[test]
fn a_bad_argument_gives_no_hit_and_a_warning() {
    let mut sim = Sim::new();
    sim.spawn(fixture(Sphere::new(100.0), default()));
    sim.ticks(1);
    let (filter, pose) = (SpatialFilter::default(), Isometry3d::IDENTITY);
    sim.space(|space| {
        let cast = |shape: Shape, pose| space.cast_shape(&shape, pose, Dir3::X, 1.0, &filter);
        assert!(
            space.cast_ray(ALONG_X, 0.0, &filter).is_some()
                && cast(Shape::default(), pose).is_some()
        );
        let queries: [(&str, &dyn Fn() -> Option<Hit>); 8] = [
            ("its place is NaN", &|| space.cast_ray(Ray3d::new(Vec3::NAN, Dir3::X), 1.0, &filter)),
            ("its place is NaN", &|| space.nearest_point_2d(Vec2::INFINITY, 1.0, &filter)),
            ("its greatest distance", &|| space.cast_ray(ALONG_X, f32::NAN, &filter)),
            ("its greatest distance", &|| space.nearest_point(Vec3::ZERO, -1.0, &filter)),
            ("its direction or its rotation", &|| cast(Shape::default(), Quat::NAN.into())),
            ("its shape is endless", &|| cast(InfinitePlane3d::default().into(), pose)),
            ("a size", &|| cast(Sphere { radius: -1.0 }.into(), pose)),
            ("a size", &|| {
                space.overlaps(&Sphere { radius: f32::NAN }.into(), pose, &filter).pop()
            }),
        ];
        for (cause, query) in queries {
            let warnings =
                || warnings_about(&format!("A SpatialQuery finds nothing: {cause}")).len();
            let before = warnings();
            assert_eq!(query(), None, "{cause}");
            assert!(warnings() > before, "{cause}: {:?}", warnings_about("A SpatialQuery").last());
        }
    });
}
