/*
 * check.h: define a test with TEST(name) { ... }, and it is run. A failed CHECK ends it.
 */
#ifndef CHC_TEST_CHECK_H
#define CHC_TEST_CHECK_H

void register_test(const char *name, void (*run)(void));
[[noreturn]] void fail_test(const char *file, int line, const char *condition);

#define TEST(name)                                                                                                     \
    static void name(void);                                                                                            \
    [[gnu::constructor]] static void register_##name(void)                                                             \
    {                                                                                                                  \
        register_test(#name, name);                                                                                    \
    }                                                                                                                  \
    static void name(void)

#define CHECK(condition) ((condition) ? (void) 0 : fail_test(__FILE__, __LINE__, #condition))

#endif
