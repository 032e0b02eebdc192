//! A set of tiles at one zoom, as runs down its columns.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// 400 MB of them.
pub(super) const MOST_RUNS: usize = 1 << 25;

/// A column, its first row, and the row after its last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Run(pub u32, pub u32, pub u32);

/// Once it is [`Cover::tidied`], its runs are in order and apart.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Cover {
    pub runs: Vec<Run>,
    /// How many there were when it was last tidied.
    tidy: usize,
}

pub(super) fn too_large() -> Error {
    Error::Usage("the area has too many tiles at this zoom; choose a smaller area or a lower zoom".into())
}

impl Cover {
    pub fn add(&mut self, x: u32, rows: Range<u32>) -> Result<()> {
        match self.runs.last_mut() {
            _ if rows.is_empty() => {}
            Some(Run(column, start, end)) if *column == x && rows.start <= *end && *start <= rows.end => {
                (*start, *end) = (rows.start.min(*start), rows.end.max(*end));
            }
            _ => self.runs.push(Run(x, rows.start, rows.end)),
        }
        if self.runs.len() > (2 * self.tidy).max(1 << 16) {
            *self = std::mem::take(self).tidied();
            if self.tidy > MOST_RUNS {
                return Err(too_large());
            }
        }
        Ok(())
    }

    pub fn tidied(mut self) -> Self {
        self.runs.sort();
        self.runs.dedup_by(|Run(x, start, end), kept| {
            let touches = *x == kept.0 && *start <= kept.2;
            kept.2 = if touches { kept.2.max(*end) } else { kept.2 };
            touches
        });
        Self { tidy: self.runs.len(), ..self }
    }

    pub fn len(&self) -> u64 {
        self.runs.iter().map(|Run(_, start, end)| u64::from(end - start)).sum()
    }

    pub fn contains(&self, x: u32, y: u32) -> bool {
        let after = self.runs.partition_point(|run| (run.0, run.1) <= (x, y));
        self.runs[..after].last().is_some_and(|run| run.0 == x && y < run.2)
    }

    /// In order, `size` tiles at a time.
    pub fn portions(&self, size: u32) -> impl Iterator<Item = Vec<Run>> {
        let (mut runs, mut rest) = (self.runs.iter().copied(), None);
        std::iter::from_fn(move || {
            let (mut portion, mut room) = (Vec::new(), size);
            while room > 0
                && let Some(Run(x, start, end)) = rest.take().or_else(|| runs.next())
            {
                let cut = end.min(start.saturating_add(room));
                portion.push(Run(x, start, cut));
                (room, rest) = (room - (cut - start), (cut < end).then_some(Run(x, cut, end)));
            }
            (!portion.is_empty()).then_some(portion)
        })
    }
}
