#include "verifiers/worker/engine.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "verifiers/signatures.h"

#include <clamav.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* It takes nothing larger. Above it we scan windows that overlap by more than a signature. */
#define ENGINE_CEILING ((int64_t)INT_MAX - 2)
#define LARGEST_COPIED MIB
#define WINDOW_SIZE GIB
#define WINDOW_OVERLAP (16 * MIB)

enum {
    CANARY_LENGTH = 61,
    MOST_MATCHES = 20
};

struct engine {
    struct cl_engine *clamav;
    const char *scratch;
    char canary[CANARY_LENGTH + 8]; /* random, so that no file on any disk can match it */
};

/* What the library said during one call. It answers "clean" after many kinds of failure. */
struct hearing {
    struct pool *pool;
    const char *error;
    struct texts matches;
};

static _Thread_local struct hearing *current;

static void on_message(enum cl_msg severity, UNUSED const char *full, const char *message,
                       UNUSED void *context)
{
    if (current && severity >= CL_MSG_ERROR && !current->error) {
        current->error = pool_bytes(current->pool, message, strcspn(message, "\n"));
    }
}

void engine_hear_failure(int errnum)
{
    bool is_shortage = errnum == ENOSPC || errnum == EDQUOT || errnum == EFBIG || errnum == EIO ||
                       errnum == EROFS || errnum == EMFILE || errnum == ENFILE || errnum == ENOMEM;
    if (is_shortage && current && !current->error) {
        current->error = strerror(errnum);
    }
}

static void on_match(UNUSED int fd, const char *name, UNUSED void *context)
{
    if (current && name && current->matches.count < MOST_MATCHES) {
        texts_add_once(current->pool, &current->matches, pool_text(current->pool, name));
    }
}

static bool configure(struct cl_engine *clamav, const char *scratch)
{
    /* Its defaults skip, silently, what is larger or deeper than a mail server would care about. */
    static const struct {
        enum cl_engine_field field;
        long long value;
    } settings[] = {
        {CL_ENGINE_MAX_FILESIZE, ENGINE_CEILING},
        {CL_ENGINE_MAX_SCANSIZE, 8 * GIB},
        {CL_ENGINE_MAX_SCANTIME, 0},
        {CL_ENGINE_MAX_FILES, 1000000},
        {CL_ENGINE_MAX_RECURSION, 40},
        {CL_ENGINE_MAX_EMBEDDEDPE, ENGINE_CEILING},
        {CL_ENGINE_MAX_HTMLNORMALIZE, ENGINE_CEILING},
        {CL_ENGINE_MAX_HTMLNOTAGS, ENGINE_CEILING},
        {CL_ENGINE_MAX_SCRIPTNORMALIZE, ENGINE_CEILING},
        {CL_ENGINE_PCRE_MAX_FILESIZE, ENGINE_CEILING},
        /* Its cache of clean files is keyed on MD5, and ignores the options of the scan. */
        {CL_ENGINE_DISABLE_CACHE, 1},
    };
    bool ok = cl_engine_set_str(clamav, CL_ENGINE_TMPDIR, scratch) == CL_SUCCESS;
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        ok = ok && cl_engine_set_num(clamav, settings[i].field, settings[i].value) == CL_SUCCESS;
    }
    cl_engine_set_clcb_virus_found(clamav, on_match);
    return ok;
}

static cl_error_t load_canary(struct engine *engine)
{
    AUTO_POOL pool = {0};
    random_hex(engine->canary, CANARY_LENGTH + 1);
    const char *path = path_join(&pool, engine->scratch, "canary.hsb");
    const char *line = pool_format(&pool, "%s:%d:Holdgate.Canary\n",
                                   digest_of(engine->canary, CANARY_LENGTH).hex, CANARY_LENGTH);
    unsigned count = 0;
    unlink(path); /* that of an earlier try */
    return file_create(AT_FDCWD, path, 0600, line, strlen(line))
               ? cl_load(path, engine->clamav, &count, CL_DB_STDOPT)
               : CL_ECREAT;
}

