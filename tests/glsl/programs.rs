//! Writes random shaders of integers, whose every result is defined whatever order a compiler evaluates operands in.

use kiln_emulate::Random;

const HEAD: &str = "#version 450
layout(location = 0) flat in ivec4 given;
layout(location = 0) out ivec4 result;
struct Pair { ivec2 p; int list[3]; };
ivec4 g; Pair pairs[2]; int ticks = 0;
int f0(int, inout int); int f1(int, inout int); int f2(int, inout int);
int tick(int x) { ticks = ticks * 5 + x; return x + 1; }
";
const MAIN: &str = "void main() {
    g = given; pairs[0] = Pair(given.xy, int[](1, given.z, 3)); pairs[1] = Pair(given.wz, int[](4, 5, 6));
    int y = given.y, r = f2(given.x, y); r ^= f1(r, y); r += f0(y, y);
    result = g + ivec4(r, y, ticks, pairs[0].list[1] + pairs[1].list[2]) + ivec4(pairs[0].p, pairs[1].p);
}";
const LOCALS: &str =
    "ivec3 w = given.zyx; int a[12] = int[](1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12); Pair own = pairs[0];";

struct Writer {
    random: Random,
    /// How many functions may be called, and how many loops have been written.
    functions: u32,
    loops: u32,
    in_loop: bool,
    can_break: bool,
}

pub fn shader(seed: u64) -> String {
    let mut writer = Writer { random: Random::new(&[seed]), functions: 0, loops: 0, in_loop: false, can_break: false };
    let mut functions = vec![MAIN.to_string()];
    for number in 0..3 {
        let (body, last) = (writer.block(2 + number / 2), writer.value(2));
        let function = format!(
            "int f{number}(int x, inout int y) {{ {LOCALS}\n{body}\nreturn {last} + w.x + a[y & 7] + own.p.y; }}"
        );
        functions.insert(writer.random.below(number + 2) as usize, function);
        writer.functions += 1;
    }
    HEAD.to_string() + &functions.join("\n")
}

impl Writer {
    fn place(&mut self, depth: u32) -> String {
        let index = |writer: &mut Self| writer.value(depth - 1);
        match self.random.below(if depth == 0 { 2 } else { 9 }) {
            0 => self.random.pick(&["x", "y"]).into(),
            1 => self.random.pick(&["g.x", "g.wz.x", "w.y", "w[2]", "a[3]", "own.p.y", "pairs[1].list[2]"]).into(),
            2 => format!("g[{} & 3]", index(self)),
            3 => format!("a[{} & 7]", index(self)),
            4 => format!("pairs[{} & 1].list[{} & 1]", index(self), index(self)),
            5 => format!("own.p[{} & 1]", index(self)),
            6 => format!("pairs[{} & 1].p.y", index(self)),
            _ => self.place(0),
        }
    }

    /// It has no effect.
    fn value(&mut self, depth: u32) -> String {
        if depth == 0 {
            return if self.random.chance(30) { self.random.below(9).to_string() } else { self.place(0) };
        }
        let (a, b) = (self.value(depth - 1), self.value(depth - 1));
        match self.random.below(9) {
            0..3 => format!("({a} {} {b})", self.random.pick(&["+", "-", "*", "&", "|", "^"])),
            3 => format!("({a} {} ({b} & 7) + 1)", self.random.pick(&["<<", ">>"])),
            4 => format!("({} ? {a} : {b})", self.condition(depth - 1, false)),
            5 => format!("{}({a}, {b})", self.random.pick(&["min", "max"])),
            6 => format!("(ivec3({a}, w.xz) * g.wyx - {b})[{} & 1]", self.value(0)),
            _ => self.place(depth),
        }
    }

    /// One that `ticks` may count its calls, in an order that the language fixes.
    fn condition(&mut self, depth: u32, ticks: bool) -> String {
        match self.random.below(if depth == 0 { 2 } else { 6 }) {
            0 if ticks => format!("(tick({}) & 1) == 0", self.value(0)),
            0..3 => {
                format!("({} & 7) {} ({} & 7)", self.value(depth), self.random.pick(&["<", ">=", "!="]), self.value(0))
            }
            3 => format!("own {} pairs[{} & 1]", self.random.pick(&["==", "!="]), self.value(0)),
            _ => {
                let operator = self.random.pick(&["&&", "||", "&& !"]);
                format!("({}) {operator}({})", self.condition(depth - 1, ticks), self.condition(depth - 1, ticks))
            }
        }
    }

    fn block(&mut self, depth: u32) -> String {
        (0..=self.random.below(3)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn inside(&mut self, depth: u32, is_loop: bool) -> String {
        let outer = (self.in_loop, self.can_break);
        (self.in_loop, self.can_break) = (self.in_loop || is_loop, true);
        let block = self.block(depth - 1);
        (self.in_loop, self.can_break) = outer;
        block
    }

    fn jump(&mut self) -> String {
        match self.random.below(3) {
            0 if self.in_loop => "continue;".into(),
            0 | 1 if self.can_break => "break;".into(),
            _ => format!("return {};", self.value(1)),
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        match self.random.below(if depth == 0 { 7 } else { 13 }) {
            0 | 1 => format!("{} {} {};", self.place(1), self.random.pick(&["=", "+=", "^=", "*="]), self.value(2)),
            2 => format!("{}{};", self.place(1), self.random.pick(&["++", "--"])),
            3 => self
                .random
                .pick(&["g.zx += w.xy;", "w.zyx = g.xyw;", "own = pairs[x & 1];", "pairs[y & 1] = own;"])
                .into(),
            4 if self.functions != 0 => {
                let call = format!("f{}({}, {})", self.random.below(self.functions), self.value(1), self.place(1));
                format!("{{ int r = {} ? {call} : tick(y); x += r; }}", self.condition(1, true))
            }
            4 | 5 => format!("if ({}) {}", self.condition(1, true), self.jump()),
            6 => format!("{{ int x = x * 3 + ({} ? tick(1) : 2); y -= x; }}", self.condition(2, true)),
            7 | 8 => {
                let (condition, then) = (self.condition(2, true), self.block(depth - 1));
                let jump = if self.random.chance(20) { self.jump() } else { String::new() };
                format!("if ({condition}) {{ {then} {jump} }} else {{ {} }}", self.block(depth - 1))
            }
            9 | 10 => self.repetition(depth),
            _ => {
                let (selector, default) = (self.value(1), self.random.below(5));
                let case = |number| {
                    let label = if number == default { "default".into() } else { format!("case {number}") };
                    format!(
                        "{label}: {} {}\n",
                        self.inside(depth.min(2), false),
                        self.random.pick(&["break;", "break;", ""])
                    )
                };
                format!("switch ({selector} & 3) {{ {} }}", (0..3).map(case).collect::<String>())
            }
        }
    }

    fn repetition(&mut self, depth: u32) -> String {
        self.loops += 1;
        let (i, body) = (format!("i{}", self.loops), self.inside(depth, true));
        match self.random.below(3) {
            0 => format!("for (int {i} = 0; {i} < 3; {i}++, y += {i}) {{ {body} }}"),
            1 => format!("{{ int {i} = x & 3; while ({i}-- > 0 && ({})) {{ {body} }} }}", self.condition(1, true)),
            _ => format!("{{ int {i} = y & 3; do {{ {body} }} while (tick({i}--) > 1); }}"),
        }
    }
}
