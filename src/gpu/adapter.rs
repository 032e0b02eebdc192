//! Finds an adapter.

use std::convert::Infallible;
use std::path::Path;
use std::str::FromStr;

use wgpu::{Adapter, Backends, DeviceType};

use crate::{Error, Result};

const WHAT_TO_INSTALL: &str = "Install your GPU's driver or, to draw without a GPU, Mesa: \
    `apt install mesa-vulkan-drivers` on Debian and Ubuntu, `dnf install mesa-vulkan-drivers` on Fedora, \
    `pacman -S vulkan-swrast` on Arch";

/// Which adapter to draw on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum AdapterChoice {
    /// A GPU if there is one, and otherwise a software driver.
    #[default]
    Best,
    /// A GPU.
    Hardware,
    /// A driver that runs on the CPU.
    Software,
    /// One whose name holds this text, or whose back end it is: `vulkan`, `metal`, `dx12` or `gl`.
    Named(String),
}

impl FromStr for AdapterChoice {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(match text.trim().to_lowercase().as_str() {
            "" | "auto" => Self::Best,
            "hardware" => Self::Hardware,
            "software" => Self::Software,
            name => Self::Named(name.into()),
        })
    }
}

impl AdapterChoice {
    /// What the variable `TERRELLA_ADAPTER` says, or else the best.
    pub fn from_env() -> Self {
        let Ok(choice) = std::env::var("TERRELLA_ADAPTER").unwrap_or_default().parse();
        choice
    }

    /// The best of some adapters that can run our shaders and fits this choice.
    pub fn pick(&self, adapters: impl IntoIterator<Item = Adapter>) -> Option<Adapter> {
        let fits = |adapter: &Adapter| {
            let info = adapter.get_info();
            match self {
                Self::Best => true,
                Self::Hardware => info.device_type != DeviceType::Cpu,
                Self::Software => info.device_type == DeviceType::Cpu,
                Self::Named(name) if Backends::from_comma_list(name).is_empty() => {
                    info.name.to_lowercase().contains(name)
                }
                Self::Named(name) => Backends::from_comma_list(name).contains(info.backend.into()),
            }
        };
        let rank = |adapter: &Adapter| {
            let info = adapter.get_info();
            let kinds = [DeviceType::DiscreteGpu, DeviceType::IntegratedGpu, DeviceType::VirtualGpu, DeviceType::Other];
            (kinds.iter().take_while(|&&kind| kind != info.device_type).count(), info.backend == wgpu::Backend::Gl)
        };
        adapters.into_iter().filter(can_compute).filter(fits).min_by_key(rank)
    }

    pub(super) fn find(&self) -> Result<Adapter> {
        // Starting GL doubles the time to the first pixel, so it is asked only if it might have something better.
        let primary = self.pick(of_backends(Backends::PRIMARY));
        let is_settled = primary.as_ref().is_some_and(|adapter| {
            adapter.get_info().device_type != DeviceType::Cpu || *self == Self::Software || !Self::may_have_hardware()
        });
        let secondary = if is_settled { Vec::new() } else { of_backends(Backends::GL) };
        self.pick(primary.into_iter().chain(secondary)).ok_or_else(|| self.none_found())
    }

    /// False where it is quick to see that the machine has no GPU.
    pub(crate) fn may_have_hardware() -> bool {
        let nodes = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg", "/dev/nvmap", "/dev/mali0", "/dev/kgsl-3d0"];
        !cfg!(target_os = "linux") || nodes.iter().any(|node| Path::new(node).exists())
    }

    /// The error for when nothing fits.
    pub fn none_found(&self) -> Error {
        let names: Vec<_> = adapters().iter().map(|info| format!("{} ({})", info.name, info.backend)).collect();
        Error::Gpu(match self {
            _ if names.is_empty() => format!("there is no graphics adapter to draw on. {WHAT_TO_INSTALL}"),
            Self::Named(name) => format!("no adapter is called `{name}`; there are: {}", names.join(", ")),
            _ => format!("no adapter is of that kind; there are: {}. {WHAT_TO_INSTALL}", names.join(", ")),
        })
    }
}

/// Every adapter that Terrella can draw on.
pub fn adapters() -> Vec<wgpu::AdapterInfo> {
    let all = [Backends::PRIMARY, Backends::GL].into_iter().flat_map(of_backends);
    all.filter(can_compute).map(|adapter| adapter.get_info()).collect()
}

fn can_compute(adapter: &Adapter) -> bool {
    let needed = wgpu::DownlevelFlags::COMPUTE_SHADERS | wgpu::DownlevelFlags::FRAGMENT_STORAGE;
    adapter.get_downlevel_capabilities().flags.contains(needed)
}

fn of_backends(backends: Backends) -> Vec<Adapter> {
    // The default flags check indirect calls, which we never make, with shaders that take time to compile.
    let flags = wgpu::InstanceFlags::empty().with_env();
    let descriptor =
        wgpu::InstanceDescriptor { backends, flags, ..wgpu::InstanceDescriptor::new_without_display_handle() };
    pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends))
}
