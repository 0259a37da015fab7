package workspace

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"bungyo/internal/base/disk"
)

// committed returns what the uncommitted work starts from: HEAD or, before the first commit, the empty tree.
// During a merge it is what git merged by itself, so that the work is how the user settled the conflicts.
func (r *Repo) committed(ctx context.Context) string {
	var merged string
	if r.operation() == "merge" {
		merged = r.commitOf(ctx, "AUTO_MERGE")
	}
	return r.orEmpty(cmp.Or(merged, r.commitOf(ctx, "HEAD")))
}

// MergeBase returns the commit at which HEAD left base. If base is "", it returns what the uncommitted work starts from.
func (r *Repo) MergeBase(ctx context.Context, base string) (string, error) {
	if base == "" {
		return r.committed(ctx), nil
	}
	base, err := r.rangeStart(ctx, base)
	if err != nil {
		return "", err
	}
	commit := r.commitOf(ctx, base+"^{commit}")
	if commit == "" || strings.ContainsAny(base[:1], "-^") {
		return "", fmt.Errorf("%q is not a branch, tag or commit here; give one such as main or origin/main, "+
			"and fetch it first if this clone lacks it", base)
	}
	theirs := []string{commit}
	if r.commitOf(ctx, "refs/heads/"+base) != "" { // what a local branch has yet to pull is other people's work too
		pulled := cmp.Or(r.commitOf(ctx, base+"@{upstream}"), r.commitOf(ctx, "refs/remotes/origin/"+base))
		forked := r.commitOf(ctx, "refs/remotes/upstream/"+base)
		theirs = append(theirs, strings.Fields(pulled+" "+forked)...)
		if r.branch(ctx) == base && len(theirs) > 1 { // on the base itself, the work is what is not yet pushed
			theirs = theirs[1:]
		}
	}
	common, err := r.offline().line(ctx, append([]string{"merge-base", "HEAD"}, theirs...)...)
	merging, _ := r.offline().line(ctx, append([]string{"merge-base", "MERGE_HEAD"}, theirs...)...)
	if merging != "" && r.isAncestor(ctx, common, merging) { // the files have that work already
		return merging, nil
	}
	if exitCode(err) != 1 {
		return common, err
	}
	if shallow, _ := r.user.run(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true\n" {
		return "", fmt.Errorf("this shallow clone lacks the commit at which HEAD left %s; "+
			"run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`", base)
	}
	return "", fmt.Errorf("HEAD and %s have no commit in common; give the branch that this work started from", base)
}

// rangeStart returns the main of main..HEAD or main...HEAD, and anything that is no range as it is.
func (r *Repo) rangeStart(ctx context.Context, base string) (string, error) {
	start, end, isRange := strings.Cut(base, "..")
	end = cmp.Or(strings.TrimPrefix(end, "."), "HEAD")
	if isRange && r.commitOf(ctx, end+"^{commit}") != r.commitOf(ctx, "HEAD") {
		return "", fmt.Errorf("%q does not end at HEAD, and a review is of the work that is checked out; "+
			"switch to %s, then give only the base", base, end)
	}
	return cmp.Or(start, "HEAD"), nil
}

