//go:build optin

package e2e

import (
	"database/sql"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// stopsSinceFormat2 has a way to stop a run in each state that was first frozen in format 2.
func stopsSinceFormat2() map[string]func(*testing.T) *world {
	brief := implement(greetBrief())
	sayHello := replace("greeting.txt", "goodbye", "hello")
	greet := turns(sayHello, done)
	blocking := raise(finding("major", "high", "It must say hello."))

	return map[string]func(*testing.T) *world{
		"resolving": func(t *testing.T) (w *world) {
			usersEdit := func() { w.Write(testrepo.Files{"greeting.txt": "mine\n"}) }
			w = toFreeze(t, turns(brief, after(usersEdit, accept("d1")), revise("Keep both.")), turns(sayHello, done, hang))
			return w.killedInTurn(implementer, 3)
		},
		"merging": func(t *testing.T) *world {
			w := conflicting(t, fakellm.Cast{Orchestrator: fakellm.Script(implement(resolveBrief())), Implementer: fakellm.Script(hang)})
			w.Shell("git merge main || true")
			return w.killedInTurn(implementer, 1)
		},
		"approved": stopOnceApproved,
		"committed": func(t *testing.T) *world {
			w := toFreeze(t, turns(brief, accept("d1")), greet).ended(0)
			w.bungyo("commit", "-m", "Say hello").exits(0)
			return w
		},
		"stronger": func(t *testing.T) *world {
			stronger := fakellm.Use("revise", `{"id": "d1", "spec": "The usual word.", "stronger": true}`)
			worker := turns(replace("greeting.txt", "goodbye", "hi"), ask("Which word?"), hang)
			return toFreeze(t, turns(brief, stronger), worker).killedInTurn(implementer, 3)
		},
		"disputed": func(t *testing.T) *world {
			lead := turns(brief, review("d1", finding("major", "high", "No newline.")))
			dispute := fakellm.Use("dispute", `{"id": "f1", "evidence": "wc -l prints 1"}`)
			return toFreeze(t, append(lead, hang), turns(sayHello, done, dispute)).killedInTurn(orchestrator, 3)
		},
		"held": func(t *testing.T) *world {
			w := newWorld(t, frozenFiles(), fakellm.Cast{Scout: fakellm.Script(hang), Orchestrator: fakellm.Script(hang)}).killedInTurn(scout, 1)
			return w.killedIf(func() bool { return len(w.requests(orchestrator)) == 1 }, "resume", "--json", "mind the docs")
		},
		"held-batch": func(t *testing.T) *world {
			stored := make(chan struct{})
			defer close(stored)
			w := toFreeze(t, turns(after(func() { <-stored }, brief)), nil).killedAt("waiting for its batch", "--batch")
			return w.killedOnceStored("mind the docs", "resume", "--json", "mind the docs")
		},
		"next": func(t *testing.T) *world {
			firstStep := use("implement", struct {
				event.Brief
				Next string `json:"next"`
			}{greetBrief(), "then renew a.txt"})
			return toFreeze(t, turns(firstStep, hang), greet).killedInTurn(orchestrator, 2)
		},
		"own-review": func(t *testing.T) *world {
			w := withOwnWork(t, fakellm.Cast{Reviewer: fakellm.Script(blocking)})
			w.reviewWork().exits(5)
			return w
		},
		"own-review-cut": func(t *testing.T) *world {
			w := withOwnWork(t, fakellm.Cast{Reviewer: fakellm.Script(read("check.sh"), hang)})
			return w.killedIf(func() bool { return len(w.requests(reviewer)) == 2 }, "review", "--json", "--fix")
		},
		"own-review-fixing": func(t *testing.T) *world {
			w := withOwnWork(t, fakellm.Cast{
				Reviewer: fakellm.Script(blocking), Orchestrator: fakellm.Script(brief), Implementer: fakellm.Script(hang),
			})
			return w.killedIf(func() bool { return len(w.requests(implementer)) == 1 }, "review", "--json", "--fix")
		},
		"outside-killed": func(t *testing.T) *world {
			w := toFreeze(t, turns(onHost(migrate)), nil)
			w.Commit("Add a migration", testrepo.Files{"migrate.sh": "echo ran >> \"$HOME/migrations\"\nsleep 2\n"})
			home := w.At(w.Home)
			started := func() bool { return home.Exists("migrations") && home.Read("migrations") != "" }
			return w.killedIf(started, runArgs("--allow-commands", migrate)...)
		},
		"outside-done": func(t *testing.T) *world {
			w := toFreeze(t, turns(onHost(migrate), hang), nil)
			w.Commit("Add a migration", testrepo.Files{"migrate.sh": "echo ran >> \"$HOME/migrations\"\necho migrated\n"})
			return w.killedIf(func() bool { return len(w.requests(orchestrator)) == 2 }, runArgs("--allow-commands", migrate)...)
		},
		"approvals": stopWithApprovals,
	}
}

// withOwnWork returns a world in which the user has broken the greeting, and not committed that.
func withOwnWork(t *testing.T, cast fakellm.Cast) *world {
	w := newWorld(t, changed(frozenFiles(), testrepo.Files{"greeting.txt": "hello\n"}), cast)
	w.Write(testrepo.Files{"greeting.txt": "goodbye\n"})
	return w
}

// stopOnceApproved kills a run between the user's yes and the landing. An edit of the user's makes
// the checks run again in between, and they are slow then.
func stopOnceApproved(t *testing.T) *world {
	slow := greetBrief()
	slow.Acceptance = []event.Acceptance{{Command: "sh check.sh && if grep -q mine a.txt; then sleep 1; fi"}}
	w := toFreeze(t, turns(implement(slow), accept("d1")), turns(replace("greeting.txt", "goodbye", "hello"), done))
	term := w.terminal("run", "--confirm", "make the change")
	term.Expect("Land d1?")
	w.Write(testrepo.Files{"a.txt": "mine\n"})
	term.Type("y\r")
	term.Until("the approval on record", func() bool { return w.hasStored(`"approved":`) })
	_ = term.cmd.Process.Kill()
	_ = term.cmd.Wait() // it was killed
	w.holds("greeting.txt", "goodbye\n")
	return w
}

// stopWithApprovals has the user say "always" to harmless commands and to a host, and no to what else the repository asks for.
func stopWithApprovals(t *testing.T) *world {
	var lead []fakellm.Turn
	for _, entry := range slices.Sorted(maps.Keys(widenedFrom())) {
		lead = append(lead, onHost(widenedFrom()[entry]))
	}
	w := toFreeze(t, append(lead, done), nil)
	w.Write(testrepo.Files{"bungyo.toml": "allow_hosts = ['" + frozenHost + "']\nallow_commands = ['git tag']\n"})
	e := w.thread(slices.Concat(allowAlways, rejectOnce, slices.Repeat(allowAlways, len(lead))))
	e.send("make the change")
	e.quit()
	contains(t, "the settings", w.bungyo("config").exits(0).stdout, frozenHost, "you said no")
	for entry := range widenedFrom() {
		contains(t, "the answers", w.Read(w.glob(approvalFiles)[0]), `"`+entry)
	}
	return w
}

// killedIf starts bungyo, and kills it as soon as reached is true.
func (w *world) killedIf(reached func() bool, args ...string) *world {
	if !w.killWhen(func(string) bool { return reached() }, args...) {
		w.t.Fatalf("bungyo %s ended before it could be killed", strings.Join(args, " "))
	}
	return w
}

// killedOnceStored starts bungyo, and kills it as soon as the store holds this text.
func (w *world) killedOnceStored(text string, args ...string) *world {
	return w.killedIf(func() bool { return w.hasStored(text) }, args...)
}

// hasStored reports whether a checkpoint or an event holds this text. It leaves the store's files as they are.
func (w *world) hasStored(text string) bool {
	db, err := sql.Open("sqlite", "file:"+filepath.Join(w.stateDir(), "bungyo.db")+"?mode=ro&_busy_timeout=30000")
	if err != nil {
		w.t.Fatal(err)
	}
	defer db.Close()
	var found int
	const query = "SELECT (SELECT count(*) FROM checkpoints WHERE instr(data, ?1)) + (SELECT count(*) FROM events WHERE instr(body, ?1))"
	if err := db.QueryRow(query, text).Scan(&found); err != nil {
		w.t.Fatal(err)
	}
	return found > 0
}
