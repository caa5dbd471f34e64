//! An array whose only content is constant has one packed copy, filled at most once.

use kiln_emulate::Random;
use shaderkiln::r600::decode::{self, Counts};
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, compile};
use spirv::Op;

use super::{CHIPS, Row, assert_gives, assert_on, case_of, fragment, gx2, interpreted};
use crate::Kiln;
use crate::module::instructions;

const GROUPS_A_LOOK_UP: u32 = 12;

/// A table's entries, each of one to seven numbers.
struct Table {
    element: &'static str,
    entries: Vec<Vec<f32>>,
}

impl Table {
    fn new(element: &'static str, width: usize, length: usize, number: impl Fn(&mut Random) -> f32) -> Self {
        let mut random = Random::new(&[length as u64]);
        Self {
            element,
            entries: Vec::from_iter((0..length).map(|_| Vec::from_iter((0..width).map(|_| number(&mut random))))),
        }
    }

    fn of_floats(element: &'static str, width: usize, length: usize) -> Self {
        Self::new(element, width, length, |random| random.below(4000) as f32 / 8.0 - 100.0)
    }

    fn of_integers(length: usize, least: i32, range: u32) -> Self {
        Self::new("int", 1, length, |random| (least + random.below(range) as i32) as f32)
    }

    fn declared(&self, name: &str) -> String {
        let entry = |numbers: &Vec<f32>| {
            let list = |numbers: &[f32]| Vec::from_iter(numbers.iter().map(|number| format!("{number:?}"))).join(", ");
            match self.element {
                "S" => format!("S(vec4({}), vec3({}))", list(&numbers[..4]), list(&numbers[4..])),
                element => format!("{element}({})", list(numbers)),
            }
        };
        let (element, entries) = (self.element, Vec::from_iter(self.entries.iter().map(entry)).join(", "));
        format!("{element} {name}[{}] = {element}[]({entries});", self.entries.len())
    }

    /// A shader that shows the last four numbers of entry `i`, and what it must give for every entry.
    fn shown(&self) -> (Vec<u8>, Vec<Row>) {
        let (padding, declared) = (", 0".repeat(4usize.saturating_sub(self.entries[0].len())), self.declared("t"));
        let parts = if self.element == "S" { "t[i].a.w, t[i].b".to_owned() } else { format!("t[i]{padding}") };
        let source = format!("struct S {{ vec4 a; vec3 b; }};\nconst {declared}\nvoid main() {{ o = vec4({parts}); }}");
        let colour = |entry: &Vec<f32>| {
            let last = &entry[entry.len().saturating_sub(4)..];
            std::array::from_fn(|lane| last.get(lane).copied().unwrap_or(0.0))
        };
        (fragment("int i;", &source), (0..).zip(&self.entries).map(|(at, entry)| (vec![at], colour(entry))).collect())
    }
}

fn figures(module: &[u8], target: &Target) -> (Counts, u32) {
    let mut memory = vec![0; 8 << 20];
    let program = compile(module, &mut memory, &Options::default(), target).unwrap();
    (decode::count(program.code, target.chip).unwrap(), program.registers.gprs())
}

#[test]
#[ignore = "needs glslang"]
fn every_entry_is_found_in_registers_in_scratch_and_among_literals() {
    let tables = [
        Table::of_floats("float", 1, 7),
        Table::of_floats("float", 1, 61),
        Table::of_floats("vec2", 2, 33),
        Table::of_floats("vec3", 3, 21),
        Table::of_floats("vec4", 4, 18),
        Table::of_floats("S", 7, 11),
        Table::of_integers(67, 0, 256),
        Table::of_integers(70, -100, 200),
        Table::of_integers(69, -30000, 60000),
    ];
    for table in tables {
        let (module, rows) = table.shown();
        assert_gives(&module, &rows);
        for mut target in CHIPS.map(Target::new).into_iter().chain([gx2()]) {
            target.max_gprs = Some(6);
            assert_on(&target, &module, &Options::default(), &rows);
        }
    }
}

#[test]
#[ignore = "needs glslang"]
fn four_floats_take_one_register() {
    for (element, width, length) in [("float", 1, 128), ("vec2", 2, 64), ("vec3", 3, 64)] {
        let gprs = figures(&Table::of_floats(element, width, length).shown().0, &gx2()).1;
        let needed = (width * length / 4) as u32;
        assert!((needed..needed + 4).contains(&gprs), "{length} of {element} take {gprs} registers");
    }
    let tables =
        ["r", "g", "b"].map(|name| Table::of_floats("float", 1, 32 + name.as_bytes()[0] as usize % 3).declared(name));
    let body = "void main() { o = vec4(0); for (int k = 0; k < n; k++) o.rgb += vec3(r[k], g[k], b[k]); }";
    assert!(figures(&fragment("int n;", &format!("const {}\n{body}", tables.join("\nconst "))), &gx2()).1 <= 32);
}

#[test]
#[ignore = "needs glslang"]
fn a_palette_that_no_registers_hold_compiles_without_scratch() {
    let (module, rows) = Table::of_floats("vec3", 3, 256).shown();
    assert_on(&gx2(), &module, &Options::default(), &rows);
}

#[test]
#[ignore = "needs glslang"]
fn a_table_that_leaves_no_registers_for_the_rest_takes_a_group_for_four_entries() {
    let mut target = gx2();
    target.max_gprs = Some(33);
    let body = "layout(location = 0) in vec4 v[3]; layout(binding = 1) uniform sampler2D s;
        void main() { o = v[0] * t[i] + v[1] * v[2] * texture(s, v[0].xy) * texture(s, v[1].xy * v[2].zw); }";
    let crowded = fragment("int i;", &format!("const {}\n{body}", Table::of_floats("float", 1, 120).declared("t")));
    let (counts, gprs) = figures(&crowded, &target);
    assert!(gprs < 30 && counts.groups <= 120 / 4 + 16, "{counts:?}, {gprs} registers");
}

