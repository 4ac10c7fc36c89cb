//! The impulses of contacts.

mod bounces;
mod bystanders;
mod crowds;
mod heaps;
mod hits;
mod loads;
mod pinches;
mod rolling;
mod toys;
