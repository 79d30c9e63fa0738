/* cleat-mpi: cleat train, on the ranks that mpirun starts. */
#include "../cleat/train.h"

#include <cleat/mpi.h>

static int rank;

static cleat_context *open_on_rank(const char *device) {
  cleat_context *ctx = cleat_mpi_open(MPI_COMM_WORLD, device);
  if (rank == 0 && cleat_ok(ctx)) announce_device(ctx);
  if (ctx) ctx->warned = &console;
  return ctx;
}

static cleat_run_status train_on_rank(cleat_context *ctx, const char *model_file, const char *folder,
                                      const cleat_train_options *options) {
  return cleat_mpi_train(ctx, MPI_COMM_WORLD, model_file, folder, options);
}

static int conclude_on_rank(cleat_context *ctx) {
  if (cleat_ok(ctx)) return conclude(ctx);
  char host[MPI_MAX_PROCESSOR_NAME];
  MPI_Get_processor_name(host, &(int){0});
  notify(&console, "rank %d on %s: %s", rank, host, cleat_error(ctx));
  return MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static int run(const char *device, const char *const *operands, int count) {
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int status = train_with(&(launcher){rank == 0, open_on_rank, train_on_rank, conclude_on_rank}, device,
                                count ? operands[0] : NULL);
  if (status == EXIT_USAGE) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
  return status;
}

int main(int argc, const char **argv) {
  program_name = "cleat-mpi";
  command train = train_command;
  train.run = run;
  return run_program((const command *[]){&train}, 1, argc, argv);
}
