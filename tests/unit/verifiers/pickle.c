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
#define DANGEROUS "active.pickle"
#define UNKNOWN "active.pickle_import"
#define UNREAD "active.unreadable"

/* As joblib writes an array, up to its bytes. */
#define DTYPE_STATE(size, flags) "(K\3U\1|NNN" size "K\1K" flags "tb"
#define DTYPE(code, size, flags) \
    "cnumpy\ndtype\nU\2" code "\211\210\207Rq\1" DTYPE_STATE(size, flags)
#define BYTE_DTYPE DTYPE("u1", "J\377\377\377\377", "\0")
#define WRAPPER "cjoblib.numpy_pickle\nNumpyArrayWrapper\n)\201}q\2"
#define ARRAY(shape, dtype, more) \
    WRAPPER "(U\5shape(" shape "tU\5dtype" dtype "U\12allow_mmap\211" more "ub"
#define PADDED "U\33numpy_array_alignment_bytesK\20"
#define GETCWD "cos\ngetcwd\n."

#define STORAGE(size, last) \
    "ctorch.storage\n_load_from_bytes\nC" size PROTO "N.N.N.N." last "\205R."
#define RULE(state) PROTO "cbabel.plural\nPluralRule\n)\201q\1]q\2(" state "eb"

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
    {"a", BYTES(PROTO "cjoblib\nNumpyArrayWrapper\n)R\1\2" GETCWD), UNREAD " " UNKNOWN},
    {"", BYTES(PROTO ARRAY("K\2K\2", BYTE_DTYPE, "") "\1\1\1\1."), ""},
    {"", BYTES(PROTO ARRAY("K\2K\2", BYTE_DTYPE, "") "\1\1\1\1" GETCWD), DANGEROUS},
    {"a", BYTES(PROTO ARRAY("", BYTE_DTYPE, PADDED) "\2\377\377." GETCWD), DANGEROUS},
    {"a", BYTES(PROTO ARRAY("K\1", DTYPE("V9", "K\2", "\20"), "") "\1." GETCWD), DANGEROUS},
    {"a", BYTES(PROTO ARRAY("K\1", DTYPE("O8", "N", "\77"), "") "N.."), ""},
    {"a", BYTES(PROTO ARRAY("K\1", DTYPE("O8", "N", "\77"), "") PROTO GETCWD "."), DANGEROUS},
    {"a", BYTES(PROTO ARRAY("K\1", DTYPE("O8", "N", "\77"), "") "N." GETCWD), DANGEROUS},
    /* pickle.load would take these bytes for instructions. */
    {"a", BYTES(PROTO ARRAY("K\14", BYTE_DTYPE, "") GETCWD "."), DANGEROUS},
    {"a", BYTES(PROTO ARRAY("K\77", BYTE_DTYPE, "") "\1."), UNREAD},
    {"a", BYTES(PROTO ARRAY("K\1", BYTE_DTYPE, "") "\1\1."), UNREAD},
    {"a", BYTES(PROTO ARRAY("K\1", BYTE_DTYPE, "U\4readN") "\1."), UNREAD},
    {"a", BYTES(PROTO ARRAY("K\1", BYTE_DTYPE, "U\5orderh\2") "\1."), UNREAD},
    {"a", BYTES(PROTO ARRAY("K\1", DTYPE("u1", "N", "\77"), "") "\1."), UNREAD},
    {"a", BYTES(PROTO ARRAY("K\1", BYTE_DTYPE DTYPE_STATE("N", "\0"), "") "\1."), UNREAD},
    {"a", BYTES(PROTO "\225\377\0\0\0\0\0\0\0" ARRAY("K\1", BYTE_DTYPE, "") "\1."), UNREAD},

    {"a", BYTES(PROTO STORAGE("\14", "N.")), ""},
    {"a", BYTES(PROTO STORAGE("\26", GETCWD)), DANGEROUS},
    {"a", BYTES(PROTO STORAGE("\14", "NN")), UNKNOWN},
    {"a", BYTES(PROTO "ctorch.storage\n_load_from_bytes\n."), UNKNOWN},
    {"a", BYTES(RULE("U\3oneK\1\206") "."), ""},
    {"a", BYTES(RULE("U\4id()K\1\206") "."), UNKNOWN},
    {"a", BYTES(RULE("") "h\2U\4id()a."), UNKNOWN},
    {"a", BYTES(RULE("") "h\1]b."), UNKNOWN},
    {"a", BYTES(RULE("") "cnumpy\nobject_\n."), UNKNOWN},
    {"a", BYTES(PROTO "cfractions\nFraction\n}b."), UNKNOWN},
    {"a", BYTES(PROTO "csklearn.svm._classes\nSVC\n."), ""},
    {"a", BYTES(PROTO "csklearn.svm._classes\nSVC.fit\n."), UNKNOWN},
    {"a", BYTES(PROTO "csklearn.metrics._scorer\n_Scorer\n."), UNKNOWN},
    {"a", BYTES(PROTO "cnumpy.testing._private.utils\nrunstring\n."), DANGEROUS},
    {"a", BYTES(PROTO "cnumpy.f2py.setup\ndtype\n."), DANGEROUS},
    {"a", BYTES(PROTO "cpandas.tests.test_a\nSeries\n."), UNKNOWN},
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
    {"a.pkl", BYTES("ZF0x2                " DEFLATED_NONE), "active.unreadable"},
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

/* Each import is in a pickle of its own, so that the count must be the file's. */
TEST_ROWS(no_import_is_left_out_in_silence, 130)
{
    AUTO_BUFFER bytes = {0};
    for (int i = 0; i <= _i; i++) {
        buffer_format(&bytes, PROTO "cmine\nThing%d\n.", i);
    }
    AUTO_SAMPLE made;
    test_sample_make(&made, "a.pkl", bytes.bytes, bytes.size);
    pickle_check(&made.sample);
    const struct findings *findings = &made.sample.findings;
    size_t named = 0;
    LIST_EACH(finding, findings) {
        named += finding->subject != NULL;
    }
    ck_assert_uint_gt(named, 0);
    ck_assert_int_eq(named < findings->count, named <= (size_t)_i);
}
