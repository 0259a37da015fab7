//go:build !linux

package helper

import (
	"errors"
	"syscall"
)

const descriptorDir = "/dev/fd"

func becomeInit(Plan) error { return errors.ErrUnsupported }

func startChild(plan Plan) (pid int, err error) {
	if err := announce(nil); err != nil {
		return 0, err
	}
	return spawn(plan)
}

// killDescendants reaches only the command's process group: this system has no way to adopt orphans.
func killDescendants(group int) {
	_ = syscall.Kill(-group, syscall.SIGKILL) // the group may be empty
}
