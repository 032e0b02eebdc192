// Gives the top and bottom of a box round each marker. Filled, they show compose where the markers' picture is empty.

@group(0) @binding(2) var<storage, read> words: array<i32>;
@group(0) @binding(3) var<storage, read_write> segments: array<Segment>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let first = id.x * marker.words;
    if first >= arrayLength(&words) {
        return;
    }
    // A symbol ends with its own radius.
    let radius = marker.radius * select(1.0, bitcast<f32>(words[first + marker.words - 1u]), marker.words > 2u);
    let pixel = place(locate(vec2i(words[first], words[first + 1u]))).pixel;
    // A fill's top row is not quite covered.
    let reach = reach_of(radius) + 1.0;
    let corners = vec4f(floor(pixel - reach), ceil(pixel + reach));
    let box = vec4i(clamp(corners, vec4f(-1.0), view.size.xyxy) * SUBPIXELS);
    let pen = Pen(vec4i(1, 0, 0, 0), 0.0, 0, 0.0, vec2f());
    segments[2u * id.x] = packed(box.xyzy, pen);
    segments[2u * id.x + 1u] = packed(box.zwxw, pen);
}
