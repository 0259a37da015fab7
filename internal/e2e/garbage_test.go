package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

var garbageRuns = flag.Int("garbage", 4, "how many runs the garbage test makes")

// indulgent is an orchestrator that briefs the greeting, doubts the first diff and accepts the next.
func indulgent() fakellm.Player {
	return func(r *fakellm.Request) fakellm.Turn {
		switch {
		case r.Turns > 12:
		case !regexp.MustCompile(`d\d+ (awaits|has questions|is stuck|stopped)`).MatchString(r.Seen):
			return implement(greetBrief())
		case strings.Contains(r.Newest, "Diff:"):
			return review("d1", finding("major", "low", "It may be rude."))
		case strings.Contains(r.Newest, "d1 awaits review"):
			return accept("d1")
		case strings.Contains(r.Newest, "d1 has questions"):
			return revise("Replace goodbye with hello.")
		}
		return fakellm.Say("All is well.")
	}
}

// endedTruly fails the test unless a run's status and list of changes are what the user's files bear out.
func (w *world) endedTruly(o outcome, before testrepo.Files) {
	w.t.Helper()
	exit, known := map[event.Status]int{event.Done: 0, event.Failed: 1, event.Asked: 3, event.OutOfBudget: 4}[o.Status]
	unexplained := o.Status == event.Failed && o.Reason == ""
	if !known || o.exit != exit || o.stderr != "" || unexplained {
		w.t.Fatalf("status %q, reason %q, exit status %d\n%.3000s", o.Status, o.Reason, o.exit, o.stderr)
	}
	states, passed := map[string]event.State{}, map[string]bool{}
	for _, e := range o.events {
		switch body := e.Body.(type) {
		case event.Progress:
			states[e.Delegation] = body.State
		case event.Checks:
			passed[e.Delegation] = body.Round == 0 || !slices.ContainsFunc(body.Results, func(c event.Check) bool { return !c.Passed })
		}
	}
	for id, state := range states {
		ok, checked := passed[id]
		leftOpen := state.Open() && o.Status == event.Done
		landedFailing := state == event.StateLanded && checked && !ok
		if leftOpen || landedFailing {
			w.t.Errorf("the run is %s, with %s %s; its last checks passed: %v", o.Status, id, state, ok)
		}
	}
	now := w.Files()
	for _, path := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(now))) {
		if now[path] != before[path] && !slices.Contains(o.Changed, path) {
			w.t.Errorf("%s has changed, and the run lists only %q", path, o.Changed)
		}
	}
	for range all[event.Landed](o) {
		w.bungyo("undo").exits(0)
	}
	if now := w.Files(); !maps.Equal(now, before) {
		w.t.Errorf("after undoing, the checkout holds %.2000q", fmt.Sprint(now))
	}
	w.noneLeft()
}

// soundArguments are calls that make sense, for a babbler to spoil.
var soundArguments = map[string]string{
	"read":        `{"files":["greeting.txt"]}`,
	"search":      `{"pattern":"bye","path":"greeting.txt"}`,
	"run":         `{"command":"sh check.sh"}`,
	"ask":         `{"question":"Which?"}`,
	"scout":       `{"question":"Where?"}`,
	"report":      `{"answer":"Here.","refs":["greeting.txt"]}`,
	"edit":        `{"path":"greeting.txt","old_string":"goodbye","new_string":"hello"}`,
	"apply_patch": `{"input":"*** Begin Patch\n*** Update File: greeting.txt\n@@\n-goodbye\n+hello\n*** End Patch\n"}`,
	"dispute":     `{"id":"f1","evidence":"No."}`,
	"verdict":     `{"reproduced":false,"evidence":"None."}`,
	"discard":     `{"id":"d1"}`,
	"implement":   `{"spec":"Greet.","files":["greeting.txt"],"writes":["*.txt"],"acceptance":[{"command":"sh check.sh","expect":""}],"decisions":["Be brief."],"may_change":["a"]}`,
	"revise":      `{"id":"d1","spec":"Hello.","writes":["*.txt"],"acceptance":[{"command":"sh check.sh"}]}`,
	"review":      `{"id":"d1","findings":[{"file":"greeting.txt","line":1,"problem":"Rude.","confidence":"low","severity":"major"}],"reply":"Done."}`,
}

// A babbler is a model that talks nonsense.
type babbler struct{ *rand.Rand }

func (b babbler) one(of ...string) string { return of[b.IntN(len(of))] }

func (b babbler) text() string {
	return b.one(
		"",
		" \n",
		"\x1b[2J\x1b]0;title\x07\u009b31m",
		"a\x00b",
		"\u202e日本語\ufeff",
		strings.Repeat("x", 140_000),
		strings.Repeat("long ", 1000),
		"[",
		"**",
		"(((",
		"'",
		".",
		"..",
		".git/HEAD",
		"greeting.txt:9-1",
		"greeting.txt#",
		"greeting.txt/",
		"dep:",
		"log:-1",
		"d0",
		"%s%n",
		"-x",
		"QUESTIONS\n?",
	)
}

