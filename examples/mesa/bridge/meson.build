# The driver counts on nir_tgsi_scan_shader, which Mesa makes an empty function unless it is built with LLVM.
r600_c_args += '-DDRAW_LLVM_AVAILABLE'
files_r600 += files('../../../auxiliary/nir/nir_to_tgsi_info.c')

# The bridge is a library of its own, so that only its warnings are errors.
dep_libkiln = dependency('kiln').partial_dependency(compile_args : true)
libbridge = static_library(
  'bridge',
  files('alu.c', 'driver_values.c', 'fetch.c', 'hook.c', 'images.c', 'resources.c', 'state.c', 'target.c',
        'translate.c', 'values.c', 'variables.c', 'varyings.c'),
  c_args : ['-Wall', '-Werror'],
  gnu_symbol_visibility : 'hidden',
  include_directories : ['..', inc_src, inc_mapi, inc_mesa, inc_include, inc_compiler, inc_gallium, inc_gallium_aux, inc_amd_common],
  dependencies : [dep_libkiln, dep_libdrm_radeon, idep_nir_headers],
)
libkiln = cc.find_library('kiln', dirs : dependency('kiln').get_variable('libdir'), static : true)
dep_kiln = declare_dependency(link_with : libbridge, dependencies : libkiln)
