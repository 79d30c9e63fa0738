/* cleat devices */
#include "command.h"

static int as_json;

static void print_as_json(const device_info *device, int index, bool chosen) {
  printf("%s{\"index\": %d, \"default\": %s", index ? ",\n " : "[", index, chosen ? "true" : "false");
  const char *const fields[][2] = {{"name", device->name},         {"type", device_kind_name(device->kind)},
                                   {"platform", device->platform}, {"version", device->version},
                                   {"driver", device->driver},     {"unusable", device->unusable}};
  for (int i = 0; i < COUNT_OF(fields) && fields[i][1]; i++) {
    printf(", \"%s\": ", fields[i][0]);
    print_json_text(fields[i][1]);
  }
  printf(", \"compute_units\": %u, \"memory\": %llu}", device->compute_units, (unsigned long long)device->memory);
}

static void print_as_text(const device_info *device, int index, bool chosen) {
  printf("%c %d: %s%s\n     %s, %u compute units, %.1f GiB; %s, driver %s\n", chosen ? '*' : ' ', index, device->name,
         chosen ? " (default)" : "", device_kind_name(device->kind), device->compute_units,
         (double)device->memory / (1 << 30), device->platform, device->driver);
  if (device->unusable) printf("     unusable: %s\n", device->unusable);
}

static int run(const char *device, const char *const *operands, int count) {
  (void)operands;
  (void)count;
  error_state err = {0};
  device_list devices;
  if (devices_find(&err, &devices)) {
    const int chosen = devices_choose(&err, &devices, device);
    for (int i = 0; i < devices.count; i++)
      (as_json ? print_as_json : print_as_text)(&devices.items[i], i, i == chosen);
    if (as_json) puts("]");
  }
  free(devices.items);
  if (err.failed) notify(&console, "%s", err.message);
  return err.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct poptOption options[] = {{"json", 0, POPT_ARG_NONE, &as_json, 0, "print JSON", NULL}, POPT_TABLEEND};

const command devices_command = {
    "devices", "[OPTION...]", "List the OpenCL devices, marking the default", 0, 0, options, run};
