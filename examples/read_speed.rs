//! Times the vector readers: `cargo run --release --example read_speed -- FILE[#LAYER]...`
//!
//! Prints the best of three runs in milliseconds: to read the file, and to decode every attribute as well.

use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use terrella::source::vector::{self, Options};

fn main() -> terrella::Result<()> {
    for input in std::env::args().skip(1) {
        let (path, layer) = input.split_once('#').map_or((input.as_str(), None), |(path, layer)| (path, Some(layer)));
        let options = Options { layer: layer.map(str::to_owned), ..Options::default() };
        let (mut read, mut decoded) = (Duration::MAX, Duration::MAX);
        for _ in 0..3 {
            let start = Instant::now();
            let table = vector::read(Path::new(path), &options)?.features.table;
            read = read.min(start.elapsed());
            for column in (0..table.names().len()).filter(|_| !table.is_empty()) {
                black_box(table.value(0, column));
            }
            decoded = decoded.min(start.elapsed());
        }
        println!("{input}\t{:.1}\t{:.1}", read.as_secs_f64() * 1e3, decoded.as_secs_f64() * 1e3);
    }
    Ok(())
}
