/* write-manual TEMPLATES SCHEMA SHARE DATE: writes the man pages and completions. */
#include "base/os/fd.h"
#include "base/text/path.h"
#include "cli/manual/completion.h"
#include "cli/manual/man.h"
#include "cli/manual/policy_page.h"
#include "cli/manual/roff.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

/* The line of a template that holds this gives way to what is written from the tables. */
#define MARK "@TABLES@"

struct writer {
    struct pool *pool;
    const char *templates;
    const char *policy_schema;
    const char *share;
    const char *date;
};

static const struct pair completions[] = {
    {"holdgate.bash", "bash-completion/completions/holdgate"},
    {"holdgate.zsh", "zsh/site-functions/_holdgate"},
    {"holdgate.fish", "fish/vendor_completions.d/holdgate.fish"},
};

static bool fill_template(const struct writer *writer, const char *name,
                          void (*write_tables)(struct buffer *), struct buffer *out,
                          struct error *err)
{
    AUTO_BUFFER text = {0};
    if (!file_read(AT_FDCWD, path_join(writer->pool, writer->templates, name), MIB, &text)) {
        return error_errno(err, "cannot read the template %s", name);
    }
    const char *mark = strstr(buffer_text(&text), MARK "\n");
    const char *before = mark ? memrchr(text.bytes, '\n', (size_t)(mark - text.bytes)) : NULL;
    if (!before) {
        return error_set(err, ERROR_INPUT, "no line of the template %s ends with " MARK, name);
    }
    buffer_add(out, text.bytes, (size_t)(before + 1 - text.bytes));
    write_tables(out);
    buffer_add_text(out, mark + strlen(MARK "\n"));
    return true;
}

static bool save(const struct writer *writer, const char *name, const struct buffer *text,
                 struct error *err)
{
    const char *path = path_join(writer->pool, writer->share, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    return (fd >= 0 && fd_write_all(fd, text->bytes, text->size)) ||
           error_errno(err, "cannot write %s", path);
}

static bool write_completions(const struct writer *writer, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(completions); i++) {
        AUTO_BUFFER script = {0};
        if (!fill_template(writer, completions[i].key, completion_write_rows, &script, err) ||
            !save(writer, completions[i].value, &script, err)) {
            return false;
        }
    }
    return true;
}

static bool write_pages(const struct writer *writer, struct error *err)
{
    for (const struct command *command = commands; command->name; command++) {
        AUTO_BUFFER page = {0};
        const char *name = man_page_name(writer->pool, command);
        roff_title(&page, name, 1, writer->date);
        man_write_command(&page, command);
        if (!save(writer, pool_format(writer->pool, "man/man1/%s.1", name), &page, err)) {
            return false;
        }
    }
    AUTO_BUFFER overview = {0};
    roff_title(&overview, "holdgate", 1, writer->date);
    return fill_template(writer, "holdgate.1", man_write_index, &overview, err) &&
           save(writer, "man/man1/holdgate.1", &overview, err);
}

static bool write_policy_page(const struct writer *writer, struct error *err)
{
    AUTO_BUFFER page = {0};
    json_error_t fault;
    AUTO_JSON *schema = json_load_file(writer->policy_schema, 0, &fault);
    if (!schema) {
        return error_set(err, ERROR_INPUT, "cannot read %s: %s", writer->policy_schema, fault.text);
    }
    roff_title(&page, "holdgate-policy", 5, writer->date);
    policy_page_write(&page, schema);
    return save(writer, "man/man5/holdgate-policy.5", &page, err);
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fputs("usage: write-manual TEMPLATES SCHEMA SHARE DATE\n", stderr);
        return EXIT_WRONG_CALL;
    }
    AUTO_POOL pool = {0};
    struct writer writer = {&pool, argv[1], argv[2], argv[3], argv[4]};
    struct error err;
    if (!write_completions(&writer, &err) || !write_pages(&writer, &err) ||
        !write_policy_page(&writer, &err)) {
        fprintf(stderr, "write-manual: %s\n", err.message);
        return EXIT_BROKEN;
    }
    return EXIT_DONE;
}
