package source

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/source/deps"
	"bungyo/internal/repo/source/outline"
	"bungyo/internal/repo/toolchain"
)

// Versions returns the toolchains for the languages of paths, then the installed
// dependencies that those files import. A path need not exist yet. What cannot be
// told from files is left out.
func (f *Files) Versions(ctx context.Context, paths []string) ([]deps.Package, error) {
	v := f.view(ctx)
	var toolchains, packages []deps.Package
	for _, name := range paths {
		name, err := v.normal(name)
		if err != nil || !v.isOwnCode(name) {
			continue
		}
		toolchains = append(toolchains, v.installed.Toolchain(name)...)
		doc, err := v.load(name)
		if err != nil {
			continue
		}
		for _, module := range importedModules(doc) {
			if p, ok := v.installed.Import(name, module); ok && p.Version != "" {
				packages = append(packages, p)
			}
		}
	}
	slices.SortStableFunc(packages, func(a, b deps.Package) int { return strings.Compare(a.Name, b.Name) })
	var all []deps.Package
	for _, p := range slices.Concat(toolchains, packages) {
		// A manifest is untrusted text.
		d := deps.Package{Name: text.Line(p.Name, 200), Version: text.Line(p.Version, 80), Ref: p.Ref}
		if !slices.ContainsFunc(all, func(other deps.Package) bool { return other.Name == d.Name && other.Version == d.Version }) {
			all = append(all, d)
		}
	}
	return all, ctx.Err()
}

// isOwnCode reports whether name is a source file of the repository rather than of a dependency.
func (v *view) isOwnCode(name string) bool {
	return outline.Supports(name) && isOwn(name) && !v.installed.IsDependency(name)
}

// importSyntax matches imports that are not relative. They may be in comments or strings too: only what names an
// installed package counts.
var importSyntax = map[*toolchain.Toolchain]func() *regexp.Regexp{
	toolchain.Go:     lazy.Regexp(`"([\w-]+\.[\w./~-]+)"`),
	toolchain.Python: lazy.Regexp(`(?m)^\s*(?:from (\w[\w.]*) )?import (\([^)]*\)|.*)`),
	toolchain.Node:   lazy.Regexp(`\b(?:from|import|require)\s*\(?['"]([^.'"\n][^'"\n]*)`),
	toolchain.Rust:   lazy.Regexp(`\b(?:use|crate) (?:::)?(\w+)|(?:^|[^\w:])(\w+)::`), // a crate needs no import
}

// importedModules returns the modules that a file depends on, as paths with slashes.
func importedModules(doc *document) (modules []string) {
	extension := strings.ToLower(path.Ext(doc.name))
	language := toolchain.OfExtension(extension)
	if importSyntax[language] == nil {
		return nil
	}
	for _, match := range importSyntax[language]().FindAllStringSubmatch(doc.text, -1) {
		switch {
		case language == toolchain.Python: // in a namespace such as google.cloud, the imported name picks the distribution
			for item := range strings.SplitSeq(strings.Trim(match[2], "()"), ",") {
				if words := strings.Fields(item); len(words) > 0 {
					modules = append(modules, strings.ReplaceAll(path.Join(match[1], words[0]), ".", "/"))
				}
			}
		case strings.Contains(extension, "ts"):
			modules = append(modules, match[1], deps.TypesOf(match[1]))
		default:
			modules = append(modules, cmp.Or(match[1:]...))
		}
	}
	slices.Sort(modules)
	return slices.Compact(modules)
}
