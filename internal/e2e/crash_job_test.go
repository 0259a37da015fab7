package e2e

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/store"
	"bungyo/internal/testkit/testrepo"
)

// A job is a scripted run that takes every step there is, for tests that cut it short.
// d1 fails a check, asks, and is sent back; d2 edits many files by shell; both
// change one file, so the second to land is merged.
type job struct {
	*world
	// before is the user's dirty checkout, and index what they have staged.
	before testrepo.Files
	index  string
	// root is the path to bungyo's file system, if it has mounts of its own.
	root string
	// drop has the connection of the next streamed reply break.
	drop atomic.Bool

	mu sync.Mutex
	// finished counts the replies of each conversation that bungyo is known to have had.
	finished map[string]int
}

const (
	houseRule = "Greet politely."
	notes     = "first\n1\n2\n3\n4\n5\n6\nlast\n"
	parts     = 24
)

// A cue is a turn, and what the model must just have been told for it to make sense.
type cue struct {
	told string
	turn fakellm.Turn
}

// stubbornServer leaves a server that ignores SIGTERM. Its port is free again once it has ended.
const stubbornServer = `(trap '' TERM HUP; exec python3 -m http.server -b 127.0.0.1 0) >/dev/null 2>&1 &`

func jobScript() map[string][]cue {
	first := greetBrief()
	first.Writes = append(first.Writes, "notes.txt", "log.txt")
	second := event.Brief{
		Spec: "Renew the parts.", Files: []string{"notes.txt"}, Writes: []string{"parts", "new", "notes.txt", "old.txt"},
		Acceptance: []event.Acceptance{{Command: "grep -q renewed parts/0.txt"}},
	}
	// The appends would show if a command's effects were kept twice.
	const renewParts = `sleep 600 & command -v setsid && { setsid sleep 600 & }; ` + stubbornServer + `
		for f in parts/*; do echo renewed >> $f || exit; done && rm old.txt && mkdir -p new/dir && echo new >> new/dir/file.txt`
	return map[string][]cue{
		"scout1": {
			{"make the change", read("greeting.txt")},
			{"goodbye", fakellm.Use("report", `{"answer":"It is in one file.","refs":["greeting.txt"]}`)},
		},
		"main": {
			{"goodbye", together(implement(first), implement(second))},
			{"d1 has questions", ask("Which word?")},
			{"the usual word", revise("The word is hello.")},
			{"+hello", review("d1", finding("major", "high", "It keeps no log."), finding("major", "low", "It may be rude."))},
			{"+logged", together(accept("d1"), accept("d2"))},
		},
		"d1.1": {
			{"Make the greeting hello.", replace("greeting.txt", "goodbye", "hi")},
			{"Applied", done},
			{"FAIL: the greeting is hi", ask("Which word?")},
			{"The word is hello.", together(replace("greeting.txt", "hi", "hello"), replace("notes.txt", "first", "FIRST"))},
			{"Applied to notes.txt", done},
			{"It keeps no log.", shell(stubbornServer + " echo logged >> log.txt")},
			{"exit 0", done},
		},
		"d2.1": {
			{"Renew the parts.", shell(renewParts)},
			{"exit 0", replace("notes.txt", "last", "LAST")},
			{"Applied", done},
		},
		"d1.f2": {
			{"It may be rude.", shell(stubbornServer + " tr a-z A-Z < greeting.txt")},
			{"HELLO", fakellm.Use("verdict", `{"reproduced":false,"evidence":"It is polite."}`)},
		},
	}
}

func conversationOf(r *fakellm.Request) string {
	switch {
	case r.Offers(orchestrator):
		return "main"
	case r.Offers(scout):
		return "scout1"
	case r.Offers(verifier):
		return "d1.f2"
	case strings.Contains(r.Seen, "Renew the parts."):
		return "d2.1"
	}
	return "d1.1"
}

func newJob(t *testing.T) *job {
	j := &job{finished: map[string]int{}}
	files := greeter()
	maps.Copy(
		files,
		testrepo.Files{
			"AGENTS.md":  houseRule + "\n",
			".gitignore": "build/\n",
			"notes.txt":  notes,
			"old.txt":    "old\n",
			"mine.txt":   "committed\n",
		},
	)
	for i := range parts {
		files[fmt.Sprintf("parts/%d.txt", i)] = fmt.Sprintln("part", i)
	}
	j.world = newWorld(t, files, fakellm.Cast{Orchestrator: j.play, Implementer: j.play, Scout: j.play, Verifier: j.play})
	j.Write(testrepo.Files{"mine.txt": "staged\n"})
	j.Git("add", "mine.txt")
	j.Write(testrepo.Files{"mine.txt": "unstaged\n", "parts/3.txt": "edited\n", "untracked.txt": "mine\n", "build/out": "ignored\n"})
	j.before = j.Files()
	j.index = j.Git("ls-files", "--stage")
	return j
}

