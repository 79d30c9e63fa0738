#include "support/pages.h"

#include "base/numeric.h"
#include "pages/outline.h"

enum { PAGE_WIDTH = 400, MARGIN = 60, LINE_STEP = 50 };

void write_png(const char *path, const grey_image *image) {
  error_state err = {0};
  bytes png;
  cr_assert(image_encode_png(&err, image, &png), "%s", err.message);
  write_bytes(path, png.data, png.size);
  bytes_release(&png);
}

grey_image read_upright(const char *path) {
  error_state err = {0};
  image_file file;
  cr_assert(image_file_read(&err, path, &file) && image_turn_upright(&err, &file.image, file.orientation), "%s",
            err.message);
  return file.image;
}

static point turned(point from, double degrees) {
  const double angle = degrees * PI / 180;
  return (point){from.x * cos(angle) - from.y * sin(angle), from.x * sin(angle) + from.y * cos(angle)};
}

static void paste(grey_image *page, const grey_image *line, point corner, double degrees) {
  for (int y = 0; y < page->height; y++)
    for (int x = 0; x < page->width; x++) {
      const point at = turned((point){x + 0.5 - corner.x, y + 0.5 - corner.y}, -degrees);
      uint8_t *pixel = &page->pixels[y * page->width + x];
      *pixel = (uint8_t)fmin(*pixel, round(image_sample(line, at.x - 0.5, at.y - 0.5, WHITE)));
    }
}

typedef struct {
  char text[128];
} point_list;

static point_list list_points(const point *points, int count, point corner, double degrees) {
  point_list list = {""};
  for (int i = 0; i < count; i++) {
    const point at = turned(points[i], degrees);
    append_text(list.text, sizeof list.text, "%s%.0f,%.0f", i ? " " : "", corner.x + at.x, corner.y + at.y);
  }
  return list;
}

static void add_line(grey_image *page, page_layout layout, int index, char *alto, char *pagexml) {
  char path[64];
  format_text(path, sizeof path, "%s/%04d.png", layout.lines, layout.first + index);
  const grey_image line = read_upright(path);
  const point corner = {MARGIN, MARGIN + LINE_STEP * index};
  paste(page, &line, corner, layout.degrees);
  free(line.pixels);
  const double right = line.width;
  const double bottom = line.height;
  const point_list outline =
      list_points((point[]){{0, 0}, {right, 0}, {right, bottom}, {0, bottom}}, 4, corner, layout.degrees);
  const point_list baseline = list_points((point[]){{0, bottom - 10}, {right, bottom - 10}}, 2, corner, layout.degrees);
  const char *text = succeeds("tr -d '\\n' <%s/%04d.gt.txt", layout.lines, layout.first + index)->out;
  append_text(
      alto, OUTPUT_CAPACITY,
      "<TextLine ID='l%d' BASELINE='%s'><Shape><Polygon POINTS='%s'/></Shape><String CONTENT='%s'/></TextLine>\n",
      index, baseline.text, outline.text, text);
  append_text(pagexml, OUTPUT_CAPACITY,
              "<TextLine id='l%d'><Coords points='%s'/><Baseline "
              "points='%s'/><TextEquiv><Unicode>%s</Unicode></TextEquiv></TextLine>\n",
              index, outline.text, baseline.text, text);
}

void write_page(const char *stem, page_layout layout) {
  static char alto[OUTPUT_CAPACITY];
  static char pagexml[OUTPUT_CAPACITY];
  *alto = *pagexml = '\0';
  grey_image page;
  cr_assert(image_create(&(error_state){0}, PAGE_WIDTH, 2 * MARGIN + LINE_STEP * layout.count, &page));
  memset(page.pixels, WHITE, (size_t)page.width * (size_t)page.height);
  for (int i = 0; i < layout.count; i++) add_line(&page, layout, i, alto, pagexml);
  char path[128];
  format_text(path, sizeof path, "%s.png", stem);
  write_png(path, &page);
  free(page.pixels);
  format_text(path, sizeof path, "%s.xml", stem);
  write_text(path, "<alto><Layout><Page WIDTH='%d' HEIGHT='%d'><TextBlock>\n%s</TextBlock></Page></Layout></alto>\n",
             page.width, page.height, alto);
  format_text(path, sizeof path, "%s.page.xml", stem);
  write_text(path, "<PcGts><Page imageFilename='%s.png'><TextRegion>\n%s</TextRegion></Page></PcGts>\n",
             file_name_of(stem), pagexml);
}
