package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// A service is a server of the user's on loopback.
type service struct {
	host     string // as allow_hosts names it
	requests atomic.Int32
}

func startService(t *testing.T, answer string) *service {
	s := &service{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		s.requests.Add(1)
		fmt.Fprintln(w, answer)
	}))
	t.Cleanup(server.Close)
	s.host = strings.Replace(server.URL, "http://127.0.0.1", "localhost", 1)
	return s
}

// serviceWorld has a check that passes only if it reaches the service.
func serviceWorld(t *testing.T, s *service, acceptance event.Acceptance, last fakellm.Turn) *world {
	files, cast, b := greeter(), greeting(), greetBrief()
	// It reports as Go's tests do, and its output does not say why it failed.
	files["service.sh"] = "curl -fs http://" + s.host + " >/dev/null && exit\n" +
		`printf -- '--- FAIL: TestRows (0.00s)\nFAIL\nFAIL\tapp\t0.1s\nFAIL\n'; exit 1`
	acceptance.Command = "sh service.sh"
	b.Acceptance = append(b.Acceptance, acceptance)
	cast.Orchestrator = fakellm.Script(implement(b), last)
	return newWorld(t, files, cast)
}

func TestATestThatTheSandboxFailedIsNotExcused(t *testing.T) {
	t.Parallel()
	inEachTier(t, []string{"curl"}, func(t *testing.T, tier string) {
		s := startService(t, "rows")
		w := serviceWorld(t, s, event.Acceptance{NoNewFailures: true}, ask("May checks reach the database?"))
		w.run(tier).exits(3)
		contains(t, "the result of the brief", w.told(orchestrator, 1), "the sandbox refused "+s.host, "--allow-hosts "+s.host)
		if n := len(w.requests(implementer)); n > 2 { // it edits beside the baseline, and is sent no failure
			t.Errorf("the implementer had %d requests", n)
		}
		if n := s.requests.Load(); n > 0 {
			t.Errorf("the service had %d requests", n)
		}
		w.clean()
	})
}

func TestEitherSettingLetsACheckReachAService(t *testing.T) {
	t.Parallel()
	inEachTier(t, []string{"curl"}, func(t *testing.T, tier string) {
		s := startService(t, "rows")
		for _, flag := range []string{"--allow-hosts=" + s.host, "--allow-network"} {
			w := serviceWorld(t, s, event.Acceptance{}, accept("d1"))
			w.run(tier, flag).exits(0)
			w.holds("greeting.txt", "hello\n")
		}
	})
}

func TestOneQuestionOpensOnePort(t *testing.T) {
	t.Parallel()
	inEachTier(t, []string{"curl"}, func(t *testing.T, tier string) {
		w := serviceWorld(t, startService(t, "rows"), event.Acceptance{}, accept("d1"))
		term := w.terminal(tier, "greet them")
		term.Expect("localhost:", choosing)
		term.Type("1")
		term.Expect("d1 landed")
		if n := len(w.requests(orchestrator)); n != 2 {
			t.Errorf("the orchestrator had %d requests, want the brief and the review", n)
		}
	})
}

func TestADependencyInstalledUnderApprovalIsThereForTheChecks(t *testing.T) {
	t.Parallel()
	inEachTier(t, []string{"curl"}, func(t *testing.T, tier string) {
		registry, other := startService(t, "hello"), startService(t, "private")
		files, cast, b := greeter(), greeting(), greetBrief()
		files[".gitignore"] = "node_modules\n"
		b.Acceptance = []event.Acceptance{{Command: "cmp greeting.txt node_modules/word/text"}}
		cast.Orchestrator = fakellm.Script(implement(b), accept("d1"))
		cast.Implementer = fakellm.Script(
			shell("curl -fsS --create-dirs -o node_modules/word/text http://"+registry.host+"; curl -fs http://"+other.host),
			replace("greeting.txt", "goodbye", "hello"),
			done,
		)
		w := newWorld(t, files, cast)
		w.At(w.Home).Write(testrepo.Files{".npmrc": "registry=http://" + registry.host + "\n"})
		w.run(tier, "--allow-hosts=registries").exits(0)
		w.holds("greeting.txt", "hello\n")
		contains(t, "the command's result", w.told(implementer, 1), "the sandbox refused "+other.host, "do not debug")
		if n := other.requests.Load(); n > 0 {
			t.Errorf("the other server had %d requests", n)
		}
	})
}

func TestAMalformedHostStopsTheRunBeforeAnyWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	o := w.run("--allow-hosts=localhost:pg")
	contains(t, "the output", o.stdout+o.stderr, "localhost:pg", "localhost:5432")
	w.clean()
}
