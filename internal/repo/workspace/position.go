package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/text"
)

const stashRef = "refs/stash"

// A Position is where git has the checkout, apart from its files. The zero value is unknown.
type Position struct {
	// Branch is "" if HEAD is detached, and Commit is "" before the first commit.
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Operation is what is in progress, such as "merge".
	Operation string `json:"operation,omitempty"`
	// Stash is the latest stash.
	Stash string `json:"stash,omitempty"`
}

// Position returns where the checkout is now.
func (r *Repo) Position(ctx context.Context) Position {
	ctx = context.WithoutCancel(ctx) // half an answer would look like another position
	return Position{
		Branch:    r.branch(ctx),
		Commit:    r.commitOf(ctx, "HEAD"),
		Operation: r.operation(),
		Stash:     r.commitOf(ctx, stashRef),
	}
}

func (r *Repo) branch(ctx context.Context) string {
	ref, _ := r.user.line(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/")
}

// commitOf returns the id that a ref names, or "".
func (r *Repo) commitOf(ctx context.Context, ref string) string {
	id, _ := r.offline().line(ctx, "rev-parse", "--quiet", "--verify", ref)
	return id
}

// orEmpty returns a commit or, before the first, the empty tree.
func (r *Repo) orEmpty(commit string) string { return cmp.Or(commit, r.store.objectID("tree", nil)) }

// TakesForPath reports whether git, with these options of its own, finds a repository by this name and no remote.
func (r *Repo) TakesForPath(ctx context.Context, options []string, name string) bool {
	g := r.user.withFlags(options...).withEnv("GIT_ALLOW_PROTOCOL=file")
	if url, _ := g.run(ctx, "ls-remote", "--get-url", name); url != name+"\n" {
		return false
	}
	_, err := g.run(ctx, "ls-remote", name, "HEAD")
	return err == nil
}

// operations are what git can have in progress, each known by a file in its directory. The first that is found names it.
var operations = []struct {
	file, name      string
	takesNextCommit bool
}{
	{"rebase-apply/applying", "git am", false},
	{"rebase-apply", "rebase", false},
	{"rebase-merge", "rebase", false},
	{"MERGE_HEAD", "merge", true},
	{"CHERRY_PICK_HEAD", "cherry-pick", true},
	{"REVERT_HEAD", "revert", true},
	{"BISECT_LOG", "bisect", false},
}

func (r *Repo) operation() string {
	for _, op := range operations {
		if disk.Exists(r.gitDir, op.file) {
			return op.name
		}
	}
	return ""
}

// String completes the sentence "The checkout is ...".
func (p Position) String() string {
	place := "on branch " + p.Branch
	if p.Branch == "" {
		place = fmt.Sprintf("detached at %.8s", p.Commit)
	}
	if p.Operation != "" {
		place += " with a " + p.Operation + " in progress"
	}
	return place
}

// Departure says how the checkout has left the position that work was meant for. It is "" if it
// has not: committing, amending and pulling on the same branch only carry the position forward.
func (r *Repo) Departure(ctx context.Context, meant, now Position) string {
	if r.clone != nil && meant.Branch != "" { // the user may have chosen another name for it
		meant.Branch = now.Branch
	}
	if meant == now || meant == (Position{}) {
		return ""
	}
	advanced := meant.Commit != now.Commit && r.isAncestor(ctx, meant.Commit, now.Commit)
	// With no branch, only a commit on top of the old HEAD is known to continue it. A rebase or bisect that moves HEAD is at another step.
	detachedElsewhere := now.Branch == "" && meant.Commit != now.Commit
	continued := detachedElsewhere && now.Operation == "" && r.commitOf(ctx, now.Commit+"^") == meant.Commit
	movedHead := detachedElsewhere && !continued
	concluded := now.Operation == "" && advanced // as when the user commits a merge
	otherOperation := meant.Operation != now.Operation && !concluded
	switch {
	case meant.Branch != now.Branch || movedHead || otherOperation:
		return fmt.Sprintf("the checkout was %s, and is now %s", meant, now)
	case meant.Commit != now.Commit && r.isAncestor(ctx, now.Commit, meant.Commit):
		return fmt.Sprintf("branch %s has been reset from %.8s back to %.8s", now.Branch, meant.Commit, now.Commit)
	case r.stashedSince(ctx, meant):
		return "uncommitted work has been stashed"
	}
	return ""
}

func (r *Repo) isAncestor(ctx context.Context, older, newer string) bool {
	_, err := r.offline().run(ctx, "merge-base", "--is-ancestor", older, newer)
	return err == nil
}

// stashedSince reports whether there is a stash on top of those that there were.
func (r *Repo) stashedSince(ctx context.Context, p Position) bool {
	stashes, _ := r.offline().run(ctx, "rev-list", "--walk-reflogs", stashRef, "--")
	firstStash := p.Stash == "" && stashes != ""
	return firstStash || strings.Index(stashes, p.Stash) > 0
}

// statusWait is how long Describe waits for git status, which is slow in a large checkout.
const statusWait = 200 * time.Millisecond

// Describe returns one line on the checkout's branch and state.
func (r *Repo) Describe(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, statusWait)
	defer cancel()
	return r.describeUntil(ctx)
}

// describeUntil gives only the position if ctx ends before git status does.
func (r *Repo) describeUntil(ctx context.Context) string {
	position := make(chan Position, 1)
	go func() { position <- r.Position(ctx) }()
	status, err := r.offline().withFlags(filtersOff(r.user.settings(ctx))...).run(ctx,
		"status", "--porcelain", "-z", "--branch", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
	line := "The checkout is " + (<-position).String()
	if err != nil {
		return line + "."
	}
	entries := records(status)
	if _, upstream, tracks := strings.Cut(entries[0], "..."); tracks {
		line += ", tracking " + upstream
	}
	entries = slices.DeleteFunc(entries[1:], func(entry string) bool { return r.Withheld().Hides(entry[3:]) })
	if len(entries) == 0 {
		return line + "; nothing is uncommitted."
	}
	for i, entry := range entries {
		// Only the place of a space tells staged from unstaged, and a line keeps no runs of spaces. Git's second format has dots too.
		entries[i] = strings.ReplaceAll(entry[:2], " ", ".") + entry[2:]
	}
	return line + "; git status: " + text.Line(text.List(entries, 8), 400) + "."
}

// RecentSubjects returns the subjects of the latest commits that are no merges, the newest first.
func (r *Repo) RecentSubjects(ctx context.Context, most int) ([]string, error) {
	out, err := r.user.run(ctx, "log", "-z", "--format=%s", "--no-merges", "--no-show-signature", "--encoding=UTF-8",
		"--max-count="+strconv.Itoa(most), "--ignore-missing", "HEAD", "--")
	return records(out), err
}
