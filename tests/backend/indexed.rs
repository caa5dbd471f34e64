//! Resources that are chosen at run time. The lanes of a workgroup share a wave, so an index register that they
//! disagree on is poison in the simulator.

use shaderkiln::Options;
use shaderkiln::r600::{Chip, Target};

use super::verified;

const DECLARATIONS: &str = "@lane = variable input i32 built_in=LocalInvocationIndex
    @group = variable input i32x3 built_in=WorkgroupId
    @u = variable uniform binding=0 bytes=16
    @blocks = variable uniform binding=1 bytes=64 elements=3 elements
    @planes = variable opaque sampled_texture 2d f32x4 binding=2 elements=3 elements
    @textures = variable opaque texture 2d f32x4 binding=3 elements=3 elements
    @samplers = variable opaque sampler 1d binding=4 elements=3 elements
    @cubes = variable opaque sampled_texture cube f32x4 arrayed binding=5 elements=3 elements
    @results = variable global binding=6 bytes=256
    @buffers = variable global binding=7 bytes=256 elements=3 elements
    @images = variable opaque storage_image 2d i32x4 binding=8 elements=3 elements";

/// Each has `%i`, below 3, and defines `%result`. The number is how many accesses an index register leaves.
const ACCESSES: [(&str, usize); 10] = [
    ("%e = element @blocks, %i\n%result = load f32 %e, 20", 1),
    ("%e = element @blocks, %i\n%row = and %at, 48\n%result = load f32 %e, %row", 1),
    ("%e = element @planes, %i\n%t = sample_lod f32x4 %e, %e, %uv, 0.0\n%result = extract %t lane=1", 1),
    (
        "%e = element @textures, %i\n%j = sub 2, %i\n%s = element @samplers, %j\n%t = sample_lod f32x4 %e, %s, %uv, 0.0
        %result = extract %t lane=1",
        1,
    ),
    ("%e = element @buffers, %i\n%result = load i32 %e, %at", 1),
    ("%e = element @buffers, %i\n%result = buffer_size i32 %e", 1),
    ("%e = element @buffers, %i\nstore %e, %at, %l\n%result = add %l, 1", 1),
    ("%e = element @buffers, %i\n%result = atomic i32 %e, %at, 5 op=add", 2),
    ("%e = element @images, %i\n%t = vector i32x4 %l, 1, 2, 3\nimage_store %e, %xy, %t\n%result = add %l, 1", 1),
    ("%e = element @images, %i\n%result = image_atomic i32 %e, %xy, 5 op=add", 2),
];

fn listing(body: &str, target: &Target) -> String {
    let text = format!(
        "kiln-ir 1\nshader compute size_x=6 size_y=1 size_z=1\n{DECLARATIONS}\nentry:\n%l = load i32 @lane, 0
        %g = load i32 @group, 0\n%n = load i32 @u, 0\n%first = mul %g, 6\n%id = add %first, %l\n%at = shl %id, 2
        %xy = vector i32x2 %l, %g\n%uv = vector f32x2 0.3, 0.6\n{body}\nstore @results, %at, %result\nreturn\n"
    );
    verified(&text, target, &Options::default(), 0.0).listing
}

fn indexed_accesses(listing: &str) -> usize {
    listing.lines().filter(|line| line.contains("IDX") && !line.contains("SET_CF") && !line.contains("MOVA")).count()
}

#[test]
fn an_index_that_all_lanes_share_goes_to_a_register_and_any_other_stays_right() {
    for (chip, max_gprs) in [(Chip::Cedar, None), (Chip::Cypress, Some(5)), (Chip::Cayman, None)] {
        let mut target = Target::new(chip);
        (target.max_gprs, target.key.robust_buffer_access) = (max_gprs, max_gprs.is_some());
        for (access, count) in ACCESSES {
            let shared = listing(&format!("%i = add %g, 1\n{access}"), &target);
            assert_eq!(indexed_accesses(&shared), count, "{shared}");
            let own = listing(&format!("%i = ushr %l, 1\n{access}"), &target);
            assert_eq!(indexed_accesses(&own), 0, "{own}");
        }
    }
}

#[test]
fn an_index_is_shared_only_if_every_lane_takes_the_same_path_to_it() {
    let choice = |by| {
        format!(
            "%c = ult {by}, 1\nbranch %c, a, b merge m\na:\n%x = atomic i32 @results, 252, 1 op=add
        jump m\nb:\njump m\nm:\n%i = phi i32 [a: 1], [b: 2]"
        )
    };
    let after_loop = |bound| {
        format!(
            "jump head\nhead: loop merge done\n%k = phi i32 [entry: 0], [next: %more]
        %c = ule {bound}, %k\nbranch %c, done, next merge next\nnext:\n%more = add %k, 1\njump head
        done:\n%last = phi i32 [head: %k]\n%i = umin %last, 2"
        )
    };
    let cases = [(choice("%g"), 1), (choice("%l"), 0), (after_loop("%n"), 1), (after_loop("%l"), 0)];
    for (index, count) in cases {
        let code = listing(&format!("{index}\n{}", ACCESSES[6].0), &Target::new(Chip::Cypress));
        assert_eq!(indexed_accesses(&code), count, "{index}\n{code}");
    }
}

#[test]
fn a_loop_s_counter_is_shared_inside_it_unless_a_trip_adds_a_lane_s_own_number() {
    for (step, count) in [("1", 1), ("%own", 0)] {
        let body = format!(
            "%own = add %l, 1\njump head\nhead: loop merge done\n%k = phi i32 [entry: 0], [next: %more]
            %i = umin %k, 2\n%e = element @buffers, %i\nstore %e, %at, %k\n%c = ule %l, %k
            branch %c, done, next merge next\nnext:\n%more = add %k, {step}\njump head\ndone:\n%result = phi i32 [head: %k]"
        );
        assert_eq!(indexed_accesses(&listing(&body, &Target::new(Chip::Cayman))), count);
    }
}

#[test]
fn two_indices_stay_loaded_and_a_third_takes_the_older_one_s_place() {
    let reads: String = ["%g", "%n", "%g", "%h", "%g", "%n"]
        .iter()
        .zip(0..)
        .map(|(index, at)| {
            format!(
                "%e{at} = element @blocks, {index}\n%v{at} = load i32 %e{at}, {}\n%s{} = xor %s{at}, %v{at}\n",
                4 * at,
                at + 1
            )
        })
        .collect();
    let code =
        listing(&format!("%h = add %g, 1\n%s0 = add %l, 1\n{reads}%result = add %s6, 1"), &Target::new(Chip::Cypress));
    assert_eq!((code.matches("SET_CF_IDX").count(), indexed_accesses(&code)), (4, 6), "{code}");
}

#[test]
fn each_cube_array_keeps_its_own_number_of_cubes() {
    let size = "%e = element @cubes, %g\n%t = image_size i32x3 %e, _, _, 0\n%result = extract %t lane=2";
    assert_eq!(indexed_accesses(&listing(size, &Target::new(Chip::Cypress))), 0);
}
