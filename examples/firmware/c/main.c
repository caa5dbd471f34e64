/* Compiles a shader that lies in flash, in a static arena, and prints its machine code. */
#include <kiln.h>

#include "board.h"

extern const unsigned char shader[], shader_end[];
__asm__(".section .rodata.shader, \"a\"\nshader: .incbin \"" SHADER "\"\nshader_end:\n.text");

static unsigned char arena[64 * 1024];

static void print_word(uint32_t word) {
    char line[] = "00000000\n";
    for (int digit = 7; digit >= 0; digit--, word >>= 4) line[digit] = "0123456789abcdef"[word & 0xF];
    board_print(line);
}

int main(void) {
    kiln_program program = KILN_INIT(kiln_program);
    kiln_report report = KILN_INIT(kiln_report);
    size_t shader_size = (size_t)(shader_end - shader);
    if (kiln_compile(shader, shader_size, arena, sizeof arena, NULL, NULL, &program, &report) != KILN_OK) {
        char text[128];
        kiln_report_text(&report, text, sizeof text);
        board_print(text);
        board_print("\n");
        return 1;
    }
    for (uint32_t word = 0; word < program.code_words; word++) print_word(program.code[word]);
    return 0;
}
