package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// reviewer is the tool that tells the requests of a review of the user's work.
const reviewer = "findings"

func raise(findings ...event.Finding) fakellm.Turn {
	return use("findings", map[string][]event.Finding{"findings": append([]event.Finding{}, findings...)})
}

func (w *world) reviewWork(args ...string) outcome {
	w.t.Helper()
	return w.bungyo(slices.Concat([]string{"review", "--json"}, args)...)
}

func (w *world) commitFile(path, content string) {
	w.Write(testrepo.Files{path: content})
	w.Git("add", path)
	w.Git("commit", "-qm", "Change "+path)
}

// faultyGreeter has uncommitted work, in which the cast's reviewer finds a note and a blocking fault.
func faultyGreeter(t *testing.T, cast fakellm.Cast) *world {
	t.Helper()
	files := greeter()
	files["greeting.txt"] = "hello\n"
	cast.Reviewer = fakellm.Script(raise(finding("minor", "high", "It is curt."), finding("major", "high", "It must say hello.")))
	w := newWorld(t, files, cast)
	w.Write(testrepo.Files{"greeting.txt": "goodbye\n"})
	return w
}

func TestUserReviewShowsUncommittedWorkInOneTurn(t *testing.T) {
	t.Parallel()
	const key = "q8Zr4Lm2Vx9Tb7Kd3Wn6"
	files := testrepo.Files{
		"AGENTS.md": "Never shout.\n", "a.txt": "old\n", "gone.txt": "x\n", ".gitignore": "*.log\n", ".env": "API_KEY=before" + key + "\n",
		".gitattributes": "*.bat text eol=crlf\n", "run.bat": "one\r\n2\r\n3\r\n4\r\n5\r\nsix\r\n",
	}
	w := newWorld(t, files, fakellm.Cast{Reviewer: fakellm.Script(raise(finding("minor", "low", "A nit.")))})
	w.Write(testrepo.Files{"a.txt": "staged\n"})
	w.Git("add", "a.txt")
	w.Git("rm", "-q", "gone.txt")
	w.Write(testrepo.Files{"new.txt": "untracked " + key + "\n"})
	w.Write(testrepo.Files{"debug.log": "ignored\n"})
	w.Write(testrepo.Files{".env": "API_KEY=" + key + "\n"})
	w.Write(testrepo.Files{"run.bat": "one\r\n2\r\n3\r\n4\r\n5\r\nseven\r\n"})
	before := w.Git("status", "--porcelain")

	o := w.reviewWork().exits(0)
	told := w.told(reviewer, 0)
	contains(t, "the review", told, "Never shout.", "-old\n+staged", "gone.txt: deleted", "+untracked", "-six\n+seven")
	lacks(t, "the review", told, key, "API_KEY", "debug.log", "-one")
	contains(t, "the output", o.stdout, "not reviewed", ".env", "1. Note (minor, low confidence) greeting.txt:1: A nit.")
	if n := len(w.server.Requests()); n != 1 || o.KnownUSD == 0 {
		t.Errorf("the review took %d requests and $%v, want one that is on the bill", n, o.KnownUSD)
	}
	if after := w.Git("status", "--porcelain"); after != before {
		t.Errorf("the review changed the status from\n%s\nto\n%s", before, after)
	}
	contains(t, "show", w.bungyo("show").exits(0).stdout, "/review", "new.txt +1 -0", "A nit.")
}

func TestUserReviewOfABranchStartsAtTheMergeBase(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Reviewer: fakellm.Script(together(read("check.sh"), shell("cat mine.txt")), raise())})
	w.Git("checkout", "-qb", "trunk")
	w.Git("branch", "topic")
	w.commitFile("theirs.txt", "later on trunk\n")
	w.Git("checkout", "-q", "topic")
	w.commitFile("mine.txt", "committed\n")
	w.Write(testrepo.Files{"greeting.txt": "uncommitted\n"})

	contains(t, "the answer", w.bungyo("review", "trunk").exits(0).stdout, "0 findings")
	contains(t, "the review", w.told(reviewer, 0), "+committed", "+uncommitted")
	lacks(t, "the review", w.told(reviewer, 0), "theirs.txt")
	contains(t, "the tools' results", w.told(reviewer, 1), "grep -qx hello", "committed")
}

