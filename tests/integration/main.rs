//! All integration tests, in one binary.

mod analysis;
mod animation;
mod cluster;
mod command;
mod deep_zoom;
#[cfg(feature = "http")]
mod fetching;
mod figures;
mod formats;
#[cfg(feature = "http")]
mod http;
mod imports;
mod jobs;
mod large_images;
mod library;
mod manual;
mod oracle;
mod packs;
mod plots;
mod projections;
mod reduce;
mod rotations;
mod scenes;
mod shapes;
mod sheets;
mod strokes;
mod support;
mod tiles;
mod viewer;
