/* Stands in for GnuTLS in the tarball's program; see cmake/install.cmake. */
int without_tls(void);

int without_tls(void)
{
    return 0;
}
