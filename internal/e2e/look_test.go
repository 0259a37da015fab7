package e2e

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

func TestAOneLineFixTakes25Rows(t *testing.T) {
	t.Parallel()
	filler := strings.Repeat("another line\n", 20)
	files := testrepo.Files{"limit.txt": filler + "n < limit\n" + filler, "check.sh": "grep -q '<=' limit.txt\n", "README.md": "Limits.\n"}
	w := newWorld(t, files, fakellm.Cast{
		Scout: fakellm.Script(
			use("search", map[string]string{"pattern": "limit"}), read("limit.txt"), read("check.sh"), read("README.md"),
			use("report", map[string]string{"answer": "The comparison is in limit.txt."})),
		Orchestrator: fakellm.Script(implement(event.Brief{
			Spec:  strings.Repeat("The limit is off by one, so make the comparison include it. ", 6),
			Files: []string{"limit.txt"}, Writes: []string{"limit.txt"}, Acceptance: []event.Acceptance{{Command: "sh check.sh"}},
		}), accept("d1")),
		Implementer: fakellm.Script(replace("limit.txt", "n < limit", "n <= limit"), done),
	})
	term := darkLook.open(t, w.command("fix the limit"), 80)
	term.Expect("21 + n <= limit", "  done", idle)
	_, run, _ := strings.Cut(term.Text(), "› fix the limit")
	run, _, _ = strings.Cut(run, "  done")
	rows := strings.Count(run, "\n") + 1
	t.Log(rows, "rows")
	if rows > 25 {
		t.Errorf("%d rows from the request to its end, want at most 25:\n%s", rows, term.Text())
	}
	contains(t, "the tint", term.Raw(), "48;2;")
	term.Type("\x04")
	if err := term.cmd.Wait(); err != nil {
		t.Fatal(err)
	}
	resumed := darkLook.open(t, w.command("--continue"), 80)
	resumed.Expect("21 + n <= limit", idle)
	contains(t, "the tint of a past diff", resumed.Raw(), "48;2;")
}

func TestConfirmPrintsTheDiffOnceAndANoIsNotBeingStuck(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Orchestrator = fakellm.Script(implement(greetBrief()), accept("d1"), discard("d1"), fakellm.Say("Dropped."))
	w := newWorld(t, greeter(), cast)
	term := w.terminal("--confirm", "say hello")
	term.Expect("Land d1?", choosing)
	term.Type("n")
	term.Expect("d1 did not land, because you said no", "Dropped.")
	if text := term.Text(); strings.Count(text, "1 + hello") != 1 || strings.Contains(text, "stuck") {
		t.Errorf("want the diff once, and nothing stuck:\n%s", text)
	}
}

func TestDeclinedWorkThatIsLeftOpenIsNotCalledStuck(t *testing.T) {
	t.Parallel()
	cast := greeting()
	leave := fakellm.Say("It is up to you.")
	cast.Orchestrator = fakellm.Script(implement(greetBrief()), accept("d1"), leave, leave)
	term := newWorld(t, greeter(), cast).terminal("--confirm", "say hello")
	term.Expect("Land d1?", choosing)
	term.Type("n")
	term.Expect("left open", "declined")
	lacks(t, "the screen", term.Text(), "stuck")
}

func TestRunNamesAScoutsCommandWhileItRuns(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Scout: fakellm.Script(shell("sleep 600"))})
	cmd := w.command("run", "why is it slow?")
	cmd.Env = append(cmd.Env, "TERM=dumb") // as in a log, no line can be redrawn
	term := w.inTerminal(cmd)
	term.Expect("scout: running sleep 600")
	term.Type("\x03")
	term.Expect("interrupted")
}

func TestTheDemoPlaysInTheTerminalAndGivesNoAdviceThatActsOnYourWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil, fakellm.Cast{})
	term := w.terminal("demo")
	term.Expect("This demo plays by itself")
	term.Type("not a steer\r")
	term.leaves(0)
	term.Expect("d1 diff", "README.md +15 -0 · added", "f1 words.sh:93", "d1 landed", "none of your files changed")
	for _, shown := range []string{term.Text(), w.bungyo("demo").exits(0).stderr} {
		for _, advice := range []string{"undo", "bungyo resume", "bungyo show", "not a steer"} {
			if strings.Contains(shown, advice) {
				t.Errorf("the demo says %q:\n%s", advice, shown)
			}
		}
	}
}

func TestAFirstRunWithOneKeyAsksOnceAndTheDailyControlsWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Script(fakellm.Say("It greets."))})
	w.unset("OPENAI_API_KEY")
	term := w.terminal()
	term.Expect("API key for openai")
	term.Type("\r")
	term.Expect("newer and cheaper claude-fable-5-2")
	term.Type("n\r")
	term.Expect("claude-haiku-5-5", idle)
	term.send("/budget nothing", "is not an amount")
	term.send("/budget 0.001", "of $0.001")
	term.Type("what does it do?\r")
	term.Expect("Raise the budget to $", choosing)
	term.Type("n")
	term.Expect("stopped at the budget")
	term.Type("/budget 3\r")
	term.Expect("of $3.00")
	term.Type("/model\r")
	term.Expect("❯ orchestrator")
	term.Type("impl\r")
	term.Expect("in use", "$10 in, $50 out")
	term.Type("sonnet-5-6\r")
	term.Expect("anthropic/claude-sonnet-5-6:medium")
	term.send("", "It greets.")
	term.send("/copy", "copied")
	term.Until("the answer on the clipboard", func() bool { return strings.Contains(term.Raw(), ansi.SetSystemClipboard("It greets.")) })
	term.Type("\x04")
	term.leaves(0)

	w.terminal().Expect("claude-haiku-5-5", "of $10.00")
	w.terminal("--continue").Expect("claude-sonnet-5-6", "of $3.00")
	contains(t, "the shell's completions", w.bungyo("__complete", "show", "").exits(0).stdout, "what does it do?")
}
