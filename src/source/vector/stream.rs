//! Reads a vector file a piece at a time, so that none need fit in memory and tasks can share one.

use std::path::{Path, PathBuf};
use std::{fmt, panic};

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::draft::{Layer, Threads};
use super::input::{self, Input};
use super::locate::Locator;
use super::reader::{Chunk, Reader, Scan, Schema};
use super::{Options, Parsed, columns, open_reader};
use crate::Result;
use crate::error::InFile;
use crate::projection::crs::Crs;
use crate::source::guard::{guarded_alone, unguarded};
use crate::source::{Features, Field, FieldType, Part, Shape, Table};

/// A batch of this many points stays in a core's cache.
const BATCH_RECORDS: u32 = 1 << 16;
const BATCH_BYTES: u64 = 4 << 20;
/// The start of a file that shows its fields and their types, where no header does.
pub(super) const SAMPLE_BYTES: u64 = 1 << 20;

/// One layer of a vector file, divided into chunks that can be read in any order, on any thread or machine.
///
/// ```
/// use terrella::source::vector::{Options, Stream};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("towns.csv");
/// # std::fs::write(&path, "name,lon,lat\nLima,-77,-12\nOslo,10.7,59.9\n")?;
/// let stream = Stream::open(&path, &Options::default(), Some(&["name".into()]))?;
/// let mut towns = 0;
/// for chunk in stream.chunks(64 << 20)? {
///     stream.read(&chunk, &mut |batch| {
///         towns += batch.records.table().len();
///         Ok(())
///     })?;
/// }
/// assert_eq!(towns, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Stream {
    /// What errors call the file.
    name: PathBuf,
    reader: Box<dyn Reader>,
    /// Whether a chunk can be reached without unpacking all that comes before it.
    is_divisible: bool,
    locator: Locator,
    /// The name of each field that batches have, and its type unless the first records have no value for it.
    fields: Vec<(String, Option<FieldType>)>,
    /// Their names, unless all are wanted.
    wanted: Option<Vec<String>>,
    pub(super) batch_records: u32,
}

/// Some records of a chunk, in the file's order.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    /// The sound records, in degrees on WGS 84.
    pub records: Records,
    /// The damaged records, if [`Options::skip_bad`] is set. Otherwise the first is an error.
    pub rejected: Vec<Rejected>,
}

/// Geometry with one row of attributes for each record. One file may give batches of both kinds.
#[derive(Clone, Debug, PartialEq)]
pub enum Records {
    /// Each record is one point, as in a table of longitudes and latitudes.
    Points {
        /// Longitude and latitude for each row of the table.
        positions: Vec<[f64; 2]>,
        /// The attributes.
        table: Table,
    },
    /// Records of any shape, or of none.
    Features(Features),
}

/// A record that was set aside.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rejected {
    /// Where it is in its file, such as `line 12`.
    pub place: String,
    /// What is wrong with it.
    pub cause: String,
}

impl fmt::Display for Rejected {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.place, self.cause)
    }
}

impl Stream {
    /// Opens a file. Batches have the `fields` named, in that order, or all the file's if there is no list.
    ///
    /// This reads the header, or the first megabyte of text. Keep one stream for all the chunks that a process reads.
    pub fn open(path: &Path, options: &Options, fields: Option<&[String]>) -> Result<Self> {
        let name = input::name(path);
        guarded_alone(name, || {
            let input = Input::open(path).in_file(name)?;
            let is_divisible = input.is_plain_file();
            let reader = open_reader(input, options).map_err(|refusal| refusal.in_file(name))?;
            let (head, known) = survey(&*reader, fields).in_file(name)?;
            let locator = Locator::new(&head, options).in_file(name)?;
            let chosen = fields.map(|fields| choose(&known, fields)).transpose().in_file(name)?;
            let wanted = chosen.as_ref().map(|chosen| chosen.iter().map(|(name, _)| name.clone()).collect());
            let (name, fields) = (name.to_owned(), chosen.unwrap_or(known));
            Ok(Self { name, reader, is_divisible, locator, fields, wanted, batch_records: BATCH_RECORDS })
        })
    }

    /// The number of records, damaged and deleted ones among them, if the file's header says.
    pub fn records(&self) -> Option<u64> {
        self.reader.records()
    }

