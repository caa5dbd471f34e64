//! The memory and URB passes, and the Intel profile's lowering.

mod lowering;
mod random;
mod samples;
mod script;
mod urb;
mod vectorize;
mod widen;
