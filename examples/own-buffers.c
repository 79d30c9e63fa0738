/* An OpenCL program with its own queue, buffers and gradient kernel, which uses only cleat's optimizer.
 * It finds the minimum, (1, 1), of many Rosenbrock valleys at once. Nothing is copied, and the loop never waits. */
#include "example.h"

#include <cleat/opencl.h>
#include <math.h>

enum { POINTS = 64, STEPS = 4000, MOST_PLATFORMS = 16 };

static const char *source = "kernel void slope(global const float2 *point, global float2 *gradient) {\n"
                            "  const float2 p = point[get_global_id(0)];\n"
                            "  const float off = p.y - p.x * p.x;\n"
                            "  gradient[get_global_id(0)] = (float2)(2 * (p.x - 1) - 400 * p.x * off, 200 * off);\n"
                            "}\n";

static void check(cl_int status) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "an OpenCL call failed with %d\n", status);
  exit(EXIT_FAILURE);
}

static cl_device_id first_device(void) {
  cl_platform_id platforms[MOST_PLATFORMS];
  cl_uint count = 0;
  check(clGetPlatformIDs(MOST_PLATFORMS, platforms, &count));
  cl_device_id device = NULL;
  for (cl_uint i = 0; i < count && i < MOST_PLATFORMS && !device; i++)
    clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  return device;
}

static double farthest_from_minimum(float points[POINTS][2]) {
  double farthest = 0;
  for (int i = 0; i < POINTS; i++) {
    const double distance = hypot(points[i][0] - 1.0, points[i][1] - 1.0);
    if (!(distance <= farthest)) farthest = distance;
  }
  return farthest;
}

int main(void) {
  float points[POINTS][2];
  for (int i = 0; i < POINTS; i++) {
    points[i][0] = 1.5F * cosf((float)i);
    points[i][1] = 1.5F * sinf((float)i);
  }
  printf("farthest from the minimum before: %.4f\n", farthest_from_minimum(points));

  cl_device_id device = first_device();
  cl_int status;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem values = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof points, points, NULL);
  cl_mem slopes = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof points, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  check(clBuildProgram(program, 1, &device, "", NULL, NULL));
  cl_kernel kernel = clCreateKernel(program, "slope", NULL);
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &values));
  check(clSetKernelArg(kernel, 1, sizeof(cl_mem), &slopes));

  cleat_context *ctx = cleat_open_on_queue(queue);
  cleat_params *params = cleat_params_create(ctx);
  const int dims[] = {POINTS, 2};
  cleat_tensor *gradient = cleat_tensor_wrap(ctx, slopes, 0, CLEAT_FLOAT32, 2, dims);
  cleat_param_wrap(params, "points", CLEAT_ROLE_OTHER, cleat_tensor_wrap(ctx, values, 0, CLEAT_FLOAT32, 2, dims),
                   gradient);
  const cleat_optimizer_options adam = annealed_adam(0.1, STEPS);
  cleat_optimizer *optimizer = cleat_optimizer_create(params, &adam);

  for (int step = 0; step < STEPS && cleat_ok(ctx); step++) {
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){POINTS}, NULL, 0, NULL, NULL));
    cleat_params_add_gradients(params, &gradient, 1);
    cleat_optimizer_step(optimizer);
  }
  const int result = conclude(ctx);

  check(clEnqueueReadBuffer(queue, values, CL_TRUE, 0, sizeof points, points, 0, NULL, NULL));
  printf("farthest from the minimum after: %.4f\n", farthest_from_minimum(points));
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseMemObject(values);
  clReleaseMemObject(slopes);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return result;
}
