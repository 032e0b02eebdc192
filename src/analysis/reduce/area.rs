//! The ways of saying which tiles to visit, and the tiles that each means.

use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use glam::DVec2;

use super::Tile;
use super::cover::{Cover, MOST_RUNS, too_large};
use crate::error::InFile;
use crate::source::tiles::{DEEPEST_ZOOM, fraction_of};
use crate::source::{Features, Shape};
use crate::sphere::fixed::{self, Position};
use crate::sphere::{Region, rings};
use crate::{Error, Result};

/// What is nearer than this share of the world to a tile's border is on it: twice the error of a [`Position`] at 85°.
const ON_BORDER: f64 = 3e-9;
const LONGEST_LINE: u64 = 1000;

/// The tiles of a job.
#[derive(Clone, Debug, PartialEq)]
pub enum Area {
    /// Those that a box overlaps.
    Bbox(Region),
    /// Those that any point, line or polygon lies in. A polygon that only touches a tile's border does not.
    Shapes(Box<Features>),
    /// These, each once. One of another zoom stands for the tiles that it holds, or the one that holds it.
    Tiles(Vec<Tile>),
    /// Those of the archive that is the source of this name.
    Cover(String),
}

impl Area {
    /// Reads a list as [`Area::read_tiles`] does, from a file, from S3 or from `-`.
    pub fn open_tiles(path: &Path) -> Result<Self> {
        match path == Path::new("-") {
            true => Self::read_tiles("standard input".as_ref(), std::io::stdin()),
            false => Self::read_tiles(path, crate::storage::open(path)?),
        }
    }

    /// Reads lines of `x y z`, `[x, y, z]` or `z/x/y`. Errors call the list `name`.
    pub fn read_tiles(name: &Path, list: impl Read) -> Result<Self> {
        let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new().bom_override(true).strip_bom(true).build(list);
        let (mut reader, mut tiles, mut line) = (BufReader::new(decoded), Vec::new(), Vec::new());
        for number in 1u64.. {
            line.clear();
            let length = reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).in_file(name)?;
            let text = String::from_utf8_lossy(&line);
            let fault = |cause| {
                Error::file(name, format!("line {number}, `{:.40}`: {cause}", text.trim().escape_debug().to_string()))
            };
            if length == 0 {
                break;
            } else if length as u64 == LONGEST_LINE {
                return Err(fault("it is too long to be `x y z`; give one tile to a line".into()));
            }
            for part in text.split('\r') {
                tiles.extend(tile_in(part).map_err(fault)?);
            }
        }
        if tiles.is_empty() {
            return Err(Error::file(name, "it lists no tiles; give lines of `x y z`"));
        }
        Ok(Self::Tiles(tiles))
    }
}

/// Nothing for a blank line, a comment or the heading `x y z`.
fn tile_in(line: &str) -> Result<Option<Tile>, String> {
    // A spreadsheet's `#REF!` is no comment.
    let line = line.split("# ").next().filter(|line| line.trim() != "#").unwrap_or_default();
    let is_gap = |letter: char| letter.is_whitespace() || ",;/[]\"\u{FEFF}\u{1A}".contains(letter);
    let mut words: Vec<_> = line.split(is_gap).filter(|word| !word.is_empty()).collect();
    if words.is_empty() || words.concat().eq_ignore_ascii_case("xyz") {
        return Ok(None);
    } else if line.contains('/') {
        words.rotate_left(1);
    }
    let numbers = words
        .iter()
        .map(|word| word.strip_suffix(".0").unwrap_or(word).parse::<u32>().ok())
        .collect::<Option<Vec<_>>>();
    let Some(&[x, y, zoom]) = numbers.as_deref() else { return Err("it is not three whole numbers, `x y z`".into()) };
    let tile = Tile { zoom: zoom.try_into().unwrap_or(u8::MAX), x, y };
    let refusal = || format!("there is no column {x} and row {y} at zoom {zoom}; the order is `x y z`, or `z/x/y`");
    exists(tile).then_some(Some(tile)).ok_or_else(refusal)
}

fn exists(Tile { zoom, x, y }: Tile) -> bool {
    zoom <= DEEPEST_ZOOM && x.max(y) >> zoom == 0
}

/// Gathers the tiles that shapes lie in.
pub(super) struct Coverer {
    zoom: u8,
    /// Tiles to a side of the world.
    side: f64,
    pub cover: Cover,
}

impl Coverer {
    pub fn new(zoom: u8) -> Self {
        Self { zoom, side: f64::from(1u32 << zoom), cover: Cover::default() }
    }

    pub fn add_tiles(&mut self, tiles: &[Tile]) -> Result<()> {
        let mut tiles = tiles.to_vec();
        tiles.sort_unstable();
        tiles.dedup();
        for tile in tiles {
            if !exists(tile) {
                return Err(Error::Usage(format!("there is no {tile}")));
            }
            let (up, down) = (tile.zoom.saturating_sub(self.zoom), self.zoom.saturating_sub(tile.zoom));
            let span = |index: u32| i64::from(index >> up) << down..i64::from((index >> up) + 1) << down;
            self.add_block(span(tile.x), span(tile.y))?;
        }
        Ok(())
    }

