package secret

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
)

// HasPatterns reports whether the user withholds any files by pattern.
func (p *Paths) HasPatterns() bool { return len(p.Hidden)+len(p.Denied) > 0 }

// Anchor sets the checkout, and adds to the globs the other spellings of the files that they name there.
// worktrees are the repository's other checkouts. One that lies inside this one has the same files again.
func (p *Paths) Anchor(root string, worktrees []string) {
	p.Root = root
	p.written = p.Hidden
	for _, globs := range []*[]string{&p.Hidden, &p.Denied} {
		var all []string
		for _, glob := range *globs {
			all = append(all, p.readings(glob)...)
		}
		*globs = all
		for _, dir := range worktrees {
			inside, isInside := strings.CutPrefix(dir, root+"/")
			for _, glob := range all {
				if isInside && !path.IsAbs(glob) && !strings.HasPrefix(glob, "**/") {
					*globs = append(*globs, path.Join(globEscaper.Replace(inside), glob))
				}
			}
		}
	}
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)

// readings returns all that a glob may mean. Its brackets may be part of a name, as in app/[id].
func (p *Paths) readings(glob string) []string {
	if !strings.Contains(glob, "[") || strings.Contains(glob, `\`) {
		return p.places(glob)
	}
	return append(p.places(glob), p.places(strings.ReplaceAll(glob, "[", `\[`))...)
}

// places returns a glob, and the glob for where its start really is: that may be a link, lead out of the checkout,
// or be an absolute path that was taken for a relative one.
func (p *Paths) places(glob string) []string {
	start, rest := strings.TrimPrefix(glob, "**/"), ""
	if strings.ContainsAny(start, `*?[{\`) {
		start, rest = doublestar.SplitPattern(start)
	}
	place := start
	if !path.IsAbs(start) {
		place = path.Join(p.Root, start)
		if !disk.Exists(place) && p.meansAbsolute(glob, "/"+start) {
			place = "/" + start
		}
	}
	place = abspath.Resolve(place)
	if abspath.Within(p.Root, place) {
		place, _ = filepath.Rel(p.Root, place) // both are absolute
	}
	if isAll := place == "." && rest == ""; isAll || place == start {
		return []string{glob}
	}
	return []string{glob, path.Join(globEscaper.Replace(place), rest)}
}

// meansAbsolute reports whether a glob that names nothing in the checkout names a place on the machine. /bin does not.
func (p *Paths) meansAbsolute(glob, place string) bool {
	if strings.HasPrefix(glob, "**/") {
		return false
	}
	isDeepAndThere := strings.Count(place, "/") > 1 && disk.Exists(place)
	return isDeepAndThere || abspath.Within(p.Root, abspath.Resolve(place))
}

// Outside returns the files and directories that absolute globs match.
func Outside(globs []string) (paths []string) {
	for _, glob := range globs {
		if path.IsAbs(glob) {
			shallow := strings.ReplaceAll(strings.TrimSuffix(glob, "/**"), "**", "*") // a whole disk takes too long
			matches, _ := doublestar.FilepathGlob(shallow)
			paths = append(paths, matches...)
		}
	}
	return paths
}

// Unmatched returns the globs of Hidden that match nothing outside, and nothing at or below these paths of the checkout.
func (p *Paths) Unmatched(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(p.written), func(glob string) bool {
		readings := p.readings(glob)
		matches := func(name string) bool { return p.covers(readings, name) }
		matchesBelow := func(dir string) (found bool) {
			_ = fs.WalkDir(os.DirFS(p.Root), dir, func(name string, _ fs.DirEntry, _ error) error {
				if found = matches(name); found {
					return fs.SkipAll
				}
				return nil
			})
			return found
		}
		return slices.ContainsFunc(paths, matches) || len(Outside(readings)) > 0 || slices.ContainsFunc(paths, matchesBelow)
	})
}
