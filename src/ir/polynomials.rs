//! The polynomials that stand for the inverse trigonometric functions. Lowering builds them, and the SPIR-V writer knows
//! them again.
//!
//! They are minimax fits on 0..1, with the highest power first. Vulkan allows these functions a relative error of 2.4e-4.

/// `atan(t) / t` in powers of t squared, to a relative 3e-5.
pub(crate) const ATAN: [f64; 5] = [0.023862476, -0.091924981, 0.18521485, -0.33170071, 0.99997003];
/// `acos(t) / sqrt(1 - t)`, to 5e-5.
pub(crate) const ACOS: [f64; 4] = [-0.018623953, 0.07410298, -0.21205568, 1.5707256];
/// `asin(t) / t` is `ASIN(t) + sqrt(1 - t) * ASIN_ROOT(t)`, to 1.7e-4. Unlike `pi / 2 - acos(t)`, it holds near zero.
pub(crate) const ASIN: [f64; 3] = [0.33188913, -2.079349, 3.3179977];
pub(crate) const ASIN_ROOT: [f64; 2] = [0.9189428, -2.3178329];

/// What lowering withholds from the test that makes `pow(0, 0)` 1. It means nothing to a comparison, and no source
/// withholds it alone. So the writer can tell that test, which `Pow` may lose, from one that the shader's author wrote.
pub(crate) const POWER_GUARD_MARK: super::FastMath = super::FastMath::RECIPROCAL;
