//! Parts of the window that are drawn once and copied for as long as they stay the same.

use glam::UVec2;
use wgpu::{Extent3d, TexelCopyTextureInfo, Texture, TextureUsages};

use crate::{Gpu, Result};

/// A picture, and what it is of.
pub struct Kept<Subject>(Option<(Texture, Subject)>);

impl<Subject> Default for Kept<Subject> {
    fn default() -> Self {
        Self(None)
    }
}

impl<Subject: PartialEq> Kept<Subject> {
    /// Copies the rectangle between two corners to the target, calling `draw` first if the subject has changed.
    /// `draw` is given a texture like the target.
    pub fn show(
        &mut self,
        gpu: &Gpu,
        target: &Texture,
        [start, end]: [UVec2; 2],
        subject: Subject,
        draw: impl FnOnce(&Texture) -> Result<()>,
    ) -> Result<()> {
        let texture = match self.0.take().filter(|(texture, _)| texture.size() == target.size()) {
            Some((texture, known)) if known == subject => texture,
            stale => {
                let texture = stale.map_or_else(|| texture_like(gpu, target), |(texture, _)| texture);
                draw(&texture)?;
                texture
            }
        };
        let origin = wgpu::Origin3d { x: start.x, y: start.y, z: 0 };
        let [from, to] = [&texture, target].map(|texture| TexelCopyTextureInfo { origin, ..texture.as_image_copy() });
        let size = Extent3d { width: end.x - start.x, height: end.y - start.y, depth_or_array_layers: 1 };
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        encoder.copy_texture_to_texture(from, to, size);
        gpu.queue().submit([encoder.finish()]);
        self.0 = Some((texture, subject));
        Ok(())
    }
}

fn texture_like(gpu: &Gpu, target: &Texture) -> Texture {
    gpu.device().create_texture(&wgpu::TextureDescriptor {
        label: Some("kept"),
        size: target.size(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: target.format(),
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC | TextureUsages::COPY_DST,
        view_formats: &[],
    })
}
