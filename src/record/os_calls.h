/* The functions of the C library that are timed. Each takes up to six integers or pointers. */
#pragma once

/* clang-format off */
#define PLAIN_OS_CALLS(X)                                                                        \
    X(read) X(__read_chk) X(readv) X(pread) X(pread64) X(__pread_chk) X(__pread64_chk)           \
    X(preadv) X(preadv64) X(write) X(writev) X(pwrite) X(pwrite64) X(pwritev) X(pwritev64)       \
    X(open) X(open64) X(openat) X(openat64) X(fsync) X(fdatasync) X(msync) X(flock) X(ioctl)     \
    X(sendfile) X(sendfile64) X(fread) X(__fread_chk) X(fwrite) X(fflush)                        \
    X(accept) X(accept4) X(connect) X(recv) X(__recv_chk) X(recvfrom) X(__recvfrom_chk)          \
    X(recvmsg) X(send) X(sendto) X(sendmsg) X(getaddrinfo)                                       \
    X(poll) X(__poll_chk) X(ppoll) X(__ppoll_chk) X(select) X(pselect) X(epoll_wait)             \
    X(epoll_pwait) X(sleep) X(usleep) X(nanosleep) X(clock_nanosleep) X(pause) X(sigsuspend)     \
    X(sigwait) X(sigwaitinfo) X(sigtimedwait) X(wait) X(waitpid) X(waitid) X(wait3) X(wait4)     \
    X(system) X(pclose) X(sem_wait) X(sem_timedwait) X(sem_clockwait) X(pthread_join)            \
    X(pthread_barrier_wait) X(pthread_cond_clockwait) X(pthread_mutex_timedlock)

/** Each with the function that takes the lock if it is free, which then needs no timing. */
#define LOCKING_OS_CALLS(X)                                                                      \
    X(pthread_mutex_lock, pthread_mutex_trylock)                                                 \
    X(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock)                                           \
    X(pthread_rwlock_wrlock, pthread_rwlock_trywrlock)

/** On x86-64, glibc also has older functions of these names, for another pthread_cond_t. */
#define VERSIONED_OS_CALLS(X) X(pthread_cond_wait) X(pthread_cond_timedwait)

#define ALL_OS_CALLS(X) PLAIN_OS_CALLS(X) LOCKING_OS_CALLS(X) VERSIONED_OS_CALLS(X)

#define OS_CALL_NUMBER(name, ...) OS_CALL_##name,
enum os_call { ALL_OS_CALLS(OS_CALL_NUMBER) OS_CALLS };

#define OS_CALL_NAME(name, ...) #name,
static const char *const os_call_names[OS_CALLS] = {ALL_OS_CALLS(OS_CALL_NAME)};
/* clang-format on */
