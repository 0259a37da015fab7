package sandbox

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"bungyo/internal/sandbox/helper"
)

// A socket is one of a command's, as named by the first argument of a call.
type socket struct {
	call notification
	// protocol is the kernel's name for it, such as TCP, UDPv6 or UNIX-STREAM.
	protocol string
	inode    uint64
}

func socketOf(q notification) (socket, error) {
	sock, err := socketAt(fmt.Sprintf("/proc/%d/fd/%d", q.thread, int32(q.args[0])))
	sock.call = q
	return sock, err
}

func socketAt(path string) (socket, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return socket{}, unix.EBADF
	}
	var name [32]byte
	if _, err := unix.Getxattr(path, "system.sockprotoname", name[:]); err != nil {
		return socket{}, unix.ENOTSOCK
	}
	return socket{protocol: unix.ByteSliceToString(name[:]), inode: stat.Ino}, nil
}

func (s socket) is(protocol string) bool { return strings.HasPrefix(s.protocol, protocol) }

// flags returns those of the command's descriptor, such as O_NONBLOCK.
func (s socket) flags() int {
	var position, flags int
	_, _ = fmt.Sscanf(procFile(fmt.Sprintf("%d/fdinfo/%d", s.call.thread, int32(s.call.args[0]))), "pos: %d\nflags: %o", &position, &flags)
	return flags // none, if the process has ended
}

// duplicate returns a descriptor of bungyo's own for the socket.
func (s socket) duplicate() (int, error) {
	process, err := unix.PidfdOpen(helper.StatusOf(int(s.call.thread)).Number("Tgid", 0), 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(process)
	fd, err := unix.PidfdGetfd(process, int(int32(s.call.args[0])), 0)
	if err != nil {
		return 0, err
	}
	got, err := socketAt(fmt.Sprintf("/proc/self/fd/%d", fd))
	if err != nil || got.inode != s.inode || got.protocol != s.protocol { // another thread has put something else there
		unix.Close(fd)
		return 0, unix.EBADF
	}
	return fd, nil
}

// A socketAddress is a struct sockaddr, copied out of a command's memory.
type socketAddress []byte

func addressOf(q notification) (socketAddress, error) {
	length := int32(q.args[2])
	if length < 2 || length > unix.SizeofSockaddrAny+16 {
		return nil, unix.EINVAL
	}
	address, err := q.read(q.args[1], int(length))
	if err == nil && len(address) < int(length) {
		return nil, unix.EFAULT
	}
	return address, err
}

func (a socketAddress) family() int { return int(binary.NativeEndian.Uint16(a)) }

// ip returns an Internet address, which is not valid if a is of another family.
func (a socketAddress) ip() netip.AddrPort {
	const shortestInet6 = 24
	switch {
	case a.family() == unix.AF_INET && len(a) >= unix.SizeofSockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(a[4:])), binary.BigEndian.Uint16(a[2:]))
	case a.family() == unix.AF_INET6 && len(a) >= shortestInet6:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(a[8:])).Unmap(), binary.BigEndian.Uint16(a[2:]))
	}
	return netip.AddrPort{}
}

// connectFrom connects one of bungyo's descriptors to the address.
func (a socketAddress) connectFrom(fd int) error {
	_, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(&a[0])), uintptr(len(a)))
	if errno != 0 {
		return errno
	}
	return nil
}

// localPort returns the port that a socket is bound to, or 0.
func localPort(fd int) uint16 {
	address, _ := unix.Getsockname(fd) // it is then of neither type
	switch address := address.(type) {
	case *unix.SockaddrInet4:
		return uint16(address.Port)
	case *unix.SockaddrInet6:
		return uint16(address.Port)
	}
	return 0
}
