//! Short forms for making and reading GPU resources.

use bytemuck::Pod;
use glam::UVec2;
use wgpu::{BindingResource, Buffer, BufferUsages};

use super::Gpu;
use crate::Result;

/// OpenGL ES has only perspective interpolation. With w = 1 that is the same, but slower on a software driver.
pub(crate) fn for_gles(wgsl: &str) -> String {
    wgsl.replace("@interpolate(linear)", "")
}

/// A buffer that is kept between frames, and replaced by a zeroed one when it is too small.
pub(crate) struct Scratch {
    pub buffer: Buffer,
}

impl Scratch {
    pub fn new(gpu: &Gpu, usage: BufferUsages) -> Self {
        Self { buffer: gpu.buffer(64, usage) }
    }

    pub fn reserve(&mut self, gpu: &Gpu, bytes: u64) -> &Buffer {
        if self.buffer.size() < bytes {
            self.buffer = gpu.buffer(bytes, self.buffer.usage());
        }
        &self.buffer
    }
}

impl Gpu {
    pub(crate) fn buffer(&self, size: u64, usage: BufferUsages) -> Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }

    pub(crate) fn upload<T: Pod>(&self, items: &[T], usage: BufferUsages) -> Buffer {
        let contents: &[u8] = bytemuck::cast_slice(items);
        let descriptor =
            wgpu::BufferDescriptor { label: None, size: contents.len() as u64, usage, mapped_at_creation: true };
        let buffer = self.device.create_buffer(&descriptor);
        // wgpu's own short form panics here once the device is lost.
        match buffer.get_mapped_range_mut(..) {
            Ok(mut mapped) => mapped.copy_from_slice(contents),
            Err(cause) => _ = self.failure.set(cause.to_string()),
        }
        buffer.unmap();
        buffer
    }

    pub(crate) fn uniform<T: Pod>(&self, value: &T) -> Buffer {
        self.upload(std::slice::from_ref(value), BufferUsages::UNIFORM)
    }

    /// The most bytes that one storage binding can hold.
    pub(crate) fn binding_limit(&self) -> u64 {
        let limits = self.device.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 30)
    }

    pub(crate) fn texture(
        &self,
        size: UVec2,
        levels: u32,
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
    ) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: extent(size),
            mip_level_count: levels,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: usage | wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        })
    }

    /// Fills one level of a texture from whole rows.
    pub(crate) fn write_level<T: Pod>(&self, texture: &wgpu::Texture, mip_level: u32, size: UVec2, texels: &[T]) {
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(size.x * size_of::<T>() as u32), ..Default::default() };
        let target = wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() };
        self.queue.write_texture(target, bytemuck::cast_slice(texels), layout, extent(size));
    }

    /// Binds resources to consecutive slots from 0.
    pub(crate) fn bind(&self, layout: &wgpu::BindGroupLayout, resources: &[BindingResource]) -> wgpu::BindGroup {
        let entries = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource: resource.clone() });
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries.collect::<Vec<_>>(),
        })
    }

    pub(crate) fn shader(&self, wgsl: &str) -> wgpu::ShaderModule {
        let wgsl =
            if self.device.adapter_info().backend == wgpu::Backend::Gl { for_gles(wgsl).into() } else { wgsl.into() };
        let descriptor = wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(wgsl) };
        let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
        // SAFETY: bounds are still checked, and every loop in our own shaders advances a counter towards its end.
        unsafe { self.device.create_shader_module_trusted(descriptor, checks) }
    }

    pub(crate) fn compute_pipeline(&self, wgsl: &str) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &self.shader(wgsl),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        })
    }

    pub(crate) fn render_pipeline(
        &self,
        wgsl: &str,
        topology: wgpu::PrimitiveTopology,
        instances: Option<wgpu::VertexBufferLayout>,
        target: wgpu::ColorTargetState,
    ) -> wgpu::RenderPipeline {
        let module = &self.shader(wgsl);
        let buffers = &Vec::from_iter(instances.map(Some));
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers },
            primitive: wgpu::PrimitiveState { topology, ..Default::default() },
            depth_stencil: None,
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(target)],
            }),
            multiview_mask: None,
            cache: None,
        })
    }

    /// Submits what `record` encodes.
    pub(crate) fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
    }

    pub(crate) fn dispatch(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        pipeline: &wgpu::ComputePipeline,
        resources: &[BindingResource],
        groups: UVec2,
    ) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.bind(&pipeline.get_bind_group_layout(0), resources), &[]);
        pass.dispatch_workgroups(groups.x, groups.y, 1);
    }

    /// Submits one render pass, after clearing the target to transparent if `clears`.
    pub(crate) fn render(&self, view: &wgpu::TextureView, clears: bool, record: impl FnOnce(&mut wgpu::RenderPass)) {
        let load = if clears { wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT) } else { wgpu::LoadOp::Load };
        let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
        let color_attachments =
            &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
        self.submit(|encoder| {
            record(
                &mut encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() }),
            )
        });
    }

    /// Waits for the device, then lends the first `bytes` of a buffer, by way of `staging`.
    pub(crate) fn read<T>(
        &self,
        source: &Buffer,
        bytes: u64,
        staging: &mut Scratch,
        consume: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        let staging = staging.reserve(self, bytes);
        self.submit(|encoder| encoder.copy_buffer_to_buffer(source, 0, staging, 0, bytes));
        staging.map_async(wgpu::MapMode::Read, ..bytes, drop);
        self.wait()?;
        let result = consume(&staging.get_mapped_range(..bytes).map_err(|cause| self.failed(cause))?);
        staging.unmap();
        Ok(result)
    }
}

pub(crate) fn extent(size: UVec2) -> wgpu::Extent3d {
    wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 }
}
