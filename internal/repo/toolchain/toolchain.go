// Package toolchain is the one table of what each language ecosystem looks like: its source files, manifests,
// package managers, directories, tests, and what it keeps in the home directory.
//
// Each ecosystem is one [Toolchain] value. The package only answers questions about names: it reads no file and runs
// no program. Parsing a manifest or a test log is left to its callers. They must not change the table.
package toolchain

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Toolchain describes one ecosystem. Any field may be empty.
type Toolchain struct {
	// Extensions are those of source files in the main language.
	Extensions []string
	// OtherExtensions are those of source files in other languages that use the same tools.
	OtherExtensions []string

	// Manifests are the files that make their directory a project.
	Manifests []string
	// OtherManifests also declare dependencies, but do not show that their directory is a project.
	OtherManifests []string
	// OldestVersion says where a project declares the oldest version of the language that it supports.
	OldestVersion VersionSetting
	// Managers are its package managers and build tools. Among those that share a manifest, the last is the default.
	Managers []Manager
	// OtherLockFiles are the lock files that do not identify one of Managers.
	OtherLockFiles []string
	// Launchers are the programs that run a project's scripts or the programs of its dependencies.
	Launchers []string
	// DevTools are packages that check a project, and that are never a module of the project itself.
	DevTools []string

	// Artifacts are the files and directories that its tools create in a project.
	Artifacts []Artifact
	// InstallPlaces are where else its package managers install. Projects use some of these names for their own files.
	InstallPlaces []string
	// EnvironmentMarks are files that show that their directory is an environment, whatever its name is.
	EnvironmentMarks []string
	// IgnoreMarks are files that show that a tool made their directory, and that git should ignore it.
	IgnoreMarks []string
	// PathRecords are the files in which its installers record the project's absolute path.
	PathRecords []string
	// BuildMarks are files that show that any text file in or below their directory may record that path.
	BuildMarks []string

	Tests Tests
	Home  Home
}

// A VersionSetting is a regular expression whose first group captures a version in a manifest.
type VersionSetting struct{ Manifest, Pattern string }

// A Manager is a package manager or a build tool.
type Manager struct {
	// Name is its program, and the first word of its commands.
	Name string
	// Manifests are globs for the names of the files that it reads.
	Manifests []string
	// LockFiles show that a project uses this manager and not another that reads the same manifest.
	LockFiles []string
	// Wrapper is a script that a project may hold, to be run in place of the program.
	Wrapper string
	// Install fetches dependencies, with [ManifestPlaceholder] for the manifest's name. It is empty if a build does that.
	Install string
	// Test runs a project's tests.
	Test string
	// TestWorkspace runs the tests of every member of a workspace.
	TestWorkspace string
}

// ManifestPlaceholder stands for the name of a manifest in [Manager.Install].
const ManifestPlaceholder = "{manifest}"

// All lists every toolchain.
var All = []*Toolchain{Go, Node, Python, Rust, JVM, C, Ruby, Others}

// collect joins one list from every toolchain.
func collect[T any](list func(*Toolchain) []T) []T {
	var all []T
	for _, t := range All {
		all = append(all, list(t)...)
	}
	return all
}

// anyLists reports whether one list of any toolchain holds name.
func anyLists(name string, list func(*Toolchain) []string) bool {
	return slices.ContainsFunc(All, func(t *Toolchain) bool { return slices.Contains(list(t), name) })
}

// OfExtension returns the toolchain whose main language uses a file extension, or nil.
func OfExtension(extension string) *Toolchain {
	for _, t := range All {
		if slices.Contains(t.Extensions, extension) {
			return t
		}
	}
	return nil
}

// IsSource reports whether a path is source code in any known language.
func IsSource(file string) bool {
	extension := path.Ext(file)
	return OfExtension(extension) != nil || anyLists(extension, func(t *Toolchain) []string { return t.OtherExtensions })
}

// OfManifest returns the toolchain that has this file among its Manifests, or nil.
func OfManifest(file string) *Toolchain {
	for _, t := range All {
		if slices.Contains(t.Manifests, path.Base(file)) {
			return t
		}
	}
	return nil
}

// ManagersOf returns the managers that read a file. The last is the default.
func ManagersOf(file string) []Manager {
	var managers []Manager
	for _, m := range collect(func(t *Toolchain) []Manager { return t.Managers }) {
		if slices.ContainsFunc(m.Manifests, func(glob string) bool { return doublestar.MatchUnvalidated(glob, path.Base(file)) }) {
			managers = append(managers, m)
		}
	}
	return managers
}

// IsLockFile reports whether a path is a package manager's lock file.
func IsLockFile(file string) bool {
	name := path.Base(file)
	for _, t := range All {
		if slices.Contains(t.OtherLockFiles, name) {
			return true
		}
		if slices.ContainsFunc(t.Managers, func(m Manager) bool { return slices.Contains(m.LockFiles, name) }) {
			return true
		}
	}
	return false
}

// Canonical returns the one spelling of a Python distribution's or a crate's name, as it is written on disk.
func Canonical(name string) string {
	return strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToLower(name))
}
