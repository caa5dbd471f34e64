//! The numbers of the IR's binary format. `make header` writes the lists from the library's own tables, by way of
//! `tests/abi/numbers.rs`, and keeps the comments. Only the built-ins and the texture operands are written by hand.

/// The pipeline stages. The R600 back end takes the first six.
pub const KILN_STAGE_VERTEX: u32 = 0;
pub const KILN_STAGE_TESSELLATION_CONTROL: u32 = 1;
pub const KILN_STAGE_TESSELLATION_EVALUATION: u32 = 2;
pub const KILN_STAGE_GEOMETRY: u32 = 3;
pub const KILN_STAGE_FRAGMENT: u32 = 4;
pub const KILN_STAGE_COMPUTE: u32 = 5;
pub const KILN_STAGE_RAY_GENERATION: u32 = 6;
pub const KILN_STAGE_INTERSECTION: u32 = 7;
pub const KILN_STAGE_ANY_HIT: u32 = 8;
pub const KILN_STAGE_CLOSEST_HIT: u32 = 9;
pub const KILN_STAGE_MISS: u32 = 10;
pub const KILN_STAGE_CALLABLE: u32 = 11;
pub const KILN_STAGE_TASK: u32 = 12;
pub const KILN_STAGE_MESH: u32 = 13;

/// The execution modes that have no operand, under their SPIR-V names. The last two are the compiler's own notes.
pub const KILN_MODE_ORIGIN_LOWER_LEFT: u32 = 1 << 0;
pub const KILN_MODE_PIXEL_CENTER_INTEGER: u32 = 1 << 1;
pub const KILN_MODE_EARLY_FRAGMENT_TESTS: u32 = 1 << 2;
pub const KILN_MODE_DEPTH_REPLACING: u32 = 1 << 3;
pub const KILN_MODE_DEPTH_GREATER: u32 = 1 << 4;
pub const KILN_MODE_DEPTH_LESS: u32 = 1 << 5;
pub const KILN_MODE_DEPTH_UNCHANGED: u32 = 1 << 6;
pub const KILN_MODE_STENCIL_REF_REPLACING: u32 = 1 << 7;
pub const KILN_MODE_POST_DEPTH_COVERAGE: u32 = 1 << 8;
pub const KILN_MODE_SPACING_EQUAL: u32 = 1 << 9;
pub const KILN_MODE_SPACING_FRACTIONAL_EVEN: u32 = 1 << 10;
pub const KILN_MODE_SPACING_FRACTIONAL_ODD: u32 = 1 << 11;
pub const KILN_MODE_VERTEX_ORDER_CW: u32 = 1 << 12;
pub const KILN_MODE_VERTEX_ORDER_CCW: u32 = 1 << 13;
pub const KILN_MODE_POINT_MODE: u32 = 1 << 14;
pub const KILN_MODE_INPUT_POINTS: u32 = 1 << 15;
pub const KILN_MODE_INPUT_LINES: u32 = 1 << 16;
pub const KILN_MODE_INPUT_LINES_ADJACENCY: u32 = 1 << 17;
pub const KILN_MODE_TRIANGLES: u32 = 1 << 18;
pub const KILN_MODE_INPUT_TRIANGLES_ADJACENCY: u32 = 1 << 19;
pub const KILN_MODE_QUADS: u32 = 1 << 20;
pub const KILN_MODE_ISOLINES: u32 = 1 << 21;
pub const KILN_MODE_OUTPUT_POINTS: u32 = 1 << 22;
pub const KILN_MODE_OUTPUT_LINE_STRIP: u32 = 1 << 23;
pub const KILN_MODE_OUTPUT_TRIANGLE_STRIP: u32 = 1 << 24;
pub const KILN_MODE_XFB: u32 = 1 << 25;
pub const KILN_MODE_COLOUR_TO_ALL_TARGETS: u32 = 1 << 26;
pub const KILN_MODE_ORIGIN_UPPER_LEFT: u32 = 1 << 27;
pub const KILN_MODE_UNSETTLED_CONSTANTS: u32 = 1 << 30;
pub const KILN_MODE_NON_UNIFORM: u32 = 1 << 31;

