// A deep zoom. The chart is centred on the view, and the projection is a quadratic on each side of its axes.

fn flatten(chart: vec2f, lobe_index: u32) -> Placed {
    let quadrant = u32(lobe_at(lobe_index).sides.x == 0.0) + 2u * u32(lobe_index >= SOUTHERN_LOBES);
    return Placed(through_lens(chart, view.lenses[quadrant]), 1.0, 1.0);
}
