#include "commands/burn/pairs.h"

#include "commands/burn/burn_device.h"
#include "protocol/burn.h"

enum { GPU_COPY_BYTES = 64 << 20, CPU_COPY_BYTES = 4 << 20 };

bool devices_form_pair(const device_facts *from, const device_facts *to) {
    return from != to && same_string(from->backend, to->backend) && from->is_gpu == to->is_gpu;
}

void pair_check(worker_slot *slot, const device_facts *to, burn_row *row) {
    if (!slot_has_worker(slot, &row->draft))
        return;
    int bytes = to->is_gpu ? GPU_COPY_BYTES : CPU_COPY_BYTES;
    cJSON *request = burn_request(NULL, NULL, "copy");
    json_set_text(request, "from", "%s", row->from);
    json_set_text(request, "to", "%s", to->id);
    json_set_number(request, "bytes", bytes);
    json_set_number(request, "seed", (double)slot->settings->seed);
    worker_reply reply = slot_ask(slot, request, REPLY_OK, &row->draft);
    if (!reply.details) {
        slot_close(slot);
        return;
    }
    row->draft.status = STATUS_PASS;
    json_set_text(row->draft.json, "via", "%.200s", reply.via);
    json_set_number(row->figures, "bytes", bytes);
    burn_report report = burn_report_read(reply.details);
    burn_row_add_report(row, &report, WORD_BYTES, "the copy");
    if (json_flag(reply.details, "source_is_wrong"))
        row_explain(&row->draft, "%s. It was wrong on %s already", row->draft.message, row->from);
    cJSON_Delete(reply.details);
}