/// The flags of KILN_OP_SUBGROUP. The immediate of a reduction is its SPIR-V group operation.
pub const KILN_SUBGROUP_ELECT: u32 = 0;
pub const KILN_SUBGROUP_ALL: u32 = 1;
pub const KILN_SUBGROUP_ANY: u32 = 2;
pub const KILN_SUBGROUP_ALL_EQUAL: u32 = 3;
pub const KILN_SUBGROUP_BROADCAST: u32 = 4;
pub const KILN_SUBGROUP_BROADCAST_FIRST: u32 = 5;
pub const KILN_SUBGROUP_BALLOT: u32 = 6;
pub const KILN_SUBGROUP_INVERSE_BALLOT: u32 = 7;
pub const KILN_SUBGROUP_BALLOT_BIT_EXTRACT: u32 = 8;
pub const KILN_SUBGROUP_BALLOT_BIT_COUNT: u32 = 9;
pub const KILN_SUBGROUP_BALLOT_FIND_LSB: u32 = 10;
pub const KILN_SUBGROUP_BALLOT_FIND_MSB: u32 = 11;
pub const KILN_SUBGROUP_SHUFFLE: u32 = 12;
pub const KILN_SUBGROUP_SHUFFLE_XOR: u32 = 13;
pub const KILN_SUBGROUP_SHUFFLE_UP: u32 = 14;
pub const KILN_SUBGROUP_SHUFFLE_DOWN: u32 = 15;
pub const KILN_SUBGROUP_ADD: u32 = 16;
pub const KILN_SUBGROUP_FADD: u32 = 17;
pub const KILN_SUBGROUP_MUL: u32 = 18;
pub const KILN_SUBGROUP_FMUL: u32 = 19;
pub const KILN_SUBGROUP_SMIN: u32 = 20;
pub const KILN_SUBGROUP_UMIN: u32 = 21;
pub const KILN_SUBGROUP_FMIN: u32 = 22;
pub const KILN_SUBGROUP_SMAX: u32 = 23;
pub const KILN_SUBGROUP_UMAX: u32 = 24;
pub const KILN_SUBGROUP_FMAX: u32 = 25;
pub const KILN_SUBGROUP_AND: u32 = 26;
pub const KILN_SUBGROUP_OR: u32 = 27;
pub const KILN_SUBGROUP_XOR: u32 = 28;
pub const KILN_SUBGROUP_LOGICAL_AND: u32 = 29;
pub const KILN_SUBGROUP_LOGICAL_OR: u32 = 30;
pub const KILN_SUBGROUP_LOGICAL_XOR: u32 = 31;
pub const KILN_SUBGROUP_QUAD_BROADCAST: u32 = 32;
pub const KILN_SUBGROUP_QUAD_SWAP: u32 = 33;
pub const KILN_SUBGROUP_QUAD_ALL: u32 = 34;
pub const KILN_SUBGROUP_QUAD_ANY: u32 = 35;
pub const KILN_SUBGROUP_ROTATE: u32 = 36;
pub const KILN_SUBGROUP_PARTITION: u32 = 37;

/// The scopes of Vulkan's memory model, in the top three bits of an access's or a barrier's immediate, and of a storage
/// image instruction's flags. They are zero in IR from any other source.
pub const KILN_SCOPE_UNSTATED: u32 = 0;
pub const KILN_SCOPE_DEVICE: u32 = 1;
pub const KILN_SCOPE_WORKGROUP: u32 = 2;
pub const KILN_SCOPE_SUBGROUP: u32 = 3;
pub const KILN_SCOPE_INVOCATION: u32 = 4;
pub const KILN_SCOPE_QUEUE_FAMILY: u32 = 5;
pub const KILN_SCOPE_SHADER_CALL: u32 = 6;
pub const KILN_SCOPE_NON_PRIVATE: u32 = 7;

