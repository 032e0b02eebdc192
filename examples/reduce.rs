//! Counts the features in each layer of some archives of vector tiles, over the tiles that all of them have.
//!
//! `cargo run --release --example reduce -- osm.mbtiles tiger.mbtiles [--bbox W,S,E,N | --tiles FILE]`

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;

use clap::Parser;
use terrella::analysis::reduce::{Area, Reduce, Source};
use terrella::sphere::Region;

#[derive(Parser)]
struct Arguments {
    #[arg(required = true)]
    archives: Vec<PathBuf>,
    #[arg(long, allow_hyphen_values = true)]
    bbox: Option<Region>,
    #[arg(long)]
    tiles: Option<PathBuf>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Arguments { archives, bbox, tiles } = Arguments::parse();
    let sources = archives.iter().map(|path| Source::new(path.display().to_string(), path));
    let mut job = Reduce::new(sources.collect::<Result<Vec<_>, _>>()?);
    job.area = match tiles {
        Some(path) => Some(Area::read_tiles(&path, File::open(&path)?)?),
        None => bbox.map(Area::Bbox),
    };

    let mut totals = BTreeMap::<String, usize>::new();
    let summary = job.run(
        |tile, _output| {
            let layers = tile.sources().flat_map(|(_, layers)| layers);
            Ok(Vec::from_iter(layers.map(|layer| (layer.name().to_owned(), layer.len()))))
        },
        |counts, _tile| counts.into_iter().for_each(|(layer, count)| *totals.entry(layer).or_default() += count),
    )?;
    println!("{} features in {} tiles: {totals:?}", totals.values().sum::<usize>(), summary.tiles);
    Ok(())
}
