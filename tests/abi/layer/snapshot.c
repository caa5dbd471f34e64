/* Preloaded into vkcube: writes the pixels of its window to the file $SNAPSHOT, in place of closing the window. */
#include <stdio.h>
#include <stdlib.h>
#include <xcb/xcb.h>

xcb_void_cookie_t xcb_destroy_window(xcb_connection_t *x, xcb_window_t window) {
    xcb_get_geometry_reply_t *size = xcb_get_geometry_reply(x, xcb_get_geometry(x, window), NULL);
    xcb_get_image_cookie_t asked =
        xcb_get_image(x, XCB_IMAGE_FORMAT_Z_PIXMAP, window, 0, 0, size->width, size->height, ~0u);
    xcb_get_image_reply_t *image = xcb_get_image_reply(x, asked, NULL);
    FILE *file = fopen(getenv("SNAPSHOT"), "wb");
    fwrite(xcb_get_image_data(image), 1, (size_t)xcb_get_image_data_length(image), file);
    fclose(file);
    return (xcb_void_cookie_t){0};
}
