/* The functions of maths.cl, shared by the host and the kernels. */

typedef enum { EXP, LOG, SQRT, SOFTPLUS } maths_function;
