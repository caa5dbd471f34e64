# Builds the layer against an installed library, and puts its manifest beside it. Then:
#   VK_LAYER_PATH=build VK_INSTANCE_LAYERS=VK_LAYER_KILN_optimize vkcube
BUILD = build
CFLAGS ?= -O2 -Wall -Wextra

# The static library is linked in, and hidden from the application.
$(BUILD)/libkiln_layer.so: layer.c VK_LAYER_KILN_optimize.json
	mkdir -p "$(BUILD)"
	$(CC) $(CFLAGS) -shared -fPIC -fvisibility=hidden -pthread -Wl,--exclude-libs,ALL -o $@ $< \
		$(shell pkg-config --cflags --libs-only-L kiln) -l:libkiln.a
	cp VK_LAYER_KILN_optimize.json "$(BUILD)"