// Since returns the change from the [Repo.MergeBase] to the user's files as they are now, untracked ones too.
// leftOut names the changed paths that it lacks: withheld files, submodules and whatever else is in no snapshot.
func (r *Repo) Since(ctx context.Context, base string) (span Span, leftOut []string, err error) {
	commit, err := r.MergeBase(ctx, base)
	if err != nil {
		return span, nil, err
	}
	snapshot, found, err := r.capture(ctx)
	if err != nil {
		return span, nil, err
	}
	changed, staged, err := r.changedSince(ctx, commit)
	if err != nil {
		return span, nil, err
	}
	stored := filePaths(found.files)
	var kept []delta
	onlyStaged := entries{}
	for _, d := range changed {
		mayBeShown := !d.From.isSubmodule() && !d.To.isSubmodule() && !r.Withheld().Refuses(d.Path)
		missing := d.To.exists() && !stored.has(d.Path)
		switch {
		case mayBeShown && !missing:
			kept = append(kept, d)
		case mayBeShown && d.To.ID != "" && !disk.Exists(r.root, d.Path): // outside a sparse checkout
			kept = append(kept, d)
			onlyStaged[d.Path] = d.To
		case !r.user.onlyTouched(ctx, d):
			leftOut = append(leftOut, d.Path)
		}
	}
	working, err := r.asStored(ctx, found.files, deltaPaths(kept))
	if err != nil {
		return span, nil, err
	}
	unreviewed := newPathSet(slices.Clone(leftOut))
	for _, d := range staged {
		backAtHead := working[d.Path].ID == d.From.ID && !unreviewed.has(d.Path)
		switch {
		case !backAtHead:
		case r.Withheld().Refuses(d.Path) || d.To.isSubmodule():
			leftOut = append(leftOut, d.Path)
		default:
			onlyStaged[d.Path] = d.To
		}
	}
	if span, err = r.inOneForm(ctx, snapshot, kept, working, onlyStaged); err != nil {
		return span, nil, err
	}
	moved, err := r.followMoves(ctx, commit, slices.Concat(changed, staged), span)
	if err != nil || len(moved) == 0 {
		return span, leftOut, err
	}
	span.To, err = r.Without(ctx, span.To, moved)
	return span, append(leftOut, moved...), err
}

// followMoves withholds, and returns, the files that a span adds and that git takes for withheld files under a new
// name. Such a file was private when the work began, and to move it is not to agree that it be sent.
func (r *Repo) followMoves(ctx context.Context, commit string, changed []delta, span Span) (moved []string, err error) {
	if head := r.commitOf(ctx, "HEAD"); head != "" {
		deleted, err := r.reading(r.store.objects()).raw(ctx, "log", "--no-abbrev", "--format=", "--diff-filter=D", head, "^"+commit)
		if err != nil {
			return nil, err
		}
		changed = slices.Concat(deleted, changed)
	}
	gone := entries{}
	for _, d := range changed {
		if d.From.Mode.regular() && !d.To.exists() && r.Withheld().Refuses(d.Path) {
			gone[d.Path] = d.From
		}
	}
	if len(gone) == 0 {
		return nil, nil
	}
	before, _, err := r.withVersions(ctx, span.From, gone, r.converted(ctx, slices.Collect(maps.Keys(gone))))
	if err != nil {
		return nil, err
	}
	renames, err := r.store.deltas(ctx, before, span.To, "--find-renames", "-l0", "--diff-filter=R")
	for _, d := range renames {
		if gone[d.MovedFrom].exists() {
			r.Withheld().Follow(d.MovedFrom, d.Path)
			moved = append(moved, d.Path)
		}
	}
	return moved, err
}

// changedSince returns the files that may differ from a commit, untracked ones too, and what is staged.
func (r *Repo) changedSince(ctx context.Context, commit string) (changed, staged []delta, err error) {
	user := r.user.withFlags(filtersOff(r.user.settings(ctx))...)
	changed, trackedErr := user.raw(ctx, "diff-index", "--ignore-submodules=untracked", commit, "--")
	staged, stagedErr := user.raw(ctx, "diff-index", "--cached", "--diff-filter=u", r.committed(ctx), "--")
	if commit == r.commitOf(ctx, "AUTO_MERGE") { // that has the conflicts' markers too, so those that are left would not show
		marked, err := user.raw(ctx, "diff-index", "-G^<<<<<<< ", "HEAD", "--")
		changed, trackedErr = append(marked, changed...), cmp.Or(trackedErr, err)
	}
	untracked, untrackedErr := user.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	for _, name := range records(untracked) {
		changed = append(changed, delta{Path: name, To: version{Mode: modeFile}})
	}
	return changed, staged, cmp.Or(trackedErr, stagedErr, untrackedErr)
}

