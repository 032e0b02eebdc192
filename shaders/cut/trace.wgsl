// Projects edges, halving each until its pieces are straight on the screen, and cuts them wherever they leave the map.
// A second dispatch traces the rim, which closes the fills that were cut.
//
// Nothing here decides what is inside. Every edge belongs to a closed set within one eighth of the globe, so at least
// one of the chart's poles is known to be outside it, and its fill is closed the way round that avoids that pole.

struct Vertex {
    lon: i32,
    lat: i32,
    // Of the edge to the next vertex: its weight, or the number of its look, times two; plus one if it is stroked.
    link: i32,
}

// Where a fill meets the rim: the stretch from there to the end of that bin has yet to be traced.
struct Crossing {
    pixel: vec2f,
    chart: vec2f,
    bin: u32,
    weight: array<i32, CHANNELS>,
}

struct Tally {
    segments: atomic<u32>,
    crossings: atomic<u32>,
    // The first bin's weight, then the change from each bin to the next, channel by channel.
    weight_steps: array<atomic<i32>>,
}

struct Job {
    fills: u32,
    strokes: u32,
    // 1 to fill and outline the whole map.
    is_sphere: u32,
    // How far outside the block a stroke can lie and still show, in pixels.
    reach: f32,
    segment_capacity: u32,
    crossing_capacity: u32,
    // 1 to keep the edges of fills that lie outside the block, so that their rings close.
    keeps_rings: u32,
    // The length on the ground of a dash and its gap.
    dash_period: u32,
}

@group(0) @binding(1) var<uniform> job: Job;
@group(0) @binding(2) var<storage, read> vertices: array<Vertex>;
// For each workgroup: its first vertex times two, plus one if the north pole is the one outside.
@group(0) @binding(3) var<storage, read> groups: array<u32>;
@group(0) @binding(4) var<storage, read_write> tally: Tally;
@group(0) @binding(5) var<storage, read_write> crossings: array<Crossing>;
@group(0) @binding(6) var<storage, read_write> segments: array<Segment>;

// The parameter at the end of a curve.
const WHOLE: u32 = 8388608u;
const LONGEST_PIECE: f32 = 6.0;
// A piece sags about its length times its turn over eight; this keeps that near a fiftieth of a pixel.
const MOST_BEND: f32 = 0.15;
// Beyond this turn, in radians, a piece's ends say too little about its middle.
const MOST_TURN: f32 = 0.2;
// How near to the rim, in pixels, an edge is followed.
const CUT_GAP: f32 = 0.125;

// An edge of the data, or a stretch of the rim.
struct Curve {
    start: vec2i,
    span: vec2i,
    rim_ends: vec4f,
    rim_lobe: u32,
    // Where a stretch of the rim is joined from.
    lead_in: vec2f,
    has_lead_in: bool,
    radians: f32,
    pen: Pen,
    outside_bin: u32,
}

struct Sample {
    spot: Spot,
    placed: Placed,
    depth: f32,
}

fn sample_at(curve: Curve, t: u32) -> Sample {
    // span × t / WHOLE, in parts that fit 32 bits.
    let span_high = curve.span >> vec2u(12u);
    let t_high = i32(t >> 12u);
    let lesser_terms = span_high * i32(t & 4095u) + (curve.span & vec2i(4095)) * t_high;
    var spot = locate(curve.start + 2 * span_high * t_high + (lesser_terms >> vec2u(11u)));
    var depth = depth_hidden(spot);
    if IS_RIM {
        spot = Spot(between(curve.rim_ends.xy, curve.rim_ends.zw, f32(t) / f32(WHOLE)), curve.rim_lobe);
        depth = 0.0;
    }
    return Sample(spot, place(spot), depth);
}

fn is_off_screen(a: vec2f, b: vec2f, margin: f32) -> bool {
    return any(max(a, b) < vec2f(-margin)) || any(min(a, b) > view.size + margin);
}

// What to do with the piece between two samples.
struct Verdict {
    // 0 if the piece will do.
    halvings: u32,
    could_be_longer: bool,
    // It goes over a cut or a pole, and carries on somewhere else on the rim.
    jumps: bool,
    is_at_cut: bool,
}

