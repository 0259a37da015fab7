package sandbox

import (
	"slices"

	"bungyo/internal/base/disk"
)

// A Reach is what commands may read, for a program that confines its commands itself. The longest path decides.
type Reach struct {
	Readable []string
	// Hidden are the exceptions below the readable paths.
	Hidden []string
}

// Reach returns what commands in a view may read, and the paths in more too, less those in except.
// The copy itself is left to the caller.
func (s *Sandbox) Reach(view View, more, except []string) (reach Reach) {
	j := job{options: s.options, user: s.user(), view: view}
	j.showMachine()
	j.show(slices.Concat(j.user.tools.Caches, j.user.tools.OpaqueCaches, more)...)
	if s.options.Seal != nil {
		j.show(s.options.Seal.GoBuilds)
	}
	j.hide(except...)
	j.seal()
	for _, r := range normalizeRules(j.rules) {
		switch {
		case r.access == readable:
			reach.Readable = append(reach.Readable, r.path)
		case r.access == hidden && disk.Exists(r.path):
			reach.Hidden = append(reach.Hidden, r.path)
		}
	}
	return reach
}

// Withholds returns [Options.Withholds].
func (s *Sandbox) Withholds() func(name string) bool { return s.options.Withholds }
