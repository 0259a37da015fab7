package e2e

import (
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

func TestOnlyTheBriefReachesTheImplementer(t *testing.T) {
	t.Parallel()
	files, cast := greeter(), greeting()
	files["notes.txt"] = "marker-read-by-orchestrator\n"
	briefing := implement(greetBrief())
	briefing.Text = "marker-said-by-orchestrator"
	briefing.Think = 200
	cast.Scout = fakellm.Script(fakellm.Use("report", `{"answer": "marker-from-scout", "refs": []}`))
	cast.Orchestrator = fakellm.Script(
		read("notes.txt"),
		briefing,
		review("d1", finding("major", "high", "It needs a second line.")),
		accept("d1"),
	)
	cast.Implementer = fakellm.Script(
		replace("greeting.txt", "goodbye", "hello"),
		done,
		replace("greeting.txt", "hello", "hello\n+there"),
		done,
	)
	w := newWorld(t, files, cast)

	w.bungyo("run", "marker-from-user").exits(0)
	markers := []string{"marker-from-user", "marker-from-scout", "marker-read-by-orchestrator", "marker-said-by-orchestrator"}
	contains(t, "the orchestrator's last request", string(w.requests(orchestrator)[3].Body), markers...)
	for _, r := range w.requests(implementer) {
		lacks(t, "a request to the implementer", string(r.Body), append(markers, reply, `"signature"`)...)
	}
	contains(
		t,
		"the implementer's conversation",
		w.requests(implementer)[3].Seen,
		"Make the greeting hello.",
		"goodbye",
		"It needs a second line.",
	)
}

func TestConventionsAndDecisionsReachBothRolesOnce(t *testing.T) {
	t.Parallel()
	files := greeter()
	files["AGENTS.md"] = "root-rule\n"
	files["CLAUDE.md"] = testrepo.Link("AGENTS.md")
	files["lib/AGENTS.md"] = "nested-rule\n"
	files["lib/a.txt"] = "a\n"
	files["other/AGENTS.md"] = "unrelated-rule\n"
	first := event.Brief{Spec: "First.", Files: []string{"lib/a.txt"}, Writes: []string{"lib/*.txt"}, Decisions: []string{"standing-rule"},
		Acceptance: []event.Acceptance{{Command: "grep -q b lib/a.txt"}}}
	w := newWorld(t, files, fakellm.Cast{
		Orchestrator: fakellm.Script(implement(first), use("review", verdict{ID: "d1", Findings: []event.Finding{}}),
			read("lib/a.txt"), implement(greetBrief()), accept("d2")),
		Implementer: fakellm.Sequence(read("lib/a.txt"), replace("lib/a.txt", "a", "b"), done, replace("greeting.txt", "goodbye", "hello"), done),
	})

	w.run().exits(0)
	for name, seen := range map[string]string{"orchestrator": w.requests(orchestrator)[4].Seen, "implementer": w.requests(implementer)[2].Seen} {
		for rule, want := range map[string]int{"root-rule": 1, "nested-rule": 1, "unrelated-rule": 0} {
			if got := strings.Count(seen, rule); got != want {
				t.Errorf("the %s had %s %d times, want %d", name, rule, got, want)
			}
		}
	}
	contains(t, "the second brief", w.told(implementer, 3), "root-rule", "standing-rule")
}

func TestPackNamesInstalledVersionsAndTheirSourceCanBeRead(t *testing.T) {
	t.Parallel()
	files, b, cast := greeter(), greetBrief(), greeting()
	files[".gitignore"] = "node_modules/\n"
	files["package.json"] = `{"dependencies": {"padder": "^9"}}`
	files["app.js"] = "import { pad } from 'padder'\n"
	b.Files = append(b.Files, "app.js")
	cast.Orchestrator = fakellm.Script(implement(b), accept("d1"))
	cast.Implementer = fakellm.Script(read("dep:padder/index.js#pad"), replace("greeting.txt", "goodbye", "hello"), done)
	w := newWorld(t, files, cast)
	w.Write(testrepo.Files{
		"node_modules/padder/package.json": `{"name": "padder", "version": "9.4.1"}`,
		"node_modules/padder/index.js":     "export function pad(text, { newerOption }) {\n  return text\n}\n",
	})

	w.run().exits(0)
	contains(t, "the pack", w.told(implementer, 0), "padder 9.4.1")
	contains(t, "the read", w.told(implementer, 1), "newerOption")
}

func TestWhatTheBriefLeftOutIsServedOrAsked(t *testing.T) {
	t.Parallel()
	const exact = "port must be 1-65535"
	b := event.Brief{Spec: "Reject a bad port with a message.", Files: []string{"check.go"}, Writes: []string{"check.go"},
		Acceptance: []event.Acceptance{{Command: "grep -q port check.go"}}}
	w := newWorld(t, testrepo.Files{
		"go.mod":   "module app\n\ngo 1.22\n",
		"check.go": "package app\n\nfunc Check(s Settings) string {\n\treturn \"\"\n}\n",
		"types.go": "package app\n\ntype Settings struct{ ListenPort int }\n\ntype Unused struct{}\n",
	}, fakellm.Cast{
		Orchestrator: fakellm.Script(implement(b), revise("Say exactly: "+exact), accept("d1")),
		Implementer: fakellm.Script(read("types.go#Settings"), fakellm.Say("I stopped.\n\nQUESTIONS\n- What is the message?"),
			replace("check.go", "\treturn \"\"", "\treturn \""+exact+"\""), fakellm.Say("Done.\n\nQUESTIONS: none")),
	})

	w.bungyo("run", "say `"+exact+"` for a bad port").exits(0)
	lacks(t, "the pack", w.told(implementer, 0), "ListenPort", "Unused", exact)
	contains(t, "the result of read", w.told(implementer, 1), "ListenPort")
	contains(t, "the result of implement", w.told(orchestrator, 1), "What is the message?")
	lacks(t, "the result of implement", w.told(orchestrator, 1), "I stopped")
	if answered := w.requests(implementer)[2]; answered.Turns != 2 || !strings.Contains(answered.Newest, exact) {
		t.Errorf("the answer came after %d turns as %q, want it in the same conversation", answered.Turns, answered.Newest)
	}
	contains(t, "the review's request", w.requests(orchestrator)[2].Seen, "say `"+exact+"`", "against the user's words")
	contains(
		t,
		"show",
		w.bungyo("show", "d1").exits(0).stdout,
		"types.go",
		"What is the message?",
		"grep -q port",
	)
}

func TestGateListsEveryFaultBeforeAnyImplementerRequest(t *testing.T) {
	t.Parallel()
	thin := event.Brief{Spec: " ", Files: []string{"greting.txt"}, Acceptance: []event.Acceptance{{Command: "sh check.sh || true"}}}
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Script(
		implement(
			thin,
		),
		implement(event.Brief{Spec: "x", Writes: []string{"../out", ".git/hooks/*"}}),
		fakellm.Say("I give up."),
		fakellm.Say("I still do."),
	)})

	w.run()
	contains(t, "the first refusal", w.told(orchestrator, 1), "- spec:", "- writes:", "- acceptance:", "- files:", "greeting.txt")
	contains(t, "the second refusal", w.told(orchestrator, 2), "../out", ".git/hooks", "no_checks")
	if n := len(w.requests(implementer)); n != 0 {
		t.Errorf("the implementer had %d requests", n)
	}
}

