package e2e

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"bungyo/internal/base/envvar"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
	"bungyo/internal/testkit/testterm"
)

func answering() fakellm.Cast {
	return fakellm.Cast{Orchestrator: func(*fakellm.Request) fakellm.Turn { return fakellm.Say("Because.") }}
}

func writeFile(t *testing.T, name, content string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

func TestInputPipedGoesWithItsRequestAndIsLaterOnlyNamed(t *testing.T) {
	t.Parallel()
	const password = "Zq8vN3kLp0Xw7Rt2"
	w := newWorld(t, greeter(), answering())
	w.Write(testrepo.Files{".env": "DB_PASSWORD=" + password + "\n"})
	cmd := w.command("run", "why?")
	cmd.Stdin = strings.NewReader("first line\r\n" + strings.Repeat("noise\n", 40_000) + "panic with " + password + "\n")
	o := w.start(cmd)().exits(0)
	contains(t, "stderr", o.stderr, "attached standard input", "the models get only 50 KB")
	for _, role := range []string{scout, orchestrator} {
		contains(t, "the request", w.told(role, 0), "why?", "first line\n", "bytes are left out", "panic with [secret]")
	}

	w.bungyo("run", "--continue", "and now?").exits(0)
	contains(t, "the digest", w.told(orchestrator, 1), "why?", `"standard input"`)
	lacks(t, "the digest", w.told(orchestrator, 1), "noise")
}

func TestInputThatIsSilentIsGivenUpAloudUnlessItIsAwaited(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), answering())
	silent := w.command("run", "why?")
	if _, err := silent.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	contains(t, "stderr", w.start(silent)().exits(0).stderr, "standard input is silent", "add - as the last argument")

	slow := w.command("run", "why?", "-")
	stdin, _ := slow.StdinPipe()
	wait := w.start(slow)
	time.Sleep(4 * time.Second)
	_, _ = io.WriteString(stdin, "late news")
	stdin.Close()
	wait().exits(0)
	contains(t, "the request", w.told(orchestrator, 1), "late news")

	pipeline := w.command("-mc", `(sleep 4; echo slow tests) | "$0" run why; echo finished`, binary) // -m as at a prompt
	pipeline.Path = "/bin/sh"
	w.inTerminal(pipeline).Expect("finished")
	contains(t, "the request", w.told(orchestrator, 2), "slow tests")
}

func TestInputNamesFilesAnywhereOrIsToldWhyNot(t *testing.T) {
	t.Parallel()
	files := testrepo.Files{"sub/near.py": "near text\n", "err.log": "parent text\n", "wide.txt": "wide text\n", "a.bin": "\x00\x01"}
	w := newWorld(t, files, answering())
	home := envvar.Get(w.Env, "HOME")
	elsewhere := filepath.Join(t.TempDir(), "far.log")
	writeFile(t, elsewhere, "far text\n")
	writeFile(t, filepath.Join(home, "notes.txt"), "home text\n")
	writeFile(t, filepath.Join(home, ".netrc"), "machine private.test\n")
	run := func(stdin io.Reader, args ...string) outcome {
		cmd := w.command(append([]string{"run"}, args...)...)
		cmd.Dir = w.Path("sub")
		cmd.Stdin = stdin
		return w.start(cmd)()
	}
	contains(t, "stderr", run(nil, "see @../none.log").exits(2).stderr, "none.log does not exist")
	contains(t, "stderr", run(nil, "see @a.bin").exits(2).stderr, "is not a text file")
	if n := len(w.server.Requests()); n > 0 {
		t.Fatalf("%d requests were paid for", n)
	}

	o := run(nil, "@near.py @../err.log ＠wide.txtと@"+elsewhere+" @~/notes.txt @~/.netrc @Override @gone.py").exits(0)
	contains(t, "the request", w.told(orchestrator, 0), "near text", "parent text", "wide text", "far text", "home text")
	lacks(t, "the request", w.told(orchestrator, 0), "private.test")
	contains(t, "stderr", o.stderr, "is a secret file", "cannot attach @gone.py")
	lacks(t, "stderr", o.stderr, "Override")

	w.Write(testrepo.Files{".claude/commands/peek.md": "Look at @wide.txt and @~/notes.txt\n"})
	run(nil, "/peek").exits(0)
	contains(t, "a custom command", w.told(orchestrator, 1), "wide text")
	lacks(t, "a custom command", w.told(orchestrator, 1), "home text")

	o = run(strings.NewReader("an issue that names @~/notes.txt, @" + elsewhere + " and @wide.txt")).exits(0)
	contains(t, "stderr", o.stderr, "cannot attach @~/notes.txt", "attached wide.txt")
	lacks(t, "a piped request", w.told(orchestrator, 2), "home text", "far text")
}

