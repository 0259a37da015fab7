package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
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

func fileCalls() map[uint32]fileCall {
	calls := map[uint32]fileCall{
		unix.SYS_FCHMOD: byDescriptor, unix.SYS_FCHMODAT: byDirectory(noArgument), unix.SYS_FCHMODAT2: byDirectory(3),
		unix.SYS_FCHOWN: byDescriptor, unix.SYS_FCHOWNAT: byDirectory(4), unix.SYS_UTIMENSAT: byDirectory(3), unix.SYS_TRUNCATE: byPath,
		unix.SYS_SETXATTR: byPath, unix.SYS_LSETXATTR: byLink, unix.SYS_FSETXATTR: byDescriptor, unix.SYS_SETXATTRAT: byDirectory(2),
		unix.SYS_REMOVEXATTR: byPath, unix.SYS_LREMOVEXATTR: byLink, unix.SYS_FREMOVEXATTR: byDescriptor,
		unix.SYS_REMOVEXATTRAT: byDirectory(2), unix.SYS_FILE_SETATTR: byDirectory(4),
	}
	maps.Copy(calls, legacyFileCalls())
	return calls
}

// supervise takes the descriptors that the helper sent: if the plan has ports, the socket that lists listeners, the
// resolver's and one for each port, and then the seccomp listener if the plan asks for one. It answers that one's calls
// until the box's last process has ended.
func (j *job) supervise(descriptors []int, plan helper.Plan) error {
	if len(descriptors) != plan.Descriptors() {
		for _, fd := range descriptors {
			unix.Close(fd)
		}
		return fmt.Errorf("got %d of the helper's %d descriptors; raise the limit on open files", len(descriptors), plan.Descriptors())
	}
	if plan.FilterFlags != 0 {
		last := len(descriptors) - 1
		s := &supervisor{notifier: notifier(descriptors[last]), job: j, fileCalls: fileCalls()}
		go s.serve()
		descriptors = descriptors[:last]
	}
	var err error
	for i, fd := range descriptors {
		err = errors.Join(err, j.serveSocket(i, os.NewFile(uintptr(fd), "proxy")))
	}
	return err
}

// serveSocket has the proxy serve the helper's socket with this index.
func (j *job) serveSocket(index int, socket *os.File) error {
	const diagnostics, resolver, proxy = 0, 1, 2
	if index == diagnostics {
		j.diagnostics = socket
		j.cleanups = append(j.cleanups, socket.Close)
		return nil
	}
	defer socket.Close()
	if index == resolver {
		packets, err := net.FilePacketConn(socket)
		if err == nil {
			go j.proxy.ServeNames(&replier{PacketConn: packets})
		}
		return err
	}
	listener, err := net.FileListener(socket)
	switch {
	case err != nil:
		return err
	case index == proxy:
		j.proxy.Serve(listener)
	default:
		go j.proxy.Forward(listener)
	}
	return nil
}

// A replier writes to whoever sent the last packet that it read.
type replier struct {
	net.PacketConn
	sender net.Addr
}

func (r *replier) Read(p []byte) (n int, err error) {
	n, r.sender, err = r.ReadFrom(p)
	return n, err
}

func (r *replier) Write(p []byte) (int, error) { return r.WriteTo(p, r.sender) }

// A supervisor decides the system calls that a command's seccomp filter passes to bungyo.
type supervisor struct {
	notifier     notifier
	job          *job
	fileCalls    map[uint32]fileCall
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
	}
	if flagsArgument, found := openCalls()[q.number]; found {
		return s.open(q, flagsArgument)
	}
	if call, found := nameCalls()[q.number]; found {
		return s.nameSharedMemory(q, call)
	}
	if err := s.judge(q); err != nil {
		return q.result(err)
	}
	return q.proceed()
}

func (s *supervisor) judge(q notification) error {
	if q.number == unix.SYS_KILL {
		return s.judgeSignal(int(int32(q.args[0])))
	}
	path, err := s.fileCalls[q.number].file(q)
	isOnDisk := strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "/memfd:")
	if err == nil && isOnDisk && ruleAt(s.job.rules, path).access != writable && !abspath.Within(s.job.scratch("shm"), path) {
		return unix.EPERM
	}
	return err
}

// judgeSignal allows signals only to the command's own processes and their groups.
func (s *supervisor) judgeSignal(target int) error {
	switch {
	case target == 0: // its own group, in its own session
		return nil
	case target < -1:
		pids := helper.Processes()
		member := slices.IndexFunc(pids, func(pid int) bool {
			group, err := unix.Getpgid(pid)
			return err == nil && group == -target
		})
		if member < 0 {
			return unix.ESRCH
		}
		target = pids[member]
	case target > 0 && !disk.Exists("/proc", strconv.Itoa(target)):
		return unix.ESRCH
	}
	if !s.owns(target) {
		return unix.EPERM
	}
	return nil
}

// owns reports whether a process is one of the command's.
func (s *supervisor) owns(pid int) bool {
	for pid = helper.Parent(pid); pid > 1; pid = helper.Parent(pid) {
		if pid == s.job.link.pid {
			return true
		}
	}
	return false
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
	askedNotToFollow := c.flags != noArgument && q.args[c.flags]&unix.AT_SYMLINK_NOFOLLOW != 0
	return realPath(process+start, path, c.noFollow || askedNotToFollow)
}

func realPath(start, path string, noFollow bool) (string, error) {
	var how unix.OpenHow
	if noFollow {
		how.Flags = unix.O_NOFOLLOW
	}
	file, err := openPath(start, path, how)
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
