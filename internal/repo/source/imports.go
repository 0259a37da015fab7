package source

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/source/deps"
	"bungyo/internal/repo/toolchain"
)

// importSyntax matches imports. They may be in comments or strings too: only what names an installed package counts.
var importSyntax = map[*toolchain.Toolchain]func() *regexp.Regexp{
	toolchain.Go:     lazy.Regexp(`"(?P<module>[\w-]+\.[\w./~-]+)"`),
	toolchain.Python: lazy.Regexp(`(?m)^\s*(?:from (?P<module>[\w.]+) import (?P<names>\([^)]*\)|.*)|import (?P<module>[\w., ]+))`),
	toolchain.Node:   lazy.Regexp(`\b(?:(?:import|export)\b(?P<names>[^'";()=]*)\bfrom|import|require)\s*\(?['"](?P<module>[^'"\n]+)`),
	// A crate needs no import.
	toolchain.Rust: lazy.Regexp(`\b(?:use|crate) (?:::)?(?P<module>\w+)(?P<names>[^;\n{]*(?:\{[^;]*)?);|(?:^|[^\w:])(?P<module>\w+)::`),
}

// An imported value is a module, as a path with slashes, and the text that says which of its names are taken.
type imported struct{ module, names string }

// imports leaves out those that are relative.
func imports(doc *document) (all []imported) {
	language := toolchain.OfExtension(strings.ToLower(path.Ext(doc.name)))
	if importSyntax[language] == nil {
		return nil
	}
	syntax := importSyntax[language]()
	for _, match := range syntax.FindAllStringSubmatch(doc.text, -1) {
		var modules, names string
		for i, group := range syntax.SubexpNames() {
			switch group {
			case "module":
				modules += match[i]
			case "names":
				names += match[i]
			}
		}
		for _, module := range listed(modules) {
			if strings.HasPrefix(module, ".") {
				continue
			}
			if language == toolchain.Python {
				module = strings.ReplaceAll(module, ".", "/")
			}
			all = append(all, imported{module, names})
		}
	}
	return all
}

// listed returns the first word of each item of a list such as (a, b as c).
func listed(list string) (words []string) {
	for item := range strings.SplitSeq(strings.Trim(list, "()"), ",") {
		if fields := strings.Fields(item); len(fields) > 0 {
			words = append(words, fields[0])
		}
	}
	return words
}

// importedModules returns the modules whose packages a file depends on.
func importedModules(doc *document) (modules []string) {
	extension := path.Ext(doc.name)
	for _, imp := range imports(doc) {
		switch {
		case extension == ".py" && imp.names != "":
			for _, name := range listed(imp.names) { // in a namespace such as google.cloud, the name picks the distribution
				modules = append(modules, path.Join(imp.module, name))
			}
		case strings.Contains(extension, "ts"):
			modules = append(modules, imp.module, deps.TypesOf(imp.module))
		default:
			modules = append(modules, imp.module)
		}
	}
	slices.Sort(modules)
	return slices.Compact(modules)
}

// original returns what the module calls a name that the import brings in, or "" if it does not bring it in.
func (imp imported) original(name string) string {
	words := strings.FieldsFunc(imp.names, func(r rune) bool { return strings.ContainsRune(" \t\n,:(){}", r) })
	switch i := slices.Index(words, name); {
	case i >= 2 && words[i-1] == "as":
		return words[i-2]
	case i >= 0 || slices.Contains(words, "*"):
		return name
	}
	return ""
}
