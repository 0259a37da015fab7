// Package toolchain lists what language ecosystems look like: their source files, manifests, package managers,
// directories, tests, and what they keep in the home directory.
//
// The package only answers questions about names: it reads no file and runs no program. Parsing a manifest or a test
// log is left to its callers. They must not change the lists.
package toolchain

import (
	"path"
	"slices"
	"strings"
)

// A Toolchain is one language with its tools.
type Toolchain struct {
	// Extensions are those of its source files.
	Extensions []string
	// Manifests are the files that make their directory a project.
	Manifests []string
	// OldestVersion says where a project declares the oldest version of the language that it supports.
	OldestVersion VersionSetting
}

// A VersionSetting is a regular expression whose first group captures a version in a manifest.
type VersionSetting struct{ Manifest, Pattern string }

// The toolchains. JVM is Java's, and C is also that of C++.
var (
	Go   = &Toolchain{Extensions: []string{".go"}, Manifests: []string{"go.mod"}}
	Node = &Toolchain{
		Extensions: []string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"},
		Manifests:  []string{"package.json"},
	}
	Python = &Toolchain{
		Extensions:    []string{".py", ".pyi"},
		Manifests:     []string{"pyproject.toml", "setup.py", "requirements.txt"},
		OldestVersion: VersionSetting{"pyproject.toml", `(?m)^requires-python\s*=\s*["']\s*(?:>=|~=)\s*([\d.]+)`},
	}
	Rust = &Toolchain{
		Extensions:    []string{".rs"},
		Manifests:     []string{"Cargo.toml"},
		OldestVersion: VersionSetting{"Cargo.toml", `(?m)^rust-version\s*=\s*"([\d.]+)"`},
	}
	JVM = &Toolchain{
		Extensions:    []string{".java"},
		Manifests:     []string{"pom.xml", "build.gradle", "build.gradle.kts"},
		OldestVersion: VersionSetting{"pom.xml", `<(?:maven\.compiler\.(?:release|source)|java\.version|release)>([\d.]+)<`},
	}
	C    = &Toolchain{Extensions: []string{".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"}}
	Ruby = &Toolchain{Extensions: []string{".rb"}}
)

var toolchains = []*Toolchain{Go, Node, Python, Rust, JVM, C, Ruby}

// otherExtensions are those of source files in languages that have no [Toolchain].
var otherExtensions = []string{".vue", ".svelte", ".kt", ".scala", ".groovy", ".cs", ".swift", ".php", ".sh", ".bats"}

// OfExtension returns the toolchain that uses a file extension, or nil.
func OfExtension(extension string) *Toolchain {
	for _, t := range toolchains {
		if slices.Contains(t.Extensions, extension) {
			return t
		}
	}
	return nil
}

// IsSource reports whether a path is source code in any known language.
func IsSource(file string) bool {
	return OfExtension(path.Ext(file)) != nil || slices.Contains(otherExtensions, path.Ext(file))
}

// OfManifest returns the toolchain that has this file among its Manifests, or nil.
func OfManifest(file string) *Toolchain {
	for _, t := range toolchains {
		if slices.Contains(t.Manifests, path.Base(file)) {
			return t
		}
	}
	return nil
}

// A Manager is a package manager that must be told to install. Cargo, Maven and Gradle fetch for themselves.
type Manager struct {
	// Manifest is a glob for the name of the file that it reads.
	Manifest string
	// LockFile shows that a project uses this manager, and not another that reads the same manifest.
	LockFile string
	// Install fetches dependencies. {manifest} stands for the manifest's name.
	Install string
}

// Managers lists them. Among those that share a manifest, the last is the default.
var Managers = []Manager{
	{"go.mod", "go.sum", "go mod download"},
	{"package.json", "pnpm-lock.yaml", "pnpm install"},
	{"package.json", "yarn.lock", "yarn install"},
	{"package.json", "bun.lock", "bun install"},
	{"package.json", "bun.lockb", "bun install"},
	{"package.json", "package-lock.json", "npm install"},
	{"pyproject.toml", "uv.lock", "uv sync"},
	{"pyproject.toml", "poetry.lock", "poetry install"},
	{"pyproject.toml", "pdm.lock", "pdm install"},
	{"pyproject.toml", "", "pip install -e ."},
	{"requirements*.txt", "", "pip install -r {manifest}"},
	{"Pipfile", "Pipfile.lock", "pipenv install --dev"},
	{"Gemfile", "Gemfile.lock", "bundle install"},
}

var otherLockFiles = []string{
	"go.work.sum", "npm-shrinkwrap.json", "deno.lock", "Cargo.lock", "gradle.lockfile",
	"composer.lock", "flake.lock", "packages.lock.json", "pubspec.lock", "Podfile.lock", "mix.lock",
}

// IsLockFile reports whether a path is a package manager's lock file.
func IsLockFile(file string) bool {
	name := path.Base(file)
	return slices.Contains(otherLockFiles, name) || slices.ContainsFunc(Managers, func(m Manager) bool { return m.LockFile == name })
}

// Canonical returns the one spelling of a Python distribution's or a crate's name, as it is written on disk.
func Canonical(name string) string {
	return strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToLower(name))
}
