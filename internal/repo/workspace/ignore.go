package workspace

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/envvar"
	"bungyo/internal/base/lazy"
)

// Ignore rules are matched here, not by git check-ignore. The user's rules must apply to a copy's
// files, and git cannot tell whether a path is a directory unless it exists in the checkout.

// A pattern is one line of a gitignore file.
type pattern struct {
	glob                       string
	negated, dirOnly, anchored bool
}

// toDoublestar removes the differences between git's globs and doublestar's.
var toDoublestar = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
	"[:digit:]", "0-9", "[:alpha:]", "a-zA-Z", "[:alnum:]", "0-9a-zA-Z", "[:lower:]", "a-z",
	"[:upper:]", "A-Z", "[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t\r\n", "[:blank:]", " \t")

func parsePatterns(content string) []pattern {
	var patterns []pattern
	for line := range strings.Lines(strings.TrimPrefix(content, "\uFEFF")) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		for strings.HasSuffix(line, " ") && !strings.HasSuffix(line, `\ `) {
			line = line[:len(line)-1]
		}
		if line == "" || line[0] == '#' {
			continue
		}
		var p pattern
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.dirOnly = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		if strings.HasSuffix(line, "/**") {
			line += "/*" // what is inside, but not the directory itself
		}
		p.glob = toDoublestar.Replace(strings.TrimPrefix(line, "/"))
		if doublestar.ValidatePattern(p.glob) {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

// rules are the patterns that apply inside one directory.
type rules struct {
	outer    *rules // of lower precedence
	prefix   string // of the paths that patterns apply to
	patterns []pattern
	foldCase bool
	excluded bool // the directory itself is ignored, and so is all in it
}

func (r *rules) match(name string, isDir bool) bool {
	if r.excluded {
		return true
	}
	for ; r != nil; r = r.outer {
		relative := name[len(r.prefix):]
		if r.foldCase {
			relative = strings.ToLower(relative)
		}
		base := path.Base(relative)
		for _, p := range slices.Backward(r.patterns) {
			subject := base
			if p.anchored {
				subject = relative
			}
			applies := isDir || !p.dirOnly
			if applies && doublestar.MatchUnvalidated(p.glob, subject) {
				return !p.negated
			}
		}
	}
	return false
}

func (r *rules) extend(dir, content string) *rules {
	if r.foldCase {
		content = strings.ToLower(content)
	}
	return &rules{outer: r, prefix: inside(dir, ""), patterns: parsePatterns(content), foldCase: r.foldCase}
}

// inside joins a name to a directory, which is "." at the top.
func inside(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}

// An ignorer applies the ignore rules of a directory tree. It reads each file once, when it is first needed.
type ignorer struct {
	gitignore func(dir string) string
	outermost func(dir string) *rules // nil unless dir is the top of a repository
	dirs      sync.Map                // the rules inside each
}

func (ig *ignorer) ignores(name string, isDir bool) bool {
	return ig.in(path.Dir(name)).match(name, isDir)
}

func (ig *ignorer) in(dir string) *rules {
	return lazy.Once(&ig.dirs, dir, func() *rules {
		outer := ig.outermost(dir)
		if outer == nil {
			if outer = ig.in(path.Dir(dir)); outer.match(dir, true) {
				return &rules{excluded: true}
			}
		}
		return outer.extend(dir, ig.gitignore(dir))
	})
}

// ignorer returns the rules of the user's checkout.
func (r *Repo) ignorer(ctx context.Context) *ignorer {
	// The rules may be read after ctx ends, and must still be complete.
	ctx = context.WithoutCancel(ctx)
	return &ignorer{
		gitignore: func(dir string) string {
			return readRules(filepath.Join(r.root, dir, ".gitignore"), syscall.O_NOFOLLOW)
		},
		outermost: func(dir string) *rules {
			if dir == "." {
				return r.user.excludes(ctx, dir, r.commonDir)
			}
			if !r.hasDotGit(dir) {
				return nil
			}
			nested := r.nested(dir)
			commonDir, err := nested.commonDir(ctx)
			if err != nil {
				return nil
			}
			return nested.excludes(ctx, dir, commonDir)
		},
	}
}

// hasDotGit reports whether a directory of the checkout may be the top of another repository.
func (r *Repo) hasDotGit(dir string) bool {
	_, err := os.Lstat(filepath.Join(r.root, dir, ".git"))
	return err == nil
}

// nested returns git for a submodule or other repository inside the checkout.
func (r *Repo) nested(dir string) git {
	return r.user.in(filepath.Join(r.root, dir)).withFlags("--git-dir=.git")
}

func (g git) commonDir(ctx context.Context) (string, error) {
	return g.line(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
}

// excludes returns the rules of a repository that are not in its .gitignore files.
func (g git) excludes(ctx context.Context, dir, commonDir string) *rules {
	content, foldCase := g.readExcludes(ctx, commonDir)
	return (&rules{foldCase: foldCase}).extend(dir, content)
}

// readExcludes returns the text of the user's own ignore file, followed by that of info/exclude.
func (g git) readExcludes(ctx context.Context, commonDir string) (content string, foldCase bool) {
	settings := g.settings(ctx)
	for _, s := range settings {
		if s.key == "core.ignorecase" {
			foldCase = slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(s.value))
		}
	}
	global := readRules(g.globalFile(settings, "ignore", "core.excludesfile"), 0)
	local := readRules(filepath.Join(commonDir, "info", "exclude"), 0)
	return global + "\n" + strings.TrimPrefix(local, "\uFEFF"), foldCase
}

// globalFile returns the path of one of the user's own files of rules, which has this name unless the key is set.
func (g git) globalFile(settings []setting, name, key string) string {
	home := envvar.Get(g.env, "HOME")
	global := filepath.Join(home, ".config", "git", name)
	if xdg := envvar.Get(g.env, "XDG_CONFIG_HOME"); xdg != "" {
		global = filepath.Join(xdg, "git", name)
	}
	for _, s := range settings {
		switch rest, inHome := strings.CutPrefix(s.value, "~/"); {
		case s.key != key:
		case inHome:
			global = filepath.Join(home, rest)
		default:
			global = abspath.From(g.dir, s.value)
		}
	}
	return global
}

// readRules returns the content of an ignore file. As in git, an unreadable one is empty.
func readRules(name string, openFlags int) string {
	return string(disk.Head(name, disk.NoLimit, openFlags))
}
