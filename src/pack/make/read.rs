//! The map: reads a chunk of an input, mends its records, and writes their pieces in sorted runs.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::clean::{Cleaned, clean, piece_count};
use super::rejects::{Rejects, in_degrees};
use super::repeats::{Keys, Spilled};
use super::runs::{Run, Unsorted};
use super::summary::{Repairs, Tally};
use super::work::{Draft, Name, Written};
use super::{Recipe, Source};
use crate::Result;
use crate::pack::content::{Piece, Tag};
use crate::pack::extent::Span;
use crate::pack::format::rows;
use crate::projection::crs::Crs;
use crate::source::vector::{Batch, Chunk, Records, Vector};
use crate::source::{FieldType, Table};
use crate::sphere::{Edges, rings};

const RUN_BYTES: usize = 24 << 20;
const MOST_ROW_BYTES: usize = 16 << 20;
/// Each piece of a record takes its row with it.
const MOST_REPEATED_BYTES: usize = 256 << 20;

/// What was found in a chunk.
#[derive(Default, Serialize, Deserialize)]
pub struct Survey {
    pub source: usize,
    pub tally: Tally,
    pub first_fault: Option<String>,
    pub note: Option<String>,
    /// How many numbers its records take. Those that could not be read at all have none.
    pub numbered: u64,
    pub row_bytes: u64,
    /// By the numbers that its rows use.
    pub fields: Vec<(String, Option<FieldType>)>,
    pub runs: Vec<Run>,
    pub span: Span,
}

struct Reading<'a> {
    recipe: &'a Recipe,
    edges: Option<Edges>,
    survey: Survey,
    field_numbers: FxHashMap<String, usize>,
    unsorted: Unsorted,
    keys: Keys,
    runs: Draft,
    rejects: Rejects,
}

/// With the survey come, for each of `buckets`, where its keys are in the file of runs.
pub fn read(
    recipe: &Recipe,
    nth: usize,
    (source, chunk): (usize, Option<&Chunk>),
    buckets: usize,
) -> Result<(Survey, Spilled, Written)> {
    let Source { name, input, reading } = recipe.source(source)?;
    let mut own = Reading {
        recipe,
        edges: reading.edges,
        survey: Survey { source, ..Survey::default() },
        field_numbers: FxHashMap::default(),
        unsorted: Unsorted::default(),
        keys: Keys::new(buckets),
        runs: recipe.work.draft(Name::Runs(nth))?,
        rejects: Rejects::new(recipe.work.draft(Name::Rejects(nth))?),
    };
    match recipe.stream(source)?.zip(chunk) {
        Some((stream, chunk)) => {
            // A system that the user names is taken on trust.
            let crs = stream.foreign_crs().filter(|crs| reading.crs.is_none() && !crs.is_geographic());
            stream.read_with_places(chunk, &mut |batch, place| own.add(batch, (name, place), crs))?
        }
        None => {
            let batch =
                Batch { records: Records::Features(input.read_vector(&reading)?.features), rejected: Vec::new() };
            own.add(batch, (name, &|row| format!("feature {}", row + 1)), None)?
        }
    }
    own.spill()?;
    Ok((own.survey, own.keys.spilled, vec![own.runs.commit()?, own.rejects.commit()?]))
}

impl Reading<'_> {
    fn add(
        &mut self,
        batch: Batch,
        (source, place): (&str, &dyn Fn(usize) -> String),
        crs: Option<&Crs>,
    ) -> Result<()> {
        batch.rejected.iter().try_for_each(|record| self.reject(source, &record.place, &record.cause))?;
        let vector = Arc::new(Vector::made(batch.records.into_features(), "batch"));
        let features = &vector.features;
        let (table, edges) = (&features.table, self.edges.unwrap_or(features.edges));
        let key_column = self.recipe.options.merge_by.as_ref().map(|field| table.column(field));
        let (columns, strays) = (self.columns(table), crs.map(|crs| in_degrees(features, crs)).unwrap_or_default());
        let (mut shapes, mut row) = (features.parts.chunk_by(|a, b| a.feature == b.feature).peekable(), Vec::new());
        for index in 0..table.len() {
            let parts = shapes.next_if(|parts| parts[0].feature as usize == index).unwrap_or_default();
            let record = self.survey.numbered + index as u64;
            row.clear();
            columns.iter().for_each(|&(column, field)| rows::put(&mut row, field, table.value(index, column)));
            let outcome = match () {
                () if row.len() > MOST_ROW_BYTES => Err("its attributes take over 16 MiB"),
                () if row.len() * piece_count(parts) > MOST_REPEATED_BYTES => {
                    Err("its attributes, once for each of its parts, take over 256 MiB; keep fewer with --fields")
                }
                () if strays.binary_search(&index).is_ok() => Err(
                    "its coordinates look like degrees, but its file is projected; if they are right, name the system with --crs",
                ),
                () => clean(&vector, parts, edges, &mut |tag, positions| {
                    self.add_piece(Piece { tag: Tag { record, ..tag }, positions, row: &row })
                }),
            };
            let Cleaned { repairs, is_ambiguous } = match outcome {
                Ok(cleaned) => cleaned,
                Err(cause) => {
                    self.reject(source, &place(index), cause)?;
                    continue;
                }
            };
            if is_ambiguous {
                self.survey.note = Some(rings::ambiguous_box(features.winding));
            }
            let key =
                key_column.map(|column| column.map(|own| table.value(index, own).to_string()).unwrap_or_default());
            let key = key.as_deref().map(str::trim);
            key.filter(|key| !key.is_empty()).into_iter().for_each(|key| self.keys.add(key, record, &place(index)));
            let (repaired, keyless) = (u64::from(repairs != Repairs::default()), u64::from(key == Some("")));
            self.survey.tally.add(Tally { read: 1, packed: 1, keyless, repaired, repairs, ..Tally::default() });
            self.survey.row_bytes += row.len() as u64;
            if self.unsorted.bytes.len() > RUN_BYTES {
                self.spill()?;
            }
        }
        self.survey.numbered += table.len() as u64;
        Ok(())
    }

    /// The columns that are kept, each with the number of its field.
    fn columns(&mut self, table: &Table) -> Vec<(usize, usize)> {
        let kept = table.names().enumerate().filter(|(_, name)| self.recipe.options.keeps(name));
        let numbered = kept.map(|(column, name)| {
            let fields = &mut self.survey.fields;
            let number = *self.field_numbers.entry(name.into()).or_insert(fields.len());
            if number == fields.len() {
                fields.push((name.into(), None));
            }
            fields[number].1 = fields[number].1.into_iter().chain(table.known_type(column)).reduce(FieldType::widen);
            (column, number)
        });
        numbered.collect()
    }

    fn add_piece(&mut self, piece: Piece) {
        let bounds = piece.bounds();
        self.unsorted.add(piece, bounds.middle());
        self.survey.span.add(bounds);
    }

    fn reject(&mut self, source: &str, place: &str, cause: &str) -> Result<()> {
        self.survey.tally.add(Tally { read: 1, rejected: 1, ..Tally::default() });
        self.survey.first_fault.get_or_insert_with(|| format!("{place}: {cause}"));
        self.rejects.add([source, place, cause])
    }

    fn spill(&mut self) -> Result<()> {
        self.survey.runs.push(self.unsorted.spill(&mut self.runs)?);
        self.keys.spill(&mut self.runs)
    }
}
