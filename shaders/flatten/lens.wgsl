// A deep zoom. The chart is centred on the view, and the projection is the lens's quadratic.

fn flatten(chart: vec2f, lobe_index: u32) -> Placed {
    return Placed(through_lens(chart, view.lens), 1.0, 1.0);
}
