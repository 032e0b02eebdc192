// Adds segments to the coverage planes of a fill and a stroke.

struct Cover {
    block: Block,
    fill_plane: u32,
    stroke_plane: u32,
    // In pixels; for styled edges, what their own widths are multiplied by.
    stroke_width: f32,
    segments: u32,
    // A dash's share of its period, and that period in pixels.
    dash: vec2f,
}

@group(0) @binding(0) var<uniform> cover: Cover;
@group(0) @binding(1) var<storage, read> segments: array<Segment>;
@group(0) @binding(2) var<storage, read_write> planes: array<atomic<i32>>;
@group(0) @binding(3) var<storage, read_write> summary: array<atomic<i32>>;

// A wide stroke is shared among invocations in bands of this many rows: software drivers cut long loops short.
const BAND: i32 = 16;

// The integral of clamp(x, 0, 1).
fn ramp_area(x: f32) -> f32 {
    let rising = saturate(x);
    return 0.5 * rising * rising + max(x - 1.0, 0.0);
}

// Walks down each column of pixels that the segment spans, adding the exact area below it.
fn fill(ends: vec4i, weight: vec4i) {
    // Left to right, whichever way it runs, so that a segment and its reverse round alike.
    let ordered = select(ends, ends.zwxy, ends.x > ends.z);
    let signed = select(weight, -weight, ends.x > ends.z);
    let slope = f32(ordered.w - ordered.y) / f32(max(ordered.z - ordered.x, 1));
    let right = select(0, min(ordered.z, i32(cover.block.size.x) * 256), any(weight != vec4i()));

    var x = max(ordered.x, 0);
    var row = -1;
    var covered = 0;
    while x < right {
        let column = u32(x >> 8u);
        let next_x = min((x | 255) + 1, right);
        let ys = (f32(ordered.y) + slope * vec2f(vec2i(x, next_x) - ordered.x)) / SUBPIXELS;
        let top = min(ys.x, ys.y);
        let height = max(abs(ys.x - ys.y), 1.0 / 64.0);
        let is_first = row < 0;
        row = select(row + 1, max(i32(floor(top)), 0), is_first);

        let total = (next_x - x) * i32(COVERED / SUBPIXELS);
        let depth = f32(row + 1) - top;
        let is_last = depth - height >= 1.0;
        let share = (ramp_area(depth) - ramp_area(depth - height)) / height;
        let now = select(i32(f32(total) * share + 0.5), total, is_last);
        // A strip starts from the totals of segments that begin above it, as if they had ended there.
        let before = select(select(covered, total, u32(row) % STRIP == 0u), 0, is_first);
        let is_inside = u32(row) < cover.block.size.y;
        if is_inside {
            for (var channel = 0u; channel < CHANNELS; channel++) {
                let plane = cover.fill_plane + channel;
                atomicAdd(&planes[plane_index(cover.block, plane, vec2u(column, u32(row)))], signed[channel] * (now - before));
                if is_first {
                    atomicAdd(&summary[total_index(cover.block, plane, column, u32(row) / STRIP)], signed[channel] * total);
                }
            }
        }
        covered = now;
        if is_last || !is_inside {
            x = next_x;
            row = -1;
        }
    }
}

// How much of a pixel is within a dash. `along` is its place on the segment, from 0 to 1 unless it is beyond an end.
fn dash_share(pen: Pen, along: f32, pixels: f32) -> f32 {
    let phase = pen.dashes.x + pen.dashes.y * saturate(along) + (along - saturate(along)) * pixels / cover.dash.y;
    let from_middle = abs(fract(phase - 0.5 * cover.dash.x + 0.5) - 0.5);
    return select(saturate((0.5 * cover.dash.x - from_middle) * cover.dash.y + 0.5), 1.0, cover.dash.x >= 1.0);
}

// Covers the pixels from `low` to `high` by their distance from the segment, which makes round joins and caps.
fn stroke(a: vec2f, b: vec2f, pen: Pen, low: vec2i, high: vec2i) {
    let forward = (b - a) / max(dot(b - a, b - a), 1e-12);
    // A line thinner than a pixel is drawn a pixel wide, and fainter.
    let strength = pen.ink * min(pen.width, 1.0);
    var pixel = vec2i(low.x, select(low.y, high.y + 1, pen.ink == 0.0 || low.x > high.x));
    while pixel.y <= high.y {
        let offset = vec2f(pixel) + 0.5 - a;
        let along = dot(offset, forward);
        let share = min(stroke_reach(pen) - length(offset - (b - a) * saturate(along)), 1.0);
        if share > 0.0 {
            var value = i32(share * strength * COVERED);
            if IS_STYLED {
                value = (i32(share * strength * dash_share(pen, along, distance(a, b)) * INKED + 0.5) << 24u) | pen.colour;
            }
            atomicMax(&planes[plane_index(cover.block, cover.stroke_plane, vec2u(pixel))], value);
        }
        pixel = select(pixel + vec2i(1, 0), vec2i(low.x, pixel.y + 1), pixel.x == high.x);
    }
}

fn stroke_reach(pen: Pen) -> f32 {
    return 0.5 * max(pen.width, 1.0) + 0.5;
}

fn mark(low: vec2u, high: vec2u) {
    let first = low / vec2u(COLUMN, 32u);
    let last = high / vec2u(COLUMN, 32u);
    var at = first;
    while at.y <= last.y {
        let from_top = ~0u << select(0u, low.y % 32u, at.y == first.y);
        let to_bottom = ~0u >> select(0u, 31u - high.y % 32u, at.y == last.y);
        atomicOr(&summary[mark_index(cover.block, at.x, at.y)], i32(from_top & to_bottom));
        at = select(at + vec2u(1u, 0u), vec2u(first.x, at.y + 1u), at.x >= last.x);
    }
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= cover.segments {
        return;
    }
    let segment = segments[id.x];
    let ends = vec4i(segment.ends[0], segment.ends[1], segment.ends[2], segment.ends[3]);
    let a = vec2f(ends.xy) / SUBPIXELS;
    let b = vec2f(ends.zw) / SUBPIXELS;
    var pen = unpacked(segment);
    pen.width = select(1.0, pen.width, IS_STYLED) * cover.stroke_width;
    let last_pixel = vec2i(cover.block.size) - 1;
    let low = max(vec2i(floor(min(a, b) - stroke_reach(pen) + 0.5)), vec2i(0));
    let high = min(vec2i(ceil(max(a, b) + stroke_reach(pen) - 1.5)), last_pixel);

    let band = i32(id.y);
    let band_top = low.y + band * BAND;
    stroke(a, b, pen, vec2i(low.x, band_top), vec2i(high.x, min(high.y, band_top + BAND - 1)));
    if band == 0 {
        fill(ends, pen.weight);
        // The row below is marked too, as that is where coverage stops changing.
        let marked = clamp(vec2i(max(a, b) + vec2f(0.0, 1.02)), vec2i(0), last_pixel);
        mark(vec2u(min(low, last_pixel)), vec2u(max(marked, min(high + vec2i(0, 1), last_pixel))));
    }
}
