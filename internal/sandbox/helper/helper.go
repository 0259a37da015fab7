// Package helper is the part of the sandbox that runs in the re-executed program, between bungyo and a box's commands.
// It carries out a Plan and decides nothing. The helper confines itself and runs the program once more, as the starter
// that runs each command. In a PID namespace it becomes the starter. Elsewhere it stays, to kill all that is left.
//
// It takes over the process from its init function, so that the costly initialisers of the rest of the program do not
// run twice for every box. Go initialises packages in the order of their paths, each once its imports are ready. So
// this one must import nothing that comes late, such as net or regexp.
package helper

import (
	"encoding/gob"
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"
)

// Name is the argv[0] that makes the program a helper.
const Name = "bungyo-sandbox"

// ControlFD is the socket that a helper inherits. bungyo sends a byte there, with the Landlock ruleset if there is one,
// and then the Plan as a gob. Once it is confined the helper sends a byte back. On Linux that carries a socket which
// lists the box's listeners, and seccomp's listener if there is one. When the other end closes, the box ends.
const ControlFD = 3

// With fewer processors, a thread that waits in a system call would hold up the others.
var starterEnv = []string{"GOMAXPROCS=3"}

func init() {
	var err error
	switch {
	case len(os.Args) == 1 && os.Args[0] == Name:
		control := os.NewFile(ControlFD, "control")
		defer control.Close() // no sooner: bungyo kills a helper that has hung up, and its complaint would be lost
		err = run(control)
	case len(os.Args) == 2 && os.Args[1] == StarterFlag:
		err = serveRequests()
	default:
		return
	}
	if err != nil {
		_, _ = os.Stderr.WriteString(err.Error()) // this fails only if bungyo has already ended
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

func run(control *os.File) error {
	var plan Plan
	_, ruleset, err := Receive(ControlFD)
	if err := errors.Join(err, gob.NewDecoder(control).Decode(&plan), sealDescriptors()); err != nil {
		return err
	}
	if len(ruleset) > 0 {
		plan.ruleset = ruleset[0]
	}
	if len(plan.Mounts) > 0 {
		return becomeInit(plan)
	}
	return keep(plan, control)
}

// sealDescriptors keeps from the command the helper's descriptors, and any that bungyo itself inherited.
func sealDescriptors() error {
	dir, err := os.Open(descriptorDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1) // on macOS, ReadDir fails on the entry of a kqueue
	for _, name := range names {
		if fd, err := strconv.Atoi(name); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

// keep runs the starter as a child and outlives it, to end what is left in the box, even after bungyo was killed. It
// stands in for a PID namespace.
func keep(plan Plan, control *os.File) error {
	starter, err := startChild(plan)
	if err != nil {
		return err
	}
	defer endLeftovers(starter, plan.Grace)
	go func() {
		_, _ = control.Read(make([]byte, 1))       // any outcome means stop
		_ = syscall.Kill(starter, syscall.SIGKILL) // it may have ended
	}()
	for {
		if _, err := syscall.Wait4(starter, nil, 0, nil); !errors.Is(err, syscall.EINTR) {
			return os.NewSyscallError("wait", err)
		}
	}
}

// endLeftovers kills processes until none is left, once they have had the grace in which to stop by themselves.
func endLeftovers(starter int, grace time.Duration) {
	const patience = 5 * time.Second // for one that the kernel holds
	began := time.Now()
	if grace > 0 {
		for _, pid := range leftovers(starter) {
			_ = syscall.Kill(pid, syscall.SIGTERM) // it may have ended
		}
	}
	for pids := leftovers(starter); len(pids) > 0 && time.Since(began) < grace+patience; pids = leftovers(starter) {
		if time.Since(began) >= grace {
			killGroups(pids)
		}
		time.Sleep(time.Millisecond)
	}
}

// killGroups kills whole groups, which no fork can outrun.
func killGroups(members []int) {
	for _, pid := range members {
		if group, err := syscall.Getpgid(pid); err == nil && group > 1 {
			_ = syscall.Kill(-group, syscall.SIGKILL) // it may have ended
		}
	}
}

// spawnStarter gives the starter a session of its own, so that no command has a terminal.
func spawnStarter(plan Plan) (pid int, err error) {
	return spawn(plan.Starter, &syscall.ProcAttr{Env: starterEnv, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true}})
}

func spawn(args []string, attr *syscall.ProcAttr) (pid int, err error) {
	pid, err = syscall.ForkExec(args[0], args, attr)
	return pid, pathError("start", args[0], err)
}

// announce says that the helper is confined. It fails if bungyo has died, and then no command must run.
func announce(descriptors ...int) error { return Send(ControlFD, 0, descriptors...) }

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &os.PathError{Op: op, Path: path, Err: err}
}
