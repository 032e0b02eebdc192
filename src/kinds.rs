//! The one list of the jobs that `terrella worker` and `terrella task` can run.

use crate::job::Kinds;

/// Terrella's own kinds of job. A program adds its own with [`Kinds::with`].
pub fn job_kinds() -> Kinds {
    let mut kinds = Kinds::default();
    kinds = kinds.with::<crate::analysis::count::Recipe>().with::<crate::analysis::trend::Recipe>();
    kinds = kinds.with::<crate::analysis::reduce::Recipe>();
    kinds = kinds.with::<crate::pack::Recipe>();
    kinds = kinds.with::<crate::tile::Recipe>();
    kinds = kinds.with::<crate::plot::Recipe>();
    kinds
}
