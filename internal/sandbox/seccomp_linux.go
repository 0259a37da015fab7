package sandbox

import (
	"encoding/binary"
	"maps"
	"slices"

	"golang.org/x/sys/unix"

	"bungyo/internal/sandbox/helper"
)

// A program is a piece of a seccomp filter that ends in a verdict.
type program []unix.SockFilter

func verdict(action uint32) program { return program{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

func allow() program                  { return verdict(unix.SECCOMP_RET_ALLOW) }
func ask() program                    { return verdict(unix.SECCOMP_RET_USER_NOTIF) }
func refuse(errno unix.Errno) program { return verdict(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// Offsets in the kernel's seccomp_data.
const (
	callNumber = 0
	callArch   = 4
)

// argument is the offset of an argument's lower half.
func argument(n int) uint32 { return 16 + 8*uint32(n) }

const allBits = ^uint32(0)

// choose runs the case for the masked word at offset.
func choose(offset, mask uint32, cases map[uint32]program, otherwise program) program {
	p := program{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}, {Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: mask}}
	for _, value := range slices.Sorted(maps.Keys(cases)) {
		p = append(p, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: 1},
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JA, K: uint32(len(cases[value]))})
		p = append(p, cases[value]...)
	}
	return append(p, otherwise...)
}

// supervised reports whether the filter passes calls to bungyo. If not, a call that it would ask about fails.
func (j *job) supervised() bool {
	return (j.support.Tier == Reduced || j.filtered()) && !j.support.unsupervised
}

// filterCalls closes the ways out that mounts and Landlock leave open.
func (j *job) filterCalls(plan *helper.Plan) (err error) {
	if j.supervised() {
		plan.FilterFlags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
		if j.support.landlock >= landlockRenames { // both came with Linux 5.19
			plan.FilterFlags |= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
		}
	}
	supervisesNetwork := j.supervised() && j.filtered()
	ioctls := map[uint32]program{unix.TIOCSTI: refuse(unix.EPERM), unix.TIOCLINUX: refuse(unix.EPERM)}
	calls := map[uint32]program{
		unix.SYS_SOCKET: choose(argument(0), allBits, j.socketFamilies(supervisesNetwork), refuse(unix.EACCES)),
		// io_uring does the work of other calls out of the filter's sight. Keyrings hold the user's credentials.
		unix.SYS_IO_URING_SETUP: refuse(unix.ENOSYS),
		unix.SYS_KEYCTL:         refuse(unix.ENOSYS),
		unix.SYS_ADD_KEY:        refuse(unix.ENOSYS),
		unix.SYS_REQUEST_KEY:    refuse(unix.ENOSYS),
	}
	if !j.unixSocketsAreSafe() {
		calls[unix.SYS_SOCKETPAIR] = connectedUnixSockets()
	}
	if supervisesNetwork {
		j.superviseNetwork(calls)
	}
	if j.support.Tier == Reduced {
		j.guardOutside(calls, ioctls)
		j.filterOpens(calls)
	}
	calls[unix.SYS_IOCTL] = choose(argument(1), allBits, ioctls, allow())

	// Calls in another numbering (i386, x32) would pass unrecognised.
	const x32 = 0x40000000
	foreign := refuse(unix.ENOSYS)
	native := choose(callNumber, x32, map[uint32]program{x32: foreign}, choose(callNumber, allBits, calls, allow()))
	plan.Filter, err = binary.Append(nil, binary.NativeEndian, choose(callArch, allBits, map[uint32]program{auditArch: native}, foreign))
	return err
}

// unixSocketsAreSafe reports whether something else keeps a Unix socket from reaching the user's.
func (j *job) unixSocketsAreSafe() bool {
	if j.support.Tier == Full {
		return !j.command.Network || j.support.landlock >= landlockScopes // abstract sockets belong to the network namespace
	}
	return j.support.landlock >= landlockSockets
}

// socketTypeBits are those of a socket's type that are not flags.
const socketTypeBits = 0xf

// connectedUnixSockets allows those that reach nothing except by connect. A datagram can be aimed anywhere.
func connectedUnixSockets() program {
	types := map[uint32]program{unix.SOCK_STREAM: allow(), unix.SOCK_SEQPACKET: allow()}
	return choose(argument(1), socketTypeBits, types, refuse(unix.EACCES))
}

func (j *job) socketFamilies(supervisesNetwork bool) map[uint32]program {
	families := map[uint32]program{
		unix.AF_NETLINK: choose(argument(2), allBits, map[uint32]program{unix.NETLINK_ROUTE: allow()}, refuse(unix.EACCES)),
	}
	switch {
	case j.unixSocketsAreSafe():
		families[unix.AF_UNIX] = allow()
	case supervisesNetwork:
		families[unix.AF_UNIX] = connectedUnixSockets()
	}
	internet := refuse(unix.EACCES)
	switch {
	case j.support.Tier == Full || j.command.Network:
		internet = allow()
	case supervisesNetwork:
		only := func(protocol uint32, p program) program {
			return choose(argument(2), allBits, map[uint32]program{0: p, protocol: p}, refuse(unix.EPROTONOSUPPORT))
		}
		internet = choose(argument(1), socketTypeBits, map[uint32]program{
			unix.SOCK_STREAM: only(unix.IPPROTO_TCP, allow()),
			unix.SOCK_DGRAM:  only(unix.IPPROTO_UDP, ask()),
		}, internet)
	}
	families[unix.AF_INET] = internet
	families[unix.AF_INET6] = internet
	return families
}

// superviseNetwork has bungyo decide each connection.
func (j *job) superviseNetwork(calls map[uint32]program) {
	calls[unix.SYS_CONNECT] = ask()
	calls[unix.SYS_LISTEN] = ask()
	if j.support.Tier == Full {
		return
	}
	withoutFastOpen := func(flags int, p program) program { // which connects by sending
		return choose(argument(flags), unix.MSG_FASTOPEN, map[uint32]program{0: p}, refuse(unix.EOPNOTSUPP))
	}
	const addressLength = 5
	calls[unix.SYS_SENDTO] = withoutFastOpen(3, choose(argument(addressLength), allBits, map[uint32]program{0: allow()}, ask()))
	calls[unix.SYS_SENDMMSG] = withoutFastOpen(3, ask())
	// The helper sends bungyo the listener with sendmsg, and could get no answer about that call.
	calls[unix.SYS_SENDMSG] = withoutFastOpen(2, choose(argument(0), allBits, map[uint32]program{helper.ControlFD: allow()}, ask()))
}

// guardOutside adds what the Reduced tier needs because it shares the user's mounts, processes and IPC objects.
func (j *job) guardOutside(calls, ioctls map[uint32]program) {
	for number := range fileCalls() {
		calls[number] = ask()
	}
	const setExtendedFlags = 0x401c5820 // FS_IOC_FSSETXATTR
	ioctls[unix.FS_IOC_SETFLAGS] = refuse(unix.EPERM)
	ioctls[setExtendedFlags] = refuse(unix.EPERM)
	for _, number := range []uint32{
		unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
		unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
	} {
		calls[number] = refuse(unix.ENOSYS)
	}
	if j.support.landlock < landlockScopes {
		calls[unix.SYS_KILL] = ask()
		calls[unix.SYS_PIDFD_SEND_SIGNAL] = refuse(unix.ENOSYS) // programs fall back to kill
	}
}

// filterOpens picks out the calls that may be about shared memory, a terminal, a process's arguments or a directory
// above the copy, and those that Landlock is too old to govern.
func (j *job) filterOpens(calls map[uint32]program) {
	for number, flags := range openCalls {
		p := allow()
		if j.supervised() {
			const telltales = unix.O_EXCL | unix.O_NOFOLLOW | unix.O_NOCTTY
			withTelltale := choose(argument(flags), telltales, map[uint32]program{0: allow()}, ask())
			readingFile := choose(argument(flags), unix.O_PATH, map[uint32]program{0: ask()}, allow())
			p = choose(argument(flags), unix.O_ACCMODE, map[uint32]program{unix.O_RDWR: withTelltale, unix.O_RDONLY: readingFile}, p)
		}
		if j.support.landlock < landlockTruncate { // opening for reading can truncate
			p = choose(argument(flags), unix.O_ACCMODE|unix.O_TRUNC, map[uint32]program{
				unix.O_RDONLY | unix.O_TRUNC:  refuse(unix.EACCES),
				unix.O_ACCMODE | unix.O_TRUNC: refuse(unix.EACCES),
			}, p)
			calls[unix.SYS_OPENAT2] = refuse(unix.ENOSYS)
		}
		calls[number] = p
	}
	if j.supervised() {
		for number := range nameCalls {
			calls[number] = ask()
		}
	}
}
