//! Between directions and the faces of a cube, which are numbered +x, -x, +y, -y, +z, -z.

/// The faces of a cube.
pub const FACES: u32 = 6;

/// For each face, the axis and sign of its s, of its t, and of the direction in which it lies.
const AXES: [[(usize, f32); 3]; FACES as usize] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

/// The face that a direction points at. In a tie z wins, and then y.
pub fn face_of(direction: [f32; 3]) -> u32 {
    let [x, y, z] = direction.map(f32::abs);
    let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    2 * axis as u32 + u32::from(direction[axis] < 0.0)
}

/// A vector's parts along a face's s, along its t, and towards it.
pub fn to_face(face: u32, vector: [f32; 3]) -> [f32; 3] {
    AXES[(face % FACES) as usize].map(|(axis, sign)| sign * vector[axis])
}

/// The inverse of [`to_face`].
pub fn from_face(face: u32, parts: [f32; 3]) -> [f32; 3] {
    let mut vector = [0.0; 3];
    for ((axis, sign), part) in AXES[(face % FACES) as usize].into_iter().zip(parts) {
        vector[axis] = sign * part;
    }
    vector
}

/// Where a direction meets the plane of a face, which spans 0 to 1.
pub fn project(face: u32, direction: [f32; 3]) -> [f32; 3] {
    let [s, t, major] = to_face(face, direction);
    [0.5 * s / major.abs() + 0.5, 0.5 * t / major.abs() + 0.5, 0.0]
}

/// The direction of a point on the plane of a face.
pub fn direction(face: u32, s: f32, t: f32) -> [f32; 3] {
    from_face(face, [2.0 * s - 1.0, 2.0 * t - 1.0, 1.0])
}

/// How fast [`project`] changes when the direction changes by `gradient`.
pub(super) fn project_gradient(face: u32, direction: [f32; 3], gradient: [f32; 3]) -> [f32; 3] {
    let ([s, t, major], [ds, dt, dmajor]) = (to_face(face, direction), to_face(face, gradient));
    let quotient = |part: f32, change: f32| 0.5 * (change - part / major * dmajor) / major;
    [quotient(s, ds), quotient(t, dt), 0.0]
}