func TestUserReviewLeavesOutWhatAForkOrAMergeBringsIn(t *testing.T) {
	t.Parallel()
	const theirs = "echo 1 > theirs.txt; git add .; git commit -qm theirs; "
	const mine = "echo 1 > mine.txt; git add .; git commit -qm mine; "
	for _, script := range []string{
		"git checkout -qb topic; " + theirs + "git update-ref refs/remotes/upstream/trunk HEAD; " + mine,
		theirs + "git checkout -qb topic HEAD~; " + mine + "git merge -q --no-commit trunk",
	} {
		w := newWorld(t, greeter(), fakellm.Cast{Reviewer: fakellm.Script(raise())})
		w.Shell("git checkout -qb trunk; " + script)
		w.reviewWork("trunk").exits(0)
		contains(t, "the review", w.told(reviewer, 0), "mine.txt")
		lacks(t, "the review", w.told(reviewer, 0), "theirs.txt")
	}
}

func TestUserReviewVerifiesDoubtfulFindings(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{
		Reviewer: fakellm.Script(raise(
			finding("critical", "high", "Certain."), finding("major", "low", "Real."), finding("major", "low", "Imagined."),
		)),
		Verifier: func(r *fakellm.Request) fakellm.Turn {
			return use("verdict", map[string]any{"reproduced": strings.Contains(r.Seen, "Real."), "evidence": "I ran it."})
		},
	})
	w.Write(testrepo.Files{"greeting.txt": "hi\n"})
	o := w.reviewWork().exits(5)
	if o.Status != event.Done || len(o.Notes) != 3 || !o.Notes[0].Blocks || !o.Notes[1].Blocks || o.Notes[2].Blocks {
		t.Errorf("the status is %s with %+v, want done with only the first two blocking", o.Status, o.Notes)
	}
	contains(t, "the answer", o.Answer, "Reproduced: I ran it.", "Not reproduced: I ran it.")
	paid := len(w.server.Requests())
	w.bungyo("resume", "--json").exits(5)
	if len(w.server.Requests()) != paid {
		t.Error("resuming a finished review asked a model again")
	}
}

func TestUserReviewIsFollowedUp(t *testing.T) {
	t.Parallel()
	w := faultyGreeter(t, greeting())
	w.reviewWork().exits(5)
	w.holds("greeting.txt", "goodbye\n")
	w.bungyo("resume", "--json", "fix the second one").exits(0)
	contains(t, "the follow-up", w.told(orchestrator, 0), "2. Blocks (major, high confidence) greeting.txt:1: It must say hello.")
	w.holds("greeting.txt", "hello\n")
}

func TestUserReviewDropsOnlyTheFindingsSaidToBeFixed(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string][]string{
		"Both are done.\n**Fixed:** 2 and 3.": {"f1"},
		"The last needs your word.\nFixed: 2": {"f1", "f3"},
		"The change is made.":                 {"f1", "f2", "f3"},
	} {
		cast := greeting()
		accepts := use("review", map[string]any{"id": "d1", "findings": []int{}, "reply": answer})
		cast.Orchestrator = fakellm.Script(implement(greetBrief()), accepts)
		cast.Reviewer = fakellm.Script(raise(
			finding("minor", "high", "It is curt."), finding("major", "high", "It must say hello."), finding("critical", "high", "No name."),
		))
		w := newWorld(t, greeter(), cast)
		w.Write(testrepo.Files{"name.txt": "\n"})
		status := 5
		if len(want) == 1 {
			status = 0
		}
		for _, o := range []outcome{w.reviewWork("--fix").exits(status), w.bungyo("resume", "--json").exits(status)} {
			var left []string
			for _, f := range o.Notes {
				left = append(left, f.ID)
			}
			if !slices.Equal(left, want) {
				t.Errorf("after %q the notes are %v, want %v", answer, left, want)
			}
		}
		contains(t, "the request to fix", w.told(orchestrator, 0), "It must say hello.", "Fix every finding")
		w.holds("greeting.txt", "hello\n")
	}
}

