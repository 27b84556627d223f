/* Where each program came from. Its description is stored as JSON, in one of two forms:
 *
 *     {"source": DIGEST, "headers": [[NAME, DIGEST]...], "options": [WORD...],
 *      "include_dirs": [PATH...], "includes": [[PATH, DIGEST]...]}
 *     {"parts": [DIGEST...], "options": TEXT}
 */
#include <stdlib.h>
#include <string.h>

#include "recorder.h"

/* A kernel keeps its program alive, so an entry stays until its address is used again. */
static Map programs;

Program get_program(Handle program) {
    lock_objects();
    const Program *found = map_get(&programs, (uintptr_t)program);
    Program value = found ? *found : (Program){.unrecordable = "its program's source was not seen"};
    unlock_objects();
    return value;
}

void set_program(Handle program, Program value) {
    if (!program)
        return;
    Program *copy = memcpy(allocate(sizeof value), &value, sizeof value);
    lock_objects();
    free(map_put(&programs, (uintptr_t)program, copy));
    unlock_objects();
}

static void set_description(Handle program, Program value, Text *json) {
    if (!value.unrecordable)
        value.unrecordable = store(json->data, json->size, &value.description);
    free(json->data);
    set_program(program, value);
}

/* Stores its source, and adds that to `sources`, which are searched for includes. */
static const char *store_source(Handle program, Text *sources, Digest *digest) {
    char *source = query_text(next.clGetProgramInfo, program, CL_PROGRAM_SOURCE);
    const char *reason = store(source, strlen(source), digest);
    text_format(sources, "%s\n", source);
    free(source);
    return reason;
}

Program describe_build(Handle program, const char *options, unsigned header_count,
                       const Handle *headers, const char **header_names) {
    Program before = get_program(program);
    if (!before.from_source)
        return before;
    Text json = {0}, sources = {0};
    Digest digest;
    const char *reason = store_source(program, &sources, &digest);
    text_format(&json, "{\"source\":\"%s\",\"headers\":[", digest.hex);
    for (unsigned index = 0; !reason && headers && header_names && index < header_count; index++) {
        reason = store_source(headers[index], &sources, &digest);
        text_quote(&json, index ? ",[" : "[", header_names[index] ? header_names[index] : "");
        text_format(&json, ",\"%s\"]", digest.hex);
    }
    text_format(&json, "],");
    if (!reason)
        reason = describe_includes(&json, options ? options : "", sources.data);
    text_format(&json, "}");
    free(sources.data);
    set_description(program, (Program){.unrecordable = reason, .from_source = true}, &json);
    return before;
}

void describe_link(Handle program, const char *options, unsigned part_count, const Handle *parts) {
    Text json = {0};
    Program linked = {0};
    text_format(&json, "{\"parts\":[");
    for (unsigned index = 0; !linked.unrecordable && index < part_count; index++) {
        Program part = get_program(parts[index]);
        linked.unrecordable = part.unrecordable;
        text_quote(&json, index ? "," : "", part.description.hex);
    }
    text_quote(&json, "],\"options\":", options ? options : "");
    text_format(&json, "}");
    set_description(program, linked, &json);
}

static int compile(Handle program, unsigned device_count, const Handle *devices,
                   const char *options, unsigned header_count, const Handle *headers,
                   const char **names, BuildCallback callback, void *data) {
    Program before = describe_build(program, options, header_count, headers, names);
    int status = next.clCompileProgram(program, device_count, devices, options, header_count,
                                       headers, names, callback, data);
    if (status == CL_INVALID_OPERATION)
        set_program(program, before);
    return status;
}

static Handle from_source(Handle context, unsigned count, const char **texts, const size_t *sizes,
                          int *error) {
    Handle program = next.clCreateProgramWithSource(context, count, texts, sizes, error);
    set_program(program, (Program){.unrecordable = "its build was not seen", .from_source = true});
    return program;
}

static Path binary_path(const void *binary, size_t size) {
    return watch_path("binaries/%s", digest_of(binary, size).hex);
}

/* Notes each binary that is handed out, so that any process can trace it to its source. */
static int get_info(Handle program, unsigned property, size_t room, void *value, size_t *size) {
    int status = next.clGetProgramInfo(program, property, room, value, size);
    if (status != CL_SUCCESS || property != CL_PROGRAM_BINARIES || !value)
        return status;
    Program known = get_program(program);
    size_t *sizes = allocate(room);
    void **binaries = value;
    if (!known.unrecordable)
        next.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, room, sizes, NULL);
    for (size_t index = 0; index < room / sizeof *sizes; index++)
        if (sizes[index] && binaries[index])
            replace_file(binary_path(binaries[index], sizes[index]).text, &known.description,
                         sizeof known.description);
    free(sizes);
    return status;
}

static Handle from_binary(Handle context, unsigned count, const Handle *devices,
                          const size_t *sizes, const unsigned char **binaries, int *statuses,
                          int *error) {
    Handle program =
        next.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, error);
    if (!program)
        return NULL;
    Program known = {0};
    Text note = {0};
    if (read_file(binary_path(binaries[0], sizes[0]).text, &note) && note.size == sizeof(Digest))
        memcpy(&known.description, note.data, note.size);
    else
        known.unrecordable = "its program is a binary that was built before this run: "
                             "turn off or empty the program's cache of kernels";
    free(note.data);
    set_program(program, known);
    return program;
}

static Handle from_il(Handle context, const void *il, size_t size, int *error) {
    Handle program = next.clCreateProgramWithIL(context, il, size, error);
    set_program(program, (Program){.unrecordable = "its program is SPIR-V, and has no source"});
    return program;
}

static Handle from_built_in(Handle context, unsigned count, const Handle *devices,
                            const char *names, int *error) {
    Handle program = next.clCreateProgramWithBuiltInKernels(context, count, devices, names, error);
    set_program(program, (Program){.unrecordable = "it is built into the device"});
    return program;
}

void intercept_programs(void) {
    INTERCEPT(clCreateProgramWithSource, from_source);
    INTERCEPT(clCreateProgramWithBinary, from_binary);
    INTERCEPT(clCreateProgramWithIL, from_il);
    INTERCEPT(clCreateProgramWithBuiltInKernels, from_built_in);
    INTERCEPT(clCompileProgram, compile);
    INTERCEPT(clGetProgramInfo, get_info);
}