/// The scalar types. KILN_VECTOR makes a vector of one. Integers have no sign: opcodes do.
pub const KILN_TYPE_VOID: u32 = 0;
pub const KILN_TYPE_BOOL: u32 = 1;
pub const KILN_TYPE_I8: u32 = 2;
pub const KILN_TYPE_I16: u32 = 3;
pub const KILN_TYPE_I32: u32 = 4;
pub const KILN_TYPE_I64: u32 = 5;
pub const KILN_TYPE_F16: u32 = 6;
pub const KILN_TYPE_F32: u32 = 7;
pub const KILN_TYPE_F64: u32 = 8;

/// Where a variable lives, or which memory an access reaches.
pub const KILN_SPACE_PRIVATE: u32 = 0;
pub const KILN_SPACE_INPUT: u32 = 1;
pub const KILN_SPACE_OUTPUT: u32 = 2;
pub const KILN_SPACE_UNIFORM: u32 = 3;
pub const KILN_SPACE_PUSH_CONSTANT: u32 = 4;
pub const KILN_SPACE_GLOBAL: u32 = 5;
pub const KILN_SPACE_SHARED: u32 = 6;
pub const KILN_SPACE_OPAQUE: u32 = 7;
pub const KILN_SPACE_SHADER_RECORD: u32 = 8;
pub const KILN_SPACE_PAYLOAD: u32 = 9;
pub const KILN_SPACE_INCOMING_PAYLOAD: u32 = 10;
pub const KILN_SPACE_CALLABLE_DATA: u32 = 11;
pub const KILN_SPACE_INCOMING_CALLABLE_DATA: u32 = 12;
pub const KILN_SPACE_HIT_ATTRIBUTE: u32 = 13;
pub const KILN_SPACE_RAY_QUERY: u32 = 14;
pub const KILN_SPACE_HOT_ZONE: u32 = 15;
pub const KILN_SPACE_ASYNC_STACK: u32 = 16;
pub const KILN_SPACE_SYNC_STACK: u32 = 17;
pub const KILN_SPACE_SOFTWARE_STACK: u32 = 18;
pub const KILN_SPACE_TASK_PAYLOAD: u32 = 19;

/// What a variable in the opaque space is. Every other variable is DATA.
pub const KILN_RESOURCE_DATA: u32 = 0;
pub const KILN_RESOURCE_SAMPLER: u32 = 1;
pub const KILN_RESOURCE_TEXTURE: u32 = 2;
pub const KILN_RESOURCE_SAMPLED_TEXTURE: u32 = 3;
pub const KILN_RESOURCE_STORAGE_IMAGE: u32 = 4;
pub const KILN_RESOURCE_ACCELERATION_STRUCTURE: u32 = 5;

/// An image's dimensions.
pub const KILN_DIM_1D: u32 = 0;
pub const KILN_DIM_2D: u32 = 1;
pub const KILN_DIM_3D: u32 = 2;
pub const KILN_DIM_CUBE: u32 = 3;
pub const KILN_DIM_RECT: u32 = 4;
pub const KILN_DIM_BUFFER: u32 = 5;
pub const KILN_DIM_SUBPASS: u32 = 6;

