#include "tests/unit/harness.h"
#include "tests/unit/verifiers/samples.h"
#include "verifiers/active/documents.h"

#include <string.h>

/* An apostrophe stands for a quote. */
static const struct {
    const char *name;
    const char *text;
    bool has_code;
} models[] = {
    {"config.json", "{'class_name': 'Lambda'}", true},
    {"config.json", "{'cl\\u0061ss_name'\n:\n'\\u004cambda'}", true},
    {"config.json", "{'class_name': 'A', 'registered_name': 'keras>Lambda'}", true},
    {"config.json", "{'class_name': '__lambda__'}", true},
    {"config.json", "{'class_name': 'TorchModuleWrapper'}", true},
    {"config.json", "{'module': 'subprocess', 'class_name': 'run'}", true},
    {"config.json", "{'class_name': 'function', 'config': 'get_file'}", true},
    {"config.json", "{'class_name': 'TFOpLambda', 'function': 'io.write_file'}", true},
    {"config.json", "{'class_name': 'TFOpLambda', 'function': 'math.add'}", false},
    {"config.json", "{'module': 'keras.layers', 'class_name': 'Dense', 'name': 'Lambda'}", false},
    {"config.json", "{'module': 'mine', 'class_name': 'function', 'config': 'my_loss'}", false},
    {"config.json", "{'module': 'site', 'function': 'lambda'}", false},
    {"config.json", "['class_name', 'Lambda']", false},
    {"notes.json", "{'class_name': 'Lambda'}", false},
    {"model", "\x89HDF\1'\2{'class_name': 'Lambda'}", true},
    {"model.h5", "\1\2{'class_name': 'Lambda'}", true},
    {"model.h5", "\x89HDF{'class_name': 'Dense'}", false},
};

TEST_ROWS(code_in_a_keras_model_is_held, COUNT_OF(models))
{
    AUTO_POOL pool = {0};
    char *text = pool_text(&pool, models[_i].text);
    for (char *at = text; (at = strchr(at, '\''));) {
        *at = '"';
    }
    AUTO_SAMPLE made;
    test_sample_make(&made, models[_i].name, text, strlen(text));
    keras_check(&made.sample);
    ck_assert_str_eq(test_sample_rules(&made), models[_i].has_code ? "active.model_code" : "");
}
