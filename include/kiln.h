/* SPDX-License-Identifier: MIT OR Apache-2.0 */

/*
 * shaderkiln: a shader compiler that runs in the caller's memory. Start at kiln_compile.
 * cbindgen writes this file from ffi/src; do not edit it.
 *
 * Every call keeps to these rules, unless its comment says otherwise.
 *
 * Memory   All of it is yours. Nothing is allocated, so nothing is freed, and no pointer is kept after the call.
 *          A `void *` buffer needs no alignment, and one that is written needs no initial contents.
 *          A buffer of size 0 may be NULL: pass that for an output to learn its size from KILN_NO_ROOM.
 * Structs  One that begins with `struct_size` may grow in later versions. Zero it and set that member, also if the
 *          call only fills it: `kiln_options options = KILN_INIT(kiln_options);`. Zero is each member's default.
 * Checks   A pointer that is NULL or misaligned, an output that overlaps another argument, or an option that this
 *          version does not know gives KILN_INVALID_ARGUMENT, before any work is done.
 *          A member that is set but has no effect, such as one that lacks its flag, is counted in `warning_count`.
 * Reports  `report` is always the last argument, and may be NULL.
 * Threads  There is no global state. Calls may run at the same time if none writes what another uses.
 */

#ifndef KILN_H
#define KILN_H

#include <stddef.h>
#include <stdint.h>

// The initial value of a struct that begins with `struct_size`.
#ifdef __cplusplus
#define KILN_INIT(type) ([] { type kiln_zeroed = type(); kiln_zeroed.struct_size = sizeof(type); return kiln_zeroed; }())
#else
#define KILN_INIT(type) { .struct_size = sizeof(type) }
#endif

// The type of 1 to 16 `lanes` of a KILN_TYPE_*.
#define KILN_VECTOR(scalar, lanes) ((scalar) + 16 * ((lanes) - 1))

// The immediate of a load, store or atomic operation: a KILN_SPACE_*, the base-2 logarithm of the alignment of the
// whole address (up to 7), and any of KILN_MEMORY_*.
#define KILN_ACCESS(space, alignment_log2, flags) ((space) | (alignment_log2) << 5 | (flags) << 8)

// The version of this header, as `kiln_version` counts.
#define KILN_VERSION 1000

// The most shaders in a pipeline.
#define KILN_MAX_STAGES 5

// The most registers that depend on several stages, in any version.
#define KILN_MAX_PIPELINE_REGISTERS 12

// The domain's origin is at the lower left, as in OpenGL, and not at the upper left, as in Vulkan.
#define KILN_LOWER_LEFT_ORIGIN (1 << 0)

// The input as a whole.
#define KILN_PLACE_WHOLE 0

// An offset, in 32-bit words, into SPIR-V or machine code.
#define KILN_PLACE_WORD 1

// A `kiln_value` of the IR.
#define KILN_PLACE_VALUE 2

// An ALU group, counted from 0.
#define KILN_PLACE_GROUP 3

// An offset, in bytes, into a stored program or a saved cache.
#define KILN_PLACE_BYTE 4

// The location of a varying between two stages.
#define KILN_PLACE_LOCATION 5

// A line of GLSL, counted from 1. The report's text has the file and the column too.
#define KILN_PLACE_LINE 6

// The most bytes in a message about GLSL, with its NUL.
#define KILN_MAX_MESSAGE 1024

// The `memory` of a call that takes one buffer for all its work.
#define KILN_BUFFER_MEMORY 1

// The buffer that holds the IR.
#define KILN_BUFFER_IR 2

// The `scratch`.
#define KILN_BUFFER_SCRATCH 3

// The buffer for the result.
#define KILN_BUFFER_OUTPUT 4

// `loose_uniform_binding` counts. Without this, the block of loose uniforms takes the lowest free binding.
#define KILN_GLSL_LOOSE_BINDING (1 << 0)

// Each loose uniform starts a vec4, blocks and samplers without a binding are numbered apart, and those of them that are
// not used take no room. A compile under GX2's ABI does that without being asked.
#define KILN_GLSL_FOR_GX2 (1 << 1)

// Varyings without a location are numbered in the order of their names, not of their declarations. Stages that declare
// the same ones then meet, though they are compiled apart.
#define KILN_GLSL_SORT_VARYINGS (1 << 2)

// The extensions that need OpenGL 4's hardware have no macros, so that text which asks takes its fall-back. A compile for a
// chip before Evergreen does that without being asked.
#define KILN_GLSL_HIDE_GL4_EXTENSIONS (1 << 3)

// Withholds every inexact rewrite of float arithmetic.
#define KILN_STRICT_MATH (1 << 0)

// Leaves the names of variables and their members out.
#define KILN_STRIP_NAMES (1 << 1)

// Specialisation constants that are given no value take their defaults. Without this, under KILN_PROFILE_GENERIC they
// stay in the IR as KILN_OP_SPEC_CONST, and in SPIR-V that is written out.
#define KILN_SPECIALIZATION_DEFAULTS (1 << 2)

// Accesses past the end of a buffer are defined, dword by dword: loads give zero, and stores are dropped.
#define KILN_CHECKED_BOUNDS (1 << 3)

// Under KILN_PROFILE_INTEL, a message moves at most 4 dwords.
#define KILN_SHORT_MESSAGES (1 << 4)

// Under KILN_PROFILE_INTEL, the first-level cache keeps stores of less than 16 bytes.
#define KILN_CACHES_PARTIAL_WRITES (1 << 5)

// Under KILN_PROFILE_INTEL, these accesses to the ray-tracing regions pass by the first-level cache.
#define KILN_UNCACHED_HOT_ZONE_LOADS (1 << 6)

#define KILN_UNCACHED_HOT_ZONE_STORES (1 << 7)

#define KILN_UNCACHED_ASYNC_STACK_LOADS (1 << 8)

#define KILN_UNCACHED_ASYNC_STACK_STORES (1 << 9)

#define KILN_UNCACHED_SYNC_STACK_LOADS (1 << 10)

#define KILN_UNCACHED_SYNC_STACK_STORES (1 << 11)

#define KILN_UNCACHED_SOFTWARE_STACK_LOADS (1 << 12)

#define KILN_UNCACHED_SOFTWARE_STACK_STORES (1 << 13)

// Verifies the IR once it is read and once it is optimised, and checks the machine code. What they find gives
// KILN_INTERNAL_ERROR. It takes time and memory. A build without the `validate` feature gives KILN_UNSUPPORTED.
#define KILN_VALIDATE (1 << 14)

// For any GPU, usually by way of SPIR-V.
#define KILN_PROFILE_GENERIC 0

// Outputs become URB writes, and ray-tracing storage becomes the four regions.
#define KILN_PROFILE_INTEL 1

// For the R600 back end. `kiln_compile` always takes this one.
#define KILN_PROFILE_R600 2

// Constant folding and identities.
#define KILN_PASS_FOLD (1 << 0)

// Value numbering.
#define KILN_PASS_NUMBER_VALUES (1 << 1)

// Dead code removal.
#define KILN_PASS_DEAD_CODE (1 << 2)

// Control-flow clean-up.
#define KILN_PASS_CLEAN_FLOW (1 << 3)

// Loop-invariant code motion.
#define KILN_PASS_HOIST_INVARIANTS (1 << 4)

// Loop unrolling.
#define KILN_PASS_UNROLL (1 << 5)

// If-conversion.
#define KILN_PASS_IF_CONVERT (1 << 6)

// Private arrays whose indices have become constant turn into values.
#define KILN_PASS_PROMOTE_ARRAYS (1 << 7)

// Loops get one preheader and one latch. IR that needs it gets it even if it is off.
#define KILN_PASS_CANONICALIZE_LOOPS (1 << 8)

// Loops that clamp a geometric step at both ends are split in three.
#define KILN_PASS_VERSION_LOOPS (1 << 9)

// Loops that clamp a geometric step at one end are split in two.
#define KILN_PASS_HOIST_LOOP_CONSTANTS (1 << 10)

// 64-bit accesses become dwords.
#define KILN_PASS_SPLIT_64BIT (1 << 11)

// Neighbouring accesses are joined.
#define KILN_PASS_VECTORIZE (1 << 12)

// Ray-tracing stores become whole 16-byte chunks.
#define KILN_PASS_WIDEN_STORES (1 << 13)

// URB writes are joined.
#define KILN_PASS_MERGE_URB_WRITES (1 << 14)

// Sums and products are regrouped, where fast-math flags permit.
#define KILN_PASS_REASSOCIATE (1 << 15)

// Slots and semantic ids are numbered as in the r600 driver of Mesa 25.
#define KILN_ABI_MESA 0

// They are numbered as in the Wii U's GX2, where binding N of set 0 is slot N. It has no scratch memory and no bank
// for the driver's values.
#define KILN_ABI_GX2 1

// These say which members of a `kiln_slots` count.
#define KILN_SLOT_BANK (1 << 0)

#define KILN_SLOT_OFFSET (1 << 1)

#define KILN_SLOT_RESOURCE (1 << 2)

#define KILN_SLOT_SAMPLER (1 << 3)

#define KILN_SLOT_RAT (1 << 4)

#define KILN_SLOT_RETURN_RESOURCE (1 << 5)

// Uniform blocks share the 256 vec4 of the constant file, which Evergreen and Cayman lack.
#define KILN_UNIFORM_REGISTERS (1 << 0)

// A shader that needs scratch memory is refused, as it always is under GX2.
#define KILN_FORBID_SCRATCH (1 << 1)

// `colour_targets` counts. Without this, the shader's outputs decide.
#define KILN_COLOUR_TARGETS (1 << 2)

// There is one colour target, and its two blend sources are exported as targets 0 and 1.
#define KILN_DUAL_SOURCE (1 << 3)

// `two_sided_colours[0]` counts.
#define KILN_TWO_SIDED_COLOUR_0 (1 << 4)

// `two_sided_colours[1]` counts.
#define KILN_TWO_SIDED_COLOUR_1 (1 << 5)

// Every colour is exported with an alpha of one.
#define KILN_ALPHA_TO_ONE (1 << 6)

// A run-time offset never reaches outside the size that its uniform block declares, and each word of a storage
// buffer is checked against what is bound.
#define KILN_ROBUST_BUFFER_ACCESS (1 << 7)

// The pipeline runs the fragment shader for each sample, whether or not the shader asks for that.
#define KILN_SAMPLE_SHADING (1 << 8)

// The driver leaves SQ_VTX_BASE_VTX_LOC at zero, so a vertex's index needs no KILN_DRIVER_VERTEX_OFFSET.
#define KILN_NO_VERTEX_OFFSET (1 << 9)

// A geometry shader is given triangle strips with adjacency, whose odd triangles the chip hands over rotated.
#define KILN_STRIP_ADJACENCY (1 << 10)

// A lone vertex or evaluation shader passes the primitive's id on to the fragment shader. Linking finds that out.
#define KILN_PRIMITIVE_ID (1 << 11)

// A geometry or tessellation shader packs its inputs, and the stage before it must have it as `next`.
#define KILN_PACK_INPUTS (1 << 12)

// On Latte, a geometry shader keeps the cuts that end no strip early, which Cemu cannot translate.
#define KILN_KEEP_IDLE_CUTS (1 << 13)

// `ring_resource` counts.
#define KILN_RING_RESOURCE (1 << 14)

// A vertex shader expects location n in register n + 1, as `kiln_fixed_fetch_shader` leaves it. It has registers for all
// the inputs that it declares.
#define KILN_FIXED_ATTRIBUTES (1 << 15)

// `edge_flag` counts.
#define KILN_EDGE_FLAG (1 << 16)

// A program from a cache or a pipeline has an `ir` too. It has the names, layouts and initial values of the interface,
// and no instructions.
#define KILN_KEEP_DECLARATIONS (1 << 17)

// Any sampler may count texels, and KILN_DRIVER_UNNORMALISED_SAMPLERS says which do. That costs a query of the size in
// each look-up that Vulkan allows such a sampler.
#define KILN_ASK_FOR_UNNORMALISED_SAMPLERS (1 << 18)

// A buffer's RAT may start before the buffer, as its address is a multiple of 256 or 512 bytes. Each index into one gets
// KILN_DRIVER_RAT_OFFSET added.
#define KILN_RAT_OFFSETS (1 << 19)

// The next stage does not get this output. It is still captured, and a built-in keeps its effect on the rasteriser.
// A control shader's outputs cannot have it.
#define KILN_NO_NUMBER 255

// A vertex or evaluation shader feeds the rasteriser, from the VS stage.
#define KILN_NEXT_FRAGMENT 0

// It feeds a geometry shader, from the ES stage.
#define KILN_NEXT_GEOMETRY 1

// It feeds a control shader, from the LS stage.
#define KILN_NEXT_TESSELLATION 2

