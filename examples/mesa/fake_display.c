/* A stand-in screen and clock for a program that draws through KMS and GBM, such as glmark2-drm. It is preloaded.
 *
 * The screen has the size FAKE_DISPLAY_SIZE (WIDTHxHEIGHT), and each frame replaces the PPM file FAKE_DISPLAY_FRAME.
 * The clock moves by a fixed step a frame, so that an animation shows the same picture however long drawing takes.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <gbm.h>
#include <xf86drm.h>
#include <xf86drmMode.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define FRAME_MILLISECONDS 700

static long frames;
static uint32_t only_id = 1;
static drmModeModeInfo mode;
static void *flip_data;

static void fail(const char *why)
{
    fprintf(stderr, "fake display: %s\n", why);
    exit(1);
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_MONOTONIC)
        return syscall(SYS_clock_gettime, clock, now);
    long milliseconds = (frames + 1) * FRAME_MILLISECONDS;
    *now = (struct timespec){ milliseconds / 1000, milliseconds % 1000 * 1000000 };
    return 0;
}

void srand(unsigned seed) {}

/* The pixels are XRGB8888. */
struct gbm_bo *gbm_surface_lock_front_buffer(struct gbm_surface *surface)
{
    __typeof__(gbm_surface_lock_front_buffer) *lock = dlsym(RTLD_NEXT, __func__);
    struct gbm_bo *frame = lock(surface);
    uint32_t stride, width = mode.hdisplay, height = mode.vdisplay;
    void *mapping = NULL;
    const uint8_t *bytes = frame ? gbm_bo_map(frame, 0, 0, width, height, GBM_BO_TRANSFER_READ, &stride, &mapping) : NULL;
    FILE *file = getenv("FAKE_DISPLAY_FRAME") ? fopen(getenv("FAKE_DISPLAY_FRAME"), "wb") : NULL;
    if (!bytes || !file)
        fail("the frame cannot be read, or FAKE_DISPLAY_FRAME cannot be written");
    fprintf(file, "P6\n%u %u\n255\n", width, height);
    for (uint32_t y = 0; y < height; y++)
        for (const uint8_t *pixel = bytes + y * stride; pixel < bytes + y * stride + 4 * width; pixel += 4)
            fprintf(file, "%c%c%c", pixel[2], pixel[1], pixel[0]);
    fclose(file);
    gbm_bo_unmap(frame, mapping);
    frames++;
    return frame;
}

drmModeResPtr drmModeGetResources(int fd)
{
    static drmModeRes all = { .count_crtcs = 1, .crtcs = &only_id, .count_connectors = 1, .connectors = &only_id,
                              .count_encoders = 1, .encoders = &only_id };
    return &all;
}

drmModeConnectorPtr drmModeGetConnector(int fd, uint32_t id)
{
    static drmModeConnector connector = { .connector_id = 1, .encoder_id = 1, .connection = DRM_MODE_CONNECTED,
                                          .count_modes = 1, .modes = &mode, .count_encoders = 1, .encoders = &only_id };
    const char *size = getenv("FAKE_DISPLAY_SIZE");
    if (!size || sscanf(size, "%hux%hu", &mode.hdisplay, &mode.vdisplay) != 2)
        fail("FAKE_DISPLAY_SIZE is not WIDTHxHEIGHT");
    return &connector;
}

drmModeEncoderPtr drmModeGetEncoder(int fd, uint32_t id)
{
    static drmModeEncoder encoder = { .encoder_id = 1, .crtc_id = 1, .possible_crtcs = 1 };
    return &encoder;
}

drmModeCrtcPtr drmModeGetCrtc(int fd, uint32_t id)
{
    static drmModeCrtc crtc = { .crtc_id = 1 };
    return &crtc;
}

void drmModeFreeResources(drmModeResPtr all) {}
void drmModeFreeConnector(drmModeConnectorPtr connector) {}
void drmModeFreeEncoder(drmModeEncoderPtr encoder) {}
void drmModeFreeCrtc(drmModeCrtcPtr crtc) {}
int drmSetMaster(int fd) { return 0; }
int drmModeRmFB(int fd, uint32_t id) { return 0; }

int drmModeAddFB2(int fd, uint32_t width, uint32_t height, uint32_t format, const uint32_t handles[4],
                  const uint32_t pitches[4], const uint32_t offsets[4], uint32_t *id, uint32_t flags)
{
    *id = only_id;
    return 0;
}

int drmModeSetCrtc(int fd, uint32_t crtc, uint32_t buffer, uint32_t x, uint32_t y, uint32_t *connectors, int count,
                   drmModeModeInfoPtr wanted)
{
    return 0;
}

int drmModePageFlip(int fd, uint32_t crtc, uint32_t buffer, uint32_t flags, void *data)
{
    flip_data = data;
    return 0;
}

int drmHandleEvent(int fd, drmEventContextPtr events)
{
    if (flip_data)
        events->page_flip_handler(fd, frames, 0, 0, flip_data);
    flip_data = NULL;
    return 0;
}
