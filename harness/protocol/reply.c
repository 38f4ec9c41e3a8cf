#include "protocol/reply.h"

worker_reply reply_read(cJSON *details) {
    static const char *const names[] = {"ok", "raised", "pass", "fail", "unsupported", "error"};
    int bit = find_name(json_text(details, "status"), names, COUNT_OF(names));
    return (worker_reply){.status = bit < 0 ? REPLY_UNKNOWN : (reply_status)(1 << bit),
                          .message = json_text(details, "message"),
                          .missing = json_text(details, "missing"),
                          .via = json_text(details, "via"),
                          .wants_restart = json_flag(details, "restart"),
                          .details = details};
}
