//! Gives features the columns of a table.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Filter;
use super::columns::{column, text, values};
use super::keys::Keys;
use super::pairing::pair;
use super::{dates, periods, some_of};
use crate::error::InFile;
use crate::source::vector::{self, Sheet};
use crate::source::{Borrowed, Table};
use crate::{Error, Result};

const MOST_STEPS: usize = 10_000;
/// The keys without a match that a note names.
const MOST_NAMED: usize = 12;

/// The attributes of features, with a table's beside them.
#[derive(Clone, Debug, PartialEq)]
pub struct Joined {
    /// One row for each feature.
    pub table: Table,
    /// What the user should be told: the keys that were chosen, and those that found no feature.
    pub notes: Vec<String>,
}

/// The attributes of features at each time that a table has.
#[derive(Clone, Debug, PartialEq)]
pub struct JoinedOverTime {
    /// In order, each time's caption and a table with one row for each feature. All have the same columns.
    pub steps: Vec<(String, Table)>,
    /// As for [`Joined`].
    pub notes: Vec<String>,
}

/// A table whose rows have found their features.
struct Matched {
    path: PathBuf,
    shapes: Arc<Table>,
    sheet: Sheet,
    key: usize,
    /// The features of each group that has the same key.
    members: FxHashMap<u32, Vec<u32>>,
    /// The group of each row of the table.
    groups: Vec<Option<u32>>,
    notes: Vec<String>,
}

/// Joins a CSV, TSV, Parquet or Excel file, perhaps as `FILE#SHEET`, to features. `on` is `KEY` or
/// `SHAPEKEY=TABLEKEY`. Where names clash the file's column has the name, and the features' gains `_shape`.
/// A `filter` that names only the file's columns leaves its other rows out.
pub fn join(shapes: &Table, path: &Path, on: Option<&str>, filter: Option<&Filter>) -> Result<Joined> {
    let matched = Matched::new(shapes, path, on, filter)?;
    let rows =
        matched.rows(0..matched.groups.len() as u32, "choose one row for each with --where, or use --animate-by")?;
    Ok(Joined { table: matched.table(rows, matched.own_columns()), notes: matched.notes })
}

/// Joins a table that has a row for each key and time. If it has no `time_field` but a column for each year or date,
/// as the World Bank's have, each such column is a step and is called `value`.
pub fn join_over_time(shapes: &Table, path: &Path, on: Option<&str>, time_field: &str) -> Result<JoinedOverTime> {
    let matched = Matched::new(shapes, path, on, None)?;
    let (table, all_rows) = (&matched.sheet.table, 0..matched.groups.len() as u32);
    let (mut dated, others): (Vec<_>, Vec<_>) =
        matched.own_columns().into_iter().partition(|(name, _)| date_in(name).is_some());
    let steps = if table.column(time_field).is_none() && dated.len() > 1 {
        dated.retain(|(_, column)| values(table, *column).filter_map(text).any(|text| !vector::is_placeholder(&text)));
        dated.sort_by_key(|(name, _)| date_in(name).map(|(start, _)| start));
        let rows = matched.rows(all_rows, "keep one row for each")?;
        let step = |(name, column): &(String, usize)| {
            let others = others.iter().filter(|(name, _)| !name.eq_ignore_ascii_case("value")).cloned();
            let table = matched.table(rows.clone(), others.chain([("value".into(), *column)]).collect());
            Some((date_in(name)?.1.to_owned(), table))
        };
        dated.iter().filter_map(step).collect()
    } else {
        let periods = column(table, time_field).and_then(|column| periods::occurring(table, column, MOST_STEPS));
        let periods = periods.map_err(|cause| Error::Usage(format!("{}: {cause}", matched.path.display())))?;
        let mut rows = vec![Vec::new(); periods.captions.len()];
        all_rows
            .zip(periods.of_row)
            .for_each(|(row, step)| step.into_iter().for_each(|at| rows[at as usize].push(row)));
        let step = |(caption, rows): (String, Vec<u32>)| {
            let rows = matched.rows(rows.into_iter(), &format!("keep one row for each in {caption}"))?;
            Ok((caption, matched.table(rows, matched.own_columns())))
        };
        periods.captions.into_iter().zip(rows).map(step).collect::<Result<Vec<_>>>()?
    };
    if steps.is_empty() {
        return Err(Error::file(&matched.path, "its columns of dates are all empty"));
    }
    Ok(JoinedOverTime { steps, notes: matched.notes })
}

/// The date that a column is named for, as in `2020` or `2020 [YR2020]`.
fn date_in(name: &str) -> Option<(i64, &str)> {
    let date = name.split(" [").next()?;
    Some((dates::span(date)?.start, date))
}

/// Reads `FILE` or `FILE#SHEET`, and gives the path of the file.
pub(super) fn read_sheet(path: &Path) -> Result<(PathBuf, Sheet)> {
    if path.to_string_lossy().starts_with("builtin:") {
        return Err(Error::Usage(format!("{} is not a table; name a CSV, Excel or Parquet file", path.display())));
    }
    let (path, layer) = crate::storage::file_and_layer(Path::new(""), path);
    vector::read_sheet(&path, layer).map(|sheet| (path, sheet))
}