// The shader must declare its domain.
#define KILN_DOMAIN_DECLARED 0

#define KILN_DOMAIN_ISOLINES 1

#define KILN_DOMAIN_TRIANGLES 2

#define KILN_DOMAIN_QUADS 3

// Feeds the rasteriser: a vertex or evaluation shader.
#define KILN_HARDWARE_VS 0

#define KILN_HARDWARE_PS 1

#define KILN_HARDWARE_CS 2

// A vertex or evaluation shader before a geometry shader.
#define KILN_HARDWARE_ES 3

#define KILN_HARDWARE_GS 4

// A vertex shader before tessellation.
#define KILN_HARDWARE_LS 5

// A control shader.
#define KILN_HARDWARE_HS 6

// A bank, and a resource of stride 16 for run-time offsets.
#define KILN_BINDING_UNIFORM_BLOCK 0

// Bound like a uniform block. They have no set or binding.
#define KILN_BINDING_PUSH_CONSTANTS 1

// An image with no sampler of its own.
#define KILN_BINDING_TEXTURE 2

#define KILN_BINDING_SAMPLER 3

// An image with its sampler.
#define KILN_BINDING_SAMPLED_TEXTURE 4

// A resource of stride 4 to read it, and a RAT of dwords to write it.
#define KILN_BINDING_STORAGE_BUFFER 5

// A resource for its size, and a RAT.
#define KILN_BINDING_STORAGE_IMAGE 6

// Read like a texture.
#define KILN_BINDING_INPUT_ATTACHMENT 7

// Bound like a uniform block. It is listed, last, only if the code reads any.
#define KILN_BINDING_DRIVER_VALUES 8

// An atomic counter or an array of them, in KILN_COUNTER_SET: the `bytes` at `slots.offset` in the buffer of that
// binding. The driver copies them to the chip's counters from `counter` on, and back if they are written.
#define KILN_BINDING_ATOMIC_COUNTERS 9

// The set of atomic counters. OpenGL numbers their buffers apart from all else, which it has in set 0.
#define KILN_COUNTER_SET 1

// The code uses the binding.
#define KILN_USED (1 << 0)

// The code writes it.
#define KILN_WRITTEN (1 << 1)

// The draw's first vertex, or for an indexed draw what is added to each index.
// A driver value is one 32-bit integer unless it says otherwise.
#define KILN_DRIVER_BASE_VERTEX 0

// The draw's first instance.
#define KILN_DRIVER_BASE_INSTANCE 1

// The draw's place in a multiple draw.
#define KILN_DRIVER_DRAW_INDEX 2

// Three integers: the dispatch's workgroups in x, y and z.
#define KILN_DRIVER_GROUP_COUNT 3

// A vec4 for each of eight samples, whose x and y are its place in the pixel, from 0 to 1.
#define KILN_DRIVER_SAMPLE_POSITIONS 4

// How many cubes a cube array has.
#define KILN_DRIVER_CUBES 5

// Before Evergreen, the bytes of a storage buffer or the elements of a texel buffer.
#define KILN_DRIVER_BUFFER_SIZE 6

// Before Evergreen, five words for a texel buffer: for each channel all ones if the format has it, and then the
// bits of one (1 or 1.0) if the format has no alpha. Otherwise each is zero.
#define KILN_DRIVER_TEXEL_CHANNELS 7

// What SQ_VTX_BASE_VTX_LOC holds: the base vertex of an indirect draw, or of one under GX2. Vertex fetches add it,
// but the vertex's index lacks it. It is 0 for a draw whose base vertex goes in VGT_INDX_OFFSET.
#define KILN_DRIVER_VERTEX_OFFSET 8

// The view that is being drawn. The chip has no multiview, so the driver draws once for each.
#define KILN_DRIVER_VIEW_INDEX 9

// Four integers, in bytes of LDS: where the output vertices start, their stride, and the same for the input vertices.
// Linked stages do not read it. For the others, the `patch_layout` of `kiln_pipeline_registers` is one that works.
#define KILN_DRIVER_PATCH_LAYOUT 10

// How many vertices a patch has as this stage gets it: an input patch for a control shader, and an output patch for an
// evaluation shader.
#define KILN_DRIVER_PATCH_VERTICES 11

// Six floats: the four outer and two inner levels that the default control shader sets.
#define KILN_DRIVER_DEFAULT_LEVELS 12

// Where the patch's own part starts, in bytes of LDS. It is 0 beside the `patch_layout` of `kiln_pipeline_registers`.
// Linked stages do not read it.
#define KILN_DRIVER_PATCH_START 13

// What is added to each index into a buffer's RAT: dwords for a storage buffer, and texels for a texel buffer.
#define KILN_DRIVER_RAT_OFFSET 14

// One bit for each of the stage's samplers that has `unnormalizedCoordinates`.
#define KILN_DRIVER_UNNORMALISED_SAMPLERS 15

// These stand in place of a varying's location. Distances take two: the first four, and the rest.
#define KILN_LOCATION_CLIP_DISTANCES 32

// The layer in x. The next has the viewport.
#define KILN_LOCATION_LAYER_AND_VIEWPORT 34

#define KILN_LOCATION_PRIMITIVE_ID 36

#define KILN_LOCATION_CULL_DISTANCES 37

#define KILN_LOCATION_POSITION 39

#define KILN_LOCATION_POINT_SIZE 40

// A patch's outer levels. The next has the inner ones.
#define KILN_LOCATION_TESSELLATION_LEVELS 41

// It is added to a location that a patch has once, and not for each vertex.
#define KILN_LOCATION_PATCH 43

// The point coordinate, for a `kiln_varying_number`.
#define KILN_LOCATION_POINT_COORD 75

// The most attributes, parameters or pixel inputs.
#define KILN_MAX_VARYINGS 32

// The channels of an attribute in memory, from the lowest address or bit, and their widths.
#define KILN_CHANNELS_X8 0

#define KILN_CHANNELS_XY8 1

#define KILN_CHANNELS_XYZ8 2

#define KILN_CHANNELS_XYZW8 3

#define KILN_CHANNELS_X16 4

#define KILN_CHANNELS_XY16 5

#define KILN_CHANNELS_XYZ16 6

#define KILN_CHANNELS_XYZW16 7

#define KILN_CHANNELS_X32 8

#define KILN_CHANNELS_XY32 9

#define KILN_CHANNELS_XYZ32 10

#define KILN_CHANNELS_XYZW32 11

#define KILN_CHANNELS_XYZ10W2 12

#define KILN_CHANNELS_XY4 13

#define KILN_CHANNELS_XYZW4 14

// This and the next two have no sign.
#define KILN_CHANNELS_X5Y6Z5 15

#define KILN_CHANNELS_XYZ5W1 16

#define KILN_CHANNELS_X1YZW5 17

// Only floats.
#define KILN_CHANNELS_XY11Z10 18

// Added to an attribute's `buffer`: its resource has half its stride, so the index is doubled. Before Cayman, that is the
// way to a stride of 2,048. The chip does not double SQ_VTX_BASE_VTX_LOC or SQ_VTX_START_INST_LOC: move the buffer's start
// by the other half.
#define KILN_BUFFER_HALF_STRIDE 128

// What the bits of a channel mean, as in the names of Vulkan's formats. A float has 10, 11, 16 or 32 bits.
#define KILN_NUMBER_UNORM 0

#define KILN_NUMBER_SNORM 1

#define KILN_NUMBER_USCALED 2

#define KILN_NUMBER_SSCALED 3

#define KILN_NUMBER_UINT 4

#define KILN_NUMBER_SINT 5

#define KILN_NUMBER_FLOAT 6

// Where a component comes from; SAME is the channel in its own place. One that the format lacks is 0, or 1 if w.
#define KILN_SELECT_SAME 0

#define KILN_SELECT_X 1

#define KILN_SELECT_Y 2

#define KILN_SELECT_Z 3

#define KILN_SELECT_W 4

#define KILN_SELECT_ZERO 5

#define KILN_SELECT_ONE 6

// Which bytes are reversed as they are read, for buffers that a big-endian processor wrote.
#define KILN_SWAP_NONE 0

#define KILN_SWAP_IN16 1

#define KILN_SWAP_IN32 2

// A run that leaves the stack alone. The others are named after their control-flow instructions.
#define KILN_RUN_PLAIN 0

#define KILN_RUN_PUSH_BEFORE 1

#define KILN_RUN_POP_AFTER 2

#define KILN_RUN_POP2_AFTER 3

#define KILN_RUN_CONTINUE 4

#define KILN_RUN_BREAK 5

#define KILN_RUN_ELSE_AFTER 6

// The clauses run in whole-quad mode.
#define KILN_WHOLE_QUAD (1 << 0)

// A clause may go on after a kill, as Mesa's often do.
#define KILN_KILL_CONTINUES (1 << 1)

// The most words of markers that one clause needs.
#define KILN_MAX_MARKER_WORDS 6

// Also refuse for a warning: what some working code does, but is suspect. Our own code passes with this.
#define KILN_CHECK_CAUTIONS (1 << 0)

// Begins the code that runs if the condition holds.
#define KILN_FLOW_IF 0

// Ends that, and begins the code that runs otherwise.
#define KILN_FLOW_ELSE 1

#define KILN_FLOW_END_IF 2

// Begins a loop, which goes round until a break.
#define KILN_FLOW_LOOP 3

// Leaves the innermost loop if the condition holds.
#define KILN_FLOW_BREAK_IF 4

#define KILN_FLOW_END_LOOP 5

// Leaves the innermost loop. What follows this or the next two, to the end of the arm or loop, is checked and dropped.
#define KILN_FLOW_BREAK 6

// Goes on with the next trip of the innermost loop, from its start.
#define KILN_FLOW_CONTINUE 7

// Ends the invocation. What it has stored stays.
#define KILN_FLOW_RETURN 8

// The pipeline stages. The R600 back end takes the first six.
#define KILN_STAGE_VERTEX 0

#define KILN_STAGE_TESSELLATION_CONTROL 1

#define KILN_STAGE_TESSELLATION_EVALUATION 2

#define KILN_STAGE_GEOMETRY 3

#define KILN_STAGE_FRAGMENT 4

#define KILN_STAGE_COMPUTE 5

#define KILN_STAGE_RAY_GENERATION 6

#define KILN_STAGE_INTERSECTION 7

#define KILN_STAGE_ANY_HIT 8

#define KILN_STAGE_CLOSEST_HIT 9

#define KILN_STAGE_MISS 10

#define KILN_STAGE_CALLABLE 11

#define KILN_STAGE_TASK 12

#define KILN_STAGE_MESH 13

// The execution modes that have no operand, under their SPIR-V names. The last two are the compiler's own notes.
#define KILN_MODE_ORIGIN_LOWER_LEFT (1 << 0)

#define KILN_MODE_PIXEL_CENTER_INTEGER (1 << 1)

#define KILN_MODE_EARLY_FRAGMENT_TESTS (1 << 2)

#define KILN_MODE_DEPTH_REPLACING (1 << 3)

#define KILN_MODE_DEPTH_GREATER (1 << 4)

#define KILN_MODE_DEPTH_LESS (1 << 5)

#define KILN_MODE_DEPTH_UNCHANGED (1 << 6)

#define KILN_MODE_STENCIL_REF_REPLACING (1 << 7)

#define KILN_MODE_POST_DEPTH_COVERAGE (1 << 8)

#define KILN_MODE_SPACING_EQUAL (1 << 9)

#define KILN_MODE_SPACING_FRACTIONAL_EVEN (1 << 10)

#define KILN_MODE_SPACING_FRACTIONAL_ODD (1 << 11)

#define KILN_MODE_VERTEX_ORDER_CW (1 << 12)

#define KILN_MODE_VERTEX_ORDER_CCW (1 << 13)

#define KILN_MODE_POINT_MODE (1 << 14)

#define KILN_MODE_INPUT_POINTS (1 << 15)

#define KILN_MODE_INPUT_LINES (1 << 16)

#define KILN_MODE_INPUT_LINES_ADJACENCY (1 << 17)

#define KILN_MODE_TRIANGLES (1 << 18)

#define KILN_MODE_INPUT_TRIANGLES_ADJACENCY (1 << 19)

#define KILN_MODE_QUADS (1 << 20)

#define KILN_MODE_ISOLINES (1 << 21)

#define KILN_MODE_OUTPUT_POINTS (1 << 22)

#define KILN_MODE_OUTPUT_LINE_STRIP (1 << 23)

#define KILN_MODE_OUTPUT_TRIANGLE_STRIP (1 << 24)

#define KILN_MODE_XFB (1 << 25)

#define KILN_MODE_COLOUR_TO_ALL_TARGETS (1 << 26)

#define KILN_MODE_ORIGIN_UPPER_LEFT (1 << 27)

