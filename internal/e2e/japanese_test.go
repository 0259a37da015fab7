package e2e

import (
	"path"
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

func TestNamesMatchInEitherUnicodeForm(t *testing.T) {
	t.Parallel()
	const composed, decomposed = "データ/ガイド.txt", "テ\u3099ータ/カ\u3099イト\u3099.txt"
	for onDisk, typed := range map[string]string{composed: decomposed, decomposed: composed} {
		dir, name := path.Split(typed)
		b := greetBrief()
		b.Writes = append(b.Writes, dir+"*.txt")
		b.Files = append(b.Files, typed)
		cast := greeting()
		cast.Orchestrator = fakellm.Script(
			use("search", map[string]any{"pattern": "old", "path": "**/" + name}), implement(b), accept("d1"))
		cast.Implementer = fakellm.Script(replace(typed, "old words", "new words"), replace("greeting.txt", "goodbye", "hello"), done)
		w := newWorld(t, greeter(), cast)
		w.Commit("Add a guide", testrepo.Files{onDisk: "old words\n", ".claude/rules/r.md": "---\npaths: " + dir + "*\n---\nRULE"})
		contains(t, "stderr", w.bungyo("run", "@"+typed+"を直して").exits(0).stderr, "attached "+typed)
		contains(t, "the search", w.told(orchestrator, 1), onDisk)
		contains(t, "the pack", w.told(implementer, 0), "old words", "RULE")
		w.holds(onDisk, "new words\n")
		lacks(t, "git status", w.Git("status", "--porcelain"), "??")
	}
}

func TestCommandsWordTheirErrorsInEnglish(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Implementer = fakellm.Script(shell("echo $LANGUAGE/$LANG"), replace("greeting.txt", "goodbye", "hello"), done)
	w := newWorld(t, greeter(), cast)
	w.Env = append(w.Env, "LANG=ja_JP.UTF-8", "LANGUAGE=ja")
	w.run().exits(0)
	contains(t, "the command's output", w.told(implementer, 1), "en/ja_JP.UTF-8")
}
