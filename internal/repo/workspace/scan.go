package workspace

import (
	"context"
	"os"
	"path"
	"slices"

	"bungyo/internal/repo/toolchain"
	"bungyo/internal/secret"
)

// A filter says whether a file counts, or whether a directory can hold any that
// do. It is asked only about the entries of directories that it accepted.
type filter func(path string, isDir bool) bool

// counts returns the filter of the copy's snapshots. It goes by the user's ignore
// rules, so that editing .gitignore neither lets dependencies in nor hides code.
func (c *Copy) counts(root *os.Root) filter {
	// The exception is the usual build output, which a new project ignores in the change that first makes it.
	ownRules := &ignorer{
		outermost: func(dir string) *rules {
			if dir == "." {
				return &rules{}
			}
			return nil
		},
		gitignore: func(dir string) string {
			content, _ := readContent(root, inside(dir, ".gitignore"), modeFile)
			return string(content)
		},
	}
	return func(name string, isDir bool) bool {
		base := path.Base(name)
		switch {
		case c.repo.Withheld().Hides(name):
			return false
		case isDir && len(c.tracked.below(name)) > 0:
			return true
		case !isDir && c.tracked.has(name):
			return !c.hiding || !secret.IsFile(name)
		case isDisposable(base) || c.shown.has(name) || c.carried.has(name) || c.rules.ignores(name, isDir):
			return false
		case !isDir:
			return !secret.IsFile(name)
		case isDependencyDir(base), isOutputDir(base) && ownRules.ignores(name, true):
			return false
		}
		return !slices.ContainsFunc(toolchain.IgnoreMarks, func(mark string) bool {
			_, err := root.Lstat(inside(name, mark))
			return err == nil
		})
	}
}

// A scan is what was found in a copy.
type scan struct {
	files   []file
	leftOut []string // everything else, without the contents of directories
	empty   []string // accepted directories with nothing in them
}

// scan lists the copy. Without stamped, files have only their paths.
func (c *Copy) scan(ctx context.Context, accept filter, stamped bool) (scan, error) {
	found := scan{files: make([]file, 0, len(c.known.Files)+64)}
	var visit func(*directory)
	visit = func(d *directory) {
		if len(d.entries) == 0 && d.path != "." {
			collect(d, &found.empty, d.path)
		}
		for _, e := range d.entries {
			name := inside(d.path, e.Name())
			special := !e.IsDir() && modeOf(e.Type()) == modeNone
			if isDotGit(e.Name()) || special || !accept(name, e.IsDir()) {
				collect(d, &found.leftOut, name)
			} else if e.IsDir() {
				d.enter(e.Name(), visit)
			} else if f, ok := d.file(e.Name()); ok {
				collect(d, &found.files, f)
			}
		}
	}
	err := (&walker{stamped: stamped, repair: true}).run(ctx, c.Dir(), visit)
	return found, err
}
