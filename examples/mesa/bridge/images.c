/* Textures and storage images. */
#include "translator.h"

#define TEXEL(type) KILN_VECTOR(type, 4)

/* The members of an image's declaration that its dimensions decide. */
static kiln_variable shaped(enum glsl_sampler_dim dimensions, bool is_array, uint8_t type)
{
    kiln_variable image = { .space = KILN_SPACE_OPAQUE,
                            .data_type = TEXEL(type),
                            .flags = is_array ? KILN_VARIABLE_ARRAYED : 0 };
    switch (dimensions) {
    case GLSL_SAMPLER_DIM_1D: image.dim = KILN_DIM_1D; break;
    case GLSL_SAMPLER_DIM_3D: image.dim = KILN_DIM_3D; break;
    case GLSL_SAMPLER_DIM_CUBE: image.dim = KILN_DIM_CUBE; break;
    case GLSL_SAMPLER_DIM_RECT: image.dim = KILN_DIM_RECT; break;
    case GLSL_SAMPLER_DIM_BUF: image.dim = KILN_DIM_BUFFER; break;
    case GLSL_SAMPLER_DIM_MS: image.flags |= KILN_VARIABLE_MULTISAMPLED; FALLTHROUGH;
    default: image.dim = KILN_DIM_2D;
    }
    return image;
}

/* One unit may be used in several forms, each of which is a variable. */
static uint32_t form_of(const kiln_variable *image)
{
    return image->dim | (image->data_type == TEXEL(F32)) << 3 | (image->elements != 0) << 4 | image->flags >> 4;
}

/* How many units there are from `first` to the end of the array that it is in. */
static unsigned units_from(const nir_shader *nir, unsigned first)
{
    nir_foreach_uniform_variable(variable, nir) {
        unsigned end = variable->data.binding + glsl_get_aoa_size(variable->type);
        if (glsl_type_is_sampler(glsl_without_array(variable->type)) && variable->data.binding <= first && first < end)
            return end - first;
    }
    return MAX2(BITSET_LAST_BIT(nir->info.textures_used), first + 1) - first;
}

static kiln_value texture_of(struct translator *t, const nir_tex_instr *tex, uint8_t type)
{
    int index = nir_tex_instr_src_index(tex, nir_tex_src_texture_offset);
    kiln_variable variable = shaped(tex->sampler_dim, tex->is_array, type);
    variable.resource = KILN_RESOURCE_SAMPLED_TEXTURE;
    variable.flags |= tex->is_shadow ? KILN_VARIABLE_DEPTH : 0;
    variable.elements = index < 0 ? 0 : units_from(t->variant->nir, tex->texture_index);

    uint64_t key = resource_key(TEXTURE, tex->sampler_index << 16 | tex->texture_index, form_of(&variable));
    kiln_value texture = find_resource(t, key);
    if (!texture) {
        kiln_slots slots = { .chosen = KILN_SLOT_RESOURCE | KILN_SLOT_SAMPLER,
                             .resource = R600_MAX_CONST_BUFFERS + tex->texture_index, .sampler = tex->sampler_index };
        texture = declare_resource(t, key, variable, slots);
    }
    return index < 0 ? texture : element_of(t, texture, tex->src[index].src, 0);
}

/* A projection divides the coordinate, but for its layer, and the reference. */
static kiln_value projected(struct translator *t, const nir_tex_instr *tex, nir_src source, unsigned count,
                            unsigned divided)
{
    int projector = nir_tex_instr_src_index(tex, nir_tex_src_projector);
    kiln_value lanes[MAX_COMPONENTS];
    for (unsigned i = 0; i < count; i++) {
        lanes[i] = get(t, source, i, F32);
        if (projector >= 0 && i < divided)
            lanes[i] = FLOAT_OP(t, FMUL, F32, lanes[i], FLOAT_OP(t, RCP, F32, get(t, tex->src[projector].src, 0, F32)));
    }
    return vector_of(t, lanes, count, F32);
}

