package helper

import (
	"errors"
	"os"
	"strconv"
	"sync"
	"syscall"
)

// StarterFlag is the argument that makes the program a box's starter. A starter is confined as the commands are, which
// are its children. So they all share one sandbox, and can signal each other.
const StarterFlag = "--bungyo-box"

// A starter takes requests on its standard input, until that ends. Each is one byte, and may carry descriptors.
const (
	// Start carries a socket, the command's output and, if it has one, its input. From the socket the starter reads a Plan,
	// to its end. It writes back a line with the process id and later one with the exit code, or else the text of an error.
	Start = iota
	// Kill kills the process group of the latest command.
	Kill
	// Socket4 and Socket6 carry a socket, on which the starter sends a new TCP socket of the box's network.
	Socket4
	Socket6
)

type starter struct {
	started chan struct{} // there may be children again

	mu     sync.Mutex
	latest int      // the id of the latest command, and of its group
	reply  *os.File // waits for its exit code, or is nil
}

func serveRequests() error {
	if err := adoptOrphans(); err != nil {
		return err
	}
	s := &starter{started: make(chan struct{}, 1)}
	go s.reap()
	for {
		request, files, err := Receive(syscall.Stdin, 3)
		switch {
		case err != nil:
			return nil // the box is over
		case request == Kill && s.latest > 0:
			_ = syscall.Kill(-s.latest, syscall.SIGKILL) // it may have ended
		case request == Start && len(files) >= 2:
			s.start(os.NewFile(uintptr(files[0]), "reply"), files[1], files[2:])
		case request == Socket4 && len(files) == 1:
			sendSocket(files[0], syscall.AF_INET)
		case request == Socket6 && len(files) == 1:
			sendSocket(files[0], syscall.AF_INET6)
		}
	}
}

// start leaves out the errors of its replies: they say that bungyo has ended, which the next request says too.
func (s *starter) start(reply *os.File, output int, inputs []int) {
	defer syscall.Close(output)
	plan, planErr := readPlan(reply)
	input, err := openInput(inputs)
	if err == nil {
		defer input.Close()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err = errors.Join(planErr, err); err == nil {
		s.latest, err = spawn(plan, syscall.SysProcAttr{Setpgid: true}, input.Fd(), uintptr(output), uintptr(output))
	}
	if err != nil {
		_, _ = reply.WriteString(err.Error())
		reply.Close()
		return
	}
	_, _ = reply.WriteString(strconv.Itoa(s.latest) + "\n")
	s.reply = reply
	select {
	case s.started <- struct{}{}:
	default:
	}
}

func openInput(given []int) (*os.File, error) {
	if len(given) == 0 {
		return os.Open(os.DevNull)
	}
	return os.NewFile(uintptr(given[0]), "input"), nil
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
			_, _ = s.reply.WriteString(strconv.Itoa(exitCode(status)) + "\n")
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
func sendSocket(reply, family int) {
	defer syscall.Close(reply)
	if socket, err := syscall.Socket(family, syscall.SOCK_STREAM, 0); err == nil {
		_ = Send(reply, 0, socket)
		syscall.Close(socket)
	}
}

// Send writes one byte to a Unix socket, with copies of the descriptors.
func Send(socket int, message byte, descriptors ...int) error {
	var rights []byte
	if len(descriptors) > 0 {
		rights = syscall.UnixRights(descriptors...)
	}
	return os.NewSyscallError("sendmsg", syscall.Sendmsg(socket, []byte{message}, rights, nil, 0))
}

// Receive reads what Send has written, with at most this many descriptors. No child inherits them.
func Receive(socket, most int) (message byte, descriptors []int, err error) {
	data, rights := make([]byte, 1), make([]byte, syscall.CmsgSpace(4*most))
	var n, rightsLen int
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		n, rightsLen, _, _, err = syscall.Recvmsg(socket, data, rights, receiveFlags)
	}
	if err != nil || n == 0 {
		return 0, nil, errors.Join(errors.New("the helper has ended"), err)
	}
	if messages, _ := syscall.ParseSocketControlMessage(rights[:rightsLen]); len(messages) > 0 { // there is at most one
		descriptors, _ = syscall.ParseUnixRights(&messages[0])
	}
	for _, fd := range descriptors {
		syscall.CloseOnExec(fd)
	}
	return data[0], descriptors, nil
}
