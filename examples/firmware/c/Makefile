# `make run [SHADER=a.spv]` links the C library into a Cortex-M4 image, and runs that under QEMU.

ROOT := $(abspath ../../..)
CARGO_TARGET_DIR ?= $(ROOT)/target
OUT := $(CARGO_TARGET_DIR)/cross/thumbv7em-none-eabihf/firmware/libkiln
SHADER ?= $(ROOT)/examples/shaders/lit.frag.spv
# The library passes floats in the FPU's registers, so the C code must too.
FLAGS = -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -Os -Wall -Wextra -Werror \
	-nostartfiles --specs=nano.specs -Wl,--gc-sections -T board.ld

.PHONY: run image

run: image
	@qemu-system-arm -M mps2-an386 -display none -serial none -monitor none -kernel $(OUT)/example.elf \
		-chardev stdio,id=console -semihosting-config enable=on,chardev=console </dev/null

image:
	$(MAKE) -C $(ROOT)/ffi cortex-m4
	arm-none-eabi-gcc $(FLAGS) -I$(ROOT)/include -DSHADER='"$(SHADER)"' main.c board.c $(OUT)/libkiln.a -o $(OUT)/example.elf
