package e2e

import (
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
)

func TestTheResultSaysWhetherAPlanWaits(t *testing.T) {
	t.Parallel()
	for name, plan := range map[string]func(t *testing.T) (*world, outcome){
		"a request": func(t *testing.T) (*world, outcome) {
			w := newWorld(t, greeter(), greeting())
			return w, w.run("--plan").exits(0)
		},
		"the fix of a review": func(t *testing.T) (*world, outcome) {
			cast := greeting()
			approve := use("review", verdict{ID: "d1", Findings: []event.Finding{}, Reply: reply + "\nFixed: 2"})
			cast.Orchestrator = fakellm.Script(implement(greetBrief()), approve)
			w := faultyGreeter(t, cast)
			return w, w.reviewWork("--fix", "--plan").exits(5) // the finding still blocks
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, shown := plan(t)
			if !shown.Planned {
				t.Error("the result of the plan does not say that it waits")
			}
			if w.bungyo("resume", "--json").exits(0).Planned {
				t.Error("a plan still waits after resume, which should have carried it out")
			}
			w.holds("greeting.txt", "hello\n")
		})
	}
}

func TestAFrozenPlanWaitsForEnterInTheTerminal(t *testing.T) {
	t.Parallel()
	inEachFormat(t, 2, "plan", func(t *testing.T, archive string) {
		w, _ := thaw(t, archive, fakellm.Cast{})
		w.terminal("--continue").Expect("Press enter to carry out the plan", "plan mode")
	})
}
