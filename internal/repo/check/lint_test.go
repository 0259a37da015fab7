package check

import (
	"strings"
	"testing"

	"bungyo/internal/event"
)

func TestLint(t *testing.T) {
	for _, tt := range []struct {
		want, expect string // want is part of the error, or "" for none
		commands     []string
	}{
		{"", "", []string{
			"go test ./...", "go vet ./... && go test -run 'TestA|TestB' ./...", "cd web && CI=1 npm test", "make", "make all", "./run", "tests/run.sh",
			"grep -q 'must be' README.md", "grep must README.md", "! grep -r TODO .", `test -z "$(gofmt -l .)"`, "[ -f x ]", "ls docs/x.md", "cat docs/x.md",
			"./app | grep -q ok", "go test && echo ok", "a || b", "a || exit 1", "a || { echo no; exit 1; }", "set -e; a; echo ok", "a; exit $?", "a; exit",
			"bash -o pipefail -c 'go test | tail'", "bash -ec 'a; true'", "! true", "bash -c 'set -euo pipefail; diff <(a) b | head'", "if a; then exit 1; fi",
			"diff <(a) b", "set -o pipefail; go test | tail", "source .venv/bin/activate && pytest", "[[ -f a ]] && go test &>log",
			"for f in *.sh; do sh -n $f; done", "out=$(./app)", "timeout 60 go test", "Rscript t.R", "python3 - <<'E'\nassert x, 'it should pass'\nE",
			"go test ./... # should pass", "./設計.sh", "env", "cargo test must",
		}},
		{"", "ok", []string{"go test | tail -3", "./app; true", "./app && echo ok", "./app && echo ok || echo no", "echo $(./app)", "grep -q x f || echo ok"}},
		{"empty", "", []string{"", " \n", "# nothing"}},
		{"cannot fail", "", []string{
			"true", ":", "/bin/true", "echo ok", "exit 0", "timeout 5 true", "go test || true", "go test || echo failed", "go test; exit 0",
			"go test; echo $?", "go test\necho done", "go test 2>&1 | tail -20", "go test &", "go test && echo ok || echo no",
		}},
		{"backticks", "", []string{"`go test`"}},
		{"not valid shell", "", []string{"go test 'x", "go test &&", "if a; then"}},
	} {
		for _, command := range tt.commands {
			err := Lint(event.Acceptance{Command: command, Expect: tt.expect})
			wrongError := err != nil && !strings.Contains(err.Error(), tt.want)
			if (err == nil) != (tt.want == "") || wrongError {
				t.Errorf("Lint(%q, expect %q) = %v, want %q", command, tt.expect, err, tt.want)
			}
		}
	}
}

func FuzzScript(f *testing.F) {
	for _, seed := range []string{"a && ! go test | tail", "bash -ec 'x; exit'", "env -i", "cd a; python -u", "mvn $(cargo test)", "! cat <<E\nx\nE"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, command string) {
		a := event.Acceptance{Command: command, NoNewFailures: true}
		newCheckSet([]event.Acceptance{a})
		r := recording{command: command}.judge(t, a, nil)
		if Lint(a) == nil && r.Verdict != Passed {
			t.Errorf("%q passes the gate, yet a clean run is %s", command, r.Verdict)
		}
	})
}
