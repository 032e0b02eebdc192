// Points that are all drawn alike.

@vertex
fn vertex(@builtin(vertex_index) index: u32, @location(0) position: vec2i) -> Corner {
    return corner_of(index, position, marker.fill, marker.radius);
}
