#include "cli/command.h"

#include "cli/print.h"
#include "quarantine/maintenance/doctor.h"

#include <string.h>

static void print_diagnosis(const struct diagnosis *diagnosis)
{
    static const enum style styles[] = {
        [HEALTH_MISSING] = STYLE_BAD, [HEALTH_WEAKER] = STYLE_DOUBTFUL, [HEALTH_OK] = STYLE_GOOD};
    print_safe(styles[diagnosis->status], "%-8s", health_names[diagnosis->status]);
    print_safe(STYLE_PLAIN, "%-12s %s", diagnosis->control, diagnosis->detail);
    putchar('\n');
    for (const char *line = diagnosis->fix; line && *line; line += strspn(line, "\n")) {
        int length = (int)strcspn(line, "\n");
        print_safe(STYLE_PLAIN, "%21s%.*s", "", length, line);
        putchar('\n');
        line += length;
    }
}

bool command_doctor(struct invocation *call, struct error *err)
{
    struct store_address address;
    if (!store_address_for(call, &address, err)) {
        return false;
    }
    struct diagnoses diagnoses = doctor_examine(&call->gate, &address);
    AUTO_JSON *controls = json_array();
    LIST_EACH(diagnosis, &diagnoses) {
        json_array_append_new(controls, codec_encode(&diagnosis_codec, diagnosis));
        call->exit_code = diagnosis->status == HEALTH_MISSING ? EXIT_REJECTED : call->exit_code;
        if (wants_text(call)) {
            print_diagnosis(diagnosis);
        }
    }
    if (call->arguments.wants_json) {
        print_json_under("controls", json_incref(controls));
    }
    return true;
}
