#include "verifiers/tree/tree.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "tests/unit/harness.h"
#include "verifiers/tree/virtual_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SEEDS = 8,
    TREES_FOR_A_SEED = 50,
    LINKS_IN_A_TREE = 6,
    CHAIN_LENGTH = 200000
};

static const char *const folders[] = {".", "a", "b", "a/a", "a/b", "b/a", "a/a/b"};

static size_t pick(unsigned short *seed, size_t count)
{
    return (size_t)nrand48(seed) % count;
}

static const char *random_target(struct pool *pool, unsigned short *seed)
{
    static const char *const steps[] = {"a", "b", "..", "..", ".", "x", "y"};
    const char *target = pick(seed, 10) == 0 ? "/" : "";
    for (size_t left = 1 + pick(seed, 3); left > 0; left--) {
        target = pool_format(pool, "%s%s%s", target, steps[pick(seed, COUNT_OF(steps))],
                             left > 1 ? "/" : "");
    }
    return target;
}

/* Makes the same random links on disk and in the tree. */
static void plant(struct virtual_tree *tree, int root_fd, unsigned short *seed, struct texts *names)
{
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        ck_assert(folder_make(root_fd, folders[i], 0700));
        virtual_tree_add(tree, folders[i]);
    }
    while (names->count < LINKS_IN_A_TREE) {
        const char *folder = folders[pick(seed, COUNT_OF(folders))];
        const char *name = pool_format(&tree->pool, "%s/%c", folder, "xy"[pick(seed, 2)]);
        const char *target = random_target(&tree->pool, seed);
        if (symlinkat(target, root_fd, name) == 0) {
            virtual_tree_add_link(tree, virtual_tree_add(tree, name), NULL, target);
            LIST_ADD(&tree->pool, names, name);
        }
    }
}

static const struct node *node_of_folder(struct virtual_tree *tree, int root_fd, int fd)
{
    struct stat wanted;
    struct stat status;
    ck_assert_int_eq(fstat(fd, &wanted), 0);
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (fstatat(root_fd, folders[i], &status, 0) == 0 && status.st_ino == wanted.st_ino) {
            return virtual_tree_add(tree, folders[i]);
        }
    }
    return NULL;
}

/* Returns whether the kernel had an answer: it gives none for a link that dangles. */
static bool compare_with_kernel(struct virtual_tree *tree, int root_fd, const char *name)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                           .resolve = tree->is_own_root ? RESOLVE_IN_ROOT : RESOLVE_BENEATH};
    AUTO_CLOSE int fd = (int)syscall(SYS_openat2, root_fd, name, &how, sizeof(how));
    int failure = fd < 0 ? errno : 0;
    /* EAGAIN: something was renamed or mounted meanwhile, anywhere on the machine. */
    if (failure == ENOENT || failure == EAGAIN) {
        return false;
    }
    struct position end = virtual_tree_resolve(tree, virtual_tree_add(tree, name)->link);
    if (failure == 0) {
        ck_assert_int_eq(end.arrival, ARRIVAL_INSIDE);
        ck_assert_uint_eq(end.depth_beyond, 0);
        ck_assert_ptr_eq(end.node, node_of_folder(tree, root_fd, fd));
    } else {
        ck_assert_msg(failure == EXDEV || failure == ELOOP, "openat2: %s", strerror(failure));
        ck_assert_int_eq(end.arrival, failure == EXDEV ? ARRIVAL_OUTSIDE : ARRIVAL_NEVER);
    }
    return true;
}

TEST_ROWS(links_resolve_as_the_kernel_resolves_them, SEEDS)
{
    unsigned short seed[3] = {1, 2, (unsigned short)_i};
    size_t compared = 0;
    for (int round = 0; round < TREES_FOR_A_SEED; round++) {
        char root[] = "/tmp/holdgate-links-XXXXXX";
        ck_assert_ptr_nonnull(mkdtemp(root));
        AUTO_CLOSE int root_fd = folder_open(AT_FDCWD, root);
        AUTO_VIRTUAL_TREE tree = {.is_own_root = round % 2 == 1};
        struct texts names = {0};
        plant(&tree, root_fd, seed, &names);
        LIST_EACH(name, &names) {
            compared += compare_with_kernel(&tree, root_fd, *name);
        }
        ck_assert(tree_remove(AT_FDCWD, root));
    }
    ck_assert_uint_gt(compared, TREES_FOR_A_SEED);
}

static const struct {
    const char *last_target;
    const char *rule;
} chains[] = {{"file", NULL}, {"..", "link.escape"}, {"0", "link.loop"}};

TEST_ROWS(a_very_long_chain_is_followed_to_its_end, COUNT_OF(chains))
{
    AUTO_POOL pool = {0};
    struct members members = {0};
    for (int i = 0; i < CHAIN_LENGTH; i++) {
        const char *target =
            i + 1 < CHAIN_LENGTH ? pool_format(&pool, "%d", i + 1) : chains[_i].last_target;
        LIST_ADD(&pool, &members,
                 (struct member){pool_format(&pool, "%d", i), target, MEMBER_SYMLINK});
    }
    struct collector findings = {.pool = &pool};
    tree_check(&members, false, &findings);
    ck_assert_pstr_eq(findings.kept.count > 0 ? findings.kept.items[0].rule : NULL,
                      chains[_i].rule);
}
