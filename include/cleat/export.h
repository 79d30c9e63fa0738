/* Linkage of the public declarations. */
#ifndef CLEAT_EXPORT_H
#define CLEAT_EXPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define CLEAT_API __attribute__((visibility("default")))
#else
#define CLEAT_API
#endif

#ifdef __cplusplus
#define CLEAT_BEGIN_DECLARATIONS extern "C" {
#define CLEAT_END_DECLARATIONS }
#else
#define CLEAT_BEGIN_DECLARATIONS
#define CLEAT_END_DECLARATIONS
#endif

#endif
