/* A team over MPI. It uses only the public interface, since it is a library of its own. */
#include <cleat/mpi.h>

#include <string.h>
#include <time.h>

enum { MOST_AT_ONCE = 1 << 30, POLLS_BEFORE_SLEEPING = 200 };

/* MPI's own wait spins, which takes a core from a CPU device that is still in the backward pass. */
static void doze_until_done(MPI_Request *request) {
  int done = 0;
  for (int polls = 0; MPI_Request_get_status(*request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
    if (polls < POLLS_BEFORE_SLEEPING)
      polls++;
    else
      nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
}

/* MPI counts in ints. MPI_BYTE means a broadcast, and any other type a sum. */
static bool exchange(MPI_Comm ranks, char *data, size_t count, size_t size, MPI_Datatype type) {
  for (size_t done = 0; done < count; done += MOST_AT_ONCE) {
    const int piece = (int)(count - done < MOST_AT_ONCE ? count - done : MOST_AT_ONCE);
    MPI_Request request;
    if (type == MPI_BYTE)
      MPI_Ibcast(data + done, piece, type, 0, ranks, &request);
    else
      MPI_Iallreduce(MPI_IN_PLACE, data + done * size, piece, type, MPI_SUM, ranks, &request);
    doze_until_done(&request);
    if (MPI_Wait(&request, MPI_STATUS_IGNORE) != MPI_SUCCESS) return false;
  }
  return true;
}

static bool add_floats(void *ranks, float *values, size_t count) {
  return exchange(*(MPI_Comm *)ranks, (char *)values, count, sizeof *values, MPI_FLOAT);
}
static bool add_doubles(void *ranks, double *values, size_t count) {
  return exchange(*(MPI_Comm *)ranks, (char *)values, count, sizeof *values, MPI_DOUBLE);
}
static bool broadcast(void *ranks, void *bytes, size_t count) {
  return exchange(*(MPI_Comm *)ranks, bytes, count, 1, MPI_BYTE);
}

cleat_context *cleat_mpi_open(MPI_Comm ranks, const char *device) {
  MPI_Comm host;
  int turn;
  MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Comm_rank(host, &turn);
  MPI_Comm_free(&host);
  return cleat_open_in_turn(device, turn);
}

cleat_run_status cleat_mpi_train(cleat_context *ctx, MPI_Comm ranks, const char *model_file, const char *folder,
                                 const cleat_train_options *options) {
  cleat_train_options shared;
  cleat_train_options_init(&shared);
  /* cleat_train says what is wrong with a failed context, or with options of an impossible size. */
  if (!cleat_ok(ctx) || (options && (options->size <= sizeof shared.size || options->size > sizeof shared)))
    return cleat_train(ctx, model_file, folder, options);
  if (options) memcpy(&shared, options, options->size);

  /* A communicator of its own keeps these messages from the application's, and a failed one ends the job. */
  MPI_Comm own;
  MPI_Comm_dup(ranks, &own);
  MPI_Comm_set_errhandler(own, MPI_ERRORS_ARE_FATAL);
  cleat_team team = {sizeof team, 0, 0, add_floats, add_doubles, broadcast, &own};
  MPI_Comm_rank(own, &team.rank);
  MPI_Comm_size(own, &team.ranks);
  shared.size = sizeof shared;
  shared.team = &team;
  const cleat_run_status status = cleat_train(ctx, model_file, folder, &shared);
  if (status != CLEAT_RUN_FAILED) MPI_Comm_free(&own);
  return status;
}