// onlyTouched reports whether a file still has its old content. Git's index goes by times and sizes.
func (g git) onlyTouched(ctx context.Context, d delta) bool {
	if !d.From.Mode.regular() || d.From.Mode != d.To.Mode {
		return false
	}
	id, err := g.line(ctx, "hash-object", "--", d.Path)
	return err == nil && id == d.From.ID
}

// asStored returns the versions that git add would make of the chosen regular files. Their objects go to bungyo's store.
func (r *Repo) asStored(ctx context.Context, files []file, chosen pathSet) (entries, error) {
	files = slices.DeleteFunc(slices.Clone(files), func(f file) bool { return !chosen.has(f.path) || !f.mode().regular() })
	var quoted strings.Builder
	for _, f := range files {
		fmt.Fprintf(&quoted, "\"%s\"\n", pathEscaper.Replace(f.path))
	}
	ids, err := r.storing().feed(ctx, strings.NewReader(quoted.String()), "hash-object", "-w", "--stdin-paths")
	if err != nil {
		return nil, fmt.Errorf("git could not add a changed file as it is; mend the file, or its filter or encoding: %w", err)
	}
	versions := entries{}
	for i, id := range strings.Fields(ids) {
		versions[files[i].path] = version{files[i].mode(), id}
	}
	return versions, nil
}

// inOneForm returns a snapshot with the old version of each delta, and with the working or staged versions.
// All come from git's own form, so what git converts by itself is no change of the user's.
func (r *Repo) inOneForm(ctx context.Context, snapshot Tree, deltas []delta, working, staged entries) (span Span, err error) {
	old := entries{}
	for _, d := range deltas {
		if !old[d.Path].exists() { // a file that has only left the index is listed again, as untracked
			old[d.Path] = d.From
		}
	}
	converted := r.converted(ctx, slices.AppendSeq(deltaPaths(deltas), maps.Keys(staged))) // people read those as they are on disk
	from, storedWithCRLF, err := r.withVersions(ctx, snapshot, old, converted)
	if err != nil {
		return span, err
	}
	for _, name := range storedWithCRLF { // git add leaves their line endings, though git hash-object does not
		delete(working, name)
	}
	maps.Copy(working, staged)
	to, _, err := r.withVersions(ctx, snapshot, working, converted)
	return Span{From: from, To: to}, err
}

// withVersions returns a tree with these versions from git, and those of them that have CRLF.
// The converted ones are put there as git would check them out.
func (r *Repo) withVersions(ctx context.Context, base Tree, versions entries, converted pathSet) (_ Tree, withCRLF []string, _ error) {
	var names, ids []string
	for name, v := range versions {
		if v.exists() {
			names = append(names, name)
			ids = append(ids, v.ID)
		}
	}
	user := r.user.withEnv(fmt.Sprintf(`GIT_ALTERNATE_OBJECT_DIRECTORIES="%s"`, pathEscaper.Replace(r.store.objects())))
	tree, err := r.store.edit(ctx, base, len(versions), func(e editor) error {
		for name := range versions {
			e.remove(name)
		}
		return user.blobs(ctx, ids, func(i int, blob io.Reader) error {
			name, v := names[i], versions[names[i]]
			if converted.has(name) && v.Mode.regular() {
				content, err := user.run(ctx, "cat-file", "--filters", "--path="+name, v.ID)
				return cmp.Or(err, e.put(name, v.Mode, []byte(content)))
			}
			content, err := io.ReadAll(blob)
			if bytes.Contains(content, []byte("\r\n")) {
				withCRLF = append(withCRLF, name)
			}
			return cmp.Or(err, e.put(name, v.Mode, content))
		})
	})
	return tree, withCRLF, err
}