func TestInputOfPeersPointsToOurs(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{})
	for line, want := range map[string]string{
		"exec fix the bug": "bungyo run", "-p fix": "bungyo --help", "run --model=opus fix": "bungyo run --help",
	} {
		contains(t, line, w.bungyo(strings.Fields(line)...).exits(2).stderr, want)
	}
}

func TestInputOfAShellCommandJoinsTheNextRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), answering())
	editor := filepath.Join(t.TempDir(), "editor")
	writeFile(t, editor, "#!/bin/sh\necho ' is it so?' >> \"$2\"\n")
	w.Env = append(w.Env, "EDITOR="+editor+" --wait")
	term := w.terminal()
	term.Expect(idle)
	term.send("!echo sha''red; exit 3", "exit status 3", "1 output attached")
	term.send("!!echo pri''vate", "private")
	term.Type("why\x07")
	term.ExpectCaret("› why is it so?")
	term.send("", "attached the output of !echo", "● Because.", "─ main · context ")
	contains(t, "the request", w.told(orchestrator, 0), "why is it so?", "shared", "exit status 3")
	lacks(t, "the request", w.told(orchestrator, 0), "vate")

	term.Type("\x12exit 3")
	term.Expect("Search the history", "❯ !echo sha")
	term.Type("\r")
	term.ExpectCaret("› !echo sha''red; exit 3")
}

func TestInputClosedWithNoSignalEndsTheTerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{})
	term := testterm.Open(t, 60, 24)
	cmd := w.command()
	cmd.Stdin = term.TTY
	cmd.Stdout = term.TTY
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // the terminal does not control it, and so sends no SIGHUP
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	term.Expect(idle)
	term.HangUp()
	if err := cmd.Wait(); !cmd.ProcessState.Exited() {
		t.Errorf("bungyo had to be killed: %v", err)
	}
}

func TestEveryLookLeavesALine(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{
		Scout:        fakellm.Script(use("search", map[string]string{"pattern": "goodb"}), use("report", map[string]string{"answer": "Seen."})),
		Orchestrator: fakellm.Script(together(read("greeting.txt"), shell("sh check.sh")), fakellm.Say("Because.")),
	})
	lines := []string{"searching for goodb", "reading greeting.txt", "running sh check.sh · exit 1", "│ FAIL: the greeting"}
	contains(t, "the progress", w.bungyo("run", "why?").exits(0).stderr, lines...)
	contains(t, "show", w.bungyo("show").exits(0).stdout, lines...)
	term := w.terminal("why is that?")
	term.Expect("scout searched for goodb", "orchestrator read greeting.txt", lines[2], lines[3])
	term.Until("a notification", func() bool { return strings.Contains(term.Raw(), "\x1b]9;bungyo is waiting") })
}

func TestFirstRunOffersARepositoryAndTheRoutesThatAreThere(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	programs := t.TempDir()
	writeFile(t, filepath.Join(programs, "codex"), "#!/bin/sh\nexit 1\n")
	writeFile(t, filepath.Join(programs, "claude"), "#!/bin/sh\nexit 1\n")
	w.Env = append(w.Env, "OPENAI_API_KEY=", "OPENROUTER_API_KEY=made-up", "PATH="+programs+":"+envvar.Get(w.Env, "PATH"))
	contains(t, "stderr", w.bungyo("run", "say hello").exits(2).stderr,
		"--implementer codex/", "--pair anthropic", "--orchestrator openrouter/anthropic/", "bungyo's plugin")

	if err := os.RemoveAll(w.Path(".git")); err != nil {
		t.Fatal(err)
	}
	term := w.terminal("--pair", "anthropic")
	term.Expect("[y/N]")
	term.Type("y\r")
	term.Expect("haiku", idle)
	contains(t, "git status", w.Git("status"), "No commits yet")
}
