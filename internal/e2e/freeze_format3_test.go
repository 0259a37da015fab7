//go:build optin

package e2e

import (
	"testing"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// stopsSinceFormat3 has a way to stop a run in each state that was first frozen in format 3.
func stopsSinceFormat3() map[string]func(*testing.T) *world {
	brief := implement(greetBrief())
	greet := turns(greetHello, done)

	return map[string]func(*testing.T) *world{
		"redone": func(t *testing.T) *world {
			w := toFreeze(t, turns(brief, accept("d1")), greet).ended(0)
			w.bungyo("undo").exits(0)
			w.bungyo("redo").exits(0)
			return w
		},
		"excused": func(t *testing.T) *world {
			files, red := redSuite("late")
			w := toFreeze(t, turns(implement(red), hang), turns(greetHello, done, disputeChecks))
			w.Commit("Add a red test", testrepo.Files{"runner": files["runner"]})
			return w.killedInTurn(orchestrator, 2)
		},
		"outside-edited": func(t *testing.T) *world {
			w := toFreeze(t, turns(onHost("sh do.sh"), done), nil)
			w.Commit("Add a script", testrepo.Files{"do.sh": "git checkout -- a.txt; echo made > made.txt\n"})
			w.Write(testrepo.Files{"a.txt": "mine\n"})
			return w.ended(0, allowScript)
		},
		"branch-landed": func(t *testing.T) *world {
			return branching(t, greeting()).ended(0, onBranch)
		},
		"branch-review": func(t *testing.T) *world {
			w := branching(t, fakellm.Cast{Orchestrator: fakellm.Script(brief, hang), Implementer: fakellm.Script(greet...)})
			return w.killedIf(func() bool { return len(w.requests(orchestrator)) == 2 }, runArgs(onBranch)...)
		},
	}
}