/* An official database is named by its signed header; other files are small, and hashed whole. */
static struct digest identify(const char *folder)
{
    enum {
        HEADER_SIZE = 512
    };
    AUTO_POOL pool = {0};
    AUTO_CLOSE int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct texts names = {0};
    if (folder_fd < 0) {
        LIST_ADD(&pool, &names, folder);
    } else {
        folder_list(&pool, folder_fd, &names);
    }
    struct hasher hasher = {0};
    LIST_EACH(name, &names) {
        AUTO_CLOSE int fd =
            openat(folder_fd < 0 ? AT_FDCWD : folder_fd, *name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        struct stat status;
        if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
            signatures_include(*name)) {
            bool is_official = text_is_one_of(path_extension(*name), "cvd cld");
            struct source bytes = {fd, 0,
                                   is_official ? MIN(status.st_size, HEADER_SIZE) : status.st_size};
            hasher_add_text(&hasher, path_base(*name));
            hasher_add_text(&hasher, source_digest(bytes).hex);
        }
    }
    return hasher_finish(&hasher);
}

static void *identify_into(void *context)
{
    struct signature_info *info = context;
    info->identity = identify(info->folder);
    return NULL;
}

/* No thread starts sooner, since loading takes twice as long in a process that has had one. */
static cl_error_t compile_and_identify(struct engine *engine, struct signature_info *info)
{
    pthread_t thread;
    bool has_thread = pthread_create(&thread, NULL, identify_into, info) == 0;
    cl_error_t status = cl_engine_compile(engine->clamav);
    if (has_thread) {
        pthread_join(thread, NULL);
    } else {
        identify_into(info);
    }
    return status;
}

/* An empty folder fails to load, and yet would compile into an engine that finds nothing. */
static const char *load_signatures(struct engine *engine, struct hearing *hearing,
                                   struct signature_info *info)
{
    unsigned count = 0;
    if (access(info->folder, R_OK) != 0) {
        return strerror(errno);
    }
    cl_error_t status = cl_load(info->folder, engine->clamav, &count, CL_DB_STDOPT);
    if (count == 0 && (status == CL_SUCCESS || status == CL_EOPEN)) {
        return "it holds no signatures";
    }
    status = status == CL_SUCCESS ? load_canary(engine) : status;
    status = status == CL_SUCCESS ? compile_and_identify(engine, info) : status;
    if (status != CL_SUCCESS) {
        info->identity = (struct digest){0};
        return hearing->error ? hearing->error : cl_strerror(status);
    }
    info->count = count;
    info->built_at = cl_engine_get_num(engine->clamav, CL_ENGINE_DB_TIME, NULL) * SECOND_MS;
    info->daily_version = cl_engine_get_num(engine->clamav, CL_ENGINE_DB_VERSION, NULL);
    return NULL;
}

static struct engine *load_once(struct pool *pool, const struct inspection_setup *setup,
                                struct signature_info *out)
{
    *out = (struct signature_info){
        .folder = setup->signatures,
        .engine_version = cl_retver(),
    };
    struct engine *engine = POOL_NEW(pool, struct engine);
    struct hearing hearing = {.pool = pool};
    engine->scratch = setup->scratch;
    current = &hearing;
    cl_set_clcb_msg(on_message);
    bool has_started = cl_init(CL_INIT_DEFAULT) == CL_SUCCESS &&
                       (engine->clamav = cl_engine_new()) &&
                       configure(engine->clamav, setup->scratch);
    out->problem =
        has_started ? load_signatures(engine, &hearing, out) : "libclamav would not start";
    current = NULL;
    return engine;
}

/* An update half way through would leave an engine that is not the one its identity names. */
struct engine *engine_load(struct pool *pool, const struct inspection_setup *setup,
                           struct signature_info *out)
{
    enum {
        MOST_TRIES = 3
    };
    for (int i = 0; i < MOST_TRIES; i++) {
        struct digest before = signatures_fingerprint(setup->signatures);
        struct engine *engine = load_once(pool, setup, out);
        struct digest after = signatures_fingerprint(setup->signatures);
        if (digest_equal(&before, &after)) {
            return out->problem ? NULL : engine;
        }
        if (engine->clamav) {
            cl_engine_free(engine->clamav);
        }
    }
    *out = (struct signature_info){.folder = setup->signatures,
                                   .problem = "they kept changing while they were being loaded"};
    return NULL;
}

static off_t on_read(void *handle, void *out, size_t size, off_t offset)
{
    return (off_t)source_read(*(const struct source *)handle, offset, out, size);
}

/* The engine pages a handle through a mapping of its own, which costs a small file dear. */
static cl_fmap_t *open_map(struct source *bytes, struct buffer *copy)
{
    if (bytes->size > LARGEST_COPIED) {
        return cl_fmap_open_handle(bytes, 0, (size_t)bytes->size, on_read, true);
    }
    source_append(*bytes, 0, (size_t)bytes->size, copy);
    return cl_fmap_open_memory(copy->bytes, copy->size);
}

