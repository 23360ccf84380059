"""Wrappers that imitate hosts with fewer kernel features. As a script: run without Landlock."""

import ctypes
import errno
import os
import struct
import sys

NO_USER_NAMESPACES = ["bwrap", "--unshare-user", "--disable-userns", "--cap-drop", "ALL",
                      "--dev-bind", "/", "/", "--"]


def without_landlock(gate):
    with open(__file__) as source:
        return ["/usr/bin/python3", gate.write("without_landlock.py", source.read())]


def main():
    load, jump_if_equal, answer = 0x20, 0x15, 0x06
    landlock_create_ruleset, fail_with, allow = 444, 0x00050000, 0x7FFF0000
    steps = [(load, 0, 0, 0), (jump_if_equal, 0, 1, landlock_create_ruleset),
             (answer, 0, 0, fail_with | errno.ENOSYS), (answer, 0, 0, allow)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    no_new_privs, set_seccomp, filter_mode = 38, 22, 2
    libc = ctypes.CDLL(None)
    assert libc.prctl(no_new_privs, *map(ctypes.c_long, (1, 0, 0, 0))) == 0
    assert libc.prctl(set_seccomp, ctypes.c_long(filter_mode), program) == 0
    os.execvp(sys.argv[1], sys.argv[1:])


if __name__ == "__main__":
    main()
