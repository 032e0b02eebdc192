//! Reads a vector file of any size on one core, and says how fast:
//! `cargo run --release --example stream FILE [FIELD...]`. It also sums the fields named.

use std::time::Instant;

use terrella::source::vector::{Options, Records, Stream};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (path, fields) = arguments.split_first().ok_or("give a file, and any fields to sum")?;
    let start = Instant::now();
    let stream = Stream::open(path.as_ref(), &Options::default(), Some(fields))?;
    let chunks = stream.chunks(64 << 20)?;
    println!("{} chunks in {:.3?}", chunks.len(), start.elapsed());

    let (mut records, mut vertices, mut sums) = (0, 0, vec![0.0; fields.len()]);
    for chunk in &chunks {
        stream.read(chunk, &mut |batch| {
            let table = batch.records.table();
            records += table.len();
            vertices += match &batch.records {
                Records::Points { positions, .. } => positions.len(),
                Records::Features(features) => features.coordinates.len(),
            };
            for (column, sum) in sums.iter_mut().enumerate() {
                *sum += (0..table.len()).filter_map(|row| table.value(row, column).as_number()).sum::<f64>();
            }
            Ok(())
        })?;
    }
    println!("{records} records and {vertices} vertices in {:.3?}", start.elapsed());
    fields.iter().zip(sums).for_each(|(field, sum)| println!("{field} sums to {sum}"));
    Ok(())
}
