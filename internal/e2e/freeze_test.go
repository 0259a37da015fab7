//go:build optin

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

var (
	oldBinary = flag.String("old-binary", "", "the bungyo whose stores TestFreezeStores freezes")
	freezeTo  = flag.String("freeze-to", "", "the directory for the frozen stores, such as testdata/format2")
)

// TestFreezeStores has an older bungyo stop in each state, and archives what it left. It needs GNU tar.
func TestFreezeStores(t *testing.T) {
	if *oldBinary == "" || *freezeTo == "" {
		t.Skip("give -old-binary and -freeze-to")
	}
	current := binary
	binary = *oldBinary
	t.Cleanup(func() { binary = current })
	all := stops()
	maps.Copy(all, stopsSinceFormat2())
	maps.Copy(all, stopsSinceFormat3())
	for name, stop := range all {
		t.Run(name, func(t *testing.T) { stop(t).freeze(filepath.Join(*freezeTo, name+".tar")) })
	}
}

// freeze writes the world to archive, compressed.
func (w *world) freeze(archive string) {
	archive, err := filepath.Abs(archive)
	if err != nil {
		w.t.Fatal(err)
	}
	top := w.At(filepath.Dir(w.Dir))
	const tar = "tar --owner=0 --group=0 --numeric-owner --sort=name" +
		" --exclude=copies --exclude=build --exclude=work --exclude=judge --exclude=grade --exclude=go-build" // the caches
	// The archive comes first, because any further command could tidy the store.
	top.Shell(fmt.Sprintf("mkdir -p '%s'; %s -cf '%s' repo home", filepath.Dir(archive), tar, archive))

	m := manifest{Top: top.Dir, Cost: json.RawMessage(w.bungyo(costReport()...).exits(0).stdout)}
	m.Batch = regexp.MustCompile(`msgbatch_\w+`).FindString(top.Read(archive))
	if m.Batch != "" {
		m.BatchResult = w.batchResult(m.Batch)
	}
	data, err := json.Marshal(m)
	if err != nil {
		w.t.Fatal(err)
	}
	top.Write(testrepo.Files{manifestFile: string(data)})
	top.Shell(fmt.Sprintf("%s -rf '%s' %s; gzip -9nf '%[2]s'", tar, archive, manifestFile))
}

