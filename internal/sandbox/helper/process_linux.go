package helper

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	descriptorDir = "/proc/self/fd"
	receiveFlags  = unix.MSG_CMSG_CLOEXEC
)

// becomeInit builds the new root and replaces the helper with the starter, whose end kills the rest of the PID namespace.
func becomeInit(plan Plan) error {
	if err := buildRoot(plan); err != nil {
		return err
	}
	if err := confineThread(plan); err != nil {
		return err
	}
	return pathError("start", plan.Starter[0], unix.Exec(plan.Starter[0], plan.Starter, starterEnv))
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
	return errors.Join(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}

// confineThread restricts the calling thread for good, and announces it.
func confineThread(plan Plan) error {
	runtime.LockOSThread()
	diagnostics, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		diagnostics = unix.Stdout // a kernel without it still runs commands, but bungyo then lists no ports
	}
	if len(plan.Filter) == 0 {
		return announce(diagnostics)
	}
	if err := errors.Join(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), keepCaps(plan.Caps)); err != nil {
		return os.NewSyscallError("dropping privileges", err)
	}
	if plan.ruleset != 0 {
		if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(plan.ruleset), 0, 0); errno != 0 {
			return os.NewSyscallError("landlock_restrict_self", errno)
		}
	}
	instructions := (*unix.SockFilter)(unsafe.Pointer(&plan.Filter[0]))
	program := unsafe.Pointer(&unix.SockFprog{Len: uint16(len(plan.Filter) / unix.SizeofSockFilter), Filter: instructions})
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, uintptr(plan.FilterFlags), uintptr(program))
	if errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	if plan.FilterFlags == 0 {
		return announce(diagnostics)
	}
	defer unix.Close(int(listener))
	return announce(diagnostics, int(listener))
}

// keepCaps drops all other capabilities. With no_new_privs set, even root does not regain them by exec.
func keepCaps(keep uint32) error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	kept := sets[0].Permitted & keep
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return unix.Capset(&header, &sets[0])
}

// leftovers returns the helper's descendants, once it has collected those that have ended.
func leftovers(int) []int {
	for {
		reaped, err := unix.Wait4(-1, nil, unix.WNOHANG, nil)
		if errors.Is(err, unix.ECHILD) {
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
		entries, _ := os.ReadDir("/proc") // whatever could be read
		for _, entry := range entries {
			if child, err := strconv.Atoi(entry.Name()); err == nil {
				parent := StatusOf(child).Number("PPid", 0)
				all[parent] = append(all[parent], child)
			}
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
		for field := range strings.FieldsSeq(string(list)) {
			child, _ := strconv.Atoi(field)
			children = append(children, child)
		}
	}
	return children
}

// A Status is what /proc says of a process or a thread. It is empty if that has ended.
type Status string

// StatusOf reads the status of a process or a thread.
func StatusOf(pid int) Status {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return Status(status)
}

// Field returns the value of a line. The kernel escapes the newlines in a process's name.
func (s Status) Field(name string) string {
	_, rest, _ := strings.Cut(string(s), "\n"+name+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// Number returns the number with this index in a line, or the last if there are fewer, or else 0.
func (s Status) Number(name string, index int) int {
	numbers := strings.Split(s.Field(name), "\t")
	n, _ := strconv.Atoi(numbers[min(index, len(numbers)-1)])
	return n
}
