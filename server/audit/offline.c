#include "server/audit/offline.h"

#include "server/audit/audit.h"
#include "server/query/query.h"
#include "server/store/backup.h"

#include <stdio.h>

static void verify(const struct audit *audit, const char *file, const char *folder)
{
    GError *error = NULL;
    struct snapshot *snapshot =
        file ? snapshot_open_file(file, &error) : snapshot_open_folder(folder, &error);
    if (snapshot)
        audit_verify(audit, snapshot);
    else
        audit_fail(audit, error);
    snapshot_close(snapshot);
}

bool offline_run(const struct offline_job *job, const char *folder)
{
    struct arena arena = sure_arena();
    Allot__Reply reply = ALLOT__REPLY__INIT;
    reply.status = ALLOT__STATUS__OK;
    struct audit audit = {&reply, &arena, NULL};
    if (job->restore)
        audit_restore(&audit, job->restore, folder);
    else
        verify(&audit, job->verify_file, folder);

    ProtobufCBinaryData packed = arena_pack(&arena, &reply);
    bool written = fwrite(packed.data, packed.len, 1, stdout) == 1;
    arena_deinit(&arena);
    return written && fflush(stdout) == 0;
}
