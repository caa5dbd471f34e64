#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    kiln_fuzz::spirv(bytes);
});

// Changes to bytes seldom get past the first checks, so most changes are to whole instructions and operands.
libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, most: usize, seed: u32| {
    let damaged = kiln_fuzz::damaged_module(&bytes[..size], seed.into());
    if seed.is_multiple_of(4) || damaged.len() > most {
        return libfuzzer_sys::fuzzer_mutate(bytes, size, most);
    }
    bytes[..damaged.len()].copy_from_slice(&damaged);
    damaged.len()
});
