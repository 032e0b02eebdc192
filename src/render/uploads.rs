//! Keeps what has been uploaded for as long as its data lives.

use std::sync::{Arc, Weak};

pub(super) struct Uploads<Data, Uploaded>(Vec<(Weak<Data>, Uploaded)>);

impl<Data, Uploaded> Default for Uploads<Data, Uploaded> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<Data, Uploaded> Uploads<Data, Uploaded> {
    pub fn get(&mut self, data: &Arc<Data>, upload: impl FnOnce() -> Uploaded) -> &mut Uploaded {
        self.0.retain(|(owner, _)| owner.strong_count() > 0);
        let index = self.0.iter().position(|(owner, _)| owner.as_ptr() == Arc::as_ptr(data)).unwrap_or_else(|| {
            self.0.push((Arc::downgrade(data), upload()));
            self.0.len() - 1
        });
        &mut self.0[index].1
    }
}
