package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// openCalls maps each call that opens a file to the argument that holds its flags.
var openCalls = map[uint32]int{unix.SYS_OPENAT: 2}

var legacyFileCalls map[uint32]fileCall

// nameCalls are the calls that the C library's link and unlink make.
var nameCalls = map[uint32]pathCall{unix.SYS_LINKAT: {1, 3}, unix.SYS_UNLINKAT: {1, noArgument}}
