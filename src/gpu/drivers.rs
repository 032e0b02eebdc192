//! Keeps graphics drivers quiet and quick to start.

use std::env;

use super::AdapterChoice;

/// Sets the environment variables that keep Mesa from complaining of `XDG_RUNTIME_DIR` where there is no desktop, and
/// from loading drivers for a GPU that is not there. What the user has set is left alone.
///
/// ```
/// // SAFETY: no other thread has been started.
/// unsafe { terrella::gpu::prepare_drivers() };
/// ```
///
/// # Safety
///
/// As for [`env::set_var`]: call it before any thread is started.
pub unsafe fn prepare_drivers() {
    let set = |name: &str, value: &str| {
        if env::var_os(name).is_none() {
            // SAFETY: the caller has no other thread to be reading the environment.
            unsafe { env::set_var(name, value) };
        }
    };
    if cfg!(target_os = "linux") {
        // Mesa looks for a Wayland display even when drawing headless, and complains if it has nowhere to look.
        set("XDG_RUNTIME_DIR", "/nonexistent");
        // With no GPU, the drivers for hardware would only be loaded to find that out.
        if !AdapterChoice::may_have_hardware() {
            set("VK_LOADER_DRIVERS_DISABLE", "*radeon*,*intel*,*nouveau*,*virtio*,*asahi*,*gfxstream*");
            set("NODEVICE_SELECT", "1");
        }
    }
}
