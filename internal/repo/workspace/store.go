package workspace

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/flock"
)

// A mode is the kind of a tree's entry, as git writes it.
type mode string

const (
	modeNone mode = ""
	modeFile mode = "100644"
	modeExec mode = "100755"
	modeLink mode = "120000"
	modeTree mode = "040000"
)

func modeOf(m fs.FileMode) mode {
	switch {
	case m.Type() == fs.ModeSymlink:
		return modeLink
	case !m.IsRegular():
		return modeNone
	case m&0o100 != 0:
		return modeExec
	}
	return modeFile
}

func (m mode) regular() bool { return m == modeFile || m == modeExec }

// perm returns the permissions of a new file, before the umask.
func (m mode) perm() fs.FileMode {
	if m == modeExec {
		return 0o777
	}
	return 0o666
}

// A version is what a tree has at a path. The zero version means that there is no file.
type version struct {
	Mode mode
	ID   string
}

func (v version) exists() bool { return v.Mode != modeNone }

// asFile returns no version in place of a directory or a submodule.
func (v version) asFile() version {
	if v.Mode == modeTree || v.isSubmodule() {
		return version{}
	}
	return v
}

func (v version) isSubmodule() bool { return v.Mode == "160000" }

// sameContent compares versions apart from the executable bit.
func (v version) sameContent(w version) bool {
	return v.ID == w.ID && v.Mode.regular() == w.Mode.regular()
}

// A delta is a path at which two trees differ.
type delta struct {
	Path     string
	From, To version
	// MovedFrom is set only by a diff that looks for renames.
	MovedFrom string
}

func (d delta) deletes() bool { return !d.To.exists() }

// A store is bungyo's own bare repository for one checkout. Its refs are written
// as plain files, so that git never takes a lock in it that a kill could leave.
type store struct {
	git          git
	path, format string
}

const storeLock = "store.flock" // shared by writers; exclusive for pruning

func newStore(user git, path, format string) *store {
	env := append(without(user.env, "GIT_", "GIT_EXEC_PATH="),
		"GIT_DIR="+path, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "LC_ALL=C")
	return &store{git: git{program: user.program, dir: "/", env: env}, path: path, format: format}
}

func (s *store) objects() string { return filepath.Join(s.path, objectsDir) }

// gitConfig starts the configuration of a repository with the store's kind of object ids.
func (s *store) gitConfig() string {
	if s.format == "sha1" {
		return "[core]\nrepositoryformatversion = 0\n"
	}
	return "[extensions]\nobjectformat = " + s.format + "\n[core]\nrepositoryformatversion = 1\n"
}

// create makes the store unless it exists. HEAD is written last, and shows that the store is complete.
func (s *store) create() error {
	head := filepath.Join(s.path, "HEAD")
	if _, err := os.Stat(head); err == nil {
		return nil
	}
	config := s.gitConfig() + "bare = true\ncompression = 1\nquotepath = false\nattributesFile = " + os.DevNull + "\n"
	if err := errors.Join(
		os.MkdirAll(filepath.Join(s.path, "objects", "pack"), 0o700),
		os.MkdirAll(filepath.Join(s.path, recentRefs), 0o700),
		disk.Replace(filepath.Join(s.path, "config"), []byte(config)),
	); err != nil {
		return err
	}
	return disk.Replace(head, []byte("ref: refs/heads/none\n"))
}

func (s *store) objectID(kind string, content []byte) string {
	h := sha1.New()
	if s.format == "sha256" {
		h = sha256.New()
	}
	fmt.Fprintf(h, "%s %d\x00", kind, len(content))
	h.Write(content)
	return fmt.Sprintf("%x", h.Sum(nil))
}

// An editor changes a tree by writing commands for git fast-import.
type editor struct{ out *bufio.Writer }

var pathEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (e editor) remove(path string) { fmt.Fprintf(e.out, "D \"%s\"\n", pathEscaper.Replace(path)) }

func (e editor) put(path string, m mode, content []byte) error {
	fmt.Fprintf(e.out, "M %s inline \"%s\"\ndata %d\n", m, pathEscaper.Replace(path), len(content))
	_, err := e.out.Write(content)
	return err
}