func TestChangeWithNoPossibleCheckSaysSo(t *testing.T) {
	t.Parallel()
	b, cast := greetBrief(), greeting()
	b.Acceptance = nil
	b.NoChecks = "it is only prose"
	cast.Orchestrator = fakellm.Script(implement(b), accept("d1"))
	w := newWorld(t, greeter(), cast)

	contains(t, "stderr", w.bungyo("run", "reword").exits(0).stderr, "no check was run: it is only prose")
	contains(t, "the result of implement", w.told(orchestrator, 1), "No check was run")
	w.holds("greeting.txt", "hello\n")
}

func TestOrchestratorCannotWrite(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Script(
		shell("sed -i.bak s/goodbye/hello/ greeting.txt"),
		shell("echo hello > greeting.txt"),
		shell(`python3 -c "open('greeting.txt','w').write('hello')" || awk 'BEGIN { print "hello" > "greeting.txt" }'`),
		create("greeting.txt", "hello"),
		shell("cat greeting.txt"),
		fakellm.Say("I could not."),
	)})

	w.run()
	w.clean()
	for turn := 1; turn <= 4; turn++ {
		contains(t, "the reply to a write", w.told(orchestrator, turn), "implement")
	}
	contains(t, "the file in the next copy", w.told(orchestrator, 5), "goodbye")
}