func (w *world) batchResult(id string) string {
	for {
		response := httptest.NewRecorder()
		w.server.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/v1/messages/batches/"+id+"/results", nil))
		switch response.Code {
		case http.StatusOK:
			return response.Body.String()
		case http.StatusNotFound:
			w.t.Fatalf("the provider has no batch %s", id)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func runArgs(flags ...string) []string {
	return append([]string{"run", "--json", "--verbose", "make the change"}, flags...)
}

// killWhen starts bungyo, and kills it as soon as reached is true. It reports false if bungyo ended first.
func (w *world) killWhen(reached func(printed string) bool, args ...string) bool {
	output := filepath.Join(w.t.TempDir(), "output")
	file, err := os.Create(output)
	if err != nil {
		w.t.Fatal(err)
	}
	defer file.Close()
	cmd := w.command(args...)
	cmd.Stdout = file
	if err := cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // cmd.ProcessState says how it ended
		close(ended)
	}()
	for !reached(w.Read(output)) {
		select {
		case <-ended:
			return false
		case <-time.After(50 * time.Microsecond):
		}
	}
	_ = cmd.Process.Kill()
	<-ended
	return !cmd.ProcessState.Exited()
}

// killedAt kills the run once it has printed this text.
func (w *world) killedAt(text string, flags ...string) *world {
	if !w.killWhen(func(printed string) bool { return strings.Contains(printed, text) }, runArgs(flags...)...) {
		w.t.Fatalf("the run ended without printing %s", text)
	}
	return w
}

// killedInTurn kills the run in a role's nth request, counted from 1. That turn must be a hang.
func (w *world) killedInTurn(role string, n int) *world {
	if !w.killWhen(func(string) bool { return len(w.requests(role)) >= n }, runArgs()...) {
		w.t.Fatalf("the run ended before request %d of the role with the %s tool", n, role)
	}
	return w
}

// ended lets the run end with this exit status.
func (w *world) ended(exit int, flags ...string) *world {
	w.run(flags...).exits(exit)
	return w
}

// hang is a turn that is never answered.
var hang = fakellm.Turn{Before: func(r *fakellm.Request) { <-r.Done() }}

// toFreeze returns a world with the frozen project. Its models think, so that their replies are signed.
func toFreeze(t *testing.T, lead, worker []fakellm.Turn) *world {
	thinking := func(script []fakellm.Turn) fakellm.Player {
		player := fakellm.Sequence(script...)
		return func(r *fakellm.Request) fakellm.Turn {
			turn := player(r)
			turn.Think = max(turn.Think, 50)
			return turn
		}
	}
	return newWorld(t, frozenFiles(), fakellm.Cast{Orchestrator: thinking(lead), Implementer: thinking(worker)})
}

// stops has a way to stop a run in each state.
func stops() map[string]func(*testing.T) *world {
	brief := implement(greetBrief())
	anyFile := greetBrief()
	anyFile.Writes = []string{"**"}
	sayHello := replace("greeting.txt", "goodbye", "hello")
	sayHi := replace("greeting.txt", "goodbye", "hi")
	greet := turns(sayHello, done)

	inLanding := func(journal string) func(*testing.T) *world {
		return func(t *testing.T) *world {
			addParts := shell(fmt.Sprintf("mkdir parts; for i in $(seq %d); do echo part > parts/$i; done", frozenParts))
			for range 30 {
				w := toFreeze(t, turns(implement(anyFile), accept("d1")), turns(sayHello, addParts, done))
				inPhase := func(string) bool {
					found, _ := filepath.Glob(filepath.Join(w.stateDir(), "repos", "*", journal))
					return len(found) > 0
				}
				if w.killWhen(inPhase, runArgs()...) && inPhase("") {
					return w
				}
			}
			t.Fatalf("no run was killed in %s", journal)
			return nil
		}
	}

	return map[string]func(*testing.T) *world{
		"working": func(t *testing.T) *world {
			return toFreeze(t, turns(brief), turns(sayHi, hang)).killedInTurn(implementer, 2)
		},
		"checking": func(t *testing.T) *world {
			slow := greetBrief()
			slow.Acceptance = []event.Acceptance{{Command: "sh check.sh && sleep 0.5"}}
			return toFreeze(t, turns(implement(slow)), greet).killedAt(`"state":"checking"`)
		},
		"review": func(t *testing.T) *world {
			return toFreeze(t, turns(brief, hang), greet).killedInTurn(orchestrator, 2)
		},
		"review-paged": func(t *testing.T) *world {
			addBig := shell("yes 'a line of the big file' | head -n 12000 > big.txt")
			w := toFreeze(t, turns(implement(anyFile), accept("d1"), hang), turns(sayHello, addBig, done))
			w.killedInTurn(orchestrator, 3)
			contains(t, "the last page shown", w.told(orchestrator, 2), "page 2 of 3")
			return w
		},
		"review-flagged": func(t *testing.T) *world {
			w := toFreeze(t, turns(implement(anyFile), hang), turns(sayHello, shell("rm test_app.py"), done))
			w.Commit("Add a test", testrepo.Files{"test_app.py": "def test_greeting():\n    assert greet() == 'hello'\n"})
			w.killedInTurn(orchestrator, 2)
			contains(t, "the result of implement", w.told(orchestrator, 1), "Flagged")
			return w
		},
		"sent-back": func(t *testing.T) *world {
			lead := turns(brief, review("d1", finding("major", "high", "Say there.")))
			return toFreeze(t, lead, turns(sayHello, done, hang)).killedInTurn(implementer, 3)
		},
		"questions": func(t *testing.T) *world {
			return toFreeze(t, turns(brief, hang), turns(sayHi, ask("Which word?"))).killedInTurn(orchestrator, 2)
		},
		"stuck": func(t *testing.T) *world {
			lead := turns(brief, fakellm.Say("It is stuck."), fakellm.Say("I cannot."))
			worker := turns(sayHi, done, done, done, done, done, done, done, done, done, done)
			return toFreeze(t, lead, worker).ended(1)
		},
		"setup-fault": func(t *testing.T) *world {
			broken := greetBrief()
			broken.Acceptance = []event.Acceptance{{Command: "no-such-runner"}}
			return toFreeze(t, turns(implement(broken), ask("How is it tested?")), turns(hang)).ended(3)
		},
		"conflict": func(t *testing.T) (w *world) {
			usersEdit := func() { w.Write(testrepo.Files{"greeting.txt": "mine\n"}) }
			w = toFreeze(t, turns(brief, after(usersEdit, accept("d1")), ask("Which wins?")), greet)
			return w.ended(3)
		},
		"landing-before":   inLanding("landing.before"),
		"landing-swapping": inLanding("landing.swapping"),
		"landing-after":    inLanding("landing.after"),
		"landed": func(t *testing.T) *world {
			return toFreeze(t, turns(brief, accept("d1")), greet).ended(0)
		},
		"saved": func(t *testing.T) *world {
			return toFreeze(t, turns(brief, accept("d1")), greet).ended(0, "--no-apply")
		},
		"discarded": func(t *testing.T) *world {
			return toFreeze(t, turns(brief, discard("d1"), fakellm.Say("Dropped.")), greet).ended(1)
		},
		"undone": func(t *testing.T) *world {
			w := toFreeze(t, turns(brief, accept("d1")), greet).ended(0)
			w.bungyo("undo").exits(0)
			return w
		},
		"asked": func(t *testing.T) *world {
			return toFreeze(t, turns(ask("Which word?")), nil).ended(3)
		},
		"out-of-budget": func(t *testing.T) *world {
			worker := turns(sayHi)
			for i := range 10 {
				turn := shell(fmt.Sprint("echo ", i))
				turn.Think = 15_000
				worker = append(worker, turn)
			}
			return toFreeze(t, turns(brief), worker).ended(4, "--budget", "1", "--implementer", "gpt-5.6-terra")
		},
		"plan": func(t *testing.T) *world {
			return toFreeze(t, turns(brief), nil).ended(0, "--plan")
		},
		"batch": func(t *testing.T) *world {
			slow := brief
			slow.Delay = 3 * time.Second
			return toFreeze(t, turns(slow), nil).killedAt("waiting for its batch", "--batch")
		},
		"compacted": func(t *testing.T) *world {
			files, names := bigFiles(3)
			w := toFreeze(t, turns(brief, read(names[0]), read(names[1]), read(names[2]), hang), greet)
			w.Commit("Add big files", files)
			w.At(w.Home).Write(testrepo.Files{".config/bungyo/config.toml": "[providers.anthropic]\ncontext_window = 44000\n"})
			w.killedInTurn(orchestrator, 5)
			contains(t, "the last request", w.told(orchestrator, 4), "The session so far")
			return w
		},
		"solo": func(t *testing.T) *world {
			w := toFreeze(t, nil, turns(shell("echo one > one.txt"), hang))
			w.Commit("Add a test runner", testrepo.Files{"run.sh": runTests, "tests/start.sh": "true\n"})
			w.commitWord("one")
			inSecondTurn := func(string) bool { return len(w.server.Requests()) == 2 }
			if !w.killWhen(inSecondTurn, evalArgs("--arms", "implementer", "--commits", "1")...) {
				t.Fatal("the evaluation ended before its second request")
			}
			return w
		},
		"hosted": func(t *testing.T) *world {
			w := toFreeze(t, nil, greet)
			h := w.serve()
			h.result(brief).says("+hello")
			h.Close()
			return w
		},
	}
}
