# The C library for other machines; docs/firmware.md and docs/wii-u.md have the details.
#
#   make cortex-m4 [EXPORTS="kiln_compile kiln_report_text"]
#   make cortex-m4-glsl
#   make cortex-m4-small CHIP=rv730
#   make wii-u [WII_U_CROSS=powerpc-eabi-]

CORTEX_M4_FEATURES ?= cache intel spirv-write
CHIP ?= latte
WII_U_CROSS ?= powerpc-linux-gnu-
CROSS_MAKE = $(MAKE) --no-print-directory static CARGO=./cross-cargo CARGO_TARGET_DIR=$(CARGO_TARGET_DIR)/cross

.PHONY: cortex-m4 cortex-m4-glsl cortex-m4-small wii-u

cortex-m4:
	$(CROSS_MAKE) TARGET=thumbv7em-none-eabihf CROSS=arm-none-eabi- PROFILE=firmware \
		FEATURES="$(CORTEX_M4_FEATURES)"

cortex-m4-glsl:
	$(MAKE) --no-print-directory cortex-m4 CORTEX_M4_FEATURES="$(CORTEX_M4_FEATURES) glsl" \
		BUILD=$(CARGO_TARGET_DIR)/cross/thumbv7em-none-eabihf/firmware/libkiln-glsl

# For one chip, from SPIR-V only, with no feature.
cortex-m4-small:
	KILN_ONLY_CHIP=$(CHIP) KILN_ONLY_SPIRV=1 $(MAKE) --no-print-directory cortex-m4 CORTEX_M4_FEATURES= \
		BUILD=$(CARGO_TARGET_DIR)/cross/thumbv7em-none-eabihf/firmware/libkiln-small

# Rust has no bare-metal PowerPC target, but nothing here calls Linux. The console's loader takes no relocation of
# position-independent code, and the precompiled `core` is such code.
wii-u:
	BUILD_CORE=1 CARGO_TARGET_POWERPC_UNKNOWN_LINUX_GNU_RUSTFLAGS="-C target-cpu=750 -C relocation-model=static" \
		$(CROSS_MAKE) TARGET=powerpc-unknown-linux-gnu CROSS=$(WII_U_CROSS)
