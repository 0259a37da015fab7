package source

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/toolchain"
)

// maxReexports bounds the chain of packages through which a name is followed.
const maxReexports = 3

// reexportSyntax matches the imports of names from another package.
var reexportSyntax = map[*toolchain.Toolchain]func() *regexp.Regexp{
	toolchain.Python: lazy.Regexp(`(?m)^\s*from (?P<module>\w[\w.]*) import (?P<names>\([^)]*\)|.*)`),
	toolchain.Node:   lazy.Regexp(`\b(?:import|export)\b(?P<names>[^'";()=]*)\bfrom\s*['"](?P<module>[^.'"\n][^'"\n]*)`),
	toolchain.Rust:   lazy.Regexp(`\bpub use (?:::)?(?P<module>\w+)(?P<names>[^;]*)`),
}

// reexported finds a name that a dependency takes from another one, as pytest takes all
// of its own from _pytest, and vitest many from @vitest/runner.
func (v *view) reexported(files []string, symbol string, hops int) []Excerpt {
	owner, _, _ := strings.Cut(symbol, ".")
	files = slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		isEntry := slices.Contains([]string{"__init__", "index", "lib"}, stem(strings.TrimSuffix(path.Base(name), ".d.ts")))
		return !isEntry || v.isOwnCode(name)
	})
	slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	for _, name := range files[:min(len(files), maxSymbolFiles)] {
		syntax := reexportSyntax[toolchain.OfExtension(path.Ext(name))]
		doc, err := v.load(name)
		if syntax == nil || err != nil {
			continue
		}
		for _, match := range syntax().FindAllStringSubmatch(doc.text, -1) {
			original := originalName(match[syntax().SubexpIndex("names")], owner)
			if original == "" {
				continue
			}
			module, err := v.locate(depPrefix + match[syntax().SubexpIndex("module")])
			if err != nil {
				continue
			}
			if found, _ := v.declaredIn(module, original+symbol[len(owner):], hops); len(found) > 0 {
				return found
			}
		}
	}
	return nil
}

// originalName returns what a module calls a name that an import of these names brings in, or "".
func originalName(names, name string) string {
	words := strings.FieldsFunc(names, func(r rune) bool { return strings.ContainsRune(" \t\r\n,:(){}", r) })
	switch i := slices.Index(words, name); {
	case i >= 2 && words[i-1] == "as":
		return words[i-2]
	case i >= 0 || slices.Contains(words, "*"):
		return name
	}
	return ""
}

// isAlias reports whether a declaration only says that a name is some module's export.
func isAlias(e Excerpt) bool {
	return e.From == e.To && strings.Contains(e.Text, ": typeof import(")
}