#define KILN_MODE_UNSETTLED_CONSTANTS (1 << 30)

#define KILN_MODE_NON_UNIFORM (1 << 31)

// The flags of KILN_OP_SUBGROUP. The immediate of a reduction is its SPIR-V group operation.
#define KILN_SUBGROUP_ELECT 0

#define KILN_SUBGROUP_ALL 1

#define KILN_SUBGROUP_ANY 2

#define KILN_SUBGROUP_ALL_EQUAL 3

#define KILN_SUBGROUP_BROADCAST 4

#define KILN_SUBGROUP_BROADCAST_FIRST 5

#define KILN_SUBGROUP_BALLOT 6

#define KILN_SUBGROUP_INVERSE_BALLOT 7

#define KILN_SUBGROUP_BALLOT_BIT_EXTRACT 8

#define KILN_SUBGROUP_BALLOT_BIT_COUNT 9

#define KILN_SUBGROUP_BALLOT_FIND_LSB 10

#define KILN_SUBGROUP_BALLOT_FIND_MSB 11

#define KILN_SUBGROUP_SHUFFLE 12

#define KILN_SUBGROUP_SHUFFLE_XOR 13

#define KILN_SUBGROUP_SHUFFLE_UP 14

#define KILN_SUBGROUP_SHUFFLE_DOWN 15

#define KILN_SUBGROUP_ADD 16

#define KILN_SUBGROUP_FADD 17

#define KILN_SUBGROUP_MUL 18

#define KILN_SUBGROUP_FMUL 19

#define KILN_SUBGROUP_SMIN 20

#define KILN_SUBGROUP_UMIN 21

#define KILN_SUBGROUP_FMIN 22

#define KILN_SUBGROUP_SMAX 23

#define KILN_SUBGROUP_UMAX 24

#define KILN_SUBGROUP_FMAX 25

#define KILN_SUBGROUP_AND 26

#define KILN_SUBGROUP_OR 27

#define KILN_SUBGROUP_XOR 28

#define KILN_SUBGROUP_LOGICAL_AND 29

#define KILN_SUBGROUP_LOGICAL_OR 30

#define KILN_SUBGROUP_LOGICAL_XOR 31

#define KILN_SUBGROUP_QUAD_BROADCAST 32

#define KILN_SUBGROUP_QUAD_SWAP 33

#define KILN_SUBGROUP_QUAD_ALL 34

#define KILN_SUBGROUP_QUAD_ANY 35

#define KILN_SUBGROUP_ROTATE 36

#define KILN_SUBGROUP_PARTITION 37

// The scopes of Vulkan's memory model, in the top three bits of an access's or a barrier's immediate, and of a storage
// image instruction's flags. They are zero in IR from any other source.
#define KILN_SCOPE_UNSTATED 0

#define KILN_SCOPE_DEVICE 1

#define KILN_SCOPE_WORKGROUP 2

#define KILN_SCOPE_SUBGROUP 3

#define KILN_SCOPE_INVOCATION 4

#define KILN_SCOPE_QUEUE_FAMILY 5

#define KILN_SCOPE_SHADER_CALL 6

#define KILN_SCOPE_NON_PRIVATE 7

// The scalar types. KILN_VECTOR makes a vector of one. Integers have no sign: opcodes do.
#define KILN_TYPE_VOID 0

#define KILN_TYPE_BOOL 1

#define KILN_TYPE_I8 2

#define KILN_TYPE_I16 3

#define KILN_TYPE_I32 4

#define KILN_TYPE_I64 5

#define KILN_TYPE_F16 6

#define KILN_TYPE_F32 7

#define KILN_TYPE_F64 8

// Where a variable lives, or which memory an access reaches.
#define KILN_SPACE_PRIVATE 0

#define KILN_SPACE_INPUT 1

#define KILN_SPACE_OUTPUT 2

#define KILN_SPACE_UNIFORM 3

#define KILN_SPACE_PUSH_CONSTANT 4

#define KILN_SPACE_GLOBAL 5

#define KILN_SPACE_SHARED 6

#define KILN_SPACE_OPAQUE 7

#define KILN_SPACE_SHADER_RECORD 8

#define KILN_SPACE_PAYLOAD 9

#define KILN_SPACE_INCOMING_PAYLOAD 10

#define KILN_SPACE_CALLABLE_DATA 11

#define KILN_SPACE_INCOMING_CALLABLE_DATA 12

#define KILN_SPACE_HIT_ATTRIBUTE 13

#define KILN_SPACE_RAY_QUERY 14

#define KILN_SPACE_HOT_ZONE 15

#define KILN_SPACE_ASYNC_STACK 16

#define KILN_SPACE_SYNC_STACK 17

#define KILN_SPACE_SOFTWARE_STACK 18

#define KILN_SPACE_TASK_PAYLOAD 19

// What a variable in the opaque space is. Every other variable is DATA.
#define KILN_RESOURCE_DATA 0

#define KILN_RESOURCE_SAMPLER 1

#define KILN_RESOURCE_TEXTURE 2

#define KILN_RESOURCE_SAMPLED_TEXTURE 3

#define KILN_RESOURCE_STORAGE_IMAGE 4

#define KILN_RESOURCE_ACCELERATION_STRUCTURE 5

// An image's dimensions.
#define KILN_DIM_1D 0

#define KILN_DIM_2D 1

#define KILN_DIM_3D 2

#define KILN_DIM_CUBE 3

#define KILN_DIM_RECT 4

#define KILN_DIM_BUFFER 5

#define KILN_DIM_SUBPASS 6

// A variable's decorations and image properties.
// A COUNTER is in KILN_SPACE_GLOBAL: `binding` is its buffer, in KILN_COUNTER_SET, and `location` its offset there.
#define KILN_VARIABLE_BUILT_IN (1 << 0)

#define KILN_VARIABLE_FLAT (1 << 1)

#define KILN_VARIABLE_NO_PERSPECTIVE (1 << 2)

#define KILN_VARIABLE_CENTROID (1 << 3)

#define KILN_VARIABLE_SAMPLE (1 << 4)

#define KILN_VARIABLE_PATCH (1 << 5)

#define KILN_VARIABLE_INVARIANT (1 << 6)

#define KILN_VARIABLE_RESTRICT (1 << 7)

#define KILN_VARIABLE_NON_WRITABLE (1 << 8)

#define KILN_VARIABLE_NON_READABLE (1 << 9)

#define KILN_VARIABLE_COHERENT (1 << 10)

#define KILN_VARIABLE_VOLATILE (1 << 11)

#define KILN_VARIABLE_SIGNED (1 << 12)

#define KILN_VARIABLE_ARRAYED (1 << 13)

#define KILN_VARIABLE_MULTISAMPLED (1 << 14)

#define KILN_VARIABLE_DEPTH (1 << 15)

#define KILN_VARIABLE_ELEMENTS (1 << 16)

#define KILN_VARIABLE_PADDED (1 << 17)

#define KILN_VARIABLE_CAPTURED (1 << 18)

#define KILN_VARIABLE_DEFAULT_BLOCK (1 << 19)

#define KILN_VARIABLE_UNSET (1 << 20)

#define KILN_VARIABLE_PER_PRIMITIVE (1 << 21)

#define KILN_VARIABLE_PER_VERTEX (1 << 22)

#define KILN_VARIABLE_COUNTER (1 << 23)

// The `location` of a variable with KILN_VARIABLE_BUILT_IN. These are SPIR-V's numbers, and its others may be used too.
// In memory a bool is an i32, and the elements of a built-in array are packed.
#define KILN_BUILT_IN_POSITION 0

#define KILN_BUILT_IN_POINT_SIZE 1

#define KILN_BUILT_IN_CLIP_DISTANCE 3

#define KILN_BUILT_IN_CULL_DISTANCE 4

#define KILN_BUILT_IN_VERTEX_ID 5

#define KILN_BUILT_IN_INSTANCE_ID 6

#define KILN_BUILT_IN_PRIMITIVE_ID 7

#define KILN_BUILT_IN_INVOCATION_ID 8

#define KILN_BUILT_IN_LAYER 9

#define KILN_BUILT_IN_VIEWPORT_INDEX 10

#define KILN_BUILT_IN_TESS_LEVEL_OUTER 11

#define KILN_BUILT_IN_TESS_LEVEL_INNER 12

#define KILN_BUILT_IN_TESS_COORD 13

#define KILN_BUILT_IN_PATCH_VERTICES 14

#define KILN_BUILT_IN_FRAG_COORD 15

#define KILN_BUILT_IN_POINT_COORD 16

#define KILN_BUILT_IN_FRONT_FACING 17

#define KILN_BUILT_IN_SAMPLE_ID 18

#define KILN_BUILT_IN_SAMPLE_POSITION 19

#define KILN_BUILT_IN_SAMPLE_MASK 20

#define KILN_BUILT_IN_FRAG_DEPTH 22

#define KILN_BUILT_IN_HELPER_INVOCATION 23

#define KILN_BUILT_IN_NUM_WORKGROUPS 24

#define KILN_BUILT_IN_WORKGROUP_ID 26

#define KILN_BUILT_IN_LOCAL_INVOCATION_ID 27

#define KILN_BUILT_IN_GLOBAL_INVOCATION_ID 28

#define KILN_BUILT_IN_LOCAL_INVOCATION_INDEX 29

#define KILN_BUILT_IN_VERTEX_INDEX 42

#define KILN_BUILT_IN_INSTANCE_INDEX 43

#define KILN_BUILT_IN_BASE_VERTEX 4424

#define KILN_BUILT_IN_BASE_INSTANCE 4425

#define KILN_BUILT_IN_DRAW_INDEX 4426

#define KILN_BUILT_IN_VIEW_INDEX 4440

#define KILN_BUILT_IN_FRAG_STENCIL_REF 5014

// What a part of a variable is. A scalar counts as a vector.
#define KILN_LAYOUT_VECTOR 0

#define KILN_LAYOUT_MATRIX 1

#define KILN_LAYOUT_ARRAY 2

#define KILN_LAYOUT_STRUCT 3

// The flags of a float operation: the inexact rewrites that it permits.
#define KILN_MATH_FINITE (1 << 0)

#define KILN_MATH_LOOSE_ZERO (1 << 1)

#define KILN_MATH_RECIPROCAL (1 << 2)

#define KILN_MATH_CONTRACT (1 << 3)

#define KILN_MATH_REASSOCIATE (1 << 4)

#define KILN_MATH_APPROXIMATE (1 << 5)

// All of them, as GLSL has for what is not `precise`. With 0, results are kept bit for bit, and there is no MULADD.
#define KILN_FAST_MATH 63

// The flags of an atomic operation are one of these.
#define KILN_ATOMIC_LOAD 0

#define KILN_ATOMIC_EXCHANGE 1

#define KILN_ATOMIC_COMPARE_EXCHANGE 2

#define KILN_ATOMIC_ADD 3

#define KILN_ATOMIC_UMIN 4

#define KILN_ATOMIC_UMAX 5

#define KILN_ATOMIC_SMIN 6

#define KILN_ATOMIC_SMAX 7

#define KILN_ATOMIC_AND 8

#define KILN_ATOMIC_OR 9

#define KILN_ATOMIC_XOR 10

// The flags of a loop's header.
#define KILN_LOOP_UNROLL (1 << 0)

#define KILN_LOOP_DONT_UNROLL (1 << 1)

#define KILN_LOOP_VERSIONED (1 << 2)

// Volatility and cache policy, for KILN_ACCESS.
#define KILN_MEMORY_VOLATILE (1 << 0)

#define KILN_MEMORY_COHERENT (1 << 1)

#define KILN_MEMORY_NONTEMPORAL (1 << 2)

#define KILN_MEMORY_L1_UNCACHED (1 << 3)

#define KILN_MEMORY_L3_UNCACHED (1 << 4)

// A barrier's immediate: what it waits for.
#define KILN_BARRIER_CONTROL (1 << 0)

#define KILN_BARRIER_SHARED (1 << 1)

#define KILN_BARRIER_BUFFER (1 << 2)

#define KILN_BARRIER_IMAGE (1 << 3)

#define KILN_BARRIER_OUTPUT (1 << 4)

#define KILN_BARRIER_DEVICE (1 << 5)

#define KILN_BARRIER_SUBGROUP (1 << 6)

#define KILN_BARRIER_ACQUIRE (1 << 7)

#define KILN_BARRIER_RELEASE (1 << 8)

#define KILN_BARRIER_MAKE_AVAILABLE (1 << 9)

#define KILN_BARRIER_MAKE_VISIBLE (1 << 10)

#define KILN_BARRIER_OF_ATOMIC (1 << 11)

