package check

import (
	"context"
	"io"
	"slices"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/sandbox"
)

func TestATrialRunsTheNarrowestCheckFirstAfterWhatBuildsIt(t *testing.T) {
	var passed []Result
	for i, command := range []string{"ruff check .", "make build", "go test ./...", "go test ./parser", "grep -q x README.md"} {
		passed = append(passed, Result{Acceptance: event.Acceptance{Command: command}, Seconds: float64(10 - i)})
	}
	var got []string
	for _, r := range ForTrial(passed, Result.MayRunTests) {
		got = append(got, r.Command)
	}
	if want := []string{"make build", "go test ./parser", "go test ./..."}; !slices.Equal(got, want) {
		t.Errorf("the trial runs %q, want %q", got, want)
	}
}

func TestNonsenseReplacesTheSourceOrElseWhateverIsNotProse(t *testing.T) {
	for _, tt := range []struct{ changed, want []string }{
		{[]string{"a.go", "a_test.go", "go.mod", "README.md"}, []string{"a.go"}},
		{[]string{"a_test.go", "README.md"}, []string{"a_test.go"}},
		{[]string{"requirements.txt", "CMakeLists.txt", "notes.txt"}, []string{"requirements.txt", "CMakeLists.txt"}},
		{[]string{"docs/guide.rst", "LICENSE", "README.MD"}, nil},
	} {
		var changes []FileVersions
		for _, path := range tt.changed {
			changes = append(changes, FileVersions{Path: path, New: []byte("x")})
		}
		if got := NonsensePaths(changes); !slices.Equal(got, tt.want) {
			t.Errorf("NonsensePaths(%q) = %q, want %q", tt.changed, got, tt.want)
		}
	}
}

func TestCTestWithNoConfigurationIsNoPass(t *testing.T) {
	run := func(_ context.Context, _ string, output io.Writer) (sandbox.Result, error) {
		_, err := io.WriteString(output, "[100%] Built target app\n****\nNo test configuration file found!\n****\nUsage\n")
		return sandbox.Result{}, err
	}
	got, err := Run(t.Context(), run, event.Acceptance{Command: "cmake --build build && ctest"}, nil)
	if err != nil || got.Verdict != Vacuous {
		t.Errorf("the verdict is %s (%v), want %s", got.Verdict, err, Vacuous)
	}
}