/// A variable's decorations and image properties.
/// A COUNTER is in KILN_SPACE_GLOBAL: `binding` is its buffer, in KILN_COUNTER_SET, and `location` its offset there.
pub const KILN_VARIABLE_BUILT_IN: u32 = 1 << 0;
pub const KILN_VARIABLE_FLAT: u32 = 1 << 1;
pub const KILN_VARIABLE_NO_PERSPECTIVE: u32 = 1 << 2;
pub const KILN_VARIABLE_CENTROID: u32 = 1 << 3;
pub const KILN_VARIABLE_SAMPLE: u32 = 1 << 4;
pub const KILN_VARIABLE_PATCH: u32 = 1 << 5;
pub const KILN_VARIABLE_INVARIANT: u32 = 1 << 6;
pub const KILN_VARIABLE_RESTRICT: u32 = 1 << 7;
pub const KILN_VARIABLE_NON_WRITABLE: u32 = 1 << 8;
pub const KILN_VARIABLE_NON_READABLE: u32 = 1 << 9;
pub const KILN_VARIABLE_COHERENT: u32 = 1 << 10;
pub const KILN_VARIABLE_VOLATILE: u32 = 1 << 11;
pub const KILN_VARIABLE_SIGNED: u32 = 1 << 12;
pub const KILN_VARIABLE_ARRAYED: u32 = 1 << 13;
pub const KILN_VARIABLE_MULTISAMPLED: u32 = 1 << 14;
pub const KILN_VARIABLE_DEPTH: u32 = 1 << 15;
pub const KILN_VARIABLE_ELEMENTS: u32 = 1 << 16;
pub const KILN_VARIABLE_PADDED: u32 = 1 << 17;
pub const KILN_VARIABLE_CAPTURED: u32 = 1 << 18;
pub const KILN_VARIABLE_DEFAULT_BLOCK: u32 = 1 << 19;
pub const KILN_VARIABLE_UNSET: u32 = 1 << 20;
pub const KILN_VARIABLE_PER_PRIMITIVE: u32 = 1 << 21;
pub const KILN_VARIABLE_PER_VERTEX: u32 = 1 << 22;
pub const KILN_VARIABLE_COUNTER: u32 = 1 << 23;

/// The `location` of a variable with KILN_VARIABLE_BUILT_IN. These are SPIR-V's numbers, and its others may be used too.
/// In memory a bool is an i32, and the elements of a built-in array are packed.
pub const KILN_BUILT_IN_POSITION: u32 = 0;
pub const KILN_BUILT_IN_POINT_SIZE: u32 = 1;
pub const KILN_BUILT_IN_CLIP_DISTANCE: u32 = 3;
pub const KILN_BUILT_IN_CULL_DISTANCE: u32 = 4;
pub const KILN_BUILT_IN_VERTEX_ID: u32 = 5;
pub const KILN_BUILT_IN_INSTANCE_ID: u32 = 6;
pub const KILN_BUILT_IN_PRIMITIVE_ID: u32 = 7;
pub const KILN_BUILT_IN_INVOCATION_ID: u32 = 8;
pub const KILN_BUILT_IN_LAYER: u32 = 9;
pub const KILN_BUILT_IN_VIEWPORT_INDEX: u32 = 10;
pub const KILN_BUILT_IN_TESS_LEVEL_OUTER: u32 = 11;
pub const KILN_BUILT_IN_TESS_LEVEL_INNER: u32 = 12;
pub const KILN_BUILT_IN_TESS_COORD: u32 = 13;
pub const KILN_BUILT_IN_PATCH_VERTICES: u32 = 14;
pub const KILN_BUILT_IN_FRAG_COORD: u32 = 15;
pub const KILN_BUILT_IN_POINT_COORD: u32 = 16;
pub const KILN_BUILT_IN_FRONT_FACING: u32 = 17;
pub const KILN_BUILT_IN_SAMPLE_ID: u32 = 18;
pub const KILN_BUILT_IN_SAMPLE_POSITION: u32 = 19;
pub const KILN_BUILT_IN_SAMPLE_MASK: u32 = 20;
pub const KILN_BUILT_IN_FRAG_DEPTH: u32 = 22;
pub const KILN_BUILT_IN_HELPER_INVOCATION: u32 = 23;
pub const KILN_BUILT_IN_NUM_WORKGROUPS: u32 = 24;
pub const KILN_BUILT_IN_WORKGROUP_ID: u32 = 26;
pub const KILN_BUILT_IN_LOCAL_INVOCATION_ID: u32 = 27;
pub const KILN_BUILT_IN_GLOBAL_INVOCATION_ID: u32 = 28;
pub const KILN_BUILT_IN_LOCAL_INVOCATION_INDEX: u32 = 29;
pub const KILN_BUILT_IN_VERTEX_INDEX: u32 = 42;
pub const KILN_BUILT_IN_INSTANCE_INDEX: u32 = 43;
pub const KILN_BUILT_IN_BASE_VERTEX: u32 = 4424;
pub const KILN_BUILT_IN_BASE_INSTANCE: u32 = 4425;
pub const KILN_BUILT_IN_DRAW_INDEX: u32 = 4426;
pub const KILN_BUILT_IN_VIEW_INDEX: u32 = 4440;
pub const KILN_BUILT_IN_FRAG_STENCIL_REF: u32 = 5014;

