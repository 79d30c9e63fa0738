/* Training one model on the ranks of an MPI communicator. cleat.h does not include this; link cleat-mpi too. */
#ifndef CLEAT_MPI_H
#define CLEAT_MPI_H

#include <cleat/train.h>
#include <mpi.h>

CLEAT_BEGIN_DECLARATIONS

/* Every rank must make both calls. This one gives the ranks of each host its devices in turn; see cleat_open_in_turn.
 */
CLEAT_API cleat_context *cleat_mpi_open(MPI_Comm ranks, const char *device);

/* As cleat_train, with each batch divided between the ranks. Only rank 0 writes files and hears notices. A rank that
 * fails leaves the others waiting, so report its error and call MPI_Abort. */
CLEAT_API cleat_run_status cleat_mpi_train(cleat_context *ctx, MPI_Comm ranks, const char *model_file,
                                           const char *folder, const cleat_train_options *options);

CLEAT_END_DECLARATIONS

#endif