// The places of the operands of KILN_OP_SAMPLE to KILN_OP_IMAGE_SAMPLES. An absent one is 0, or is left off the end.
//
//   SAMPLE         image, sampler, coordinate; perhaps a bias as the level, reference, offset, min_lod
//   SAMPLE_LOD     image, sampler, coordinate, level; perhaps reference, offset, min_lod
//   SAMPLE_GRAD    image, sampler, coordinate, ddx, ddy; perhaps reference, offset, min_lod
//   FETCH          image, i32 coordinate; perhaps an i32 level or sample, offset
//   GATHER         image, sampler, coordinate; perhaps a constant i32 component as the level, reference, offset
//   QUERY_LOD      image, sampler, coordinate. It gives two f32
//   IMAGE_SIZE     image; perhaps an i32 level. It gives an i32 for each side, and one for the layers
//   IMAGE_LEVELS, IMAGE_SAMPLES    image. They give an i32
//
// The first five give four f32 or i32, but a sample with a reference gives one f32, or the four that the resource's
// swizzle makes of it, for OpenGL's DEPTH_TEXTURE_MODE. This place has the image's variable.
#define KILN_TEXTURE_IMAGE 0

// The sampler's variable. For a KILN_RESOURCE_SAMPLED_TEXTURE, the image's again.
#define KILN_TEXTURE_SAMPLER 1

// An f32 for each dimension, three for a cube, and then the layer of an array, as one scalar or vector.
#define KILN_TEXTURE_COORDINATE 2

// An f32 level or bias, or an i32, as the opcode says.
#define KILN_TEXTURE_LEVEL 3

// The f32 that depth is compared with.
#define KILN_TEXTURE_REFERENCE 4

// An i32 for each dimension, in texels.
#define KILN_TEXTURE_OFFSET 5

// The coordinate's gradients, without the layer.
#define KILN_TEXTURE_DDX 6

#define KILN_TEXTURE_DDY 7

// The lowest level that may be read, an f32.
#define KILN_TEXTURE_MIN_LOD 8

// How many places there are.
#define KILN_TEXTURE_OPERANDS 9

// The opcodes, under their names in text IR. The Rust type `shaderkiln::ir::Op` documents their operands.
#define KILN_OP_NOP 0

#define KILN_OP_FORWARD 1

#define KILN_OP_CONST 2

#define KILN_OP_UNDEF 3

#define KILN_OP_NAME 4

#define KILN_OP_VARIABLE 5

#define KILN_OP_ENTRY 6

#define KILN_OP_BLOCK 7

#define KILN_OP_ELSE 8

#define KILN_OP_MERGE 9

#define KILN_OP_LOOP 10

#define KILN_OP_EXIT 11

#define KILN_OP_PHI 12

#define KILN_OP_JUMP 13

#define KILN_OP_BRANCH 14

#define KILN_OP_RETURN 15

#define KILN_OP_FADD 16

#define KILN_OP_FSUB 17

#define KILN_OP_FMUL 18

#define KILN_OP_FDIV 19

#define KILN_OP_FMIN 20

#define KILN_OP_FMAX 21

#define KILN_OP_FNEG 22

#define KILN_OP_FABS 23

#define KILN_OP_SATURATE 24

#define KILN_OP_FLOOR 25

#define KILN_OP_CEIL 26

#define KILN_OP_TRUNC 27

#define KILN_OP_ROUND_EVEN 28

#define KILN_OP_FRACT 29

#define KILN_OP_RCP 30

#define KILN_OP_SQRT 31

#define KILN_OP_RSQRT 32

#define KILN_OP_EXP2 33

#define KILN_OP_LOG2 34

#define KILN_OP_SIN 35

#define KILN_OP_COS 36

#define KILN_OP_DOT 37

#define KILN_OP_FEQ 38

#define KILN_OP_FNE 39

#define KILN_OP_FLT 40

#define KILN_OP_FLE 41

#define KILN_OP_ADD 42

#define KILN_OP_SUB 43

#define KILN_OP_MUL 44

#define KILN_OP_UMUL_HIGH 45

#define KILN_OP_SMUL_HIGH 46

#define KILN_OP_UDIV 47

#define KILN_OP_SDIV 48

#define KILN_OP_UREM 49

#define KILN_OP_SREM 50

#define KILN_OP_UMIN 51

#define KILN_OP_UMAX 52

#define KILN_OP_SMIN 53

#define KILN_OP_SMAX 54

#define KILN_OP_AND 55

#define KILN_OP_OR 56

#define KILN_OP_XOR 57

#define KILN_OP_NOT 58

#define KILN_OP_SHL 59

#define KILN_OP_USHR 60

#define KILN_OP_SSHR 61

#define KILN_OP_BIT_COUNT 62

#define KILN_OP_BIT_REVERSE 63

#define KILN_OP_FIND_LSB 64

#define KILN_OP_FIND_MSB 65

#define KILN_OP_EQ 66

#define KILN_OP_NE 67

#define KILN_OP_ULT 68

#define KILN_OP_ULE 69

#define KILN_OP_SLT 70

#define KILN_OP_SLE 71

#define KILN_OP_F_TO_S 72

#define KILN_OP_F_TO_U 73

#define KILN_OP_S_TO_F 74

#define KILN_OP_U_TO_F 75

#define KILN_OP_FCONVERT 76

#define KILN_OP_SCONVERT 77

#define KILN_OP_UCONVERT 78

#define KILN_OP_PACK_HALF 79

#define KILN_OP_UNPACK_HALF 80

#define KILN_OP_BITCAST 81

#define KILN_OP_PACK64 82

#define KILN_OP_LOW32 83

#define KILN_OP_HIGH32 84

#define KILN_OP_SELECT 85

#define KILN_OP_VECTOR 86

#define KILN_OP_EXTRACT 87

#define KILN_OP_ELEMENT 88

#define KILN_OP_LOAD 89

#define KILN_OP_STORE 90

#define KILN_OP_ATOMIC 91

#define KILN_OP_BUFFER_SIZE 92

#define KILN_OP_BARRIER 93

#define KILN_OP_SAMPLE 94

#define KILN_OP_SAMPLE_LOD 95

#define KILN_OP_SAMPLE_GRAD 96

#define KILN_OP_FETCH 97

#define KILN_OP_GATHER 98

#define KILN_OP_QUERY_LOD 99

#define KILN_OP_IMAGE_SIZE 100

#define KILN_OP_IMAGE_LEVELS 101

#define KILN_OP_IMAGE_SAMPLES 102

#define KILN_OP_IMAGE_LOAD 103

#define KILN_OP_IMAGE_STORE 104

#define KILN_OP_IMAGE_ATOMIC 105

#define KILN_OP_DDX 106

#define KILN_OP_DDY 107

#define KILN_OP_INTERPOLATE 108

#define KILN_OP_DISCARD 109

#define KILN_OP_DEMOTE 110

#define KILN_OP_IS_HELPER 111

#define KILN_OP_EMIT_VERTEX 112

#define KILN_OP_END_PRIMITIVE 113

#define KILN_OP_TRACE_RAY 114

#define KILN_OP_EXECUTE_CALLABLE 115

#define KILN_OP_REPORT_INTERSECTION 116

#define KILN_OP_IGNORE_INTERSECTION 117

#define KILN_OP_TERMINATE_RAY 118

#define KILN_OP_QUERY_INITIALIZE 119

#define KILN_OP_QUERY_PROCEED 120

#define KILN_OP_QUERY_TERMINATE 121

#define KILN_OP_QUERY_CONFIRM 122

#define KILN_OP_QUERY_GENERATE 123

#define KILN_OP_QUERY_GET 124

#define KILN_OP_URB_WRITE 125

#define KILN_OP_URB_READ 126

#define KILN_OP_TRAVERSE 127

#define KILN_OP_STRUCTURE_ADDRESS 128

#define KILN_OP_LAYOUT 129

#define KILN_OP_FMA 130

#define KILN_OP_QUANTIZE_HALF 131

#define KILN_OP_MODE 132

#define KILN_OP_SPEC_CONST 133

#define KILN_OP_SUBGROUP 134

#define KILN_OP_RESIDENCY 135

#define KILN_OP_IS_RESIDENT 136

#define KILN_OP_BEGIN_INTERLOCK 137

#define KILN_OP_END_INTERLOCK 138

#define KILN_OP_SET_MESH_OUTPUTS 139

#define KILN_OP_EMIT_MESH_TASKS 140

#define KILN_OP_INDEX 141

#define KILN_OP_INITIAL 142

#define KILN_OP_FMUL_LEGACY 143

// A shader that is being built. It lives in the scratch that `kiln_build_begin` was given.
typedef struct kiln_builder kiln_builder;

// The programs of recent compiles; when it is full, the oldest go first. Any threads may use one at the same time.
// Its lock spins, and is held only to copy entries in or out.
typedef struct kiln_cache kiln_cache;

// One of the codes from KILN_OK on. Treat one that you do not know as a failure.
typedef int32_t kiln_status;

// A value for a specialisation constant.
typedef struct {
  // Its SpecId.
  uint32_t id;
  // The bits of its value, zero-extended.
  uint64_t bits;
} kiln_specialization;

// Some GLSL. The size does not count a NUL, and none is needed.
typedef struct {
  const char *text;
  size_t size;
} kiln_string;

// An `#include`. Neither name has a NUL at its end.
typedef struct {
  uint32_t struct_size;
  // 1 if it has angle brackets, so that a C compiler would not look beside the file that asks.
  uint32_t is_system;
  // What stands between the quotes or the angle brackets.
  const char *path;
  size_t path_size;
  // The name of the file that asks.
  const char *from;
  size_t from_size;
} kiln_include;

// An included file. Its name and text must stay as they are until the call that asked for them returns.
typedef struct {
  // What messages and `#pragma once` know it by: UTF-8, with a NUL. Without one, the file counts as not found.
  const char *name;
  const char *text;
  size_t size;
} kiln_file;

// Fills `file` and returns 1, or returns 0 if there is no such file. It may be asked again for the same shader.
typedef int (*kiln_include_callback)(void *user, const kiln_include *request, kiln_file *file);

// A warning, or the error that refuses a shader. It lasts until the callback returns.
typedef struct {
  uint32_t struct_size;
  // KILN_OK for a warning; otherwise what the call will return.
  kiln_status status;
  // "FILE:LINE:COLUMN: error: MESSAGE", or the same with "warning", with a NUL. It is cut to KILN_MAX_MESSAGE.
  const char *printed;
  // The MESSAGE in that.
  const char *message;
  // The file's name, with no NUL. It and the line are as `#line` has set them.
  const char *file;
  size_t file_size;
  // The line at fault, with no NUL or line end.
  const char *text;
  size_t text_size;
  // It counts from 1.
  uint32_t line;
  // It counts bytes, from 1.
  uint32_t column;
  // How many bytes the token at fault takes.
  uint32_t length;
  // Zero.
  uint32_t reserved;
} kiln_diagnostic;

// Takes each warning, and the error that refuses a shader. A call that is repeated for room repeats its warnings,
// and a pipeline may give those of its evaluation shader twice.
typedef void (*kiln_diagnostic_callback)(void *user, const kiln_diagnostic *diagnostic);

// A shader's inputs, from `kiln_glsl_inputs`. It holds no pointer, so it may be copied within the process.
typedef struct {
  uint64_t opaque[512];
} kiln_varyings;

// How GLSL text is read; other input ignores it. Names and macros are UTF-8, with a NUL.
// The callbacks run on the calling thread, and must return: no exception or longjmp may leave them.
typedef struct {
  uint32_t struct_size;
  // A KILN_STAGE_*. The text does not say which it is.
  uint32_t stage;
  // Any of KILN_GLSL_*.
  uint32_t flags;
  // The version of text that has no `#version`; 0 stands for 110.
  uint32_t default_version;
  // What messages call the text. NULL stands for "0".
  const char *name;
  // Strings that follow the input, as in glShaderSource. Lines are counted through them all.
  const kiln_string *more_strings;
  size_t more_string_count;
  // Macros, each as a C compiler's -D takes it: "NAME", "NAME=VALUE" or "NAME(A)=VALUE".
  const char *const *defines;
  size_t define_count;
  // With NULL, no file is found.
  kiln_include_callback include;
  // It may be NULL: the report has the error all the same.
  kiln_diagnostic_callback diagnose;
  // What both callbacks are given.
  void *user;
  // The inputs of the next stage, which this one's outputs meet by name; or NULL. Give it beside `target.fragment` or
  // `target.next`, which know only locations. The calls that take several stages see to that themselves.
  const kiln_varyings *next_inputs;
  // The name of the block that gathers loose uniforms. NULL stands for "gl_DefaultUniformBlock".
  const char *loose_uniform_block;
  // That block's binding, in set 0.
  uint32_t loose_uniform_binding;
  // Zero.
  uint32_t reserved;
} kiln_glsl;

