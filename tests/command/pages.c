#include "support/pages.h"
#include "support/ocr.h"

TestSuite(pages, .init = enter_ocr_folder, .fini = leave_scratch_folder);

enum { LINES_A_PAGE = 12 };

static void write_pages(int count, double degrees) {
  succeeds("mkdir -p pages");
  for (int i = 0; i < count; i++) {
    char stem[32];
    format_text(stem, sizeof stem, "pages/%d", i);
    write_page(stem, (page_layout){"lines", 1 + i * LINES_A_PAGE, LINES_A_PAGE, i % 2 ? degrees : -degrees});
  }
}

static void expect_notice(const outcome *run, const char *part) {
  cr_assert(strstr(run->err, part), "no \"%s\" in:\n%s", part, run->err);
}

Test(pages, learns_to_read_sloping_pages_and_writes_them_back) {
  render_lines("lines", "aeT5", 1, 4 * LINES_A_PAGE);
  write_pages(4, 5);
  succeeds("cleat train ocr.yaml --out run --set 'data={train: {pages: pages, height: 16, augment: true}}' && cp "
           "run/model.safetensors m");
  const outcome *scores = succeeds("cleat eval m pages/[01].xml pages/[23].page.xml --json");
  cr_assert(json_field(scores->out, "examples") == 48 && json_field(scores->out, "cer") == 0, "%s", scores->out);
  succeeds("cleat predict m pages/?.xml | cmp - text");

  succeeds("mkdir blank && cp pages/* blank && sed -i \"s/CONTENT='[^']*'/CONTENT=''/; s/<Unicode>[^<]*/<Unicode>/\" "
           "blank/*.xml");
  succeeds("cleat predict m blank --out-dir read && cleat predict m blank --out-dir read && cp pages/*.png read");
  succeeds("cleat lines read/?.xml --out-dir a && cleat lines read/?.page.xml --out-dir b --height 16");
  succeeds("cat a/*.gt.txt | cmp - text && cat b/*.gt.txt | cmp - text");
  succeeds("cleat predict m b --out cut.npy && cleat predict m pages/?.page.xml --out whole.npy");
  cr_assert(same_files("cut.npy", "whole.npy"));
  succeeds("cleat predict m b --out-dir texts && cat texts/*.pred.txt | cmp - text");

  fails(1, "would overwrite the input", "ln -s blank link && cleat predict m blank/0.xml --out-dir link");
  fails(1, "no earlier result", "cleat predict m blank/0.xml --out-dir pages");
  succeeds("cleat predict m blank/0.xml pages/0.xml --out-dir both && test -f both/blank/0.xml -a -f both/pages/0.xml");
  fails(1, "exists with other contents", "echo mended >a/0_0001.gt.txt && cleat lines read/?.xml --out-dir a");
}

Test(pages, twins_count_once_and_whole_pages_are_held_out) {
  render_lines("lines", "ab", 1, 3 * LINES_A_PAGE);
  write_pages(3, 0);
  write_text("pages/METS.xml", "<mets/>");
  const outcome *run = succeeds("cleat train ocr.yaml --out run --set epochs=1 --set 'data={train: {pages: [pages, "
                                "pages/1.xml], height: 16}, valid: 0.1}'");
  expect_notice(run, "left out 4 pages");
  expect_notice(run, "on 24 examples, validating on 12");
  succeeds("for n in 0 3; do CLEAT_LOAD_THREADS=$n cleat predict run/model.safetensors pages/0.xml --out $n.npy; "
           "CLEAT_LOAD_THREADS=$n cleat lines pages --out-dir same; done && cmp 0.npy 3.npy");
}

Test(pages, results_are_not_taken_for_the_truth_and_corrections_are_kept) {
  render_lines("lines", "ab", 1, 2 * LINES_A_PAGE);
  write_pages(2, 0);
  const outcome *run = succeeds("rm pages/*.page.xml && cleat train ocr.yaml --out run --set epochs=1 --set "
                                "'data={train: {pages: pages, height: 16}, valid: {pages: pages/1.xml}}'");
  expect_notice(run, "pages/1.xml#l0 is the first of 12 validation examples that are also trained on");
  const char predict[] = "cleat predict run/model.safetensors pages --out-dir pages/0-read";
  succeeds("%s && %s && test $(ls pages/0-read | wc -l) = 2", predict, predict);
  succeeds("cleat lines pages --out-dir cut && cat cut/*.gt.txt | cmp - text");
  fails(1, "no earlier result of that page",
        "mkdir other && cp pages/1.png other/0.png && sed s/1.png/0.png/ pages/1.xml >other/0.xml && "
        "cleat predict run/model.safetensors other --out-dir pages/0-read");
  fails(1, "has been edited",
        "sed -i '0,/CONTENT=\"/s//&mended/' pages/0-read/1.xml && cleat predict run/model.safetensors pages/1.xml "
        "--out-dir pages/0-read");
}

