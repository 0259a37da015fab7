package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// openCalls maps each call that opens a file to the argument that holds its flags.
var openCalls = map[uint32]int{unix.SYS_OPEN: 1, unix.SYS_OPENAT: 2}

var legacyFileCalls = map[uint32]fileCall{
	unix.SYS_CHMOD: byPath, unix.SYS_CHOWN: byPath, unix.SYS_LCHOWN: byLink,
	unix.SYS_UTIME: byPath, unix.SYS_UTIMES: byPath, unix.SYS_FUTIMESAT: byDirectory(noArgument),
}

// nameCalls are the calls that the C library's link and unlink make.
var nameCalls = map[uint32]pathCall{unix.SYS_LINK: {0, 1}, unix.SYS_UNLINK: {0, noArgument}}
