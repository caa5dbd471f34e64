//! Numbers of 8, 16 and 64 bits at which arithmetic on dwords tends to go wrong.

use kiln_emulate::Random;
use shaderkiln::internal::float::{from_f64, least_normal};
use shaderkiln::ir::Type;

fn mask(ty: Type) -> u64 {
    u64::MAX >> (u64::BITS - ty.bits())
}

/// The bits of each edge value of a scalar type.
pub fn all(ty: Type) -> Vec<u64> {
    let sign = 1 << (ty.bits() - 1);
    let mut edges = if ty.is_float() {
        let (least, infinity) = (least_normal(ty), from_f64(ty, f64::INFINITY));
        let numbers = [0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 0.1, 65504.0, 65520.0, 2147483647.5, 4503599627370495.5, 1.8e19];
        let singles = [f32::MIN_POSITIVE.into(), f32::MAX.into(), 1.0 + f64::from(f32::EPSILON) / 2.0, 2f64.powi(-25)];
        let plain = numbers.into_iter().chain(singles).map(|number| from_f64(ty, number));
        let [half, one] = [0.5, 1.0].map(|number| from_f64(ty, number));
        let limits = [0, 1, least - 1, least, least + 1, half - 1, half + 1, one - 1, one + 1];
        let positive = plain.chain(limits).chain([infinity - 1, infinity, infinity + 1, sign - 1]);
        positive.flat_map(|bits| [bits, bits | sign]).collect()
    } else {
        let powers = [0, 1, 7, 15, 24, 31, 32, 33, 53, 63].into_iter().filter(|&power| power < ty.bits());
        let near = powers.flat_map(|power| [(1u64 << power) - 1, 1 << power, (1 << power) + 1]).chain([10]);
        near.flat_map(|bits| [bits, bits.wrapping_neg() & mask(ty)]).collect::<Vec<_>>()
    };
    edges.sort();
    edges.dedup();
    edges
}

/// An edge, any bits, or a number with long runs of zeros and ones. Floats are often near 1, so that sums are not trivial.
pub fn number(random: &mut Random, ty: Type) -> u64 {
    let run = |random: &mut Random| u64::MAX >> random.below(u64::BITS) << random.below(u64::BITS);
    let bits = match random.below(8) {
        0..2 => return random.pick(&all(ty)),
        2..4 => run(random) ^ run(random),
        4..6 if !ty.is_float() => ((random.bits() as i64) >> random.below(u64::BITS)) as u64,
        _ => random.bits(),
    };
    if !ty.is_float() || random.chance(15) {
        return bits & mask(ty);
    }
    let reach = random.pick(&[1.0, 4.0, if ty == Type::F16 { 12.0 } else { 70.0 }]);
    let power = f64::from(random.between(-reach, reach).round()).exp2();
    from_f64(ty, if random.chance(50) { power } else { -power }) | bits & (least_normal(ty) - 1)
}
