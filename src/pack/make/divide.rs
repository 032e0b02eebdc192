//! Once all is read: numbers the records and the fields, and shares the cube map out by how much lies in each cell.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Recipe;
use super::read::Survey;
use super::repeats::Repeats;
use super::summary::{SourceSummary, Summary};
use super::tree::DEEPEST;
use super::work::{Name, Written};
use crate::error::suggestion;
use crate::pack::Field;
use crate::pack::extent::Span;
use crate::source::FieldType;
use crate::sphere::cube::CubeCell;
use crate::{Error, Result};

/// The least and the most bytes of runs that are loaded at once.
const LOT_BYTES: [u64; 2] = [1 << 20, 12 << 20];
const SAMPLE_ROWS: f64 = 8192.0;
const SAMPLE_BYTES: f64 = (2 << 20) as f64;

/// What every later task needs to know.
#[derive(Serialize, Deserialize)]
pub struct Layout {
    pub summary: Summary,
    pub fields: Vec<Field>,
    /// For each chunk: the number of its first record, and the number in the pack of each of its fields.
    pub chunks: Vec<(u64, Vec<usize>)>,
    /// West, south, east and north, of the repeats too.
    pub bounds: [f64; 4],
    /// Of the records, how many are in the sample.
    pub sampled_share: f64,
}

/// Consecutive cells that are built together.
#[derive(Serialize, Deserialize)]
pub struct Lot {
    pub cells: Vec<CubeCell>,
    pub keys: Range<u64>,
    /// Where their pieces are: a chunk, and bytes of its runs.
    pub ranges: Vec<(usize, Range<u64>)>,
}

/// Gives each of `builders` its lots.
pub fn divide(
    recipe: &Recipe,
    surveys: &[Survey],
    repeats: &[Repeats],
    builders: usize,
) -> Result<(Vec<Vec<Lot>>, Written)> {
    let (fields, numbers) = fields(surveys);
    let is_missing = |name: &&String| !fields.iter().any(|field| field.name.to_lowercase() == name.to_lowercase());
    if let Some(name) = recipe.options.named_fields().find(is_missing) {
        let hint = suggestion(name, fields.iter().map(|field| field.name.as_str()));
        return Err(Error::Usage(format!("--fields: no input has a field `{name}`{hint}")));
    }
    let sources = recipe.names.iter().map(|name| SourceSummary { source: name.clone(), ..SourceSummary::default() });
    let mut summary = Summary { sources: sources.collect(), ..Summary::default() };
    let (mut chunks, mut dropped, mut first) = (Vec::new(), Vec::new(), 0);
    for (chunk, (survey, numbers)) in surveys.iter().zip(numbers).enumerate() {
        let mut tally = survey.tally;
        for record in repeats.iter().flat_map(|bucket| &bucket[chunk]).map(|record| first + record) {
            dropped.resize(dropped.len().max(record as usize / 8 + 1), 0_u8);
            dropped[record as usize / 8] |= 1 << (record % 8);
            (tally.packed, tally.rejected, tally.repeats) = (tally.packed - 1, tally.rejected + 1, tally.repeats + 1);
        }
        let source = &mut summary.sources[survey.source];
        source.first_fault = source.first_fault.take().or(survey.first_fault.clone());
        source.note = source.note.take().or(survey.note.clone());
        source.records.add(tally);
        summary.records.add(tally);
        chunks.push((first, numbers));
        first += survey.numbered;
    }

    let row_bytes: u64 = surveys.iter().map(|survey| survey.row_bytes).sum();
    let layout = Layout {
        sampled_share: (SAMPLE_ROWS / summary.records.packed as f64).min(SAMPLE_BYTES / row_bytes as f64).min(1.0),
        bounds: Span::of_all(surveys.iter().map(|survey| &survey.span)),
        summary,
        fields,
        chunks,
    };
    let written = [(Name::Layout, recipe.work.encode(&layout)?), (Name::Dropped, dropped)];
    let written = written.iter().map(|(name, bytes)| recipe.work.write(*name, bytes)).collect::<Result<_>>()?;
    Ok((lots(surveys, builders), written))
}

/// All fields, and for each chunk the numbers of its own. Files may spell one in different letter cases.
fn fields(surveys: &[Survey]) -> (Vec<Field>, Vec<Vec<usize>>) {
    let (mut all, mut by_name) = (Vec::<(&str, Option<FieldType>)>::new(), FxHashMap::<String, Vec<usize>>::default());
    let mut numbers = Vec::new();
    for survey in surveys {
        let own = numbers.push_mut(Vec::new());
        for (name, kind) in &survey.fields {
            let alike = by_name.entry(name.to_lowercase()).or_default();
            let is_free =
                |&&known: &&usize| !own.contains(&known) && survey.fields.iter().all(|field| field.0 != all[known].0);
            let known = alike.iter().find(|&&known| all[known].0 == name).or_else(|| alike.iter().find(is_free));
            let number = known.copied().unwrap_or_else(|| {
                all.push((name, None));
                *alike.push_mut(all.len() - 1)
            });
            all[number].1 = all[number].1.into_iter().chain(*kind).reduce(FieldType::widen);
            own.push(number);
        }
    }
    let field = |(name, kind): (&str, Option<_>)| Field { name: name.into(), kind: kind.unwrap_or(FieldType::Text) };
    (all.into_iter().map(field).collect(), numbers)
}

fn lots(surveys: &[Survey], builders: usize) -> Vec<Vec<Lot>> {
    let runs =
        || surveys.iter().enumerate().flat_map(|(chunk, survey)| survey.runs.iter().map(move |run| (chunk, run)));
    let mut marks: Vec<_> = runs().flat_map(|(_, run)| run.weights()).collect();
    marks.sort_unstable();
    let total: u64 = marks.iter().map(|(_, bytes)| bytes).sum();
    let most = (total / (2 * builders as u64)).clamp(LOT_BYTES[0], LOT_BYTES[1]);

    // Marks only sample the keys, so a cell that has none is still somebody's.
    let (mut pending, mut groups) = (Vec::from_iter(CubeCell::faces().into_iter().rev()), Vec::<(Vec<_>, u64)>::new());
    while let Some(cell) = pending.pop() {
        let bytes: u64 = marks[cell.among(&marks, |(key, _)| *key)].iter().map(|(_, bytes)| bytes).sum();
        match groups.last_mut() {
            _ if bytes > most && cell.depth < DEEPEST => pending.extend(cell.quarters().into_iter().rev()),
            Some((cells, held)) if *held + bytes <= most => {
                cells.push(cell);
                *held += bytes;
            }
            _ => groups.push((vec![cell], bytes)),
        }
    }
    let (mut shares, mut before) = (Vec::from_iter((0..builders).map(|_| Vec::new())), 0);
    for (cells, bytes) in groups {
        let keys = cells[0].keys().start..cells[cells.len() - 1].keys().end;
        let ranges = runs().map(|(chunk, run)| (chunk, run.holding(&keys))).filter(|(_, range)| !range.is_empty());
        let builder = (before + bytes / 2) * builders as u64 / (total + 1);
        shares[builder as usize].push(Lot { ranges: ranges.collect(), cells, keys });
        before += bytes;
    }
    shares
}
