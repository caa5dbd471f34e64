//! Loads and stores of every width, in every space.

use kiln_emulate::{Case, Random};
use shaderkiln::ir::Type;
use shaderkiln::r600::{Chip, Target};

use super::{CHIPS, agrees, random_case, strict};

const BYTES: u32 = 128;
const TYPES: [Type; 6] = [Type::I8, Type::I16, Type::F16, Type::I32, Type::I64, Type::F64];

/// One workgroup, with any bits in its buffers.
fn case(shader: &str, seed: u64) -> Case {
    let (mut case, mut random) = (random_case(shader, 1), Random::new(&[seed]));
    let invocation = &mut case.invocations[0];
    let words = invocation.buffers.iter_mut().flat_map(|buffer| &mut buffer.words);
    words.chain(&mut invocation.push_constants).for_each(|word| *word = random.bits() as u32);
    invocation.workgroups = invocation.workgroups.map(|_| [1; 3]);
    case
}

/// Random copies from `sources` to `destinations`, at constant and run-time offsets. All have the one type, if it is given.
fn copies(random: &mut Random, sources: &[&str], destinations: &[&str], only: Option<Type>) -> String {
    let mut text = "%any = load i32 @uniform, 0\n%index = and %any, 3\n".to_owned();
    for step in 0..10 {
        let ty = only.unwrap_or_else(|| random.pick(&TYPES).with_lanes(1 + random.below(4) as usize));
        let size = ty.scalar().bytes();
        let [from, to] = ["from", "to"].map(|name| {
            let start = size * random.below((BYTES / 2 - ty.bytes()) / size);
            let stride = random.pick(&[0, 0, size, size, 8, 16]);
            text += &format!(
                "%{name}_{step}_part = mul %index, {stride}\n%{name}_{step} = add %{name}_{step}_part, {start}\n"
            );
            format!("%{name}_{step}")
        });
        let (source, destination) = (random.pick(sources), random.pick(destinations));
        text += &format!("%value_{step} = load {ty} @{source}, {from}\nstore @{destination}, {to}, %value_{step}\n");
    }
    text
}

fn declarations() -> String {
    let spaces = [("uniform", "uniform"), ("pushed", "push_constant"), ("private", "private")];
    spaces.map(|(name, space)| format!("@{name} = variable {space} bytes={BYTES}\n")).concat()
}

#[test]
fn uniforms_and_private_arrays_take_any_width_on_every_generation() {
    for (seed, chip) in (0..120).zip(CHIPS.into_iter().cycle()) {
        let mut random = Random::new(&[seed]);
        // An array of one narrow type is laid out anew.
        let only = random.chance(40).then(|| random.pick(&TYPES));
        let body = copies(&mut random, &["uniform", "pushed", "private"], &["private"], only);
        let ty = Type::int(only.unwrap_or(Type::I32).bits()).unwrap();
        let element = |at: u32| {
            let (offset, before) =
                (at * ty.bytes(), at.checked_sub(1).map_or("0:i64".into(), |at| format!("%sum_{at}")));
            format!(
                "%element_{at} = load {ty} @private, {offset}\n%long_{at} = uconvert i64 %element_{at}\n\
                 %scaled_{at} = mul {before}, 3:i64\n%sum_{at} = add %scaled_{at}, %long_{at}\n"
            )
        };
        let count = BYTES / ty.bytes();
        let shader = format!(
            "kiln-ir 1\nshader vertex\n{}@out = variable output i64\n{body}{}store @out, 0, %sum_{}\nreturn\n",
            declarations(),
            (0..count).map(element).collect::<String>(),
            count - 1
        );
        agrees(&shader, &Target::new(chip), &strict(), &case(&shader, seed));
    }
}

#[test]
fn storage_and_shared_memory_take_any_width() {
    for (seed, chip) in (0..120).zip([Chip::Cedar, Chip::Cayman].into_iter().cycle()) {
        let mut random = Random::new(&[seed, 1]);
        let body = copies(&mut random, &["uniform", "storage", "shared"], &["storage", "shared"], None);
        let copy = |from: &str, to: &str| -> String {
            let row = |at| format!("%{from}_{at} = load i32x4 @{from}, {at}\nstore @{to}, {at}, %{from}_{at}\n");
            (0..BYTES).step_by(16).map(row).collect()
        };
        let shader = format!(
            "kiln-ir 1\nshader compute size_x=1 size_y=1 size_z=1\n{}@storage = variable global bytes={BYTES} binding=1\n\
             @out = variable global bytes={BYTES} binding=2\n@shared = variable shared bytes={BYTES}\n{}{body}{}return\n",
            declarations(),
            copy("pushed", "shared"),
            copy("shared", "out")
        );
        let mut target = Target::new(chip);
        target.key.robust_buffer_access = random.chance(30);
        agrees(&shader, &target, &strict(), &case(&shader, seed));
    }
}

/// The lanes of a wave run in step, so a read, a change and a write would keep only one of a dword's bytes.
#[test]
fn neighbours_that_share_a_dword_keep_each_other_s_stores() {
    for (ty, chip) in [Type::I8, Type::I16].into_iter().flat_map(|ty| [(ty, Chip::Cedar), (ty, Chip::Cayman)]) {
        let size = ty.bytes();
        let shader = format!(
            "kiln-ir 1\nshader compute size_x=64 size_y=1 size_z=1
            @id = variable input i32 built_in=LocalInvocationIndex
            @storage = variable global bytes={BYTES}\n@shared = variable shared bytes={BYTES}
            %id = load i32 @id, 0\n%own = mul %id, {size}\n%next = xor %id, 5\n%other = mul %next, {size}
            %old = load {ty} @storage, %own\nstore @shared, %own, %old
            barrier control shared buffer
            %new = load {ty} @shared, %other\nstore @storage, %own, %new\nreturn\n"
        );
        agrees(&shader, &Target::new(chip), &strict(), &case(&shader, 1));
    }
}
