//! Keeps graphics drivers quiet and quick to start.

use std::env;

use terrella::AdapterChoice;

/// Call this before any thread is started. What the user has set is left alone.
pub fn prepare() {
    let set = |name: &str, value: &str| {
        if env::var_os(name).is_none() {
            // SAFETY: there is no other thread to be reading the environment.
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