/// What a part of a variable is. A scalar counts as a vector.
pub const KILN_LAYOUT_VECTOR: u32 = 0;
pub const KILN_LAYOUT_MATRIX: u32 = 1;
pub const KILN_LAYOUT_ARRAY: u32 = 2;
pub const KILN_LAYOUT_STRUCT: u32 = 3;

/// The flags of a float operation: the inexact rewrites that it permits.
pub const KILN_MATH_FINITE: u32 = 1 << 0;
pub const KILN_MATH_LOOSE_ZERO: u32 = 1 << 1;
pub const KILN_MATH_RECIPROCAL: u32 = 1 << 2;
pub const KILN_MATH_CONTRACT: u32 = 1 << 3;
pub const KILN_MATH_REASSOCIATE: u32 = 1 << 4;
pub const KILN_MATH_APPROXIMATE: u32 = 1 << 5;
/// All of them, as GLSL has for what is not `precise`. With 0, results are kept bit for bit, and there is no MULADD.
pub const KILN_FAST_MATH: u32 = 63;

/// The flags of an atomic operation are one of these.
pub const KILN_ATOMIC_LOAD: u32 = 0;
pub const KILN_ATOMIC_EXCHANGE: u32 = 1;
pub const KILN_ATOMIC_COMPARE_EXCHANGE: u32 = 2;
pub const KILN_ATOMIC_ADD: u32 = 3;
pub const KILN_ATOMIC_UMIN: u32 = 4;
pub const KILN_ATOMIC_UMAX: u32 = 5;
pub const KILN_ATOMIC_SMIN: u32 = 6;
pub const KILN_ATOMIC_SMAX: u32 = 7;
pub const KILN_ATOMIC_AND: u32 = 8;
pub const KILN_ATOMIC_OR: u32 = 9;
pub const KILN_ATOMIC_XOR: u32 = 10;

/// The flags of a loop's header.
pub const KILN_LOOP_UNROLL: u32 = 1 << 0;
pub const KILN_LOOP_DONT_UNROLL: u32 = 1 << 1;
pub const KILN_LOOP_VERSIONED: u32 = 1 << 2;

/// Volatility and cache policy, for KILN_ACCESS.
pub const KILN_MEMORY_VOLATILE: u32 = 1 << 0;
pub const KILN_MEMORY_COHERENT: u32 = 1 << 1;
pub const KILN_MEMORY_NONTEMPORAL: u32 = 1 << 2;
pub const KILN_MEMORY_L1_UNCACHED: u32 = 1 << 3;
pub const KILN_MEMORY_L3_UNCACHED: u32 = 1 << 4;

/// A barrier's immediate: what it waits for.
pub const KILN_BARRIER_CONTROL: u32 = 1 << 0;
pub const KILN_BARRIER_SHARED: u32 = 1 << 1;
pub const KILN_BARRIER_BUFFER: u32 = 1 << 2;
pub const KILN_BARRIER_IMAGE: u32 = 1 << 3;
pub const KILN_BARRIER_OUTPUT: u32 = 1 << 4;
pub const KILN_BARRIER_DEVICE: u32 = 1 << 5;
pub const KILN_BARRIER_SUBGROUP: u32 = 1 << 6;
pub const KILN_BARRIER_ACQUIRE: u32 = 1 << 7;
pub const KILN_BARRIER_RELEASE: u32 = 1 << 8;
pub const KILN_BARRIER_MAKE_AVAILABLE: u32 = 1 << 9;
pub const KILN_BARRIER_MAKE_VISIBLE: u32 = 1 << 10;
pub const KILN_BARRIER_OF_ATOMIC: u32 = 1 << 11;