fn judge(a: Sample, b: Sample, arc: f32, is_last_resort: bool) -> Verdict {
    let apart = abs(b.spot.chart - a.spot.chart);
    let lon_gap = min(apart.x, TAU - apart.x);
    let turn = max(arc, lon_gap);
    let pixels = distance(a.placed.pixel, b.placed.pixel);
    let share_a_hemisphere = (a.spot.lobe < SOUTHERN_LOBES) == (b.spot.lobe < SOUTHERN_LOBES);
    let crosses_cut = apart.x > PI || (share_a_hemisphere && a.spot.lobe != b.spot.lobe);
    let crosses_limit = (a.depth > 0.0) != (b.depth > 0.0);
    // Where interruptions open, the map has a corner.
    let are_slit = abs(vec2f(a.spot.chart.y, b.spot.chart.y)) >= vec2f(view.slit_latitude);
    let crosses_crease = LOBES > 2u && are_slit.x != are_slit.y;

    let stays_hidden = min(a.depth, b.depth) > 0.0 && a.depth + b.depth > arc;
    let is_at_rim = (lon_gap + apart.y) * view.pixels_per_radian < CUT_GAP;
    // Some maps have a corner along the equator too.
    let smooth_length = min(select(1.0, LONGEST_PIECE, share_a_hemisphere), MOST_BEND / max(turn, 1e-9));
    let longest = select(smooth_length, CUT_GAP, crosses_limit || crosses_crease);
    let is_unseen = is_off_screen(a.placed.pixel, b.placed.pixel, job.reach + 0.5 * pixels);
    let is_resolved = turn < MOST_TURN && (stays_hidden || select(pixels <= longest || is_unseen, is_at_rim, crosses_cut));

    let is_at_pole = !is_resolved && abs(a.spot.chart.y) > HALF_PI - 1e-3 && !IS_RIM;
    let is_smooth = turn < MOST_TURN && !crosses_cut && !crosses_limit;
    // A straight run can go at once to pieces of the right size, but not so far as to waste steps on coming back.
    let halvings = select(1u, firstLeadingBit(u32(clamp(pixels / longest, 1.0, 7.0))) + 1u, is_smooth);
    return Verdict(
        select(halvings, 0u, is_resolved || is_last_resort),
        stays_hidden || is_unseen || 2.0 * pixels < longest,
        crosses_cut || is_at_pole,
        crosses_cut && !is_at_pole,
    );
}

fn fills(pen: Pen) -> bool {
    return any(pen.weight != vec4i());
}

fn emit(a: vec2f, b: vec2f, whole_pen: Pen, ink: f32, stretch: vec2f) {
    // Fills are summed down columns, so what lies above the block still counts.
    let counts = (max(a.x, b.x) > 0.0 && min(a.x, b.x) < view.size.x && min(a.y, b.y) < view.size.y) || job.keeps_rings != 0u;
    var pen = whole_pen;
    pen.ink *= select(ink, 0.0, is_off_screen(a, b, job.reach));
    pen.dashes = vec2f(fract(pen.dashes.x + pen.dashes.y * stretch.x), pen.dashes.y * stretch.y);
    if (fills(pen) && counts) || pen.ink > 0.5 / 255.0 {
        let ends = vec4i(round(clamp(vec4f(a, b), vec4f(-1024.0), view.size.xyxy + 1024.0) * SUBPIXELS));
        let slot = atomicAdd(&tally.segments, 1u);
        if slot < job.segment_capacity {
            segments[slot] = packed(ends, pen);
        }
    }
}

// Sends a fill along the rim from `sample`; a negative weight brings it back.
fn meet_rim(sample: Sample, verdict: Verdict, curve: Curve, weight: vec4i) {
    let point = onto_rim(sample.spot, verdict.is_at_cut);
    var crossing = Crossing(sample.placed.pixel, point.chart, point.bin, array<i32, CHANNELS>());
    for (var channel = 0u; channel < CHANNELS; channel++) {
        crossing.weight[channel] = weight[channel];
        if verdict.jumps && point.bin < curve.outside_bin {
            atomicSub(&tally.weight_steps[channel], weight[channel]);
        }
        if sample.depth <= 0.0 {
            atomicAdd(&tally.weight_steps[(point.bin + 1u) * CHANNELS + channel], weight[channel]);
        }
    }
    if sample.depth <= 0.0 {
        let slot = atomicAdd(&tally.crossings, 1u);
        if slot < job.crossing_capacity {
            crossings[slot] = crossing;
        }
    }
}

// How far a curve has been followed: to `done`, where `last` lies. The next piece to try is `step` long.
struct Progress {
    done: u32,
    step: u32,
    last: Sample,
    next: Sample,
    verdict: Verdict,
}

