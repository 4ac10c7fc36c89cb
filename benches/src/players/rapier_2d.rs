//! A scene of unit squares on a slab, in Rapier's build for 2D.

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_rapier2d::prelude::*;

use super::Player;
use crate::{
    basics::{DT, TICK},
    scenes::{Body, Scene, ground::SLAB_SIZE, script::Cast},
};

pub struct Rapier2d {
    app: App,
    bodies: Vec<Entity>,
}

impl Rapier2d {
    pub fn new(scene: &Scene) -> Self {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, TransformPlugin))
            .insert_resource(TimeUpdateStrategy::ManualDuration(TICK))
            .insert_resource(TimestepMode::Fixed { dt: DT, substeps: 1 })
            .add_plugins(RapierPhysicsPlugin::<()>::default().in_fixed_schedule());
        app.finish();
        app.update();
        let (world, half) = (app.world_mut(), SLAB_SIZE / 2.0);
        let mut settings = world.query::<&mut RapierConfiguration>();
        settings.iter_mut(world).for_each(|mut it| it.gravity = Vec2::NEG_Y * scene.gravity);
        let below = Transform::from_xyz(0.0, -half.y, 0.0);
        world.spawn((
            RigidBody::Fixed,
            Collider::cuboid(half.x, half.y),
            below,
            GlobalTransform::from(below),
        ));
        let bodies = scene.bodies.iter().map(|body| spawn(world, body)).collect();
        Self { app, bodies }
    }
}

fn spawn(world: &mut World, body: &Body) -> Entity {
    let motion = (RigidBody::Dynamic, Velocity::linear(body.velocity.xy()), Sleeping::disabled());
    world
        .spawn((motion, Collider::cuboid(0.5, 0.5), body.pose, GlobalTransform::from(body.pose)))
        .id()
}

impl Cast for Rapier2d {
    fn respawn(&mut self, index: usize, body: Body) {
        self.app.world_mut().despawn(self.bodies[index]);
        self.bodies[index] = spawn(self.app.world_mut(), &body);
    }

    fn set_velocity(&mut self, index: usize, velocity: Vec3) {
        self.app.world_mut().entity_mut(self.bodies[index]).insert(Velocity::linear(velocity.xy()));
    }

    fn walk(&mut self, _: usize, _: Vec3) {
        unreachable!("no 2D scene has a character")
    }

    fn pose(&self, index: usize) -> Transform {
        *self.app.world().get(self.bodies[index]).expect("a body")
    }
}

impl Player for Rapier2d {
    fn frame(&mut self) {
        self.app.update();
    }

    fn is_broken(&self, _: usize) -> bool {
        unreachable!("no 2D scene has a joint")
    }
}
