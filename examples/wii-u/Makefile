# Builds libcafeglsl.a, which has CafeGLSL's calls and the compiler in it, and its headers. docs/wii-u.md has the details.
#
#   make [VERSION=0.2] CROSS=powerpc-eabi-      for the console, with devkitPPC and wut
#   make test [VERSION=0.2]                     with Debian's gcc-powerpc-linux-gnu, under QEMU
#   make test CROSS=                            for this machine

VERSION = 0.3
CROSS = powerpc-linux-gnu-
ROOT := $(abspath ../..)
CARGO_TARGET_DIR ?= $(ROOT)/target
BUILD = $(CARGO_TARGET_DIR)/cafeglsl-$(VERSION)$(if $(CROSS),,-host)
CFLAGS = -O2 -Wall -Wextra -Werror

ifeq ($(CROSS),powerpc-eabi-)
DEVKITPRO ?= /opt/devkitpro
MACHINE = -mcpu=750 -meabi -mhard-float -D__WIIU__ -D__WUT__ -I$(DEVKITPRO)/wut/include
else ifneq ($(CROSS),)
MACHINE = -mcpu=750 -fno-pic -static
RUN = qemu-ppc -cpu 750
endif
COMPILE = $(CROSS)gcc -std=gnu11 $(MACHINE) $(CFLAGS)

# Only what these calls need: for Latte, and with no SPIR-V reader. Name another libkiln.a to use that instead.
OWN_LIBKILN = $(CARGO_TARGET_DIR)/libkiln-for-cafeglsl$(if $(CROSS),,-host)/libkiln.a
LIBKILN = $(OWN_LIBKILN)
CALLS = kiln_disassemble kiln_glsl_inputs kiln_gx2_compile_stages kiln_ir_record kiln_ir_variable kiln_read_glsl kiln_report_text
HEADERS = $(foreach folder,include include/cafeglsl,$(BUILD)/$(folder)/CafeGLSLCompiler.h $(BUILD)/$(folder)/cafe_gx2.h)

.PHONY: all test always
.DELETE_ON_ERROR:

all: $(BUILD)/libcafeglsl.a $(HEADERS)

$(OWN_LIBKILN): always
	KILN_ONLY_GLSL=1 KILN_ONLY_CHIP=latte $(MAKE) -C $(ROOT)/ffi $(if $(CROSS),wii-u WII_U_CROSS=$(CROSS),static) \
		FEATURES="glsl stages soft-doubles" EXPORTS="$(CALLS)" BUILD=$(@D)

$(BUILD)/libcafeglsl.a: $(LIBKILN) always
	mkdir -p $(BUILD)
	$(COMPILE) -I. -I$(VERSION) -I$(ROOT)/include -c compiler.c -o $(BUILD)/compiler.o
	$(COMPILE) -I. -I$(VERSION) -I$(ROOT)/include -c $(VERSION)/calls.c -o $(BUILD)/calls.o
	cp $(LIBKILN) $@
	$(CROSS)ar rsD $@ $(BUILD)/compiler.o $(BUILD)/calls.o

%/CafeGLSLCompiler.h: always
	install -D -m 644 $(VERSION)/CafeGLSLCompiler.h $@

%/cafe_gx2.h: always
	install -D -m 644 cafe_gx2.h $@

# The test counts allocations, and makes each fail in turn.
test: all
	$(COMPILE) -I$(BUILD)/include test/common.c test/$(VERSION).c $(BUILD)/libcafeglsl.a -pthread \
		-Wl,--wrap=malloc,--wrap=free,-z,noexecstack -o $(BUILD)/test
	$(RUN) $(BUILD)/test
