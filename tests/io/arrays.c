#include "io/array_file.h"
#include "io/safetensors.h"
#include "support/files.h"

SUITE_WITH_FILES(arrays);

static void expect_elements(const char *path, shape s, const double *values, size_t count) {
  error_state err = {0};
  array_file file;
  cr_assert(array_file_read(&err, path, &file), "%s", err.message);
  cr_assert(same_shape(file.array.shape, s) && file.array.count == count, "%s", SHAPE_TEXT(file.array.shape));
  for (size_t i = 0; i < count; i++) cr_assert_eq(array_get(&file.array, i), values[i], "element %zu", i);
  bytes_release(&file.contents);
}

#define EXPECT_ARRAY(path, s, ...)                                                                                     \
  expect_elements(path, s, (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

static void expect_refusal(const char *path, const char *part) {
  error_state err = {0};
  array_file file;
  cr_assert_not(array_file_read(&err, path, &file));
  cr_assert(starts_with(err.message, path), "%s", err.message);
  expect_failure(&err, part);
}

/* A header that follows its own length, after an optional prefix. */
static void write_headed(const char *prefix, size_t prefix_size, size_t length_size, const char *header,
                         const void *data, size_t size) {
  FILE *stream = fopen("a", "wb");
  fwrite(prefix, 1, prefix_size, stream);
  write_unsigned(stream, strlen(header), length_size);
  fputs(header, stream);
  fwrite(data, 1, size, stream);
  fclose(stream);
}

static void write_raw_npy(const char *type, const char *fortran, const char *sizes, const void *data, size_t size) {
  char header[128];
  format_text(header, sizeof header, "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n", type, fortran, sizes);
  write_headed("\x93NUMPY\1\0", 8, 2, header, data, size);
}

Test(arrays, npy_orders_and_types) {
  write_raw_npy("|u1", "True", "(2, 3)", "\1\4\2\5\3\6", 6);
  EXPECT_ARRAY("a", SHAPE(2, 3), 1, 2, 3, 4, 5, 6);
  write_raw_npy("|i1", "True", "(2, 2, 2)", "\1\5\3\7\2\6\4\xff", 8);
  EXPECT_ARRAY("a", SHAPE(2, 2, 2), 1, 2, 3, 4, 5, 6, 7, -1);
  write_raw_npy(">i2", "False", "(2,)", "\1\2\xff\xfe", 4);
  EXPECT_ARRAY("a", SHAPE(2), 258, -2);
  write_raw_npy("<f2", "False", "(3,)", "\0\x3c\0\xc1\1\0", 6);
  EXPECT_ARRAY("a", SHAPE(3), 1, -2.5, 0x1p-24);
  write_npy("a", SHAPE(1, 2), (float[]){0.5F, -3});
  EXPECT_ARRAY("a", SHAPE(1, 2), 0.5, -3);
  write_raw_npy("<U3", "False", "(1,)", "a\0\0\0b\0\0\0c\0\0\0", 12);
  expect_refusal("a", "'<U3', is not a plain number");
  write_raw_npy("<f4", "False", "(2000000000, 2000000000, 2000000000)", "", 0);
  expect_refusal("a", "impossibly large");
}

Test(arrays, idx_honours_type_and_rank_and_finds_gzip_by_content) {
  write_bytes("plain", "\0\0\x0c\2\0\0\0\2\0\0\0\1\0\0\1\0\xff\xff\xff\xff", 20);
  succeeds("gzip <plain >packed && head -c 9 plain | gzip >parts && tail -c +10 plain | gzip >>parts");
  const char *const paths[] = {"plain", "packed", "parts"};
  for (int i = 0; i < COUNT_OF(paths); i++) EXPECT_ARRAY(paths[i], SHAPE(2, 1), 256, -1);
  succeeds("head -c 19 plain >short && head -c -3 packed >cut && cat plain plain >long");
  expect_refusal("short", "truncated: its shape [2, 1] needs 8 bytes of data, and there are 7");
  expect_refusal("cut", "truncated");
  expect_refusal("long", "too long");
  expect_refusal("absent", "No such file");
}

static bool reads_as_safetensors(error_state *err, const char *header, size_t size) {
  write_headed("", 0, 8, header, (char[512]){0}, size);
  safetensors file;
  const bool read = safetensors_read(err, "a", &file);
  safetensors_close(&file);
  return read;
}

Test(arrays, safetensors_offsets_are_checked) {
  error_state err = {0};
  cr_assert(reads_as_safetensors(&err,
                                 "{\"w\":{\"dtype\":\"F32\",\"shape\":[2],\"data_offsets\":[0,8]},"
                                 "\"e\":{\"dtype\":\"F32\",\"shape\":[0],\"data_offsets\":[0,0]}}",
                                 8),
            "%s", err.message);
  reads_as_safetensors(&err, "{\"w\":{\"dtype\":\"F32\",\"shape\":[16,32],\"data_offsets\":[0,512]}}", 512);
  expect_failure(&err, "a: tensor \"w\": it is truncated: its shape [16, 32] needs 2048 bytes");
  reads_as_safetensors(&err, "{\"w\":{\"dtype\":\"F32\",\"shape\":[2],\"data_offsets\":[0,8]}}", 7);
  expect_failure(&err, "the file is truncated");
  reads_as_safetensors(&err,
                       "{\"w\":{\"dtype\":\"U8\",\"shape\":[2],\"data_offsets\":[0,2]},"
                       "\"v\":{\"dtype\":\"U8\",\"shape\":[2],\"data_offsets\":[1,3]}}",
                       3);
  expect_failure(&err, "tensor \"v\" does not begin where the one before it ends");
}

Test(arrays, named_members_of_npz_and_safetensors) {
  write_npy("x.npy", SHAPE(2), (float[]){1, 2});
  write_raw_npy(">f8", "True", "(1, 1)", "\x40\x08\0\0\0\0\0\0", 8);
  succeeds("mv a a:b.npy && zip -q both.npz x.npy a:b.npy && zip -q0 one:1.npz x.npy && head -c 99 both.npz >cut.npz");
  EXPECT_ARRAY("both.npz:x", SHAPE(2), 1, 2);
  EXPECT_ARRAY("both.npz:a:b", SHAPE(1, 1), 3);
  EXPECT_ARRAY("one:1.npz", SHAPE(2), 1, 2);
  EXPECT_ARRAY("one:1.npz:x", SHAPE(2), 1, 2);
  expect_refusal("both.npz", "write FILE:NAME with one of: x, a:b");
  expect_refusal("cut.npz", "truncated zip archive");
  succeeds("LC_ALL=C sed 's/\\x80?/\\x81?/' one:1.npz >changed.npz");
  expect_refusal("changed.npz", "CRC");
  write_headed("", 0, 8,
               "{\"h\":{\"dtype\":\"BF16\",\"shape\":[1],\"data_offsets\":[0,2]},\"i\":{\"dtype\":\"I16\",\"shape\":[1]"
               ",\"data_offsets\":[2,4]}}",
               "\x20\x40\xfe\xff", 4);
  EXPECT_ARRAY("a:h", SHAPE(1), 2.5);
  EXPECT_ARRAY("a:i", SHAPE(1), -2);
}

Test(arrays, a_plain_file_is_mapped_however_large) {
  write_raw_npy("<f4", "False", "(1000000, 100000)", "", 0);
  succeeds("truncate -s +400000000000 a");
  error_state err = {0};
  array_file file;
  cr_assert(array_file_read(&err, "a", &file), "%s", err.message);
  cr_assert(file.contents.mapped && array_get(&file.array, file.array.count - 1) == 0);
  bytes_release(&file.contents);
}

Test(arrays, input_past_a_limit_is_refused_at_once) {
  write_raw_npy("<f4", "False", "(1000000, 100000)", "", 0);
  succeeds("gzip <a >packed");
  expect_refusal("packed", "needs more data than it can hold");
  fails(1, "larger than the limit for such a file, 1 MiB",
        "truncate -s 100G big.yaml && cleat train big.yaml --out run");
  fails(1, "larger than the limit", "cleat train /dev/zero --out run");
  fails(1, "deep.yaml:1: it is nested more than 32 deep",
        "head -c 900000 /dev/zero | tr '\\0' '[' >deep.yaml && cleat train deep.yaml --out run");
  fails(1, "past the limit of 100 MiB",
        "printf '\\0\\0\\0\\0\\1\\0\\0\\0{' >m && truncate -s 5G m && cleat predict m a");
}
