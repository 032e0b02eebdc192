//! A finished count, as the rows of a table.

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

    pub(super) fn records(&self, level: u8) -> Result<impl Iterator<Item = Result<Record>>> {
        let parts = &self.workspace.parts;
        let run = Run::new(parts.open(level.into())?);
        Ok(run.map(|record| self.stop.check().and_then(|()| record.in_file(&parts.folder))))
    }

    pub(super) fn settle_type_of_zones(&mut self) -> Result<()> {
        if matches!(self.groups, Groups::Zones(_)) {
            let is_whole = |group| group == OUTSIDE || value_of_zone(group) as i64 as f64 == value_of_zone(group);
            let all =
                self.records(0)?.try_fold(true, |all, record| record.map(|((group, _), _)| all && is_whole(group)))?;
            self.columns[0].1 = if all { FieldType::Integer } else { FieldType::Number };
        }
        Ok(())
    }

    /// Without periods, every region has a row, and so has what is in none.
    pub(super) fn placed_rows(&self, mut take: impl FnMut(Place, &[Value]) -> Result<()>) -> Result<()> {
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
        let (mut always, mut dates) = (always.into_iter().peekable(), FxHashMap::default());
        let mut give = |level: u8, ((group, period), total): Record| {
            let date = (period != UNDATED).then(|| {
                &**dates.entry(period).or_insert_with(|| calendar(i64::from(period) * DAY).date().to_string())
            });
            take((level, group), &self.row((level, group), date, total)[..self.columns.len()])
        };
        let empty = |group| ((group, UNDATED), Total::NONE);
        for level in levels {
            for record in self.records(level)? {
                let record @ ((group, _), _) = record?;
                while let Some(due) = always.next_if(|due| *due <= group) {
                    if due < group {
                        give(level, empty(due))?;
                    }
                }
                give(level, record)?;
            }
        }
        always.try_for_each(|group| give(0, empty(group)))
    }

    fn row<'a>(&'a self, (level, group): Place, date: Option<&'a str>, total: Total) -> [Value<'a>; 9] {
        let (mut row, mut filled) = ([Value::Null; 9], 0);
        let mut push = |value| (row[filled], filled) = (value, filled + 1);
        match (&self.groups, self.columns[0].1) {
            (Groups::All, _) => {}
            (Groups::Tiles(_), _) => {
                let tile = tile_of(group);
                [level.into(), tile.x, tile.y].into_iter().for_each(|at| push(Value::Integer(at.into())));
            }
            _ if group == OUTSIDE => push(Value::Null),
            (Groups::Zones(_), FieldType::Integer) => push(Value::Integer(value_of_zone(group) as i64)),
            (Groups::Zones(_), _) => push(Value::Number(value_of_zone(group))),
            (Groups::Regions(named), kind) => {
                let key = &named.keys[group as usize].0;
                push(key.parse().ok().filter(|_| kind == FieldType::Integer).map_or(Value::Text(key), Value::Integer));
            }
        }
        if self.options.period.is_some() {
            push(date.map_or(Value::Null, Value::Text));
        }
        push(total.count.into());
        for number in [total.sum, total.sum / total.count as f64, total.least, total.most] {
            push(if number.is_finite() { Value::Number(number) } else { Value::Null });
        }
        row
    }
}
