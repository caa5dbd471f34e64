//! The shader cache.

use std::path::Path;
use std::{fs, thread};

use shaderkiln::arena::Arena;
use shaderkiln::cache::Cache;
use shaderkiln::glsl::{File, Host, Include};
use shaderkiln::ir::{Ir, Space, Stage};
use shaderkiln::r600::registers::Domain;
use shaderkiln::r600::{Bind, Capture, Chip, NextStage, Program, Slots, Target, VaryingNumber};
use shaderkiln::{Buffer, Error, ErrorKind, Options, Passes, Specialization, compile, compile_then, memory_estimate};

use crate::{corpus, sources};

const VERTEX: &[u8] = include_bytes!("../../examples/shaders/lit.vert.spv");
const FRAGMENT: &[u8] = include_bytes!("../../examples/shaders/lit.frag.spv");
const SMALL: &[u8] = b"kiln-ir 1\nshader vertex\nentry:\n    return\n";
const TARGET: Target = Target::new(Chip::Cypress);
const SECRET: [u8; 16] = [0; 16];
const MEMORY_BYTES: usize = 64 * 1024;

/// All that a program holds, or the refusal.
type Outcome = Result<Vec<u8>, Error>;

fn stored(program: Program) -> Vec<u8> {
    program.store(&mut vec![0; program.stored_size()]).unwrap().to_vec()
}

fn saved(cache: &Cache) -> Vec<u8> {
    cache.save(&mut vec![0; cache.statistics().saved_bytes]).unwrap().to_vec()
}

/// Whether it is a hit. Either way the program must be that of a plain compile.
fn hits(cache: &Cache, input: &[u8], options: &Options, target: &Target) -> bool {
    let (memory, before) = (&mut [0; MEMORY_BYTES], cache.statistics().hits);
    let cached = stored(cache.compile(input, memory, options, target).unwrap());
    assert_eq!(cached, stored(compile(input, memory, options, target).unwrap()));
    cache.statistics().hits > before
}

/// Options that differ in nothing that matters to these shaders.
fn numbered(number: u32) -> Options<'static> {
    let mut options = Options::default();
    options.unroll_budget = number;
    options
}

#[test]
fn the_key_covers_the_input_the_options_and_the_target() {
    const BINDS: &[Bind] = &[Bind::new(0, 1, Slots::PRESET)];
    const NUMBERS: &[VaryingNumber] = &[VaryingNumber::new(0, 10)];
    const CAPTURES: &[Capture] = &[Capture::new(0, 1, 0, 0)];
    let changes: [fn(&mut Options, &mut Target); 23] = [
        |_, _| {},
        |options, _| options.entry = Some("main"),
        |options, _| options.specializations = &[Specialization { id: 0, bits: 1 }],
        |options, _| options.specializations = &[Specialization { id: 0, bits: 2 }],
        |options, _| options.strict_math = true,
        |options, _| options.validate = true,
        |options, _| options.passes = Passes::empty(),
        |options, _| options.memory.checked_bounds = true,
        |_, target| target.chip = Chip::Cayman,
        |_, target| target.binds = BINDS,
        |_, target| target.key.alpha_to_one = true,
        |_, target| target.key.sample_shading = true,
        |_, target| target.key.fixed_attributes = true,
        |_, target| target.key.edge_flag = Some(9),
        |_, target| target.key.unnormalised_samplers = 1,
        |_, target| target.key.asks_for_unnormalised_samplers = true,
        |_, target| target.key.rat_offsets = true,
        |_, target| target.input_numbers = NUMBERS,
        |_, target| target.output_numbers = NUMBERS,
        |_, target| target.captures = CAPTURES,
        |_, target| target.keeps_declarations = true,
        |_, target| target.max_gprs = Some(20),
        |_, target| target.driver_values.bank = Some(14),
    ];
    let store = &mut [0; MEMORY_BYTES];
    let cache = Cache::new(store, SECRET).unwrap();
    for is_second_round in [false, true] {
        for (change, input) in changes.iter().flat_map(|change| [(change, VERTEX), (change, FRAGMENT)]) {
            let (mut options, mut target) = (Options::default(), TARGET);
            change(&mut options, &mut target);
            assert_eq!(hits(&cache, input, &options, &target), is_second_round);
        }
    }
}

/// All that a driver can ask about the interface.
fn interface(program: &Program, ir: &Ir) -> String {
    let variables = ir.declarations().filter(|(_, declaration)| declaration.space != Space::Private);
    let all = variables.map(|(value, declaration)| {
        let parts: Vec<_> = ir.layout_parts(value).map(|part| (part.name(), part.kind(), part.offset())).collect();
        format!("{value:?} {declaration:?} {parts:?} {:?}\n", ir.initial_bytes(value))
    });
    let bound: Vec<_> = program.bindings.iter().map(|binding| binding.variable).collect();
    format!("{:?} {bound:?}\n{}", ir.header(), all.collect::<String>())
}

