package source

import (
	"context"
	"slices"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/repo/source/deps"
	"bungyo/internal/repo/source/outline"
)

// Versions returns the toolchains for the languages of paths, then the installed
// dependencies that those files import. A path need not exist yet. What cannot be
// told from files is left out.
func (f *Files) Versions(ctx context.Context, paths []string) ([]deps.Package, error) {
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
