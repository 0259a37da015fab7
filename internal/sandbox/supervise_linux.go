package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/lazy"
	"bungyo/internal/sandbox/helper"
)

// A fileCall says in which arguments a system call names the file whose mode, owner, times or attributes it changes.
// Landlock does not govern these calls, so in the Reduced tier seccomp has bungyo look at each one.
type fileCall struct {
	descriptor, path, flags int
	noFollow                bool
}

const noArgument = -1

var (
	byPath       = fileCall{descriptor: noArgument, path: 0, flags: noArgument}
	byLink       = fileCall{descriptor: noArgument, path: 0, flags: noArgument, noFollow: true}
	byDescriptor = fileCall{descriptor: 0, path: noArgument, flags: noArgument}
)

func byDirectory(flags int) fileCall { return fileCall{descriptor: 0, path: 1, flags: flags} }

var fileCalls = sync.OnceValue(func() map[uint32]fileCall {
	calls := map[uint32]fileCall{
		unix.SYS_FCHMOD: byDescriptor, unix.SYS_FCHMODAT: byDirectory(noArgument), unix.SYS_FCHMODAT2: byDirectory(3),
		unix.SYS_FCHOWN: byDescriptor, unix.SYS_FCHOWNAT: byDirectory(4), unix.SYS_UTIMENSAT: byDirectory(3), unix.SYS_TRUNCATE: byPath,
		unix.SYS_SETXATTR: byPath, unix.SYS_LSETXATTR: byLink, unix.SYS_FSETXATTR: byDescriptor, unix.SYS_SETXATTRAT: byDirectory(2),
		unix.SYS_REMOVEXATTR: byPath, unix.SYS_LREMOVEXATTR: byLink, unix.SYS_FREMOVEXATTR: byDescriptor,
		unix.SYS_REMOVEXATTRAT: byDirectory(2), unix.SYS_FILE_SETATTR: byDirectory(4),
	}
	maps.Copy(calls, legacyFileCalls)
	return calls
})

// supervise takes the descriptors that the helper sent. If there is a seccomp listener, it answers that one's calls
// until the box's last process has ended.
func (j *job) supervise(descriptors []int) error {
	j.diagnostics = os.NewFile(uintptr(descriptors[0]), "diagnostics")
	j.cleanups = append(j.cleanups, j.diagnostics.Close)
	if j.supervised() {
		s := &supervisor{notifier: notifier(descriptors[1]), job: j}
		go s.serve()
	}
	if j.hasOwnNetwork() {
		return j.openNetwork()
	}
	return nil
}

// A supervisor decides the system calls that a command's seccomp filter passes to bungyo.
type supervisor struct {
	notifier     notifier
	job          *job
	ownListeners sync.Map // the inodes of the sockets that the command has listened on
}

func (s *supervisor) serve() {
	defer unix.Close(int(s.notifier))
	s.notifier.switchDirectly()
	var connecting sync.WaitGroup
	defer connecting.Wait()
	for q, more := s.notifier.next(); more; q, more = s.notifier.next() {
		if q.number == unix.SYS_CONNECT { // it may wait for a server that needs another call decided first
			connecting.Go(func() { s.notifier.send(s.connect(q)) })
		} else {
			s.notifier.send(s.decide(q))
		}
	}
}

func (s *supervisor) decide(q notification) response {
	switch q.number {
	case unix.SYS_SOCKET:
		return s.openUDP(q)
	case unix.SYS_SENDTO, unix.SYS_SENDMSG, unix.SYS_SENDMMSG:
		return s.noteSend(q)
	case unix.SYS_LISTEN:
		return s.listen(q)
	case unix.SYS_KILL:
		return q.proceedUnless(s.judgeSignal(int(int32(q.args[0]))))
	}
	if flagsArgument, found := openCalls[q.number]; found {
		return s.open(q, flagsArgument)
	}
	if call, found := nameCalls[q.number]; found {
		return s.nameSharedMemory(q, call)
	}
	return q.proceedUnless(s.judgeFileCall(q))
}

func (s *supervisor) judgeFileCall(q notification) error {
	path, err := fileCalls()[q.number].file(q)
	isOnDisk := strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "/memfd:")
	if err == nil && isOnDisk && ruleAt(s.job.rules, path).access != writable && !abspath.Within(s.job.scratch("shm"), path) {
		return unix.EPERM
	}
	return err
}

// judgeSignal allows signals only to the command's own processes and their groups.
func (s *supervisor) judgeSignal(target int) error {
	isInGroup := func(pid int) bool {
		group, err := unix.Getpgid(pid)
		return err == nil && group == -target
	}
	isOwnGroup := target == 0 || (target < -1 && slices.ContainsFunc(helper.Descendants(s.job.link.pid), isInGroup))
	if isOwnGroup || (target > 0 && s.owns(target)) {
		return nil
	}
	return cmp.Or(unix.Kill(target, 0), error(unix.EPERM)) // which sends nothing, and tells of a target that is gone
}

// owns reports whether a process is one of the command's.
func (s *supervisor) owns(pid int) bool {
	parent := helper.StatusOf(pid).Number("PPid", 0)
	return parent == s.job.link.pid || (parent > 1 && s.owns(parent))
}

// descriptorPath matches the names by which C libraries reach an open file.
var descriptorPath = lazy.Regexp(`(?s)^/(?:proc/self|proc/thread-self|dev)/(fd/\d+)(?:$|/+(.*))`)

// file returns the real path of the file that a call is about.
func (c fileCall) file(q notification) (path string, err error) {
	process, start := fmt.Sprintf("/proc/%d/", q.thread), "cwd"
	if c.descriptor != noArgument && int32(q.args[c.descriptor]) != unix.AT_FDCWD {
		start = fmt.Sprintf("fd/%d", int32(q.args[c.descriptor]))
	}
	if c.path != noArgument && q.args[c.path] != 0 {
		if path, err = q.readString(q.args[c.path]); err != nil {
			return "", err
		}
	}
	if match := descriptorPath().FindStringSubmatch(path); match != nil {
		start, path = match[1], match[2]
	} else if strings.HasPrefix(path, "/") {
		start = "root"
	}
	if path == "" {
		return os.Readlink(process + start)
	}
	var how unix.OpenHow
	askedNotToFollow := c.flags != noArgument && q.args[c.flags]&unix.AT_SYMLINK_NOFOLLOW != 0
	if c.noFollow || askedNotToFollow {
		how.Flags = unix.O_NOFOLLOW
	}
	file, err := openPath(process+start, path, how)
	if err != nil {
		return "", err
	}
	defer unix.Close(file)
	return os.Readlink(fmt.Sprintf("/proc/self/fd/%d", file))
}

// openPath refuses links through /proc, such as /dev/stdin, which would lead bungyo to its own files.
func openPath(start, path string, how unix.OpenHow) (int, error) {
	dir, err := unix.Open(start, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(dir)
	how.Flags |= unix.O_PATH | unix.O_CLOEXEC
	how.Resolve |= unix.RESOLVE_NO_MAGICLINKS
	return unix.Openat2(dir, path, &how)
}
