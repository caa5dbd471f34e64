# Builds and installs the C library. docs/embedding.md has the details.
#
#   make install PREFIX=/usr/local [DESTDIR=...]
#   make static TARGET=thumbv7em-none-eabihf CROSS=arm-none-eabi- FEATURES=

# The workspace, or this folder if `cargo package` made it.
ROOT := $(if $(wildcard Cargo.toml.orig),.,..)

PREFIX ?= /usr/local
LIBDIR = $(PREFIX)/lib
INCLUDEDIR = $(PREFIX)/include
# A Cargo profile: `release`, or `checked` for a quick build with assertions.
PROFILE = release
# A Rust target, and the prefix of its binutils.
TARGET =
CROSS =
FEATURES = default
# The calls to keep. The code that only the others need is left out.
EXPORTS = $(shell $(NM) --defined-only --extern-only $(ARCHIVE) 2>/dev/null | sed -n 's/.* T \(kiln_.*\)/\1/p')

CARGO ?= cargo
CARGO_FLAGS ?= --locked
CARGO_TARGET_DIR ?= $(abspath $(ROOT)/target)
CBINDGEN ?= cbindgen
NM = $(CROSS)nm
OBJCOPY = $(CROSS)objcopy
LD = $(CROSS)ld
AR = $(CROSS)ar

VERSION := $(firstword $(shell sed -n 's/^version = "\(.*\)"/\1/p' $(ROOT)/Cargo.toml))
# This changes only if the ABI breaks.
SONAME := libkiln.so.0
CARGO_OUT := $(CARGO_TARGET_DIR)/$(if $(TARGET),$(TARGET)/)$(PROFILE)
ARCHIVE := $(CARGO_OUT)/libkiln_ffi.a
# Not `kiln`, which is the command.
BUILD = $(CARGO_OUT)/libkiln

.PHONY: all static shared install uninstall header clean always
.DELETE_ON_ERROR:

all: static shared
static: $(BUILD)/libkiln.a
shared: $(BUILD)/libkiln.so

$(ARCHIVE): always
	$(CARGO) rustc $(CARGO_FLAGS) --package kiln-ffi --profile $(PROFILE) $(if $(TARGET),--target $(TARGET)) \
		--target-dir "$(CARGO_TARGET_DIR)" --no-default-features --features "$(FEATURES)" --crate-type staticlib \
		-- --cfg kiln_standalone $(RUSTC_FLAGS)

# Rust's own archive is not safe in a driver: its panic handler collides with another Rust library's, and its fmodf
# can replace libm's. So it becomes one object, in which only our calls are global.
$(BUILD)/kiln.o: $(ARCHIVE) always
	mkdir -p $(BUILD)
	$(LD) -r --gc-sections --force-group-allocation $(addprefix -u ,$(EXPORTS)) -o $@ $(ARCHIVE)
	$(OBJCOPY) $(addprefix --keep-global-symbol=,$(EXPORTS)) --remove-section=.llvmbc --remove-section=.llvmcmd $@
	$(OBJCOPY) --strip-unneeded $@

$(BUILD)/libkiln.a: $(BUILD)/kiln.o
	rm -f $@
	$(AR) rcsD $@ $<

$(BUILD)/libkiln.so: $(BUILD)/kiln.o
	$(CC) -shared -Wl,-soname,$(SONAME) -Wl,--no-undefined -Wl,-Bsymbolic $(LDFLAGS) -o $@ $<

# The dynamic linker does not look outside /usr.
RPATH_FLAG = -Wl,-rpath,"$${libdir}"
RPATH = $(if $(filter /usr/%,$(firstword $(LIBDIR))),,$(RPATH_FLAG))
FILL = sed -e 's|@PREFIX@|$(PREFIX)|g' -e 's|@LIBDIR@|$(LIBDIR)|g' -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|g' \
	-e 's|@VERSION@|$(VERSION)|g' -e 's|@SONAME@|$(SONAME)|g' -e 's|@RPATH@|$(RPATH)|g'
LIB = $(DESTDIR)$(LIBDIR)

install: all
	$(if $(filter /%,$(firstword $(PREFIX))),,$(error PREFIX must be an absolute path))
	install -d "$(DESTDIR)$(INCLUDEDIR)" "$(LIB)/pkgconfig" "$(LIB)/cmake/kiln"
	install -m 644 include/kiln.h "$(DESTDIR)$(INCLUDEDIR)"
	install -m 644 $(BUILD)/libkiln.a "$(LIB)"
	install -m 755 $(BUILD)/libkiln.so "$(LIB)/libkiln.so.$(VERSION)"
	ln -sf libkiln.so.$(VERSION) "$(LIB)/$(SONAME)"
	ln -sf $(SONAME) "$(LIB)/libkiln.so"
	$(FILL) kiln.pc.in > "$(LIB)/pkgconfig/kiln.pc"
	$(FILL) kiln-config.cmake.in > "$(LIB)/cmake/kiln/kiln-config.cmake"
	$(FILL) kiln-config-version.cmake.in > "$(LIB)/cmake/kiln/kiln-config-version.cmake"

uninstall:
	rm -f "$(DESTDIR)$(INCLUDEDIR)/kiln.h" "$(LIB)/libkiln.a" "$(LIB)/libkiln.so" "$(LIB)/$(SONAME)" \
		"$(LIB)/libkiln.so.$(VERSION)" "$(LIB)/pkgconfig/kiln.pc"
	rm -rf "$(LIB)/cmake/kiln"

header:
	KILN_NUMBERS=write $(CARGO) test $(CARGO_FLAGS) --quiet --package shaderkiln --test abi as_generated
	$(CBINDGEN) --quiet --output ../include/kiln.h

clean:
	rm -rf $(BUILD)

include cross.mk
