// Adds some steps of a time series to the least-squares line of each pixel. An invocation has four pixels.
//
// The line is updated by each value's miss (recursive least squares), as sums of squares would cancel in f32. The
// squared error is kept in units of the largest miss, as LAPACK's nrm2 keeps a norm, so that it cannot overflow.

const RUN_TEXELS = 256u;
const EXPONENT = vec4u(0x7f800000u);
const TINY = vec4f(1e-36);

struct Steps {
    count: u32,
    // The index of the first in the whole series. At 0 the fits start afresh.
    first: u32,
    // In x.
    times: array<vec4f, 64>,
}

struct Fit {
    count: vec4f,
    // The time of the first value. The mean time counts from it.
    origin: vec4f,
    mean_time: vec4f,
    mean_value: vec4f,
    // The sum of the squares of the times about their mean.
    spread: vec4f,
    slope: vec4f,
    error: vec4f,
    error_unit: vec4f,
    last: vec4f,
    drop: vec4f,
    drop_step: vec4f,
}

// A row for each step of each run of pixels. They are bits, since a shader may not see a NaN.
@group(0) @binding(0) var values: texture_2d<u32>;
@group(0) @binding(1) var<uniform> steps: Steps;
@group(0) @binding(2) var<storage, read_write> fits: array<Fit>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let index = id.y * RUN_TEXELS + id.x;
    var fit = Fit();
    if steps.first > 0u {
        fit = fits[index];
    }
    for (var step = 0u; step < steps.count; step++) {
        let bits = textureLoad(values, vec2u(id.x, id.y * steps.count + step), 0);
        let is_valid = (bits & EXPONENT) != EXPONENT;
        let value = bitcast<vec4f>(select(bitcast<vec4u>(fit.last), bits, is_valid));
        let time = vec4f(steps.times[step].x);
        let is_new = fit.count == vec4f(0.0);

        let fall = select(fit.last - value, vec4f(0.0), is_new);
        fit.drop_step = select(fit.drop_step, vec4f(f32(steps.first + step)), fall > fit.drop);
        fit.drop = max(fit.drop, fall);
        fit.last = value;

        // A missing value has no share and no weight.
        let valid = select(vec4f(0.0), vec4f(1.0), is_valid);
        let share = valid / (fit.count + 1.0);
        let weight = fit.count * share;
        fit.origin = select(fit.origin, time, is_new);
        let later = time - fit.origin - fit.mean_time;
        let higher = value - fit.mean_value;
        let miss = (higher - fit.slope * later) * valid;
        let spread = fit.spread + weight * later * later;
        let per_spread = 1.0 / max(spread, TINY);
        let unexplained = select(vec4f(1.0), fit.spread * per_spread, spread > vec4f(0.0));

        let unit = max(max(fit.error_unit, TINY), abs(miss));
        let per_unit = 1.0 / unit;
        let shrink = select(vec4f(1.0), fit.error_unit * per_unit, unit > fit.error_unit);
        let scaled = miss * per_unit;
        fit.error = fit.error * shrink * shrink + weight * unexplained * scaled * scaled;
        fit.error_unit = unit;

        fit.slope += weight * later * per_spread * miss;
        fit.spread = spread;
        fit.mean_time += later * share;
        fit.mean_value += higher * share;
        fit.count += valid;
    }
    fits[index] = fit;
}
