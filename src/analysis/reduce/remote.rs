//! Fetches tiles, at a rate that holds however many machines share the job.
//!
//! The plan strings a limited job's tasks into *lanes*, in each of which one task runs at a time. The clock is cut into
//! turns, one for each request allowed, and the lanes have them in rotation. So workers need no word between them.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::Tile;
use crate::Result;
use crate::source::tiles::MOST_UNPACKED_BYTES;
use crate::storage::Url;
use crate::storage::http::Client;

/// The turns of one lane at one source.
#[derive(Clone, Copy)]
pub(super) struct Turns {
    pub rate: f64,
    pub lane: u32,
    pub lanes: u32,
}

impl Turns {
    fn wait(self) {
        let gap = (1e9 / self.rate).ceil() as u128;
        let (period, phase) = (gap * u128::from(self.lanes), gap * u128::from(self.lane % self.lanes));
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let wait = period - (now + period - phase) % period;
        // Sleep is timed by another clock, and waking early by this one would give the same turn twice.
        std::thread::sleep(Duration::from_nanos((wait + wait / 1000) as u64));
    }
}

pub(super) fn fetch(client: &Client, url: &Url, tile: Tile, turns: Option<Turns>) -> Result<Option<Vec<u8>>> {
    let url = url.filled("z", tile.zoom.into()).filled("x", tile.x).filled("y", tile.y);
    let bytes = client.get_in_turn(&url, MOST_UNPACKED_BYTES, &|| turns.into_iter().for_each(Turns::wait))?;
    Ok(bytes.filter(|bytes| !bytes.is_empty()))
}
