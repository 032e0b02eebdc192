// Draws one page of a raster. The mesh is fixed in the chart, so no triangle crosses a cut, and each fragment looks
// its texel up from where it is on the globe. One of the files in lookup/ supplies `texture_position`.

struct Page {
    // To up, east and north at the page's origin.
    local_from_chart: mat3x3f,
    origin_sin_cos: vec2f,
    // From longitude and latitude, less the origin's, to the texture or to the control grid.
    offset: vec2f,
    per_lon: vec2f,
    per_lat: vec2f,
    // The part of the texture that is the page itself, not its margin.
    low: vec2f,
    high: vec2f,
    texels_per_radian: f32,
}

@group(0) @binding(1) var<uniform> page: Page;
@group(0) @binding(2) var texels: texture_2d<f32>;
@group(0) @binding(3) var filtering: sampler;

const PATCH_CELLS: u32 = 4u;

// A direction is its meridian's place on the chart's equator, and its latitude. Interpolating those as unit vectors
// follows the chart's own lines, as the mesh does, and saves every fragment four sines.
struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(linear) meridian: vec3f,
    @location(1) @interpolate(linear) lat_sin_cos: vec2f,
    @location(2) @interpolate(linear) level: f32,
}

// How much of `outward` takes a point `pixels` away from a side that runs along `side`.
fn overhang(outward: vec2f, side: vec2f, pixels: f32) -> f32 {
    let area = abs(outward.x * side.y - outward.y * side.x);
    return min(pixels * length(side) / max(area, 1e-12), 8.0 / max(length(outward), 1e-6));
}

// From the pixels to a radian eastwards and northwards. It follows the pixel's footprint on the ground, not in the
// texture, which would blur the poles. A long, thin footprint is filtered for little more than its width.
fn level_of_detail(east: vec2f, north: vec2f) -> f32 {
    let area = abs(east.x * north.y - east.y * north.x);
    let scale_squared = max(area / 0.7, (dot(east, east) + dot(north, north)) / 1.5);
    return clamp(log2(page.texels_per_radian) - 0.5 * log2(max(scale_squared, 1e-6)), 0.0, 4.0);
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, @location(0) bounds: vec4f, @location(1) lobe: u32) -> Corner {
    let node = vec2u(index % (PATCH_CELLS + 1u), index / (PATCH_CELLS + 1u));
    let cell = (bounds.zw - bounds.xy) / f32(PATCH_CELLS);
    let chart = select(bounds.xy + cell * vec2f(node), bounds.zw, node == vec2u(PATCH_CELLS));
    let step = select(cell, -cell, node == vec2u(0u));
    let pixel = place(Spot(chart, lobe)).pixel;
    let along_lon = pixel - place(Spot(chart - vec2f(step.x, 0.0), lobe)).pixel;
    let along_lat = pixel - place(Spot(chart - vec2f(0.0, step.y), lobe)).pixel;

    // Patches overlap a little, as they differ in size; at the rim they reach every pixel that the map touches.
    let sides = lobe_at(lobe).sides;
    let is_at_rim = (chart <= vec2f(sides.x, view.limits.x)) | (chart >= vec2f(sides.y, view.limits.y));
    let pixels = select(vec2f(0.4), vec2f(1.2), is_at_rim) * vec2f(node % PATCH_CELLS == vec2u(0u));
    let beyond = vec2f(overhang(along_lon, along_lat, pixels.x), overhang(along_lat, along_lon, pixels.y));
    let moved = pixel + beyond.x * along_lon + beyond.y * along_lat;
    let angles = chart + min(beyond, vec2f(1.0)) * step;
    let meridian = page.local_from_chart * vec3f(cos(angles.x), sin(angles.x), 0.0);
    let level = level_of_detail(along_lon / (step.x * max(cos(chart.y), 1e-6)), along_lat / step.y);
    return Corner(clip_position(moved), meridian, vec2f(sin(angles.y), cos(angles.y)), level);
}

// A minimax polynomial whose relative error is 5e-6: a hundredth of a texel across the widest page.
fn quick_atan2(y: f32, x: f32) -> f32 {
    let t = min(abs(x), abs(y)) / max(max(abs(x), abs(y)), 1e-30);
    let s = t * t;
    let octant = t + t * s * (-0.33310551 + s * 0.19634374 + s * s * (-0.12300087 + s * 0.05934919 - s * s * 0.01419285));
    let quadrant = select(octant, HALF_PI - octant, abs(y) > abs(x));
    return with_sign_of(select(quadrant, PI - quadrant, x < 0.0), y);
}

// Longitude and latitude less the origin's, in a form that keeps the digits of a small difference.
fn from_origin(local: vec3f) -> vec2f {
    if IS_WHOLE_WORLD {
        return vec2f(quick_atan2(local.y, local.x), quick_atan2(local.z, length(local.xy)));
    }
    let forward = page.origin_sin_cos.y * local.x - page.origin_sin_cos.x * local.z;
    let from_axis = length(vec2f(forward, local.y));
    let sag = select(from_axis - forward, local.y * local.y / (from_axis + forward), forward > 1e-15);
    let rise = quick_atan2(local.z - page.origin_sin_cos.x * sag, local.x + page.origin_sin_cos.y * sag);
    return vec2f(quick_atan2(local.y, forward), rise);
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4f {
    // Between vertices the meridian's vector falls a little short, which one step of Newton's method mends.
    let lengthening = 1.5 - 0.5 * dot(corner.meridian, corner.meridian);
    let local = corner.meridian * (lengthening * corner.lat_sin_cos.y) + page.local_from_chart[2] * corner.lat_sin_cos.x;
    let angles = from_origin(local);
    let position = texture_position(page.offset + angles.x * page.per_lon + angles.y * page.per_lat);
    if !IS_WHOLE_WORLD && !(all(position >= page.low) && all(position <= page.high)) {
        discard;
    }
    return textureSampleLevel(texels, filtering, position, corner.level);
}