// How a shader is read and optimised. A NULL pointer stands for the defaults.
typedef struct {
  uint32_t struct_size;
  // Any of the flags from KILN_STRICT_MATH to KILN_VALIDATE.
  uint32_t flags;
  // The entry point's name. It may be NULL if the module has only one, and for `kiln_optimize_spirv`.
  const char *entry;
  // Specialisation constants that do not keep their defaults.
  const kiln_specialization *specializations;
  uint32_t specialization_count;
  // A KILN_PROFILE_*. Give `kiln_read_spirv` and `kiln_optimize` the same one.
  uint32_t profile;
  // The KILN_PASS_* that do not run. Other bits are ignored, so `~KILN_PASS_FOLD` runs that pass alone.
  uint32_t skip_passes;
  // How many instructions unrolling may add to a shader; 0 stands for the default.
  uint32_t unroll_budget;
  // How GLSL text is read. With NULL it has the defaults, and only its place in a pair can tell its stage.
  const kiln_glsl *glsl;
} kiln_options;

// One of KILN_CHIP_*. They have Mesa's names, and LATTE is the Wii U's. 0 is no chip.
typedef uint32_t kiln_chip;

// The hardware slots of one thing. An array's other elements follow its first.
typedef struct {
  // Any of KILN_SLOT_*. Going in, the other slots are numbered as the ABI says, around those that are chosen.
  uint32_t chosen;
  // Where a block starts in its bank or in the constant file, in bytes. It is a multiple of 16.
  // For a buffer of atomic counters going in, where its byte 0 is among the chip's counters; a multiple of 4.
  uint16_t offset;
  // A block's constant bank.
  uint8_t bank;
  // The fetch resource.
  uint8_t resource;
  uint8_t sampler;
  // The random-access target that a storage buffer or image is written through.
  uint8_t rat;
  // The fetch resource of the buffer in which that target returns values.
  uint8_t return_resource;
  // Zero.
  uint8_t reserved;
} kiln_slots;

// The slots that a driver chooses for one (set, binding).
typedef struct {
  uint32_t set;
  uint32_t binding;
  kiln_slots slots;
} kiln_bind;

// Machine code, and the way to all that a driver needs to run it.
//
// It points into the `memory` of the call that filled it, and lasts until that memory is moved or written to.
// The struct itself may be copied.
typedef struct {
  uint32_t struct_size;
  kiln_chip chip;
  // For the calls that take a program.
  const void *handle;
  // In the host's byte order. The GPU reads little-endian words, from an address that is a multiple of 256.
  const uint32_t *code;
  uint32_t code_words;
  // A KILN_STAGE_*.
  uint32_t stage;
  // NUM_GPRS.
  uint32_t gprs;
  // STACK_SIZE.
  uint32_t stack_size;
  // Dwords of scratch memory for each lane.
  uint32_t scratch_dwords;
  // Dwords of local data share for each workgroup. A patch's are in `kiln_pipeline_registers`.
  uint32_t lds_dwords;
  // The IR, in which the kiln_ir_* calls find names and block layouts. It is NULL if the program came by way of
  // stored bytes, or without KILN_KEEP_DECLARATIONS from a cache or a pipeline.
  const void *ir;
  size_t ir_size;
  // 1 if a fragment shader must run for each sample, as it or KILN_SAMPLE_SHADING asks. No register of ours says
  // so: the driver sets PS_ITER_SAMPLE.
  uint32_t per_sample_shading;
  // A KILN_HARDWARE_*: the stage of the chip that runs the code.
  uint32_t hardware_stage;
  // A geometry shader's copy shader, which runs as VS and calls no fetch shader; otherwise NULL. Its registers are
  // among the program's.
  const uint32_t *copy_code;
  uint32_t copy_code_words;
  // The fetch resource at which a geometry shader and its copy shader each read their ring.
  uint32_t ring_resource;
  // 1 if its inputs were packed, so that the stage before must have it as `next`.
  uint32_t has_packed_inputs;
  // Zero.
  uint32_t reserved;
} kiln_program;

// The number of one location, in place of the ABI's. Beside the rasteriser it is the semantic id. In a ring or in LDS it
// is the slot of 16 bytes, below 64, of a stage that is neither linked nor packs its inputs.
typedef struct {
  // A location, or a KILN_LOCATION_*.
  uint8_t location;
  // The id or the slot, or KILN_NO_NUMBER.
  uint8_t number;
} kiln_varying_number;

// Components of one output that stream-out writes to a buffer. The shader must declare that output.
typedef struct {
  // A location, or a KILN_LOCATION_*.
  uint8_t location;
  // The first component.
  uint8_t component;
  // How many, all within the location.
  uint8_t count;
  // The stream that the output is on.
  uint8_t stream;
  uint8_t buffer;
  // Zero.
  uint8_t reserved;
  // Where the first goes in the buffer's vertex, in dwords.
  uint16_t offset;
} kiln_capture;

// The chip to compile for, and the driver around it. A NULL pointer stands for Cypress with the defaults.
// In a library that was built for one chip, it stands for that chip.
typedef struct {
  uint32_t struct_size;
  // This has no default.
  kiln_chip chip;
  // A KILN_ABI_*.
  uint32_t abi;
  // Any of the flags from KILN_UNIFORM_REGISTERS to KILN_RAT_OFFSETS.
  uint32_t flags;
  // The stage's register budget, without the clause temporaries; 0 stands for all that the ABI gives it.
  uint32_t max_gprs;
  // How many colour targets are bound: each gets an export, and outputs past them are dropped.
  uint32_t colour_targets;
  // Pairs of locations: on a back face, a fragment shader that reads the first gets the second.
  uint8_t two_sided_colours[2][2];
  // Where the push constants are. By default they take the bank after the shader's blocks, or under GX2 the
  // lowest free one.
  kiln_slots push_constants;
  // Where the driver's values are. They may share a bank with the push constants.
  kiln_slots driver_values;
  uint32_t bind_count;
  // The bindings whose slots the driver chooses.
  const kiln_bind *binds;
  // To link the last stage before the rasteriser, its fragment shader for the same chip; otherwise NULL.
  // Varyings that this does not read are dropped
  // with the work that feeds them, and one that the shader lacks gives KILN_INVALID_INPUT.
  const kiln_program *fragment;
  // The same for any stage: the program that it feeds. It takes the place of `fragment` and `next_stage`.
  const kiln_program *next;
  // A KILN_NEXT_*: what follows a lone vertex or evaluation shader.
  uint32_t next_stage;
  // A KILN_DOMAIN_*, for a control or evaluation shader that does not declare it.
  uint32_t domain;
  // How many vertices a patch has as the shader, or the pipeline, gets it. With 0, a shader that asks reads
  // KILN_DRIVER_PATCH_VERTICES.
  uint32_t patch_vertices;
  // The fetch resource of the ring that a geometry shader or its copy shader reads. By default it is 17, or 0x9F
  // under GX2.
  uint32_t ring_resource;
  // The first of the chip's atomic counters that this stage may take.
  uint32_t first_counter;
  // One bit for each sampler slot whose coordinates count texels. It may serve only 1-D and 2-D textures with no layers.
  uint32_t unnormalised_samplers;
  // The numbers that the driver chooses for the varyings that the stage reads.
  const kiln_varying_number *input_numbers;
  // The same for those that it writes. A geometry shader's are its copy shader's semantic ids.
  const kiln_varying_number *output_numbers;
  // What the last stage before the rasteriser captures. If there is any, KILN_VARIABLE_CAPTURED does not count.
  const kiln_capture *captures;
  uint32_t input_number_count;
  uint32_t output_number_count;
  uint32_t capture_count;
  // The dwords of a vertex in each buffer of the `captures`. With 0, it ends with its last capture.
  uint16_t capture_strides[4];
  // The location whose x is the edge flag, if a vertex shader feeds the rasteriser. It is set from 1.0 up, or for any
  // integer but 0. The fragment shader does not get that location.
  uint32_t edge_flag;
} kiln_target;

// How a call went. It is filled on failure too.
typedef struct {
  uint32_t struct_size;
  // What the call returned.
  kiln_status status;
  // For `kiln_report_text` and `kiln_report_warning` only. It means nothing in another process.
  uint64_t detail[8];
  // A KILN_PLACE_*, which says what `place` counts.
  uint32_t place_kind;
  // Where in the input the trouble is.
  uint32_t place;
  // After KILN_NO_ROOM, the KILN_BUFFER_* that ran short.
  uint64_t short_buffer;
  // After KILN_NO_ROOM, a size in bytes that gets further. For an output buffer it is enough.
  uint64_t try_bytes;
  // After KILN_OK, a size of `memory` or `scratch` that is enough for the same call.
  uint64_t peak_bytes;
  // After KILN_OK, how much of the output buffer is filled, in that buffer's own unit.
  uint64_t written;
  // After KILN_OK, how many members were set but had no effect. `kiln_report_warning` names the first.
  uint64_t warning_count;
  // After KILN_OK from a compile or from `kiln_optimize`, the KILN_PASS_* that left work undone at a limit, such as
  // the unrolling budget. The result is right, but may be slower. A program from a cache has none.
  uint64_t passes_cut_short;
  // With KILN_PLACE_LINE, "FILE:LINE:COLUMN: error: MESSAGE"; otherwise empty. `kiln_report_text` includes it.
  char message[KILN_MAX_MESSAGE];
} kiln_report;

// One of the shaders of a call that takes several.
typedef struct {
  // SPIR-V in either byte order, IR, or GLSL text.
  const void *bytes;
  size_t size;
  // It may be NULL.
  const kiln_options *options;
} kiln_gx2_input;

// Shaders as GX2 takes them, or NULL. They lie in the `output` of the call, with all that they point to.
typedef struct {
  uint32_t struct_size;
  // How many bytes of the output are in use: what to pass to GX2Invalidate.
  uint32_t bytes;
  // A GX2VertexShader.
  void *vertex;
  // A GX2PixelShader.
  void *pixel;
  // A GX2GeometryShader.
  void *geometry;
} kiln_gx2_shaders;

// One shader of a pipeline.
typedef kiln_gx2_input kiln_input;

// The programs of linked stages. It points into the `memory` of the call that filled it, as a `kiln_program` does.
typedef struct {
  uint32_t struct_size;
  // The bit `1 << KILN_STAGE_*` of each stage that it has. With an evaluation shader there is always a control shader.
  uint32_t stages;
  // For `kiln_pipeline_program`.
  const void *handle;
} kiln_pipeline;

// The values of the registers that depend on which stages a draw has. A driver writes them for every draw.
typedef struct {
  uint32_t struct_size;
  // From Evergreen on. VGT_VTX_CNT_EN is 1 unless this is 0.
  uint32_t vgt_shader_stages_en;
  uint32_t vgt_gs_mode;
  uint32_t vgt_primitiveid_en;
  // This and the next two are from Evergreen on.
  uint32_t vgt_ls_hs_config;
  uint32_t vgt_tf_param;
  uint32_t sq_lds_alloc;
  // What KILN_DRIVER_PATCH_LAYOUT holds.
  uint32_t patch_layout[4];
  // The same registers as a list of those that the chip has, for SET_CONTEXT_REG: how many there are, their
  // addresses in bytes, and their values.
  uint32_t count;
  uint32_t addresses[KILN_MAX_PIPELINE_REGISTERS];
  uint32_t values[KILN_MAX_PIPELINE_REGISTERS];
} kiln_pipeline_registers;

// Where one (set, binding) must be bound.
typedef struct {
  uint32_t struct_size;
  // A KILN_BINDING_*.
  uint32_t kind;
  uint32_t set;
  uint32_t binding;
  // `chosen` says which of them it has.
  kiln_slots slots;
  // 1, or the length of the array, which takes so many slots in a row of each kind.
  uint32_t count;
  // The size of a block, without a run-time array at its end.
  uint32_t bytes;
  // Any of KILN_USED and KILN_WRITTEN.
  uint32_t flags;
  // Its `kiln_value` in the program's IR, which has its name and layout; or 0.
  uint32_t variable;
  // 1 if it must be bound uncached, as storage that may change while the code runs: it is `coherent` or `volatile`,
  // or the code may write it. Its return resource must be uncached too.
  uint32_t is_uncached;
  // The chip's first counter, for KILN_BINDING_ATOMIC_COUNTERS.
  uint32_t counter;
} kiln_binding;

// One location of a shader's inputs or outputs.
typedef struct {
  uint32_t struct_size;
  uint32_t location;
  // One bit for each component that is read or written.
  uint32_t components;
  // An attribute's register, a varying's place among the parameters, or a colour's target. In a ring or in LDS it is
  // the dword, in the vertex or in the patch's own part, of the lowest component; the others follow with no gaps.
  uint32_t slot;
  // The id that matches a varying between the stages; otherwise 0.
  uint32_t semantic;
  // 1 if it holds integers, and 0 for floats.
  uint32_t is_integer;
} kiln_varying;

