//! Runs `layers/raster.wgsl`. A raster is uploaded in pages, each once, as views come to need them.

mod grid;
mod lookup;
mod pages;
mod reach;
mod texels;

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use bytemuck::{Pod, Zeroable};
use lru::LruCache;
use rayon::prelude::*;
use wgpu::{BindingResource, BufferUsages};

#[cfg(test)]
pub(super) use self::lookup::PageUniform;
use self::lookup::Placement;
use self::pages::PageKey;
pub(super) use self::pages::{Page, pages_in_sight};
use self::texels::Texels;
use super::shaders::{self, Lookup};
use super::stage::{Block, Stage, pair};
use crate::Result;
use crate::gpu::Gpu;
use crate::source::raster::Raster;

const PATCH_CELLS: u16 = 4;
/// Pages that have not been used lately are dropped beyond this many bytes.
const RESIDENT_BYTES: u64 = 384 << 20;
const READ_AHEAD_TEXELS: u64 = 1 << 25;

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
    is_opaque: bool,
}

pub(super) struct Rasters {
    gpu: Gpu,
    /// By the WGSL that projects, the lookup, whether they blend, and the picture's format.
    pipelines: HashMap<(Arc<str>, Lookup, bool, wgpu::TextureFormat), wgpu::RenderPipeline>,
    resident: LruCache<PageKey, Resident>,
    read_ahead: HashMap<PageKey, Texels>,
    indices: wgpu::Buffer,
}

impl Rasters {
    pub fn new(gpu: &Gpu) -> Self {
        let row = PATCH_CELLS + 1;
        let corners = (0..PATCH_CELLS * PATCH_CELLS).map(|cell| cell / PATCH_CELLS * row + cell % PATCH_CELLS);
        let indices: Vec<_> =
            corners.flat_map(|corner| [0, 1, row, 1, row + 1, row].map(|step| corner + step)).collect();
        let indices = gpu.upload(&indices, BufferUsages::INDEX);
        Self {
            gpu: gpu.clone(),
            pipelines: HashMap::new(),
            resident: LruCache::unbounded(),
            read_ahead: HashMap::new(),
            indices,
        }
    }

    /// The first few pages that a block needs and that are not on the device yet.
    pub fn missing<'a>(&self, stage: &Stage, block: &Block, pages: impl Iterator<Item = &'a Page>) -> Vec<&'a Page> {
        let is_missing =
            |page: &&Page| !self.resident.contains(&page.key()) && !instances(stage, block, page).is_empty();
        let mut texels = 0;
        let has_room = |page: &&Page| {
            texels += u64::from(page.window.size.element_product());
            texels <= READ_AHEAD_TEXELS
        };
        pages.filter(is_missing).take_while(has_room).collect()
    }

    /// Reads pages on all cores, without touching the device.
    pub fn read_ahead(&mut self, pages: &[&Page]) -> Result<()> {
        // An image that decodes only from the top keeps one level's neighbourhood at a time.
        let mut pages = pages.to_vec();
        pages.sort_by_key(|page| page.window.level);
        self.read_ahead.clear();
        for level in pages.chunk_by(|a, b| a.window.level == b.window.level) {
            let read = level.par_iter().map(|page| Ok((page.key(), Texels::read(&*page.raster, page.window)?)));
            self.read_ahead.extend(read.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?);
        }
        Ok(())
    }

    /// Draws the pages of a mosaic. The lowest raster's replace what is there, so the overlap of patches leaves no mark.
    /// Returns whether the picture is then opaque all over the map.
    pub fn draw(&mut self, stage: &Stage, block: &Block, pages: &[Page], picture: &wgpu::TextureView) -> Result<bool> {
        let mut is_blank = true;
        let mut is_opaque = pages.first().is_some_and(|page| texels::covers_the_world(&*page.raster));
        for page in pages {
            let instances = instances(stage, block, page);
            if !instances.is_empty() {
                let blends = !Arc::ptr_eq(&page.raster, &pages[0].raster);
                is_opaque &= self.draw_page(stage, block, (page, &instances), picture, (is_blank, blends))? || blends;
                is_blank = false;
            }
        }
        if is_blank {
            self.gpu.render(picture, true, |_| {});
        }
        Ok(is_opaque)
    }

    /// Returns whether the page is opaque.
    fn draw_page(
        &mut self,
        stage: &Stage,
        block: &Block,
        (page, instances): (&Page, &[Instance]),
        picture: &wgpu::TextureView,
        (clears, blends): (bool, bool),
    ) -> Result<bool> {
        let key = page.key();
        if !self.resident.contains(&key) {
            self.make_room()?;
        }
        let gpu = &self.gpu;
        let resident = self.resident.try_get_or_insert(key, || {
            let texels = self.read_ahead.remove(&key).map_or_else(|| Texels::read(&*page.raster, page.window), Ok)?;
            let texture = texels.upload(gpu);
            let placement = Placement::new(gpu, page, &texture);
            Ok(Resident {
                raster: Arc::downgrade(&page.raster),
                texels: texture.create_view(&Default::default()),
                placement,
                is_opaque: texels.is_opaque,
            })
        })?;
        let (lookup, format) = (resident.placement.lookup, picture.texture().format());
        let pipeline = self.pipelines.entry((stage.projecting.clone(), lookup, blends, format)).or_insert_with(|| {
            let instances = wgpu::VertexBufferLayout {
                array_stride: size_of::<Instance>() as u64,
                step_mode: wgpu::VertexStepMode::Instance,
                attributes: &wgpu::vertex_attr_array![0 => Float32x4, 1 => Uint32],
            };
            let blend = blends.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
            let target = wgpu::ColorTargetState { blend, ..format.into() };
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
        Ok(resident.is_opaque)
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

fn instances(stage: &Stage, block: &Block, page: &Page) -> Vec<Instance> {
    let patches = page.patches.iter().map(|&index| &stage.patches[index]).filter(|patch| block.is_near(patch, 2.0));
    patches.map(|patch| Instance { bounds: patch.corners.map(pair), lobe: patch.lobe as u32 }).collect()
}

fn sampler(gpu: &Gpu, is_nearest: bool) -> wgpu::Sampler {
    let filter = if is_nearest { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear };
    // Blending two levels is free on a GPU, but would take a software driver a quarter longer over a whole frame.
    let blends_levels = !is_nearest && !gpu.is_software();
    let mipmap_filter = if blends_levels { wgpu::MipmapFilterMode::Linear } else { wgpu::MipmapFilterMode::Nearest };
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        mag_filter: filter,
        min_filter: filter,
        mipmap_filter,
        ..Default::default()
    })
}