    /// The first columns of every batch's table.
    ///
    /// Where a format declares no types they are those of the first records, and a batch's own type is wider if
    /// its values are. If all fields are wanted, a batch of GeoJSON, KML or GPX may have further ones after these.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = Field<'_>> {
        self.fields.iter().map(|(name, kind)| Field { name, kind: kind.unwrap_or(FieldType::Text) })
    }

    /// The coordinate system that the file is in, such as `EPSG:4326`.
    pub fn crs(&self) -> &str {
        self.locator.crs_name()
    }

    /// That system, unless it is degrees on WGS 84.
    pub(crate) fn foreign_crs(&self) -> Option<&Crs> {
        self.locator.foreign_crs()
    }

    /// Divides the file into one or more chunks of about so many bytes, the same way each time.
    pub fn chunks(&self, bytes: u64) -> Result<Vec<Chunk>> {
        if !self.is_divisible {
            return Ok(vec![Chunk::ALL]);
        }
        guarded_alone(&self.name, || self.reader.chunks(bytes.max(1)).in_file(&self.name))
    }

    /// Reads a chunk on this thread, and hands its records over in batches of bounded size.
    pub fn read(&self, chunk: &Chunk, take: &mut dyn FnMut(Batch) -> Result<()>) -> Result<()> {
        self.read_with_places(chunk, &mut |batch, _| take(batch))
    }

    /// The same, with a way to word where in the file each sound row of a batch is.
    pub(crate) fn read_with_places(&self, chunk: &Chunk, take: &mut TakeWithPlaces) -> Result<()> {
        let fields = self.wanted.as_deref();
        let scan = Scan { fields, records: self.batch_records, bytes: BATCH_BYTES, threads: Threads::One };
        // What goes wrong in `take`, or in placing a batch, is kept from the reader, which would reword it.
        let mut taken = Ok(Ok(()));
        let mut hand_over = |layer: Layer| {
            let place = layer.place.clone();
            taken = match self.batch(layer) {
                Ok(batch) if batch.records.table().is_empty() && batch.rejected.is_empty() => return Ok(()),
                Ok(batch) => {
                    let rows = batch.records.table().stored_rows();
                    unguarded(|| take(batch, &|row| place(rows.as_ref().map_or(row as u32, |rows| rows[row]))))
                }
                Err(cause) => Ok(Err(cause).in_file(&self.name)),
            };
            if matches!(taken, Ok(Ok(()))) { Ok(()) } else { Err(String::new()) }
        };
        let scanned = guarded_alone(&self.name, || self.reader.scan(chunk, scan, &mut hand_over).in_file(&self.name));
        taken.unwrap_or_else(|panic| panic::resume_unwind(panic)).and(scanned)
    }

    fn batch(&self, mut layer: Layer) -> Parsed<Batch> {
        layer.table.arrange(&self.fields, self.wanted.is_none());
        self.locator.batch(layer)
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Stream").field("path", &self.name).field("fields", &self.fields).finish()
    }
}

type TakeWithPlaces<'a> = dyn FnMut(Batch, &dyn Fn(usize) -> String) -> Result<()> + 'a;
type Fields = Vec<(String, Option<FieldType>)>;

/// The first batch of a file and its fields. Where any record may bring a field, it reads on until `wanted` are seen.
fn survey(reader: &dyn Reader, wanted: Option<&[String]>) -> Parsed<(Layer, Fields)> {
    let schema = reader.schema();
    let (mut head, mut fields, mut is_done) = (None, Fields::new(), false);
    let is_wanted =
        |name: &str| wanted.is_none_or(|wanted| wanted.iter().any(|other| other.to_lowercase() == name.to_lowercase()));
    let chunk = if schema == Schema::Declared { Chunk::NONE } else { Chunk::ALL };
    let scan = Scan { bytes: SAMPLE_BYTES, threads: Threads::One, ..Scan::WHOLE };
    let scanned = reader.scan(&chunk, scan, &mut |layer| {
        let seen: FxHashSet<_> = fields.iter().map(|(name, _)| name.clone()).collect();
        for (column, name) in layer.table.names().enumerate().filter(|(_, name)| !seen.contains(*name)) {
            fields.push((name.to_owned(), is_wanted(name).then(|| layer.table.known_type(column)).flatten()));
        }
        head.get_or_insert(layer);
        is_done = schema != Schema::Open || choose(&fields, wanted.unwrap_or_default()).is_ok();
        if is_done { Err(String::new()) } else { Ok(()) }
    });
    if !is_done {
        scanned?;
    }
    Ok((head.ok_or("it is empty")?, fields))
}

fn choose(known: &Fields, wanted: &[String]) -> Parsed<Fields> {
    let names: Vec<_> = known.iter().map(|(name, _)| name.as_str()).collect();
    wanted.iter().map(|wanted| Ok(known[columns::named(&names, wanted, "field")?].clone())).collect()
}

impl Records {
    /// The attributes.
    pub fn table(&self) -> &Table {
        match self {
            Self::Points { table, .. } | Self::Features(Features { table, .. }) => table,
        }
    }

    /// The same records in the general form.
    pub fn into_features(self) -> Features {
        match self {
            Self::Features(features) => features,
            Self::Points { positions, table } => {
                let point = |row: usize| Part { shape: Shape::Points, range: row..row + 1, feature: row as u32 };
                let parts = (0..positions.len()).map(point).collect();
                Features { coordinates: positions, parts, table, ..Features::default() }
            }
        }
    }
}
