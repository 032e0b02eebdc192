// Paints coverage planes and pictures over each other, and leaves the planes clear for the next block.
// `start_strip`, `read_row`, `paint`, `shows_pictures` and `shows_only_picture` are written for the layers at hand.

struct Compose {
    block: Block,
    encoding: u32,
    // 1 if the canvas already holds the first picture: an opaque one, or what an earlier pass left.
    starts_from_picture: u32,
    background: vec4f,
    colours: array<vec4f, 16>,
}

@group(0) @binding(0) var<uniform> compose: Compose;
@group(0) @binding(1) var<storage, read_write> canvas: array<u32>;
@group(0) @binding(2) var<storage, read_write> planes: array<atomic<i32>>;
@group(0) @binding(3) var<storage, read> summary: array<i32>;

var<private> sums: array<i32, 12>;
var<private> coverage: array<f32, 12>;

fn add_to_fill(plane: u32, change: i32) {
    sums[plane] += change;
    coverage[plane] = min(f32(abs(sums[plane])) / COVERED, 1.0);
}

fn start_fill(plane: u32, x: u32, strip: u32) {
    for (var above = 0u; above < strip; above++) {
        add_to_fill(plane, summary[total_index(compose.block, plane, x, above)]);
    }
}

fn take(plane: u32, pixel: vec2u) -> i32 {
    return atomicExchange(&planes[plane_index(compose.block, plane, pixel)], 0);
}

fn read_fill(plane: u32, pixel: vec2u) {
    add_to_fill(plane, take(plane, pixel));
}

fn read_stroke(plane: u32, pixel: vec2u) {
    coverage[plane] = f32(take(plane, pixel)) / COVERED;
}

fn read_styled_stroke(plane: u32, pixel: vec2u) {
    sums[plane] = take(plane, pixel);
    coverage[plane] = f32(sums[plane] >> 24u) / INKED;
}

// Its bytes are inverted, with green first, so that the darker of two strokes lies on top.
fn styled_stroke(plane: u32) -> vec4f {
    return vec4f(unpack4x8unorm(~u32(sums[plane])).yzx, 1.0) * coverage[plane];
}

// Where slivers overlap, their colours are averaged.
fn styled_fill(first: u32) -> vec4f {
    let channels = abs(vec4f(vec4i(sums[first], sums[first + 1u], sums[first + 2u], sums[first + 3u])));
    return min(channels, channels.aaaa) / max(channels.a, 255.0 * COVERED);
}

fn canvas_index(pixel: vec2u) -> u32 {
    return pixel.y * compose.block.padded.x + pixel.x;
}

// Rows from `top` to before `bottom`, over which no coverage changes.
fn paint_run(x: u32, top: u32, bottom: u32) {
    let is_flat = !shows_pictures();
    let flat = encoded(paint(vec2u(x, top), false), compose.encoding);
    for (var y = select(bottom, top, is_flat); y < bottom; y++) {
        canvas[canvas_index(vec2u(x, y))] = flat;
    }
    if HAS_PICTURES {
        let is_done = is_flat || (compose.starts_from_picture != 0u && shows_only_picture());
        for (var y = select(top, bottom, is_done); y < bottom; y++) {
            canvas[canvas_index(vec2u(x, y))] = encoded(paint(vec2u(x, y), true), compose.encoding);
        }
    }
}

// Each invocation goes down one pixel's width of one strip, and reads the planes only at marked rows.
@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    // A software driver gives each thread consecutive groups. Taking every other column evens out their work.
    let groups = vec2u(compose.block.padded.x / 64u, compose.block.padded.y / STRIP);
    let turn = group.y * groups.x + group.x;
    let column = turn / groups.y;
    let id = vec2u((2u * column + u32(2u * column >= groups.x && groups.x % 2u == 0u)) % groups.x * 64u + lane, turn % groups.y);
    if id.x >= compose.block.size.x {
        return;
    }
    start_strip(id.x, id.y);
    var y = id.y * STRIP;
    let end = min(y + STRIP, compose.block.size.y);
    while y < end {
        let marks = u32(summary[mark_index(compose.block, id.x / COLUMN, y / 32u)]);
        let word_end = min(y + 32u, end);
        while y < word_end {
            read_row(vec2u(id.x, y));
            let run_end = min(y + 1u + countTrailingZeros((marks >> (y % 32u)) >> 1u), word_end);
            paint_run(id.x, y, run_end);
            y = run_end;
        }
    }
}
