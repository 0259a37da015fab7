package e2e

import (
	"strings"
	"testing"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

func TestCommandLinesThatAreNoRequestCostNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), answering())
	for _, line := range []string{"ｈｅｌｐ", "－－ｈｅｌｐ", "ｒｕｎ　－－ｈｅｌｐ", "help ｃｏｓｔ"} {
		contains(t, line, w.bungyo(strings.Split(line, " ")...).exits(0).stdout, "Usage")
	}
	for _, line := range []string{
		"auth login", "login status", "ａｕｔｈ　ｌｏｇｉｎ", "ｌｏｇｉｎ", "plugin marketplace add a/b", "themes list", "install stable",
	} {
		contains(t, line, w.bungyo(strings.Split(line, " ")...).exits(2).stderr, "there is no command")
	}
	if n := len(w.server.Requests()); n > 0 {
		t.Fatalf("%d requests were paid for", n)
	}
	w.bungyo("explain", "ｌｏｇｉｎ").exits(0)
	contains(t, "the request", w.told(orchestrator, 0), "explain ｌｏｇｉｎ")
}

func TestFullWidthShellLinesRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testrepo.Files{"only.txt": "（全角）\n"}, fakellm.Cast{})
	term := w.terminal()
	term.Expect(idle)
	term.send("！ls", "only.txt", "1 output attached")
	term.send("！ｅｘｉｔ　３", "exit status 3", "2 outputs attached")
	term.send("！！grep -c （全角） only.txt | sed s/^/found/", "found1")
	if n := len(w.server.Requests()); n > 0 {
		t.Fatalf("%d requests were paid for", n)
	}
}

func TestPastedCodeStaysTextAndASkillIsNamedAsInCodex(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testrepo.Files{".codex/skills/tidy/SKILL.md": "# Tidy\nTIDY-BODY"}, answering())
	o := w.bungyo("run", "$tidy this:\n@click.argument('f')\nimport logo from '@assets/logo.png' // @babel/core, a@b.io").exits(0)
	contains(t, "stderr", o.stderr, "attached skill:tidy")
	lacks(t, "stderr", o.stderr, "cannot attach")
	contains(t, "the request", w.told(orchestrator, 0), "@click.argument('f')", "TIDY-BODY")
}
