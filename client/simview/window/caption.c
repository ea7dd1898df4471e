#include "client/simview/window/caption.h"

#include "client/common/terminal.h"
#include "client/simview/drawing/strain.h"

#include <cairo.h>
#include <math.h>
#include <string.h>

enum {
    FONT_SIZE = 13,
    LINE = 19,
    MARGIN = 10,
    HEIGHT = 6 * LINE,
    DECADE_WIDTH = 56,
    BAR_HEIGHT = 9
}; // pixels

// On a dark outline, to be legible over smoke. Text that is not UTF-8 would stop cairo, so it is escaped.
static void paint_text(cairo_t *painter, double x, double y, const char *text, const float colour[3]) {
    char escaped[1024] = "";
    FILE *stream = fmemopen(escaped, sizeof escaped - 1, "w");
    if (!stream)
        return;
    terminal_put(text, stream);
    fclose(stream);
    cairo_move_to(painter, x, y);
    cairo_text_path(painter, escaped);
    cairo_set_source_rgba(painter, 0, 0, 0, 0.55);
    cairo_stroke(painter);
    cairo_move_to(painter, x, y);
    cairo_set_source_rgb(painter, colour[0], colour[1], colour[2]);
    cairo_show_text(painter, escaped);
}

static void paint_legend(cairo_t *painter, double top) {
    cairo_pattern_t *ramp = cairo_pattern_create_linear(MARGIN, 0, MARGIN + STRAIN_DECADES * DECADE_WIDTH, 0);
    for (int decade = 0; decade <= STRAIN_DECADES; decade++) {
        const float *colour = strain_colours[decade];
        cairo_pattern_add_color_stop_rgb(ramp, (double)decade / STRAIN_DECADES, colour[0], colour[1],
                                         colour[2]);
        char label[16];
        snprintf(label, sizeof label, "%g%%", 100 * pow(10, decade - STRAIN_DECADES));
        paint_text(painter, MARGIN + decade * DECADE_WIDTH, top + BAR_HEIGHT + FONT_SIZE + 2, label,
                   (float[]){0.9f, 0.9f, 0.9f});
    }
    cairo_new_path(painter);
    cairo_rectangle(painter, MARGIN, top, STRAIN_DECADES * DECADE_WIDTH, BAR_HEIGHT);
    cairo_set_source(painter, ramp);
    cairo_fill(painter);
    cairo_pattern_destroy(ramp);
}

static void paint(cairo_surface_t *surface, const struct caption_content *content) {
    cairo_t *painter = cairo_create(surface);
    cairo_select_font_face(painter, "monospace", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(painter, FONT_SIZE);
    cairo_set_line_width(painter, 3);
    cairo_set_line_join(painter, CAIRO_LINE_JOIN_ROUND);
    paint_text(painter, MARGIN, LINE, content->status, (float[]){0.95f, 0.95f, 0.95f});
    paint_text(painter, MARGIN, 2 * LINE, content->hint, (float[]){0.6f, 0.65f, 0.72f});
    paint_text(painter, MARGIN, 3 * LINE, content->notice, (float[]){1, 0.75f, 0.3f});
    if (content->has_legend)
        paint_legend(painter, (*content->notice ? 3.6 : 2.6) * LINE);
    cairo_destroy(painter);
    cairo_surface_flush(surface);
}

static void select_texture(const struct caption *caption) {
    glActiveTexture(GL_TEXTURE0);
    glBindTexture(GL_TEXTURE_2D, caption->texture);
}

bool caption_set(struct caption *caption, const struct caption_content *content, int width) {
    if (width == caption->width && memcmp(content, &caption->content, sizeof *content) == 0)
        return false;
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, width, HEIGHT);
    const bool ok = cairo_surface_status(surface) == CAIRO_STATUS_SUCCESS;
    if (ok) {
        paint(surface, content);
        if (!caption->texture)
            glGenTextures(1, &caption->texture);
        select_texture(caption);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, width, HEIGHT, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                     cairo_image_surface_get_data(surface));
        caption->content = *content;
        caption->width = width;
    }
    cairo_surface_destroy(surface);
    return ok;
}

void caption_destroy(struct caption *caption) {
    glDeleteTextures(1, &caption->texture);
}

void caption_draw(const struct caption *caption, GLuint program, int height) {
    select_texture(caption);
    glUseProgram(program);
    glViewport(0, height - HEIGHT, caption->width, HEIGHT);
    glDisable(GL_DEPTH_TEST);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glDisable(GL_BLEND);
}
