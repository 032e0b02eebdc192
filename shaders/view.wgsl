// Takes a stored position to the chart: longitude and latitude in the rotated frame, where all cuts are meridians
// and all horizons are parallels. One of the files in flatten/ then takes the chart to pixels.

// One projection, framed. A morph has two.
struct End {
    k: vec4f,
    pixels_per_radius: vec2f,
    origin_pixel: vec2f,
    limits: vec2f,
    tilt: f32,
    squeeze: f32,
}

// The part of one hemisphere between two cuts. Southern lobes come first, west to east, then northern ones, east to
// west, which is their order along the rim.
struct Lobe {
    sides: vec2f,
    side_inks: vec2f,
    // For each end: the lobe's central meridian, and the x at which that is drawn.
    meridians: vec2f,
    shifts: vec2f,
}

struct View {
    // From up, east and north at `origin`.
    chart_from_local: mat3x3f,
    origin: vec2i,
    origin_sin_cos: vec2f,
    size: vec2f,
    // The chart latitudes between which there is a map.
    limits: vec2f,
    blend: f32,
    pixels_per_radian: f32,
    // The shortest arc that this view's arithmetic can resolve.
    finest_arc: f32,
    // Interruptions are closed, and so not outlined, nearer to the equator than this.
    slit_latitude: f32,
    first: End,
    second: End,
    // South-west, south-east, north-west and north-east.
    lenses: array<Lens, 4>,
    lobes: array<Lobe, 16>,
}

@group(0) @binding(0) var<uniform> view: View;

struct Spot {
    chart: vec2f,
    lobe: u32,
}

struct Placed {
    pixel: vec2f,
    // How strongly lines, and the outline, show here: both fade in during a morph.
    ink: f32,
    outline_ink: f32,
}

const RADIANS_PER_UNIT: f32 = PI / 2147483648.0;
const QUARTER_TURN_UNITS: i32 = 1073741824;

// The latitude at which southern lobes meet northern ones.
fn waist() -> f32 {
    return 0.5 * (view.limits.x + view.limits.y);
}

// Works from integer differences, so that a position near the origin keeps all its digits.
fn chart_direction(position: vec2i) -> vec3f {
    let offset = vec2f(position - view.origin) * RADIANS_PER_UNIT;
    let cos_lat = small_sine(f32(QUARTER_TURN_UNITS - abs(position.y)) * RADIANS_PER_UNIT);
    let sin_lat = small_sine(f32(position.y) * RADIANS_PER_UNIT);
    let half_chord = small_sine(0.5 * offset.x);
    let sag = 2.0 * half_chord * half_chord * cos_lat;
    let up = view.origin_sin_cos.y * (cos_lat - sag) + view.origin_sin_cos.x * sin_lat;
    return view.chart_from_local * vec3f(up, cos_lat * sin(offset.x), sin(offset.y) + view.origin_sin_cos.x * sag);
}

fn locate(position: vec2i) -> Spot {
    let direction = chart_direction(position);
    let from_axis = length(direction.xy);
    return spot_at(vec2f(atan2(direction.y, direction.x), atan2(direction.z, from_axis)), from_axis);
}

fn spot_at(chart: vec2f, from_axis: f32) -> Spot {
    let lat = chart.y;
    // Rounding must not toss a line that runs along a cut from bank to bank, so a near miss counts as west of it.
    let leeway = 0.3 * view.finest_arc / max(from_axis, 1e-3);
    var lon = select(chart.x, PI, chart.x < leeway - PI);
    let is_north = lat > waist();
    var lobe = select(0u, SOUTHERN_LOBES, is_north);
    if LOBES > 2u {
        for (var other = 1u; other < LOBES; other++) {
            let sides = view.lobes[other].sides;
            let is_reached = select(lon - leeway >= sides.x, lon - leeway < sides.y, is_north);
            if (other >= SOUTHERN_LOBES) == is_north && is_reached {
                lobe = other;
            }
        }
        lon = clamp(lon, view.lobes[lobe].sides.x, view.lobes[lobe].sides.y);
    }
    return Spot(vec2f(lon, lat), lobe);
}

// How far beyond the map's limits a spot is, in radians; not above zero if it shows.
fn depth_hidden(spot: Spot) -> f32 {
    return max(view.limits.x - spot.chart.y, spot.chart.y - view.limits.y);
}

// Hidden spots land on the rim.
fn place(spot: Spot) -> Placed {
    return flatten(vec2f(spot.chart.x, clamp(spot.chart.y, view.limits.x, view.limits.y)), spot.lobe);
}

fn lobe_at(index: u32) -> Lobe {
    if LOBES > 2u {
        return view.lobes[index];
    }
    return view.lobes[0];
}

fn clip_position(pixel: vec2f) -> vec4f {
    return vec4f((pixel / view.size * 2.0 - 1.0) * vec2f(1.0, -1.0), 0.0, 1.0);
}
