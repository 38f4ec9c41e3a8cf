#include "cli/commands.h"

bool gate_options_read(const options *given, gate_rules *rules, output_form *form,
                       problem *trouble) {
    static const char *const forms[] = {"text", "markdown", "json"};
    int named = given->format ? find_name(given->format, forms, COUNT_OF(forms))
                : given->json ? AS_JSON
                              : AS_TEXT;
    *rules = (gate_rules){.strict = given->strict};
    *form = (output_form)named;
    if (named < 0)
        return REJECT(trouble, "--format must be text, markdown or json, not '%s'", given->format);
    if (given->json && named != AS_JSON)
        return REJECT(trouble, "--json and --format %s contradict each other", given->format);
    return rules_add_thresholds(rules, &given->thresholds, trouble);
}

enum exit_status gate_conclude(cJSON *document, const gate_rules *rules, output_form form) {
    problem trouble;
    enum exit_status status = comparison_exit_status(document);
    if (rules_were_all_used(rules, &trouble))
        comparison_print(stdout, document, form);
    else
        status = complain(EXIT_BAD_INPUT, trouble.message);
    cJSON_Delete(document);
    return status;
}

enum exit_status command_compare(const options *given) {
    const char *const *paths = (const char *const *)given->operands.items;
    problem trouble;
    gate_rules rules;
    output_form form;
    cJSON *old =
        gate_options_read(given, &rules, &form, &trouble) ? results_read(paths[0], &trouble) : NULL;
    cJSON *new = old ? results_read(paths[1], &trouble) : NULL;
    enum exit_status status =
        new ? gate_conclude(compare_results(&rules, paths, old, new), &rules, form)
            : complain(EXIT_BAD_INPUT, trouble.message);
    cJSON_Delete(old);
    cJSON_Delete(new);
    rules_free(&rules);
    return status;
}
