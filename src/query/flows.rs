//! Lines between places that a table knows by code or name.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::columns::{column, text};
use super::join::read_sheet;
use super::keys::Keys;
use super::pairing::{Sample, may_be_key};
use super::some_of;
use crate::source::vector::flow_end;
use crate::source::{Features, Part, Shape, Table};
use crate::sphere::Edges;
use crate::{Error, Result};

/// A great-circle arc for each row of a table whose origin and destination are among the points of `places`, and notes
/// on those that are not. `columns` names the origin's and the destination's; else they are found by name and content.
pub fn flows(path: &Path, places: &Features, columns: Option<[&str; 2]>) -> Result<(Features, Vec<String>)> {
    let (path, sheet) = read_sheet(path)?;
    let (file, mut table) = (path.display(), Arc::unwrap_or_clone(sheet.table));
    let refusal = |cause: String| Error::Usage(format!("{file}: {cause}"));
    let mut points = vec![None; places.table.len()];
    for part in places.parts.iter().rev().filter(|part| part.shape == Shape::Points) {
        points[part.feature as usize] = Some(places.coordinates[part.range.start]);
    }
    if points.iter().all(Option::is_none) {
        return Err(refusal("--places must be a file of points, and has none".into()));
    }

    let ends = match columns {
        Some(names) => names.into_iter().map(|name| column(&table, name)).collect(),
        None => Ok(likely_ends(&table)),
    };
    let found = best_keys(&places.table, &table, &ends.map_err(|cause| refusal(cause.to_string()))?);
    let (keys, ends) = found.ok_or_else(|| {
        let names = some_of(table.names(), 30);
        refusal(format!("no two of its columns ({names}) hold the places' codes; name them with --on FROM,TO"))
    })?;
    // A name that several places share says nothing of which is meant.
    let shared: FxHashSet<_> = (0..)
        .zip(&keys.groups)
        .filter_map(|(row, group)| {
            group.filter(|group| *group != row && points[*group as usize] != points[row as usize])
        })
        .collect();

    let (mut features, mut kept) = (Features { edges: Edges::Geodesic, ..Features::default() }, Vec::new());
    let (mut unknown, mut ambiguous, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    for row in 0..table.len() {
        let [from, to] = ends.map(|column| {
            let key = text(table.value(row, column)).unwrap_or_default();
            let group = keys.find(&key);
            let is_shared = group.is_some_and(|group| shared.contains(&group));
            let point = group.filter(|_| !is_shared).and_then(|group| points[group as usize]);
            if point.is_none() && seen.insert(key.to_string()) {
                if is_shared { &mut ambiguous } else { &mut unknown }.push(key.into_owned());
            }
            point
        });
        kept.push(from.is_some() && to.is_some());
        if let (Some(from), Some(to)) = (from, to) {
            let (start, feature) = (features.coordinates.len(), features.parts.len() as u32);
            features.coordinates.extend([from, to]);
            features.parts.push(Part { shape: Shape::Line, range: start..start + 2, feature });
        }
    }
    let causes =
        [("no place is", unknown), ("several places are", ambiguous)].into_iter().filter(|at| !at.1.is_empty());
    let causes =
        causes.map(|(cause, keys)| format!("{cause} called {}", some_of(keys, 12))).collect::<Vec<_>>().join("; ");
    let notes = match table.len() - features.parts.len() {
        0 => Vec::new(),
        _ if features.parts.is_empty() => {
            return Err(Error::file(&path, format!("no row has both its places: {causes}")));
        }
        left => vec![format!("{file}: left out {left} of {} rows: {causes}", table.len())],
    };
    table.retain(|row| kept[row]);
    Ok((Features { table, ..features }, notes))
}

/// The columns that are named like an origin or a destination, or else all that may hold keys.
fn likely_ends(table: &Table) -> Vec<usize> {
    let all: Vec<_> = (0..table.names().len()).filter(|column| may_be_key(table, *column)).collect();
    let named = |end| all.iter().copied().filter(move |column| flow_end(table.field(*column).name) == Some(end));
    if [0, 1].into_iter().all(|end| named(end).next().is_some()) { named(0).chain(named(1)).collect() } else { all }
}

/// The places' keys, and the two of some columns that find most places by them, in the order given.
fn best_keys(places: &Table, table: &Table, ends: &[usize]) -> Option<(Keys, [usize; 2])> {
    let samples: Vec<_> = ends.iter().map(|column| Sample::of(table, *column)).collect();
    let choices = (0..places.names().len()).rev().filter(|column| may_be_key(places, *column)).filter_map(|column| {
        let keys = Keys::of(places, column);
        let mut found: Vec<_> = samples.iter().map(|sample| sample.found_in(&keys)).zip(0..ends.len()).collect();
        found.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
        let &[(most, first), (next @ 1.., second), ..] = &found[..] else { return None };
        Some((most + next, keys, [ends[first.min(second)], ends[first.max(second)]]))
    });
    choices.max_by_key(|(found, ..)| *found).map(|(_, keys, ends)| (keys, ends))
}