// A value that the driver must write to its block before a draw or dispatch.
typedef struct {
  uint32_t struct_size;
  // A KILN_DRIVER_*.
  uint32_t kind;
  // The fetch resource of the buffer or image that it describes, if it describes one.
  uint32_t resource;
  // In bytes from the start of the driver's values.
  uint32_t offset;
} kiln_driver_value;

// The values of the state registers, under AMD's names. Those of other stages are zero.
//
// Every bit is the compiler's, and a driver writes the word as it is, unless the member's comment gives a rule for
// merging the driver's own state. Bits that are the driver's are zero here; `kiln_program_register` gives the mask.
typedef struct {
  uint32_t struct_size;
  // How many clause temporaries the driver must have set aside, in SQ_GPR_RESOURCE_MGMT_1.
  uint32_t num_clause_temp_gprs;
  // That bit of SQ_CONFIG: 1 if constants come from the constant file.
  uint32_t dx9_consts;
  // Of the program's stage: _VS, _PS, _ES, _GS, _HS or, also for compute, _LS.
  uint32_t sq_pgm_resources;
  // Likewise, from Evergreen on.
  uint32_t sq_pgm_resources_2;
  // Likewise SQ_VSTMP_RING_ITEMSIZE and its kin.
  uint32_t sq_tmp_ring_itemsize;
  // The stage's first: number 0 for PS, 32 for VS and ES, 64 for GS, 96 for HS, 128 for LS and 160 for compute.
  uint32_t sq_loop_const;
  // From here on, those of the VS stage, which for a geometry shader are its copy shader's. A vertex shader has the
  // two of SQ_VTX_SEMANTIC in any stage.
  uint32_t spi_vs_out_config;
  uint32_t spi_vs_out_id[8];
  // CLIP_DIST_ENA has every clip distance that the shader writes: AND it with the planes that are enabled. A point
  // is never clipped, so OR the result into CULL_DIST_ENA too. The fixed planes of PA_CL_CLIP_CNTL are only for a
  // shader that writes no clip distance. From Evergreen on, USE_VTX_VIEWPORT_INDX needs VGT_REUSE_OFF.
  uint32_t pa_cl_vs_out_cntl;
  uint32_t sq_vtx_semantic_clear;
  uint32_t sq_vtx_semantic[KILN_MAX_VARYINGS];
  // From here on, a fragment shader's.
  uint32_t sq_pgm_exports_ps;
  uint32_t spi_ps_in_control_0;
  uint32_t spi_ps_in_control_1;
  // How many of the next count.
  uint32_t spi_ps_input_count;
  // DEFAULT_VAL and CYL_WRAP are the driver's: OR them in. It may also OR in FLAT_SHADE for a flat-shaded colour,
  // and PT_SPRITE_TEX for a coordinate that a sprite replaces.
  uint32_t spi_ps_input_cntl[KILN_MAX_VARYINGS];
  uint32_t spi_input_z;
  // From Evergreen on.
  uint32_t spi_baryc_cntl;
  // Before Evergreen. With dual-source blending, clear bit 1: the second source is no target.
  uint32_t cb_shader_control;
  // It must match the exports, so a driver's write masks and RATs go in CB_TARGET_MASK.
  uint32_t cb_shader_mask;
  // COVERAGE_TO_MASK_ENABLE, DUAL_EXPORT_ENABLE, ALPHA_TO_MASK_DISABLE and DB_SOURCE_FORMAT are the driver's: OR
  // them in. With an alpha test, replace Z_ORDER by 0 (LATE_Z). Without multisampling, clear MASK_EXPORT_ENABLE if
  // the API then ignores the shader's mask, as OpenGL does.
  uint32_t db_shader_control;
  // From here on, a compute shader's. These are _X, _Y and _Z.
  uint32_t spi_compute_num_thread[3];
  uint32_t sq_lds_alloc;
  // From here on, what the VS stage captures. These are _0 to _3, in dwords.
  uint32_t vgt_strmout_vtx_stride[4];
  // Before Evergreen, VGT_STRMOUT_EN. Write zero while nothing is being captured. RAST_STREAM is the driver's.
  uint32_t vgt_strmout_config;
  // Before Evergreen, VGT_STRMOUT_BUFFER_EN. Clear the bits of buffers that are not bound.
  uint32_t vgt_strmout_buffer_config;
  // That of the ES stage.
  uint32_t sq_esgs_ring_itemsize;
  // From here on, a geometry shader's.
  uint32_t vgt_gs_out_prim_type;
  // From R700 on.
  uint32_t vgt_gs_max_vert_out;
  // From Evergreen on.
  uint32_t vgt_gs_instance_cnt;
  uint32_t sq_gsvs_ring_itemsize;
  // One for each stream; before Evergreen, only the first.
  uint32_t sq_gs_vert_itemsize[4];
  // These are _1 to _3, from Evergreen on.
  uint32_t sq_gsvs_ring_offset[3];
  // SQ_PGM_RESOURCES_VS and SQ_PGM_RESOURCES_2_VS, for the copy shader.
  uint32_t copy_sq_pgm_resources;
  uint32_t copy_sq_pgm_resources_2;
} kiln_registers;

// A register as a command stream takes it.
typedef struct {
  // In bytes.
  uint32_t address;
  uint32_t value;
  // The bits that are the compiler's. `kiln_registers` has the rules for merging.
  uint32_t mask;
} kiln_register_write;

// A register, or one of its fields.
typedef struct {
  uint32_t struct_size;
  uint32_t value;
  // A register's place in a run such as SPI_PS_INPUT_CNTL_0 to _31; otherwise -1.
  int32_t index;
  // AMD's name, without the index, and with a NUL at its end.
  char name[36];
  // A register's address on this chip, in bytes, with the index counted in; 0 for a field.
  uint32_t address;
  // The bits of a register that are the compiler's; 0 for a field. `kiln_registers` has the rules for merging.
  uint32_t mask;
} kiln_named_value;

// How a cache has fared. The counts wrap at SIZE_MAX.
typedef struct {
  uint32_t struct_size;
  // The programs that it holds.
  uint32_t entries;
  uint64_t hits;
  uint64_t misses;
} kiln_cache_counts;

// One attribute of a vertex layout.
typedef struct {
  // The vertex shader's input location.
  uint8_t location;
  // The vertex buffer, from 0 to 15. Its stride is part of its resource, not of the code.
  uint8_t buffer;
  // In bytes from the start of each element.
  uint16_t offset;
  // A KILN_CHANNELS_*.
  uint8_t channels;
  // A KILN_NUMBER_*.
  uint8_t number;
  // A KILN_SWAP_*.
  uint8_t swap;
  // 0 for an element to each vertex. With 1 there is one to each `divisor` instances, or if that is 0 one for all.
  uint8_t per_instance;
  // A KILN_SELECT_* for each component.
  uint8_t swizzle[4];
  uint32_t divisor;
} kiln_attribute;

// The vec4 that a constant operand reads.
typedef struct {
  // Its place in the bank, below 4096.
  uint16_t index;
  // Below 16.
  uint8_t bank;
  // What is added to the bank at run time, from Evergreen on: 0 nothing, 1 CF_IDX0, 2 CF_IDX1.
  uint8_t bank_index;
} kiln_constant;

// Where a run of ALU groups lies in its program, and what it does to the stack.
typedef struct {
  uint32_t struct_size;
  kiln_chip chip;
  // Where the first group will be, in 64-bit units from the start of the program.
  uint32_t address;
  // Where the first marker will be, likewise. A separate PUSH holds the address of the instruction after it.
  uint32_t marker_address;
  // A KILN_RUN_*. A push goes on the first clause that updates the execution mask, or failing that on the last
  // clause; any other kind goes on the last.
  uint32_t kind;
  // Any of KILN_WHOLE_QUAD and KILN_KILL_CONTINUES.
  uint32_t flags;
  // The loops and the ifs that are open before the run. They decide whether a push needs its own instruction.
  uint16_t open_loops;
  uint16_t open_ifs;
  // How many of R124 to R127 are ordinary registers. The rest, from R127 down, are lost when a clause ends.
  uint32_t ordinary_high_gprs;
} kiln_run;

// What holds for a whole shader.
typedef struct {
  uint32_t struct_size;
  // A KILN_STAGE_*.
  uint32_t stage;
  // The entry point's name. A name in the IR has no NUL at its end, and need not be UTF-8.
  const char *name;
  size_t name_size;
  // Any of KILN_MODE_*.
  uint32_t modes;
  // A compute shader's.
  uint16_t workgroup_size[3];
  // The most vertices that a geometry shader emits, or those of a tessellation patch.
  uint16_t output_vertices;
  // A geometry shader's.
  uint32_t invocations;
} kiln_header;

// A record of the IR, and so its result, its block or its variable. 0 is none.
typedef uint32_t kiln_value;

// An input, output, block, image or private array. In a varying, a location takes 16 bytes and a component 4.
typedef struct {
  uint32_t struct_size;
  // A KILN_SPACE_*.
  uint32_t space;
  // It may be empty.
  const char *name;
  size_t name_size;
  // A KILN_RESOURCE_*.
  uint32_t resource;
  // An image's KILN_DIM_*.
  uint32_t dim;
  // The scalar or vector at each location of an input or output, or an image's texel.
  uint32_t data_type;
  // Any of KILN_VARIABLE_*.
  uint32_t flags;
  // The size of its data, or of one element's, without a run-time array at its end.
  uint32_t bytes;
  uint32_t set;
  uint32_t binding;
  // A location, an input attachment's index, or with KILN_VARIABLE_BUILT_IN a KILN_BUILT_IN_*.
  uint32_t location;
  // With KILN_VARIABLE_ELEMENTS, how many; 0 if the driver chooses.
  uint32_t elements;
  // The first component of an input or output. Byte offsets count from it.
  uint8_t component;
  // The blend source that a fragment output is.
  uint8_t index;
  // A storage image's SPIR-V format.
  uint8_t format;
  uint8_t stream;
} kiln_variable;

// An instruction, a label or a declaration.
typedef struct {
  uint32_t struct_size;
  // A KILN_OP_*.
  uint32_t op;
  // A constant's, zero-extended.
  uint64_t bits;
  // Of its result: a KILN_TYPE_*, or a KILN_VECTOR of one.
  uint32_t result_type;
  // KILN_MATH_*, KILN_LOOP_* or a KILN_ATOMIC_*, as the opcode says.
  uint32_t flags;
  // A lane, an edge, a stream, a KILN_ACCESS or KILN_BARRIER_*, as the opcode says.
  uint32_t immediate;
  uint32_t operand_count;
  // Its neighbours in the order, or 0.
  kiln_value previous;
  kiln_value next;
} kiln_record;

// A variable's data, or a part of it.
typedef struct {
  uint32_t struct_size;
  // A KILN_LAYOUT_*.
  uint32_t kind;
  // A member's name, or at the root the name of the block's type.
  const char *name;
  size_t name_size;
  // A scalar or vector's type, or that of a matrix's column.
  uint32_t data_type;
  // 1 if its integers have a sign.
  uint32_t is_signed;
  // 1 if a matrix is stored a row at a time.
  uint32_t is_row_major;
  // How many lanes, columns, elements or members it has; 0 for an array that runs to the end of its buffer.
  uint32_t count;
  // A member's offset in bytes from the start of its struct; otherwise 0.
  uint32_t offset;
  // The bytes from one lane, column (or row) or element to the next.
  uint32_t stride;
  // 1 if the source has bools, which are stored as integers.
  uint32_t is_bool;
  uint32_t reserved;
} kiln_layout;

// Done.
#define KILN_OK 0

// The call is wrong: a pointer is NULL, misaligned or overlaps another, or an option is unknown to this version.
#define KILN_INVALID_ARGUMENT 1

// The shader, IR or code breaks a rule. Retrying cannot help.
#define KILN_INVALID_INPUT 2

// The input may be fine, but uses something outside our subset. Fall back to another compiler.
#define KILN_UNSUPPORTED 3

// The input is over a stated limit of the compiler or the chip.
#define KILN_OVER_LIMIT 4

// A buffer is too small. The report names it, and a size to try.
#define KILN_NO_ROOM 5

// There is no such item: a name is unknown, or an index is past the end of its list.
#define KILN_NOT_FOUND 6

// The library has found a bug in itself. Any call that reads, changes or compiles a shader, IR or code may give it.
// Use nothing that the call made, fall back to another compiler, and report the shader.
#define KILN_INTERNAL_ERROR 7

#define KILN_CHIP_R600 1

#define KILN_CHIP_RV610 2

#define KILN_CHIP_RV630 3

#define KILN_CHIP_RV670 4

#define KILN_CHIP_RV620 5

#define KILN_CHIP_RV635 6

