// One projection.

fn flatten(chart: vec2f, lobe_index: u32) -> Placed {
    let lobe = lobe_at(lobe_index);
    let radii = first_formula(chart.x - lobe.meridians.x, chart.y, view.first.k) + vec2f(lobe.shifts.x, 0.0);
    return Placed(radii * view.first.pixels_per_radius + view.first.origin_pixel, 1.0, 1.0);
}
