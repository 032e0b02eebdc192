//! One palette for a whole animation.
//!
//! Colours are clustered by splitting the most varied cluster again and again, then refined by Lloyd's iteration.
//! Nothing is dithered, so a colour maps to the same entry in every frame, and flat areas stay flat and small.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::export::pixels::{Pixel, pixels};

/// The entry that shows nothing.
pub(super) const TRANSPARENT: u8 = 0;
const MOST_COLOURS: usize = 255;
const REFINEMENTS: usize = 4;
/// Equal pixels in a row that mark a flat colour.
const FLAT_RUN: usize = 8;
/// Stretches the channels by how keenly the eye sees errors in them.
const SENSITIVITY: Vec3 = Vec3::new(3.0, 4.0, 2.0);

type Rgb = [u8; 3];

fn position(colour: Rgb) -> Vec3 {
    Vec3::from(colour.map(f32::from)) * SENSITIVITY
}

/// GIF has no partial transparency.
fn visible_colour([red, green, blue, alpha]: Pixel) -> Option<Rgb> {
    (alpha >= 128).then_some([red, green, blue])
}

/// The colours seen in sample frames.
#[derive(Default)]
pub(super) struct Histogram {
    /// Channel sums and a count, for each cube of colours four levels wide.
    cubes: FxHashMap<Rgb, [u64; 4]>,
    /// Pixels of each exact colour that fills an area.
    flat: FxHashMap<Rgb, u64>,
}

impl Histogram {
    pub fn add(&mut self, rgba: &[u8]) {
        for run in pixels(rgba).chunk_by(|a, b| a == b) {
            let Some(colour) = visible_colour(run[0]) else { continue };
            let totals = self.cubes.entry(colour.map(|channel| channel / 4)).or_default();
            for (total, value) in totals.iter_mut().zip([colour[0], colour[1], colour[2], 1]) {
                *total += u64::from(value) * run.len() as u64;
            }
            if run.len() >= FLAT_RUN {
                *self.flat.entry(colour).or_default() += run.len() as u64;
            }
        }
    }

    pub fn palette(&self) -> Palette {
        let mut cubes = Vec::from_iter(&self.cubes);
        cubes.sort_unstable();
        let shades = Vec::from_iter(cubes.into_iter().map(|(_, totals)| Shade::new(*totals)));
        let mut clusters = split(shades.clone());
        for _ in 0..REFINEMENTS {
            clusters = regroup(&shades, &Vec::from_iter(clusters.iter().map(|cluster| cluster.centre)));
        }
        let centres = Vec::from_iter(clusters.iter().map(|cluster| cluster.centre));
        let mut colours =
            Vec::from_iter(centres.iter().map(|centre| (centre / SENSITIVITY).round().to_array().map(|c| c as u8)));

        // The colour chosen for a sea or a fill should come out exactly, not averaged with the edges near it.
        let mut flat = Vec::from_iter(self.flat.iter().map(|(&colour, &count)| (count, colour)));
        flat.sort_unstable();
        for (count, colour) in flat {
            let cluster = nearest(&centres, position(colour));
            if 3 * count > clusters[cluster].shades.iter().map(|shade| shade.pixels).sum() {
                colours[cluster] = colour;
            }
        }
        Palette::new(colours)
    }
}

/// The mean colour of one cube.
#[derive(Clone, Copy)]
struct Shade {
    position: Vec3,
    pixels: u64,
    weight: f32,
}

impl Shade {
    fn new([red, green, blue, pixels]: [u64; 4]) -> Self {
        let mean = Vec3::from([red, green, blue].map(|sum| sum as f32 / pixels as f32));
        // Less than proportional, so that thin lines and small markers get entries too.
        Self { position: mean * SENSITIVITY, pixels, weight: (pixels as f32).sqrt() }
    }
}

struct Cluster {
    shades: Vec<Shade>,
    centre: Vec3,
    /// The weighted squared error along each channel.
    spread: Vec3,
}

impl Cluster {
    fn new(shades: Vec<Shade>) -> Self {
        let weight: f32 = shades.iter().map(|shade| shade.weight).sum();
        let centre = shades.iter().map(|shade| shade.position * shade.weight).sum::<Vec3>() / weight;
        let spread =
            shades.iter().map(|shade| (shade.position - centre).map(|error| error * error) * shade.weight).sum();
        Self { shades, centre, spread }
    }
}

fn split(shades: Vec<Shade>) -> Vec<Cluster> {
    let mut clusters = vec![Cluster::new(shades)];
    while clusters.len() < MOST_COLOURS {
        let divisible = clusters.iter().enumerate().filter(|(_, cluster)| cluster.shades.len() > 1);
        let widest = divisible.max_by(|a, b| a.1.spread.element_sum().total_cmp(&b.1.spread.element_sum()));
        let Some((index, _)) = widest else { break };
        let Cluster { mut shades, centre, spread } = clusters.swap_remove(index);
        let axis = spread.max_position();
        shades.sort_by(|a, b| a.position[axis].total_cmp(&b.position[axis]));
        let middle = shades.partition_point(|shade| shade.position[axis] < centre[axis]).clamp(1, shades.len() - 1);
        clusters.extend([Cluster::new(shades.split_off(middle)), Cluster::new(shades)]);
    }
    clusters
}

fn regroup(shades: &[Shade], centres: &[Vec3]) -> Vec<Cluster> {
    let homes: Vec<_> = shades.par_iter().map(|shade| nearest(centres, shade.position)).collect();
    let mut groups = vec![Vec::new(); centres.len()];
    homes.into_iter().zip(shades).for_each(|(home, &shade)| groups[home].push(shade));
    groups.into_iter().filter(|group| !group.is_empty()).map(Cluster::new).collect()
}

fn nearest(centres: &[Vec3], position: Vec3) -> usize {
    // Floats that are not negative order as their bits do.
    (0..centres.len()).min_by_key(|&index| centres[index].distance_squared(position).to_bits()).unwrap_or(0)
}

/// Up to 255 colours, after the [`TRANSPARENT`] entry.
pub(super) struct Palette {
    colours: Vec<Rgb>,
    positions: Vec<Vec3>,
    /// The entry for each 24-bit colour, or [`TRANSPARENT`] until that colour is first met.
    entries: Vec<AtomicU8>,
}

impl Palette {
    fn new(mut colours: Vec<Rgb>) -> Self {
        if colours.is_empty() {
            colours.push([0; 3]);
        }
        let positions = colours.iter().copied().map(position).collect();
        Self { colours, positions, entries: (0..1 << 24).map(|_| AtomicU8::new(TRANSPARENT)).collect() }
    }

    /// Red, green and blue of every entry.
    pub fn table(&self) -> Vec<u8> {
        [&[255; 3], self.colours.as_flattened()].concat()
    }

    /// The entry for each pixel.
    pub fn map(&self, rgba: &[u8]) -> Vec<u8> {
        let entry = |&pixel: &Pixel| visible_colour(pixel).map_or(TRANSPARENT, |colour| self.entry(colour));
        pixels(rgba).par_iter().with_min_len(1 << 14).map(entry).collect()
    }

    fn entry(&self, colour: Rgb) -> u8 {
        let known = &self.entries[u32::from_le_bytes([colour[0], colour[1], colour[2], 0]) as usize];
        let mut entry = known.load(Relaxed);
        if entry == TRANSPARENT {
            entry = 1 + nearest(&self.positions, position(colour)) as u8;
            known.store(entry, Relaxed);
        }
        entry
    }
}