/// Gives the bytes of the declarations, unless the shader is refused.
fn keeps_names_and_layouts(input: &[u8], options: &Options, memory: &mut [u8]) -> Option<usize> {
    let (mut target, scratch) = (TARGET, &mut vec![0; 1 << 18]);
    target.keeps_declarations = true;
    let wanted = compile_then(input, memory, options, &TARGET, |program, ir| interface(&program, ir)).ok()?;
    let [store, other_store] = &mut [(); 2].map(|()| vec![0; 1 << 21]);
    let (cache, loaded) = (Cache::new(store, SECRET).unwrap(), Cache::new(other_store, SECRET).unwrap());
    let mut look = |cache: &Cache| {
        let program = cache.compile(input, memory, options, &target).unwrap();
        let got = Ir::view(program.declarations, Arena::new(scratch, Buffer::Scratch).scratch(), |ir| {
            interface(&program, ir)
        });
        assert_eq!(got.unwrap(), wanted);
        program.declarations.len()
    };
    let of_miss = look(&cache);
    loaded.load(&saved(&cache)).unwrap();
    assert_eq!((look(&loaded), loaded.statistics().hits), (of_miss, 1));
    Some(of_miss)
}

#[test]
fn a_miss_and_a_hit_have_the_names_and_layouts_if_the_target_asks() {
    let (memory, glsl) =
        (&mut [0; MEMORY_BYTES], b"#version 120\nuniform vec4 tint = vec4(2.0); void main() { gl_FragColor = tint; }");
    for (input, options) in
        [(VERTEX, Options::default()), (FRAGMENT, Options::default()), (glsl, with_host(&Files(&[])))]
    {
        assert!(keeps_names_and_layouts(input, &options, memory).unwrap() < 2048);
    }
    let (store, mut target) = (&mut [0; 8192], TARGET);
    let cache = Cache::new(store, SECRET).unwrap();
    assert!(cache.compile(FRAGMENT, memory, &Options::default(), &target).unwrap().declarations.is_empty());
    target.keeps_declarations = true;
    let compile =
        |memory: &mut [u8]| cache.compile(FRAGMENT, memory, &Options::default(), &target).map(|it| it.peak_bytes);
    let [_, peak] = [(); 2].map(|()| compile(memory).unwrap());
    assert!(compile(&mut memory[..peak]).is_ok());
    assert!((0..peak / 2).all(|size| compile(&mut memory[..size]).unwrap_err().room().unwrap().1 > size));
}

#[test]
#[ignore = "needs the corpus"]
fn the_applications_keep_their_names_and_layouts() {
    let memory = &mut vec![0; 16 << 20];
    let inputs = corpus::shaders("apps").into_iter().map(|shader| fs::read(shader.files.spirv).unwrap());
    let mut sizes: Vec<_> =
        inputs.filter_map(|input| keeps_names_and_layouts(&input, &Options::default(), memory)).collect();
    sizes.sort();
    println!(
        "{} shaders: the median has {} bytes, the largest {}",
        sizes.len(),
        sizes[sizes.len() / 2],
        sizes[sizes.len() - 1]
    );
}

/// The files that the paths `0`, `1` and so on lead to.
struct Files<'f>(&'f [(&'f str, &'f str)]);

impl Host for Files<'_> {
    fn include(&self, request: &Include) -> Option<File<'_>> {
        let &(name, text) = self.0.get(request.path.parse::<usize>().ok()?)?;
        Some(File { name, text: text.as_bytes() })
    }
}

fn with_host(host: &dyn Host) -> Options<'_> {
    let mut options = Options::default();
    (options.glsl.stage, options.glsl.host) = (Some(Stage::Fragment), Some(host));
    options
}

#[test]
fn the_key_covers_an_included_file_however_the_directive_is_spelt() {
    let store = &mut [0; MEMORY_BYTES];
    let cache = Cache::new(store, SECRET).unwrap();
    let spellings =
        [["#include <0>", ""], ["", "#/**/include <0>"], ["#inc", "lude <0>"], ["#in\\\r\nclu\\", "\nde <0>"]];
    for [first, second] in spellings {
        let more = [second.as_bytes(), b"\nvoid main() { gl_FragColor = vec4(N); }"];
        for (text, is_known) in [("#define N 3", false), ("#define N 5", false), ("#define N 3", true)] {
            let files = Files(&[("n.h", text)]);
            let mut options = with_host(&files);
            options.glsl.more_strings = &more;
            assert_eq!(hits(&cache, first.as_bytes(), &options, &TARGET), is_known, "{first}{second}");
        }
    }
}

