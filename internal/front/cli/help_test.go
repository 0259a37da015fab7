package cli

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bungyo/internal/config"
	"bungyo/internal/session"
	"bungyo/internal/store"
)

// execute runs a command line outside any repository, with no keys.
func execute(t *testing.T, args ...string) (status int, output string) {
	t.Helper()
	var out strings.Builder
	a := &app{
		stdin:  strings.NewReader(""),
		stdout: &out,
		stderr: &out,
		env:    []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")},
		dir:    t.TempDir(),
	}
	return a.execute(t.Context(), args), out.String()
}

func TestHelpFitsAndNamesEachCommandsOwnFlags(t *testing.T) {
	root := (&app{}).rootCommand()
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		for _, width := range []int{60, 80} {
			var out strings.Builder
			writeHelp(&out, cmd, width)
			for line := range strings.SplitSeq(out.String(), "\n") {
				if len(line) > width && !strings.HasPrefix(line, "  bungyo ") { // an example is one line, to be copied
					t.Errorf("%s: over %d columns: %s", cmd.Name(), width, line)
				}
			}
			cmd.Flags().VisitAll(func(f *pflag.Flag) {
				isSetting := slices.Contains(config.Keys(), strings.ReplaceAll(f.Name, "-", "_"))
				if !f.Hidden && !isSetting && !strings.Contains(out.String(), "--"+f.Name) {
					t.Errorf("%s: the help lacks --%s", cmd.Name(), f.Name)
				}
			})
		}
	}
}

func TestHelpAndCompletionOfferWhatMatters(t *testing.T) {
	for _, tt := range []struct{ line, has, lacks string }{
		{"run --help", "--budget dollars", "--scout-effort"},
		{"eval --help", "--budget dollars", "--confirm"},
		{"commit --help", "--scout model", "--implementer"},
		{"mcp --help", "--implementer model", "--orchestrator"},
		{"config --help", "--scout-effort effort", "the other settings"},
		{"config --help", "delete the setting's line", "the other settings"},
		{"mcp --help", "[mcp.NAME]", "--confirm"},
		{"__complete run --imp", "--implementer", "--budget"},
		{"__complete se", "sessions", "undo"},
		{"__complete run --pair l", "latest", "gpt"},
		{"__complete resume --implementer g", "gpt-5.6-luna", "latest"},
		{"__complete cost --by r", "request", "gpt"},
		{"__complete config set b", "budget_tokens", "gpt"},
		{"__complete config set scout_effort l", "low", "budget"},
		{"config set pair latest", "gpt-6-luna", "budget"},
		{"config set implementer gpt-5.6-luna:max", "implementer_effort  max", "default"},
	} {
		if _, output := execute(t, strings.Fields(tt.line)...); !strings.Contains(output, tt.has) || strings.Contains(output, tt.lacks) {
			t.Errorf("bungyo %s: want %q and not %q in:\n%s", tt.line, tt.has, tt.lacks, output)
		}
	}
}

func TestBadArgumentsAreRefusedWithTheRemedy(t *testing.T) {
	for line, want := range map[string]string{
		"login":               "put -- before it",
		"version":             "did you mean --version?",
		"resuem 3f9c":         "did you mean resume?",
		"sessions --limit -1": "0 lists all",
		"cost today":          "wrong arguments for bungyo cost",
		"auth login":          "put -- before it",
		"config set budgte 5": "did you mean budget?",
		"config unset budget": "delete its line",
		"config get budget":   "`bungyo config` alone",
		"mcp add docs":        "[mcp.NAME]",
		"mcp list":            "`bungyo config`",
		"eval mrege":          "did you mean merge?",
		"show me the code":    `use bungyo run "REQUEST"`,
		"eval merge":          "bungyo eval merge FILE...",
		"eval merge --jsno":   "unknown flag: --jsno",
		"run --bugdet 5":      "did you mean --budget?",
		"completion bash x":   "wrong arguments",
	} {
		status, output := execute(t, strings.Fields(line)...)
		if status != 2 {
			t.Errorf("bungyo %s: status %d, want 2", line, status)
		}
		if !strings.Contains(output, want) {
			t.Errorf("bungyo %s: the output lacks %q:\n%s", line, want, output)
		}
	}
}

func TestRequestsAreNotTakenForCommands(t *testing.T) {
	root := (&app{}).rootCommand()
	for _, args := range [][]string{{"fix the tests"}, {"fix", "typos"}, {"テストを直して"}, {"-"}, {"@todo.md"}} {
		if err := notAMistypedCommand(root, args); err != nil {
			t.Errorf("%q: %v", args, err)
		}
	}
}

func TestEveryCommandSaysTheSameOutsideARepository(t *testing.T) {
	for _, line := range []string{"run x", "resume", "show", "undo", "eval --dry-run"} {
		status, output := execute(t, strings.Fields(line)...)
		if status != 2 {
			t.Errorf("bungyo %s: status %d, want 2", line, status)
		}
		if want := "bungyo: " + session.ErrNoRepository.Error() + "\n"; output != want {
			t.Errorf("bungyo %s printed %q, want %q", line, output, want)
		}
	}
}

func TestSessionsOfManyRepositoriesNameEach(t *testing.T) {
	var out strings.Builder
	(&app{stdout: &out}).printSessions([]store.Info{{ID: "3f9c", Repo: "/src/words", Title: "add a flag"}}, true)
	if !strings.Contains(out.String(), "[words] add a flag") {
		t.Errorf("the list does not name the repository:\n%s", out.String())
	}
}
