package workspace

import (
	"context"
	"os"
	"path"
	"slices"
	"sync"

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
	all := scan{files: make([]file, 0, len(c.known.Files)+64)}
	var mu sync.Mutex
	var visit func(*directory) error
	visit = func(d *directory) error {
		here, err := scanDir(d, accept, stamped, visit)
		mu.Lock()
		defer mu.Unlock()
		all.files = append(all.files, here.files...)
		all.leftOut = append(all.leftOut, here.leftOut...)
		if len(d.entries) == 0 && d.path != "." {
			all.empty = append(all.empty, d.path)
		}
		return err
	}
	err := (&walker{repair: true}).run(ctx, c.Dir(), visit)
	return all, err
}

func scanDir(d *directory, accept filter, stamped bool, visit func(*directory) error) (here scan, err error) {
	here.files = make([]file, 0, len(d.entries))
	for _, e := range d.entries {
		f := file{path: inside(d.path, e.name)}
		special := !e.isDir() && !e.isFile()
		switch {
		case isDotGit(e.name) || special || !accept(f.path, e.isDir()):
			here.leftOut = append(here.leftOut, f.path)
		case e.isDir():
			err = d.enter(e.name, visit)
		case !stamped:
			here.files = append(here.files, f)
		default:
			if f, err = d.stat(e.name, f.path); f.mode() != modeNone {
				here.files = append(here.files, f)
			}
		}
		if err != nil {
			break
		}
	}
	return here, err
}
