/* Hands the command line to one command, and turns its outcome into the exit code. */
#include "harness/cli/program.h"

#include "harness/cli/commands.h"
#include "harness/run/channel.h"
#include "harness/run/worker.h"
#include "harness/support/memory.h"
#include "harness/support/version.h"

#include <signal.h>
#include <sys/stat.h>

static const struct {
    const char *name;
    void (*run)(int argc, char **argv, kp_error *error);
    const char *summary;
} commands[] = {
    {"list", kp_command_list, "show operations, variants, parameters and cases"},
    {"run", kp_command_run, "check and time variants"},
    {"check", kp_command_check, "check variants on the edge cases"},
    {"audit", kp_command_audit, "study their accuracy in depth"},
    {"eval", kp_command_eval, "write the outputs of a variant, or the true ones"},
    {"verify", kp_command_verify, "judge outputs that were computed elsewhere"},
    {"new", kp_command_new, "start a variant or an operation of your own"},
    {"report", kp_command_report, "draw report.html from results files"},
    {"pick", kp_command_pick, "choose the fastest variant for each GPU and size"},
    {"compare", kp_command_compare, "gate one results file against another"},
    {"merge", kp_command_merge, "join shards, or runs from one GPU model"},
    {"export", kp_command_export, "write results as CSV, JUnit XML and more"},
};

static void print_help(FILE *stream)
{
    fputs("kernproof tells whether a GPU kernel is right, how near the hardware's limit it runs,\n"
          "and whether either changed.\n\nUsage: kernproof COMMAND [OPTION]...\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < KP_COUNT(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\n`kernproof COMMAND --help` tells more, and `kernproof --version` the version.\n\n"
          "Example:\n  kernproof run --op sh_forward\n",
          stream);
}

static void dispatch(int argc, char **argv, kp_error *error)
{
    kp_strings names = {0};
    for (size_t i = 0; i < KP_COUNT(commands); i++)
        kp_strings_add(&names, commands[i].name);
    const bool help = strcmp(argv[0], "help") == 0 || strcmp(argv[0], "--help") == 0 ||
                      strcmp(argv[0], "-h") == 0;
    const char *name = help && argc > 1 ? argv[1] : argv[0];
    const ptrdiff_t command = kp_strings_find(&names, name);

    if (command >= 0 && help)
        commands[command].run(2, (char *[]){argv[1], "--help", NULL}, error);
    else if (command >= 0)
        commands[command].run(argc, argv, error);
    else if (help && argc == 1)
        print_help(stdout);
    else if (strcmp(name, "--version") == 0)
        printf("kernproof %s (commit %s; %s)\n", kp_version, *kp_commit ? kp_commit : "unknown",
               kp_compilers);
    else
        kp_set_unknown(error, "command", name, &names);
    kp_strings_free(&names);
}

/* An earlier flush may have met the fault. A pipe fails only when its reader has had enough. */
static bool output_is_lost(void)
{
    struct stat status;
    return (fflush(stdout) != 0 || ferror(stdout)) &&
           (fstat(fileno(stdout), &status) != 0 ||
            !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)));
}

int kp_main(int argc, char **argv)
{
    /* A reader that leaves early, or a limit on file size, must not cost the run its files. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (argc < 2) {
        print_help(stderr);
        return KP_EXIT_USAGE;
    }
    if (strcmp(argv[1], KP_WORKER_COMMAND) == 0)
        return kp_worker_main();

    kp_error error = {0};
    dispatch(argc - 1, argv + 1, &error);
    if (output_is_lost() && error.code == KP_EXIT_OK)
        kp_set_error(&error, KP_EXIT_MACHINE, "cannot write to standard output: is its disk full?");
    if (*error.message)
        kp_say("%s", error.message);
    return (int)error.code;
}
