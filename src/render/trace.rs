//! Runs `cut/trace.wgsl`: from stored edges to short segments on the screen.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::UVec2;
use wgpu::{Buffer, BufferUsages};

use super::Brushes;
use super::cover::Target;
use super::looks::{self, Look};
use super::plan::{CHANNELS, Shape};
use super::shaders::{self, Traced};
use super::sight::Sight;
use super::stage::{Block, Stage};
use super::uploads::Uploads;
use crate::Result;
use crate::gpu::{Gpu, Scratch};
use crate::mesh::{GROUP, Mesh, Vertex};
use crate::sphere::fixed::RADIANS_PER_UNIT;

/// Vertices in one buffer: 96 MiB, within every adapter's limit on a binding.
const SHEET_VERTICES: usize = 1 << 23;
/// Groups traced at once.
const BATCH_GROUPS: usize = 16384;
const BINS_PER_LOBE: u32 = 96;
/// Plain and styled.
pub(super) const SEGMENT_BYTES: [u64; 2] = [20, 48];
pub(super) const CROSSING_BYTES: [u64; 2] = [24, 40];
const MOST_CROSSINGS: u32 = 1 << 20;
/// Half as many again must fit in a binding of 128 MiB.
const MOST_SEGMENTS: u32 = 1_800_000;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Job {
    pub fills: u32,
    pub strokes: u32,
    pub is_sphere: u32,
    pub reach: f32,
    pub segment_capacity: u32,
    pub crossing_capacity: u32,
    pub keeps_rings: u32,
    pub dash_period: u32,
}

/// Receives a buffer of segments, and their number.
pub(super) type Sink<'a> = &'a mut dyn FnMut(&Buffer, u32) -> Result<()>;

/// The vertices of one sheet, or none for the sphere; and for a styled mesh, their distances and its looks.
#[derive(Clone, Copy)]
struct Source<'a> {
    vertices: &'a Buffer,
    styling: Option<[&'a Buffer; 2]>,
}

