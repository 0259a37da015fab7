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

const (
	descriptorDir = "/proc/self/fd"
	receiveFlags  = syscall.MSG_CMSG_CLOEXEC
)

// becomeInit builds the new root and replaces the helper with the starter, whose end kills the rest of the PID namespace.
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
	return pathError("start", plan.Args[0], syscall.Exec(plan.Args[0], plan.Args, plan.Env))
}

// proxySockets returns the sockets by which bungyo finds the box's servers, and takes its name lookups and connections.
func proxySockets(ports []uint64) ([]int, error) {
	const dnsPort, backlog = 53, 4096
	if len(ports) == 0 {
		return nil, nil
	}
	loopback := [4]byte{127, 0, 0, 1}
	resolver, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	err = errors.Join(err, raiseLoopback(resolver), syscall.Bind(resolver, &syscall.SockaddrInet4{Addr: loopback, Port: dnsPort}))
	// A kernel without it still runs commands, but bungyo then lists no ports.
	diagnostics, diagnosticsErr := syscall.Socket(syscall.AF_NETLINK, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, syscall.NETLINK_INET_DIAG)
	if diagnosticsErr != nil {
		diagnostics = syscall.Stdout
	}
	sockets := []int{diagnostics, resolver}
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

// startChild starts the starter from a thread that is confined and then ends. The helper itself stays outside the
// Landlock domain, where no command can trace it.
func startChild(plan Plan) (pid int, err error) {
	if err := adoptOrphans(); err != nil {
		return 0, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err = confineThread(plan); err == nil {
			pid, err = spawnStarter(plan)
		}
	}()
	<-done
	return pid, err
}

// adoptOrphans makes this process the parent of each descendant that loses its own, and keeps them from tracing it.
func adoptOrphans() error {
	const setChildSubreaper = 36
	return errors.Join(prctl(setChildSubreaper, 1), prctl(syscall.PR_SET_DUMPABLE, 0))
}

// confineThread restricts the calling thread for good, and announces it, with the sockets that are for bungyo.
func confineThread(plan Plan, sockets ...int) error {
	const setNoNewPrivs = 38
	runtime.LockOSThread()
	if len(plan.Filter) == 0 {
		return announce()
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
	return announce(sockets...)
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

// leftovers returns the helper's descendants, once it has collected those that have ended.
func leftovers(int) []int {
	for {
		reaped, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			return nil
		}
		if reaped <= 0 {
			return Descendants(os.Getpid())
		}
	}
}

// Descendants returns the processes below one, parents first.
func Descendants(pid int) []int {
	children := listedChildren
	if _, err := os.Stat("/proc/thread-self/children"); err != nil { // a kernel may be built without those lists
		all := map[int][]int{}
		for _, child := range Processes() {
			parent := Parent(child)
			all[parent] = append(all[parent], child)
		}
		children = func(pid int) []int { return all[pid] }
	}
	pids := children(pid)
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children(pids[i])...)
	}
	return pids
}

func listedChildren(pid int) (children []int) {
	dir := "/proc/" + strconv.Itoa(pid) + "/task/"
	threads, _ := os.ReadDir(dir) // it may have ended
	for _, thread := range threads {
		list, _ := os.ReadFile(dir + thread.Name() + "/children")
		for field := range bytes.FieldsSeq(list) {
			child, _ := strconv.Atoi(string(field))
			children = append(children, child)
		}
	}
	return children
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
