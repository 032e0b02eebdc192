//! Keeps a decoder's panic on a damaged file from ending the program.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use crate::{Error, Result};

/// Does work on a file, and blames the file for a panic.
pub(in crate::source) fn guarded<T>(path: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        Err(Error::file(path, format!("its decoder gave up ({}); fetch or save it again", cause.unwrap_or("no cause"))))
    })
}