// Draws pieces until the curve ends, or until the piece from `last` to `next` meets the rim. The rare work of that is
// left out of this loop because a software driver pays for every line of a loop on every turn.
fn draw_to_rim(curve: Curve, progress: ptr<function, Progress>) -> bool {
    var meets_rim = false;
    while (*progress).done < WHOLE && !meets_rim {
        let step = (*progress).step;
        let a = (*progress).next;
        let b = sample_at(curve, (*progress).done + step);
        let arc = curve.radians * f32(step) / f32(WHOLE);
        let verdict = judge(a, b, arc, step == 1u || arc < view.finest_arc);
        let is_start = step == 0u;
        if !is_start && verdict.halvings > 0u {
            (*progress).step = max(step >> verdict.halvings, 1u);
        } else {
            let shows = !verdict.jumps && max(a.depth, b.depth) <= 0.0;
            if select(shows, curve.has_lead_in, is_start) {
                let ink = select(min(a.placed.ink, b.placed.ink), b.placed.outline_ink, IS_RIM);
                let stretch = vec2f(vec2u((*progress).done, step)) / f32(WHOLE);
                emit(select(a.placed.pixel, curve.lead_in, is_start), b.placed.pixel, curve.pen, ink, stretch);
            }
            meets_rim = CLOSES_FILLS && !is_start && !shows && fills(curve.pen) && (verdict.jumps || min(a.depth, b.depth) <= 0.0);
            let done = (*progress).done + step;
            let grows = verdict.could_be_longer && (done & step) == 0u;
            *progress = Progress(done, select(step << u32(grows), WHOLE, is_start), a, b, verdict);
        }
    }
    return meets_rim;
}

fn trace(curve: Curve) {
    var progress: Progress;
    progress.done = select(WHOLE, 0u, fills(curve.pen) || curve.pen.ink > 0.0);
    while draw_to_rim(curve, &progress) && CLOSES_FILLS {
        meet_rim(progress.last, progress.verdict, curve, curve.pen.weight);
        meet_rim(progress.next, progress.verdict, curve, -curve.pen.weight);
    }
}

fn edge(group: u32, lane: u32) -> Curve {
    let a = vertices[(group >> 1u) + lane];
    let b = vertices[(group >> 1u) + lane + 1u];
    var curve: Curve;
    curve.start = vec2i(a.lon, a.lat);
    curve.span = vec2i(b.lon, b.lat) - curve.start;
    curve.radians = length(vec2f(curve.span)) * RADIANS_PER_UNIT;
    curve.pen = edge_pen((group >> 1u) + lane, a.link, job.dash_period);
    curve.pen.weight *= i32(job.fills);
    curve.pen.ink *= f32(job.strokes);
    curve.outside_bin = pole_bin((group & 1u) != 0u);
    return curve;
}

// Every bin, then the stretch after every crossing.
fn rim_stretch(index: u32) -> Curve {
    var curve: Curve;
    var bin = index;
    var start: vec2f;
    if index < BINS {
        curve.pen.weight.x = i32(job.is_sphere & job.fills);
        for (var earlier = 0u; earlier <= index; earlier++) {
            for (var channel = 0u; channel < CHANNELS; channel++) {
                curve.pen.weight[channel] += atomicLoad(&tally.weight_steps[earlier * CHANNELS + channel]);
            }
        }
        curve.pen.ink = f32(job.is_sphere & job.strokes) * bin_ink(bin);
    } else if index - BINS < min(atomicLoad(&tally.crossings), job.crossing_capacity) {
        let crossing = crossings[index - BINS];
        bin = crossing.bin;
        start = crossing.chart;
        for (var channel = 0u; channel < CHANNELS; channel++) {
            curve.pen.weight[channel] = crossings[index - BINS].weight[channel];
        }
        curve.lead_in = crossing.pixel;
        curve.has_lead_in = true;
    }
    let ends = bin_ends(bin % BINS);
    curve.rim_ends = vec4f(select(ends.xy, start, curve.has_lead_in), ends.zw);
    curve.rim_lobe = bin % BINS / BINS_PER_LOBE;
    curve.radians = distance(curve.rim_ends.xy, curve.rim_ends.zw);
    return curve;
}

@compute @workgroup_size(32)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    var curve: Curve;
    if IS_RIM {
        curve = rim_stretch(group.x * 32u + lane);
    } else {
        curve = edge(groups[group.x], lane);
    }
    trace(curve);
}
