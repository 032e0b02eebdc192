//! A finished count, as the rows of a table.

use std::collections::VecDeque;
use std::fs::File;
use std::sync::mpsc::{self, Receiver};

use rustc_hash::FxHashMap;

use super::Options;
use super::groups::{Groups, tile_of, value_of_zone};
use super::runs::{OUTSIDE, Record, Run, Total, UNDATED};
use crate::analysis::workspace::Workspace;
use crate::error::InFile;
use crate::job::Stop;
use crate::query::dates::{DAY, calendar};
use crate::source::{Field, FieldType, Value};
use crate::{Error, Result};

const BATCH_ROWS: usize = 1 << 14;

/// The result of a [`Count`](super::Count). It is on disk, and may be larger than memory.
pub struct Counts {
    pub(super) options: Options,
    pub(super) groups: Groups,
    pub(super) workspace: Workspace,
    pub(super) notes: Vec<String>,
    pub(super) stop: Stop,
    /// Those that name the group come first.
    pub(super) columns: Vec<(String, FieldType)>,
}

/// The zoom of a row, or else 0, and its group.
pub(super) type Place = (u8, u64);

/// Some rows of one zoom.
pub(super) struct Batch {
    level: u8,
    records: Vec<Record>,
}

/// The name and type of each column. A zone is taken to be a whole number until it is seen not to be.
pub(super) fn columns(options: &Options, groups: &Groups, has_values: bool) -> Result<Vec<(String, FieldType)>> {
    use FieldType::{Date, Integer, Number, Text};
    let mut columns = match groups {
        Groups::All => Vec::new(),
        Groups::Tiles(_) => vec![("z", Integer), ("x", Integer), ("y", Integer)],
        Groups::Zones(_) => vec![(options.key.as_deref().unwrap_or("zone"), Integer)],
        Groups::Regions(named) => {
            let field = named.column.map(|column| named.areas.features.table.field(column));
            let are_whole =
                |field: Field| field.kind == Integer && named.keys.iter().all(|(key, _)| key.parse::<i64>().is_ok());
            vec![
                field.map_or(("feature", Integer), |field| (field.name, if are_whole(field) { Integer } else { Text })),
            ]
        }
    };
    columns.extend(options.period.map(|_| ("period", Date)));
    columns.push(("count", Integer));
    columns.extend(["sum", "mean", "min", "max"].map(|name| (name, Number)).into_iter().filter(|_| has_values));
    match columns[1..].iter().find(|(name, _)| *name == columns[0].0) {
        Some((name, _)) => Err(Error::Usage(format!("--key: the result has its own `{name}`; choose another field"))),
        None => Ok(columns.into_iter().map(|(name, kind)| (name.into(), kind)).collect()),
    }
}

