/* nspan under mpirun or srun: process 0 runs the command, and the others reduce files for it. */
#include "cli/command.h"
#include "cli/limits.h"
#include "engine/team.h"
#include "sql/user_reports.h"

#include <mpi.h>

/* MPI counts are ints, so long messages go in pieces. MPI's default handler aborts the job on any
 * error. */
enum { PIECE = 1 << 30 };

static int piece_size(const GByteArray *bytes, size_t offset)
{
    return (int)MIN(bytes->len - offset, PIECE);
}

static void broadcast(GByteArray *bytes)
{
    unsigned size = bytes->len;
    MPI_Bcast(&size, 1, MPI_UNSIGNED, 0, MPI_COMM_WORLD);
    g_byte_array_set_size(bytes, size);
    for (size_t offset = 0; offset < size; offset += PIECE)
        MPI_Bcast(bytes->data + offset, piece_size(bytes, offset), MPI_BYTE, 0, MPI_COMM_WORLD);
}

/* Synchronous, so that results wait with their senders instead of piling up in process 0. */
static void send_to_leader(const GByteArray *bytes)
{
    MPI_Ssend(&bytes->len, 1, MPI_UNSIGNED, 0, 0, MPI_COMM_WORLD);
    for (size_t offset = 0; offset < bytes->len; offset += PIECE)
        MPI_Send(bytes->data + offset, piece_size(bytes, offset), MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

static void receive(size_t member, GByteArray *bytes)
{
    unsigned size;
    MPI_Recv(&size, 1, MPI_UNSIGNED, (int)member, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    g_byte_array_set_size(bytes, size);
    for (size_t offset = 0; offset < size; offset += PIECE)
        MPI_Recv(bytes->data + offset, piece_size(bytes, offset), MPI_BYTE, (int)member, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int count, char **words)
{
    int provided, size, member, status = EXIT_DONE;
    fit_process_to_limits();
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &provided);
    if (provided < MPI_THREAD_FUNNELED)
        g_setenv("NSPAN_THREADS", "1", TRUE);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_rank(MPI_COMM_WORLD, &member);
    struct team team = {size, member, broadcast, send_to_leader, receive};
    if (member == 0) {
        /* mpirun gives its processes a terminal, even when its own output goes to a file. */
        g_setenv("NSPAN_PLAIN", "1", FALSE);
        status = cli_main(words, size > 1 ? &team : NULL);
        team_dismiss(&team);
    } else {
        team_serve(&team, find_user_reports);
    }
    MPI_Finalize();
    return status;
}
