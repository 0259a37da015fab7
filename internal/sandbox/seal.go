package sandbox

import (
	"slices"

	"bungyo/internal/base/abspath"
)

// A Seal keeps other versions of the repository from commands. Under one, they do not get those of the user's caches
// whose entries cannot be told apart by name, since any of them may have been made from such a version.
type Seal struct {
	// Deny lists paths that stay hidden whatever would show them: PATH, a cache or Options.Read.
	Deny []string
	// GoBuilds stands in for the user's Go build cache. It need not exist.
	GoBuilds string
}

// Denies reports whether a path stays hidden. s may be nil.
func (s *Seal) Denies(path string) bool { return s != nil && abspath.WithinAny(s.Deny, path) }

// seal comes after all other rules, and overrides those that would show what it denies.
func (j *job) seal() {
	if j.options.Seal == nil {
		return
	}
	j.rules = slices.DeleteFunc(j.rules, func(r rule) bool {
		layersDenied := r.access == layered && slices.ContainsFunc(r.sources, j.options.Seal.Denies)
		return layersDenied || j.options.Seal.Denies(r.path)
	})
	j.hide(j.options.Seal.Deny...)
	j.hide(j.user.tools.OpaqueCaches...)
}

// Places returns the directories of the user's that commands can read: toolchains, and caches of named downloads.
func (s *Sandbox) Places() (toolchains, downloads []string) {
	for _, r := range slices.Concat(s.user().rules, readRules(s.options.Read)) {
		if r.access == readable {
			toolchains = append(toolchains, r.path)
		}
	}
	return toolchains, s.user().tools.Caches
}