impl Counts {
    /// The key or `z`, `x` and `y`; `period` if there are any; `count`; and for rasters `sum`, `mean`, `min` and `max`.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = Field<'_>> {
        self.columns.iter().map(|(name, kind)| Field { name, kind: *kind })
    }

    /// What a user should know of how the inputs were read, and what was not counted.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Passes on every row, with a value for each of [`Counts::columns`].
    ///
    /// The key is null for what is in no region, and the period for what has no date.
    pub fn rows(&self, mut take: impl FnMut(&[Value]) -> Result<()>) -> Result<()> {
        self.placed_rows(|_, row| take(row))
    }

    fn run(&self, level: u8) -> Result<Run<File>> {
        self.workspace.parts.open(level.into()).map(Run::new)
    }

    /// Passes on the group of each row of a zoom.
    pub(super) fn each_group(&self, level: u8, mut take: impl FnMut(u64)) -> Result<()> {
        let taken = self.run(level)?.try_for_each(|record| record.map(|((group, _), _)| take(group)));
        taken.in_file(&self.workspace.parts.folder)
    }

    pub(super) fn settle_type_of_zones(&mut self) -> Result<()> {
        if matches!(self.groups, Groups::Zones(_)) {
            let is_whole = |group| group == OUTSIDE || value_of_zone(group) as i64 as f64 == value_of_zone(group);
            let mut all = true;
            self.each_group(0, |group| all &= is_whole(group))?;
            self.columns[0].1 = if all { FieldType::Integer } else { FieldType::Number };
        }
        Ok(())
    }

    pub(super) fn placed_rows(&self, mut take: impl FnMut(Place, &[Value]) -> Result<()>) -> Result<()> {
        self.batches(0, |batch| self.rows_of(&batch, &mut take))
    }

    /// Encodes batches on all cores while the next are read, and passes them on in order. Groups that differ only in
    /// their last `shift` bits are in one batch.
    pub(super) fn encode<T: Send>(
        &self,
        shift: u8,
        encode: impl Fn(&Batch) -> Result<T> + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let (encode, mut pending) = (&encode, VecDeque::new());
        // A caller on one of the pool's own threads must not wait for the pool.
        if rayon::current_thread_index().is_some() {
            return self.batches(shift, |batch| take(encode(&batch)?));
        }
        let mut pass_on = |encoded: Receiver<Result<T>>| encoded.recv().map_or(Ok(()), |encoded| take(encoded?));
        rayon::in_place_scope(|scope| {
            self.batches(shift, |batch| {
                let (sender, encoded) = mpsc::channel();
                scope.spawn(move |_| _ = sender.send(encode(&batch)));
                pending.push_back(encoded);
                let is_full = pending.len() > 2 * rayon::current_num_threads();
                pending.pop_front_if(|_| is_full).map_or(Ok(()), &mut pass_on)
            })?;
            pending.into_iter().try_for_each(pass_on)
        })
    }

    /// Without periods, every region has a row, and so has what is in none.
    fn batches(&self, shift: u8, mut take: impl FnMut(Batch) -> Result<()>) -> Result<()> {
        let (levels, always) = match &self.groups {
            Groups::Tiles(deepest) => {
                let zooms = self.options.zoom.map_or(0, |zooms| zooms.deepest - zooms.shallowest);
                (deepest - zooms..=*deepest, Vec::new())
            }
            _ if self.options.period.is_some() => (0..=0, Vec::new()),
            Groups::All => (0..=0, vec![0]),
            Groups::Zones(_) => (0..=0, vec![OUTSIDE]),
            Groups::Regions(named) => (0..=0, (0..named.keys.len() as u64).chain([OUTSIDE]).collect()),
        };
        let (mut always, empty) = (always.into_iter().peekable(), |group| ((group, UNDATED), Total::NONE));
        for level in levels {
            let mut records = Vec::<Record>::new();
            for record in self.run(level)? {
                let record @ ((group, _), _) = match record {
                    Ok(record) => record,
                    Err(cause) => return Err(Error::file(&self.workspace.parts.folder, cause)),
                };
                if records.len() >= BATCH_ROWS && records[records.len() - 1].0.0 >> shift != group >> shift {
                    self.stop.check()?;
                    take(Batch { level, records: std::mem::replace(&mut records, Vec::with_capacity(BATCH_ROWS)) })?;
                }
                while let Some(due) = always.next_if(|due| *due <= group) {
                    records.extend((due < group).then(|| empty(due)));
                }
                records.push(record);
            }
            records.extend(always.by_ref().map(empty));
            take(Batch { level, records })?;
        }
        Ok(())
    }

    pub(super) fn rows_of(&self, batch: &Batch, mut take: impl FnMut(Place, &[Value]) -> Result<()>) -> Result<()> {
        let mut dates = FxHashMap::default();
        for &((_, period), _) in batch.records.iter().filter(|((_, period), _)| *period != UNDATED) {
            dates.entry(period).or_insert_with(|| calendar(i64::from(period) * DAY).date().to_string());
        }
        let mut row = Vec::new();
        batch.records.iter().try_for_each(|&((group, period), total)| {
            row.clear();
            self.name((batch.level, group), &mut row);
            if self.options.period.is_some() {
                row.push(dates.get(&period).map_or(Value::Null, |date| Value::Text(date)));
            }
            row.push(total.count.into());
            if row.len() < self.columns.len() {
                let numbers = [total.sum, total.sum / total.count as f64, total.least, total.most];
                row.extend(numbers.map(|number| if number.is_finite() { Value::Number(number) } else { Value::Null }));
            }
            take((batch.level, group), &row)
        })
    }

    /// Adds the values that name a group.
    #[inline]
    fn name<'a>(&'a self, (level, group): Place, row: &mut Vec<Value<'a>>) {
        match (&self.groups, self.columns[0].1) {
            (Groups::All, _) => {}
            (Groups::Tiles(_), _) => {
                let tile = tile_of(group);
                row.extend([level.into(), tile.x, tile.y].map(|at| Value::Integer(at.into())));
            }
            _ if group == OUTSIDE => row.push(Value::Null),
            (Groups::Zones(_), FieldType::Integer) => row.push(Value::Integer(value_of_zone(group) as i64)),
            (Groups::Zones(_), _) => row.push(Value::Number(value_of_zone(group))),
            (Groups::Regions(named), kind) => {
                let key = &named.keys[group as usize].0;
                let number = key.parse().ok().filter(|_| kind == FieldType::Integer);
                row.push(number.map_or(Value::Text(key), Value::Integer));
            }
        }
    }
}
