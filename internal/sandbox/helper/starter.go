package helper

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
)

// StarterFlag is the argument that makes the program a box's starter. A starter is confined as the commands are, which
// are its children. So they all share one sandbox, and can signal each other.
const StarterFlag = "--bungyo-box"

// A starter takes requests on its standard input, until that ends. Each is one byte, with a socket for the reply.
const (
	// Start also carries the command's output and, if it has one, its input. The starter reads an [Invocation] from the
	// socket. It writes back a line with the process id and later one with the exit code, or else the text of an error.
	Start = iota
	// Kill kills the process group of the latest command. It has no reply.
	Kill
	// The reply to each of these is a new socket of the box's network.
	TCP4
	TCP6
	UDP4
)

// Invocation says how to run a shell line. No argument or variable can hold a NUL byte, so that separates them,
// and two mark the end.
func Invocation(dir, shell, line string, env []string) string {
	return strings.Join(append([]string{dir, shell, line}, env...), "\x00") + "\x00\x00"
}

type starter struct {
	started chan struct{} // there may be children again

	mu     sync.Mutex
	latest int      // the id of the latest command, and of its group
	reply  *os.File // waits for its exit code, or is nil
}

func serveRequests() error {
	noInput, err := syscall.Open(os.DevNull, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err := errors.Join(err, adoptOrphans()); err != nil {
		return err
	}
	s := &starter{started: make(chan struct{}, 1)}
	go s.reap()
	for {
		request, files, err := Receive(syscall.Stdin)
		switch {
		case err != nil:
			return nil // the box is over
		case request == Kill && s.latest > 0:
			_ = syscall.Kill(-s.latest, syscall.SIGKILL) // it may have ended
		case request == Start:
			s.start(os.NewFile(uintptr(files[0]), "reply"), files[1], append(files[2:], noInput)[0])
			files = files[1:] // the reply stays open
		case request == TCP4:
			sendSocket(files[0], syscall.AF_INET, syscall.SOCK_STREAM)
		case request == TCP6:
			sendSocket(files[0], syscall.AF_INET6, syscall.SOCK_STREAM)
		case request == UDP4:
			sendSocket(files[0], syscall.AF_INET, syscall.SOCK_DGRAM)
		}
		for _, fd := range files {
			syscall.Close(fd)
		}
	}
}

// start leaves out the errors of its replies: they say that bungyo has ended, which the next request says too.
func (s *starter) start(reply *os.File, output, input int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pid, err := spawnShell(reply, uintptr(input), uintptr(output), uintptr(output))
	if err != nil {
		fmt.Fprintln(reply, err)
		reply.Close()
		return
	}
	fmt.Fprintln(reply, pid)
	s.latest = pid
	s.reply = reply
	select {
	case s.started <- struct{}{}:
	default:
	}
}

// spawnShell runs an invocation only if its end has arrived, because half a command could do anything.
func spawnShell(from io.Reader, files ...uintptr) (pid int, err error) {
	invocation, err := io.ReadAll(from)
	joined, hasEnd := strings.CutSuffix(string(invocation), "\x00\x00")
	fields := strings.Split(joined, "\x00")
	if err != nil || !hasEnd || len(fields) < 3 {
		return 0, errors.New("the command is cut short")
	}
	attr := syscall.ProcAttr{Dir: fields[0], Env: fields[3:], Files: files, Sys: &syscall.SysProcAttr{Setpgid: true}}
	return spawn([]string{fields[1], "-c", "--", fields[2]}, &attr)
}

// reap collects each child that ends, and passes on the exit code of a command.
func (s *starter) reap() {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if errors.Is(err, syscall.ECHILD) {
			<-s.started
			continue
		}
		s.mu.Lock()
		if pid == s.latest && s.reply != nil {
			fmt.Fprintln(s.reply, exitCode(status))
			s.reply.Close()
			s.reply = nil
		}
		s.mu.Unlock()
	}
}

// exitCode is a wait status as a shell reports it.
func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// sendSocket reports a failure by sending nothing.
func sendSocket(reply, family, kind int) {
	if socket, err := syscall.Socket(family, kind, 0); err == nil {
		_ = Send(reply, 0, socket)
		syscall.Close(socket)
	}
}

// Send writes one byte to a Unix socket, with copies of up to three descriptors.
func Send(socket int, message byte, descriptors ...int) error {
	var rights []byte
	if len(descriptors) > 0 {
		rights = syscall.UnixRights(descriptors...)
	}
	return os.NewSyscallError("sendmsg", syscall.Sendmsg(socket, []byte{message}, rights, nil, 0))
}

// Receive reads what Send has written, with all its descriptors or an error. No child inherits them.
func Receive(socket int) (message byte, descriptors []int, err error) {
	data, rights := make([]byte, 1), make([]byte, syscall.CmsgSpace(3*4))
	var n, rightsLen, flags int
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		n, rightsLen, flags, _, err = syscall.Recvmsg(socket, data, rights, receiveFlags)
	}
	if err != nil || n == 0 {
		return 0, nil, errors.Join(errors.New("the helper has ended"), err)
	}
	if flags&syscall.MSG_CTRUNC != 0 {
		return 0, nil, errors.New("descriptors were lost on the way; raise the limit on open files")
	}
	if messages, _ := syscall.ParseSocketControlMessage(rights[:rightsLen]); len(messages) > 0 { // there is at most one
		descriptors, _ = syscall.ParseUnixRights(&messages[0])
	}
	for _, fd := range descriptors {
		syscall.CloseOnExec(fd)
	}
	return data[0], descriptors, nil
}
