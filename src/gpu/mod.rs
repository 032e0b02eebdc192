//! The adapter, the device and the chores of using them. Knows nothing of maps.

mod adapter;
mod drivers;
mod resources;

use std::sync::{Arc, OnceLock};

pub use adapter::{AdapterChoice, adapters};
pub use drivers::prepare_drivers;
#[cfg(test)]
pub(crate) use resources::for_gles;
pub(crate) use resources::{Scratch, extent};

use crate::{Error, Result};

/// A wgpu device and its queue. Clones share them.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    /// The first thing that went wrong with the device.
    failure: Arc<OnceLock<String>>,
}

impl Gpu {
    /// Opens an adapter, with no window.
    pub fn new(choice: &AdapterChoice) -> Result<Self> {
        Self::on_adapter(&choice.find()?)
    }

    /// Opens a device on an adapter of the caller's, with the adapter's own limits.
    pub fn on_adapter(adapter: &wgpu::Adapter) -> Result<Self> {
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("terrella"),
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|cause| Error::Gpu(format!("cannot open {}: {cause}", adapter.get_info().name)))?;
        let gpu = Self::from_device(device, queue);
        let (on_error, on_loss) = (gpu.failure.clone(), gpu.failure.clone());
        gpu.device.on_uncaptured_error(Arc::new(move |error| _ = on_error.set(error.to_string())));
        gpu.device.set_device_lost_callback(move |_, cause| _ = on_loss.set(format!("the device was lost. {cause}")));
        Ok(gpu)
    }

    /// Uses the caller's device, and leaves its error handlers alone. wgpu's default limits are enough.
    pub fn from_device(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self { device, queue, failure: Arc::default() }
    }

    /// The device.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// The queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// Whether it is a clone of another. wgpu takes the first devices of any two instances to be equal.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.failure, &other.failure)
    }

    /// Whether the adapter is a driver that runs on the CPU.
    pub fn is_software(&self) -> bool {
        self.device.adapter_info().device_type == wgpu::DeviceType::Cpu
    }

    /// An error if the device has failed or been lost. It then stays so: open another, with a new renderer.
    pub fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(self.failed(cause)))
    }

    /// Waits until all that has been submitted is done.
    pub fn wait(&self) -> Result<()> {
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(|cause| self.failed(cause))?;
        self.check()
    }

    fn failed(&self, cause: impl std::fmt::Display) -> Error {
        Error::Gpu(format!("{} failed: {cause}", self.device.adapter_info().name))
    }
}
