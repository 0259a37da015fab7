package sandbox

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"bungyo/internal/base/abspath"
	"bungyo/internal/sandbox/helper"
)

// A rule says what a command finds at and below a path. The rule with the longest path decides; of those with the
// same path, the last. A path under no rule is out of reach. Each tier enforces the same list in its own way.
type rule struct {
	path   string
	access helper.Kind
	// sources, which only the Full tier can have, are the real directories that appear at path instead of
	// path itself. For layered access they are an overlay's upper, work and lower directories.
	sources []string
}

// The kinds of access. Each is the mount that gives it in the Full tier.
const (
	hidden   = helper.Cover
	readable = helper.ReadOnly
	writable = helper.Writable
	layered  = helper.Overlay // writable, over directories that stay as they are
	alias    = helper.Link    // a symbolic link outside, to sources[0]
)

// show lets the command read those of the paths that exist.
func (j *job) show(paths ...string) { j.rules = append(j.rules, readRules(paths)...) }

func readRules(paths []string) (rules []rule) {
	for _, path := range paths {
		resolved, err := filepath.EvalSymlinks(path)
		if err != nil || !filepath.IsAbs(path) {
			continue
		}
		rules = append(rules, rule{path: resolved, access: readable})
		if path = filepath.Clean(path); path != resolved {
			rules = append(rules, rule{path, alias, []string{resolved}})
		}
	}
	return rules
}

func (j *job) hide(paths ...string) { j.rules = append(j.rules, hideRules(paths)...) }

func hideRules(paths []string) (rules []rule) {
	for _, path := range paths {
		if filepath.IsAbs(path) {
			rules = append(rules, rule{path: abspath.Resolve(path), access: hidden})
		}
	}
	return rules
}

// allowWrites makes the real directory dir writable, at the path where the command finds it.
func (j *job) allowWrites(path, dir string) {
	j.rules = append(j.rules, rule{path, writable, []string{dir}})
}

// showMachine adds the rules for everything outside the command's own directories.
func (j *job) showMachine() {
	j.hide(j.user.home)
	j.rules = append(j.rules, j.user.rules...)
	// Another checkout of the repository, its objects, and git's settings with their tokens.
	if gitDir := j.view.GitDir; filepath.Base(gitDir) == ".git" {
		j.hide(filepath.Dir(gitDir))
	} else {
		j.hide(gitDir)
	}
	if j.command.Network {
		j.show("/etc/resolv.conf") // often a link into /run, and replaced when the network changes
	}
	j.show(j.options.Read...)
	j.hide(j.options.Hide...)
	// Nothing shows the user's own version of a file that the copy has.
	j.rules = slices.DeleteFunc(j.rules, func(r rule) bool { return abspath.Within(j.view.Root, r.path) })
	j.hide(j.options.CacheDir, j.view.Scratch, j.view.Root)
}

// normalizeRules puts a directory's rule before those of the paths below it, and drops those that change nothing.
func normalizeRules(rules []rule) (normalized []rule) {
	last := map[string]rule{}
	for _, r := range rules {
		last[r.path] = r
	}
	ordered := slices.SortedFunc(maps.Values(last), func(a, b rule) int { return cmp.Compare(a.path, b.path) })
	for _, r := range ordered {
		outer := ruleAt(normalized, r.path)
		if r.sources != nil || r.access != outer.access || outer.sources != nil {
			normalized = append(normalized, r)
		}
	}
	return normalized
}

// ruleAt returns the rule that decides a path, among normalized rules.
func ruleAt(normalized []rule, path string) rule {
	for _, r := range slices.Backward(normalized) {
		if r.access != alias && abspath.Within(r.path, path) {
			return r
		}
	}
	return rule{access: hidden}
}
