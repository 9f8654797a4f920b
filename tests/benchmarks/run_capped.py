"""`run_capped.py SECONDS COMMAND...` writes the command's CPU seconds, peak MiB and last signal to stderr.

A child's peak memory starts at its parent's, so the parent is this small program and not the benchmark.
"""

import os
import resource
import sys

MEMORY = 10 * 2**30

if not (child := os.fork()):
    resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[1]),) * 2)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    os.execv(sys.argv[2], sys.argv[2:])
_, status, usage = os.wait4(child, 0)
signal = os.WTERMSIG(status) if os.WIFSIGNALED(status) else 0
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, signal, file=sys.stderr)
