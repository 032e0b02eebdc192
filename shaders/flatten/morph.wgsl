// A blend of two projections over the cuts of both. What one of them hides lies on its rim, so it grows out of the
// rim as the other takes over.

struct Entry {
    chart: vec2f,
    ink: f32,
    outline_ink: f32,
}

// The chart position as one end's formula takes it. An azimuthal end that meets another kind of map has its own
// pole, and is opened along the other's cut by squeezing longitudes.
fn enter(chart: vec2f, meridian: f32, end: End, has_own_pole: bool) -> Entry {
    var own = vec2f(chart.x - meridian, chart.y);
    if has_own_pole {
        own = opened_azimuthal(chart.x, chart.y, end.squeeze, end.tilt);
    }
    let shown = clamp(own.y, end.limits.x, end.limits.y);
    let is_closed_cut = has_own_pole && own.y > max(end.limits.x, -1.5);
    return Entry(vec2f(own.x, shown), f32(abs(shown - own.y) < 1e-3), f32(!is_closed_cut));
}

// What only one end shows has faded in when that end has a fifth of the weight.
fn fade(first: f32, second: f32) -> f32 {
    return min(5.0 * mix(first, second, view.blend), 1.0);
}

fn flatten(chart: vec2f, lobe_index: u32) -> Placed {
    let lobe = lobe_at(lobe_index);
    let a = enter(chart, lobe.meridians.x, view.first, FIRST_HAS_OWN_POLE);
    let b = enter(chart, lobe.meridians.y, view.second, SECOND_HAS_OWN_POLE);
    let first = first_formula(a.chart.x, a.chart.y, view.first.k) + vec2f(lobe.shifts.x, 0.0);
    let second = second_formula(b.chart.x, b.chart.y, view.second.k) + vec2f(lobe.shifts.y, 0.0);
    let pixel = first * view.first.pixels_per_radius + view.first.origin_pixel
        + second * view.second.pixels_per_radius + view.second.origin_pixel;
    return Placed(pixel, fade(a.ink, b.ink), fade(a.outline_ink, b.outline_ink));
}
