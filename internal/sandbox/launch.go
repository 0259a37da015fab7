package sandbox

import (
	"errors"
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

// A confinement is how one tier starts a helper.
type confinement struct {
	plan    helper.Plan
	attr    syscall.SysProcAttr
	ruleset *os.File // Landlock's, or nil
}

// A link is bungyo's side of a box's helper, and of the starter that runs its commands.
type link struct {
	pid        int
	requests   *os.File
	complaints text.TailBuffer
	// stop ends every process of the box, and waits for that. ended is closed once they have, for whatever reason.
	stop  func()
	ended chan struct{}
}

// launch starts the helper, and returns once it has confined itself.
func (j *job) launch() error {
	program, err := ownProgram()
	if err != nil {
		return err
	}
	j.rules = normalizeRules(j.rules)
	c := confinement{
		// With fewer, a thread that waits in a system call would hold up the others.
		plan: helper.Plan{Args: []string{program, helper.StarterFlag}, Env: []string{"GOMAXPROCS=3"}, Dir: "/", Grace: uint64(j.grace)},
		attr: syscall.SysProcAttr{Setsid: true}, // away from the user's terminal and its Ctrl-C
	}
	if err := j.confine(&c); err != nil {
		return err
	}
	defer c.ruleset.Close()
	control, err := j.startHelper(program, c)
	if err != nil {
		return err
	}
	_, descriptors, err := helper.Receive(int(control.Fd()), c.plan.Descriptors())
	if err != nil {
		return j.link.failure(err)
	}
	return j.supervise(descriptors, c.plan)
}

func (j *job) startHelper(program string, c confinement) (control *os.File, err error) {
	planOut, planIn, planErr := socketPair()
	control, helperEnd, controlErr := socketPair()
	requests, starterEnd, requestsErr := socketPair()
	defer planOut.Close()
	j.cleanups = append(j.cleanups, control.Close, requests.Close)

	l := &link{requests: requests, complaints: text.TailBuffer{Limit: 4 << 10}, ended: make(chan struct{})}
	cmd := &exec.Cmd{
		Path: program, Args: []string{helper.Name}, Env: []string{"GOMAXPROCS=1"}, Dir: "/", SysProcAttr: &c.attr,
		Stdin: starterEnd, Stderr: &l.complaints, ExtraFiles: []*os.File{planIn, helperEnd, c.ruleset}, WaitDelay: lingerTime,
	}
	if err = errors.Join(planErr, controlErr, requestsErr); err == nil {
		err = cmd.Start()
	}
	if err := errors.Join(err, planIn.Close(), helperEnd.Close(), starterEnd.Close()); err != nil {
		return nil, err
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
	_, _ = planOut.Write(c.plan.Encode()) // a helper that did not read it does not start
	return control, nil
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
func (l *link) ask(request byte, descriptors ...int) (reply *os.File, err error) {
	reply, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	l.send(request, append([]int{int(theirs.Fd())}, descriptors...)...)
	return reply, nil
}

// send has no error to return: if the box has ended, so has the socket for the reply.
func (l *link) send(request byte, descriptors ...int) {
	raw, _ := l.requests.SyscallConn() // it fails only for a nil file
	_ = raw.Control(func(fd uintptr) { _ = helper.Send(int(fd), request, descriptors...) })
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
