// Finds the pixel that a point lies in, for plots. One of the files in locate/ calls this.

struct Locate {
    // The pixels that are wanted, from the first to before the second.
    bounds: vec4f,
    // Beyond these chart latitudes a map may stretch more than `doubt` allows for.
    sure_latitudes: vec2f,
    // How far, in pixels, a point may be from where this shader puts it.
    doubt: f32,
    count: u32,
    // If the chart IS_UPRIGHT, the stored longitude of its middle.
    meridian: i32,
}

@group(0) @binding(1) var<uniform> job: Locate;
@group(0) @binding(2) var points: texture_2d<i32>;

const PAIRS_IN_A_ROW: u32 = 1024u;
// Columns that stand for a point that is not wanted, and for one that needs more digits than f32 has.
const UNWANTED: i32 = 2147483647;
const IN_DOUBT: i32 = 2147483646;
// In radians.
const NEAR_THE_RIM: f32 = 1e-5;

fn spot_of(position: vec2i) -> Spot {
    // A chart whose poles are the Earth's needs no trigonometry.
    if IS_UPRIGHT {
        return spot_at(vec2f(position - vec2i(job.meridian, 0)) * RADIANS_PER_UNIT, 1.0);
    }
    return locate(position);
}

fn pixel_of(position: vec2i) -> vec2i {
    let spot = spot_of(position);
    let pixel = place(spot).pixel;
    let sides = lobe_at(spot.lobe).sides;
    let depth = depth_hidden(spot);
    let from_cut = min(abs(spot.chart.x - sides.x), abs(spot.chart.x - sides.y));
    let is_stretched = spot.chart.y < job.sure_latitudes.x || spot.chart.y > job.sure_latitudes.y;
    let is_between_pixels = any(abs(pixel - round(pixel)) <= vec2f(job.doubt));
    let is_outside = any(pixel < job.bounds.xy - 1.0) || any(pixel > job.bounds.zw + 1.0);
    let is_unwanted = depth > NEAR_THE_RIM || (is_outside && from_cut > NEAR_THE_RIM);
    let is_in_doubt = depth > -NEAR_THE_RIM || from_cut <= NEAR_THE_RIM || is_stretched || is_between_pixels;
    let found = vec2i(floor(clamp(pixel, job.bounds.xy - 1.0, job.bounds.zw + 1.0)));
    return vec2i(select(select(found.x, IN_DOUBT, is_in_doubt), UNWANTED, is_unwanted), found.y);
}
