package e2e

import (
	"slices"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// frozenHost is the host that the user of the frozen approvals always allows.
const frozenHost = "localhost:54329"

// widenedFrom has each entry of the frozen approvals, with the command to which the user said "always".
func widenedFrom() map[string]string {
	return map[string]string{
		"git checkout": "git checkout -b topic",
		"git clean":    "git clean -n",
		"git reset":    "git reset -q",
		"git branch":   "git branch -v",
		"git push":     "git push -u origin topic",
		"git status":   "git status --short",
		"uv run":       "uv run --help",
	}
}

// A refusal and an entry that was never too wide must still hold, and the repository must not ask again.
func TestFrozenApprovalsAreListedAndStillHold(t *testing.T) {
	t.Parallel()
	inEachFormat(t, 2, "approvals", func(t *testing.T, archive string) {
		lead := fakellm.Sequence(onHost("git status --branch --short"), onHost("git tag v1"), done)
		w, frozen := thaw(t, archive, fakellm.Cast{Orchestrator: lead})
		w.costsAsFrozen(frozen)
		listed := w.bungyo("config").exits(0).stdout
		contains(t, "the settings", listed, frozenHost, "you said always", "git tag", "you said no")
		for entry := range widenedFrom() {
			contains(t, "the settings", listed, entry)
		}

		o := w.run().exits(0)
		lacks(t, "the events", o.stdout, "bungyo.toml asks for")
		contains(t, "the allowed command's result", w.told(orchestrator, 1), "## topic")
		if len(o.Denied) != 1 || w.Git("tag") != "" {
			t.Errorf("denied %+v, want only the tag, and no tag made", o.Denied)
		}

		w.bungyo("config", "--forget", "git status").exits(0)
		lacks(t, "the settings after --forget", w.bungyo("config").exits(0).stdout, "git status")
	})
}

func TestFrozenApprovalOfAHostStillOpensIt(t *testing.T) {
	t.Parallel()
	inEachTier(t, []string{"curl"}, func(t *testing.T, tier string) {
		s := startService(t, "rows")
		b := greetBrief()
		b.Acceptance = append(b.Acceptance, event.Acceptance{Command: "curl -fs http://" + s.host})
		cast := greeting()
		cast.Orchestrator = fakellm.Script(implement(b), accept("d1"))
		w, _ := thaw(t, frozenStore(2, "approvals"), cast)
		w.Remove("bungyo.toml")
		for _, file := range w.glob(approvalFiles) { // no test can choose its port
			w.Write(testrepo.Files{file: strings.Replace(w.Read(file), frozenHost, s.host, 1)})
		}
		w.run(tier).exits(0)
		w.holds("greeting.txt", "hello\n")
	})
}

func TestFrozenApprovalsNoLongerAllowDestruction(t *testing.T) {
	t.Parallel()
	inEachFormat(t, 2, "approvals", func(t *testing.T, archive string) {
		destructive := []string{
			"git checkout -- .", "git checkout greeting.txt", "git checkout -f main", "git clean -fd", "git reset --hard",
			"git branch -D spare", "git push --force origin topic", "git push origin :spare", "uv run rm draft.txt",
		}
		var lead []fakellm.Turn
		for _, command := range destructive { // a run stops after some turns in a row that achieve nothing
			lead = append(lead, onHost(command), read("a.txt"))
		}
		w, _ := thaw(t, archive, fakellm.Cast{Orchestrator: fakellm.Sequence(append(lead, done)...)})
		w.Git("branch", "spare")
		w.Write(testrepo.Files{"greeting.txt": "not committed\n", "draft.txt": "not tracked\n"})
		before := w.Files()

		o := w.run().exits(0)
		for _, command := range destructive {
			if !slices.ContainsFunc(o.Denied, func(d event.Denied) bool { return d.Subject == command }) {
				t.Errorf("%s was not denied", command)
			}
		}
		w.hasFiles("after the run", before)
		if !w.hasBranch("spare") {
			t.Error("the branch was deleted")
		}
	})
}

// Format 2 kept this host from a repository's file, and then stopped every run at it.
func TestFrozenApprovalOfAMalformedHostStopsNoRun(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Orchestrator = fakellm.Sequence(onHost("git status"), implement(greetBrief()), accept("d1"))
	w, frozen := thaw(t, frozenStore(2, "approvals-malformed"), cast)
	w.costsAsFrozen(frozen)
	o := w.run().exits(0)
	contains(t, "the output", o.stdout+o.stderr+w.bungyo("config").exits(0).stdout, "localhost:pg")
	contains(t, "the allowed command's result", w.told(orchestrator, 1), "On branch main")
	w.holds("greeting.txt", "hello\n")
}
