//! The GLSL front end on the corpus: against piglit's verdicts and values, and against what glslang makes of the same text.

mod applications;
mod by_name;
mod compiler_tests;
mod layouts;
mod piglit;
mod programs;

use anyhow::Result;
use kiln_test_support::text::Source;
use shaderkiln::{Options, with_ir};

use crate::{Bench, corpus};
use by_name::Interface;

/// Every `step`th item from `first` on, or with `KILN_ALL` each one.
fn sample<T>(items: Vec<T>, first: usize, step: usize) -> Vec<T> {
    if corpus::takes_all() { items } else { items.into_iter().skip(first).step_by(step).collect() }
}

impl Bench {
    fn interface(&mut self, input: &[u8], options: &Options) -> Result<Interface> {
        Ok(with_ir(input, &mut self.0, options, |ir, _| Ok(Interface::of(ir)))?)
    }

    /// Of a module and of its text.
    fn interfaces(&mut self, spirv: &[u8], source: &Source, options: &Options) -> Result<[Interface; 2]> {
        Ok([self.interface(spirv, options)?, self.interface(&source.text, options)?])
    }
}
