package source

import (
	"context"
	"slices"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/repo/source/deps"
	"bungyo/internal/repo/source/outline"
)

// A Dependency is a toolchain or an installed package.
type Dependency struct {
	Name, Version string
	Ref           string // how to read its source; "" for a toolchain
}

// Versions returns the toolchains for the languages of paths, then the installed
// dependencies that those files import. A path need not exist yet. What cannot be
// told from files is left out.
func (f *Files) Versions(ctx context.Context, paths []string) ([]Dependency, error) {
	v := f.view(ctx)
	var files []string
	for _, name := range paths {
		if name, err := v.normal(name); err == nil && v.isOwnCode(name) && !slices.Contains(files, name) {
			files = append(files, name)
		}
	}
	var toolchains, packages []deps.Package
	for _, name := range files {
		toolchains = append(toolchains, v.installed.Toolchain(name)...)
	}
	for _, doc := range v.loadAll(files) {
		for _, module := range importedModules(doc) {
			if p, ok := v.installed.Import(doc.name, module); ok && p.Version != "" {
				packages = append(packages, p)
			}
		}
	}
	slices.SortStableFunc(packages, func(a, b deps.Package) int { return strings.Compare(a.Name, b.Name) })
	var all []Dependency
	for _, p := range slices.Concat(toolchains, packages) {
		// A manifest is untrusted text.
		d := Dependency{text.Line(p.Name, 200), text.Line(p.Version, 80), p.Ref}
		if !slices.ContainsFunc(all, func(other Dependency) bool { return other.Name == d.Name && other.Version == d.Version }) {
			all = append(all, d)
		}
	}
	return all, ctx.Err()
}

// isOwnCode reports whether name is a source file of the repository rather than of a dependency.
func (v *view) isOwnCode(name string) bool {
	return outline.Supports(name) && isOwn(name) && !v.installed.IsDependency(name)
}