#[test]
fn the_key_covers_which_inclusions_pragma_once_skips() {
    let store = &mut [0; MEMORY_BYTES];
    let cache = Cache::new(store, SECRET).unwrap();
    let text = b"#include <0>\n#define N 3\n#include <1>\n#undef N\n#define N 5\n#include <2>\n\
                 void main() { gl_FragColor = vec4(n); }";
    let (empty, constant) = (("empty.h", "#pragma once"), ("n.h", "#pragma once\nconst int n = N;"));
    for second in [empty, constant] {
        assert!(!hits(&cache, text, &with_host(&Files(&[empty, second, constant])), &TARGET));
    }
}

#[test]
fn a_hit_on_text_that_includes_nothing_needs_only_the_program_s_room() {
    let (store, memory) = (&mut [0; MEMORY_BYTES], &mut [0; MEMORY_BYTES]);
    let (cache, options) = (Cache::new(store, SECRET).unwrap(), with_host(&Files(&[])));
    let compile =
        |memory: &mut [u8]| cache.compile(b"void main() {}", memory, &options, &TARGET).map(|it| it.peak_bytes);
    let [of_miss, of_hit] = [(); 2].map(|()| compile(memory).unwrap());
    assert!(of_hit < of_miss / 4 && compile(&mut memory[..of_hit]).is_ok());
}

#[test]
fn the_key_covers_a_stage_s_place_in_its_pipeline_and_a_hit_has_the_copy_shader() {
    const GEOMETRY: &[u8] = include_bytes!("../../examples/shaders/billboard.geom.spv");
    const BEFORE: &[u8] = include_bytes!("../../examples/shaders/billboard.vert.spv");
    let changes: [fn(&mut Target); 10] = [
        |_| {},
        |target| target.key.next_stage = NextStage::Geometry,
        |target| target.key.domain = Some(Domain::Quads),
        |target| target.key.patch_vertices = Some(3),
        |target| target.key.strip_adjacency = true,
        |target| target.key.primitive_id = true,
        |target| target.key.keeps_idle_cuts = true,
        |target| target.key.first_counter = 1,
        |target| target.packs_inputs = true,
        |target| target.ring_resource = Some(40),
    ];
    let (store, memory, options) = (&mut [0; MEMORY_BYTES], &mut [0; MEMORY_BYTES], Options::default());
    let cache = Cache::new(store, SECRET).unwrap();
    for is_second_round in [false, true] {
        for change in changes {
            let mut target = TARGET;
            change(&mut target);
            assert_eq!(hits(&cache, GEOMETRY, &options, &target), is_second_round);
        }
        for packs_inputs in [false, true] {
            let mut target = TARGET;
            target.packs_inputs = packs_inputs;
            let next = cache.compile(GEOMETRY, memory, &options, &target).unwrap();
            assert!(next.copy_shader.is_some());
            assert_eq!(hits(&cache, BEFORE, &options, &TARGET.linked_to(&next).unwrap()), is_second_round);
        }
    }
}

#[test]
fn the_oldest_entries_go_first_at_any_size() {
    let input = |number: u32| [SMALL, SMALL, FRAGMENT, SMALL, VERTEX][number as usize % 5];
    for size in [1024, 1500, 2047, 4096, 9001] {
        let store = &mut vec![0xAA; size];
        let cache = Cache::new(store, SECRET).unwrap();
        for newest in 0..120 {
            assert!(!hits(&cache, input(newest), &numbered(newest), &TARGET));
            let counts = cache.statistics();
            assert!(counts.entries > 0 && counts.saved_bytes < size);
            let oldest = newest + 1 - counts.entries as u32;
            assert!([oldest, newest].iter().all(|&kept| hits(&cache, input(kept), &numbered(kept), &TARGET)));
        }
        assert!(!hits(&cache, SMALL, &numbered(0), &TARGET));
    }
    assert_eq!(Cache::new(&mut [0; 1000], SECRET).err().and_then(|error| error.room()).map(|room| room.1), Some(1024));
}

#[test]
fn a_program_that_is_larger_than_the_cache_evicts_nothing() {
    let store = &mut [0; 1024];
    let cache = Cache::new(store, SECRET).unwrap();
    let large = include_bytes!("../../examples/shaders/median.frag.spv");
    let hit = [SMALL, large, large, SMALL].map(|input| hits(&cache, input, &numbered(4096), &TARGET));
    assert_eq!(hit, [false, false, false, true]);
}

