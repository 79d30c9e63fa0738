/* Parameters on disk, as safetensors files that PyTorch reads and writes. */
#ifndef CLEAT_FILES_H
#define CLEAT_FILES_H

#include <cleat/params.h>

CLEAT_BEGIN_DECLARATIONS

/* Replaces the file only once the new one is whole. Refuses if any value is NaN or infinite. */
CLEAT_API bool cleat_save(cleat_params *params, const char *path);

/* The file must hold exactly the set's parameters, in their shapes. If it does not, nothing changes. */
CLEAT_API bool cleat_load(cleat_params *params, const char *path);

/* Loads the parameters that the file also names, and returns how many: 0 after an error, as it is to share none. Their
 * shapes must agree, or nothing changes. `except` is NULL, or names of the set's layers or parameters to leave alone,
 * up to a NULL.
 */
CLEAT_API int cleat_load_shared(cleat_params *params, const char *path, const char *const *except);

CLEAT_END_DECLARATIONS

#endif
