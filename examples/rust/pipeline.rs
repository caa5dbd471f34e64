//! What a driver does for a graphics pipeline: `cargo run --example pipeline`.

use shaderkiln::r600::{Attribute, Bind, Channels, Chip, FETCH_SHADER_WORDS, Number, Slots, Target, fetch_shader};
use shaderkiln::{Error, Options, compile};

const MEMORY_BYTES: usize = 64 * 1024;

fn main() -> Result<(), Error> {
    let mut lighting = Slots::PRESET;
    lighting.bank = Some(4);
    let binds = [Bind::new(0, 1, lighting)];
    let mut target = Target::new(Chip::Barts);
    target.binds = &binds;
    target.key.colour_targets = Some(1);

    // The fragment shader comes first, so that the vertex shader can drop what it does not read.
    let [first, second] = &mut [[0; MEMORY_BYTES]; 2];
    let fragment = compile(include_bytes!("../shaders/lit.frag.spv"), first, &Options::default(), &target)?;
    target.fragment_inputs = Some(fragment.inputs);
    let vertex = compile(include_bytes!("../shaders/lit.vert.spv"), second, &Options::default(), &target)?;

    let layout = [
        Attribute::new(0, 0, 0, Channels::Xyz32, Number::Float),
        Attribute::new(1, 0, 12, Channels::Xyzw8, Number::Snorm),
        Attribute::new(2, 0, 16, Channels::Xy16, Number::Unorm),
    ];
    println!("fetch: {} dwords", fetch_shader(&layout, &vertex.registers, &mut [0; FETCH_SHADER_WORDS])?.len());

    for (stage, program) in [("vertex", vertex), ("fragment", fragment)] {
        println!("{stage}: {} dwords", program.code.len());
        program.registers.for_each(|register| println!("  {:24} {:#010x}", register.name, register.value));
    }
    Ok(())
}
