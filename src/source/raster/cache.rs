//! What all rasters share, so that a mosaic of thousands holds no more than one raster does.

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use lru::LruCache;

use crate::Result;
use crate::locked::Locked;

pub(super) const MOST_TEXEL_BYTES: usize = 192 << 20;
const MOST_OPEN_FILES: usize = 16;

/// Painted texels, row by row.
pub(super) type Texels = Arc<Vec<[u8; 4]>>;
/// A level or overview, and a column and row of blocks in it.
pub(super) type BlockId = [u32; 3];

struct Shared {
    blocks: LruCache<(u64, BlockId), Texels>,
    bytes: usize,
    files: LruCache<u64, Arc<dyn Any + Send + Sync>>,
}

fn shared() -> MutexGuard<'static, Shared> {
    static SHARED: LazyLock<Mutex<Shared>> =
        LazyLock::new(|| Mutex::new(Shared { blocks: LruCache::unbounded(), bytes: 0, files: LruCache::unbounded() }));
    SHARED.locked()
}

/// One owner's key to the shared cache: its blocks, and one open file.
pub(super) struct Cache(u64);

impl Cache {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    pub fn block(&self, id: BlockId) -> Option<Texels> {
        shared().blocks.get(&(self.0, id)).cloned()
    }

    pub fn keep(&self, id: BlockId, texels: &Texels) {
        let mut shared = shared();
        let replaced = shared.blocks.put((self.0, id), texels.clone());
        shared.bytes = shared.bytes + texels.len() * 4 - replaced.map_or(0, |old| old.len() * 4);
        // The newest block stays whatever its size, or a file of one vast strip would be decoded for every window.
        while shared.bytes > MOST_TEXEL_BYTES && shared.blocks.len() > 1 {
            shared.bytes -= shared.blocks.pop_lru().map_or(0, |(_, old)| old.len() * 4);
        }
    }

    /// Frees the owner's blocks.
    pub fn forget(&self) {
        let mut shared = shared();
        for key in shared.blocks.iter().map(|(key, _)| *key).filter(|key| key.0 == self.0).collect::<Vec<_>>() {
            shared.bytes -= shared.blocks.pop(&key).map_or(0, |old| old.len() * 4);
        }
    }

    /// The owner's file, opened again if it was closed to make room.
    pub fn file<T: Any + Send + Sync>(&self, open: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let kept = shared().files.get(&self.0).cloned();
        if let Some(file) = kept.and_then(|file| file.downcast().ok()) {
            return Ok(file);
        }
        let file = Arc::new(open()?);
        let mut shared = shared();
        shared.files.put(self.0, file.clone());
        if shared.files.len() > MOST_OPEN_FILES {
            shared.files.pop_lru();
        }
        Ok(file)
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        shared().files.pop(&self.0);
    }
}
