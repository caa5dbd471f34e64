//! A module keeps all its entry points.

use shaderkiln::{Options, spirv};

use super::{compiled, own_folder, summary};
use crate::module::{bytes, instructions, words};
use crate::{FAST_MATH_TOLERANCE, Kiln, sample, stand_in};

fn optimized(module: &[u8], options: &Options) -> Vec<u8> {
    let mut kiln = Kiln::new();
    let done = spirv::optimize(module, &mut kiln.arena, options, &mut kiln.output).unwrap();
    let mut again = vec![0; done.bytes];
    spirv::optimize(module, &mut kiln.arena[..done.peak_bytes], options, &mut again).unwrap();
    assert_eq!(again, kiln.output[..done.bytes]);
    again
}

fn count(module: &[u8]) -> usize {
    instructions(module).filter(|(op, _)| *op == ::spirv::Op::EntryPoint).count()
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn each_is_kept_unless_one_is_chosen() {
    let parts =
        [("vertex", sample("lit.vert")), ("fragment", sample("lit.frag")), ("compute", compiled("specialised.comp"))];
    for (minor, version) in [(3, "1.3"), (5, "1.5")] {
        let folder = own_folder();
        for (stage, _) in &parts {
            let source = if *stage == "compute" {
                "tests/spirv/kept/specialised.comp".into()
            } else {
                format!("examples/shaders/lit.{}", &stage[..4])
            };
            let module =
                folder.compile(&crate::in_project(&source), &format!("-V --target-env spirv{version}")).unwrap();
            folder.save(&format!("{stage}.spv"), &module);
        }
        let linked = folder
            .convert("spirv-link", "vertex.spv fragment.spv", &std::fs::read(folder.0.join("compute.spv")).unwrap())
            .unwrap();
        let written = optimized(&linked, &Options::default());
        folder.validate(&written).unwrap();
        assert_eq!((count(&written), written[5], summary(&written)), (3, minor, summary(&linked)));
        let swapped = bytes(&Vec::from_iter(words(&linked).into_iter().map(u32::swap_bytes)));
        assert_eq!(optimized(&swapped, &Options::default()), written);
        for (stage, alone) in &parts {
            let (mut options, name) = (Options::default(), format!("main:{stage}"));
            options.entry = Some(&name);
            Kiln::new().compare(alone, &written, &options, FAST_MATH_TOLERANCE).unwrap();
            let chosen = optimized(&written, &options);
            assert_eq!(count(&chosen), 1);
            stand_in::check(&linked, &chosen).unwrap();
        }
    }
}
