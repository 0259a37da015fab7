package workspace

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/secret"
)

// offline returns the user's git, kept from downloading what a partial clone lacks.
func (r *Repo) offline() git { return r.user.withEnv("GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=") }

// reading returns a git with none of the user's settings that writes to objects, and reads the store's and the user's too.
func (r *Repo) reading(objects string) git {
	return r.store.over(objects, append(r.userObjects(), r.store.objects())).
		withEnv("GIT_SHALLOW_FILE=" + filepath.Join(r.commonDir, "shallow"))
}

// over returns a git that has only these object directories.
func (s *store) over(objects string, borrowed []string) git {
	var quoted []string
	for _, dir := range borrowed {
		quoted = append(quoted, `"`+pathEscaper.Replace(dir)+`"`)
	}
	return s.git.withEnv("GIT_OBJECT_DIRECTORY="+objects, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strings.Join(quoted, ":"))
}

// objectDirs adds an object directory, and those that it borrows from, to dirs.
func objectDirs(dirs []string, dir string) []string {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || slices.Contains(dirs, dir) {
		return dirs
	}
	dirs = append(dirs, dir)
	alternates, _ := os.ReadFile(filepath.Join(dir, "info", "alternates"))
	for other := range strings.SplitSeq(string(alternates), "\n") {
		dirs = objectDirs(dirs, abspath.From(dir, other))
	}
	return dirs
}

const asCommit = "^{commit}"

// lookUp sorts ids by whether git finds them, with a suffix such as asCommit.
func (g git) lookUp(ctx context.Context, ids []string, suffix string) (found, missing pathSet, err error) {
	if len(ids) == 0 {
		return nil, nil, nil
	}
	input := strings.NewReader(strings.Join(ids, suffix+"\n") + suffix + "\n")
	out, err := g.feed(ctx, input, "cat-file", "--batch-check=%(objectname)", "--buffer")
	for i, line := range slices.Collect(strings.Lines(out)) {
		if strings.Contains(line, " ") {
			missing = append(missing, ids[i])
		} else {
			found = append(found, ids[i])
		}
	}
	return found, missing, err
}

// revisionRange returns the input for git rev-list that names what tips lead to, and others do not.
func revisionRange(tips, others []string) string {
	var lines strings.Builder
	for _, id := range tips {
		lines.WriteString(id + "\n")
	}
	for _, id := range others {
		lines.WriteString("^" + id + "\n")
	}
	return lines.String()
}

func (g git) listRevisions(ctx context.Context, revisions string, out io.Writer, flags ...string) error {
	args := slices.Concat([]string{"rev-list", "--ignore-missing"}, flags, []string{"--stdin"})
	return g.pipe(ctx, strings.NewReader(revisions), out, args...)
}

// reaches reports whether tips lead to each of the commits.
func (g git) reaches(ctx context.Context, tips, commits []string) bool {
	var lost strings.Builder
	kept, _, _ := g.lookUp(ctx, commits, asCommit) // after an error, some are missing
	return len(kept) == len(commits) && g.listRevisions(ctx, revisionRange(commits, tips), &lost, "-1") == nil && lost.Len() == 0
}

// searchCommits looks at the path of every version of a file that a range of commits brought in.
// It adds those of secret files to secrets, and reports whether any is hidden.
func (r *Repo) searchCommits(ctx context.Context, g git, revisions string, secrets map[delta]bool) (hidden bool, err error) {
	var commits strings.Builder
	if err := g.listRevisions(ctx, revisions, &commits); err != nil {
		return false, err
	}
	stream, stop := g.stream(ctx, commits.String(), "diff-tree", "--stdin", "--root", "--no-commit-id", "-r", "-c", "-z", "--raw")
	defer stop()
	isSecret := map[string]bool{}
	for {
		header, _ := stream.ReadString(0) // the next read meets the error again
		name, err := stream.ReadString(0)
		if err == io.EOF {
			return hidden, nil
		} else if err != nil {
			return hidden, err
		}
		name = strings.TrimSuffix(name, "\x00")
		if _, seen := isSecret[name]; !seen {
			isSecret[name] = r.holdsSecrets(name)
			hidden = hidden || r.Withheld().Hides(name)
		}
		if isSecret[name] {
			fields := strings.Fields(header) // a mode for each parent and the commit, then their ids, then the status
			secrets[delta{Path: name, To: version{mode(fields[len(fields)/2-1]), fields[len(fields)-2]}}] = true
		}
	}
}

