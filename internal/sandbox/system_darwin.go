package sandbox

import (
	"fmt"
	"os"

	"bungyo/internal/sandbox/helper"
)

func ownProgram() (string, error) { return os.Executable() }

func probeSystem(options Options) support {
	s := support{Status: Status{Tier: Seatbelt}}
	if err := try(s, options.CacheDir); err != nil {
		advice := fmt.Sprintf("Seatbelt does not work here (%v). Run bungyo on macOS, outside any other sandbox.", err)
		return support{Status: Status{None, advice}}
	}
	return s
}

func (j *job) confine(c *confinement) error {
	if j.support.Tier == Seatbelt {
		j.show(c.plan.Args[0]) // the starter
		j.rules = normalizeRules(j.rules)
		c.plan.Args = append(j.seatbeltArgs(), c.plan.Args...)
	}
	return nil
}

func (*job) supervise([]int, helper.Plan) error { return nil }