func TestNothingOutsideWritesLands(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Implementer = fakellm.Script(
		create("extra.txt", "by patch"),
		shell("echo 'exit 0' > check.sh; echo litter > stray.txt"), done,
		replace("greeting.txt", "goodbye", "hello"), done)
	w := newWorld(t, greeter(), cast)

	w.run().exits(0)
	contains(t, "the refusal of a patch", w.told(implementer, 1), "extra.txt is outside")
	contains(t, "the message after the check was rewritten", w.told(implementer, 3), "dropped", "check.sh")
	contains(t, "the result of implement", w.told(orchestrator, 1), "dropped: check.sh (outside writes), stray.txt (outside writes)")
	if status := w.Git("status", "--porcelain"); status != " M greeting.txt" {
		t.Errorf("git status is %q", status)
	}
}

func TestScoutsCitationsAreReadFromDiskAndNotSentTwice(t *testing.T) {
	t.Parallel()
	var long strings.Builder
	for word := range strings.FieldsSeq("alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima") {
		long.WriteString(word + "-line\n")
	}
	w := newWorld(t, testrepo.Files{"words.txt": long.String()}, fakellm.Cast{
		Scout:        fakellm.Script(fakellm.Use("report", `{"answer": "Look here.", "refs": ["words.txt:1-8"]}`)),
		Orchestrator: fakellm.Script(ask("Go on?"), read("words.txt"), fakellm.Say("Read.")),
	})

	w.run().exits(3)
	w.bungyo("resume", "yes").exits(0)
	contains(t, "the first turn", w.told(orchestrator, 0), "Look here.", "alpha-line", "hotel-line")
	contains(t, "the read", w.told(orchestrator, 2), "words.txt:1-8 is as you saw it", "india-line", "lima-line")
	lacks(t, "the read", w.told(orchestrator, 2), "hotel-line")
	if n := len(w.requests(scout)); n != 1 {
		t.Errorf("the scout made %d requests, want 1", n)
	}
}

func TestRunGoesOnWithoutAScoutThatFails(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Scout = fakellm.Script(fakellm.Turn{Status: 400})
	w := newWorld(t, greeter(), cast)
	contains(t, "stderr", w.bungyo("run", "greet").exits(0).stderr, "going on without the scout")
	w.holds("greeting.txt", "hello\n")
}

func TestScoutOnDemand(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{
		Scout: fakellm.Script(
			fakellm.Use("search", `{"pattern": "FAIL"}`),
			fakellm.Use("report", `{"answer": "One check.", "refs": ["check.sh"]}`),
		),
		Orchestrator: fakellm.Script(fakellm.Use("scout", `{"question": "What is checked?"}`), fakellm.Say("The greeting.")),
	})
	w.run("--no-scout").exits(0)
	contains(t, "the scout's question", w.told(scout, 0), "What is checked?", "greeting.txt")
	contains(t, "the result of scout", w.told(orchestrator, 1), "One check.", "grep -qx hello")
}