/// The places of the operands of KILN_OP_SAMPLE to KILN_OP_IMAGE_SAMPLES. An absent one is 0, or is left off the end.
///
///   SAMPLE         image, sampler, coordinate; perhaps a bias as the level, reference, offset, min_lod
///   SAMPLE_LOD     image, sampler, coordinate, level; perhaps reference, offset, min_lod
///   SAMPLE_GRAD    image, sampler, coordinate, ddx, ddy; perhaps reference, offset, min_lod
///   FETCH          image, i32 coordinate; perhaps an i32 level or sample, offset
///   GATHER         image, sampler, coordinate; perhaps a constant i32 component as the level, reference, offset
///   QUERY_LOD      image, sampler, coordinate. It gives two f32
///   IMAGE_SIZE     image; perhaps an i32 level. It gives an i32 for each side, and one for the layers
///   IMAGE_LEVELS, IMAGE_SAMPLES    image. They give an i32
///
/// The first five give four f32 or i32, but a sample with a reference gives one f32, or the four that the resource's
/// swizzle makes of it, for OpenGL's DEPTH_TEXTURE_MODE. This place has the image's variable.
pub const KILN_TEXTURE_IMAGE: u32 = 0;
/// The sampler's variable. For a KILN_RESOURCE_SAMPLED_TEXTURE, the image's again.
pub const KILN_TEXTURE_SAMPLER: u32 = 1;
/// An f32 for each dimension, three for a cube, and then the layer of an array, as one scalar or vector.
pub const KILN_TEXTURE_COORDINATE: u32 = 2;
/// An f32 level or bias, or an i32, as the opcode says.
pub const KILN_TEXTURE_LEVEL: u32 = 3;
/// The f32 that depth is compared with.
pub const KILN_TEXTURE_REFERENCE: u32 = 4;
/// An i32 for each dimension, in texels.
pub const KILN_TEXTURE_OFFSET: u32 = 5;
/// The coordinate's gradients, without the layer.
pub const KILN_TEXTURE_DDX: u32 = 6;
pub const KILN_TEXTURE_DDY: u32 = 7;
/// The lowest level that may be read, an f32.
pub const KILN_TEXTURE_MIN_LOD: u32 = 8;
/// How many places there are.
pub const KILN_TEXTURE_OPERANDS: u32 = 9;

