#include "pages/find_image.h"
#include "support/pages.h"

SUITE_WITH_FILES(page_files);

static page read_page(const char *path) {
  error_state err = {0};
  page read;
  cr_assert(page_read(&err, path, &read), "%s", err.message);
  return read;
}

static void expect_texts(const page *read, const char *const *texts, int count) {
  cr_assert_eq(read->lines.count, count);
  for (int i = 0; i < count; i++) cr_assert_str_eq(read->lines.items[i].text, texts[i]);
}

Test(page_files, alto_as_each_program_writes_it) {
  write_text(
      "a.xml",
      "\ufeff<a:alto xmlns:a='v2'><a:Layout><a:Page WIDTH='9.0' HEIGHT='8'><a:ComposedBlock><a:TextBlock>"
      "<a:Shape><a:Polygon POINTS='0 0 9 0 9 9'/></a:Shape>"
      "<a:TextLine ID='x' HPOS='1.0' VPOS='2' WIDTH='3' HEIGHT='4' BASELINE='5'><a:String CONTENT='a&amp;'/><a:SP/>"
      "<a:String CONTENT='b'/><a:String CONTENT='.' SUBS_CONTENT='no'/><a:HYP CONTENT='-'/></a:TextLine>"
      "<a:TextLine BASELINE='1,2\n 3,4'><a:Shape><a:Polygon POINTS='(1, 1) (2e1, 1) (3 4.5)'/></a:Shape>"
      "<a:String CONTENT='c'/><a:String CONTENT='&#x17f;'/></a:TextLine>"
      "<a:TextLine BASELINE='1 2 3'/></a:TextBlock></a:ComposedBlock></a:Page></a:Layout></a:alto>");
  page read = read_page("a.xml");
  expect_texts(&read, (const char *[]){"a& b.-", "c \u017f", ""}, 3);
  const page_line *lines = read.lines.items;
  cr_assert(read.width == 9 && lines[0].is_boxed && lines[0].outline.items[2].y == 6 && lines[0].baseline.count == 0);
  cr_assert(lines[1].outline.items[1].x == 20 && lines[1].outline.items[2].y == 4.5 && lines[1].baseline.count == 2);
  cr_assert_str_eq(lines[0].name, "a.xml#x");
  cr_assert_str_eq(lines[1].name, "a.xml#2");
  cr_assert(strstr(lines[2].problem, "do not make pairs"));
  page_clear(&read);
}

Test(page_files, pages_main_text_is_the_lines_own_with_the_lowest_index) {
  write_text(
      "a.xml",
      "<PcGts><Page imageFilename='a.png'><TableRegion><TableCell>"
      "<TextLine><Coords><Point x='1' y='2'/><Point x='3' "
      "y='-1'/></Coords><Word><TextEquiv><Unicode>word</Unicode></TextEquiv></Word>"
      "<TextEquiv><Unicode>none</Unicode></TextEquiv><TextEquiv index='1'><Unicode>one</Unicode></TextEquiv>"
      "<TextEquiv index='0'><PlainText>plain</PlainText><Unicode><![CDATA[<0>]]></Unicode></TextEquiv></TextLine>"
      "<TextLine><Word><TextEquiv><Unicode>a</Unicode></TextEquiv></Word><Word><TextEquiv><Unicode>b</Unicode></"
      "TextEquiv></Word></TextLine>"
      "<TextEquiv><Unicode>region</Unicode></TextEquiv></TableCell></TableRegion></Page></PcGts>");
  page read = read_page("a.xml");
  expect_texts(&read, (const char *[]){"<0>", "a b"}, 2);
  cr_assert_eq(read.lines.items[0].outline.items[1].y, -1);
  page_clear(&read);
}

