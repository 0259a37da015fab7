package helper

import (
	"bytes"
	"errors"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"
)

const descriptorDir = "/proc/self/fd"

// becomeInit builds the new root and replaces the helper with a shell, which is all the init that a PID namespace
// needs: it reaps orphans while it waits, and its end kills the rest.
func becomeInit(plan Plan) error {
	if err := buildRoot(plan); err != nil {
		return err
	}
	sockets, err := proxySockets(plan.Ports)
	if err != nil {
		return err
	}
	if err := os.Chdir(plan.Dir); err != nil {
		return err
	}
	if err := confineThread(plan, sockets...); err != nil {
		return err
	}
	args := append([]string{"sh", "-c", `exec </dev/null; "$@"; exit $?`, "sh"}, plan.Args...)
	return pathError("start", "/bin/sh", syscall.Exec("/bin/sh", args, plan.Env))
}

// proxySockets returns the sockets on which bungyo takes the command's name lookups and its connections.
func proxySockets(ports []uint64) ([]int, error) {
	const dnsPort, backlog = 53, 4096
	if len(ports) == 0 {
		return nil, nil
	}
	loopback := [4]byte{127, 0, 0, 1}
	resolver, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	err = errors.Join(err, raiseLoopback(resolver), syscall.Bind(resolver, &syscall.SockaddrInet4{Addr: loopback, Port: dnsPort}))
	sockets := []int{resolver}
	for _, port := range ports {
		listener, socketErr := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
		address := &syscall.SockaddrInet4{Addr: loopback, Port: int(port)}
		err = errors.Join(err, socketErr, syscall.Bind(listener, address), syscall.Listen(listener, backlog))
		sockets = append(sockets, listener)
	}
	return sockets, os.NewSyscallError("listen", err)
}

func raiseLoopback(socket int) error {
	request := struct {
		name  [syscall.IFNAMSIZ]byte
		flags uint16
		_     [22]byte
	}{name: [syscall.IFNAMSIZ]byte{'l', 'o'}, flags: syscall.IFF_UP}
	_, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(socket), syscall.SIOCSIFFLAGS, uintptr(unsafe.Pointer(&request)))
	return failure("bring up loopback", errno)
}

// startChild starts the command from a thread that is confined and then ends. The helper itself stays outside the
// Landlock domain, where the command cannot trace it.
func startChild(plan Plan) (pid int, err error) {
	const setChildSubreaper = 36
	if err := errors.Join(prctl(setChildSubreaper, 1), prctl(syscall.PR_SET_DUMPABLE, 0)); err != nil {
		return 0, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err = confineThread(plan); err == nil {
			pid, err = spawn(plan)
		}
	}()
	<-done
	return pid, err
}

// confineThread restricts the calling thread for good, and announces it, with the sockets that are for bungyo.
func confineThread(plan Plan, sockets ...int) error {
	const setNoNewPrivs = 38
	runtime.LockOSThread()
	if len(plan.Filter) == 0 {
		return announce(nil)
	}
	if err := errors.Join(prctl(setNoNewPrivs, 1), keepCaps(plan.Caps)); err != nil {
		return err
	}
	if plan.Landlock {
		if _, _, errno := syscall.Syscall(sysLandlockRestrictSelf, rulesetFD, 0, 0); errno != 0 {
			return failure("landlock_restrict_self", errno)
		}
	}
	listener, errno := installFilter(plan.Filter, plan.FilterFlags)
	if errno != 0 {
		return failure("seccomp", errno)
	}
	if listener != 0 {
		defer syscall.Close(listener)
		sockets = append(sockets, listener)
	}
	if len(sockets) == 0 {
		return announce(nil)
	}
	return announce(syscall.UnixRights(sockets...))
}

func installFilter(filter []byte, flags uint64) (listener int, errno syscall.Errno) {
	const setModeFilter = 1
	program := syscall.SockFprog{Len: uint16(len(filter) / 8), Filter: (*syscall.SockFilter)(unsafe.Pointer(&filter[0]))}
	result, _, errno := syscall.Syscall(sysSeccomp(), setModeFilter, uintptr(flags), uintptr(unsafe.Pointer(&program)))
	return int(result), errno
}

// keepCaps drops all other capabilities. With no_new_privs set, even root does not regain them by exec.
func keepCaps(keep uint64) error {
	const version3 = 0x20080522
	header := struct{ version, pid uint32 }{version: version3}
	var sets [2]struct{ effective, permitted, inheritable uint32 }
	if _, _, errno := syscall.RawSyscall(syscall.SYS_CAPGET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)), 0); errno != 0 {
		return failure("capget", errno)
	}
	for i := range sets {
		kept := sets[i].permitted & uint32(keep>>(32*i))
		sets[i].effective = kept
		sets[i].permitted = kept
		sets[i].inheritable = 0
	}
	_, _, errno := syscall.RawSyscall(syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)), 0)
	return failure("capset", errno)
}

// killDescendants kills children until none is left. The children of each become the helper's own as it dies.
func killDescendants(group int) {
	_ = syscall.Kill(-group, syscall.SIGKILL) // the group may be empty
	for {
		reaped, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if reaped > 0 {
			continue
		}
		if !killChildren() {
			return
		}
		_, _ = syscall.Wait4(-1, nil, 0, nil) // the next round sees the outcome
	}
}

func killChildren() (killed bool) {
	for _, pid := range Processes() {
		if Parent(pid) == os.Getpid() && syscall.Kill(pid, syscall.SIGKILL) == nil {
			killed = true
		}
	}
	return killed
}

// Processes lists the ids in /proc.
func Processes() (pids []int) {
	entries, _ := os.ReadDir("/proc") // whatever could be read
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Parent returns the id of a process's parent, or 0 if the process is gone.
func Parent(pid int) int {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]) // the name before may hold anything
	if len(fields) < 2 {
		return 0
	}
	parent, _ := strconv.Atoi(string(fields[1]))
	return parent
}
