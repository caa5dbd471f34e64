/* A part of Arm's MPS2 AN386, as QEMU models it. The stack is at the bottom of RAM, so that an overflow faults. */
MEMORY
{
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 384K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 96K
}

ENTRY(reset)

SECTIONS
{
  .text : { KEEP(*(.vectors)) *(.text .text.* .rodata .rodata.*) } > FLASH
  .stack (NOLOAD) : { . += 16K; stack_top = .; } > RAM
  .data : { data_start = .; *(.data .data.*) data_end = .; } > RAM AT > FLASH
  .bss : { bss_start = .; *(.bss .bss.* COMMON) bss_end = .; } > RAM
  data_in_flash = LOADADDR(.data);
  /DISCARD/ : { *(.ARM.exidx* .ARM.extab*) }
}
