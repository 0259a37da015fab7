package helper

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	descriptorDir = "/dev/fd"
	receiveFlags  = 0
)

func becomeInit(Plan) error { return errors.ErrUnsupported }

// adoptOrphans does nothing: this system has no way to.
func adoptOrphans() error { return nil }

func startChild(plan Plan) (pid int, err error) {
	if err := announce(); err != nil {
		return 0, err
	}
	return spawnStarter(plan)
}

func leftovers(starter int) []int { return Members(starter) }

// Members returns the other processes of a starter's session. One that has made a session of its own is out of reach.
func Members(starter int) (pids []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // whatever could be read
	for _, process := range all {
		pid := int(process.Proc.P_pid)
		if session, err := syscall.Getsid(pid); err == nil && session == starter && pid != starter && pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids
}
