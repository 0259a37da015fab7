package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A notification is a call that waits for bungyo's answer.
type notification struct {
	call
	from notifier
}

// These are the kernel's seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type (
	call struct {
		id        uint64
		thread, _ uint32
		number, _ uint32
		_         uint64
		args      [6]uint64
	}
	response struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}
	installation struct {
		id                                 uint64
		flags, source, target, targetFlags uint32
	}
)

// proceed has the kernel make the call.
func (q notification) proceed() response {
	return response{id: q.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
}

// proceedUnless is proceed if there is no error to end the call with.
func (q notification) proceedUnless(err error) response {
	if err != nil {
		return q.result(err)
	}
	return q.proceed()
}

// result ends the call with an error, or with 0 if there is none.
func (q notification) result(err error) response {
	if err == nil {
		return response{id: q.id}
	}
	errno, _ := errors.AsType[unix.Errno](err)
	return response{id: q.id, errno: -int32(cmp.Or(errno, unix.EPERM))}
}

// read returns the caller's memory. It stops short at the end of a mapping.
func (q notification) read(address uint64, length int) ([]byte, error) {
	file, err := unix.Open(fmt.Sprintf("/proc/%d/mem", q.thread), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(file)
	// The caller may have died, and its id gone to another process, before the file was opened.
	if _, err := q.from.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&q.id)); err != nil {
		return nil, err
	}
	buffer := make([]byte, length)
	n, err := unix.Pread(file, buffer, int64(address))
	if err != nil {
		return nil, unix.EFAULT
	}
	return buffer[:n], nil
}

func (q notification) readString(address uint64) (string, error) {
	buffer, err := q.read(address, unix.PathMax)
	if err != nil {
		return "", err
	}
	text, _, ended := bytes.Cut(buffer, []byte{0})
	if !ended {
		return "", unix.ENAMETOOLONG
	}
	return string(text), nil
}

// A notifier is a seccomp listener.
type notifier int

// next waits for a call. It returns false once the command's last process has ended.
func (n notifier) next() (notification, bool) {
	for {
		ready := []unix.PollFd{{Fd: int32(n), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		}
		if ready[0].Revents&unix.POLLIN == 0 {
			return notification{}, false
		}
		q := notification{from: n}
		if _, err := n.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&q.call)); err == nil { // else the caller was interrupted
			return q, true
		}
	}
}

func (n notifier) send(r response) {
	_, _ = n.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r)) // the caller may have died
}

// give ends a call with one of bungyo's descriptors as its result, and closes that. flags are the call's.
func (q notification) give(fd, flags int) response {
	defer unix.Close(fd)
	request := installation{id: q.id, source: uint32(fd), targetFlags: uint32(flags & unix.O_CLOEXEC)}
	installed, err := q.from.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
	if err != nil {
		return q.result(err)
	}
	return response{id: q.id, value: int64(installed)}
}

// replace puts one of bungyo's descriptors in the place of a command's socket.
func (s socket) replace(fd int) error {
	request := installation{
		id: s.call.id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD, source: uint32(fd),
		target: uint32(s.call.args[0]), targetFlags: uint32(s.flags() & unix.O_CLOEXEC),
	}
	_, err := s.call.from.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
	return err
}

func (n notifier) ioctl(request uintptr, data unsafe.Pointer) (int, error) {
	result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(n), request, uintptr(data))
	switch errno {
	case 0:
		return int(result), nil
	case unix.EINTR:
		return n.ioctl(request, data)
	}
	return 0, errno
}

// switchDirectly has Linux 6.6 and later run bungyo on the caller's processor, which makes each call cheaper.
func (n notifier) switchDirectly() {
	_ = unix.IoctlSetInt(int(n), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
}