pub(super) struct Tracer {
    gpu: Gpu,
    pipelines: HashMap<(Arc<str>, Traced, bool), wgpu::ComputePipeline>,
    /// Vertices and distances.
    sheets: Uploads<Mesh, Vec<(Buffer, Option<Buffer>)>>,
    looks: Uploads<Brushes, Uploads<Mesh, Buffer>>,
    pub sight: Sight,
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
            looks: Uploads::default(),
            sight: Sight::default(),
            nothing: gpu.buffer(64, BufferUsages::STORAGE),
            tally: Scratch::new(gpu, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST),
            tally_staging: Scratch::new(gpu, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            crossings: Scratch::new(gpu, BufferUsages::STORAGE),
            segments: Scratch::new(gpu, BufferUsages::STORAGE | BufferUsages::COPY_SRC),
            capacities: UVec2::new(1 << 17, 1 << 10),
        }
    }

    pub fn trace(&mut self, stage: &Stage, block: &Block, shape: Shape, target: Target, sink: Sink) -> Result<()> {
        match shape {
            Shape::Sphere => {
                let source = Source { vertices: &self.nothing.clone(), styling: None };
                self.batch(stage, block, target, (source, &[]), sink)
            }
            Shape::Plain(mesh) => self.mesh(stage, block, (mesh, None), target, sink),
            Shape::Styled(mesh, brushes) => {
                let upload = || self.gpu.upload(&looks::painting(mesh, brushes), BufferUsages::STORAGE);
                let looks = self.looks.get(brushes, Uploads::default).get(mesh, upload).clone();
                self.mesh(stage, block, (mesh, Some(&looks)), target, sink)
            }
        }
    }

    /// Styled edges that are not kept, for a fill: those whose octants leave out the south pole, and the north.
    pub fn trace_loose(
        &mut self,
        stage: &Stage,
        block: &Block,
        (vertices, looks): (&[Vec<Vertex>; 2], &[Look]),
        target: Target,
        sink: Sink,
    ) -> Result<()> {
        let (mut all, mut groups) = (Vec::new(), Vec::new());
        for (own, is_north_outside) in vertices.iter().zip([false, true]) {
            let end = all.len() + own.len();
            groups.extend((all.len()..end).step_by(GROUP).map(|first| group(first, is_north_outside)));
            all.extend(own);
            all.resize(end.next_multiple_of(GROUP), Vertex::default());
        }
        all.push(Vertex::default());
        let (vertices, looks) =
            (self.gpu.upload(&all, BufferUsages::STORAGE), self.gpu.upload(looks, BufferUsages::STORAGE));
        // Distances serve only dashes, so any numbers will do.
        let source = Source { vertices: &vertices, styling: Some([&looks, &vertices]) };
        groups.chunks(BATCH_GROUPS).try_for_each(|batch| self.batch(stage, block, target, (source, batch), sink))
    }

    fn mesh(
        &mut self,
        stage: &Stage,
        block: &Block,
        (mesh, looks): (&Arc<Mesh>, Option<&Buffer>),
        target: Target,
        sink: Sink,
    ) -> Result<()> {
        // The last edge of a sheet ends on the first vertex of the next.
        let sheet = |start: usize| {
            let range = start..mesh.vertices.len().min(start + SHEET_VERTICES + 1);
            let distances = mesh.distances.get(range.clone()).map(|own| self.gpu.upload(own, BufferUsages::STORAGE));
            (self.gpu.upload(&mesh.vertices[range], BufferUsages::STORAGE), distances)
        };
        let sheets =
            self.sheets.get(mesh, || (0..mesh.vertices.len()).step_by(SHEET_VERTICES).map(sheet).collect()).clone();
        let mut in_sight = vec![Vec::new(); sheets.len()];
        for (vertices, is_north_outside) in self.sight.vertices(stage, block, mesh, target) {
            for first in vertices.step_by(GROUP) {
                in_sight[first / SHEET_VERTICES].push(group(first % SHEET_VERTICES, is_north_outside));
            }
        }
        for ((vertices, distances), groups) in sheets.iter().zip(in_sight) {
            let source = Source { vertices, styling: looks.zip(distances.as_ref()).map(Into::into) };
            for batch in groups.chunks(BATCH_GROUPS) {
                self.batch(stage, block, target, (source, batch), sink)?;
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
        edges: (Source, &[u32]),
        sink: Sink,
    ) -> Result<()> {
        let most = UVec2::new(MOST_SEGMENTS, MOST_CROSSINGS);
        self.capacities.x = self.capacities.x.max((edges.1.len() * GROUP).next_power_of_two() as u32);
        loop {
            let counts = self.dispatch(stage, block, target, edges)?;
            if counts.cmple(self.capacities).all() {
                return sink(&self.segments.buffer, counts.x);
            }
            if counts.cmpgt(most).any()
                && let (source, groups @ [_, _, ..]) = edges
            {
                let mut halves = groups.chunks(groups.len().div_ceil(2));
                return halves.try_for_each(|half| self.batch(stage, block, target, (source, half), sink));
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
        (Source { vertices, styling }, groups): (Source, &[u32]),
    ) -> Result<UVec2> {
        let gpu = &self.gpu;
        let bins = BINS_PER_LOBE * stage.mapping.flattening.domain.lobes.len() as u32;
        let (is_styled, kind) = (styling.is_some(), usize::from(styling.is_some()));
        let tally = self.tally.reserve(gpu, 4 * u64::from(2 + CHANNELS * (bins + 1)));
        let segments = self.segments.reserve(gpu, SEGMENT_BYTES[kind] * u64::from(self.capacities.x));
        let crossings = self.crossings.reserve(gpu, CROSSING_BYTES[kind] * u64::from(self.capacities.y));
        let is_sphere = groups.is_empty();
        let group_list = if is_sphere { self.nothing.clone() } else { gpu.upload(groups, BufferUsages::STORAGE) };
        let job = Job {
            fills: target.fill_plane.is_some().into(),
            strokes: target.stroke_plane.is_some().into(),
            is_sphere: is_sphere.into(),
            reach: target.reach(),
            segment_capacity: self.capacities.x,
            crossing_capacity: self.capacities.y,
            keeps_rings: stage.keeps_rings.into(),
            dash_period: ((f64::from(target.dash()[1]) / stage.dash_scale / RADIANS_PER_UNIT) as u32).max(1),
        };
        let stretches = if is_sphere { bins } else { job.fills * (bins + job.crossing_capacity) };
        let edges = if target.fill_plane.is_some() { Traced::Areas } else { Traced::Lines };
        let dispatches = [(edges, groups.len() as u32), (Traced::Rim, stretches.div_ceil(GROUP as u32))];
        let job = gpu.uniform(&job);
        let buffers = [&block.view_uniform, &job, vertices, &group_list, tally, crossings, segments];
        let buffers: Vec<_> =
            buffers.into_iter().chain(styling.into_iter().flatten()).map(Buffer::as_entire_binding).collect();
        gpu.submit(|encoder| {
            encoder.clear_buffer(tally, 0, None);
            for (traced, workgroups) in dispatches.into_iter().filter(|(_, workgroups)| *workgroups > 0) {
                let pipeline = self.pipelines.entry((stage.projecting.clone(), traced, is_styled));
                let pipeline = pipeline
                    .or_insert_with(|| gpu.compute_pipeline(&shaders::trace(&stage.projecting, traced, is_styled)));
                gpu.dispatch(encoder, pipeline, &buffers, UVec2::new(workgroups, 1));
            }
        });
        gpu.read(tally, 8, &mut self.tally_staging, bytemuck::pod_read_unaligned)
    }
}

/// As the shader takes it.
fn group(first_vertex: usize, is_north_outside: bool) -> u32 {
    first_vertex as u32 * 2 + u32::from(is_north_outside)
}