/// The opcodes, under their names in text IR. The Rust type `shaderkiln::ir::Op` documents their operands.
pub const KILN_OP_NOP: u32 = 0;
pub const KILN_OP_FORWARD: u32 = 1;
pub const KILN_OP_CONST: u32 = 2;
pub const KILN_OP_UNDEF: u32 = 3;
pub const KILN_OP_NAME: u32 = 4;
pub const KILN_OP_VARIABLE: u32 = 5;
pub const KILN_OP_ENTRY: u32 = 6;
pub const KILN_OP_BLOCK: u32 = 7;
pub const KILN_OP_ELSE: u32 = 8;
pub const KILN_OP_MERGE: u32 = 9;
pub const KILN_OP_LOOP: u32 = 10;
pub const KILN_OP_EXIT: u32 = 11;
pub const KILN_OP_PHI: u32 = 12;
pub const KILN_OP_JUMP: u32 = 13;
pub const KILN_OP_BRANCH: u32 = 14;
pub const KILN_OP_RETURN: u32 = 15;
pub const KILN_OP_FADD: u32 = 16;
pub const KILN_OP_FSUB: u32 = 17;
pub const KILN_OP_FMUL: u32 = 18;
pub const KILN_OP_FDIV: u32 = 19;
pub const KILN_OP_FMIN: u32 = 20;
pub const KILN_OP_FMAX: u32 = 21;
pub const KILN_OP_FNEG: u32 = 22;
pub const KILN_OP_FABS: u32 = 23;
pub const KILN_OP_SATURATE: u32 = 24;
pub const KILN_OP_FLOOR: u32 = 25;
pub const KILN_OP_CEIL: u32 = 26;
pub const KILN_OP_TRUNC: u32 = 27;
pub const KILN_OP_ROUND_EVEN: u32 = 28;
pub const KILN_OP_FRACT: u32 = 29;
pub const KILN_OP_RCP: u32 = 30;
pub const KILN_OP_SQRT: u32 = 31;
pub const KILN_OP_RSQRT: u32 = 32;
pub const KILN_OP_EXP2: u32 = 33;
pub const KILN_OP_LOG2: u32 = 34;
pub const KILN_OP_SIN: u32 = 35;
pub const KILN_OP_COS: u32 = 36;
pub const KILN_OP_DOT: u32 = 37;
pub const KILN_OP_FEQ: u32 = 38;
pub const KILN_OP_FNE: u32 = 39;
pub const KILN_OP_FLT: u32 = 40;
pub const KILN_OP_FLE: u32 = 41;
pub const KILN_OP_ADD: u32 = 42;
pub const KILN_OP_SUB: u32 = 43;
pub const KILN_OP_MUL: u32 = 44;
pub const KILN_OP_UMUL_HIGH: u32 = 45;
pub const KILN_OP_SMUL_HIGH: u32 = 46;
pub const KILN_OP_UDIV: u32 = 47;
pub const KILN_OP_SDIV: u32 = 48;
pub const KILN_OP_UREM: u32 = 49;
pub const KILN_OP_SREM: u32 = 50;
pub const KILN_OP_UMIN: u32 = 51;
pub const KILN_OP_UMAX: u32 = 52;
pub const KILN_OP_SMIN: u32 = 53;
pub const KILN_OP_SMAX: u32 = 54;
pub const KILN_OP_AND: u32 = 55;
pub const KILN_OP_OR: u32 = 56;
pub const KILN_OP_XOR: u32 = 57;
pub const KILN_OP_NOT: u32 = 58;
pub const KILN_OP_SHL: u32 = 59;
pub const KILN_OP_USHR: u32 = 60;
pub const KILN_OP_SSHR: u32 = 61;
pub const KILN_OP_BIT_COUNT: u32 = 62;
pub const KILN_OP_BIT_REVERSE: u32 = 63;
pub const KILN_OP_FIND_LSB: u32 = 64;
pub const KILN_OP_FIND_MSB: u32 = 65;
pub const KILN_OP_EQ: u32 = 66;
pub const KILN_OP_NE: u32 = 67;
pub const KILN_OP_ULT: u32 = 68;
pub const KILN_OP_ULE: u32 = 69;
pub const KILN_OP_SLT: u32 = 70;
pub const KILN_OP_SLE: u32 = 71;
pub const KILN_OP_F_TO_S: u32 = 72;
pub const KILN_OP_F_TO_U: u32 = 73;
pub const KILN_OP_S_TO_F: u32 = 74;
pub const KILN_OP_U_TO_F: u32 = 75;
pub const KILN_OP_FCONVERT: u32 = 76;
pub const KILN_OP_SCONVERT: u32 = 77;
pub const KILN_OP_UCONVERT: u32 = 78;
pub const KILN_OP_PACK_HALF: u32 = 79;
pub const KILN_OP_UNPACK_HALF: u32 = 80;
pub const KILN_OP_BITCAST: u32 = 81;
pub const KILN_OP_PACK64: u32 = 82;
pub const KILN_OP_LOW32: u32 = 83;
pub const KILN_OP_HIGH32: u32 = 84;
pub const KILN_OP_SELECT: u32 = 85;
pub const KILN_OP_VECTOR: u32 = 86;
pub const KILN_OP_EXTRACT: u32 = 87;
pub const KILN_OP_ELEMENT: u32 = 88;
pub const KILN_OP_LOAD: u32 = 89;
pub const KILN_OP_STORE: u32 = 90;
pub const KILN_OP_ATOMIC: u32 = 91;
pub const KILN_OP_BUFFER_SIZE: u32 = 92;
pub const KILN_OP_BARRIER: u32 = 93;
pub const KILN_OP_SAMPLE: u32 = 94;
pub const KILN_OP_SAMPLE_LOD: u32 = 95;
pub const KILN_OP_SAMPLE_GRAD: u32 = 96;
pub const KILN_OP_FETCH: u32 = 97;
pub const KILN_OP_GATHER: u32 = 98;
pub const KILN_OP_QUERY_LOD: u32 = 99;
pub const KILN_OP_IMAGE_SIZE: u32 = 100;
pub const KILN_OP_IMAGE_LEVELS: u32 = 101;
pub const KILN_OP_IMAGE_SAMPLES: u32 = 102;
pub const KILN_OP_IMAGE_LOAD: u32 = 103;
pub const KILN_OP_IMAGE_STORE: u32 = 104;
pub const KILN_OP_IMAGE_ATOMIC: u32 = 105;
pub const KILN_OP_DDX: u32 = 106;
pub const KILN_OP_DDY: u32 = 107;
pub const KILN_OP_INTERPOLATE: u32 = 108;
pub const KILN_OP_DISCARD: u32 = 109;
pub const KILN_OP_DEMOTE: u32 = 110;
pub const KILN_OP_IS_HELPER: u32 = 111;
pub const KILN_OP_EMIT_VERTEX: u32 = 112;
pub const KILN_OP_END_PRIMITIVE: u32 = 113;
pub const KILN_OP_TRACE_RAY: u32 = 114;
pub const KILN_OP_EXECUTE_CALLABLE: u32 = 115;
pub const KILN_OP_REPORT_INTERSECTION: u32 = 116;
pub const KILN_OP_IGNORE_INTERSECTION: u32 = 117;
pub const KILN_OP_TERMINATE_RAY: u32 = 118;
pub const KILN_OP_QUERY_INITIALIZE: u32 = 119;
pub const KILN_OP_QUERY_PROCEED: u32 = 120;
pub const KILN_OP_QUERY_TERMINATE: u32 = 121;
pub const KILN_OP_QUERY_CONFIRM: u32 = 122;
pub const KILN_OP_QUERY_GENERATE: u32 = 123;
pub const KILN_OP_QUERY_GET: u32 = 124;
pub const KILN_OP_URB_WRITE: u32 = 125;
pub const KILN_OP_URB_READ: u32 = 126;
pub const KILN_OP_TRAVERSE: u32 = 127;
pub const KILN_OP_STRUCTURE_ADDRESS: u32 = 128;
pub const KILN_OP_LAYOUT: u32 = 129;
pub const KILN_OP_FMA: u32 = 130;
pub const KILN_OP_QUANTIZE_HALF: u32 = 131;
pub const KILN_OP_MODE: u32 = 132;
pub const KILN_OP_SPEC_CONST: u32 = 133;
pub const KILN_OP_SUBGROUP: u32 = 134;
pub const KILN_OP_RESIDENCY: u32 = 135;
pub const KILN_OP_IS_RESIDENT: u32 = 136;
pub const KILN_OP_BEGIN_INTERLOCK: u32 = 137;
pub const KILN_OP_END_INTERLOCK: u32 = 138;
pub const KILN_OP_SET_MESH_OUTPUTS: u32 = 139;
pub const KILN_OP_EMIT_MESH_TASKS: u32 = 140;
pub const KILN_OP_INDEX: u32 = 141;
pub const KILN_OP_INITIAL: u32 = 142;
pub const KILN_OP_FMUL_LEGACY: u32 = 143;
