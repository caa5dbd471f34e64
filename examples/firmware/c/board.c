/* Start-up code for a Cortex-M4, and a console through semihosting. */
#include "board.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COPROCESSOR_ACCESS (*(volatile uint32_t *)0xE000ED88)
enum { FPU_ACCESS = 0xF << 20 };
enum { SYS_WRITE0 = 0x04, SYS_EXIT = 0x18 };
enum { EXIT_DONE = 0x20026, EXIT_FAILED = 0x20023 };

/* From board.ld. */
extern char data_start[], data_end[], data_in_flash[], bss_start[], bss_end[], stack_top[];
int main(void);

static void call_host(uintptr_t operation, uintptr_t argument) {
    register uintptr_t r0 __asm__("r0") = operation, r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

void board_print(const char *text) {
    call_host(SYS_WRITE0, (uintptr_t)text);
}

static void fault(void) {
    call_host(SYS_EXIT, EXIT_FAILED);
}

/* The library calls this after a panic, which no call of this example can reach. */
void abort(void) {
    for (;;) fault();
}

void reset(void) {
    /* The library uses the FPU, in its state after reset: rounding to nearest, with denormals. */
    COPROCESSOR_ACCESS |= FPU_ACCESS;
    __asm__ volatile("dsb\nisb");
    memcpy(data_start, data_in_flash, (size_t)(data_end - data_start));
    memset(bss_start, 0, (size_t)(bss_end - bss_start));
    call_host(SYS_EXIT, main() == 0 ? EXIT_DONE : EXIT_FAILED);
}

__attribute__((section(".vectors"), used)) static const struct {
    void *stack;
    void (*reset)(void), (*non_maskable)(void), (*hard_fault)(void);
} vectors = {stack_top, reset, fault, fault};
