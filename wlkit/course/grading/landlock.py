"""Run a command under Linux's Landlock and a seccomp filter, which need no installation.

    python landlock.py WRITABLE [READABLE ...] -- COMMAND ...

Landlock limits the files. The filter covers what Landlock leaves open, such as sockets and the
permissions of files. It is a script of its own because both bind only one thread, and a kernel
starts several.
"""

import ctypes
import errno
import os
import platform
import struct
import sys

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # the system calls
OLDEST_ABI = 3  # before Linux 6.2, a file that may be read could also be emptied
SCOPED_ABI = 6  # from which Landlock itself keeps signals inside
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, EVERYTHING = 1, 2, 4, 8, 2**15 - 1
PR_SET_SECCOMP, SECCOMP_MODE_FILTER, PR_SET_NO_NEW_PRIVS = 22, 2, 38  # for prctl
CAPABILITY_VERSION_3, NO_CAPABILITIES = 0x20080522, bytes(24)  # for capset
X32_SYSCALL_BIT = 2**30  # calls with this bit are a second way to each system call on x86-64
AF_UNIX, SOCK_STREAM, SOCKET_TYPE_MASK = 1, 1, 0xF
DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
HARDWARE = ("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu")

# The number of each system call on x86-64 and on ARM64, if it has one there.
ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
SOCKET, SOCKETPAIR, PRLIMIT = (41, 198), (53, 199), (302, 261)
REFUSED = {
    "connect": (42, 203), "io_uring_setup": (425, 425), "add_key": (248, 217),
    "request_key": (249, 218), "keyctl": (250, 219), "shmget": (29, 194), "shmat": (30, 196),
    "shmctl": (31, 195), "semget": (64, 190), "semctl": (66, 191), "msgget": (68, 186),
    "msgrcv": (70, 188), "msgctl": (71, 187), "mq_open": (240, 180), "setpriority": (141, 140),
}  # fmt: skip
SIGNALS = {
    "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131), "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240), "pidfd_send_signal": (424, 424),
}  # fmt: skip
# These do nothing and report success, so that copying a file or starting a program still works.
# No process can then leave the group that the marker kills.
IGNORED = {
    "setsid": (112, 157), "setpgid": (109, 154), "chmod": (90, None), "fchmod": (91, 52),
    "fchmodat": (268, 53), "fchmodat2": (452, 452), "chown": (92, None), "fchown": (93, 55),
    "lchown": (94, None), "fchownat": (260, 54), "utime": (132, None), "utimes": (235, None),
    "futimesat": (261, None), "utimensat": (280, 88), "setxattr": (188, 5), "lsetxattr": (189, 6),
    "fsetxattr": (190, 7), "removexattr": (197, 14), "lremovexattr": (198, 15),
    "fremovexattr": (199, 16), "setxattrat": (463, 463), "removexattrat": (466, 466),
    "file_setattr": (469, 469),
}  # fmt: skip

# Instructions of the filter's small language (BPF), and its answers.
LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
NUMBER, ARCHITECTURE, FIRST_ARGUMENT, SECOND_ARGUMENT = 0, 4, 16, 24
ALLOW, IGNORE = 0x7FFF0000, 0x50000
REFUSE = IGNORE | errno.EOPNOTSUPP  # ZeroMQ would abort on EPERM

Instruction = tuple[int, int, int, int]  # the operation, the jumps if true and if false, a value


def call(function: str, *arguments: int | bytes | ctypes.Array) -> int:
    values = [ctypes.c_long(a) if isinstance(a, int) else a for a in arguments]
    result = getattr(ctypes.CDLL(None, use_errno=True), function)(*values)
    if result < 0:
        sys.exit(f"{function}({arguments[0]!r}) failed: {os.strerror(ctypes.get_errno())}")
    return result


def limit_files(writable: str, readable: list[str], abi: int) -> None:
    scopes = 3 if abi >= SCOPED_ABI else 0  # abstract sockets, and signals
    ruleset = call("syscall", CREATE_RULESET, struct.pack("QQQ", EVERYTHING, 0, scopes), 24, 0)
    rights = dict.fromkeys([*readable, *HARDWARE], EXECUTE | READ_FILE | READ_DIR)
    rights |= dict.fromkeys(DEVICES, READ_FILE | WRITE_FILE) | {writable: EVERYTHING}
    for path in filter(os.path.exists, rights):
        allowed = rights[path] if os.path.isdir(path) else rights[path] & ~READ_DIR
        rule = struct.pack("=Qi", allowed, os.open(path, os.O_PATH | os.O_CLOEXEC))
        call("syscall", ADD_RULE, ruleset, 1, rule, 0)
    call("syscall", RESTRICT_SELF, ruleset, 0)


def limit_calls(abi: int) -> None:
    column = list(ARCHITECTURES).index(platform.machine())

    def when(numbers: tuple[int, int | None], *then: Instruction) -> list[Instruction]:
        number = numbers[column]
        return [] if number is None else [(IF_EQUAL, 0, len(then), number), *then]

    refuse, allow = (RETURN, 0, 0, REFUSE), (RETURN, 0, 0, ALLOW)
    program = [(LOAD, 0, 0, ARCHITECTURE), (IF_EQUAL, 1, 0, ARCHITECTURES[platform.machine()])]
    program += [refuse, (LOAD, 0, 0, NUMBER), (IF_AT_LEAST, 0, 1, X32_SYSCALL_BIT), refuse]
    for numbers in (SOCKET, SOCKETPAIR):  # only Unix streams, on which the kernel waits for us
        is_unix = [(LOAD, 0, 0, FIRST_ARGUMENT), (IF_EQUAL, 0, 4, AF_UNIX)]
        is_stream = [
            (LOAD, 0, 0, SECOND_ARGUMENT),
            (AND, 0, 0, SOCKET_TYPE_MASK),
            (IF_EQUAL, 0, 1, SOCK_STREAM),
        ]
        program += when(numbers, *is_unix, *is_stream, allow, refuse)
    program += when(PRLIMIT, (LOAD, 0, 0, FIRST_ARGUMENT), (IF_EQUAL, 0, 1, 0), allow, refuse)
    for numbers in (REFUSED if abi >= SCOPED_ABI else REFUSED | SIGNALS).values():
        program += when(numbers, refuse)
    for pair in IGNORED.values():
        program += when(pair, (RETURN, 0, 0, IGNORE))
    program.append(allow)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    packed = struct.pack("HP", len(program), ctypes.addressof(code))
    call("prctl", PR_SET_SECCOMP, SECCOMP_MODE_FILTER, packed)


def main(arguments: list[str]) -> None:
    split = arguments.index("--")
    (writable, *readable), command = arguments[:split], arguments[split + 1 :]
    abi = call("syscall", CREATE_RULESET, 0, 0, 1)
    if abi < OLDEST_ABI or platform.machine() not in ARCHITECTURES:
        sys.exit("it needs Linux 6.2 or newer, on x86-64 or ARM64")
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("capset", struct.pack("Ii", CAPABILITY_VERSION_3, 0), NO_CAPABILITIES)  # even for root
    limit_files(writable, readable, abi)
    limit_calls(abi)
    os.execv(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
