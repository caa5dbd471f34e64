/* What the parts of the bridge share: one variant of a shader, on its way from NIR to Mesa's structures. */
#ifndef BRIDGE_H
#define BRIDGE_H

#include <kiln.h>

#include "compiler/nir/nir.h"
#include "r600_kiln.h"
#include "r600_pipe.h"
#include "r600_shader.h"

#define MAX_BINDS 128
#define MAX_REASON 256
/* A varying has four dwords. */
#define SLOT_BYTES 16

/* The inputs or the outputs of a shader. */
struct interface {
    /* The VARYING_SLOT_* that are not built-ins to us. Each one's location is its place among them. */
    uint64_t located;
    /* All that are declared, but for those of a patch. */
    uint64_t slots;
    kiln_varying_number *numbers;
};

/* Room for what a target points to. */
struct lists {
    kiln_bind binds[MAX_BINDS];
    kiln_capture captures[PIPE_MAX_SO_OUTPUTS];
    kiln_varying_number input_numbers[VARYING_SLOT_MAX], output_numbers[VARYING_SLOT_MAX];
};

struct variant {
    struct r600_context *context;
    struct r600_pipe_shader_selector *selector;
    const union r600_shader_key *key;
    nir_shader *nir;

    kiln_target target;
    struct lists *lists;
    struct interface inputs, outputs;

    /* The colours that glShadeModel applies to. */
    uint64_t shaded_slots;
    bool reads_primitive_id;

    /* Why it falls back; empty so far if it does not. */
    char reason[MAX_REASON];
};

/* What a shader of ours keeps beside its code. */
struct r600_kiln_state {
    uint32_t hardware_stage;
    /* A fragment shader's packets are written again when the rasteriser's state changes. */
    uint32_t db_shader_control;
    uint64_t shaded_slots;
    /* By KILN_DRIVER_*, where the code reads that value, or 0. The cubes are those of image 0. */
    uint16_t value_offsets[KILN_DRIVER_PATCH_START + 1];
    unsigned write_count;
    kiln_register_write writes[];
};

/* Keeps the first reason. Returns false. */
bool refuse(struct variant *variant, const char *format, ...) PRINTFLIKE(2, 3);

/* hook.c */
bool is_enabled(void);
bool is_ours(const char *stage);
void log_outcome(const char *stage, const char *reason);

/* target.c */
kiln_chip chip_of(const struct r600_context *context);
bool describe_target(struct variant *variant);
bool feeds_rasteriser(const struct variant *variant);

/* varyings.c */
uint8_t semantic_id(gl_varying_slot slot);
uint8_t location_of(const struct interface *interface, gl_varying_slot slot);
bool number_varyings(struct variant *variant);
gl_varying_slot slot_of_ring_input(const struct r600_shader_io *input);
void publish_ring_inputs(const struct variant *variant, struct r600_shader *shader);

/* translate.c */
kiln_header header_of(const nir_shader *nir);
bool translate(struct variant *variant, kiln_builder *builder);

/* state.c */
bool fill_shader(struct variant *variant, const kiln_program *program, struct r600_pipe_shader *shader);

#endif
