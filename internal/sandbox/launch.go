package sandbox

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"bungyo/internal/base/text"
	"bungyo/internal/sandbox/helper"
)

// lingerTime bounds the wait for processes that have been killed.
const lingerTime = 3 * time.Second

// A link is bungyo's side of a box's helper, and of the starter that runs its commands.
type link struct {
	program           string // this one, which is both
	pid               int
	control, requests *os.File
	complaints        text.TailBuffer
	// stop ends every process of the box, and waits for that. ended is closed once they have, for whatever reason.
	stop  func()
	ended chan struct{}
}

// startHelper returns at once. The helper does nothing until it has its plan.
func (j *job) startHelper() error {
	program, programErr := ownProgram()
	control, helperEnd, controlErr := socketPair()
	requests, starterEnd, requestsErr := socketPair()
	defer helperEnd.Close()
	defer starterEnd.Close()
	j.cleanups = append(j.cleanups, control.Close, requests.Close)
	if err := errors.Join(programErr, controlErr, requestsErr); err != nil {
		return err
	}
	l := &link{program: program, control: control, requests: requests, ended: make(chan struct{})}
	l.complaints.Limit = 4 << 10
	cmd := &exec.Cmd{
		Path: program, Args: []string{helper.Name}, Env: []string{"GOMAXPROCS=1"}, Dir: "/", SysProcAttr: j.namespaces(),
		Stdin: starterEnd, Stderr: &l.complaints, ExtraFiles: []*os.File{helperEnd}, WaitDelay: lingerTime,
	}
	cmd.SysProcAttr.Setsid = true // away from the user's terminal and its Ctrl-C
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = cmd.Wait() // its complaints say more than its status
		close(l.ended)
	}()
	l.pid = cmd.Process.Pid
	l.stop = sync.OnceFunc(func() {
		_ = syscall.Shutdown(int(control.Fd()), syscall.SHUT_WR) // it may have ended
		if j.support.Tier == Full {
			_ = cmd.Process.Kill() // the PID namespace goes with it
		}
		defer time.AfterFunc(j.grace+2*lingerTime, func() { _ = cmd.Process.Kill() }).Stop()
		<-l.ended
	})
	j.link = l
	return nil
}

// confineHelper gives the helper its plan, and returns once it has confined itself.
func (j *job) confineHelper() error {
	j.rules = normalizeRules(j.rules)
	plan := helper.Plan{Starter: []string{j.link.program, helper.StarterFlag}, Grace: j.grace}
	ruleset, err := j.confine(&plan)
	if err != nil {
		return err
	}
	defer ruleset.Close()
	send(j.link.control, 0, ruleset)
	_ = gob.NewEncoder(j.link.control).Encode(plan) // a helper that did not read it does not answer
	_, descriptors, err := helper.Receive(int(j.link.control.Fd()))
	if err == nil {
		err = j.supervise(descriptors)
	}
	if err != nil {
		return j.link.failure(err)
	}
	return nil
}

func (l *link) hasEnded() bool {
	select {
	case <-l.ended:
		return true
	default:
		return false
	}
}

// failure ends the box, and returns what its helper said was wrong or, if it said nothing, otherwise.
func (l *link) failure(otherwise error) error {
	l.stop()
	if complaint := strings.TrimSpace(l.complaints.String()); complaint != "" {
		return errors.New(complaint)
	}
	return otherwise
}

// ask sends the starter a request, and returns the socket on which it replies.
func (l *link) ask(request byte, files ...*os.File) (reply *os.File, err error) {
	reply, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	send(l.requests, request, append([]*os.File{theirs}, files...)...)
	return reply, nil
}

// socketInside has the starter make a socket in the box's network. It sets that up, and wraps it as net.FileConn does.
func socketInside[T io.Closer](l *link, kind byte, setUp func(fd int) error, wrap func(*os.File) (T, error)) (none T, err error) {
	reply, err := l.ask(kind)
	if err != nil {
		return none, err
	}
	defer reply.Close()
	_, descriptors, err := helper.Receive(int(reply.Fd()))
	if err != nil {
		return none, err
	}
	socket := os.NewFile(uintptr(descriptors[0]), "socket")
	defer socket.Close()
	if err := setUp(descriptors[0]); err != nil {
		return none, err
	}
	return wrap(socket)
}

// send passes on the files that are not nil. It has no error to return: if the box has ended, no reply comes.
func send(socket *os.File, message byte, files ...*os.File) {
	var descriptors []int
	for _, file := range files {
		if file != nil {
			descriptors = append(descriptors, int(file.Fd()))
		}
	}
	raw, _ := socket.SyscallConn() // it fails only for a nil file
	_ = raw.Control(func(fd uintptr) { _ = helper.Send(int(fd), message, descriptors...) })
}

func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock() // macOS cannot set close-on-exec in the same call
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	return os.NewFile(uintptr(pair[0]), "socket"), os.NewFile(uintptr(pair[1]), "socket"), nil
}
