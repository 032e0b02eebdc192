//! Encodes pixels on one thread while the next are drawn on another.

use std::sync::mpsc::sync_channel;

use crate::{Error, Result};

/// Takes the pixels out of a buffer, and leaves it empty.
pub(super) type HandOn<'a> = &'a mut dyn FnMut(&mut Vec<u8>) -> Result<()>;

/// Gives `encode` each buffer that `draw` hands on, in order. The first error of either ends both.
pub(super) fn relay(
    mut encode: impl FnMut(&[u8]) -> Result<()> + Send,
    draw: impl FnOnce(HandOn) -> Result<()>,
) -> Result<()> {
    // Encoders use the thread pool, so its own threads must not wait for one.
    if rayon::current_thread_index().is_some() {
        return draw(&mut |pixels| encode(pixels).map(|()| pixels.clear()));
    }
    // The buffers go round, as fresh memory is slow to touch.
    let (drawn, to_encode) = sync_channel::<Vec<u8>>(1);
    let (encoded, spare) = sync_channel(3);
    std::thread::scope(|scope| {
        let encoder = scope.spawn(move || {
            to_encode.into_iter().try_for_each(|pixels| encode(&pixels).map(|()| _ = encoded.try_send(pixels)))
        });
        let outcome = draw(&mut move |pixels| {
            drawn.send(std::mem::take(pixels)).map_err(|_| Error::System("the encoder has stopped".into()))?;
            *pixels = spare.try_recv().unwrap_or_default();
            pixels.clear();
            Ok(())
        });
        encoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(outcome)
    })
}
