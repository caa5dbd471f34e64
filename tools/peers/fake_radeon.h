/* What the stand-in device shows to the program that it is preloaded into. */
#ifndef FAKE_RADEON_H
#define FAKE_RADEON_H

#include <stddef.h>
#include <stdint.h>

#define FAKE_RADEON_BANK_SIZE 1024u

/* The registers that one kind of packet sets, numbered in dwords from the first. */
struct fake_radeon_bank {
    uint32_t values[FAKE_RADEON_BANK_SIZE];
    uint8_t is_set[FAKE_RADEON_BANK_SIZE];
};

struct fake_radeon_draw {
    int is_recorded;
    struct fake_radeon_bank context, loops;
};

/* Copies the start of the buffer mapped last. Mesa uploads a shader just
 * before it reports it, so at that moment this is the machine code. */
int fake_radeon_read_last(void *to, size_t size);

/* Gives the registers at the last draw or dispatch that was submitted, and forgets it. */
void fake_radeon_take_draw(struct fake_radeon_draw *to);

#endif