static void add_operand(struct translator *t, const nir_tex_instr *tex, unsigned index, kiln_value *operands)
{
    nir_src source = tex->src[index].src;
    uint8_t type = type_of(nir_tex_instr_src_type(tex, index), 32);
    unsigned count = nir_tex_instr_src_size(tex, index);
    bool has_levels = tex->sampler_dim != GLSL_SAMPLER_DIM_BUF && tex->sampler_dim != GLSL_SAMPLER_DIM_MS;
    switch (tex->src[index].src_type) {
    case nir_tex_src_coord:
        /* A query of the level may come without the layer. */
        operands[KILN_TEXTURE_COORDINATE] =
            type == F32 ? projected(t, tex, source, count, count - tex->is_array) : get_vector(t, source, count, I32);
        break;
    case nir_tex_src_comparator: operands[KILN_TEXTURE_REFERENCE] = projected(t, tex, source, 1, 1); break;
    case nir_tex_src_bias:
    case nir_tex_src_lod:
        if (has_levels)
            operands[KILN_TEXTURE_LEVEL] = get(t, source, 0, type);
        break;
    case nir_tex_src_ms_index: operands[KILN_TEXTURE_LEVEL] = get(t, source, 0, I32); break;
    case nir_tex_src_offset: operands[KILN_TEXTURE_OFFSET] = get_vector(t, source, count, I32); break;
    case nir_tex_src_ddx: operands[KILN_TEXTURE_DDX] = get_vector(t, source, count, F32); break;
    case nir_tex_src_ddy: operands[KILN_TEXTURE_DDY] = get_vector(t, source, count, F32); break;
    case nir_tex_src_min_lod: operands[KILN_TEXTURE_MIN_LOD] = get(t, source, 0, F32); break;
    case nir_tex_src_projector:
    case nir_tex_src_texture_offset:
    case nir_tex_src_sampler_offset: break;
    default: refuse(t->variant, "a texture's operand of kind %d", tex->src[index].src_type);
    }
}

static unsigned sides_of(enum glsl_sampler_dim dimensions, bool is_array)
{
    return glsl_get_sampler_dim_coordinate_components(dimensions) - (dimensions == GLSL_SAMPLER_DIM_CUBE) + is_array;
}

void translate_texture(struct translator *t, const nir_tex_instr *tex)
{
    uint8_t type = type_of(tex->dest_type, 32);
    kiln_value operands[KILN_TEXTURE_OPERANDS] = { 0 };
    /* The old shadow functions give four components, which the driver's swizzle makes of the one result. */
    unsigned lanes = tex->is_shadow && tex->dest.ssa.num_components == 1 ? 1 : 4;
    uint32_t op;
    t->math = KILN_FAST_MATH;
    operands[KILN_TEXTURE_IMAGE] = operands[KILN_TEXTURE_SAMPLER] = texture_of(t, tex, type);
    for (unsigned i = 0; i < tex->num_srcs; i++)
        add_operand(t, tex, i, operands);

    switch (tex->op) {
    case nir_texop_tex:
    case nir_texop_txb:
        op = t->stage == MESA_SHADER_FRAGMENT ? KILN_OP_SAMPLE : KILN_OP_SAMPLE_LOD;
        if (op == KILN_OP_SAMPLE_LOD && !operands[KILN_TEXTURE_LEVEL])
            operands[KILN_TEXTURE_LEVEL] = real(t, F32, 0);
        break;
    case nir_texop_txl: op = KILN_OP_SAMPLE_LOD; break;
    case nir_texop_txd: op = KILN_OP_SAMPLE_GRAD; break;
    case nir_texop_txf:
    case nir_texop_txf_ms: op = KILN_OP_FETCH, lanes = 4; break;
    case nir_texop_tg4:
        op = KILN_OP_GATHER, lanes = 4;
        operands[KILN_TEXTURE_LEVEL] = tex->is_shadow ? 0 : integer(t, tex->component);
        break;
    case nir_texop_lod: op = KILN_OP_QUERY_LOD, lanes = 2; break;
    case nir_texop_txs: op = KILN_OP_IMAGE_SIZE, lanes = sides_of(tex->sampler_dim, tex->is_array); break;
    case nir_texop_query_levels:
    case nir_texop_texture_samples:
        op = tex->op == nir_texop_query_levels ? KILN_OP_IMAGE_LEVELS : KILN_OP_IMAGE_SAMPLES, lanes = 1;
        operands[KILN_TEXTURE_LEVEL] = 0;
        break;
    default:
        refuse(t->variant, "the texture operation %d", tex->op);
        return;
    }
    unsigned count = KILN_TEXTURE_OPERANDS;
    while (count && !operands[count - 1])
        count--;
    set_vector(t, &tex->dest.ssa, kiln_build_op(t->builder, op, KILN_VECTOR(type, lanes), 0, 0, operands, count), lanes,
               type);
}