func TestUserReviewStillBlocksIfNoFixLands(t *testing.T) {
	t.Parallel()
	faultyGreeter(t, fakellm.Cast{Orchestrator: fakellm.Script(fakellm.Say("Fixed: 2"))}).reviewWork("--fix").exits(5)
}

func TestUserReviewStopsAtTheBudgetAndResumes(t *testing.T) {
	t.Parallel()
	w := faultyGreeter(t, fakellm.Cast{})
	w.reviewWork("--budget", "0.0001").exits(4)
	contains(t, "the answer", w.bungyo("resume", "--json", "--budget", "5").exits(5).Answer, "It must say hello.")
}

func TestUserReviewThatGivesNoFindingsFails(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Reviewer: fakellm.Script(fakellm.Say("Fine."), fakellm.Use("findings", "{}"))})
	w.Write(testrepo.Files{"greeting.txt": "hi\n"})
	contains(t, "the reason", w.reviewWork().exits(1).Reason, "did not finish the review")
}

func TestUserReviewTakesEveryPage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Reviewer: fakellm.Script(raise(finding("minor", "high", "Long.")))})
	w.Write(testrepo.Files{"a.txt": strings.Repeat("a line of some text\n", 4000)})
	w.Write(testrepo.Files{"b.txt": strings.Repeat("and one of the other\n", 4000)})
	o := w.reviewWork().exits(0)
	contains(t, "the second page", w.told(reviewer, 1), "page 2 of 2", "+and one of the other")
	if len(o.Notes) != 2 || o.Notes[1].ID != "f2" {
		t.Errorf("the notes are %+v, want one from each page", o.Notes)
	}
}

func TestUserReviewPassesOverFilesThatWereOnlyTouched(t *testing.T) {
	t.Parallel()
	files := testrepo.Files{"a.txt": "same\n", ".env": "API_KEY=q8Zr4Lm2Vx9Tb7Kd3Wn6\n"}
	w := newWorld(t, files, fakellm.Cast{})
	for name := range files {
		if err := os.Chtimes(filepath.Join(w.Dir, name), time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	contains(t, "the reason", w.reviewWork().exits(0).Reason, "nothing to review")
}

func TestUserReviewRefusesBeforeSpending(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{}) // any request fails the test
	contains(t, "the output", w.bungyo("review").exits(0).stderr, "nothing to review")
	contains(t, "the reason", w.reviewWork("mian").exits(2).Reason, `"mian" is not a branch`)

	w.Write(testrepo.Files{".env": "API_KEY=q8Zr4Lm2Vx9Tb7Kd3Wn6\n"})
	contains(t, "the reason", w.reviewWork().exits(1).Reason, "none of the changed files")

	w.Write(testrepo.Files{"long.txt": strings.Repeat("a line of some text\n", 40_000)})
	tooLarge := w.bungyo("review").exits(1)
	contains(t, "the output", tooLarge.stderr, "a review takes at most 6")
	lacks(t, "the output", tooLarge.stderr, "bungyo resume")

	w.Write(testrepo.Files{"long.txt": strings.Repeat("a line of some text\n", 1_700_000)})
	w.Git("add", "long.txt")
	contains(t, "the reason", w.reviewWork().exits(1).Reason, "with long.txt, the change is too large to review")

	w.Git("branch", "trunk")
	w.commitFile("mine.txt", "x\n")
	w.Write(testrepo.Files{".git/shallow": strings.TrimSpace(w.Git("rev-parse", "HEAD")) + "\n"})
	contains(t, "the reason", w.reviewWork("trunk").exits(2).Reason, "git fetch --unshallow")
}

func TestUserReviewInTheTerminalReachesAnEarlierConversation(t *testing.T) {
	t.Parallel()
	w := faultyGreeter(t, fakellm.Cast{Orchestrator: fakellm.Sequence(fakellm.Say("It greets."), fakellm.Say("Because."))})
	term := w.terminal()
	term.Expect(idle)
	term.send("what is this", "It greets.")
	term.send("/review", "2 findings, 1 blocking")
	term.send("why the second", "Because.")
	contains(t, "the follow-up", w.told(orchestrator, 1), "It greets.", "It must say hello.")
	term.Type("\x04")
	term.leaves(0)
}
