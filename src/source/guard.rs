//! Keeps a decoder's panic on a damaged file from ending the program.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Error, Result};

/// The guards that are open on all threads.
static OPEN: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Does work on a file, and blames the file for a panic.
pub(super) fn guarded<T>(path: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    OPEN.fetch_add(1, Ordering::Relaxed);
    let outcome = guarded_alone(path, work);
    OPEN.fetch_sub(1, Ordering::Relaxed);
    outcome
}

/// As [`guarded`], for work that stays on this thread.
pub(super) fn guarded_alone<T>(path: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(silence_guarded_panics);
    catch(true, work).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        let cause = cause.unwrap_or("no cause");
        Err(Error::file(path, format!("it is corrupt, and its decoder gave up ({cause}); fetch or save it again")))
    })
}

/// Does the caller's own work within a guard. Its panic is shown, and is given back to be resumed outside.
pub(super) fn unguarded<T>(work: impl FnOnce() -> T) -> std::thread::Result<T> {
    catch(false, work)
}

fn catch<T>(is_guarded: bool, work: impl FnOnce() -> T) -> std::thread::Result<T> {
    let was_guarded = IS_GUARDED.replace(is_guarded);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_GUARDED.set(was_guarded);
    outcome
}

fn silence_guarded_panics() {
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        // Guarded work is shared out to the pool, which hands a panic back to the guard.
        let is_helping = rayon::current_thread_index().is_some() && OPEN.load(Ordering::Relaxed) > 0;
        if !(IS_GUARDED.get() || is_helping) {
            previous(info);
        }
    }));
}
