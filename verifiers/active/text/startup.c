#include "verifiers/active/plain_text.h"

#include "base/text/path.h"
#include "base/text/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum {
    LARGEST_CONFIG = 16 * MIB
};

/* Settings whose value git runs, or reads more settings from. Subsections are left out. */
static const char command_settings[] =
    "core.fsmonitor core.hookspath core.sshcommand core.pager core.editor core.askpass "
    "core.gitproxy core.alternaterefscommand sequence.editor credential.helper filter.clean "
    "filter.smudge filter.process diff.external diff.command diff.textconv merge.driver "
    "difftool.cmd difftool.path mergetool.cmd mergetool.path gpg.program gpg.defaultkeycommand "
    "remote.uploadpack remote.receivepack uploadpack.packobjectshook interactive.difffilter "
    "browser.cmd browser.path man.cmd man.path trailer.cmd trailer.command hook.command "
    "tar.command sendemail.sendmailcmd sendemail.tocmd sendemail.cccmd include.path includeif.path";

/* Patterns for the end of a path, in lower case. A star matches slashes too. */
static const struct {
    const char *what;
    const char *patterns;
} instructions[] = {
    {"a coding agent takes instructions or settings from this file",
     "agents.md agents.override.md agent.md claude.md claude.local.md gemini.md qwen.md skill.md "
     ".claude/* .codex/* .gemini/* .cursorrules .cursor/* .windsurfrules .windsurf/* .clinerules "
     ".clinerules/* .roorules .roomodes .roo/* .continue/* .kiro/* .junie/* .amazonq/* .goosehints "
     ".aider.conf.yml opencode.json opencode.jsonc copilot-instructions.md *.instructions.md "
     "*.prompt.md *.chatmode.md .github/agents/* .github/hooks/*.json"},
    {"an agent starts or calls the MCP servers that this file names",
     "mcp.json .mcp.json mcp_config.json mcp-config.json *mcp_settings.json "
     "claude_desktop_config.json"},
    {"an editor or shell can run commands from this file",
     ".vscode/tasks.json .vscode/launch.json .vscode/settings.json *.code-workspace "
     ".devcontainer.json .devcontainer/*devcontainer.json .gitpod.yml .zed/tasks.json "
     ".zed/settings.json .idea/runconfigurations/* .idea/workspace.xml .idea/watchertasks.xml "
     ".dir-locals.el .exrc .nvim.lua .envrc"},
    {"a CI service or a hook manager runs the steps in this file",
     ".github/workflows/*.y*ml .gitea/workflows/*.y*ml .forgejo/workflows/*.y*ml .gitlab-ci.yml "
     ".circleci/config.yml .travis.yml .drone.yml .woodpecker.y*ml .woodpecker/* .buildkite/*.y*ml "
     "azure-pipelines.y*ml bitbucket-pipelines.yml appveyor.yml .appveyor.yml jenkinsfile "
     ".pre-commit-config.yaml lefthook.yml .husky/*"},
};

/* Values that turn a setting off, or that git and git-lfs set up themselves. */
static bool is_harmless(const char *value)
{
    static const char *const lfs_commands[] = {
        "git-lfs clean -- %f",    "git-lfs smudge -- %f",          "git-lfs smudge --skip -- %f",
        "git-lfs filter-process", "git-lfs filter-process --skip",
    };
    for (size_t i = 0; i < COUNT_OF(lfs_commands); i++) {
        if (text_equal(value, lfs_commands[i])) {
            return true;
        }
    }
    return !*value || text_is_one_of(value, "true false yes no on off 0 1 /dev/null cat less "
                                            "cache store osxkeychain manager wincred");
}

static bool sets_command(const char *section, const char *setting, const char *value)
{
    if (text_is_one_of(setting, command_settings) || strcasecmp(section, "pager") == 0) {
        return !is_harmless(value);
    }
    /* A backslash continues the value on the next line, where the "!" may be. */
    const char *start = value + strspn(value, "\" \t");
    if (strcasecmp(section, "alias") == 0 || strcasecmp(setting, "submodule.update") == 0) {
        return *start == '!' || *start == '\\';
    }
    return text_is_one_of(setting, "remote.url remote.pushurl") && text_starts_with(start, "ext::");
}