#[test]
fn damage_anywhere_is_a_miss() {
    let store = &mut [0; 4096];
    let cache = Cache::new(store, SECRET).unwrap();
    let count_hits = |cache: &Cache| (0..2).filter(|&number| hits(cache, SMALL, &numbered(number), &TARGET)).count();
    count_hits(&cache);
    let whole = saved(&cache);
    let hits_after_loading = |bytes: &[u8], secret| {
        let store = &mut [0; 4096];
        let cache = Cache::new(store, secret).unwrap();
        let loaded = cache.load(bytes).unwrap_or(0);
        assert_eq!(count_hits(&cache), loaded);
        loaded
    };
    assert_eq!((hits_after_loading(&whole, SECRET), hits_after_loading(&whole, [1; 16])), (2, 0));
    for place in 0..whole.len() {
        let mut damaged = whole.clone();
        damaged[place] ^= 1 << (place % 8);
        assert!(hits_after_loading(&damaged, SECRET) < 2 && hits_after_loading(&whole[..place], SECRET) < 2);
    }
    // Entries that are there already are replaced, not doubled.
    assert_eq!((cache.load(&whole), saved(&cache)), (Ok(2), whole));
}

#[test]
fn the_hash_of_the_sources_follows_their_text_and_nothing_else() {
    let hash = |name: &str, files: &[(&str, &str)]| {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sources").join(name);
        for (file, text) in files {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), text).unwrap();
        }
        sources::hash(&root).unwrap()
    };
    let plain = hash("plain", &[("lib.rs", "a\n"), ("ir/op.rs", "b\n")]);
    assert_eq!(
        hash("copy", &[("ir/op.rs", "b\r\n"), ("lib.rs", "a\r\n"), ("old/lib.rs~", "c"), (".x.rs", "d")]),
        plain
    );
    assert_ne!(hash("edited", &[("lib.rs", "a\n"), ("ir/op.rs", "c\n")]), plain);
    assert_ne!(hash("swapped", &[("lib.rs", "b\n"), ("ir/op.rs", "a\n")]), plain);
    let here = sources::hash(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap();
    assert_eq!(env!("KILN_SOURCES"), format!("{here:032x}"));
}

/// Version 0.1.0 saved it after compiling these two shaders in just this way. It loads, and is saved as it was.
#[test]
fn the_frozen_sample_loads_and_misses() {
    let (frozen, store) = (include_bytes!("frozen/version-1.cache"), &mut [0; 4096]);
    let cache = Cache::new(store, SECRET).unwrap();
    assert_eq!((cache.load(frozen), saved(&cache)), (Ok(2), frozen.to_vec()));
    assert_eq!([VERTEX, FRAGMENT].map(|input| hits(&cache, input, &Options::default(), &TARGET)), [false; 2]);
    let mut later = frozen.to_vec();
    later[Cache::MAGIC.len()] = 200;
    let refusal = cache.load(&later).unwrap_err();
    assert_eq!((refusal.kind(), refusal.place()), (ErrorKind::Unsupported, shaderkiln::Place::Byte(8)));
}

/// Each thread starts at a place of its own, and asks for each shader twice.
fn eight_threads_agree_with_one(inputs: &[Vec<u8>], cache_bytes: usize) {
    let memory = || vec![0; 16 << 20];
    let (options, one) = (&Options::default(), &mut memory());
    // The others have more memory, so this also shows that the estimate is enough.
    let alone =
        |input: &Vec<u8>| compile(input, &mut one[..memory_estimate(input.len())], options, &TARGET).map(stored);
    let wanted: Vec<Outcome> = inputs.iter().map(alone).collect();
    let store = &mut vec![0; cache_bytes];
    let cache = Cache::new(store, SECRET).unwrap();
    thread::scope(|scope| {
        for start in 0..8 {
            let (cache, wanted, mut memory) = (&cache, &wanted, memory());
            scope.spawn(move || {
                for index in (0..2 * inputs.len()).map(|step| (start + step / 2) % inputs.len()) {
                    assert_eq!(cache.compile(&inputs[index], &mut memory, options, &TARGET).map(stored), wanted[index]);
                }
            });
        }
    });
    let counts = cache.statistics();
    assert!(counts.hits > inputs.len() && (1..wanted.iter().flatten().count()).contains(&counts.entries));
}

#[test]
fn threads_share_a_small_cache() {
    let paths = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/shaders")).unwrap().flatten();
    let modules = paths.map(|file| file.path()).filter(|path| path.extension().is_some_and(|end| end == "spv"));
    eight_threads_agree_with_one(&modules.map(|path| fs::read(path).unwrap()).collect::<Vec<_>>(), 6 * 1024);
}

#[test]
#[ignore = "needs the corpus"]
fn threads_compile_the_corpus_through_a_small_cache() {
    let inputs: Vec<_> = corpus::shaders("apps").iter().map(|shader| fs::read(&shader.files.spirv).unwrap()).collect();
    eight_threads_agree_with_one(&inputs, 64 * 1024);
}
