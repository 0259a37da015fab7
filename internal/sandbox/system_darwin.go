package sandbox

import (
	"fmt"
	"os"
	"syscall"

	"bungyo/internal/sandbox/helper"
)

// fionread is the ioctl that counts the bytes in a pipe.
const fionread = 0x4004667f

func ownProgram() (string, error) { return os.Executable() }

func probeSystem(options Options) support {
	s := support{Status: Status{Tier: Seatbelt}}
	if err := try(s, options.CacheDir); err != nil {
		advice := fmt.Sprintf("Seatbelt does not work here (%v). Run bungyo on macOS, outside any other sandbox.", err)
		return support{Status: Status{None, advice}}
	}
	return s
}

func (*job) namespaces() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }

func (j *job) confine(plan *helper.Plan) (ruleset *os.File, err error) {
	if j.support.Tier == Seatbelt {
		j.show(j.link.program) // the starter
		j.rules = normalizeRules(j.rules)
		plan.Starter = append(j.seatbeltArgs(), plan.Starter...)
	}
	return nil, nil
}

func (*job) supervise([]int) error { return nil }
