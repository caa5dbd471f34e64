/* Makes the fetch shader for a list of vertex elements. Element i goes to R(i + 1), as either compiler expects. */
#include "bridge.h"
#include "util/format/u_format.h"
#include "util/u_memory.h"

#define MAX_WORDS 1024
#define ALIGNMENT 256

/* The KILN_CHANNELS_* of a format, by the widths of its channels, or -1. */
static int channels_of(const struct util_format_description *format)
{
    static const struct { uint8_t widths[4], channels; } BIT_FIELDS[] = {
        { { 10, 10, 10, 2 }, KILN_CHANNELS_XYZ10W2 }, { { 4, 4 }, KILN_CHANNELS_XY4 },
        { { 5, 6, 5 }, KILN_CHANNELS_X5Y6Z5 },        { { 5, 5, 5, 1 }, KILN_CHANNELS_XYZ5W1 },
        { { 1, 5, 5, 5 }, KILN_CHANNELS_X1YZW5 },     { { 4, 4, 4, 4 }, KILN_CHANNELS_XYZW4 },
    };
    uint8_t widths[4];
    for (unsigned i = 0; i < 4; i++)
        widths[i] = format->channel[i].size;
    if (format->format == PIPE_FORMAT_R11G11B10_FLOAT)
        return KILN_CHANNELS_XY11Z10;
    for (unsigned i = 0; i < ARRAY_SIZE(BIT_FIELDS); i++)
        if (!memcmp(BIT_FIELDS[i].widths, widths, sizeof widths))
            return BIT_FIELDS[i].channels;
    int first = widths[0] == 8    ? KILN_CHANNELS_X8
                : widths[0] == 16 ? KILN_CHANNELS_X16
                : widths[0] == 32 ? KILN_CHANNELS_X32
                                  : -1;
    return first < 0 || !format->is_array ? -1 : first + (int)format->nr_channels - 1;
}

static uint8_t number_of(const struct util_format_description *format)
{
    int first = util_format_get_first_non_void_channel(format->format);
    if (first < 0 || format->channel[first].type == UTIL_FORMAT_TYPE_FLOAT)
        return KILN_NUMBER_FLOAT;
    const struct util_format_channel_description *channel = &format->channel[first];
    if (channel->type == UTIL_FORMAT_TYPE_SIGNED)
        return channel->normalized ? KILN_NUMBER_SNORM : channel->pure_integer ? KILN_NUMBER_SINT : KILN_NUMBER_SSCALED;
    return channel->normalized ? KILN_NUMBER_UNORM : channel->pure_integer ? KILN_NUMBER_UINT : KILN_NUMBER_USCALED;
}

static bool describe(const struct pipe_vertex_element *element, unsigned location, kiln_attribute *attribute)
{
    const struct util_format_description *format = util_format_description(element->src_format);
    int channels = channels_of(format);
    *attribute = (kiln_attribute){
        .location = location,
        .buffer = element->vertex_buffer_index,
        .offset = element->src_offset,
        .channels = channels,
        .number = number_of(format),
        .per_instance = element->instance_divisor != 0,
        .divisor = element->instance_divisor,
    };
    /* Both count x, y, z, w, zero and one. */
    for (unsigned i = 0; i < 4; i++)
        attribute->swizzle[i] = KILN_SELECT_X + format->swizzle[i];
    return channels >= 0 && !R600_BIG_ENDIAN;
}

static struct r600_fetch_shader *upload(struct r600_context *context, const uint32_t *code, size_t bytes)
{
    struct r600_fetch_shader *shader = CALLOC_STRUCT(r600_fetch_shader);
    if (shader)
        u_suballocator_alloc(&context->allocator_fetch_shader, bytes, ALIGNMENT, &shader->offset,
                             (struct pipe_resource **)&shader->buffer);
    if (!shader || !shader->buffer) {
        free(shader);
        return NULL;
    }
    char *mapped = r600_buffer_map_sync_with_rings(&context->b, shader->buffer,
                                                   PIPE_MAP_WRITE | PIPE_MAP_UNSYNCHRONIZED | RADEON_MAP_TEMPORARY);
    memcpy(mapped + shader->offset, code, bytes);
    context->b.ws->buffer_unmap(context->b.ws, shader->buffer->buf);
    return shader;
}

void *r600_kiln_create_fetch_shader(struct pipe_context *pipe, unsigned count,
                                    const struct pipe_vertex_element *elements)
{
    struct r600_context *context = (struct r600_context *)pipe;
    kiln_attribute attributes[PIPE_MAX_ATTRIBS];
    kiln_report report = KILN_INIT(kiln_report);
    uint32_t code[MAX_WORDS];
    char reason[MAX_REASON] = "";
    if (!is_ours("fetch"))
        return r600_create_vertex_fetch_shader(pipe, count, elements);

    for (unsigned i = 0; i < count; i++)
        if (!describe(&elements[i], i, &attributes[i]))
            snprintf(reason, sizeof reason, "the format %s", util_format_name(elements[i].src_format));
    if (!reason[0] && kiln_fixed_fetch_shader(attributes, count, code, MAX_WORDS, chip_of(context), &report) != KILN_OK)
        kiln_report_text(&report, reason, sizeof reason);
    log_outcome("fetch", reason);
    return reason[0] ? r600_create_vertex_fetch_shader(pipe, count, elements)
                     : upload(context, code, report.written * sizeof *code);
}
