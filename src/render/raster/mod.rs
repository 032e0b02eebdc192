//! Runs `layers/raster.wgsl`. A raster is uploaded in pages, each once, as views come to need them.

mod lookup;
mod pages;
mod texels;

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use bytemuck::{Pod, Zeroable};
use lru::LruCache;
use wgpu::{BindingResource, BufferUsages};

pub(super) use self::lookup::PageUniform;
use self::lookup::Placement;
pub(super) use self::pages::{Page, pages_in_sight};
use super::compose::PICTURE_FORMAT;
use super::shaders::{self, Lookup};
use super::stage::{Block, Stage};
use crate::Result;
use crate::gpu::Gpu;
use crate::source::raster::{Raster, Window};

const PATCH_CELLS: u16 = 4;
/// Pages that have not been used lately are dropped beyond this many bytes.
const RESIDENT_BYTES: u64 = 384 << 20;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    bounds: [[f32; 2]; 2],
    lobe: u32,
}

struct Resident {
    /// Keeps the raster's address, which is in the key, from being used again.
    raster: Weak<dyn Raster>,
    texels: wgpu::TextureView,
    placement: Placement,
}

pub(super) struct Rasters {
    gpu: Gpu,
    /// By the WGSL that projects, the lookup, and whether they blend.
    pipelines: HashMap<(Arc<str>, Lookup, bool), wgpu::RenderPipeline>,
    resident: LruCache<(usize, Window), Resident>,
    indices: wgpu::Buffer,
}

impl Rasters {
    pub fn new(gpu: &Gpu) -> Self {
        let row = PATCH_CELLS + 1;
        let corners = (0..PATCH_CELLS * PATCH_CELLS).map(|cell| cell / PATCH_CELLS * row + cell % PATCH_CELLS);
        let indices: Vec<_> =
            corners.flat_map(|corner| [0, 1, row, 1, row + 1, row].map(|step| corner + step)).collect();
        let indices = gpu.upload(&indices, BufferUsages::INDEX);
        Self { gpu: gpu.clone(), pipelines: HashMap::new(), resident: LruCache::unbounded(), indices }
    }

    /// Draws the pages of a mosaic. The lowest raster's replace what is there, so the overlap of patches leaves no mark.
    pub fn draw(&mut self, stage: &Stage, block: &Block, pages: &[Page], picture: &wgpu::TextureView) -> Result<()> {
        let mut is_blank = true;
        for page in pages {
            let patches =
                page.patches.iter().map(|&index| &stage.patches[index]).filter(|patch| block.is_near(patch, 2.0));
            let instance = |patch: &crate::projection::survey::Patch| Instance {
                bounds: patch.corners.map(super::stage::pair),
                lobe: patch.lobe as u32,
            };
            let instances: Vec<_> = patches.map(instance).collect();
            if !instances.is_empty() {
                let blends = !Arc::ptr_eq(&page.raster, &pages[0].raster);
                self.draw_page(stage, block, (page, &instances), picture, (is_blank, blends))?;
                is_blank = false;
            }
        }
        if is_blank {
            self.gpu.render(picture, true, |_| {});
        }
        Ok(())
    }

    fn draw_page(
        &mut self,
        stage: &Stage,
        block: &Block,
        (page, instances): (&Page, &[Instance]),
        picture: &wgpu::TextureView,
        (clears, blends): (bool, bool),
    ) -> Result<()> {
        let key = (Arc::as_ptr(&page.raster).addr(), page.window);
        if !self.resident.contains(&key) {
            self.make_room()?;
        }
        let gpu = &self.gpu;
        let resident = self.resident.try_get_or_insert(key, || {
            let texture = texels::upload(gpu, &*page.raster, page.window)?;
            let placement = Placement::new(gpu, page, &texture);
            Ok(Resident {
                raster: Arc::downgrade(&page.raster),
                texels: texture.create_view(&Default::default()),
                placement,
            })
        })?;
        let lookup = resident.placement.lookup;
        let pipeline = self.pipelines.entry((stage.projecting.clone(), lookup, blends)).or_insert_with(|| {
            let instances = wgpu::VertexBufferLayout {
                array_stride: size_of::<Instance>() as u64,
                step_mode: wgpu::VertexStepMode::Instance,
                attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Uint32],
            };
            let blend = blends.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
            let target = wgpu::ColorTargetState { blend, ..PICTURE_FORMAT.into() };
            gpu.render_pipeline(
                &shaders::raster(&stage.projecting, lookup),
                wgpu::PrimitiveTopology::TriangleList,
                Some(instances),
                target,
            )
        });

        let uniform = gpu.uniform(&resident.placement.uniform(&stage.mapping.chart_from_earth));
        let sampler = sampler(gpu, page.raster.is_categorical());
        let mut resources = vec![
            block.view_uniform.as_entire_binding(),
            uniform.as_entire_binding(),
            BindingResource::TextureView(&resident.texels),
            BindingResource::Sampler(&sampler),
        ];
        resources.extend(resident.placement.control.as_ref().map(BindingResource::TextureView));
        gpu.render(picture, clears, |pass| {
            block.set_viewport(pass);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &gpu.bind(&pipeline.get_bind_group_layout(0), &resources), &[]);
            pass.set_vertex_buffer(0, gpu.upload(instances, BufferUsages::VERTEX).slice(..));
            pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
            pass.draw_indexed(0..6 * u32::from(PATCH_CELLS * PATCH_CELLS), 0, 0..instances.len() as u32);
        });
        Ok(())
    }

    fn make_room(&mut self) -> Result<()> {
        let mut total = 0;
        let is_spare = |(_, resident): &(_, &Resident)| {
            let texture = resident.texels.texture();
            total += u64::from(texture.width() * texture.height()) * 16 / 3;
            total > RESIDENT_BYTES || resident.raster.strong_count() == 0
        };
        let spare: Vec<_> = self.resident.iter().filter(is_spare).map(|(key, _)| *key).collect();
        spare.iter().for_each(|key| drop(self.resident.pop(key)));
        // Memory comes back only once the draws that used it are done.
        if spare.is_empty() { Ok(()) } else { self.gpu.wait() }
    }
}

fn sampler(gpu: &Gpu, is_nearest: bool) -> wgpu::Sampler {
    let (filter, mipmap_filter) = match is_nearest {
        true => (wgpu::FilterMode::Nearest, wgpu::MipmapFilterMode::Nearest),
        false => (wgpu::FilterMode::Linear, wgpu::MipmapFilterMode::Linear),
    };
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        mag_filter: filter,
        min_filter: filter,
        mipmap_filter,
        ..Default::default()
    })
}
