/* Run at build time: writes the profiles as BPF, and the names of the system calls, in C. */
#include "runner/filters/profiles.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HIGHEST_SYSCALL = 1023,
    BINARY_TREE = 2
};

struct program {
    struct sock_filter code[BPF_MAXINSNS];
    size_t length;
};

static void add_rule(scmp_filter_ctx filter, const struct syscall_rule *rule)
{
    unsigned condition_count = rule->conditions[1].op ? 2 : rule->conditions[0].op ? 1 : 0;
    for (const char *rest = rule->syscalls; *rest; rest += strspn(rest, " ")) {
        char name[64];
        size_t length = strcspn(rest, " ");
        snprintf(name, sizeof(name), "%.*s", (int)length, rest);
        rest += length;

        int number = seccomp_syscall_resolve_name(name);
        if (number < 0) {
            continue; /* not on this architecture, or newer than this libseccomp */
        }
        errno = -seccomp_rule_add_array(filter, rule->action, number, condition_count,
                                        rule->conditions);
        if (errno != 0) {
            err(EXIT_FAILURE, "rule for %s", name);
        }
    }
}

static void append_filter(struct program *program, uint32_t otherwise,
                          const struct syscall_rule *const *tables)
{
    scmp_filter_ctx filter = seccomp_init(otherwise);
    if (!filter || seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS) != 0 ||
        seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, BINARY_TREE) != 0) {
        errx(EXIT_FAILURE, "libseccomp cannot start a filter");
    }
    for (; *tables; tables++) {
        for (const struct syscall_rule *rule = *tables; rule->syscalls; rule++) {
            add_rule(filter, rule);
        }
    }

    int fd = memfd_create("filter", 0);
    size_t room = (BPF_MAXINSNS - program->length) * sizeof(struct sock_filter);
    ssize_t size = seccomp_export_bpf(filter, fd) == 0
                       ? pread(fd, program->code + program->length, room, 0)
                       : -1;
    if (size <= 0 || (size_t)size == room) {
        errx(EXIT_FAILURE, "libseccomp cannot export a filter");
    }
    program->length += (size_t)size / sizeof(struct sock_filter);
    close(fd);
    seccomp_release(filter);
}

/*
 * libseccomp cannot say "allow this call, except with that argument". So the exceptions are a
 * filter of their own, and wherever it would allow a call it jumps on to the rules instead.
 */
static void compile(const struct profile *profile, struct program *program)
{
    program->length = 0;
    append_filter(program, SCMP_ACT_ALLOW, profile->exceptions);
    for (size_t i = 0; i < program->length; i++) {
        struct sock_filter *step = &program->code[i];
        if (step->code == (BPF_RET | BPF_K) && step->k == SCMP_ACT_ALLOW) {
            *step =
                (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, (uint32_t)(program->length - i - 1));
        }
    }
    append_filter(program, profile->otherwise, profile->rules);
}

static void write_filters(FILE *out)
{
    static struct program program;
    fputs("const struct sock_fprog compiled_filters[FILTER_COUNT] = {\n", out);
    for (size_t i = 0; i < FILTER_COUNT; i++) {
        compile(&profiles[i], &program);
        fprintf(out, "{%zu, (struct sock_filter[]){\n", program.length);
        for (const struct sock_filter *at = program.code; at < program.code + program.length;
             at++) {
            fprintf(out, "{%u, %u, %u, %uu},\n", at->code, at->jt, at->jf, at->k);
        }
        fputs("}},\n", out);
    }
    fputs("};\n", out);
}

static void write_names(FILE *out)
{
    fputs("const char *const syscall_names[] = {\n", out);
    for (int number = 0; number <= HIGHEST_SYSCALL; number++) {
        char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);
        if (name) {
            fprintf(out, "[%d] = \"%s\",\n", number, name);
        }
        free(name);
    }
    fputs("};\nconst size_t syscall_name_count = COUNT_OF(syscall_names);\n", out);
    fprintf(out, "const char syscalls_forbidden_to_jobs[] = \"%s\";\n", forbidden_syscalls);
}

int main(int argc, char **argv)
{
    FILE *out = argc == 2 ? fopen(argv[1], "w") : NULL;
    if (!out) {
        errx(EXIT_FAILURE, "usage: compile-filters OUTPUT.c");
    }
    /* The filters are for the kernel that Holdgate will run on, not for the one that builds it. */
    seccomp_api_set(6);
    fputs("/* Written by compile-filters. */\n#include \"runner/confine/filter.h\"\n", out);
    write_filters(out);
    write_names(out);
    return fclose(out) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