// play fails the test if a finished request is sent again, or if a model is told
// anything but what it would have been told in a run that nothing cut short.
func (j *job) play(r *fakellm.Request) fakellm.Turn {
	name := conversationOf(r)
	cues := jobScript()[name]
	if r.Turns >= len(cues) {
		return fakellm.Script()(r)
	}
	contains(j.t, fmt.Sprint("turn ", r.Turns, " of ", name), r.Newest, cues[r.Turns].told)
	if r.Offers(orchestrator) || r.Offers(implementer) {
		contains(j.t, name, r.Seen, houseRule)
	}
	if had := j.had(name, r.Turns); had > r.Turns {
		j.t.Errorf("turn %d of %s was paid for again, after %d had finished", r.Turns, name, had)
	}
	turn := cues[r.Turns].turn
	turn.Think = 500 // enough that each review is a branch
	turn.Delay = 5 * time.Millisecond
	turn.Truncate = r.Tier != event.Batch && j.drop.Swap(false)
	return turn
}

// had notes that a conversation has had at least n replies, and returns the most it is known to have had.
func (j *job) had(conversation string, n int) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.finished[conversation] = max(j.finished[conversation], n)
	return j.finished[conversation]
}

// after returns the user's files with the first change, the second, both or neither.
func (j *job) after(first, second bool) testrepo.Files {
	files := maps.Clone(j.before)
	if first {
		files["greeting.txt"] = "hello\n"
		files["log.txt"] = "logged\n"
		files["notes.txt"] = strings.Replace(files["notes.txt"], "first", "FIRST", 1)
	}
	if second {
		for i := range parts {
			files[fmt.Sprintf("parts/%d.txt", i)] += "renewed\n"
		}
		delete(files, "old.txt")
		files["new/dir/file.txt"] = "new\n"
		files["notes.txt"] = strings.Replace(files["notes.txt"], "last", "LAST", 1)
	}
	return files
}

// landed returns how many changes the user's files hold, and stops the test unless each is there wholly or not at all.
func (j *job) landed() (n int) {
	j.t.Helper()
	got := j.At(j.root + j.Dir).Files()
	first, second := got["greeting.txt"] == "hello\n", got["old.txt"] == ""
	if want := j.after(first, second); !maps.Equal(got, want) {
		j.t.Fatalf("the checkout holds part of a change:\n%q\nwant\n%q", got, want)
	}
	return len(slices.DeleteFunc([]bool{first, second}, func(in bool) bool { return !in }))
}

func (w *world) stateDir() string { return filepath.Join(w.Home, ".local", "state", "bungyo") }

// billed fails the test unless the record has each turn once, as it was served, and the result has the record's total.
func (j *job) billed(result event.Result) {
	j.t.Helper()
	served, requests := map[string]event.Usage{}, j.server.Requests()
	for _, r := range requests {
		if len(r.Billed) > 0 { // a later attempt replaces one that was in flight
			served[fmt.Sprint(conversationOf(r), "/", r.Turns)] = r.Billed[0]
		}
	}
	// SQLite would resolve the link to another namespace, so it reads a copy.
	state := j.t.TempDir()
	j.Shell(fmt.Sprintf("cp '%s'/bungyo.db* '%s'", j.root+j.stateDir(), state))
	st, err := store.Open(state)
	if err != nil {
		j.t.Fatal(err)
	}
	defer st.Close()
	events, err := st.Events(result.Session, store.Filter{Types: []string{event.Usage{}.Type()}})
	if err != nil {
		j.t.Fatal(err)
	}
	turns, total := map[string]int{}, 0.0
	estimated := 0
	for _, u := range all[event.Usage](outcome{events: events}) {
		total += *u.CostUSD
		if u.Estimated { // it was about to be sent at a kill, and may never have arrived
			estimated++
		}
		if u.Purpose != event.Turn {
			continue
		}
		key := fmt.Sprint(u.Conversation, "/", turns[u.Conversation])
		if want, ok := served[key]; !ok || u.Tokens != want.Tokens {
			j.t.Errorf("%s is on the bill as %+v, and was served as %+v", key, u.Tokens, want.Tokens)
		}
		turns[u.Conversation]++
		delete(served, key)
	}
	if len(served) > 0 || len(events)-estimated > len(requests) || math.Abs(total-result.KnownUSD) > 1e-9 {
		j.t.Errorf(
			"%d requests made %d entries of $%v, and a bill of $%v, which lacks %v",
			len(requests),
			len(events),
			total,
			result.KnownUSD,
			served,
		)
	}
}

// noneLeft fails the test unless every process that has this world's HOME or works under it ends. It needs /proc.
func (w *world) noneLeft() {
	w.t.Helper()
	top := filepath.Dir(w.Home) + "/"
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		var left []string
		processes, _ := filepath.Glob("/proc/[0-9]*")
		for _, process := range processes {
			env, _ := os.ReadFile(process + "/environ")
			if dir, _ := os.Readlink(process + "/cwd"); strings.HasPrefix(dir, top) || strings.Contains(string(env), top) {
				line, _ := os.ReadFile(process + "/cmdline")
				left = append(left, process+" "+string(line))
			}
		}
		if len(left) == 0 {
			return
		}
		if time.Now().After(deadline) {
			w.t.Fatalf("these processes are left: %q", left)
		}
	}
}
