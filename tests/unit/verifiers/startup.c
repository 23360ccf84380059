#include "tests/unit/harness.h"
#include "tests/unit/verifiers/samples.h"
#include "verifiers/active/plain_text.h"

#include <string.h>

static const struct {
    const char *name;
    const char *text;
    bool runs;
} files[] = {
    {".git/hooks/pre-commit", "true\n", true},
    {"a\\.GIT.\\Hooks\\post-checkout", "true\n", true},
    {".git/./hooks//post-merge", "true\n", true},
    {".git/modules/lib/hooks/post-merge", "true\n", true},
    {".git/hooks/pre-commit.sample", "true\n", false},
    {"src/hooks/pre-commit", "true\n", false},
    {".github/hooks/pre-commit", "true\n", false},

    {".git/config", "[core]\n\tfsmonitor = ./watch\n", true},
    {".git/config", "\xef\xbb\xbf[Core] HooksPath=tools\r\n", true},
    {".git/config", "[filter \"a]\\\"\"] smudge = ./run", true},
    {".git/config", "[alias]\nst = \"!true\"\n", true},
    {".git/config", "[remote \"a\"]\nurl = ext::true\n", true},
    {".git/config", "[core]\nbare = false\n[remote \"origin\"]\nurl = ../a.git\n", false},
    {".git/config", "[core]\nfsmonitor = true\n# pager = x\n[alias]\nst = status\n", false},
    {".git/config", "[filter \"lfs\"]\nclean = git-lfs clean -- %f\r\n", false},
    {"app/config", "[core]\npager = ./run\n", false},

    {"a.pth", "import os\n", true},
    {"a.pth", "../lib\rimport\tos", true},
    {"a.pth", "../lib\nimports\n# import os\n", false},
    {"model.pth", "\x80\2\nimport os\n", false},
    {"a.py", "import os\n", false},

    {"lib/sitecustomize.py", "pass\n", true},
    {"usercustomize.py", "pass\n", true},
    {"venv/lib/python3.11/site-packages/a.pth", "import os\n", true},
    {"root/etc/python3.11/sitecustomize.py", "pass\n", true},
    {"a/Lib/sitecustomize/__init__.py", "pass\n", true},
    {"a/dist-packages/sitecustomize.abi3.so", "", true},
    {"a/site-packages/tool/hooks/sitecustomize.py", "pass\n", false},
    {"tool/_vendored/a.pth", "import os\n", false},
    {"sitecustomize.txt", "pass\n", false},
    {"test_sitecustomize.py", "pass\n", false},
    {"", "", false},
};

TEST_ROWS(files_that_run_unasked_are_reported, COUNT_OF(files))
{
    AUTO_SAMPLE made;
    test_sample_make(&made, files[_i].name, files[_i].text, strlen(files[_i].text));
    startup_check(&made.sample);
    ck_assert_int_eq(findings_verdict(&made.sample.findings),
                     files[_i].runs ? VERDICT_FAIL : VERDICT_PASS);
}

static const struct {
    const char *name;
    bool instructs;
} names[] = {
    {"AGENTS.md", true},
    {"a/b/CLAUDE.md", true},
    {"a\\.cursor\\rules\\style.mdc", true},
    {".github/copilot-instructions.md", true},
    {".mcp.json", true},
    {".vscode/tasks.json", true},
    {".devcontainer/c/devcontainer.json", true},
    {".github/workflows/ci.yaml", true},
    {"user-agents.md", false},
    {"tasks.json", false},
    {"workflows/ci.yml", false},
    {"", false},
};

TEST_ROWS(files_that_instruct_a_tool_are_noted, COUNT_OF(names))
{
    AUTO_SAMPLE made;
    test_sample_make(&made, names[_i].name, "a\n", 2);
    startup_check(&made.sample);
    ck_assert_str_eq(test_sample_rules(&made), names[_i].instructs ? "active.instructions" : "");
}
