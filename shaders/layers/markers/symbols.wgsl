// Points that each have a colour and a size.

@vertex
fn vertex(@builtin(vertex_index) index: u32, @location(0) position: vec2i, @location(1) fill: vec4f, @location(2) radius: f32) -> Corner {
    return corner_of(index, position, vec4f(fill.rgb, 1.0) * fill.a, radius * marker.radius);
}