impl Matched {
    fn new(shapes: &Table, path: &Path, on: Option<&str>, filter: Option<&Filter>) -> Result<Self> {
        let (path, sheet) = read_sheet(path)?;
        let table = &sheet.table;
        let pair = pair(shapes, table, on).map_err(|cause| Error::Usage(format!("{}: {cause}", path.display())))?;
        let keys = Keys::of(shapes, pair.shapes);
        let mut groups: Vec<_> = values(table, pair.table).map(|key| keys.find(&text(key)?)).collect();

        let [own, other] = [shapes.field(pair.shapes).name, table.field(pair.table).name];
        let mut seen = FxHashSet::default();
        let all = values(table, pair.table).zip(&groups).filter_map(|(key, group)| Some((text(key)?, group)));
        let missed: Vec<_> =
            all.filter(|(key, group)| seen.insert(key.clone()) && group.is_none()).map(|at| at.0).collect();
        if missed.len() == seen.len() {
            let (theirs, ours) = (some_of(missed, 3), some_of(values(shapes, pair.shapes).filter_map(text), 3));
            return Err(format!(
                "no value of `{other}` ({theirs}) is a `{own}` of the shapes ({ours}); name the keys with --on SHAPEKEY=TABLEKEY"
            ))
            .in_file(&path);
        }
        let (mut notes, file) = (Vec::new(), path.display());
        if pair.is_guessed {
            let own = if keys.are_countries { "countries".into() } else { format!("the shapes' `{own}`") };
            notes.push(format!("{file}: joined by `{other}` to {own}"));
        }
        if !missed.is_empty() {
            let (count, all) = (missed.len(), seen.len());
            notes.push(format!("{file}: {count} of {all} keys match no shape: {}", some_of(missed, MOST_NAMED)));
        }
        if let Some(passing) = filter.and_then(|filter| filter.rows(table).ok()) {
            groups.iter_mut().zip(passing).filter(|(_, passes)| !passes).for_each(|(group, _)| *group = None);
        }
        let mut members = FxHashMap::<_, Vec<_>>::default();
        for (row, group) in (0..).zip(keys.groups) {
            group.into_iter().for_each(|group| members.entry(group).or_default().push(row));
        }
        Ok(Self { path, shapes: Arc::new(shapes.clone()), sheet, key: pair.table, members, groups, notes })
    }

    /// Each feature that one of some rows belongs to, in order, with that row.
    fn rows(&self, rows: impl Iterator<Item = u32>, remedy: &str) -> Result<Arc<[[u32; 2]]>> {
        let mut found: Vec<_> = rows.filter_map(|row| Some([self.groups[row as usize]?, row])).collect();
        found.sort_unstable();
        let repeats = found.chunk_by(|a, b| a[0] == b[0]).filter(|same| same.len() > 1);
        if let Some(same) = repeats.min_by_key(|same| same[1][1]) {
            let [first, second] = [0, 1].map(|at| self.sheet.table.value(same[at][1] as usize, self.key));
            let also = if first == second { String::new() } else { format!(", also as `{second}`,") };
            let places: Vec<_> = same.iter().take(4).map(|[_, row]| (self.sheet.place)(*row)).collect();
            let (count, places, more) = (same.len(), places.join(", "), if same.len() > 4 { ", ..." } else { "" });
            let cause = format!("the key `{first}`{also} is repeated, in {count} rows ({places}{more}); {remedy}");
            return Err(Error::file(&self.path, cause));
        }
        let features = |[group, row]: [u32; 2]| self.members[&group].iter().map(move |feature| [*feature, row]);
        let mut rows: Vec<_> = found.into_iter().flat_map(features).collect();
        rows.sort_unstable();
        Ok(rows.into())
    }

    /// The table's columns. Its key gives way to a namesake, which every feature has a value for.
    fn own_columns(&self) -> Vec<(String, usize)> {
        let columns = self.sheet.table.names().map(String::from).zip(0..);
        columns.filter(|(name, column)| *column != self.key || self.shapes.column(name).is_none()).collect()
    }

    fn table(&self, rows: Arc<[[u32; 2]]>, added: Vec<(String, usize)>) -> Table {
        let taken: FxHashSet<_> = added.iter().map(|(name, _)| name.to_lowercase()).collect();
        let own = self.shapes.names().enumerate().map(|(column, name)| {
            let name = if taken.contains(&name.to_lowercase()) { format!("{name}_shape") } else { name.into() };
            Borrowed { name, table: self.shapes.clone(), column, rows: None }
        });
        let borrowed =
            |(name, column)| Borrowed { name, table: self.sheet.table.clone(), column, rows: Some(rows.clone()) };
        Table::borrowing(self.shapes.len(), own.chain(added.into_iter().map(borrowed)).collect())
    }
}