/* Copies a section's or key's name, cut to fit, and returns what follows it. */
static char *read_name(char *text, char name[static 32])
{
    size_t length = 0;
    for (; isalnum((uint8_t)*text) || *text == '-'; text++) {
        name[length] = *text;
        length += length < 31;
    }
    name[length] = '\0';
    return text;
}

/* A key may follow on the line of its section's header, whose subsection is a quoted string. */
static char *read_headers(char *line, char section[static 32])
{
    while (*(line += strspn(line, " \t\r")) == '[') {
        line = read_name(line + 1, section);
        for (bool is_quoted = false; *line && (is_quoted || *line != ']'); line++) {
            is_quoted ^= *line == '"';
            line += *line == '\\' && line[1];
        }
        line += *line == ']';
    }
    return line;
}

static void check_config_line(struct sample *sample, char *line, int64_t number,
                              char section[static 32])
{
    char key[32];
    line = read_name(read_headers(line, section), key);
    line += strspn(line, " \t");
    if (*line != '=') {
        return;
    }
    char *value = line + 1 + strspn(line + 1, " \t");
    for (size_t length = strlen(value); length > 0 && isspace((uint8_t)value[length - 1]);) {
        value[--length] = '\0';
    }
    AUTO_POOL pool = {0};
    const char *setting = pool_format(&pool, "%s.%s", section, key);
    if (sets_command(section, setting, value)) {
        sample_report(sample, RULE_ACTIVE_STARTUP, number,
                      "this git configuration can run a command, through %s", setting);
    }
}

static void check_git_config(struct sample *sample)
{
    if (sample->bytes.size > LARGEST_CONFIG) {
        sample_report(sample, RULE_ACTIVE_UNREADABLE, NOT_OBSERVED,
                      "this git configuration is too large to read");
        return;
    }
    AUTO_BUFFER text = {0};
    AUTO_TEXT_READER reader = {.source = sample->bytes, .encoding = ENCODING_BYTES};
    while (text_reader_next(&reader)) {
        buffer_add(&text, reader.chunk.bytes, reader.chunk.size);
    }
    buffer_add_char(&text, '\n');

    char section[32] = "";
    int64_t number = 1;
    for (size_t start = 0, at = 0; at < text.size; at++) {
        if (text.bytes[at] == '\n') {
            text.bytes[at] = '\0';
            check_config_line(sample, text.bytes + start, number++, section);
            start = at + 1;
        }
    }
}