func (r *Repo) holdsSecrets(name string) bool {
	return secret.IsFile(name) || r.secretConfigs().has(name)
}

// packCommits adds a range of commits to an object directory, and keeps the number of its packs small.
func (g git) packCommits(ctx context.Context, objects, revisions string) error {
	const mostPacks = 16
	err := g.pack(ctx, objects, func(w *bufio.Writer) error {
		return g.listRevisions(ctx, revisions, w, "--objects", "--missing=allow-any")
	})
	if err == nil && len(disk.Glob(filepath.Join(objects, "pack"), "*.pack")) > mostPacks {
		_, _ = g.withEnv("GIT_ALTERNATE_OBJECT_DIRECTORIES=").run(ctx, "repack", "-q", "-d", "-n", "--geometric=2", "--no-write-bitmap-index")
	}
	return err
}

// pack writes the objects that list names to the directory that g writes to.
func (g git) pack(ctx context.Context, objects string, list func(*bufio.Writer) error) error {
	prefix := filepath.Join(objects, "pack", "pack")
	_, err := g.produce(ctx, list, "pack-objects", "-q", "--non-empty", "--window=0", "--delta-base-offset", prefix)
	return err
}

// learnVersions adds the values in those of the versions that are secret files.
func (r *Repo) learnVersions(ctx context.Context, g git, versions []delta) error {
	r.learning.Lock()
	defer r.learning.Unlock()
	versions = slices.DeleteFunc(slices.Clone(versions), func(d delta) bool {
		return !d.To.Mode.regular() || !r.holdsSecrets(d.Path) || r.versionsRead[d]
	})
	present, _, err := g.lookUp(ctx, newPathSet(newIDs(versions)), "") // a partial clone lacks some
	if err != nil || len(present) == 0 {
		return err
	}
	versions = slices.DeleteFunc(versions, func(d delta) bool { return !present.has(d.To.ID) })
	err = g.blobs(ctx, newIDs(versions), func(i int, blob io.Reader) error {
		content, err := io.ReadAll(io.LimitReader(blob, maxSecretFile))
		if name := versions[i].Path; secret.IsFile(name) {
			r.Secrets().AddFile(name, content)
		} else {
			r.Secrets().AddConfig(name, content)
		}
		r.versionsRead[versions[i]] = err == nil
		return err
	})
	tracked, _ := r.offline().tracked(ctx, ".") // without them, more is redacted
	r.findOrdinaryWords(ctx, tracked)
	return err
}

// parseListing reads the output of git ls-tree -z or ls-files -z --stage, in which the id is the field with this index.
// Each entry is a delta that adds it.
func parseListing(out string, idField int) (listed []delta) {
	for _, record := range records(out) {
		header, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(header)
		listed = append(listed, delta{Path: name, To: version{mode(fields[0]), fields[idField]}})
	}
	return listed
}

// entries are versions by path.
type entries map[string]version

func newVersions(deltas []delta) entries {
	versions := make(entries, len(deltas))
	for _, d := range deltas {
		versions[d.Path] = d.To
	}
	return versions
}

// versionsAt returns what a tree or commit has at these paths. That may be a directory or a submodule.
func (g git) versionsAt(ctx context.Context, tree string, paths []string) (entries, error) {
	found := entries{}
	for some := range slices.Chunk(paths, 200) { // to fit a command line
		out, err := g.withFlags("--literal-pathspecs").run(ctx, append([]string{"ls-tree", "-t", "-z", tree, "--"}, some...)...)
		if err != nil {
			return nil, err
		}
		for _, d := range parseListing(out, 2) {
			if slices.Contains(some, d.Path) {
				found[d.Path] = d.To
			}
		}
	}
	return found, nil
}

// inHead is versionsAt for the user's HEAD, which has nothing before the first commit.
func (r *Repo) inHead(ctx context.Context, paths []string) (entries, error) {
	found, err := r.offline().versionsAt(ctx, "HEAD", paths)
	if err != nil && r.commitOf(ctx, "HEAD") == "" {
		return entries{}, ctx.Err()
	}
	return found, err
}
