//go:build optin

package check

import (
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/repo/toolchain"
)

var (
	replayRepo    = flag.String("replay", "", "a git directory whose commits to replay")
	replayCommand = flag.String("replay-command", "make test", "the acceptance command of each")
	replayCount   = flag.Int("replay-count", 100, "how many commits that touch tests to replay")
)

// TestReplayCommits prints what would be flagged in a repository's latest commits, if each were a change with no
// may_change. It runs no test of that repository, so it gives the flags for each outcome of the old tests.
func TestReplayCommits(t *testing.T) {
	if *replayRepo == "" {
		t.Skip("give -replay")
	}
	acceptance := []event.Acceptance{{Command: *replayCommand}}
	replayed, certain, doubtful := 0, 0, 0
	for commit := range strings.FieldsSeq(string(replayGit(t, "rev-list", "--no-merges", "HEAD"))) {
		if replayed == *replayCount {
			break
		}
		changes := testTouchingChanges(t, commit)
		if changes == nil {
			continue
		}
		replayed++
		ifPass := Weakened(changes, acceptance, nil, TrialPassed)
		ifFail := Weakened(changes, acceptance, nil, TrialFailed)
		switch {
		case len(ifPass) > 0:
			certain++
			fmt.Printf("flagged %.10s %v\n", commit, ifPass)
		case len(ifFail) > 0:
			doubtful++
			fmt.Printf("in doubt %.10s %v\n", commit, ifFail)
		}
	}
	if replayed == 0 {
		t.Error("no commit touches a test")
	}
	fmt.Printf("%d commits: %d flagged, and %d more only if their old tests fail\n", replayed, certain, doubtful)
}

// testTouchingChanges returns the files that a commit changes, or nil if no test is among them.
func testTouchingChanges(t *testing.T, commit string) []FileVersions {
	listing := replayGit(t, "diff-tree", "-r", "-z", "--no-renames", "--no-commit-id", "--name-only", commit)
	paths := strings.Split(strings.TrimSuffix(string(listing), "\x00"), "\x00")
	if !slices.ContainsFunc(paths, toolchain.IsTestFile) {
		return nil
	}
	content := func(object string) []byte {
		data, err := exec.Command("git", "--git-dir", *replayRepo, "cat-file", "blob", object).Output()
		if err != nil {
			return nil // the commit adds or deletes it
		}
		return data
	}
	var changes []FileVersions
	for _, path := range paths {
		changes = append(changes, FileVersions{path, content(commit + "^:" + path), content(commit + ":" + path)})
	}
	return changes
}

func replayGit(t *testing.T, args ...string) []byte {
	out, err := exec.Command("git", append([]string{"--git-dir", *replayRepo}, args...)...).Output()
	if err != nil {
		t.Fatalf("git %v: %v", args, err)
	}
	return out
}
