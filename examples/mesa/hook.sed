# Puts the calls of bridge/r600_kiln.h into Mesa's r600 driver. It is run, with -E, over each file that `build` names.

# r600_shader.h: our part of a compiled shader, and of the key, where `of_stage` leaves room for Mesa's part.
# `ring_ends` has for each varying its slot in the geometry shader's ring plus one, or 0.
/^union r600_shader_key \{/ {
    i #include "kiln/r600_kiln.h"
    a struct { unsigned of_stage; bool passes_primitive_id; uint8_t ring_ends[64]; } kiln;
}
/^struct r600_pipe_shader \{/ a struct r600_kiln_state *kiln;

# r600_shader.c
s/= r600_shader_from_nir\(/= r600_kiln_shader_from_nir(/
# Mesa's optimiser and its listing take only its own compiler's structures.
/^\tif \(!shader->shader.bc.bytecode\)/ i if (shader->kiln) use_sb = dump = false;

# r600_state_common.c and evergreen_compute.c
s/^\t+eg_setup_buffer_constants\(/r600_kiln_setup_buffer_constants(/
s/= r600_create_vertex_fetch_shader;/= r600_kiln_create_fetch_shader;/
s/^\t+evergreen_setup_tess_constants\(/r600_kiln_setup_tess_constants(/
s/^\t+(r600_shader_selector_key\(.*\));/\1, r600_kiln_extend_key((struct r600_context *)ctx, sel, \&key);/

# r600_state.c and evergreen_state.c
/^void (r600|evergreen)_update_(ps|vs|es|gs|hs|ls)_state\(/ {
    n
    a if (r600_kiln_update_state(ctx, shader)) return;
}

# meson.build
/^libr600 = static_library/ i subdir('kiln')
s/^  dependencies: \[dep_libdrm_radeon,/& dep_kiln,/
