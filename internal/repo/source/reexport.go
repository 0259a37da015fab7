package source

import (
	"path"
	"slices"
	"strings"
)

// maxReexports bounds the chain of packages through which a name is followed.
const maxReexports = 3

// reexported finds a name that a dependency takes from another one, as pytest takes all
// of its own from _pytest, and vitest many from @vitest/runner.
func (v *view) reexported(files []string, symbol string, hops int) []Excerpt {
	if hops == 0 {
		return nil
	}
	owner, _, _ := strings.Cut(symbol, ".")
	files = slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		entry := slices.Contains([]string{"__init__", "index", "lib"}, stem(strings.TrimSuffix(path.Base(name), ".d.ts")))
		return !entry || v.isOwnCode(name)
	})
	slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	for _, doc := range v.loadAll(files[:min(len(files), maxSymbolFiles)]) {
		for _, imp := range imports(doc) {
			name := imp.original(owner)
			if name == "" {
				continue
			}
			if found := v.inPackage(imp.module, name+symbol[len(owner):], hops-1); len(found) > 0 {
				return found
			}
		}
	}
	return nil
}

// isAlias reports whether a declaration only says that a name is some module's export.
func isAlias(e Excerpt) bool {
	return e.From == e.To && strings.Contains(e.Text, ": typeof import(")
}

// inPackage looks for a symbol in the dependency that an import names.
func (v *view) inPackage(module, symbol string, hops int) []Excerpt {
	p, err := v.locate(depPrefix + module)
	if err != nil {
		return nil
	}
	files := []string{p.name}
	if p.dir {
		files, _ = v.filesUnder(p) // what cannot be listed declares nothing
	}
	if found := v.declarations(files, symbol); len(found) > 0 {
		return found
	}
	return v.reexported(files, symbol, hops)
}
