package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"bungyo/internal/base/host"
	"bungyo/internal/base/lazy"
	"bungyo/internal/sandbox/proxy"
)

// systemSocket matches the sockets that C libraries and browsers try, and do without.
var systemSocket = lazy.Regexp(`nscd|systemd|dbus|/bus$|/sss/|winbind|avahi|/dev/log$|X11|wayland|pulse|pipewire|/cups/`)

// connectUnix lets a command reach its own Unix sockets and, if its port is allowed, PostgreSQL's.
func (s *supervisor) connectUnix(sock socket, address socketAddress) response {
	q := sock.call
	path := unix.ByteSliceToString(address[2:])
	if path == "" && s.isolated() {
		return q.proceed()
	}
	if path == "" {
		return q.result(s.connectAbstract(sock, address))
	}
	file, err := openAsCaller(q, path)
	if s.isolated() {
		if err == nil {
			unix.Close(file)
			return q.proceed() // its mounts show only its own sockets
		}
		file, err = openPath("/", path, unix.OpenHow{})
	}
	if err != nil {
		return s.decline(q, err)
	}
	defer unix.Close(file)
	opened := fmt.Sprintf("/proc/self/fd/%d", file)
	resolved, _ := os.Readlink(opened) // no rule covers an empty path
	isOwn := !s.isolated() && ruleAt(s.job.rules, resolved).access == writable
	if !isOwn && !s.admitsOutsideSocket(resolved) {
		return s.decline(q, unix.EACCES)
	}
	return q.result(s.use(sock, unix.AF_UNIX, func(fd int) error { return unix.Connect(fd, &unix.SockaddrUnix{Name: opened}) }))
}

// openAsCaller opens what a path names for the process that made a call.
func openAsCaller(q notification, path string) (int, error) {
	if filepath.IsAbs(path) {
		return openPath(fmt.Sprintf("/proc/%d/root", q.thread), path, unix.OpenHow{Resolve: unix.RESOLVE_IN_ROOT})
	}
	return openPath(fmt.Sprintf("/proc/%d/cwd", q.thread), path, unix.OpenHow{})
}

// admitsOutsideSocket reports whether the command may connect to a socket of the user's, and notes it if not.
func (s *supervisor) admitsOutsideSocket(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || info.Mode()&fs.ModeSocket == 0 || systemSocket().MatchString(path) {
		return false
	}
	// PostgreSQL's clients use this socket in place of the port in its name, unless they are given a host.
	number, isPostgres := strings.CutPrefix(filepath.Base(path), ".s.PGSQL.")
	if port, err := strconv.ParseUint(number, 10, 16); isPostgres && err == nil && port > 0 {
		return s.job.proxy.Admit(proxy.Destination{Host: host.Local, Port: uint16(port)})
	}
	s.job.refused.add(Refusal{Kind: RefusedService, Subject: path, Remedy: "connect by TCP, or run the command with host"})
	return false
}

// connectAbstract reaches a socket with no path, if the command itself listens on it.
func (s *supervisor) connectAbstract(sock socket, address socketAddress) error {
	const inodeField = 6
	name := " " + strings.ReplaceAll(string(address[2:]), "\x00", "@") + "\n"
	table, _ := os.ReadFile("/proc/net/unix") // without it, nothing is the command's own
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		if len(fields) != inodeField+2 || !strings.HasSuffix(line, name) {
			continue
		}
		inode, _ := strconv.ParseUint(fields[inodeField], 10, 64)
		if _, own := s.ownListeners.Load(inode); own {
			return s.use(sock, unix.AF_UNIX, address.connectFrom)
		}
	}
	return unix.ECONNREFUSED
}
