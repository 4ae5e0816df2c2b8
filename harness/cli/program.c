/* Hands the command line to one command, and turns its outcome into the exit code. */
#include "harness/cli/program.h"

#include "harness/cli/commands.h"
#include "harness/cli/help.h"
#include "harness/run/channel.h"
#include "harness/run/worker.h"
#include "harness/support/buffer.h"
#include "harness/support/memory.h"
#include "harness/support/version.h"

#include <signal.h>
#include <stdlib.h>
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

#define ABOUT                                                                                 \
    "kernproof tells whether a GPU kernel is right, how near the hardware's limit it runs,\n" \
    "and whether either changed.\n"

static void print_help(FILE *stream)
{
    fputs(ABOUT "\nUsage: kernproof COMMAND [OPTION]...\n\nCommands:\n", stream);
    for (size_t i = 0; i < KP_COUNT(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\n`kernproof COMMAND --help` tells more, and `kernproof --version` the version.\n\n"
          "Example:\n  kernproof run --op sh_forward\n",
          stream);
}

static void print_each(char *option, kp_error *error)
{
    for (size_t i = 0; i < KP_COUNT(commands); i++)
        commands[i].run(2, (char *[]){(char *)commands[i].name, option, NULL}, error);
}

static void print_man_page(kp_error *error)
{
    printf(".TH KERNPROOF 1 \"\" \"kernproof %s\"\n.SH NAME\n"
           "kernproof \\- check and time GPU kernels\n.SH SYNOPSIS\n.B kernproof\n"
           "COMMAND [OPTION]...\n.SH DESCRIPTION\n",
           kp_version);
    kp_print_roff(ABOUT "Each command takes --help. The full manual is in share/doc/kernproof, "
                        "under the same prefix as this page.");
    puts(".SH COMMANDS");
    print_each("--help=man", error);
    puts(".SH EXIT STATUS\n0 is success; 1 a failure or a regression; 2 bad usage or input;\n"
         "3 something that this machine cannot do; 130 an interrupt.");
}

static void print_completion(kp_error *error)
{
    fputs("# Bash completion for kernproof, from: kernproof --help=bash\n_kernproof() {\n"
          "    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
          "    # Bash makes a word of the = in --backend=emu.\n"
          "    [[ $word != = ]] || word=\n"
          "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    [[ $word != -* || $COMP_CWORD == 1 ]] || previous=-\n"
          "    local words= operations=\"",
          stdout);
    kp_catalog catalog = {0};
    kp_catalog_open(&catalog, NULL, error);
    for (size_t i = 0; i < catalog.count; i++)
        printf("|%s", catalog.ops[i].about.name);
    kp_catalog_free(&catalog);
    fputs("\"\n    case ${COMP_WORDS[1]}/$previous in\n"
          "    */\"${COMP_WORDS[0]}\" | help/help) words=\"",
          stdout);
    for (size_t i = 0; i < KP_COUNT(commands); i++)
        printf("%s|", commands[i].name);
    puts("--help|--version\" ;;");
    print_each("--help=bash", error);
    puts("    esac\n    mapfile -t COMPREPLY < <(compgen -W \"${words//|/ }\" -- \"$word\")\n}\n"
         "complete -o default -F _kernproof kernproof");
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
    else if (strcmp(name, "--help=man") == 0)
        print_man_page(error);
    else if (strcmp(name, "--help=bash") == 0)
        print_completion(error);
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

/* Or cJSON would call a file invalid, and leave members out of one that it writes. */
static void *allocate_or_exit(size_t bytes)
{
    return kp_allocated(malloc(bytes));
}

int kp_main(int argc, char **argv)
{
    /* A reader that leaves early, or a limit on file size, must not cost the run its files. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    kp_fit_threads_to_address_space();
    cJSON_InitHooks(&(cJSON_Hooks){allocate_or_exit, free});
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
