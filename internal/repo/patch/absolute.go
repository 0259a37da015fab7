package patch

import (
	"slices"

	"bungyo/internal/base/abspath"
)

// Below returns the patch for an author who knows the directory by any of these absolute paths, as their commands
// and errors show it. Other absolute paths are still refused.
func (p Patch) Below(dirs ...string) Patch {
	relative := func(name string) string {
		for _, dir := range dirs {
			if rel, within := abspath.Relative(dir, name); within {
				return rel
			}
		}
		return name
	}
	p.sections = slices.Clone(p.sections)
	for i, s := range p.sections {
		p.sections[i].path = relative(s.path)
		p.sections[i].moveTo = relative(s.moveTo)
	}
	return p
}
