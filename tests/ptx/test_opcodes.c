/* Every family of opcodes gives what a GPU gave. */
#include "tests/ptx/snippets.h"
#include "tests/support/test.h"

TEST(each_snippet_has_the_recorded_answer)
{
    char *path = kp_format("%s/tests/ptx/opcodes.txt", kp_source_folder);
    kp_strings lines = read_snippets(path);
    void *outputs = kp_alloc(OUT_BYTES, 1);
    size_t wrong = 0;
    assert_true(lines.count > 250);
    for (size_t i = 0; i < lines.count; i++) {
        const snippet s = parse_snippet(lines.items[i]);
        kp_error error = {0};
        if (!s.code)
            continue;
        if (!interpret(&s, outputs, &error) ||
            !answers_agree(s.answer, answer_of(&s, outputs).text)) {
            print_error("%s: %s\n", s.code, error.code ? error.message : "the values differ");
            wrong++;
        }
    }
    free(outputs);
    kp_strings_free(&lines);
    free(path);
    assert_int_equal(wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_snippet_has_the_recorded_answer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
