// Adds some steps of a time series to the least-squares line of each pixel. An invocation has four pixels.
//
// The line is updated by each value's miss (recursive least squares), as sums of squares would cancel in f32. The
// squared error of floats is kept in units of the largest miss, as LAPACK's nrm2 keeps a norm, so it cannot overflow.
//
// Two constants come before this. ARE_CODES: values are 16-bit codes, and not the bits of floats. IS_LONG: the series
// takes several dispatches.

const RUN_TEXELS = 256u;
const EXPONENT = vec4u(0x7f800000u);
const ZERO = vec4f(0.0);
const ONE = vec4f(1.0);
const TINY = vec4f(1e-36);

struct Steps {
    count: u32,
    // The index of the first in the whole series, and the length of that.
    first: u32,
    total: u32,
    // The code for no data, and that for zero.
    gap: u32,
    bias: f32,
    // In x.
    times: array<vec4f, 64>,
}

struct Fit {
    count: vec4f,
    // The pixel's first value, and in a long series its first time, from which the others count.
    first_time: vec4f,
    first_value: vec4f,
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

// A row for each step of each run of pixels. Floats come as bits, since a shader may not see a NaN.
@group(0) @binding(0) var values: texture_2d<u32>;
@group(0) @binding(1) var<uniform> steps: Steps;
@group(0) @binding(2) var<storage, read_write> fits: array<Fit>;
// A plane for each of the six results.
@group(0) @binding(3) var<storage, read_write> results: array<vec4f>;

fn with_step(before: Fit, bits: vec4u, step: u32) -> Fit {
    var fit = before;
    var is_valid = (bits & EXPONENT) != EXPONENT;
    var found = bitcast<vec4f>(select(vec4u(), bits, is_valid));
    if ARE_CODES {
        is_valid = bits != vec4u(steps.gap);
        found = vec4f(vec4i(bits)) - steps.bias;
    }
    is_valid &= vec4<bool>(step < steps.count);
    let time = vec4f(steps.times[step].x);
    let is_new = fit.count == ZERO;
    if IS_LONG {
        fit.first_time = select(fit.first_time, time, is_new);
    }
    fit.first_value = select(fit.first_value, found, is_new);
    let value = select(fit.last, found - fit.first_value, is_valid);

    let fall = fit.last - value;
    let is_deeper = fall > fit.drop;
    fit.drop_step = select(fit.drop_step, vec4f(f32(steps.first + step)), is_deeper);
    fit.drop = select(fit.drop, fall, is_deeper);
    fit.last = value;

    // A missing value has no share and no weight.
    let valid = select(ZERO, ONE, is_valid);
    let share = valid / (fit.count + 1.0);
    let weight = fit.count * share;
    let later = time - fit.first_time - fit.mean_time;
    let higher = value - fit.mean_value;
    let miss = (higher - fit.slope * later) * valid;
    let spread = fit.spread + weight * later * later;
    let per_spread = 1.0 / (spread + TINY);
    let unexplained = select(ONE, fit.spread * per_spread, spread > ZERO);

    var scaled = miss;
    if !ARE_CODES {
        let is_largest = abs(miss) > fit.error_unit;
        let unit = select(fit.error_unit, abs(miss), is_largest);
        let per_unit = 1.0 / unit;
        let shrink = select(ONE, fit.error_unit * per_unit, is_largest);
        scaled *= per_unit;
        fit.error *= shrink * shrink;
        fit.error_unit = unit;
    }
    fit.error += weight * unexplained * scaled * scaled;
    fit.slope += weight * later * per_spread * miss;
    fit.spread = spread;
    fit.mean_time += later * share;
    fit.mean_value += higher * share;
    fit.count += valid;
    return fit;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let index = id.y * RUN_TEXELS + id.x;
    _ = &fits;
    var fit = Fit();
    fit.error_unit = select(TINY, ONE, ARE_CODES);
    if IS_LONG && steps.first > 0u {
        fit = fits[index];
    }
    // Two at a time, as a software driver stores every variable at the end of each turn.
    for (var step = 0u; step < steps.count; step += 2u) {
        let texel = vec2u(id.x, id.y * steps.count + step);
        let one = textureLoad(values, texel, 0);
        let next = textureLoad(values, texel + vec2u(0u, 1u), 0);
        fit = with_step(with_step(fit, one, step), next, step + 1u);
    }
    if IS_LONG && steps.first + steps.count < steps.total {
        fits[index] = fit;
        return;
    }
    let plane = groups.y * RUN_TEXELS;
    let deviation = fit.error_unit * sqrt(fit.error / (max(fit.count - 2.0, ONE) * fit.spread + TINY));
    results[index] = fit.slope;
    results[index + plane] = fit.first_value + (fit.mean_value - fit.slope * (fit.first_time + fit.mean_time));
    // The slope's standard error, which is negative where there is no slope.
    results[index + 2u * plane] = select(-ONE, deviation, fit.spread > ZERO);
    results[index + 3u * plane] = fit.count;
    results[index + 4u * plane] = fit.drop;
    results[index + 5u * plane] = fit.drop_step;
}