/// glslang declares a copy for each look-up, and these have more scalars than variables may.
#[test]
#[ignore = "needs glslang"]
fn many_look_ups_do_not_each_cost_the_length_of_the_table() {
    let table = Table::of_integers(4000, 0, 256);
    let steps = "k = t[k + i];".repeat(300);
    let source = format!("const {}\nvoid main() {{ int k = 0; {steps} o = vec4(k); }}", table.declared("t"));
    let wanted = (0..300).fold(0.0, |k: f32, _| table.entries[k as usize + 3000][0]);
    let (module, rows) = (fragment("int i;", &source), [(vec![3000], [wanted; 4])]);
    assert_on(&Target::new(Chip::Cypress), &module, &Options::default(), &rows);
}

/// As in a noise function, each look-up waits for the one before.
#[test]
#[ignore = "needs glslang"]
fn look_ups_share_one_copy_however_the_table_is_declared() {
    let table = Table::of_integers(512, 0, 256);
    let assignments = table.entries.iter().enumerate().map(|(at, entry)| format!("t[{at}] = {};", entry[0]));
    let (declared, assignments) = (table.declared("t"), String::from_iter(assignments));
    for function in [
        format!("const {declared}\nint look(int k) {{ return t[k]; }}"),
        format!("{declared}\nint look(int k) {{ return t[k]; }}"),
        format!("int look(int k) {{ {declared} return t[k]; }}"),
        format!(
            "const {declared}\nint at(int all[512], int k) {{ return all[k]; }}\nint look(int k) {{ return at(t, k); }}"
        ),
        format!("int look(int k) {{ int t[512]; {assignments} return t[k]; }}"),
    ] {
        let chained = |count| {
            let steps = "k = look(k + i);".repeat(count);
            fragment("int i;", &format!("{function}\nvoid main() {{ int k = 0; {steps} o = vec4(k); }}"))
        };
        let (one, nine) = (chained(1), chained(9));
        let wanted = (0..9).fold(0.0, |k: f32, _| table.entries[k as usize + 200][0]);
        assert_gives(&nine, &[(vec![200], [wanted; 4])]);
        for target in [gx2(), Target::new(Chip::Cypress)] {
            let ((few, _), (many, gprs)) = (figures(&one, &target), figures(&nine, &target));
            assert!(many.groups - few.groups <= 8 * GROUPS_A_LOOK_UP && gprs <= 36, "{few:?} {many:?} {gprs}");
        }
        let written = Kiln::new().rewrite(&nine, &Options::default()).unwrap();
        let stores = instructions(&written).filter(|(op, _)| *op == Op::Store).count();
        assert!(
            stores == 1 && written.len() <= nine.len(),
            "{stores} stores, {} of {} bytes",
            written.len(),
            nine.len()
        );
    }
}

#[test]
#[ignore = "needs glslang"]
fn a_table_is_filled_once_for_a_loop() {
    let table = Table::of_floats("vec2", 2, 64);
    let body = "void main() { o = vec4(0); for (int k = 0; k < n; k++) o.xy += t[k]; }";
    let module = fragment("int n;", &format!("const {}\n{body}", table.declared("t")));
    let sum = |lane: usize| table.entries.iter().map(|entry| entry[lane]).sum();
    let rows = [(vec![64], [sum(0), sum(1), 0.0, 0.0])];
    assert_gives(&module, &rows);
    assert_eq!(interpreted(&mut Kiln::new(), &module, &Options::default(), &case_of(&rows))[0].executed.stores, 128);
}

#[test]
#[ignore = "needs glslang"]
fn an_array_that_changes_is_no_table() {
    let (rising, falling) = ("float[](1, 2, 3, 4, 5, 6)", "float[](6, 5, 4, 3, 2, 1)");
    let body = format!(
        "void main() {{
            float changed[6] = {rising}, chosen[6] = {rising}, again[6], kept[6] = {rising}, late[6] = {rising};
            changed[i] += 10.0;
            if (i == 1) chosen = {falling};
            o.z = late[i]; late[1] = 0.0; o.z += late[i];
            o.w = kept[i];
            for (int k = 0; k < i + 1; k++) {{ again = {rising}; again[k] += again[i]; o.w += again[k]; }}
            o.xy = vec2(changed[1], chosen[i]);
        }}"
    );
    assert_gives(&fragment("int i;", &body), &[(vec![1], [12.0, 5.0, 2.0, 9.0]), (vec![0], [2.0, 1.0, 2.0, 3.0])]);
}

/// The copy for the inner call is made of values that the outer one loaded, and is filled after both have returned.
#[test]
#[ignore = "needs glslang"]
fn a_table_that_is_passed_from_call_to_call_keeps_its_entries() {
    let source = "float first[7] = float[](1, 2, 3, 4, 5, 6, 7), second[7] = float[](8, 9, 10, 11, 12, 13, 14);
        float inner(float table[7]) { return table[i]; }
        float outer(float table[7]) { return inner(table); }
        void main() { o = vec4(outer(first), outer(second), outer(first), 0); }";
    assert_gives(&fragment("int i;", source), &[(vec![0], [1.0, 8.0, 1.0, 0.0]), (vec![6], [7.0, 14.0, 7.0, 0.0])]);
}
