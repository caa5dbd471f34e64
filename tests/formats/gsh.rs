//! `.gsh` files.

use shaderkiln::Place;
use shaderkiln::r600::gx2::{self, Entry};
use shaderkiln::r600::registers::StageRegisters::{Export, Geometry, Pixel};

/// `kiln compile -t latte --emit gsh lit.vert.spv,lit.frag.spv`, when it was frozen.
const FROZEN: &[u8] = include_bytes!("samples/lit.gsh");

#[test]
fn the_frozen_file_still_opens() {
    let shaders: Vec<_> = gx2::read(FROZEN).unwrap().map(Result::unwrap).collect();
    let mut located = Vec::new();
    for shader in &shaders {
        let note = |name, entry| match entry {
            Entry::Block { location, .. } | Entry::Sampler { location, .. } | Entry::Attribute { location, .. } => {
                located.push((str::from_utf8(name).unwrap(), location));
            }
            _ => {}
        };
        shader.for_each_entry(note).unwrap();
    }
    let wanted = [("Transforms", 0), ("position", 0), ("normal", 1), ("uv", 2), ("Lighting", 1), ("albedo", 2)];
    assert_eq!(located, wanted);
    assert_eq!(shaders.iter().map(|shader| shader.registers.gprs()).collect::<Vec<_>>(), [4, 3]);
}

/// `kiln compile --emit gsh billboard.vert.spv,billboard.geom.spv,billboard.frag.spv`, when it was frozen.
#[test]
fn the_frozen_geometry_shader_still_opens() {
    let shaders: Vec<_> = gx2::read(include_bytes!("samples/billboard.gsh")).unwrap().map(Result::unwrap).collect();
    let [Export(export), Geometry(geometry), Pixel(_)] = [0, 1, 2].map(|at| shaders[at].registers.stage) else {
        panic!("the stages are not ES, GS and PS");
    };
    assert_eq!((export.ring_item_size, geometry.vertex_item_sizes[0], geometry.ring_item_size), (8, 12, 48));
    assert_eq!(shaders.iter().map(|shader| shader.copy_shader.is_some()).collect::<Vec<_>>(), [false, true, false]);
}

#[test]
fn a_refusal_names_the_block_at_fault() {
    let starts: Vec<_> = (0..FROZEN.len()).filter(|&at| FROZEN[at..].starts_with(b"BLK{")).collect();
    assert_eq!(starts.len(), 5);
    for start in starts {
        let mut damaged = FROZEN.to_vec();
        damaged[start] = 0;
        let error = gx2::read(&damaged).unwrap().find_map(Result::err).unwrap();
        assert_eq!(error.place(), Place::Byte(start as u32), "{error}");
    }
}