Test(pages, copies_are_twins_and_images_may_lie_in_a_mirrored_tree) {
  render_lines("lines", "ab", 1, LINES_A_PAGE);
  write_pages(1, 0);
  succeeds("mkdir -p set/alto/a set/images/a set/copy && cp pages/0.xml set/alto/a && cp pages/0.png set/images/a && "
           "cp pages/0.page.xml set/copy/0.xml && convert pages/0.png set/copy/0.jpg && cp -r set/copy set/again");
  expect_notice(succeeds("cleat lines set/alto --out-dir one"), "takes its image from another folder");
  expect_notice(succeeds("cleat lines set --out-dir all && cat all/*.gt.txt | cmp - text"), "left out 2 pages");
}

Test(pages, bad_lines_and_pages_are_named_skipped_and_counted) {
  render_lines("lines", "ab", 1, 4 * LINES_A_PAGE);
  write_pages(4, 0);
  succeeds("cd pages && rm *.page.xml 1.png && echo '<alto><' >4.xml && truncate -s 99 2.png && sed -i "
           "s/WIDTH=.400/WIDTH=\\'900/ 3.xml && "
           "sed -i \"2s/POINTS='/&x /; 3s/CONTENT='[^']*'/CONTENT=' '/\" 0.xml");
  const outcome *run =
      succeeds("cleat train ocr.yaml --out run --set epochs=1 --set 'data={train: {pages: pages, height: 16}}'");
  const char *const notices[] = {"pages/0.xml#l0: its points hold \"x\"",
                                 "pages/0.xml: skipped 1 lines that have no text",
                                 "pages/1.xml: it names no image",
                                 "2.png: the PNG is broken",
                                 "pages/3.xml: it is 900 by 720, but its image",
                                 "pages/4.xml: the XML is broken",
                                 "skipped 39 of 49 examples"};
  for (int i = 0; i < COUNT_OF(notices); i++) expect_notice(run, notices[i]);
  cr_assert_eq(json_field(succeeds("cleat eval run/model.safetensors pages --json")->out, "skipped"), 39);
  fails(1, "#l0", "cleat predict run/model.safetensors pages/0.xml --out-dir read --json >answers");
  succeeds("test $(wc -l <answers) = 12 && grep -q 'ID=\"l0\".*<String CONTENT=\"\"/>' read/0.xml");
}

Test(pages, a_saved_model_is_fine_tuned_with_its_alphabet_and_its_rules_for_text) {
  render_lines("lines", "abz", 1, LINES_A_PAGE);
  succeeds("cleat train ocr.yaml --out run --set epochs=1 --set 'data.train.replace={b: B}' --set "
           "data.train.normalization=NFD");
  succeeds("rm -r lines");
  render_lines("lines", "\u00e9", 2, LINES_A_PAGE);
  write_pages(1, 0);
  fails(1, "name the data", "cleat train run/model.safetensors --out tuned");
  const char tune[] = "cleat train run/model.safetensors --out tuned --set data.train.pages=pages";
  expect_notice(succeeds("%s --set epochs=1", tune), "keeping 3 shared characters, adding 2, and dropping 0");
  expect_notice(succeeds("%s --set epochs=2 --resume", tune), "resuming after 1 epochs");
  succeeds("grep -aq 'Baez\u0301' tuned/model.safetensors && grep -aq replace tuned/model.safetensors");
}

Test(pages, each_recipe_trains) {
  render_lines("lines", "ab", 1, 2 * LINES_A_PAGE);
  write_pages(2, 1);
  succeeds("for recipe in print handwriting; do cleat train '%s'/examples/$recipe.yaml --out $recipe --set "
           "data.train.pages=pages --set epochs=3 || exit; done",
           SOURCE_FOLDER);
  const double first = json_field(succeeds("head -1 handwriting/metrics.jsonl")->out, "loss");
  cr_assert_lt(json_field(succeeds("cat handwriting/metrics.jsonl")->out, "loss"), first);
}

Test(pages, a_report_marks_the_differences_and_keeps_text_as_text) {
  const char model[] = SOURCE_FOLDER "/tests/released/format-1.safetensors";
  succeeds("mkdir v && cp '%s'/tests/released/line.png 'v/<b>.png' && echo 'cleat <i> x' >'v/<b>.gt.txt' && "
           "convert v/*.png -quality 100 v/2.jpg && echo cleat >v/2.txt",
           SOURCE_FOLDER);
  const outcome *scores = succeeds("cleat eval '%s' v --json --report r.html", model);
  cr_assert_float_eq(json_field(scores->out, "wer"), 2.0 / 4, 1e-9);
  const char *report = succeeds("cat r.html")->out;
  cr_assert(strstr(report, "v/&lt;b&gt;.png: 6 errors in 11 characters") &&
            strstr(report, "data:image/png;base64,iVBOR"));
  cr_assert(strstr(report, "cleat<ins> </ins><ins>&lt;</ins>") && !strstr(report, "2.jpg"), "%s", report);
  fails(1, "must end in .html", "cleat eval '%s' v --report v/2.txt", model);
}
