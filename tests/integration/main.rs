//! All integration tests, in one binary.

mod animation;
mod command;
mod deep_zoom;
mod figures;
mod formats;
mod jobs;
mod library;
mod oracle;
mod projections;
mod rotations;
mod scenes;
mod shapes;
mod sheets;
mod strokes;
mod support;
mod tiles;
mod viewer;
