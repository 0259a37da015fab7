package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

func (w *world) writeHome(files map[string]string) {
	w.t.Helper()
	for name, content := range files {
		name = filepath.Join(w.Home, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			w.t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			w.t.Fatal(err)
		}
	}
}

func TestSetUpInstructionsReachBothModelsOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	w.Commit("Add rules", testrepo.Files{
		".gitignore":                "CLAUDE.local.md\n",
		"AGENTS.md":                 "NO-replaced",
		"AGENTS.override.md":        "YES-override",
		"CLAUDE.md":                 "A stray ` here.\n@docs/style.md @~/private.md @../home/private.md",
		"docs/style.md":             "YES-import",
		".claude/CLAUDE.md":         "YES-claude",
		".claude/rules/a/always.md": "YES-always",
		".claude/rules/text.md":     "---\npaths:\n  - \"*.{txt,rst}\"\n---\nYES-paths",
		".claude/rules/go.md":       "---\npaths: \"**/*.go\"\n---\nNO-go",
		".cursor/rules/always.mdc":  "---\nalwaysApply: true\n---\nYES-cursor",
		".cursor/rules/copy.mdc":    "---\nalwaysApply: true\n---\nYES-always",
		".cursor/rules/glob.mdc":    "---\nglobs: *.go,*.txt\nalwaysApply: false\n---\nYES-globs",
		".cursor/rules/asked.mdc":   "---\ndescription: For releases\nglobs:\n---\nNO-asked",
	})
	w.Write(testrepo.Files{"CLAUDE.local.md": "YES-local"})
	w.writeHome(map[string]string{
		"private.md": "NO-private", "mine.md": "YES-mine", ".claude/CLAUDE.md": "YES-home @~/mine.md",
		".claude/rules/r.md": "YES-rule", ".codex/AGENTS.md": "YES-codex", ".config/bungyo/AGENTS.md": "YES-bungyo",
	})
	contains(t, "the warnings", w.run().exits(0).stdout, "ignored in CLAUDE.md: the import @~/private.md")
	told := map[string]string{"implementer": w.told(implementer, 0) + w.told(implementer, 1)}
	told["orchestrator"] = w.told(orchestrator, 0) + w.told(orchestrator, 1)
	for role, text := range told {
		for name := range strings.FieldsSeq("override import claude always paths cursor globs local mine home rule codex bungyo") {
			if n := strings.Count(text, "YES-"+name); n != 1 {
				t.Errorf("the %s was sent YES-%s %d times, want once:\n%s", role, name, n, text)
			}
		}
		lacks(t, role, text, "NO-")
	}
	contains(t, "the first request", w.told(orchestrator, 0), "asked: For releases")
	contains(t, "doctor", strings.Join(strings.Fields(w.bungyo("doctor").stdout), " "), "~/.codex/AGENTS.md", ".claude/rules/go.md",
		"AGENTS.override.md takes its place", "@~/private.md: a repository's file cannot import from outside it")
}

func TestSetUpSkillsAreHandedOnByRef(t *testing.T) {
	t.Parallel()
	brief := greetBrief()
	brief.Files = append(brief.Files, "skill:greet", "skill:greet/more/words.md:2")
	cast := greeting()
	read := fakellm.Use("read", `{"files":["skill:tidy","skill:greet/link.md","skill:gret"]}`)
	cast.Orchestrator = fakellm.Script(read, implement(brief), accept("d1"))
	w := newWorld(t, greeter(), cast)
	w.Write(testrepo.Files{".agents/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: >\n  Tidies\n  up\n---\nTIDY-BODY"})
	w.writeHome(map[string]string{
		".claude/skills/greet/SKILL.md":      "\ufeff---\r\nname: greet\r\ndescription: Use when: greeting\r\n---\r\nGREET-BODY",
		".claude/skills/greet/more/words.md": "FIRST\nSECOND\n",
		".claude/skills/manual/SKILL.md":     "---\ndescription: MANUAL\ndisable-model-invocation: true\n---\nx",
		"private.md":                         "PRIVATE",
	})
	if err := os.Symlink("../../../private.md", filepath.Join(w.Home, ".claude/skills/greet/link.md")); err != nil {
		t.Fatal(err)
	}
	w.run().exits(0)
	contains(t, "the first request", w.told(orchestrator, 0), "greet: Use when: greeting", "tidy: Tidies up")
	lacks(t, "the first request", w.told(orchestrator, 0), "-BODY", "MANUAL")
	contains(t, "the read", w.told(orchestrator, 1), "TIDY-BODY", "is outside", "did you mean greet")
	lacks(t, "the read", w.told(orchestrator, 1), "PRIVATE")
	contains(t, "the pack", w.told(implementer, 0), "GREET-BODY", "SECOND")
	lacks(t, "the pack", w.told(implementer, 0), "FIRST")
}