#define KILN_CHIP_RS780 7

#define KILN_CHIP_RS880 8

#define KILN_CHIP_RV770 9

#define KILN_CHIP_RV730 10

#define KILN_CHIP_RV710 11

#define KILN_CHIP_RV740 12

#define KILN_CHIP_LATTE 13

#define KILN_CHIP_CEDAR 14

#define KILN_CHIP_REDWOOD 15

#define KILN_CHIP_JUNIPER 16

#define KILN_CHIP_CYPRESS 17

#define KILN_CHIP_HEMLOCK 18

#define KILN_CHIP_PALM 19

#define KILN_CHIP_SUMO 20

#define KILN_CHIP_SUMO2 21

#define KILN_CHIP_BARTS 22

#define KILN_CHIP_TURKS 23

#define KILN_CHIP_CAICOS 24

#define KILN_CHIP_CAYMAN 25

#define KILN_CHIP_ARUBA 26

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version of the library: 1,000,000 * major + 1,000 * minor + patch.
uint32_t kiln_version(void);

// A size to start with, for the `memory`, `ir` or `scratch` of any call on a shader of `input_size` bytes.
//
// Inlining and unrolling can make a rare shader need more. The call then gives KILN_NO_ROOM, and a size to try.
// GLSL says more in a byte, and has `kiln_glsl_memory_estimate`.
size_t kiln_memory_estimate(size_t input_size);

// Compiles a shader to machine code. `input` is SPIR-V in either byte order, IR from the separate steps, or GLSL
// text, whose stage `options.glsl` gives. The size of text does not count a NUL.
//
// All the work is done in `memory`, and `program` points into it afterwards; the input is no longer needed.
// `options`, `target` and `report` may be NULL. After a failure `program` is as it was.
//
// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
kiln_status kiln_compile(const void *input,
                         size_t input_size,
                         void *memory,
                         size_t memory_size,
                         const kiln_options *options,
                         const kiln_target *target,
                         kiln_program *program,
                         kiln_report *report);

// Compiles and links a vertex and a fragment shader for the Wii U, ready for GX2SetVertexShader and GX2SetPixelShader.
// GLSL text has the stage of its place, whatever its options say, and links by name.
//
// The structures, their tables and names and the aligned code go to `output`, which must then stay where it is.
// `memory` is free again afterwards. `target` and `report` may be NULL; a target's chip must be KILN_CHIP_LATTE, and
// its ABI is ignored. On another machine than the console, the structures have that machine's pointers and byte order.
//
// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
kiln_status kiln_gx2_compile(const kiln_gx2_input *vertex,
                             const kiln_gx2_input *fragment,
                             void *memory,
                             size_t memory_size,
                             const kiln_target *target,
                             void *output,
                             size_t output_size,
                             kiln_gx2_shaders *shaders,
                             kiln_report *report);

// As `kiln_gx2_compile`, but `output` gets a .gsh file, whose size is the report's `written`.
kiln_status kiln_gx2_write_gsh(const kiln_gx2_input *vertex,
                               const kiln_gx2_input *fragment,
                               void *memory,
                               size_t memory_size,
                               const kiln_target *target,
                               void *output,
                               size_t output_size,
                               kiln_report *report);

// As `kiln_gx2_compile`, for one shader, or for a vertex shader and then a geometry shader, a fragment shader or both.
//
// A lone shader has the layouts of separable stages, and a lone vertex shader feeds the target's `next_stage`.
kiln_status kiln_gx2_compile_stages(const kiln_gx2_input *inputs,
                                    size_t input_count,
                                    void *memory,
                                    size_t memory_size,
                                    const kiln_target *target,
                                    void *output,
                                    size_t output_size,
                                    kiln_gx2_shaders *shaders,
                                    kiln_report *report);

// As `kiln_gx2_compile_stages`, but `output` gets a .gsh file, whose size is the report's `written`.
kiln_status kiln_gx2_write_stages_gsh(const kiln_gx2_input *inputs,
                                      size_t input_count,
                                      void *memory,
                                      size_t memory_size,
                                      const kiln_target *target,
                                      void *output,
                                      size_t output_size,
                                      kiln_report *report);

// Compiles and links two to five shaders: a vertex shader, and then any of a control, an evaluation, a geometry and a
// fragment shader, in that order. Each loses the varyings that no later stage reads and nothing captures.
// Stages in GLSL link by name, and each but the first needs its `options.glsl` for its stage.
//
// All the work is done in `memory`, and `pipeline` points into it afterwards. The sum of the shaders'
// `kiln_memory_estimate` is a size to start with. `target` and `report` may be NULL. After a failure `pipeline` is as it
// was, and the report's text names the stage.
//
// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
kiln_status kiln_compile_pipeline(const kiln_input *inputs,
                                  size_t input_count,
                                  void *memory,
                                  size_t memory_size,
                                  const kiln_target *target,
                                  kiln_pipeline *pipeline,
                                  kiln_report *report);

// Gives the program of a KILN_STAGE_*, which has an `ir` only with KILN_KEEP_DECLARATIONS; or KILN_NOT_FOUND.
kiln_status kiln_pipeline_program(const kiln_pipeline *pipeline, uint32_t stage, kiln_program *program);

// Makes the control shader for an evaluation shader that has none, as OpenGL allows. It sets the levels to
// KILN_DRIVER_DEFAULT_LEVELS, and the output patch is the input patch.
//
// `target` has the `domain`, or the evaluation shader as `next`. The rest is as for `kiln_compile`.
kiln_status kiln_default_control_shader(void *memory,
                                        size_t memory_size,
                                        const kiln_target *target,
                                        kiln_program *program,
                                        kiln_report *report);

// Gives the registers for a draw with `programs`, which are in the order of their stages. The fragment shader may be
// left out. `patch_vertices`, and `flags`, which may be KILN_LOWER_LEFT_ORIGIN, count only with tessellation.
//
// Returns KILN_OK; KILN_INVALID_INPUT if the programs were not compiled to follow each other; or KILN_OVER_LIMIT if such
// a patch does not fit the LDS.
kiln_status kiln_combine_registers(const kiln_program *const *programs,
                                   size_t program_count,
                                   uint32_t patch_vertices,
                                   uint32_t flags,
                                   kiln_pipeline_registers *registers,
                                   kiln_report *report);

// Describes a report's failure in one line, such as "word 412: OpImageSparseFetch is not supported" or
// "a.frag:3:12: error: " and what is wrong there.
//
// Like snprintf, it writes what fits in `text_size` bytes with a NUL, and returns the whole length without the NUL.
// The text is empty if the report holds no failure.
size_t kiln_report_text(const kiln_report *report, char *text, size_t text_size);

// As `kiln_report_text`, for the first warning of a call that gave KILN_OK, such as
// "target: `colour_targets` is ignored without KILN_COLOUR_TARGETS". The text is empty if there is none.
size_t kiln_report_warning(const kiln_report *report, char *text, size_t text_size);

// The chip with a lower-case name such as "cypress", or 0, which every call refuses.
kiln_chip kiln_chip_named(const char *name);

// As `kiln_memory_estimate`, for GLSL text. `text_size` counts all its strings, and the files that it includes.
size_t kiln_glsl_memory_estimate(size_t text_size);

// Checks GLSL text as glCompileShader does: it need not be a whole stage, with a `main` and its layouts.
//
// `options.glsl` gives the stage. `memory` is free again afterwards, and `report` may be NULL.
// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
kiln_status kiln_check_glsl(const void *text,
                            size_t text_size,
                            void *memory,
                            size_t memory_size,
                            const kiln_options *options,
                            kiln_report *report);

// Finds a shader's inputs, for the `next_inputs` of the stage before it. The rest is as for `kiln_check_glsl`, but the
// text must be a whole stage, and there are diagnostics only if it is refused.
kiln_status kiln_glsl_inputs(const void *text,
                             size_t text_size,
                             void *memory,
                             size_t memory_size,
                             const kiln_options *options,
                             kiln_varyings *inputs,
                             kiln_report *report);

// Writes a program as bytes, which are the same on any host and are what `kiln compile` writes. `written` counts them.
//
// Returns KILN_OK or KILN_NO_ROOM.
kiln_status kiln_program_store(const kiln_program *program, void *output, size_t output_size, kiln_report *report);

// Reads such bytes into `memory`, which `program` then points into. The code is not checked, and there is no `ir`.
//
// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED (a later format) or KILN_NO_ROOM.
kiln_status kiln_program_load(const void *stored,
                              size_t stored_size,
                              void *memory,
                              size_t memory_size,
                              kiln_program *program,
                              kiln_report *report);

// Lists the blocks, images and samplers in the order of (set, binding). An `index` past the last gives KILN_NOT_FOUND,
// here and in the next three.
kiln_status kiln_program_binding(const kiln_program *program, uint32_t index, kiln_binding *result);

// Lists the attributes or varyings that the code reads.
kiln_status kiln_program_input(const kiln_program *program, uint32_t index, kiln_varying *result);

// Lists the varyings or colours that the code writes.
kiln_status kiln_program_output(const kiln_program *program, uint32_t index, kiln_varying *result);

// Lists what the code reads from the binding of kind KILN_BINDING_DRIVER_VALUES.
kiln_status kiln_program_driver_value(const kiln_program *program, uint32_t index, kiln_driver_value *result);

// Gives the values of all the state registers that go with a program.
kiln_status kiln_program_registers(const kiln_program *program, kiln_registers *registers);

// Gives all that `kiln_program_register` lists in one call, without the names. `*count` says how many `writes` has room
// for, and afterwards how many there are.
//
// Returns KILN_OK, or KILN_NO_ROOM with those that fit.
kiln_status kiln_program_writes(const kiln_program *program, kiln_register_write *writes, size_t *count);

// Lists the registers that the chip has for the program's stage, and then its copy shader's.
// An `index` past the last gives KILN_NOT_FOUND.
kiln_status kiln_program_register(const kiln_program *program, uint32_t index, kiln_named_value *result);

// Lists the fields of one of those registers. An index past the last gives KILN_NOT_FOUND.
kiln_status kiln_program_field(const kiln_program *program,
                               uint32_t register_index,
                               uint32_t field_index,
                               kiln_named_value *result);

// Makes an empty cache in `memory`, and sets `*cache`.
//
// Unlike other calls it keeps `memory`: neither move nor touch it until you are done with the cache, and then just
// reuse it. Keys and checksums are SipHash under the 16 bytes of `secret`, so entries that were saved under another
// are dropped. NULL will do, unless someone might craft a shader or a file so as to pass for another.
//
// Returns KILN_OK or KILN_NO_ROOM.
kiln_status kiln_cache_init(void *memory,
                            size_t memory_size,
                            const uint8_t *secret,
                            kiln_cache **cache,
                            kiln_report *report);

// As `kiln_compile`, with the program from the cache if it is there, and kept in the cache if not.
//
// The key covers the input, the files that it includes, the options, the target and the library's sources. The program
// is a copy in `memory`, so eviction does not touch it. It has an `ir` only with KILN_KEEP_DECLARATIONS. A hit repeats none
// of GLSL's warnings, and its `peak_bytes` is what loading the program needed; text that includes files also needs room to
// find them.
kiln_status kiln_cache_compile(kiln_cache *cache,
                               const void *input,
                               size_t input_size,
                               void *memory,
                               size_t memory_size,
                               const kiln_options *options,
                               const kiln_target *target,
                               kiln_program *program,
                               kiln_report *report);

// Writes the cache as bytes, which are the same on any host. `written` counts them.
//
// Returns KILN_OK or KILN_NO_ROOM. Another thread may add entries between two tries.
kiln_status kiln_cache_save(kiln_cache *cache, void *output, size_t output_size, kiln_report *report);

// Adds the entries of a saved cache. Damaged ones are left out, and `written` counts the others.
//
// Returns KILN_OK; or KILN_INVALID_INPUT or KILN_UNSUPPORTED (a later format), and the cache is as it was.
kiln_status kiln_cache_load(kiln_cache *cache, const void *saved, size_t saved_size, kiln_report *report);

// Gives a cache's counts so far.
kiln_status kiln_cache_count(kiln_cache *cache, kiln_cache_counts *result);

// Writes the fetch shader that feeds a vertex shader from a layout of up to 32 attributes. `written` counts its words.
//
// Attributes that the shader does not read are passed over. Vertex buffer n is resource n of the fetch shader, or
// before Evergreen resource 160 + n. Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED or KILN_NO_ROOM.
kiln_status kiln_fetch_shader(const kiln_attribute *attributes,
                              size_t attribute_count,
                              uint32_t *output,
                              size_t output_words,
                              const kiln_program *vertex,
                              kiln_report *report);

