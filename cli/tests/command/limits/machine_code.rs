use super::{assert_limit_of, lines, shader};

#[test]
fn machine_code_is_limited_in_operations_stack_and_scratch_memory() {
    // A sine takes four operations.
    let sines = |count| {
        let body = lines(count, |i| format!("%s{} = sin %s{i}", i + 1));
        shader("vertex", "", &format!("%s0 = fneg %x\n{body}store @out, 0, %s{count}"))
    };
    assert_limit_of("compile input", sines, [16_100, 16_200], "64512 machine operations");
    let loops = |depth| {
        let opened = lines(depth, |i| format!("jump head{i}\nhead{i}: loop merge done{i}"));
        let close = |i| format!("branch %ends, done{i}, next{i} merge next{i}\nnext{i}:\njump head{i}\ndone{i}:");
        let closed = lines(depth, |i| close(depth - 1 - i));
        // The output is made in the innermost loop, which keeps them all from being dead.
        shader("vertex", "", &format!("%ends = flt %x, 2.0\n{opened}%y = fneg %x\nstore @out, 0, %y\n{closed}"))
    };
    assert_limit_of("compile input -O0", loops, [253, 256], "255 stack entries");
    let array = |elements: u32| {
        let body = "%i = bitcast i32 %x\n%at = shl %i, 2\nstore @a, %at, %x\n%y = load f32 @a, 8\nstore @out, 0, %y";
        shader("vertex", &format!("@a = variable private bytes={}", 4 * elements), body)
    };
    assert_limit_of("compile input", array, [4096, 4097], "4096 16-byte elements of scratch memory");
}

#[test]
fn machine_code_is_limited_by_the_slots_of_the_chip() {
    let output = |count: u32| format!("@far = variable output f32 location={}", count - 1);
    let stored = |stage| move |count| shader(stage, &output(count), "store @far, 0, %x");
    assert_limit_of("compile input", stored("vertex"), [32, 33], "32 output locations");
    assert_limit_of("compile input", stored("fragment"), [8, 9], "8 colour targets");
    let read = |declaration: &str, offset: u32| {
        shader("fragment", declaration, &format!("%y = load f32 @far, {offset}\nstore @out, 0, %y"))
    };
    let input = |count| read(&format!("@far = variable input f32 location={}", count - 1), 0);
    assert_limit_of("compile input", input, [32, 33], "32 input locations");
    let block = |size| read(&format!("@far = variable uniform bytes={size}"), size - 4);
    assert_limit_of("compile input", block, [1 << 16, (1 << 16) + 4], "65536 bytes in a uniform block");
    let others = |count, kind| lines(count - 1, |i| format!("@other{i} = variable {kind} binding={i}"));
    let blocks = |count| read(&(others(count, "uniform bytes=4") + "@far = variable uniform bytes=4 set=1"), 0);
    assert_limit_of("compile input", blocks, [15, 16], "15 banks");
    let sampled = |kind| {
        move |count| {
            let declarations = others(count, kind) + "@far = variable opaque sampled_texture 1d f32x4 set=1";
            let body = "%t = sample f32x4 @far, @far, %x\n%y = extract %t lane=0\nstore @out, 0, %y";
            shader("fragment", &declarations, body)
        }
    };
    assert_limit_of("compile input", sampled("opaque texture 1d f32x4"), [32, 33], "32 textures");
    assert_limit_of("compile input", sampled("opaque sampled_texture 1d f32x4"), [18, 19], "18 samplers");
    let compute = |threads, bytes: u32| {
        format!(
            "kiln-ir 1\nshader compute size_x={threads} size_y=1 size_z=1\n@s = variable shared bytes={bytes}\nstore @s, 0, 1\nreturn"
        )
    };
    assert_limit_of("compile input", |threads| compute(threads, 4), [1024, 1025], "1024 invocations in a workgroup");
    assert_limit_of(
        "compile input",
        |bytes| compute(1, bytes),
        [32 << 10, (32 << 10) + 4],
        "32768 bytes of shared memory",
    );
}

#[test]
fn machine_code_is_limited_in_the_uses_of_a_value() {
    let choices = |count| {
        let body = lines(count, |i| format!("%s{} = select %s{i}, %y, %y", i + 1));
        shader(
            "vertex",
            "",
            &format!("%y = flt %x, 1.0\n%s0 = flt %x, 2.0\n{body}%z = select %s{count}, 1.0, 2.0\nstore @out, 0, %z"),
        )
    };
    assert_limit_of("compile input -O0", choices, [32_767, 32_768], "65535 uses of one value");
}

