//! The varyings between two stages of a random pipeline.

use kiln_emulate::Random;

const LAST_LOCATION: u32 = 31;
const LAST_PATCH_LOCATION: u32 = 29;
const BUFFERS: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ty {
    Int,
    Float,
}

impl Ty {
    pub fn name(self) -> &'static str {
        if self == Ty::Int { "i32" } else { "f32" }
    }
}

#[derive(Clone, Debug)]
pub struct Varying {
    /// A built-in's name, or else the location and the component.
    pub built_in: Option<&'static str>,
    pub place: [u32; 2],
    pub ty: Ty,
    /// An integer may be kept in 16 or 64.
    pub bits: u32,
    pub lanes: u32,
    /// 1 unless it is an array.
    pub length: u32,
    pub is_of_patch: bool,
    pub stream: u32,
    /// The buffer, its stride and the offset, in bytes.
    pub capture: Option<[u32; 3]>,
}

impl Varying {
    pub fn built_in(name: &'static str, ty: Ty, lanes: u32, length: u32) -> Self {
        let is_of_patch = name.starts_with("TessLevel");
        Self { built_in: Some(name), place: [0; 2], ty, bits: 32, lanes, length, is_of_patch, stream: 0, capture: None }
    }

    pub fn at(place: [u32; 2], ty: Ty, lanes: u32, length: u32) -> Self {
        Self { built_in: None, place, ..Self::built_in("", ty, lanes, length) }
    }

    /// The type of `lanes` of its components.
    pub fn type_of(&self, lanes: u32) -> String {
        let scalar = format!("{}{}", &self.ty.name()[..1], self.bits);
        if lanes == 1 { scalar } else { format!("{scalar}x{lanes}") }
    }

    /// The bytes that one component takes.
    pub fn size(&self) -> u32 {
        self.bits.max(32) / 8
    }

    /// The bytes from one element to the next.
    pub fn stride(&self) -> u32 {
        if self.built_in.is_some() { 4 * self.lanes } else { (self.size() * self.lanes).next_multiple_of(16) }
    }

    pub fn name(&self, space: &str) -> String {
        let [location, component] = self.place;
        self.built_in.map_or(format!("@{space}_{location}_{component}"), |name| format!("@{space}_{name}"))
    }

    /// Its line of text IR. With `vertices`, each has one unless it is the patch's.
    pub fn declaration(&self, space: &str, vertices: Option<u32>) -> String {
        let [location, component] = self.place;
        let place = self
            .built_in
            .map_or(format!("location={location} component={component}"), |name| format!("built_in={name}"));
        let more = match (self.is_of_patch, vertices, self.capture) {
            (true, ..) => "patch".into(),
            (_, Some(count), _) => format!("elements elements={count}"),
            (.., Some([buffer, stride, offset])) if space == "output" => {
                format!("captured set={buffer} binding={stride} elements={offset}")
            }
            _ if self.ty == Ty::Int => "flat".into(),
            _ => String::new(),
        };
        let (ty, bytes) = (self.type_of(self.lanes), (self.length - 1) * self.stride() + self.size() * self.lanes);
        format!("{} = variable {space} {ty} {place} {more} stream={} bytes={bytes}\n", self.name(space), self.stream)
    }
}

/// Up to `most` locations from `next` on, with gaps. Some are arrays, and some are shared.
fn located(random: &mut Random, next: &mut u32, most: u32, last: u32) -> Vec<Varying> {
    let mut all = Vec::new();
    for _ in 0..=random.below(most) {
        let (ty, length) = (random.pick(&[Ty::Int, Ty::Float]), random.pick(&[1, 1, 1, 2, 3]));
        let (location, mut component) = (*next + random.pick(&[0, 0, 0, 1, 6]), random.pick(&[0, 0, 0, 1, 2, 3]));
        let other = match random.below(12) {
            0 => Some(Varying { bits: 64, ..Varying::at([location, 0], Ty::Int, 1 + random.below(4), length) }),
            1 => Some(Varying { bits: 64, ..Varying::at([location, 2], Ty::Int, 1, length) }),
            2 => Some(Varying { bits: 16, ..Varying::at([location, component], Ty::Int, 1, length) }),
            _ => None,
        };
        let end = location + length * other.as_ref().map_or(1, |other| other.stride() / 16);
        if end > last + 1 {
            break;
        }
        *next = end;
        if let Some(other) = other {
            all.push(other);
            continue;
        }
        loop {
            let lanes = if random.chance(40) { 4 - component } else { 1 + random.below(4 - component) };
            all.push(Varying::at([location, component], ty, lanes, length));
            component += lanes + random.below(2);
            if component >= 4 || random.chance(50) {
                break;
            }
        }
    }
    all
}

pub fn attributes(random: &mut Random) -> Vec<Varying> {
    (0..3).map(|location| Varying::at([location, 0], random.pick(&[Ty::Int, Ty::Float]), 4, 1)).collect()
}

/// What any stage may pass on, and for a control shader what it has for the whole patch.
pub fn varyings(random: &mut Random, is_control: bool) -> Vec<Varying> {
    let (mut next, mut all) = (0, Vec::new());
    if is_control {
        let own = located(random, &mut next, 3, LAST_PATCH_LOCATION);
        all.extend(own.into_iter().map(|varying| Varying { is_of_patch: true, ..varying }));
        all.extend(levels());
    }
    all.extend(located(random, &mut next, 5, LAST_LOCATION));
    let clips = 1 + random.below(6);
    let built_ins =
        [("Position", 90, 4, 1), ("PointSize", 30, 1, 1), ("ClipDistance", 30, 1, clips), ("CullDistance", 15, 1, 2)];
    for (name, percent, lanes, length) in built_ins {
        all.extend(random.chance(percent).then(|| Varying::built_in(name, Ty::Float, lanes, length)));
    }
    all
}

pub fn levels() -> [Varying; 2] {
    [Varying::built_in("TessLevelOuter", Ty::Float, 1, 4), Varying::built_in("TessLevelInner", Ty::Float, 1, 2)]
}

/// Spreads the outputs of the last stage over `streams`, and captures some, with gaps. A buffer has one stream.
pub fn capture(random: &mut Random, outputs: &mut [Varying], streams: u32, buffers: u32) {
    let owners = [0, 1, 2, 3].map(|buffer| if buffer == 0 { 0 } else { random.below(streams) });
    let mut ends = [0u32; BUFFERS as usize];
    for location in
        outputs.chunk_by_mut(|one, other| one.built_in.or(other.built_in).is_none() && one.place[0] == other.place[0])
    {
        let buffer =
            if location[0].built_in.is_some() && random.chance(95) { 0 } else { random.below(buffers.max(1)) } as usize;
        for output in location {
            output.stream = owners[buffer];
            if buffers > 0 && output.bits != 16 && random.chance(60) {
                let offset = (ends[buffer] + random.pick(&[0, 0, 0, 4, 12])).next_multiple_of(output.size());
                (output.capture, ends[buffer]) =
                    (Some([buffer as u32, 0, offset]), offset + output.size() * output.lanes * output.length);
            }
        }
    }
    let strides = ends.map(|end| end + random.pick(&[0, 0, 8]));
    outputs
        .iter_mut()
        .flat_map(|output| &mut output.capture)
        .for_each(|[buffer, stride, _]| *stride = strides[*buffer as usize]);
}
