// Paints coverage planes and pictures over each other, and leaves the planes clear for the next block.
// `start_strip`, `read_row` and `paint` are written for the layers at hand, out of the functions here.

struct Compose {
    block: Block,
    canvas_stride: u32,
    // 1 for straight alpha, 0 to leave it premultiplied.
    straightens: u32,
    padding: vec2u,
    background: vec4f,
    colours: array<vec4f, 16>,
}

@group(0) @binding(0) var<uniform> compose: Compose;
@group(0) @binding(1) var<storage, read_write> canvas: array<u32>;
@group(0) @binding(2) var<storage, read_write> planes: array<i32>;
@group(0) @binding(3) var<storage, read> summary: array<i32>;

var<private> sums: array<i32, 8>;
var<private> coverage: array<f32, 8>;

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
    let index = plane_index(compose.block, plane, pixel);
    let value = planes[index];
    if value != 0 {
        planes[index] = 0;
    }
    return value;
}

fn read_fill(plane: u32, pixel: vec2u) {
    add_to_fill(plane, take(plane, pixel));
}

fn read_stroke(plane: u32, pixel: vec2u) {
    coverage[plane] = f32(take(plane, pixel)) / COVERED;
}

fn over(below: vec4f, above: vec4f) -> vec4f {
    return above + below * (1.0 - above.a);
}

fn canvas_index(pixel: vec2u) -> u32 {
    return pixel.y * compose.canvas_stride + pixel.x;
}

fn finished(pixel: vec2u) -> u32 {
    let colour = paint(pixel);
    let factor = select(1.0, select(0.0, 1.0 / colour.a, colour.a > 0.5 / 255.0), compose.straightens != 0u);
    let bytes = vec4u(saturate(vec4f(colour.rgb * factor, colour.a)) * 255.0 + 0.5);
    return bytes.r | (bytes.g << 8u) | (bytes.b << 16u) | (bytes.a << 24u);
}

// Each invocation goes down one pixel's width of one strip, and reads the planes only at marked rows.
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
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
            let colour = finished(vec2u(id.x, y));
            for (; y < run_end; y++) {
                canvas[canvas_index(vec2u(id.x, y))] = select(colour, finished(vec2u(id.x, y)), HAS_PICTURES);
            }
        }
    }
}
