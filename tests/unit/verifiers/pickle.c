#include "tests/unit/harness.h"
#include "tests/unit/verifiers/samples.h"
#include "verifiers/active/documents.h"

#define BYTES(literal) literal, sizeof(literal) - 1
#define PROTO "\200\4"
#define TEXT(size, text) "\214" size text
#define MEMOIZE "\224"
#define STACK_GLOBAL "\223"
#define GETATTR "cbuiltins\ngetattr\n"
#define NPY "\223NUMPY\1\0\17\0"
#define DEFLATED_NONE "x\234\363\323\3\0\0\314\0}"
#define DEFLATED_PROTO_NONE "\170\234\153\140\361\323\3\0\2\332\1\1"
#define DANGEROUS "active.pickle"
#define UNKNOWN "active.pickle_import"

static const struct {
    const char *name;
    const char *bytes;
    size_t size;
    const char *rules;
} pickles[] = {
    {"a", BYTES("cos\ngetcwd\n)R."), DANGEROUS},
    {"a", BYTES("(iposix\ngetcwd\n."), DANGEROUS},
    {"a", BYTES("(c__builtin__\nglobals\no."), DANGEROUS},
    {"a", BYTES("c__builtin__\nset\n)R."), ""},
    {"a", BYTES("cmine\nThing\n)R."), UNKNOWN},
    {"a", BYTES(GETATTR "(czoneinfo\nZoneInfo\nV_unpickle\ntR."), ""},
    {"a", BYTES(GETATTR "czoneinfo\nZoneInfo\nV__dict__\n\206R."), DANGEROUS},
    {"a", BYTES(GETATTR "(czoneinfo\nZoneInfo\nVfrom_file\ntR."), UNKNOWN},
    {"a", BYTES(GETATTR "p0\n(czoneinfo\nZoneInfo\nV_unpickle\ntRg0\n(NVa\ntR."), DANGEROUS},
    {"a", BYTES(PROTO "cjoblib\nNumpyArrayWrapper\n)R\1\2\225\1\0\0\0\0\0\0\0cos\ngetcwd\n."),
     DANGEROUS " " UNKNOWN " active.unreadable"},
    {"a", BYTES("cos\nsin\n.5\n.25\n"), ""},
    {"a", BYTES("cat\ndog\n."), ""},
    {"a", BYTES("cos\nsin\ntan\n"), ""},
    {"a.pkl", BYTES("cos\ngetcwd\n)R\377"), DANGEROUS},
    {"a", BYTES(PROTO "cos\ngetcwd\n)R\377"), DANGEROUS},
    {"a", BYTES(PROTO "cglob\nos.getcwd\n."), DANGEROUS},
    {"a", BYTES(PROTO "ccollections\nCounter.update.__globals__\n."), DANGEROUS},
    {"a", BYTES(PROTO "ccollections\nCounter.update\n."), UNKNOWN},
    {"a", BYTES(PROTO "cnumpy._core.multiarray\n_reconstruct\n."), ""},
    {"a", BYTES(PROTO "ctorch._utils\n_rebuild_tensor_v2\n."), ""},
    {"a", BYTES(PROTO TEXT("\2", "os") TEXT("\6", "getcwd") TEXT("\2", "re") "0" STACK_GLOBAL "."),
     DANGEROUS},
    {"a", BYTES(PROTO TEXT("\2", "os") MEMOIZE "0h\0S'getcwd'\n" STACK_GLOBAL "."), DANGEROUS},
    {"a", BYTES(PROTO "Vdatetime\nq\7Vos\n0h\7" STACK_GLOBAL "."), ""},
    {"a", BYTES(PROTO "Vdatetime\np1\nVos\np+1\nh\1Vtime\n" STACK_GLOBAL "."), UNKNOWN},
    {"a", BYTES(PROTO "NN" STACK_GLOBAL "."), UNKNOWN},
    {"a", BYTES(PROTO "\202\1."), UNKNOWN},
    {"a", BYTES(PROTO "C\13cos\ngetcwd\n."), ""},
    {"a.pt", BYTES(PROTO "K\1." PROTO "}." PROTO "cos\ngetcwd\n."), DANGEROUS},
    {"a.pt", BYTES(PROTO "K\1.\200\2\0\0\0\0\0\0"), ""},
    {"a.npy", BYTES(NPY "{'descr':'|O'}\ncos\ngetcwd\n)R"), DANGEROUS},
    {"a.npy", BYTES(NPY "{'descr':'S9'}\ncos\ngetcwd\n)R"), ""},
    {"a.joblib", BYTES(DEFLATED_NONE), "active.unreadable"},
    {"a.pkl", BYTES("ZF0x2                " DEFLATED_NONE), "active.unreadable"},
    {"a.bin", BYTES(DEFLATED_PROTO_NONE), "active.unreadable"},
    {"a.bin", BYTES(DEFLATED_NONE), ""},
    {"a.joblib", BYTES("N."), ""},
    {"a.pkl", BYTES(PROTO "\216\377\377\377\377\377\377\377\377"), ""},
};

TEST_ROWS(pickles_are_judged_by_their_imports, COUNT_OF(pickles))
{
    AUTO_SAMPLE made;
    test_sample_make(&made, pickles[_i].name, pickles[_i].bytes, pickles[_i].size);
    pickle_check(&made.sample);
    ck_assert_str_eq(test_sample_rules(&made), pickles[_i].rules);
}