func withCommands(t *testing.T) *world {
	w := newWorld(t, greeter(), greeting())
	w.Write(testrepo.Files{
		".claude/commands/say/it.md": "---\ndescription: Change the greeting\nargument-hint: [word] [file]\nmodel: opus\n---\n" +
			"Put $1 in $2 ($ARGUMENTS) $3. !`touch ran`",
		".claude/commands/commit.md": "My way to commit",
	})
	return w
}

func TestSetUpCommandRunsHeadless(t *testing.T) {
	t.Parallel()
	w := withCommands(t)
	o := w.bungyo("run", `/say:it "a $2" b`).exits(0)
	contains(t, "the request", w.told(orchestrator, 0), `Put a $2 in b ("a $2" b) $3.`)
	lacks(t, "the request", w.told(orchestrator, 0), "Skills.")
	contains(t, "the warnings", o.stderr, "frontmatter's model", "lines are not run")
	lacks(t, "git status", w.Git("status", "--porcelain"), "ran")
}

func TestSetUpCommandRunsInTheTerminal(t *testing.T) {
	t.Parallel()
	w := withCommands(t)
	term := w.terminal()
	term.Expect("2 commands", "2 ignored", idle)
	term.send("/help", "/my:commit", "/say:it [word] [file]", "/init")
	term.Type("/sa\t")
	term.Expect("› /say:it")
	term.send("hello greeting.txt", "d1 landed", reply)
	contains(t, "the request", w.told(orchestrator, 0), "Put hello in greeting.txt")
}

func TestSetUpInitShowsTheDraftFirst(t *testing.T) {
	t.Parallel()
	const draft = "# Greeter\nTest with `sh check.sh`.\n"
	report := use("report", map[string]any{"answer": draft, "refs": []string{}})
	w := newWorld(t, greeter(), fakellm.Cast{Scout: fakellm.Script(fakellm.Use("run", `{"command":"sh check.sh"}`), report)})
	contains(t, "the answer", w.bungyo("run", "/init").exits(0).stdout, draft, "ran `sh check.sh`: exit 1", "Nothing was written")
	w.clean()

	term := w.terminal()
	term.Expect(idle)
	term.Type("/init\r")
	term.Expect("Test with", "Write this as AGENTS.md?", choosing)
	w.clean()
	term.Type("y")
	term.Expect("Wrote AGENTS.md.", idle)
	w.holds("AGENTS.md", draft)

	w.Write(testrepo.Files{"AGENTS.md": "mine\n"})
	term.send("/init", "AGENTS.md exists")
	w.holds("AGENTS.md", "mine\n")
}

func TestSetUpIsLeftOutOfEval(t *testing.T) {
	w := wordsWorld(t, fakellm.Cast{Orchestrator: briefWord, Implementer: writeWord})
	w.Commit("Add notes", testrepo.Files{"AGENTS.md": "YES-agents", ".claude/skills/ours/SKILL.md": "NO-skill"})
	w.commitWord("one")
	w.Write(testrepo.Files{"CLAUDE.local.md": "NO-local", ".git/info/exclude": "CLAUDE.local.md\n"})
	w.writeHome(map[string]string{".claude/CLAUDE.md": "NO-home", ".config/bungyo/AGENTS.md": "NO-bungyo"})
	w.eval(0, "--arms", "split")
	for _, role := range []string{orchestrator, implementer} {
		contains(t, "the first request", w.told(role, 0), "YES-agents")
		lacks(t, "the first request", w.told(role, 0), "NO-")
	}
}
