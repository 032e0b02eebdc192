//! The bytes of a pack. docs/packs.md specifies them, and every version that was released must go on being read.

pub(super) mod block;
pub(super) mod bytes;
pub(super) mod cell;
pub(super) mod digest;
pub(super) mod header;
pub(super) mod index;
pub(super) mod rows;
