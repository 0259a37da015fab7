package e2e

import (
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// allowOnce runs the world in a terminal, says yes to its one question, and waits for the landing.
func (w *world) allowOnce(tier, subject string) {
	w.t.Helper()
	term := w.terminal(tier, "greet them")
	term.Expect(subject, choosing)
	term.Type("1")
	term.Expect("d1 landed")
}

func TestACommandThatRunsAgainWritesOnce(t *testing.T) {
	t.Parallel()
	inEachTier(t, []string{"curl"}, func(t *testing.T, tier string) {
		const rerun, leftToModel = "exit 0", "It was not run again"
		for name, tt := range map[string]struct {
			earlier, file, want string
			wholeNetwork        bool
		}{
			"a tracked file":                 {"true", "notes.txt", rerun, false},
			"with the whole network":         {"true", "notes.txt", rerun, true},
			"a new ignored file":             {"true", "new.log", rerun, true},
			"an ignored file that was there": {"echo one > old.log", "old.log", leftToModel, true},
			"the user's ignored directory":   {"true", "node_modules/notes", leftToModel, true},
		} {
			t.Run(name, func(t *testing.T) {
				s := startService(t, "rows")
				files, cast, b := greeter(), greeting(), greetBrief()
				files[".gitignore"] = "node_modules\n*.log\n"
				files["notes.txt"] = "one\n"
				b.Writes = append(b.Writes, "notes.txt")
				cast.Orchestrator = fakellm.Script(implement(b), accept("d1"))
				cast.Implementer = fakellm.Script(
					shell(tt.earlier),
					shell("echo two >> "+tt.file+" && curl -fsS http://"+s.host),
					shell("echo lines=$(grep -c two "+tt.file+")"),
					replace("greeting.txt", "goodbye", "hello"),
					done,
				)
				w := newWorld(t, files, cast)
				w.Write(testrepo.Files{"node_modules/notes": "one\n"})
				if tt.wholeNetwork {
					w.run(tier, "--allow-network").exits(0)
				} else {
					w.allowOnce(tier, s.host)
				}
				contains(t, "the command's result", w.told(implementer, 2), tt.want)
				contains(t, "the count", w.told(implementer, 3), "lines=1")
				w.holds("node_modules/notes", "one\n")
			})
		}
	})
}

func TestACheckThatRunsAgainFindsWhatTheFirstRunFound(t *testing.T) {
	t.Parallel()
	inEachTier(t, []string{"curl"}, func(t *testing.T, tier string) {
		s := startService(t, "rows")
		files, cast, b := greeter(), greeting(), greetBrief()
		files[".gitignore"] = "*.log\n"
		files["build.sh"] = "echo built >> a.log"
		files["service.sh"] = "echo ran >> a.log; curl -fs http://" + s.host + ` && test "$(echo $(cat a.log))" = "built ran"`
		b.Acceptance = append(b.Acceptance, event.Acceptance{Command: "sh build.sh"}, event.Acceptance{Command: "sh service.sh"})
		cast.Orchestrator = fakellm.Script(implement(b), accept("d1"))
		w := newWorld(t, files, cast)
		// The first run with the network is the one before any edit.
		o := w.bungyo("run", "--json", tier, "--allow-network", "greet them")
		o.exits(0)
		if want := `"command":"sh service.sh","passed":false`; strings.Contains(o.stdout, want) {
			t.Errorf("a run of the check found another's writes:\n%s", o.stdout)
		}
		contains(t, "the events", o.stdout, `"command":"sh service.sh","passed":true`)
	})
}

func TestACommandThatUsedAServiceIsNotRunAgain(t *testing.T) {
	t.Parallel()
	inEachTier(t, []string{"curl"}, func(t *testing.T, tier string) {
		database, other := startService(t, "inserted"), startService(t, "rows")
		cast := greeting()
		cast.Implementer = fakellm.Script(
			shell("curl -fsS http://"+database.host+" && curl -fsS http://"+other.host),
			replace("greeting.txt", "goodbye", "hello"),
			done,
		)
		w := newWorld(t, greeter(), cast)
		w.run(tier, "--allow-hosts="+database.host, "--allow-network").exits(0)
		contains(t, "the command's result", w.told(implementer, 1), "It was not run again")
		if n := database.requests.Load(); n != 1 {
			t.Errorf("the database had %d requests, want 1", n)
		}
	})
}