// edit returns base ("" is the empty tree) as changed by edits, of which there are about n.
func (s *store) edit(ctx context.Context, base Tree, n int, edits func(editor) error) (Tree, error) {
	if n == 0 && base != "" {
		return base, nil
	}
	lock, err := flock.Wait(ctx, filepath.Join(s.path, storeLock), flock.Shared)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	if err := s.create(); err != nil {
		return "", err
	}
	g := s.git
	if n < 100 {
		// Git unpacks so few objects and deletes the pack, so syncing the pack would waste time.
		g = g.withFlags("-c", "core.fsync=none")
	}
	out, err := g.produce(ctx, func(w *bufio.Writer) error {
		// A random committer gives the pack a new name, so it cannot clash with one that a killed import left.
		fmt.Fprintf(w, "commit refs/import\nmark :1\ncommitter %s <> 0 +0000\ndata 0\n", rand.Text())
		if base != "" {
			fmt.Fprintf(w, "M 040000 %s \"\"\n", base)
		}
		if err := edits(editor{w}); err != nil {
			return err
		}
		_, err := w.WriteString("reset refs/import\nls :1 \"\"\ndone\n")
		return err
	}, "fast-import", "--quiet", "--done", "--depth=0")
	if exitCode(err) > 0 {
		return "", fmt.Errorf("%w; if the disk has room, delete %s, which loses only undo history and unfinished work", err, s.path)
	} else if err != nil {
		return "", err
	}
	var tree Tree
	if _, err := fmt.Sscanf(out, "040000 tree %s", &tree); err != nil {
		return "", fmt.Errorf("git fast-import answered %q", out)
	}
	return tree, s.mark(recentRefs, tree)
}

// apply returns base with the new version of each delta.
func (s *store) apply(ctx context.Context, base Tree, deltas []delta) (Tree, error) {
	return s.edit(ctx, base, len(deltas), func(e editor) error {
		// Removals go first: a file may take the place of a directory.
		for _, d := range deltas {
			if !d.To.exists() {
				e.remove(d.Path)
			}
		}
		for _, d := range deltas {
			if d.To.exists() {
				fmt.Fprintf(e.out, "M %s %s \"%s\"\n", d.To.Mode, d.To.ID, pathEscaper.Replace(d.Path))
			}
		}
		return nil
	})
}

// diffTree returns the output of git diff-tree.
func (s *store) diffTree(ctx context.Context, from, to Tree, flags ...string) (string, error) {
	if err := s.use(from, to); err != nil || from == to {
		return "", err
	}
	return s.git.run(ctx, append(append([]string{"diff-tree", "-r"}, flags...), string(from), string(to))...)
}

func (s *store) deltas(ctx context.Context, from, to Tree, flags ...string) ([]delta, error) {
	if err := s.use(from, to); err != nil || from == to {
		return nil, err
	}
	return s.git.raw(ctx, "diff-tree", append(flags, string(from), string(to))...)
}

// raw returns the deltas that one of git's diff commands finds. It follows no renames, unless it is told to.
func (g git) raw(ctx context.Context, command string, args ...string) ([]delta, error) {
	out, err := g.run(ctx, append([]string{command, "-r", "-z", "--raw", "--no-renames"}, args...)...)
	if err != nil {
		return nil, err
	}
	deltas, _ := parseRaw(out)
	return deltas, nil
}

// parseRaw reads the records of diff --raw -z, and returns what follows them.
func parseRaw(out string) (deltas []delta, rest string) {
	for strings.HasPrefix(out, ":") {
		var d delta
		var header string
		header, out, _ = strings.Cut(out[1:], "\x00")
		d.Path, out, _ = strings.Cut(out, "\x00")
		fields := strings.Fields(header)
		if strings.HasPrefix(fields[4], "R") {
			d.MovedFrom = d.Path
			d.Path, out, _ = strings.Cut(out, "\x00")
		}
		if fields[0] != "000000" {
			d.From = version{mode(fields[0]), fields[2]}
		}
		if fields[1] != "000000" {
			d.To = version{mode(fields[1]), fields[3]}
		}
		deltas = append(deltas, d)
	}
	return deltas, out
}

func deltaPaths(deltas []delta) pathSet {
	paths := make([]string, len(deltas))
	for i, d := range deltas {
		paths[i] = d.Path
	}
	return newPathSet(paths)
}

// newIDs returns the id of each delta's new version, in order.
func newIDs(deltas []delta) []string {
	ids := make([]string, len(deltas))
	for i, d := range deltas {
		ids[i] = d.To.ID
	}
	return ids
}
