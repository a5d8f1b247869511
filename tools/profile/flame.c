/* The call paths as folded stacks, and as a flame graph in SVG. Its script only adds zooming.
 *
 * Callees hang below their callers, so a few deep paths do not push all else off the first screen.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/names.h"
#include "common/text.h"
#include "profile/reports.h"

enum { WIDTH = 1200, MARGIN = 10, HEADING = 44, ROW = 17, LABEL_INSET = 3 };
static const double NARROWEST = 0.1, CHARACTER_WIDTH = 6.7;

/* A click widens a box to the full width. Names only ever pass through textContent. It takes the
 * margin, the full width, the inset of a label, and the width of a character. */
#define ZOOM_SCRIPT                                                                                \
    "<script><![CDATA[\n"                                                                          \
    "const margin = %d, full = %d, inset = %d, character = %.1f;\n"                                \
    "const boxes = [...document.querySelectorAll('g')].map(group => {\n"                           \
    "  const [title, rect, label] = group.children, read = key => +rect.getAttribute(key);\n"      \
    "  return {group, rect, label, name: [...title.textContent.split('\\n')[0]],\n"                \
    "          x: read('x'), y: read('y'), width: read('width')};\n"                               \
    "});\n"                                                                                        \
    "function zoom(to) {\n"                                                                        \
    "  for (const box of boxes) {\n"                                                               \
    "    const place = x => Math.min(Math.max((x - to.x) / to.width, 0), 1) * full;\n"             \
    "    const left = place(box.x), width = place(box.x + box.width) - left;\n"                    \
    "    const room = Math.floor((width - 2 * inset) / character);\n"                              \
    "    box.group.style.opacity = box.y < to.y ? 0.5 : 1;\n"                                      \
    "    box.rect.setAttribute('x', margin + left);\n"                                             \
    "    box.rect.setAttribute('width', width);\n"                                                 \
    "    box.label.setAttribute('x', margin + left + inset);\n"                                    \
    "    box.label.textContent = room < 3 ? '' : box.name.length <= room ? box.name.join('')\n"    \
    "        : box.name.slice(0, room - 1).join('') + '\u2026';\n"                                 \
    "  }\n"                                                                                        \
    "}\n"                                                                                          \
    "for (const box of boxes) box.group.onclick = () => zoom(box);\n"                              \
    "]]></script>\n"

typedef struct Path {
    const Node *node;
    const struct Path *caller;
} Path;

/* A semicolon would start another frame. */
static void write_path(FILE *out, const Path *path) {
    if (path->caller) {
        write_path(out, path->caller);
        fputc(';', out);
    }
    char *name = format_text("%s", path->node->procedure->function->name);
    for (char *semicolon = name; (semicolon = strchr(semicolon, ';'));)
        *semicolon = ':';
    write_text(out, name);
    free(name);
}

static void fold_children(FILE *out, const Node *parent, const Path *caller) {
    for (const Node *child = parent->first_child; child; child = child->next) {
        Path path = {child, caller};
        UINT64 self = node_self(child);
        if (self) {
            write_path(out, &path);
            fprintf(out, " %" PRIu64 "\n", self);
        }
        fold_children(out, child, &path);
    }
}

void write_folded_stacks(FILE *out, const Node *root) {
    fold_children(out, root, NULL);
}

typedef struct {
    FILE *out;
    UINT64 total;
} Picture;

static double width_of(const Picture *picture, const Node *node) {
    return percent(node->inclusive, picture->total) * (WIDTH - 2 * MARGIN) / 100;
}

static int rows_of(const Picture *picture, const Node *node) {
    int most = 0;
    for (const Node *child = node->first_child; child; child = child->next) {
        int rows = width_of(picture, child) >= NARROWEST ? rows_of(picture, child) : 0;
        most = rows > most ? rows : most;
    }
    return most + 1;
}

/* The program is warm and its libraries are cool. The shade follows from the name. */
static void write_colour(FILE *out, const Function *function) {
    unsigned hash = 0;
    for (const char *each = function ? function->name : ""; *each; each++)
        hash = hash * 31 + (unsigned char)*each;
    if (!function)
        fputs("#ccc", out);
    else if (IMG_IsMainExecutable(function->image))
        fprintf(out, "#%02x%02x%02x", 240 + hash % 16, 140 + hash / 16 % 70, 70 + hash / 2048 % 40);
    else
        fprintf(out, "#%02x%02x%02x", 130 + hash % 40, 180 + hash / 64 % 35,
                220 + hash / 4096 % 30);
}

static void write_label(FILE *out, const char *name, double x, int y, double width) {
    int room = (int)((width - 2 * LABEL_INSET) / CHARACTER_WIDTH);
    if (room < 3) {
        fprintf(out, "<text y=\"%d\"/>", y + ROW - 5);
        return;
    }
    bool fits = strlen(name) <= (size_t)room;
    while (!fits && room > 1 && (name[room - 1] & 0xc0) == 0x80) /* inside a UTF-8 character */
        room--;
    char *label = format_text("%.*s%s", room - !fits, name, fits ? "" : "\u2026");
    fprintf(out, "<text x=\"%.1f\" y=\"%d\">", x + LABEL_INSET, y + ROW - 5);
    write_xml_text(out, label);
    fputs("</text>", out);
    free(label);
}

static void draw(const Picture *picture, const Node *node, double x, int y) {
    FILE *out = picture->out;
    const Function *function = node->procedure ? node->procedure->function : NULL;
    const char *name = function ? function->name : "all";
    double width = width_of(picture, node);
    fputs("<g><title>", out);
    write_xml_text(out, name);
    fprintf(out, "\n%s instructions, %.2f%%\n", grouped(node->inclusive).text,
            percent(node->inclusive, picture->total));
    write_xml_text(out, function ? function->image_path : "");
    fprintf(out, "</title><rect x=\"%.4f\" y=\"%d\" width=\"%.4f\" height=\"%d\" fill=\"", x, y,
            width, ROW);
    write_colour(out, function);
    fputs("\"/>", out);
    write_label(out, name, x, y, width);
    fputs("</g>\n", out);
    for (const Node *child = node->first_child; child; child = child->next) {
        if (width_of(picture, child) >= NARROWEST)
            draw(picture, child, x, y + ROW);
        x += width_of(picture, child);
    }
}

void write_flame_graph(FILE *out, const Node *root) {
    Picture picture = {out, root->inclusive};
    int bottom = HEADING + ROW * rows_of(&picture, root);
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "font-family=\"monospace\" font-size=\"11\">\n"
            "<style>g{cursor:pointer} g rect{stroke:#fff;stroke-width:.4} g:hover "
            "rect{stroke:#000}</style>\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
            "<text x=\"%d\" y=\"26\" font-size=\"16\">%s instructions in ",
            WIDTH, bottom + MARGIN, MARGIN, grouped(root->inclusive).text);
    write_xml_text(out, file_name(tool.command[0]));
    fprintf(out,
            "</text>\n<text x=\"%d\" y=\"26\" text-anchor=\"end\" fill=\"#666\">"
            "Click a box to zoom, and \"all\" to go back</text>\n",
            WIDTH - MARGIN);
    draw(&picture, root, MARGIN, HEADING);
    fprintf(out, ZOOM_SCRIPT, MARGIN, WIDTH - 2 * MARGIN, LABEL_INSET, CHARACTER_WIDTH);
    fputs("</svg>\n", out);
}
