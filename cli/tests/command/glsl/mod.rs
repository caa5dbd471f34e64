//! GLSL text through each subcommand.

mod includes;
mod initial_values;
mod inputs;
mod messages;
mod pipelines;
mod spirv;

use serde_json::{Value, json};

use crate::Folder;

/// A fragment shader whose colour is `expression`, after the lines of `preamble`.
fn fragment(preamble: &str, expression: &str) -> String {
    format!("{preamble}\nvoid main() {{ gl_FragColor = vec4({expression}); }}\n")
}

fn words(floats: &[f32]) -> Value {
    floats.iter().map(|float| float.to_bits()).collect()
}

impl Folder {
    /// What `kiln run` gives for one `invocation`.
    fn outcome(&self, arguments: &str, invocation: Value) -> Value {
        self.write("case.json", json!({ "invocations": [invocation] }).to_string());
        self.json(&format!("run {arguments} --case case.json"))["invocations"][0].take()
    }

    /// The words at location 0, on a case that gives nothing.
    fn colour(&self, arguments: &str) -> Value {
        self.outcome(arguments, json!({}))["outputs"][0]["words"].take()
    }

    /// The `error` of a command that must be refused.
    fn refusal(&self, line: &str) -> Value {
        let ran = self.kiln(&format!("{line} --json"));
        assert_eq!(ran.status, 1, "kiln {line}: {}", ran.err);
        ran.lines().remove(0)["error"].take()
    }
}
