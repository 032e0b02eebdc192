//! Runs `cut/trace.wgsl`: from stored edges to short segments on the screen.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::UVec2;
use wgpu::{Buffer, BufferUsages};

use super::cover::Target;
use super::shaders::{self, Traced};
use super::stage::{Block, Stage};
use super::uploads::Uploads;
use crate::Result;
use crate::gpu::{Gpu, Scratch};
use crate::mesh::{GROUP, Mesh};

/// How far a level of detail may stray, in pixels.
const DETAIL_TOLERANCE: f64 = 0.4;
/// Vertices in one buffer: 96 MiB, within every adapter's limit on a binding.
const SHEET_VERTICES: usize = 1 << 23;
/// Groups traced at once.
const BATCH_GROUPS: usize = 16384;
const BINS_PER_LOBE: u32 = 96;
pub(super) const SEGMENT_BYTES: u64 = 20;
pub(super) const CROSSING_BYTES: u64 = 24;
const MOST_CROSSINGS: u32 = 1 << 20;
const MOST_SEGMENTS: u32 = 64 * 65535;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Job {
    pub fills: u32,
    pub strokes: u32,
    pub is_sphere: u32,
    pub reach: f32,
    pub segment_capacity: u32,
    pub crossing_capacity: u32,
}

/// Receives a buffer of segments, and their number.
pub(super) type Sink<'a> = &'a mut dyn FnMut(&Buffer, u32);

pub(super) struct Tracer {
    gpu: Gpu,
    pipelines: HashMap<(Arc<str>, Traced), wgpu::ComputePipeline>,
    sheets: Uploads<Mesh, Vec<Buffer>>,
    nothing: Buffer,
    tally: Scratch,
    tally_staging: Scratch,
    crossings: Scratch,
    segments: Scratch,
    /// Of segments and of crossings.
    capacities: UVec2,
}