static struct hearing hear(const struct engine *engine, struct pool *pool, struct source bytes,
                           struct cl_scan_options options)
{
    AUTO_BUFFER copy = {0};
    struct hearing hearing = {.pool = pool};
    const char *name = NULL;
    options.general = CL_SCAN_GENERAL_ALLMATCHES | CL_SCAN_GENERAL_HEURISTICS;
    options.heuristic |= CL_SCAN_HEURISTIC_EXCEEDS_MAX;

    current = &hearing;
    cl_fmap_t *map = open_map(&bytes, &copy);
    cl_error_t status =
        map ? cl_scanmap_callback(map, NULL, &name, NULL, engine->clamav, &options, NULL) : CL_EMAP;
    if (map) {
        cl_fmap_close(map);
    }
    current = NULL;

    if (status != CL_CLEAN && hearing.matches.count == 0 && !hearing.error) {
        hearing.error = status == CL_VIRUS ? "it met one of its limits" : cl_strerror(status);
    }
    return hearing;
}

static void scan_bytes(const struct engine *engine, struct pool *pool, struct piece *piece,
                       struct source bytes)
{
    /* Clearing the archive flag on any other file would switch off most of its unpackers. */
    bool is_container = piece->sample.container != CONTAINER_NONE;
    struct cl_scan_options options = {
        .parse = piece->was_opened ? ~(uint32_t)CL_SCAN_PARSE_ARCHIVE : ~UINT32_C(0),
        .heuristic = is_container
                         ? 0
                         : CL_SCAN_HEURISTIC_ENCRYPTED_ARCHIVE | CL_SCAN_HEURISTIC_ENCRYPTED_DOC,
    };
    struct hearing hearing = hear(engine, pool, bytes, options);
    LIST_EACH(name, &hearing.matches) {
        if (text_starts_with(*name, "Heuristics.Limits.") ||
            text_starts_with(*name, "Heuristics.Encrypted.")) {
            hearing.error = *name;
        } else {
            findings_add(pool, &piece->malware, RULE_MALWARE_MATCH, NULL,
                         pool_format(pool, "the signature %s matches", *name));
        }
    }
    if (hearing.error) {
        findings_add(pool, &piece->malware, RULE_MALWARE_INCOMPLETE, NULL,
                     pool_format(pool, "the engine did not scan all of it: %s", hearing.error));
    }
}

void engine_scan(const struct engine *engine, struct pool *pool, struct piece *piece)
{
    struct source bytes = piece->sample.bytes;
    if (bytes.size <= ENGINE_CEILING) {
        if (bytes.size > 0) {
            scan_bytes(engine, pool, piece, bytes);
        }
        return;
    }
    for (int64_t at = 0; at < bytes.size; at += WINDOW_SIZE) {
        scan_bytes(engine, pool, piece, source_part(bytes, at, WINDOW_SIZE + WINDOW_OVERLAP));
    }
    piece->scanned_in_parts = piece->was_opened;
    if (!piece->was_opened) {
        findings_add(
            pool, &piece->malware, RULE_MALWARE_INCOMPLETE, NULL,
            "it is over the engine's ceiling of 2 GiB, so it could be scanned only in parts");
    }
}

/* The canary is compressed, so finding it takes a working temporary folder as well. */
bool engine_move_in(struct engine *engine, const char *scratch, struct error *err)
{
    AUTO_POOL pool = {0};
    engine->scratch = scratch;
    cl_engine_set_str(engine->clamav, CL_ENGINE_TMPDIR, scratch);
    const char *path = path_join(&pool, engine->scratch, "canary.gz");
    gzFile file = gzopen(path, "wbe");
    bool is_written = file && gzwrite(file, engine->canary, CANARY_LENGTH) == CANARY_LENGTH;
    is_written = file && gzclose(file) == Z_OK && is_written;

    AUTO_CLOSE int fd = is_written ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0) {
        return error_errno(err, "cannot write to %s", engine->scratch);
    }
    struct source bytes = {fd, 0, lseek(fd, 0, SEEK_END)};
    struct hearing hearing =
        hear(engine, &pool, bytes, (struct cl_scan_options){.parse = ~UINT32_C(0)});
    return (hearing.matches.count > 0 && !hearing.error) ||
           error_set(err, ERROR_SYSTEM, "the engine missed its canary (%s)",
                     hearing.error ? hearing.error : "it reported nothing");
}
