//! Values worked by hand from Vulkan's formulas.

use super::*;

/// A texture whose texels hold their own x, y, slice and level.
fn labelled(shape: Shape) -> Texture {
    Texture::from_fn(shape, |at| {
        [at.position[0], at.position[1], at.slice, at.level].map(|part| (part as f32).to_bits())
    })
}

fn at(coordinates: [f32; 3]) -> Lookup {
    Lookup { coordinates, ..Lookup::default() }
}

fn linear() -> Sampler {
    Sampler { magnify: Filter::Linear, minify: Filter::Linear, mip: Filter::Linear, ..Sampler::default() }
}

fn sample(texture: &Texture, sampler: &Sampler, lookup: Lookup, lod: Lod) -> [f32; 4] {
    texture.sample(sampler, &lookup, lod).map(f32::from_bits)
}

#[test]
fn each_wrap_mode_finds_its_texel() {
    let texture = labelled(Shape::new(Dimension::D1, [4, 1, 1]));
    let modes = [
        (Wrap::Repeat, [2.0, 1.0]),
        (Wrap::MirroredRepeat, [1.0, 2.0]),
        (Wrap::ClampToEdge, [0.0, 3.0]),
        (Wrap::ClampToBorder, [9.0, 9.0]),
        (Wrap::MirrorClampToEdge, [1.0, 3.0]),
    ];
    for (wrap, expected) in modes {
        let sampler = Sampler { wrap: [wrap; 3], border: [9f32.to_bits(); 4], ..Sampler::default() };
        let texels = [-0.4, 1.4].map(|s| sample(&texture, &sampler, at([s, 0.0, 0.0]), Lod::Explicit(0.0))[0]);
        assert_eq!(texels, expected, "{wrap:?}");
    }
}

#[test]
fn a_linear_filter_blends_texels_and_levels() {
    let texture = labelled(Shape { levels: 3, layers: Some(3), ..Shape::new(Dimension::D2, [8, 4, 1]) });
    let lookup = Lookup { layer: 1.5, offset: [1, 0, 0], ..at([0.25, 0.5, 0.0]) };
    assert_eq!(sample(&texture, &linear(), lookup, Lod::Explicit(0.0)), [2.5, 1.5, 2.0, 0.0]);
    assert_eq!(sample(&texture, &linear(), lookup, Lod::Explicit(0.5)), [2.0, 1.0, 2.0, 0.5]);
}

#[test]
fn the_steeper_gradient_sets_the_level() {
    let texture = labelled(Shape { levels: 3, ..Shape::new(Dimension::D2, [16, 8, 1]) });
    let quad = [[0.0; 3], [0.125, 0.0, 0.0], [0.0, 1.0, 0.0]];
    assert_eq!(texture.query_lod(&linear(), quad[0], Lod::Implicit { quad, bias: 0.5 }), [2.0, 3.5]);
    assert_eq!(texture.query_lod(&linear(), quad[0], Lod::Gradients([quad[1], [0.0; 3]])), [1.0, 1.0]);
}

#[test]
fn a_gather_goes_anticlockwise_from_the_bottom_left() {
    let texture = labelled(Shape::new(Dimension::D2, [4, 4, 1]));
    let gather = |lookup, channel| texture.gather(&Sampler::default(), &lookup, channel).map(f32::from_bits);
    let lookup = at([0.5, 0.25, 0.0]);
    assert_eq!([gather(lookup, 0), gather(lookup, 1)], [[1.0, 2.0, 2.0, 1.0], [1.0, 1.0, 0.0, 0.0]]);
    assert_eq!(gather(Lookup { reference: Some(1.5), ..lookup }, 0), [0.0, 1.0, 1.0, 0.0]);
}

#[test]
fn a_cube_has_no_seams() {
    let texture = labelled(Shape::new(Dimension::Cube, [4, 4, 1]));
    assert_eq!(sample(&texture, &Sampler::default(), at([-2.0, 1.5, 0.5]), Lod::Explicit(0.0)), [2.0, 0.0, 1.0, 0.0]);
    // Half from the last column of +z, and half from the first of +x.
    assert_eq!(sample(&texture, &linear(), at([1.0, 0.0, 1.0]), Lod::Explicit(0.0)), [1.5, 1.5, 2.0, 0.0]);
}
