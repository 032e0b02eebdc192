// Points, as outlined discs in file order.

struct Marker {
    fill: vec4f,
    stroke: vec4f,
    // In pixels; for symbols, what their own radii are multiplied by.
    radius: f32,
    stroke_width: f32,
    // Of four bytes, for each point.
    words: u32,
}

@group(0) @binding(1) var<uniform> marker: Marker;

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(linear) offset: vec2f,
    @location(1) @interpolate(flat, either) ink_and_radius: vec2f,
    @location(2) @interpolate(flat, either) fill: vec4f,
}

fn reach_of(radius: f32) -> f32 {
    return max(radius + 0.5 * marker.stroke_width, 0.5) + 0.5;
}

// One of the files in markers/ calls this.
fn corner_of(index: u32, position: vec2i, fill: vec4f, radius: f32) -> Corner {
    let spot = locate(position);
    let placed = place(spot);
    let reach = select(reach_of(radius), 0.0, depth_hidden(spot) > 0.0);
    let offset = (vec2f(vec2u(index & 1u, index >> 1u)) * 2.0 - 1.0) * reach;
    return Corner(clip_position(placed.pixel + offset), offset, vec2f(placed.ink, radius), fill);
}

// A disc smaller than a pixel is drawn a pixel wide, and fainter.
fn disc(from_centre: f32, radius: f32) -> f32 {
    let size = saturate(2.0 * radius);
    return saturate(max(radius, 0.5) + 0.5 - from_centre) * size * size;
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4f {
    let from_centre = length(corner.offset);
    let half_width = 0.5 * marker.stroke_width;
    let radius = corner.ink_and_radius.y;
    let ring = marker.stroke * (disc(from_centre, radius + half_width) - disc(from_centre, radius - half_width));
    return corner.ink_and_radius.x * (ring + corner.fill * disc(from_centre, radius) * (1.0 - ring.a));
}