Test(page_files, refusals_name_the_cause) {
  const char *const cases[][2] = {
      {"printf '<alto>\\n<Layout></alto>'", "a.xml: the XML is broken at line 2"},
      {"echo '<!DOCTYPE alto [<!ENTITY e SYSTEM \"secret\">]><alto>&e;</alto>'", "entities"},
      {"echo '<TEI/>'", "its root is <TEI>"},
      {"echo '<alto/>'", "it has no <Page>"},
      {"echo '<alto><Layout><Page/><Page/></Layout></alto>'", "several pages"},
      {"yes '<a>' | head -300", "nested over 256 deep"},
      {"echo '<PcGts><Page>'; yes '<TextLine/>' | head -20001; echo '</Page></PcGts>'", "over 20000 lines"},
      {"head -c 40M /dev/zero", "32 MiB"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    error_state err = {0};
    page read;
    succeeds("{ %s; } >a.xml", cases[i][0]);
    cr_assert_not(page_read(&err, "a.xml", &read));
    expect_failure(&err, cases[i][1]);
    page_clear(&read);
  }
}

/* `expected` is the end of the path, or a part of the error. */
static void expect_image(const char *files, const char *name, const char *expected) {
  succeeds(
      "rm -rf c && mkdir -p c/alto c/images c/other c/alto/scans && cd c && touch %s && echo '<alto/>' >other/p.xml",
      files);
  const page described = {.path = "c/alto/p.xml", .image_name = (char *)name};
  error_state err = {0};
  image_finder finder = {0};
  char *path = find_image(&err, &finder, &described);
  cr_assert(path ? ends_with(path, expected) : strstr(err.message, expected) != NULL, "%s: %s", files,
            path ? path : err.message);
  free(path);
  image_finder_clear(&finder);
}

Test(page_files, the_image_is_found_where_corpora_keep_it) {
  expect_image("alto/x.jpg alto/x.png alto/p.png", " x.jpg\n", "alto/x.jpg");
  expect_image("x.jpg", "x.jpg", "../x.jpg");
  expect_image("alto/x.tif", "alto/x.tif", "../alto/x.tif");
  expect_image("images/x.jpg images/x.png", "C:\\scans\\x.jpg", "images/x.jpg");
  expect_image("alto/scans/x.png alto/scans/x.jp2", "x.jp2", "scans/x.png");
  expect_image("x.jpg alto/scans/x.jpg", "x.jpg", "scans/x.jpg");
  expect_image("images/P.JPG", "", "images/P.JPG");
  expect_image("images/e\u0301.jpg", "\u00e9.jpg", "images/e\u0301.jpg");
  expect_image("other/p.jpg", "p.jpg", "its image p.jpg is not beside it");
  expect_image("images/p.jpg && mkdir thumbs && touch thumbs/p.jpg", "p.jpg", "its image may be");
}

static void write_back(const char *text) {
  error_state err = {0};
  page read = read_page("a.xml");
  page_word words[] = {{(char *)text, 0.5, (double[]){1, 0}, 2, {{1, 2}, {5, 2}, {5, 9}, {1, 9}}},
                       {"c", 1, (double[]){1}, 1, {{7, 2}, {9, 2}, {9, 9}, {7, 9}}}};
  const line_reading readings[] = {{{words, 2, 2}, 0.75}, {.confidence = 1}};
  cr_assert(page_write(&err, &read, readings, "b.xml"), "%s", err.message);
  page_clear(&read);
  cr_assert(is_earlier_result("b.xml", "a.xml") && !is_earlier_result("a.xml", "a.xml"));
}

static void expect_written(const char *part) {
  const char *written = succeeds("cat b.xml")->out;
  cr_assert(strstr(written, part), "no %s in %s", part, written);
}

Test(page_files, alto_is_written_back_with_all_else_kept) {
  write_text("a.xml", "<alto xmlns='v4' xmlns:x='x'><x:own a='1'/><Layout><Page><TextLine x:b='2'><Shape/><!--note-->"
                      "<String ID='s' CONTENT='old' LANG='la' WC='0'/></TextLine><TextLine><String "
                      "CONTENT='old'/><HYP/></TextLine></Page></Layout></alto>");
  write_back("<&");
  expect_written(
      "<x:own a=\"1\"/><Layout><Page><TextLine x:b=\"2\"><Shape/><!--note-->"
      "<String CONTENT=\"&lt;&amp;\" HPOS=\"1\" VPOS=\"2\" WIDTH=\"4\" HEIGHT=\"7\" WC=\"0.5000\" CC=\"09\" ID=\"s\" "
      "LANG=\"la\"/>"
      "<SP HPOS=\"5\" VPOS=\"2\" WIDTH=\"2\"/>"
      "<String CONTENT=\"c\" HPOS=\"7\" VPOS=\"2\" WIDTH=\"2\" HEIGHT=\"7\" WC=\"1.0000\" CC=\"0\" LANG=\"la\"/>"
      "</TextLine><TextLine><String CONTENT=\"\"/></TextLine>");
}

Test(page_files, references_to_old_words_move_to_their_lines) {
  write_text("a.xml", "<alto><ReadingOrder><ElementRef REF='w2 b'/></ReadingOrder><Layout><Page><TextLine ID='a'>"
                      "<String ID='w1'/><String ID='w2'/></TextLine><TextLine ID='b'/></Page></Layout></alto>");
  write_back("ab");
  expect_written("<ElementRef REF=\"a b\"/>");
}

Test(page_files, page_is_written_back_in_its_schemas_order) {
  write_text(
      "a.xml",
      "<p:PcGts xmlns:p='/2019-07-15'><p:Page><p:TextRegion id='word_1'><p:TextLine><p:Coords/><p:Baseline/><p:Word/>"
      "<p:TextEquiv index='1'/><p:TextStyle/></p:TextLine><p:TextLine><p:Coords/></p:TextLine>"
      "<p:TextEquiv><p:Unicode>old</p:Unicode></p:TextEquiv><p:TextStyle/></p:TextRegion></p:Page></p:PcGts>");
  write_back("<&");
  expect_written(
      "<p:Baseline/><p:Word id=\"word_2\"><p:Coords points=\"1,2 5,2 5,9 1,9\"/><p:TextEquiv conf=\"0.5000\">"
      "<p:Unicode>&lt;&amp;</p:Unicode></p:TextEquiv></p:Word><p:Word id=\"word_3\">");
  expect_written(
      "</p:Word><p:TextEquiv conf=\"0.7500\"><p:Unicode>&lt;&amp; c</p:Unicode></p:TextEquiv><p:TextStyle/>");
  expect_written("</p:TextLine><p:TextEquiv><p:Unicode>&lt;&amp; c\n</p:Unicode></p:TextEquiv><p:TextStyle/>");
  succeeds("sed -i s/2019-07-15/2010-03-19/ a.xml");
  write_back("ab");
  expect_written("<p:Point x=\"1\" y=\"9\"/></p:Coords><p:TextEquiv><p:PlainText/><p:Unicode>ab</p:Unicode>");
}
