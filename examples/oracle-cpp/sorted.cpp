// An oracle in C++: the output holds the input's lines, in order. Checking is easier than sorting.
#include <holdgate/oracle.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>
#include <string>
#include <unordered_set>
#include <vector>

namespace
{

std::vector<std::string> read_lines(const holdgate_file *file)
{
    std::ifstream stream(file->path);
    std::vector<std::string> lines;
    for (std::string line; std::getline(stream, line);) {
        lines.push_back(line);
    }
    if (!stream.eof()) {
        throw std::runtime_error(std::string("cannot read ") + file->name);
    }
    return lines;
}

void check_file(const holdgate_call *call, const holdgate_file *input, const holdgate_file *file)
{
    using Bag = std::unordered_multiset<std::string>;
    const auto before = read_lines(input);
    const auto after = read_lines(file);
    const auto misplaced = std::is_sorted_until(after.begin(), after.end());
    if (misplaced != after.end()) {
        const auto line = static_cast<uint64_t>(misplaced - after.begin()) + 1;
        holdgate_fail(call, file, line, "\"%s\" is out of order", misplaced->c_str());
    }
    if (Bag(before.begin(), before.end()) != Bag(after.begin(), after.end())) {
        holdgate_fail(call, file, 0, "it does not hold the same lines as %s", input->name);
    }
}

// No exception may leave a callback. A FAIL finding outranks the PASS returned here.
holdgate_verdict check(const holdgate_call *call)
{
    const char *name = holdgate_text(call->config, "input", "");
    const holdgate_file *input = holdgate_find(call->inputs, name);
    if (input == nullptr) {
        return holdgate_unknown(call, nullptr, 0, "there is no input called %s", name);
    }
    try {
        for (size_t i = 0; i < call->subjects->count; i++) {
            check_file(call, input, call->subjects->items[i]);
        }
        return HOLDGATE_PASS;
    } catch (const std::exception &error) {
        return holdgate_unknown(call, nullptr, 0, "%s", error.what());
    }
}

const holdgate_option options[] = {
    {"input", HOLDGATE_OPTION_REQUIRED, "the input that was sorted"},
    {nullptr, 0, nullptr},
};

} // namespace

HOLDGATE_ORACLE = {
    HOLDGATE_ORACLE_HEAD, "sorted", "1.0", "The same lines, in order", check, options, nullptr};
