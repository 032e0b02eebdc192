//! The map functions that can be described in plain values, and so resumed or sent to other machines.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::form::Form;
use super::harvest::{self, Harvest};
use super::measure::{Measurer, Totals};
use super::program::Processes;
use super::reading::Reading;
use super::reads::Reads;
use super::tasks::Portion;
use super::{Measuring, Program};
use crate::{Error, Result};

/// SQLite holds nothing much longer.
const MOST_PORTION_BYTES: usize = 900 << 20;

/// What to do with each tile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Analysis {
    /// Count and measure its features.
    Measure(Measuring),
    /// Give it to a map function in another process.
    Program {
        /// The script or command.
        program: Program,
        /// How long it may take over one tile.
        timeout_seconds: u32,
    },
}

impl Analysis {
    /// The files that its map function can be seen to need.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        if let Self::Program { program, .. } = self { program.files() } else { Vec::new() }
    }
}

pub(super) enum Mapper<'a> {
    Measurer(Measurer),
    Processes(Processes<'a>),
}

impl<'a> Mapper<'a> {
    pub fn new(analysis: &'a Analysis, options: &Value) -> Result<Self> {
        Ok(match analysis {
            Analysis::Measure(measuring) => Self::Measurer(Measurer::new(measuring)?),
            Analysis::Program { program, timeout_seconds } => {
                Self::Processes(Processes::new(program, options, *timeout_seconds)?)
            }
        })
    }

    pub fn reads(&self) -> Option<&Reads> {
        if let Self::Processes(processes) = self { Some(&processes.reads) } else { None }
    }

    /// Once no more tiles will be mapped.
    pub fn finish(&self) -> Result<()> {
        if let Self::Processes(processes) = self { processes.finish() } else { Ok(()) }
    }

    pub fn most_tiles_per_portion(&self) -> u64 {
        if matches!(self, Self::Measurer(_)) { 1024 } else { 64 }
    }

    /// A parcel of what a portion's tiles give.
    pub fn map(&self, reading: &Reading, portion: &Portion, form: Option<Form>) -> Result<Vec<u8>> {
        let (mut written, mut results) = (Vec::new(), Vec::new());
        let mut tally;
        match self {
            Self::Measurer(measurer) => {
                let names = &measurer.selection.names;
                let (mut sum, mut found) = (Totals::default(), vec![false; names.len()]);
                tally = reading.visit(portion, |data| {
                    let totals = measurer.measure(data, &mut found)?;
                    form.map_or(Ok(()), |form| form.write(data.tile, &measurer.describe(&totals), &mut results))?;
                    sum.add(totals);
                    Ok(())
                })?;
                tally.sum = json!(measurer.describe(&sum));
                tally
                    .fields
                    .extend(names.iter().zip(found).filter(|(_, found)| *found).map(|((name, _), _)| name.clone()));
            }
            Self::Processes(processes) => {
                let (mut sum, mut process) = (Value::Null, None);
                let visited = reading.visit(portion, |data| {
                    let (output, result) = processes.map(&mut process, data)?;
                    harvest::add(&mut sum, &result);
                    let form = form.filter(|_| !result.is_null());
                    form.map_or(Ok(()), |form| form.write(data.tile, &result, &mut results))?;
                    written.extend(output);
                    let bytes = written.len() + results.len();
                    let cause = || format!("the map function gives over 900 MiB for the few tiles up to {}", data.tile);
                    if bytes > MOST_PORTION_BYTES { Err(Error::System(cause()).into()) } else { Ok(()) }
                });
                process.into_iter().for_each(|process| processes.release(process));
                if let Err(error) = processes.check_writes() {
                    // Only the submitter can discard what earlier portions gave.
                    let mut harvest = Harvest::default();
                    harvest.tally.spoiled = Some(error.to_string());
                    return Ok(harvest.into_parcel());
                }
                tally = visited?;
                tally.sum = sum;
            }
        }
        Ok(Harvest { tally, streams: [written, results] }.into_parcel())
    }
}
