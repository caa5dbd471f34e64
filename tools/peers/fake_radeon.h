/* What the stand-in device shows to the program that it is preloaded into. */
#ifndef FAKE_RADEON_H
#define FAKE_RADEON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FAKE_RADEON_BANK_SIZE 1024u

/* The registers that one kind of packet sets, numbered in dwords from the first. */
struct fake_radeon_bank {
    uint32_t values[FAKE_RADEON_BANK_SIZE];
    uint8_t is_set[FAKE_RADEON_BANK_SIZE];
};

/* A part of the device's memory. It is empty where nothing is bound. */
struct fake_radeon_range { uint64_t offset, size; };

struct fake_radeon_draw {
    int is_recorded;
    struct fake_radeon_bank context, loops;
    /* By context register: the buffer that the stream named next after setting it.
     * That is how a program's start is given, for the kernel to fill in. */
    struct fake_radeon_range buffers[FAKE_RADEON_BANK_SIZE];
    /* The constants that tell a hull shader how Mesa has laid out the LDS. */
    struct fake_radeon_range lds_layout;
};

/* Copies a range; returns whether it could. */
int fake_radeon_read(void *to, struct fake_radeon_range range);

/* Copies the start of the buffer mapped last. Mesa uploads a shader just
 * before it reports it, so at that moment this is the machine code. */
int fake_radeon_read_last(void *to, size_t size);

/* Gives the registers at the last draw or dispatch that was submitted, and forgets it. */
void fake_radeon_take_draw(struct fake_radeon_draw *to);

/* A buffer, where the card sees it and where the host does. */
struct fake_radeon_mapping { uint64_t address; void *bytes; size_t size; };

/* Runs a command stream, and returns whether it could. It is null unless the software Radeon is preloaded too. */
__attribute__((weak)) bool software_radeon_submit(const uint32_t *packets, size_t packet_words,
                                                  const struct fake_radeon_mapping *mappings, size_t mapping_count);

#endif