/* The units from the first to the last image that has the intrinsic's dimensions. */
static void find_units(const nir_shader *nir, const nir_intrinsic_instr *intrinsic, unsigned *first, unsigned *end)
{
    *first = nir->info.num_images, *end = 0;
    nir_foreach_image_variable(variable, nir) {
        const struct glsl_type *type = glsl_without_array(variable->type);
        if (glsl_get_sampler_dim(type) == nir_intrinsic_image_dim(intrinsic) &&
            glsl_sampler_type_is_array(type) == nir_intrinsic_image_array(intrinsic)) {
            *first = MIN2(*first, variable->data.driver_location);
            *end = MAX2(*end, variable->data.driver_location + MAX2(glsl_get_aoa_size(variable->type), 1));
        }
    }
    if (*first >= *end)
        *first = 0, *end = nir->info.num_images;
}

static kiln_value image_of(struct translator *t, const nir_intrinsic_instr *intrinsic, uint8_t type)
{
    enum gl_access_qualifier access = nir_intrinsic_access(intrinsic);
    kiln_variable variable = shaped(nir_intrinsic_image_dim(intrinsic), nir_intrinsic_image_array(intrinsic), type);
    unsigned first = scalar_of(t, intrinsic->src[0], 0).bits, end;
    variable.resource = KILN_RESOURCE_STORAGE_IMAGE;
    variable.flags |= (access & ACCESS_COHERENT ? KILN_VARIABLE_COHERENT : 0) |
                      (access & ACCESS_VOLATILE ? KILN_VARIABLE_VOLATILE : 0);
    if (!is_constant(t, intrinsic->src[0])) {
        find_units(t->variant->nir, intrinsic, &first, &end);
        variable.elements = end - first;
    }
    uint64_t key = resource_key(IMAGE, first, form_of(&variable));
    kiln_value image = find_resource(t, key);
    if (!image)
        image = declare_resource(t, key, variable, storage_slots(t, first));
    return variable.elements ? element_of(t, image, intrinsic->src[0], first) : image;
}

bool translate_image(struct translator *t, const nir_intrinsic_instr *intrinsic)
{
    nir_intrinsic_op op = intrinsic->intrinsic;
    const nir_ssa_def *def = &intrinsic->dest.ssa;
    if (op == nir_intrinsic_image_size) {
        unsigned sides = sides_of(nir_intrinsic_image_dim(intrinsic), nir_intrinsic_image_array(intrinsic));
        set_vector(t, def, OP(t, IMAGE_SIZE, KILN_VECTOR(I32, sides), image_of(t, intrinsic, I32)), sides, I32);
        return true;
    }
    if (op == nir_intrinsic_image_samples) {
        set(t, def, 0, OP(t, IMAGE_SAMPLES, I32, image_of(t, intrinsic, I32)), I32);
        return true;
    }
    if (op != nir_intrinsic_image_load && op != nir_intrinsic_image_store && atomic_operation(op) < 0)
        return false;

    uint8_t type = op == nir_intrinsic_image_load    ? type_of(nir_intrinsic_dest_type(intrinsic), 32)
                   : op == nir_intrinsic_image_store ? type_of(nir_intrinsic_src_type(intrinsic), 32)
                                                     : I32;
    kiln_value image = image_of(t, intrinsic, type);
    kiln_value coordinate = get_vector(t, intrinsic->src[1], nir_image_intrinsic_coord_components(intrinsic), I32);
    kiln_value sample =
        nir_intrinsic_image_dim(intrinsic) == GLSL_SAMPLER_DIM_MS ? get(t, intrinsic->src[2], 0, I32) : 0;
    if (op == nir_intrinsic_image_load) {
        set_vector(t, def, OP(t, IMAGE_LOAD, TEXEL(type), image, coordinate, sample), 4, type);
    } else if (op == nir_intrinsic_image_store) {
        kiln_value texel[4];
        for (unsigned i = 0; i < 4; i++)
            texel[i] = get(t, intrinsic->src[3], MIN2(i, intrinsic->num_components - 1u), type);
        OP(t, IMAGE_STORE, KILN_TYPE_VOID, image, coordinate, vector_of(t, texel, 4, type), sample);
    } else {
        kiln_value operand = atomic_operand(t, intrinsic, 3);
        set(t, def, 0,
            kiln_build_op(t->builder, KILN_OP_IMAGE_ATOMIC, I32, atomic_operation(op), 0,
                          OPERANDS(image, coordinate, operand, sample)),
            I32);
    }
    return true;
}
