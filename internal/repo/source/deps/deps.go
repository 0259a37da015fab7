// Package deps finds the toolchains and the dependencies installed for a repository.
//
// It only reads files, and never runs a program. A repository is not trusted: where
// it points outside itself (a go.mod replace, a link in node_modules), the target
// counts only if it says that it is the package in question. Confining reads to the
// directories that this package names is left to its caller.
package deps

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/toolchain"
)

var errNotInstalled = errors.New("is not an installed dependency; name a Go, Node, Python or Cargo package as code imports it. " +
	"What a command has installed can be read only with run, and a Maven or Gradle one with javap -cp JAR CLASS")

// A Package is an installed dependency or a toolchain.
type Package struct {
	Name    string
	Version string
	Ref     string // how to read its source; "" if there is none
	Root    string // the directory that reading it must not leave
	Rel     string // the file or directory that was asked for, below Root
}

// An ecosystem is one language's way of installing things. Its dir is a
// directory of the repository, from which the import is made.
type ecosystem interface {
	// find returns the package that spec (NAME or NAME/path) begins with.
	find(dir, spec string) (Package, bool)
	toolchain(dir string) []Package
}

// A Finder remembers what it has read, so it serves one request. It is safe for concurrent use.
type Finder struct {
	checkout string
	env      []string
	list     func() ([]string, error)
	systems  map[*toolchain.Toolchain]ecosystem
	memo     sync.Map
}

// NewFinder does no work. The checkout's path must be free of links.
func NewFinder(checkout string, env []string, list func() ([]string, error)) *Finder {
	f := &Finder{checkout: checkout, env: env, list: list}
	f.systems = map[*toolchain.Toolchain]ecosystem{
		toolchain.Go:     golang{f},
		toolchain.Node:   node{f},
		toolchain.Python: python{f},
		toolchain.Rust:   cargo{f},
	}
	return f
}

// A project is a directory of the repository with a manifest.
type project struct {
	dir      string
	language *toolchain.Toolchain
}

// projects returns the shallowest first. What needs no manifest also comes last.
func (f *Finder) projects() []project {
	return lazy.Once(&f.memo, "projects", func() []project {
		files, _ := f.list()
		var all []project
		for _, file := range files {
			if language := toolchain.OfManifest(file); f.systems[language] != nil && !f.IsDependency(file) {
				all = append(all, project{path.Dir(file), language})
			}
		}
		depth := func(p project) int { return strings.Count(path.Join(p.dir, "x"), "/") }
		slices.SortStableFunc(all, func(a, b project) int { return depth(a) - depth(b) })
		return append(all, project{".", toolchain.Node}, project{".", toolchain.Python}, project{".", toolchain.Go})
	})
}

// Locate finds the dependency that spec (NAME or NAME/path) begins with, for any project of the repository.
func (f *Finder) Locate(spec string) (Package, error) {
	var first Package
	tried := map[*toolchain.Toolchain]bool{}
	for _, p := range f.projects() {
		if tried[p.language] {
			continue
		}
		found, ok := f.systems[p.language].find(p.dir, spec)
		if !ok {
			continue
		}
		// Ecosystems share names such as "http", but within one a name must keep to one version.
		tried[p.language] = true
		if exists(found.Root, found.Rel) {
			return found, nil
		}
		first = cmp.Or(first, found)
	}
	if first.Root != "" {
		return first, nil
	}
	return Package{}, errNotInstalled
}

func languageOf(file string) *toolchain.Toolchain {
	return toolchain.OfExtension(strings.ToLower(path.Ext(file)))
}

// Import returns the installed package that a file of the repository imports as module, a path with slashes.
func (f *Finder) Import(file, module string) (Package, bool) {
	system := f.systems[languageOf(file)]
	if system == nil || !filepath.IsLocal(module) {
		return Package{}, false
	}
	return system.find(path.Dir(file), module)
}

// Toolchain returns what builds or runs a file of the repository, as far as files tell.
func (f *Finder) Toolchain(file string) []Package {
	language := languageOf(file)
	var all []Package
	if system := f.systems[language]; system != nil {
		all = system.toolchain(path.Dir(file))
	} else if language == toolchain.JVM {
		home := cmp.Or(f.getenv("JAVA_HOME"), prefixOf(f.lookPath("java")))
		all = []Package{{Name: "java", Version: capture(`(?m)^JAVA_VERSION="(.*?)"`, read(home, "release"))}}
	}
	if len(all) == 0 {
		return nil
	}
	// The checks run on the installed version, so they may not notice code that fails on the oldest one.
	setting := language.OldestVersion
	if oldest := f.inherited(path.Dir(file), setting.Manifest, setting.Pattern); oldest != "" {
		all[0].Version = strings.TrimSpace(all[0].Version + " (the code must work on " + oldest + ")")
	}
	return slices.DeleteFunc(all, func(p Package) bool { return p.Version == "" })
}

// IsDependency reports whether a path of the repository is in a directory that a package manager fills.
func (f *Finder) IsDependency(rel string) bool {
	for part := range strings.SplitSeq(rel, "/") {
		if artifact := toolchain.ArtifactNamed(part); artifact.HoldsDependencies() && !artifact.Ambiguous {
			return true
		}
	}
	return false
}

// MayBeDependency is like IsDependency, but also counts directories that may be either installed or tracked.
func (f *Finder) MayBeDependency(rel string) bool {
	return slices.ContainsFunc(strings.Split(rel, "/"), func(part string) bool {
		return toolchain.ArtifactNamed(part).HoldsDependencies()
	})
}

// confined resolves a directory that the repository chose, and refuses one that holds far more than a package.
func (f *Finder) confined(dir string) (string, bool) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", false
	}
	home, _ := filepath.EvalSymlinks(cmp.Or(f.getenv("HOME"), "/"))
	holdsTooMuch := abspath.Within(dir, home) || abspath.Within(dir, f.checkout)
	return dir, abspath.Within(f.checkout, dir) || !holdsTooMuch
}

// inherited returns what pattern captures in the nearest manifest at or above dir in which it matches, or "".
func (f *Finder) inherited(dir, manifest, pattern string) string {
	for _, above := range ancestors(dir) {
		if value := capture(pattern, read(f.checkout, above, manifest)); value != "" {
			return value
		}
	}
	return ""
}

// nearest returns the directory at or above dir that holds name, or else ".".
func (f *Finder) nearest(dir, name string) string {
	for _, above := range ancestors(dir) {
		if exists(f.checkout, above, name) {
			return above
		}
	}
	return "."
}

// ancestors returns a relative directory and those above it, ending in ".".
func ancestors(dir string) []string {
	dirs := []string{dir}
	for dir != path.Dir(dir) {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}
