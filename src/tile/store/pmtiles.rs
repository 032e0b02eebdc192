//! PMTiles version 3, clustered, with equal tiles stored once.
//!
//! The header and the root directory take the first 16 KiB. Tiles come next, and then the metadata and the leaf
//! directories, so one pass writes it all.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::spool::{Spool, Spooled};
use crate::Result;
use crate::error::OnDisk;
use crate::job::Stop;
use crate::source::varint;
use crate::tile::{Description, Format};

const HEADER_BYTES: u64 = 127;
/// Readers fetch this much at first, and the root directory must be in it.
const FIRST_BYTES: u64 = 16_384;
const LEAST_LEAF_ENTRIES: usize = 4096;
const NO_COMPRESSION: u8 = 1;
const GZIP: u8 = 2;

/// `run` tiles from `id` on that share their bytes or, if `run` is 0, a directory of the tiles from `id` on.
#[derive(Clone, Copy)]
struct Entry {
    id: u64,
    run: u32,
    offset: u64,
    length: u32,
}

pub(super) fn write(path: &Path, spool: &Spool, description: &Description, stop: &Stop) -> Result<()> {
    let mut output = BufWriter::with_capacity(1 << 20, File::create(path).on_disk(path)?);
    output.seek(SeekFrom::Start(FIRST_BYTES)).on_disk(path)?;
    // Where each distinct file starts, and then where the last one ends.
    let (mut entries, mut offsets) = (Vec::<Entry>::new(), vec![0]);
    spool.each(stop, |Spooled { id, file, bytes, .. }| {
        if let Some(bytes) = bytes {
            output.write_all(bytes).on_disk(path)?;
            offsets.push(offsets[file] + bytes.len() as u64);
        }
        let (id, offset) = (id as u64, offsets[file]);
        match entries.last_mut() {
            Some(last) if last.offset == offset && last.id + u64::from(last.run) == id => last.run += 1,
            _ => entries.push(Entry { id, run: 1, offset, length: (offsets[file + 1] - offset) as u32 }),
        }
        Ok(())
    })?;
    write_index(&mut output, &entries, &offsets, description).and_then(|()| output.flush()).on_disk(path)
}

fn write_index(
    output: &mut (impl Write + Seek),
    entries: &[Entry],
    offsets: &[u64],
    description: &Description,
) -> io::Result<()> {
    let mut metadata = description.tile_json();
    metadata.as_object_mut().map(|fields| fields.remove("tiles"));
    let (metadata, (root, leaves)) = (gzip(metadata.to_string().as_bytes())?, directories(entries)?);
    output.write_all(&metadata)?;
    output.write_all(&leaves)?;

    let [root_bytes, metadata_bytes, leaf_bytes] = [&root, &metadata, &leaves].map(|section| section.len() as u64);
    let (files, tile_bytes) = (offsets.len() as u64 - 1, offsets[offsets.len() - 1]);
    let sections = [
        [HEADER_BYTES, root_bytes],
        [FIRST_BYTES + tile_bytes, metadata_bytes],
        [FIRST_BYTES + tile_bytes + metadata_bytes, leaf_bytes],
        [FIRST_BYTES, tile_bytes],
    ];
    let counts = [entries.iter().map(|entry| u64::from(entry.run)).sum(), entries.len() as u64, files];
    let tile_type = match description.format {
        Format::Mvt => 1,
        Format::Png => 2,
        Format::Jpeg => 3,
        Format::WebP => 4,
    };
    let compression = if description.format == Format::Mvt { GZIP } else { NO_COMPRESSION };
    let (zooms, is_clustered) = (description.zooms, 1);
    let position = |degrees: f64| ((degrees * 1e7).round() as i32).to_le_bytes();
    let mut header = b"PMTiles\x03".to_vec();
    header.extend(sections.as_flattened().iter().chain(&counts).flat_map(|number| number.to_le_bytes()));
    header.extend([is_clustered, GZIP, compression, tile_type, zooms.shallowest, zooms.deepest]);
    header.extend(description.rounded_bounds().into_iter().flat_map(position));
    header.push(zooms.shallowest);
    header.extend(description.center.to_array().into_iter().flat_map(position));
    output.rewind()?;
    output.write_all(&[header, root].concat())
}

/// The root directory and the leaves, which are as small as lets the root fit.
fn directories(entries: &[Entry]) -> io::Result<(Vec<u8>, Vec<u8>)> {
    let fits = |root: &[u8]| HEADER_BYTES + (root.len() as u64) < FIRST_BYTES;
    if entries.len() <= LEAST_LEAF_ENTRIES
        && let root = directory(entries)?
        && fits(&root)
    {
        return Ok((root, Vec::new()));
    }
    let mut leaf_entries = LEAST_LEAF_ENTRIES.max(entries.len() / LEAST_LEAF_ENTRIES);
    loop {
        let (mut pointers, mut leaves) = (Vec::new(), Vec::new());
        for entries in entries.chunks(leaf_entries) {
            let leaf = directory(entries)?;
            pointers.push(Entry { id: entries[0].id, run: 0, offset: leaves.len() as u64, length: leaf.len() as u32 });
            leaves.extend(leaf);
        }
        let root = directory(&pointers)?;
        if fits(&root) {
            return Ok((root, leaves));
        }
        leaf_entries *= 2;
    }
}

/// A count, then each field of all the entries in turn, all as varints.
fn directory(entries: &[Entry]) -> io::Result<Vec<u8>> {
    let with_last = || entries.iter().zip([None].into_iter().chain(entries.iter().map(Some)));
    let steps = with_last().map(|(entry, last)| entry.id - last.map_or(0, |last| last.id));
    let offsets = with_last().map(|(entry, last)| {
        let follows = last.is_some_and(|last| last.offset + u64::from(last.length) == entry.offset);
        if follows { 0 } else { entry.offset + 1 }
    });
    let (runs, lengths) = (entries.iter().map(|entry| entry.run), entries.iter().map(|entry| entry.length));
    let mut bytes = Vec::new();
    let fields = steps.chain(runs.chain(lengths).map(u64::from)).chain(offsets);
    [entries.len() as u64].into_iter().chain(fields).for_each(|number| varint::put(&mut bytes, number));
    gzip(&bytes)
}

fn gzip(plain: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(plain)?;
    encoder.finish()
}