    pub fn add_bbox(&mut self, region: Region) -> Result<()> {
        let [low, high] = region.corners();
        let columns = solid(self.column_of(low.x), self.column_of(high.x));
        self.add_block(columns, solid(self.row_of(high.y), self.row_of(low.y)))
    }

    pub fn add_shapes(&mut self, features: &Features) -> Result<()> {
        for parts in features.parts.chunk_by(|_, next| next.shape == Shape::Hole) {
            let mut paths = parts.iter().map(|part| &features.coordinates[part.range.clone()]);
            match parts[0].shape {
                Shape::Points => {
                    paths.flatten().try_for_each(|&place| self.add_edge([DVec2::from(place); 2], solid, |_, _| {}))?
                }
                Shape::Line => paths.try_for_each(|line| self.add_line(&rings::line(line, features.edges)))?,
                _ => self.add_polygon(&rings::polygon(paths, features.edges, features.winding).rings)?,
            }
        }
        Ok(())
    }

    fn add_line(&mut self, line: &[Position]) -> Result<()> {
        let following = line.iter().skip(1).chain(line.first().filter(|_| line.len() == 1));
        line.iter().zip(following).try_for_each(|(a, b)| self.add_edge([a, b].map(degrees), solid, |_, _| {}))
    }

    /// Its outline, and in each column what is inside along the column's middle.
    fn add_polygon(&mut self, rings: &[Vec<Position>]) -> Result<()> {
        let (mut crossings, side) = (Vec::new(), self.side as i64);
        for (a, b) in rings.iter().flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1))) {
            self.add_edge([a, b].map(degrees), open, |column, row| crossings.push((column.rem_euclid(side), row)))?;
            if crossings.len() > MOST_RUNS {
                return Err(too_large());
            }
        }
        crossings.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let mut pairs = crossings.as_chunks().0.iter();
        pairs.try_for_each(|&[(column, top), (_, bottom)]| self.add_block(column..column + 1, open(top, bottom)))
    }

    /// The edge is straight in degrees. `cross` is told where it passes the middle of each column.
    fn add_edge(
        &mut self,
        ends: [DVec2; 2],
        span: fn(f64, f64) -> Range<i64>,
        mut cross: impl FnMut(i64, f64),
    ) -> Result<()> {
        let [west, east] = if ends[0].x <= ends[1].x { ends } else { [ends[1], ends[0]] };
        let (left, right) = (self.column_of(west.x), self.column_of(east.x));
        if right - left > MOST_RUNS as f64 {
            return Err(too_large());
        }
        for column in span(left, right) {
            let row_at =
                |x: f64| self.row_of(west.y + (east.y - west.y) * ((x - left) / (right - left)).clamp(0.0, 1.0));
            let x = column as f64;
            let [a, b] =
                if left == right { [west.y, east.y].map(|lat| self.row_of(lat)) } else { [x, x + 1.0].map(row_at) };
            if (left..right).contains(&(x + 0.5)) {
                cross(column, row_at(x + 0.5));
            }
            self.add_block(column..column + 1, span(a.min(b), a.max(b)))?;
        }
        Ok(())
    }

    /// Columns wrap, and what is past the last row is in it.
    fn add_block(&mut self, columns: Range<i64>, rows: Range<i64>) -> Result<()> {
        let side = self.side as i64;
        if columns.end - columns.start > MOST_RUNS as i64 {
            return Err(too_large());
        } else if rows.is_empty() {
            return Ok(());
        }
        let rows = rows.start.min(side - 1) as u32..rows.end.min(side) as u32;
        columns.into_iter().try_for_each(|column| self.cover.add(column.rem_euclid(side) as u32, rows.clone()))
    }

    fn column_of(&self, longitude: f64) -> f64 {
        self.snapped(longitude / 360.0 + 0.5)
    }

    fn row_of(&self, latitude: f64) -> f64 {
        self.snapped(fraction_of([0.0, latitude]).y.clamp(0.0, 1.0))
    }

    fn snapped(&self, fraction: f64) -> f64 {
        let tiles = fraction * self.side;
        if (tiles - tiles.round()).abs() < (ON_BORDER * self.side).min(1e-2) { tiles.round() } else { tiles }
    }
}

fn degrees(position: &Position) -> DVec2 {
    DVec2::from(position.map(|units| units as f64)) / fixed::UNITS_PER_DEGREE
}

/// The tiles whose insides an interval meets.
fn open(low: f64, high: f64) -> Range<i64> {
    low.floor() as i64..high.ceil() as i64
}

/// The same, but what lies on a border is in the tile after it.
fn solid(low: f64, high: f64) -> Range<i64> {
    let Range { start, end } = open(low, high);
    start..end.max(start + 1)
}