#[test]
fn machine_code_is_limited_in_bindings_and_indexed_arrays() {
    let buffer = |i| format!("@b{i} = variable global bytes=4 binding={i}");
    let declared = |count| shader("fragment", &lines(count, buffer), "");
    assert_limit_of("compile input", declared, [256, 257], "256 blocks, buffers, images and samplers");
    // The shader's own output is one.
    let written = |count: u32| {
        let stores = lines(count - 1, |i| format!("store @b{i}, 0, %x"));
        shader("fragment", &lines(count - 1, buffer), &format!("store @out, 0, %x\n{stores}"))
    };
    assert_limit_of("compile input", written, [12, 13], "12 colour targets, storage buffers and images");
    let arrays = |count| {
        let declarations = lines(count, |i| format!("@a{i} = variable private bytes=8"));
        let copy = |i| format!("store @a{i}, %at, %y{i}\n%y{} = load f32 @a{i}, 4", i + 1);
        let body = format!(
            "%i = bitcast i32 %x\n%at = shl %i, 2\n%y0 = fneg %x\n{}store @out, 0, %y{count}",
            lines(count, copy)
        );
        shader("vertex", &declarations, &body)
    };
    assert_limit_of("compile input -O0", arrays, [1024, 1025], "1024 arrays that are indexed at run time");
}

#[test]
fn machine_code_is_limited_in_clip_and_cull_distances() {
    let distances = |count: u32| {
        let declarations = format!(
            "@clip = variable output f32 built_in=ClipDistance bytes=16\n\
             @cull = variable output f32 built_in=CullDistance bytes={}",
            4 * (count - 4)
        );
        shader("vertex", &declarations, &format!("store @clip, 12, %x\nstore @cull, {}, %x", 4 * (count - 5)))
    };
    assert_limit_of("compile input", distances, [8, 9], "8 clip and cull distances");
}

#[test]
fn the_stages_before_the_rasteriser_are_limited_in_vertices_and_memory() {
    let geometry = |modes: String, locations: u32, stream: u32| {
        let captured = if stream == 0 { "" } else { "captured" };
        let declarations =
            lines(locations, |i| format!("@o{i} = variable output f32x4 location={i} stream={stream} {captured}"));
        let stores = lines(locations, |i| format!("store @o{i}, 0, %all"));
        format!(
            "kiln-ir 1\nshader geometry input_points output_points {modes}\n{declarations}\n\
             @u = variable uniform bytes=16\nentry:\n%all = load f32x4 @u, 0\n{stores}emit_vertex\nreturn\n"
        )
    };
    let vertices = |count| geometry(format!("output_vertices={count}"), 1, 0);
    assert_limit_of("compile input", vertices, [1024, 1025], "1024 vertices from a geometry shader");
    let invocations = |count| geometry(format!("output_vertices=1 invocations={count}"), 1, 0);
    assert_limit_of("compile input", invocations, [32, 33], "32 invocations of a geometry shader");
    let dwords = |count| geometry(format!("output_vertices={count}"), 8, 0);
    assert_limit_of("compile input", dwords, [1023, 1024], "32767 dwords that a geometry shader may emit");
    let streams = |count| geometry("xfb output_vertices=1".into(), 1, count - 1);
    assert_limit_of("compile input", streams, [4, 5], "4 vertex streams");

    let control = |vertices: u32, locations: u32| {
        let declare = |i| format!("@o{i} = variable output f32x4 location={i} elements=32 elements");
        let copy = |i| format!("%e{i} = element @o{i}, %id\nstore %e{i}, 0, %x");
        format!(
            "kiln-ir 1\nshader tessellation_control quads output_vertices={vertices}\n{}\
             @in = variable input f32x4 location=31 elements=32 elements\n@id = variable input i32 built_in=InvocationId\n\
             entry:\n%id = load i32 @id, 0\n%mine = element @in, %id\n%x = load f32x4 %mine, 0\n{}return\n",
            lines(locations, declare),
            lines(locations, copy)
        )
    };
    assert_limit_of("compile input", |count| control(count, 1), [32, 33], "32 vertices in a patch");
    let command = "compile input --patch-vertices 32";
    assert_limit_of(command, |count| control(32, count), [20, 21], "32768 bytes of LDS for a patch");

    let captured = |buffer: u32, stride: u32| {
        let output = format!("@far = variable output f32 location=1 set={buffer} binding={stride} captured");
        shader("vertex xfb", &output, "store @far, 0, %x")
    };
    assert_limit_of("compile input", |count| captured(count - 1, 4), [4, 5], "4 stream-out buffers");
    assert_limit_of("compile input", |bytes| captured(0, bytes), [4092, 4096], "4092 bytes in a captured vertex");
}