// As `kiln_fetch_shader`, with no vertex shader: it loads every attribute, and location n goes to register n + 1.
//
// That suits any vertex shader with KILN_FIXED_ATTRIBUTES that has those registers, as one does that declares the highest
// location. For any other, raise its NUM_GPRS to that location + 2. A location from 32 up gives KILN_OVER_LIMIT.
kiln_status kiln_fixed_fetch_shader(const kiln_attribute *attributes,
                                    size_t attribute_count,
                                    uint32_t *output,
                                    size_t output_words,
                                    kiln_chip chip,
                                    kiln_report *report);

// Writes a line for each input that a fragment shader reads from a vertex shader's output of an unlike name, for any
// chip. The two may also be other neighbours in a pipeline, in their order.
// SPIR-V links by location and the compiles do not look at its names, so call this where the source may have no locations.
//
// `text` ends with a NUL. `written` is its length without that, so 0 says that all is well. `memory` is free again
// afterwards; twice the `kiln_memory_estimate` of the larger shader is enough.
//
// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
kiln_status kiln_compare_varyings(const kiln_gx2_input *vertex,
                                  const kiln_gx2_input *fragment,
                                  void *memory,
                                  size_t memory_size,
                                  char *text,
                                  size_t text_size,
                                  kiln_report *report);

// Cuts scheduled ALU groups into the fewest clauses, patches their constant selectors in place, and writes the
// control-flow words that start the clauses to `markers`. `written` counts those words; two make an instruction.
//
// `groups` holds encoded groups with their literals. A constant operand is one that the operation reads and whose
// selector is that of any lock, such as 128; `constants` has one entry for each, in the order of the words.
// Only what bears on the cuts is verified. After a failure the groups are as they were.
//
// Returns KILN_OK, KILN_INVALID_INPUT, KILN_OVER_LIMIT or KILN_NO_ROOM.
kiln_status kiln_form_clauses(uint32_t *groups,
                              size_t group_words,
                              const kiln_constant *constants,
                              size_t constant_count,
                              uint32_t *markers,
                              size_t marker_words,
                              const kiln_run *run,
                              kiln_report *report);

// The least STACK_SIZE inside so many loops and ifs, or 0 for an unknown chip.
// A program needs the largest over all its points, and at least 1 for CALL_FS.
uint32_t kiln_stack_size(kiln_chip chip, uint16_t open_loops, uint16_t open_ifs);

// Forms the ALU clauses of a whole program anew, and writes the program to `output`. `written` counts its words.
//
// R124 to R127 are taken for clause temporaries. Returns KILN_OK, KILN_INVALID_INPUT, KILN_OVER_LIMIT or KILN_NO_ROOM.
kiln_status kiln_reform_clauses(const uint32_t *code,
                                size_t code_words,
                                uint32_t *output,
                                size_t output_words,
                                void *scratch,
                                size_t scratch_size,
                                kiln_chip chip,
                                kiln_report *report);

// Says whether a shader or a fetch shader is legal for a chip. R124 to R127 are taken for clause temporaries.
//
// `flags` is 0 or KILN_CHECK_CAUTIONS. Returns KILN_OK, or KILN_INVALID_INPUT with the first broken rule and its word.
kiln_status kiln_check(const uint32_t *code, size_t code_words, kiln_chip chip, uint32_t flags, kiln_report *report);

// Says whether a Wii U shader keeps to what the Cemu emulator implements. `kiln_check` says whether it is legal.
//
// Returns KILN_OK, or KILN_INVALID_INPUT with the first form that Cemu rejects or misreads, and its word.
kiln_status kiln_check_for_emulators(const uint32_t *code, size_t code_words, kiln_report *report);

// Lists machine code as text with a NUL at its end. `written` is its length without the NUL.
//
// Returns KILN_OK; KILN_NO_ROOM, with as much text as fits; or KILN_INVALID_INPUT, with the text up to the fault.
kiln_status kiln_disassemble(const uint32_t *code,
                             size_t code_words,
                             char *text,
                             size_t text_size,
                             kiln_chip chip,
                             kiln_report *report);

// Reads SPIR-V, in either byte order, into `ir`. `written` counts the bytes of IR; copying them copies the shader.
//
// `options` and `report` may be NULL, here and in the next two. After a failure `ir` holds nothing of use.
// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
kiln_status kiln_read_spirv(const void *spirv,
                            size_t spirv_size,
                            void *ir,
                            size_t ir_size,
                            void *scratch,
                            size_t scratch_size,
                            const kiln_options *options,
                            kiln_report *report);

// As `kiln_read_spirv`, for GLSL text, whose stage `options.glsl` gives.
kiln_status kiln_read_glsl(const void *text,
                           size_t text_size,
                           void *ir,
                           size_t ir_size,
                           void *scratch,
                           size_t scratch_size,
                           const kiln_options *options,
                           kiln_report *report);

// Optimises in place the IR that `ir` starts with. `ir_size` is the whole buffer, into which the IR may grow.
// `written` counts its bytes afterwards.
//
// Returns KILN_OK; KILN_INVALID_INPUT, if the IR fails verification, and it is then not written to; or
// KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM, and it is then valid and means the same, but is partly optimised.
// After KILN_INTERNAL_ERROR it is spoilt, and no call takes it.
kiln_status kiln_optimize(void *ir,
                          size_t ir_size,
                          void *scratch,
                          size_t scratch_size,
                          const kiln_options *options,
                          kiln_report *report);

// Writes IR as little-endian SPIR-V. `written` counts its bytes. Read and optimise it under KILN_PROFILE_GENERIC.
//
// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
kiln_status kiln_write_spirv(const void *ir,
                             size_t ir_size,
                             void *spirv,
                             size_t spirv_size,
                             void *scratch,
                             size_t scratch_size,
                             kiln_report *report);

// The three steps in one call: optimises SPIR-V, IR or GLSL text, and writes it to `spirv`. `written` counts its bytes.
//
// A module keeps all its entry points unless `options` choose one. All the work is done in `memory`, for whose size see
// kiln_memory_estimate. `options` and `report` may be NULL. After a failure `spirv` holds nothing of use.
// With several entry points, the size that a report suggests for `spirv` is enough only for one more.
//
// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
kiln_status kiln_optimize_spirv(const void *input,
                                size_t input_size,
                                void *spirv,
                                size_t spirv_size,
                                void *memory,
                                size_t memory_size,
                                const kiln_options *options,
                                kiln_report *report);

// Checks the IR that `ir` starts with, from any source. `written` counts its bytes.
//
// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED (a later format), KILN_OVER_LIMIT or KILN_NO_ROOM.
kiln_status kiln_verify(const void *ir, size_t ir_size, void *scratch, size_t scratch_size, kiln_report *report);

// Prints IR in its text form, with a NUL after it. `written` counts the text without the NUL.
//
// Returns KILN_OK, KILN_INVALID_INPUT, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
kiln_status kiln_print_ir(const void *ir,
                          size_t ir_size,
                          char *text,
                          size_t text_size,
                          void *scratch,
                          size_t scratch_size,
                          kiln_report *report);

// Starts a shader in `ir`, and sets `*builder`. An empty name stands for "main".
//
// Unlike other calls it keeps `ir` and `scratch`: leave them alone until `kiln_build_finish`, or until you give up.
// The kiln_build_* calls in between have no status. After a mistake, or when room runs out, they do nothing and
// give 0; `kiln_build_status` and `kiln_build_finish` report it. A member of `header` or of a `kiln_variable` that is
// set where it has no meaning is such a mistake. Returns KILN_OK or KILN_NO_ROOM.
kiln_status kiln_build_begin(void *ir,
                             size_t ir_size,
                             void *scratch,
                             size_t scratch_size,
                             const kiln_header *header,
                             kiln_builder **builder,
                             kiln_report *report);

// Says which KILN_PROFILE_* the shader will be optimised under, so that it is folded for that one and only once.
// Call it before any instruction is added. For `kiln_build_compile` that is KILN_PROFILE_R600.
void kiln_build_profile(kiln_builder *builder, uint32_t profile);

// Declares a variable.
kiln_value kiln_build_variable(kiln_builder *builder, const kiln_variable *variable);

// A constant of a scalar KILN_TYPE_*. Bits beyond its width are dropped.
kiln_value kiln_build_constant(kiln_builder *builder, uint32_t scalar, uint64_t bits);

// Adds any instruction but a label, a jump, a phi or a declaration. The numbers are those of a `kiln_record`.
// KILN_TEXTURE_* has the operands of a texture instruction.
//
// Constants are folded and equal instructions shared, so it may give an earlier value. That may be used wherever
// every path has been through this call, even after its loop.
kiln_value kiln_build_op(kiln_builder *builder,
                         uint32_t op,
                         uint32_t result_type,
                         uint32_t flags,
                         uint32_t immediate,
                         const kiln_value *operands,
                         size_t operand_count);

// Gives the first `count` components of a vector, as KILN_OP_EXTRACT would. A scalar is its own first component.
void kiln_build_split(kiln_builder *builder, kiln_value vector, kiln_value *components, size_t count);

// Gives the number of a new scalar variable, which starts at zero and lasts to the end of the shader.
// It carries a value from either arm of an if, or round a loop, and becomes phis.
uint32_t kiln_build_local(kiln_builder *builder, uint32_t scalar);

// What a local holds here.
kiln_value kiln_build_read(kiln_builder *builder, uint32_t local);

// Gives a local a new value.
void kiln_build_write(kiln_builder *builder, uint32_t local, kiln_value value);

// Adds one of KILN_FLOW_*. `condition` is a bool for KILN_FLOW_IF and KILN_FLOW_BREAK_IF. It must be 0
// for KILN_FLOW_BREAK, KILN_FLOW_CONTINUE and KILN_FLOW_RETURN, and is otherwise ignored.
void kiln_build_flow(kiln_builder *builder, uint32_t flow, kiln_value condition);

// Reports the first mistake so far, and leaves the builder as it is. Ask after a call to learn whether that call was at
// fault. The report's place is the `kiln_value` that the next new value would have had.
//
// Returns KILN_OK, or what `kiln_build_finish` will return.
kiln_status kiln_build_status(const kiln_builder *builder, kiln_report *report);

// Ends the shader and verifies it. `written` counts the bytes of IR. After a failure they hold nothing of use.
//
// Returns KILN_OK, KILN_INVALID_INPUT with the first mistake, KILN_OVER_LIMIT or KILN_NO_ROOM.
kiln_status kiln_build_finish(kiln_builder *builder, kiln_report *report);

// In place of `kiln_build_finish` and `kiln_compile`: ends the shader, and compiles it where it lies, with no copy and
// no second check of what each call has checked. KILN_VALIDATE adds that.
//
// The work is done in `memory`, which `program` points into afterwards; its `ir` is the builder's. The rest is as for
// `kiln_compile`, but the IR is optimised in place, so after any failure build it again. A refusal has no place.
//
// Returns KILN_OK, what `kiln_build_finish` would return, KILN_UNSUPPORTED, KILN_OVER_LIMIT or KILN_NO_ROOM.
kiln_status kiln_build_compile(kiln_builder *builder,
                               void *memory,
                               size_t memory_size,
                               const kiln_options *options,
                               const kiln_target *target,
                               kiln_program *program,
                               kiln_report *report);

// Gives a shader's stage, name and modes. Names point into `ir`, here and below.
//
// The kiln_ir_* calls stay inside `ir` whatever it holds, but check only its first bytes: give them IR that another
// call has made or verified. They return KILN_OK, KILN_NOT_FOUND, or KILN_INVALID_INPUT for what is not IR.
kiln_status kiln_ir_header(const void *ir, size_t ir_size, kiln_header *result);

// Gives one record. To walk a shader, start from record 0 and follow `next` until it is 0 again: constants and
// declarations come first, then KILN_OP_ENTRY and the body.
kiln_status kiln_ir_record(const void *ir, size_t ir_size, kiln_value value, kiln_record *result);

// One operand of a record; 0 if it is absent, or on any failure.
kiln_value kiln_ir_operand(const void *ir, size_t ir_size, kiln_value value, uint32_t index);

// Describes a KILN_OP_VARIABLE.
kiln_status kiln_ir_variable(const void *ir, size_t ir_size, kiln_value value, kiln_variable *result);

// Gives the little-endian bytes with which GLSL's initialisers start a uniform block, and how many there are. They point
// into `ir`. There are none if it has no initialiser, and the rest of the block starts as zeros.
kiln_status kiln_ir_initial_bytes(const void *ir,
                                  size_t ir_size,
                                  kiln_value value,
                                  const void **bytes,
                                  size_t *size);

// Lists the parts of a variable's data, each before its children: a struct's `count` members, or an array's one
// element. A lone scalar or vector, an image and a variable from the builder have none.
kiln_status kiln_ir_layout(const void *ir, size_t ir_size, kiln_value value, uint32_t index, kiln_layout *result);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* KILN_H */
