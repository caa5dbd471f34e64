/* What Mesa's r600 driver calls. `../hook.sed` puts each call in its place. */
#ifndef R600_KILN_H
#define R600_KILN_H

#include <stdbool.h>

struct pipe_context;
struct pipe_draw_info;
struct pipe_vertex_element;
struct r600_context;
struct r600_pipe_shader;
struct r600_pipe_shader_selector;
union r600_shader_key;

/* In place of r600_shader_from_nir, which it falls back to. */
int r600_kiln_shader_from_nir(struct r600_context *context, struct r600_pipe_shader *shader,
                              union r600_shader_key *key);

/* In place of r600_create_vertex_fetch_shader, likewise. */
void *r600_kiln_create_fetch_shader(struct pipe_context *pipe, unsigned count,
                                    const struct pipe_vertex_element *elements);

/* In place of evergreen_setup_tess_constants, whose layout it also gives to our stages. */
void r600_kiln_setup_tess_constants(struct r600_context *context, const struct pipe_draw_info *draw, unsigned *patches);

/* In place of eg_setup_buffer_constants, which it adds to. */
void r600_kiln_setup_buffer_constants(struct r600_context *context, int stage);

/* Adds what a variant depends on and Mesa's key lacks. */
void r600_kiln_extend_key(const struct r600_context *context, const struct r600_pipe_shader_selector *selector,
                          union r600_shader_key *key);

/* Writes the packets that set a shader's registers. Returns false if the shader is Mesa's. */
bool r600_kiln_update_state(struct pipe_context *pipe, struct r600_pipe_shader *shader);

#endif
