/* A web page, and whether the files that it loads from its own site are among the artifacts. */
#include "reading.h"

#include "base/text/encode.h"
#include "base/text/path.h"
#include "verifiers/active/markup/html_tree.h"

#include <stdlib.h>

static const char *attribute(const GumboElement *element, const char *name)
{
    const GumboAttribute *found = gumbo_get_attribute(&element->attributes, name);
    return found ? found->value : "";
}

static const char *loaded_address(const GumboElement *element)
{
    if (element->tag == GUMBO_TAG_LINK) {
        bool loads = text_is_one_of(attribute(element, "rel"), "stylesheet modulepreload preload");
        return loads ? attribute(element, "href") : "";
    }
    return element->tag == GUMBO_TAG_SCRIPT || element->tag == GUMBO_TAG_IMG
               ? attribute(element, "src")
               : "";
}

/* Without its query, and unescaped. Empty for an address with a scheme or a host. */
static const char *path_of(struct pool *pool, const char *address)
{
    address += strspn(address, " \t\r\n");
    bool is_elsewhere = address[strcspn(address, ":/?#")] == ':' || text_starts_with(address, "//");
    char *path = pool_bytes(pool, address, is_elsewhere ? 0 : strcspn(address, "?#"));
    char *out = path;
    for (const char *in = path; *in; in++) {
        if (*in == '%' && hex_digit_value(in[1]) >= 0 && hex_digit_value(in[2]) >= 0) {
            *out++ = (char)(hex_digit_value(in[1]) * 16 + hex_digit_value(in[2]));
            in += 2;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    return path;
}

static int compare_name(const void *name, const void *file)
{
    return strcmp(name, (*(const holdgate_file *const *)file)->name);
}

static bool is_artifact(const struct reading *reading, const char *folder, const char *path)
{
    const holdgate_files *files = reading->call->artifacts;
    const char *name = path_normalize(reading->pool, path_join(reading->pool, folder, path));
    return bsearch(name, files->items, files->count, sizeof(*files->items), compare_name);
}

/* The site's root may be any folder above the page, and may be served under any prefix. */
static bool is_under_a_root(const struct reading *reading, const char *path)
{
    for (const char *folder = reading->file->name; !text_equal(folder, ".");) {
        folder = path_parent(reading->pool, folder);
        for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
            if (is_artifact(reading, folder, slash + 1)) {
                return true;
            }
        }
    }
    return false;
}

static void find_assets(struct reading *reading, const GumboNode *node)
{
    struct pool *pool = reading->pool;
    bool has_base = false;
    for (; node; node = html_tree_next(node)) {
        if (!html_node_is_element(node)) {
            continue;
        }
        const GumboElement *element = &node->v.element;
        const char *path = path_of(pool, loaded_address(element));
        has_base |= element->tag == GUMBO_TAG_BASE && attribute(element, "href")[0];
        bool is_there = path[0] == '/' || has_base
                            ? is_under_a_root(reading, path_join(pool, "/", path))
                            : is_artifact(reading, path_parent(pool, reading->file->name), path);
        if (path[0] && !is_there) {
            LIST_ADD(pool, &reading->missing_assets, path);
        }
    }
}

/* Any text is HTML to a browser, and minifiers drop the closing tags, so a cut cannot be seen. */
void page_read(struct reading *reading)
{
    AUTO_BUFFER text = {0};
    AUTO_HTML_TREE tree = {0};
    if (!reading_text(reading, &text)) {
        return;
    }
    if (reading->sample.encoding == ENCODING_BINARY ||
        !memchr(buffer_text(&text), '<', text.size)) {
        report_gap(reading, "it holds no markup");
        return;
    }
    const GumboNode *root = html_tree_parse(&tree, &text);
    if (!root) {
        report_gap(reading, "it is beyond the limits of the parser");
    }
    find_assets(reading, root);
}