// spoil replaces one part of a JSON value.
func (b babbler) spoil(value json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	switch deeper := b.IntN(8) > 0; {
	case deeper && json.Unmarshal(value, &fields) == nil:
		name := b.one(slices.Sorted(maps.Keys(fields))...)
		fields[name] = b.spoil(fields[name])
		value, _ = json.Marshal(fields)
	case deeper && json.Unmarshal(value, &items) == nil:
		value, _ = json.Marshal(append(items[1:], b.spoil(items[0])))
	case b.IntN(3) > 0:
		value, _ = json.Marshal(b.text())
	default:
		return []byte(b.one("null", "true", "-1", "1e99", "[]", "{}", "[null]", "[[]]", `{"a":{}}`))
	}
	return value
}

func (b babbler) turn(r *fakellm.Request) (turn fakellm.Turn) {
	if b.IntN(3) == 0 {
		turn.Text = b.text()
	}
	for range b.IntN(24) {
		call := fakellm.Call{Name: b.one(r.Tools...)}
		call.Input = soundArguments[call.Name]
		switch b.IntN(12) {
		case 0:
			call.Name = b.one("bash", "", "multi_tool_use.parallel", "Read", "\x1b[31m", strings.Repeat("n", 300))
		case 1:
			call.Input = b.one("", "{", call.Input[:len(call.Input)/2], call.Input+call.Input, "```json\n"+call.Input+"\n```")
		case 2:
		default:
			call.Input = string(b.spoil([]byte(call.Input)))
		}
		if !slices.Contains([]string{"ask", "report", "verdict", "scout"}, call.Name) || b.IntN(6) == 0 { // these end a turn, or take long
			turn.Calls = append(turn.Calls, call)
		}
	}
	return turn
}

// babbling has a model talk nonsense at first, and then less and less. The same request gets the same turn.
func babbling(seed uint64, sane func(*fakellm.Request) fakellm.Turn) fakellm.Player {
	return func(r *fakellm.Request) fakellm.Turn {
		h := fnv.New64()
		fmt.Fprint(h, r.Tools, r.Turns, r.Effort)
		if b := (babbler{rand.New(rand.NewPCG(seed, h.Sum64()))}); b.IntN(2+r.Turns/2) < 2 && r.Turns < 10 {
			return b.turn(r)
		}
		return sane(r)
	}
}

func TestGarbageFromEveryRoleEndsWithATrueStatus(t *testing.T) {
	t.Parallel()
	sound := func(tools ...string) fakellm.Player {
		return func(r *fakellm.Request) fakellm.Turn {
			i := slices.IndexFunc(tools, r.Offers)
			if strings.Contains(r.Seen, "Applied to") {
				return done
			}
			return fakellm.Use(tools[i], soundArguments[tools[i]])
		}
	}
	pairs := [][]string{
		nil,
		{"--pair", "anthropic"},
		{"--pair", "openai"},
		{"--orchestrator", "local/a", "--implementer", "local/b", "--scout", "local/b"},
	}
	for n := *seed; n < *seed+uint64(*garbageRuns); n++ {
		t.Run(fmt.Sprint("seed=", n), func(t *testing.T) {
			w := newWorld(t, greeter(), fakellm.Cast{
				Orchestrator: babbling(n, indulgent()), Implementer: babbling(n, sound("apply_patch", "edit")),
				Scout: babbling(n, sound("report")), Verifier: babbling(n, sound("verdict")),
			})
			w.Write(testrepo.Files{"mine.txt": "mine\n", filepath.Join(w.Home, ".config/bungyo/config.toml"): fmt.Sprintf(
				"[providers.local]\nbase_url = '%s/v1'\n", w.server.URL())})
			before := w.Files()
			o := w.run(append([]string{"--budget", "1000", "--verbose"}, pairs[n%uint64(len(pairs))]...)...)
			t.Logf("%s after %d requests: %.300s", o.Status, len(w.server.Requests()), o.Reason)
			// Any other failure would be bungyo's own, and would come back on resuming.
			byModels := []string{"left open", "discarded", "no answer", "without finishing", "output limit", "no room", "no brief was complete"}
			if o.Status == event.Failed && !text.ContainsAny(o.Reason, byModels...) {
				t.Errorf("the run broke down: %.1000s", o.Reason)
			}
			shown := o.stdout + w.bungyo("show", o.Session, "--full").exits(0).stdout
			if strings.ContainsAny(shown, "\x1b\x07\x00\u009b") {
				t.Error("a control character reached the terminal")
			}
			w.endedTruly(o, before)
		})
	}
}

func TestCommandThatCannotBeRunOrKeptGoesBackToTheModel(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Implementer = fakellm.Script(shell("echo a\x00b"), shell("dd if=/dev/null of=huge bs=1048576 seek=2000; echo lost > greeting.txt"),
		replace("greeting.txt", "goodbye", "hello"), done)
	w := newWorld(t, greeter(), cast)
	w.run().exits(0)
	contains(t, "the first result", w.told(implementer, 1), "Not run", "NUL")
	contains(t, "the second result", w.told(implementer, 2), "dropped", "huge is too large")
	w.holds("greeting.txt", "hello\n")
}