impl Tracer {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            pipelines: HashMap::new(),
            sheets: Uploads::default(),
            nothing: gpu.buffer(64, BufferUsages::STORAGE),
            tally: Scratch::new(gpu, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST),
            tally_staging: Scratch::new(gpu, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            crossings: Scratch::new(gpu, BufferUsages::STORAGE),
            segments: Scratch::new(gpu, BufferUsages::STORAGE),
            capacities: UVec2::new(1 << 17, 1 << 10),
        }
    }

    /// The rim of the whole map.
    pub fn sphere(&mut self, stage: &Stage, block: &Block, target: Target, sink: Sink) -> Result<()> {
        self.batch(stage, block, target, (&self.nothing.clone(), &[]), sink)
    }

    pub fn mesh(&mut self, stage: &Stage, block: &Block, mesh: &Arc<Mesh>, target: Target, sink: Sink) -> Result<()> {
        // The last edge of a sheet ends on the first vertex of the next.
        let sheet = |start: usize| {
            let vertices = &mesh.vertices[start..mesh.vertices.len().min(start + SHEET_VERTICES + 1)];
            self.gpu.upload(vertices, BufferUsages::STORAGE)
        };
        let sheets =
            self.sheets.get(mesh, || (0..mesh.vertices.len()).step_by(SHEET_VERTICES).map(sheet).collect()).clone();
        for (sheet, groups) in sheets.iter().zip(groups_in_sight(stage, block, mesh, target)) {
            for batch in groups.chunks(BATCH_GROUPS) {
                self.batch(stage, block, target, (sheet, batch), sink)?;
            }
        }
        Ok(())
    }

    /// How many segments there will be is known only afterwards, so a batch that does not fit is traced again.
    fn batch(
        &mut self,
        stage: &Stage,
        block: &Block,
        target: Target,
        edges: (&Buffer, &[u32]),
        sink: Sink,
    ) -> Result<()> {
        let most = UVec2::new(MOST_SEGMENTS, MOST_CROSSINGS);
        loop {
            let counts = self.dispatch(stage, block, target, edges)?;
            if counts.cmple(self.capacities).all() {
                sink(&self.segments.buffer, counts.x);
                return Ok(());
            }
            if counts.cmpgt(most).any()
                && let (vertices, groups @ [_, _, ..]) = edges
            {
                let mut halves = groups.chunks(groups.len().div_ceil(2));
                return halves.try_for_each(|half| self.batch(stage, block, target, (vertices, half), sink));
            }
            self.capacities = self.capacities.max(counts + counts / 2);
        }
    }

    /// Returns how many segments and crossings there were.
    fn dispatch(
        &mut self,
        stage: &Stage,
        block: &Block,
        target: Target,
        (vertices, groups): (&Buffer, &[u32]),
    ) -> Result<UVec2> {
        let gpu = &self.gpu;
        let bins = BINS_PER_LOBE * stage.mapping.flattening.domain.lobes.len() as u32;
        let tally = self.tally.reserve(gpu, 4 * u64::from(bins + 3));
        let segments = self.segments.reserve(gpu, SEGMENT_BYTES * u64::from(self.capacities.x));
        let crossings = self.crossings.reserve(gpu, CROSSING_BYTES * u64::from(self.capacities.y));
        let is_sphere = groups.is_empty();
        let group_list = if is_sphere { self.nothing.clone() } else { gpu.upload(groups, BufferUsages::STORAGE) };
        let job = Job {
            fills: target.fill_plane.is_some().into(),
            strokes: target.stroke_plane.is_some().into(),
            is_sphere: is_sphere.into(),
            reach: target.reach(),
            segment_capacity: self.capacities.x,
            crossing_capacity: self.capacities.y,
        };
        let stretches = if is_sphere { bins } else { job.fills * (bins + job.crossing_capacity) };
        let edges = if target.fill_plane.is_some() { Traced::Areas } else { Traced::Lines };
        let dispatches = [(edges, groups.len() as u32), (Traced::Rim, stretches.div_ceil(GROUP as u32))];
        let job = gpu.uniform(&job);
        let buffers = [&block.view_uniform, &job, vertices, &group_list, tally, crossings, segments];
        gpu.submit(|encoder| {
            encoder.clear_buffer(tally, 0, None);
            for (traced, workgroups) in dispatches.into_iter().filter(|(_, workgroups)| *workgroups > 0) {
                let pipeline = self.pipelines.entry((stage.projecting.clone(), traced));
                let pipeline =
                    pipeline.or_insert_with(|| gpu.compute_pipeline(&shaders::trace(&stage.projecting, traced)));
                gpu.dispatch(encoder, pipeline, &buffers.map(Buffer::as_entire_binding), UVec2::new(workgroups, 1));
            }
        });
        gpu.read(tally, 8, &mut self.tally_staging, bytemuck::pod_read_unaligned)
    }
}

/// For each sheet, the groups to trace: each cell's at the level that suits it. The level does not depend on the block.
fn groups_in_sight(stage: &Stage, block: &Block, mesh: &Mesh, target: Target) -> Vec<Vec<u32>> {
    let rotation = &stage.mapping.chart_from_earth;
    let mut sheets = vec![Vec::new(); mesh.vertices.len().div_ceil(SHEET_VERTICES)];
    for cell in &mesh.cells {
        let cap = cell.cap.turned(rotation);
        let (mut stretch, mut is_in_sight) = (0.0_f64, false);
        for patch in stage.patches.iter().filter(|patch| patch.cap.overlaps(&cap)) {
            stretch = stretch.max(patch.stretch);
            is_in_sight |= block.is_near(patch, target.reach().into());
        }
        let vertices = match target.fill_plane {
            _ if is_in_sight => cell.within(DETAIL_TOLERANCE / stretch),
            Some(_) => cell.skeleton.clone(),
            None => continue,
        };
        let is_north_outside = (*rotation * cell.octant).z < 0.0;
        for first in vertices.step_by(GROUP) {
            sheets[first / SHEET_VERTICES].push((first % SHEET_VERTICES) as u32 * 2 + u32::from(is_north_outside));
        }
    }
    sheets
}
