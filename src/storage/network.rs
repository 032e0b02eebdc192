//! Lets plain threads use the asynchronous clients of S3 and NATS.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};

use crate::{Error, Result};

static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    choose_cryptography();
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(4));
    Builder::new_multi_thread().worker_threads(threads).thread_name("network").enable_all().build()
});

/// It must be called before any client is made.
pub(super) fn choose_cryptography() {
    // It is refused if the program has chosen a provider already, and that one will do.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but the other provider needs CMake")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// Blocks this thread until some work is done.
pub(crate) fn wait<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    RUNTIME
        .as_ref()
        .map_err(|cause| Error::System(format!("cannot start the network's threads: {cause}")))?
        .block_on(work)
}

/// An error and those beneath it, each once.
pub(crate) fn causes(error: &dyn std::error::Error) -> String {
    let beneath = std::iter::successors(error.source(), |error| error.source()).map(ToString::to_string);
    beneath.fold(error.to_string(), |text, cause| if text.contains(&cause) { text } else { format!("{text}: {cause}") })
}
