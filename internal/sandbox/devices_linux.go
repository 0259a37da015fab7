package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/lazy"
)

// Semaphores and shared memory, which Python's multiprocessing needs, are files in /dev/shm. The Reduced tier cannot
// mount a private one, and the user's holds other programs' data. So the three calls that C libraries make on such
// files are carried out in a directory of the command's own. Likewise, /dev/pts holds the user's
// terminals, so bungyo opens those that the command made. And /proc holds other programs' arguments, which can have
// passwords in them, so those read as empty. So do the hidden directories above the copy, which Bun must be able to list:
// Landlock could allow that only for all that is below them too. For every other path, Landlock decides.

// A pathCall says which arguments of a call are paths.
type pathCall struct{ first, second int }

// sharedMemoryPath returns the private file that stands for a path, or "" if that is not in /dev/shm.
func (s *supervisor) sharedMemoryPath(path string) string {
	name, found := strings.CutPrefix(path, "/dev/shm/")
	if !found || !filepath.IsLocal(name) || strings.Contains(name, "/") || disk.MakeDirs(s.job.scratch("shm")) != nil {
		return ""
	}
	return s.job.scratch("shm", name)
}

// emptyDirectory returns the directory that stands for a path, or "" if that is not a hidden one above the copy.
func (s *supervisor) emptyDirectory(path string) string {
	path = filepath.Clean(path)
	isAbove := filepath.IsAbs(path) && abspath.Within(path, s.job.view.Copy)
	if !isAbove || ruleAt(s.job.rules, path).access != hidden || disk.MakeDirs(s.job.scratch("empty")) != nil {
		return ""
	}
	return s.job.scratch("empty")
}

// ownsTerminal reports whether a path is a pseudo-terminal whose other end the caller holds.
func ownsTerminal(q notification, path string) bool {
	number, found := strings.CutPrefix(path, "/dev/pts/")
	if _, err := strconv.Atoi(number); !found || err != nil {
		return false
	}
	return slices.ContainsFunc(disk.Glob(fmt.Sprintf("/proc/%d/fdinfo", q.thread), "*"), func(file string) bool {
		info, _ := os.ReadFile(file) // it may have been closed
		return strings.Contains(string(info), "\ntty-index:\t"+number+"\n")
	})
}

// argumentsFile matches the file that holds the arguments of a process or of its thread.
var argumentsFile = lazy.Regexp(`^/proc/(\d+)(?:/task/\d+)?/cmdline$`)

// opensOthersArguments reports whether a call opens the arguments of a process that is not the command's.
func (s *supervisor) opensOthersArguments(q notification, pathArgument int) bool {
	named := byPath
	if pathArgument > 0 {
		named = byDirectory(noArgument)
	}
	path, _ := named.file(q) // the kernel reports a bad path
	match := argumentsFile().FindStringSubmatch(path)
	if match == nil {
		return false
	}
	pid, _ := strconv.Atoi(match[1])
	return !s.owns(pid)
}

// open handles a call whose path comes just before its flags.
func (s *supervisor) open(q notification, flagsArgument int) response {
	path, _ := q.readString(q.args[flagsArgument-1]) // the kernel reports a bad address
	isArguments := filepath.Base(path) == "cmdline" && !strings.HasPrefix(path, "/proc/self/")
	switch {
	case isArguments && s.opensOthersArguments(q, flagsArgument-1):
		path = os.DevNull
	case q.args[flagsArgument]&unix.O_DIRECTORY != 0:
		path = s.emptyDirectory(path)
	case !ownsTerminal(q, path):
		path = s.sharedMemoryPath(path)
	}
	if path == "" {
		return q.proceed()
	}
	const kept = unix.O_ACCMODE | unix.O_CREAT | unix.O_EXCL | unix.O_TRUNC | unix.O_NONBLOCK
	flags := int(q.args[flagsArgument])
	fd, err := unix.Open(path, flags&kept|unix.O_NOCTTY|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return q.result(err)
	}
	return q.give(fd, flags)
}

// nameSharedMemory handles link, which has two paths, and unlink, which has one.
func (s *supervisor) nameSharedMemory(q notification, call pathCall) response {
	private := func(argument int) string {
		path, _ := q.readString(q.args[argument]) // the kernel reports a bad address
		return s.sharedMemoryPath(path)
	}
	path := private(call.first)
	switch {
	case path == "":
		return q.proceed()
	case call.second == noArgument:
		return q.result(unix.Unlink(path))
	}
	return q.result(unix.Link(path, private(call.second)))
}