static bool ends_like(const char *path, const char *patterns)
{
    while (*patterns) {
        char pattern[64] = "*/";
        size_t length = strcspn(patterns, " ");
        memcpy(pattern + 2, patterns, MIN(length, sizeof(pattern) - 3));
        /* Most names differ in their last letter, and every file is asked. */
        char last = patterns[length - 1];
        bool may_match = last == '*' ? pattern[2] != '.' || strstr(path, "/.")
                                     : *path && last == path[strlen(path) - 1];
        if (may_match && fnmatch(pattern, path, 0) == 0) {
            return true;
        }
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

/* The top of an artifact may be unpacked anywhere, with or without the folder that wraps it. */
static bool is_on_import_path(const char *folder)
{
    return !strchr(folder + 1, '/') ||
           ends_like(folder, "site-packages dist-packages site-python purelib platlib lib lib64 "
                             "lib-dynload dlls src python *.egg") ||
           fnmatch("python[0-9]*", path_base(folder), 0) == 0 ||
           fnmatch("pypy[0-9]*", path_base(folder), 0) == 0;
}

static void report_python_file(struct sample *sample, const char *path, int64_t line,
                               const char *what)
{
    AUTO_POOL pool = {0};
    bool is_loaded = is_on_import_path(path_parent(&pool, path));
    struct finding *finding = sample_report(
        sample, RULE_ACTIVE_STARTUP, line, "Python %s %s", what,
        is_loaded ? "whenever it starts" : "only if its folder is put on the import path");
    if (finding && !is_loaded) {
        finding->verdict = VERDICT_NOTE;
    }
}

/* Python executes each line of a path file that starts with "import" and a space or tab. */
static void check_path_file(struct sample *sample, const char *name)
{
    static const char keyword[] = "import";
    static const char line_ends[] = "\n\r\f\v\x1c\x1d\x1e";
    size_t matched = 0; /* of this line's start; SIZE_MAX once it has differed */
    int64_t line = 1;
    AUTO_TEXT_READER reader = sample_text(sample);
    while (text_reader_next(&reader)) {
        for (size_t i = 0; i < reader.chunk.size; i++) {
            char byte = reader.chunk.bytes[i];
            if (matched == strlen(keyword) && (byte == ' ' || byte == '\t')) {
                report_python_file(sample, name, line, "runs this line of a .pth file");
                return;
            }
            bool goes_on = matched < strlen(keyword) && byte == keyword[matched];
            bool is_end = byte && byte < ' ' && strchr(line_ends, byte);
            matched = is_end ? 0 : goes_on ? matched + 1 : SIZE_MAX;
            line += byte == '\n';
        }
    }
}

/* PyTorch saves an archive or a pickle under the same extension. */
static bool is_checkpoint(const struct sample *sample)
{
    bool is_zip_behind_text =
        sample->container == CONTAINER_ZIP && !text_starts_with((const char *)sample->head, "PK");
    return (sample->container != CONTAINER_NONE && !is_zip_behind_text) || sample->head[0] == 0x80;
}

/* The name as the most forgiving file system reads it, with a slash in front. */
static char *fold_name(struct pool *pool, const char *name)
{
    char *folded = pool_format(pool, "/%s/", name);
    size_t length = 0;
    for (const char *at = folded; *at; at++) {
        bool is_slash = *at == '/' || *at == '\\';
        while (is_slash && length > 0 && (folded[length - 1] == '.' || folded[length - 1] == ' ')) {
            length--;
        }
        folded[length++] = (char)(is_slash ? '/' : tolower((uint8_t)*at));
    }
    folded[length] = '\0';
    return path_normalize(pool, folded);
}

static void check_git_file(struct sample *sample, const char *name)
{
    /* Submodules and work trees have folders of their own, with hooks and settings. */
    const char *nested = strstr(name, "/.git/modules/");
    nested = nested ? nested : strstr(name, "/.git/worktrees/");
    const char *base = path_base(name);

    if (strstr(name, "/.git/hooks/") || (nested && strstr(nested, "/hooks/"))) {
        if (!text_ends_with(base, ".sample") && !text_starts_with(base, "readme")) {
            sample_report(sample, RULE_ACTIVE_STARTUP, NOT_OBSERVED,
                          "git runs this hook without being asked to");
        }
    } else if (text_is_one_of(base, "config config.worktree") && strstr(name, "/.git/")) {
        check_git_config(sample);
    }
}

enum account startup_check(struct sample *sample)
{
    AUTO_POOL pool = {0};
    const char *name = fold_name(&pool, sample->name);
    const char *module =
        text_starts_with(path_base(name), "__init__.") ? path_parent(&pool, name) : name;
    const char *stem = pool_bytes(&pool, path_base(module), strcspn(path_base(module), "."));
    if (text_is_one_of(stem, "sitecustomize usercustomize") &&
        text_is_one_of(path_extension(name), "py pyc pyd so")) {
        report_python_file(sample, module, NOT_OBSERVED, "imports this module");
    }
    if (text_ends_with(name, ".pth") && !is_checkpoint(sample)) {
        check_path_file(sample, name);
    }
    check_git_file(sample, name);
    for (size_t i = 0; i < COUNT_OF(instructions); i++) {
        if (ends_like(name, instructions[i].patterns)) {
            sample_report(sample, RULE_ACTIVE_INSTRUCTIONS, NOT_OBSERVED, "%s",
                          instructions[i].what);
            break;
        }
    }
    return ACCOUNT_READ;
}
