//! Gathers the records of a sheet, all of them or a batch, into a layer.

use std::sync::Arc;

use glam::DVec2;

use super::Parsed;
use super::columns::Location;
use super::draft::{Draft, Layer, Threads, parse_in_order};
use super::sheet::Header;
use super::sheet_rows::{Row, Rows};
use super::sheet_table::{Batch, Records, Sample};

/// Records that follow one another.
#[derive(Default)]
pub struct Gathered {
    draft: Draft,
    records: Records,
    /// The line of each record.
    lines: Vec<u32>,
    /// The EPSG code that geometries name.
    srid: Option<u32>,
    short_rows: u64,
    /// Whether the last record is a row of totals.
    has_total: bool,
    /// The bytes of text that they came from.
    pub bytes: u64,
}

/// What the last row of a sheet is judged by.
#[derive(Default)]
pub struct Totals {
    records: u64,
    short_rows: u64,
    coordinates: DVec2,
}

impl Totals {
    pub fn with(mut self, gathered: &Gathered) -> Self {
        self.records += u64::from(gathered.len());
        self.short_rows += gathered.short_rows;
        self.coordinates += sum(&gathered.draft.coordinates);
        self
    }
}

fn sum(coordinates: &[[f64; 2]]) -> DVec2 {
    coordinates.iter().copied().map(DVec2::from).sum()
}

impl Gathered {
    /// Reads a whole sheet from batches, which `split` turns into rows, the header's among them.
    pub fn all<B: Send>(
        header: &Header,
        batches: impl Iterator<Item = Parsed<B>> + Send,
        split: impl Fn(B) -> Parsed<Rows> + Sync,
    ) -> Parsed<Self> {
        let mut all = Self::default();
        parse_in_order(Threads::All, batches, |batch| Self::parse(header, split(batch)?), |more| all.append(more))?;
        all.judge_last_row(header, |all| Ok(Totals::default().with(all)))?;
        Ok(all)
    }

    pub fn parse(header: &Header, mut rows: Rows) -> Parsed<Self> {
        let mut gathered = Self { bytes: rows.bytes() as u64, ..Self::default() };
        let mut records = Vec::with_capacity(rows.len());
        gathered.lines.reserve(rows.len());
        gathered.draft.reserve(rows.len());
        for (index, row) in (0u32..).zip(rows.iter()).filter(|(_, row)| !header.is_remark(*row)) {
            let mut srid = None;
            records.push(index);
            gathered.lines.push(row.line);
            gathered.short_rows += u64::from(row.width() < header.width());
            gathered.draft.record(|draft| header.add_geometry(draft, row).map(|named| srid = named))?;
            gathered.name_system(srid)?;
        }
        // The text of geometries is most of a file, and is not needed again. A row of totals keeps its label.
        if let Location::Geometry(column) = header.location {
            rows = rows.without(|index, cell| index == column && cell.len() > 16);
        }
        gathered.records.0.push(Batch { rows, records });
        Ok(gathered)
    }

    pub fn len(&self) -> u32 {
        self.draft.records
    }

    pub fn append(&mut self, other: Self) -> Parsed<()> {
        self.name_system(other.srid)?;
        self.records.0.extend(other.records.0);
        self.lines.extend(other.lines);
        self.short_rows += other.short_rows;
        self.bytes += other.bytes;
        self.draft.append(other.draft)
    }

    fn name_system(&mut self, srid: Option<u32>) -> Parsed<()> {
        match srid {
            Some(srid) if srid != 0 && *self.srid.get_or_insert(srid) != srid => {
                Err("its geometries name several coordinate systems; export them in one".into())
            }
            _ => Ok(()),
        }
    }

    /// Notes whether the sheet's last row, which is the last of these, is cut short or sums up the others. Only if it
    /// may be is `add_up` asked for the totals of the whole sheet.
    pub fn judge_last_row(&mut self, header: &Header, add_up: impl FnOnce(&Self) -> Parsed<Totals>) -> Parsed<()> {
        let Some(last) = self.records.last() else { return Ok(()) };
        let ends_abruptly = self.records.0.last().is_some_and(|batch| batch.rows.ends_abruptly);
        // A table without coordinates often ends in a line that names its source.
        let is_note = header.location == Location::Nowhere && last.width() == 1;
        let (may_be_cut, may_be_total) = (ends_abruptly && !is_note && last.width() < header.width(), says_total(last));
        let row = self.draft.records - 1;
        let own = self.draft.parts.last().filter(|part| part.feature == row);
        let own = own.map(|part| &self.draft.coordinates[part.range.clone()]);
        let totals = if may_be_cut || may_be_total && own.is_some() { add_up(self)? } else { Totals::default() };
        // A place may be called Total too, but then it has a position of its own.
        let is_sum = |own: &[[f64; 2]]| (totals.coordinates - sum(own)).abs_diff_eq(own[0].into(), 0.01);
        self.has_total = may_be_total && own.is_none_or(is_sum);
        if self.has_total {
            self.draft.damaged.retain(|(damaged, _)| *damaged != row);
        } else if may_be_cut && totals.short_rows == 1 && totals.records > 1 {
            self.draft.damaged.push((row, "the file stops within the row, so it is cut short".into()));
        }
        Ok(())
    }

    pub fn into_sample(self, header: &Header, is_whole: bool) -> Sample {
        Sample::new(self.records, header, is_whole)
    }

    /// Columns get their types from `sample`, or else from all these records. `place` words a line's number.
    pub fn into_layer(
        self,
        format: &'static str,
        header: &Header,
        sample: Option<Arc<Sample>>,
        place: impl Fn(u32) -> String + Send + Sync + 'static,
    ) -> Layer {
        let Self { draft, records, lines, srid, has_total, .. } = self;
        let table = match sample {
            Some(sample) => sample.table_of(records),
            None => Sample::new(records, header, true).into_table(),
        };
        Layer {
            deleted: Vec::from_iter(has_total.then(|| draft.records - 1)),
            edges: header.location.edges(),
            crs: Vec::from_iter(srid.map(|srid| format!("EPSG:{srid}"))),
            place: Arc::new(move |row| place(lines[row as usize])),
            ..Layer::new(format, draft, table)
        }
    }
}

fn says_total(row: Row) -> bool {
    let is_label = |cell: &str| {
        ["total", "totals", "grand total", "sum"].contains(&cell.trim_end_matches(':').to_lowercase().as_str())
    };
    row.cells().find(|cell| !cell.is_empty()).is_some_and(is_label)
}
