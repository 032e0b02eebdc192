// These shadow WGSL's own functions, which are allowed errors of kilometres and leave atan2(0, 0) open.
// Each keeps its relative accuracy near zero, and sin(PI) and cos(HALF_PI) are exactly 0.

// Taylor's series on [-π/2, π/2]; the first term left out is 7e-10.
fn small_sine(x: f32) -> f32 {
    let s = x * x;
    let tail = 1.0 / 5040.0 - s * (1.0 / 362880.0 - s * (1.0 / 39916800.0 - s * (1.0 / 6227020800.0)));
    return x - x * s * (1.0 / 6.0 - s * (1.0 / 120.0 - s * tail));
}

fn sin(x: f32) -> f32 {
    let half_turns = round(x * (1.0 / PI));
    return small_sine(x - half_turns * PI) * (1.0 - 4.0 * fract(0.5 * half_turns));
}

fn cos(x: f32) -> f32 {
    return small_sine(HALF_PI - abs(x - round(x * (1.0 / TAU)) * TAU));
}

fn tan(x: f32) -> f32 {
    return sin(x) / cos(x);
}

fn atan2(y: f32, x: f32) -> f32 {
    let low = min(abs(x), abs(y));
    let high = max(max(abs(x), abs(y)), 1e-30);
    // Turning by 45° where that helps leaves a tangent below 0.415, for which the series is good to 3e-9.
    let turned = low > 0.41421356 * high;
    let t = select(low, low - high, turned) / select(high, low + high, turned);
    let s = t * t;
    let tail = 1.0 / 9.0 - s * (1.0 / 11.0 - s * (1.0 / 13.0 - s * (1.0 / 15.0 - s * (1.0 / 17.0))));
    let octant = t - t * s * (1.0 / 3.0 - s * (0.2 - s * (1.0 / 7.0 - s * tail))) + select(0.0, 0.25 * PI, turned);
    let quadrant = select(octant, HALF_PI - octant, abs(y) > abs(x));
    return with_sign_of(select(quadrant, PI - quadrant, x < 0.0), y);
}

fn atan(x: f32) -> f32 {
    return atan2(x, 1.0);
}

fn asin(x: f32) -> f32 {
    return atan2(x, sqrt(max((1.0 - x) * (1.0 + x), 0.0)));
}

fn acos(x: f32) -> f32 {
    return atan2(sqrt(max((1.0 - x) * (1.0 + x), 0.0)), x);
}
