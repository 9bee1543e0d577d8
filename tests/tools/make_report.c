/* Writes the report that an export could have come from. */
#include "../unit/report_writer.h"
#include "source/sqlite/connection.h"

#include <errno.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 4) {
        fputs("usage: make_report EXPORT.sqlite OUT.nsys-rep [RELEASE]\n", stderr);
        return 2;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(sqlite3) export = connection_open(argv[1], &error);
    if (!export) {
        fprintf(stderr, "make_report: %s: %s\n", argv[1], error->message);
        return 1;
    }
    if (!report_write(export, argv[2], (struct report_options){.release = argv[3]})) {
        fprintf(stderr, "make_report: %s: %s\n", argv[2], g_strerror(errno));
        return 1;
    }
    return 0;
}
