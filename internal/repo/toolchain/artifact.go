package toolchain

import (
	"slices"
	"strings"
)

// An Artifact is a file or directory that a tool creates in a project.
type Artifact struct {
	// Name is a base name. One that starts with * matches every name with that ending.
	Name string
	Kind ArtifactKind
	// Ambiguous is set if projects also use the name for their own files, or track the directory in git.
	Ambiguous bool
}

// An ArtifactKind says what an artifact holds.
type ArtifactKind int

// The kinds of artifact.
const (
	NoArtifact          ArtifactKind = iota
	Packages                         // a project's installed dependencies
	Environment                      // an interpreter with its own packages
	EnvironmentPackages              // the directory in an environment that holds its packages
	ToolState                        // what a tool needs for its next run
	Disposable                       // what a tool makes again by itself if it is missing
	Output                           // the results of a build or a report
)

var artifacts = slices.Concat(
	named(Packages, "node_modules"),
	named(Environment, ".venv"),
	named(EnvironmentPackages, "site-packages"),
	[]Artifact{{Name: "vendor", Kind: Packages, Ambiguous: true}, {Name: "venv", Kind: Environment, Ambiguous: true}},
	named(ToolState, ".tox", ".nox", "*.egg-info", ".gradle"),
	named(Disposable, "__pycache__", "*.pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".coverage"),
	named(Disposable, ".eslintcache", ".nyc_output", ".DS_Store"),
	named(Output, ".next", "htmlcov", "target", "build", "dist", "out", "bin", "obj", "coverage"),
)

func named(kind ArtifactKind, names ...string) (all []Artifact) {
	for _, name := range names {
		all = append(all, Artifact{Name: name, Kind: kind})
	}
	return all
}

// ArtifactNamed returns the artifact with this base name, or the zero Artifact.
func ArtifactNamed(name string) Artifact {
	for _, a := range artifacts {
		ending, isPattern := strings.CutPrefix(a.Name, "*")
		fitsPattern := isPattern && strings.HasSuffix(name, ending)
		if a.Name == name || fitsPattern {
			return a
		}
	}
	return Artifact{}
}

// Artifacts returns the artifacts of every toolchain.
func Artifacts() []Artifact { return artifacts }

// Is reports whether the artifact is of one of the kinds.
func (a Artifact) Is(kinds ...ArtifactKind) bool { return slices.Contains(kinds, a.Kind) }

// HoldsDependencies reports whether the artifact is a directory with installed packages somewhere below it.
func (a Artifact) HoldsDependencies() bool { return a.Is(Packages, Environment, EnvironmentPackages) }

// AlwaysIgnored reports whether the artifact is a directory that a project needs, but that is never its own work.
// Where it is untracked it counts as ignored, whatever the project's ignore rules say.
func (a Artifact) AlwaysIgnored() bool { return !a.Ambiguous && a.Is(Packages, Environment, ToolState) }

// The files by which a directory is known, whatever its name is.
const (
	VenvMark  = "pyvenv.cfg"     // a Python virtual environment
	CMakeMark = "CMakeCache.txt" // a build directory that CMake has configured
	CacheMark = "CACHEDIR.TAG"   // the cache of Cargo and of many other tools
)

var (
	// InstallPlaces are where else package managers install. Projects use some of these names for their own files.
	InstallPlaces = []string{".yarn", ".pnp.cjs", ".pnp.loader.mjs", "vendor", "deps", "Pods", ".bundle", ".dart_tool"}
	// EnvironmentMarks show that their directory is an environment.
	EnvironmentMarks = []string{VenvMark, "conda-meta"}
	// IgnoreMarks show that a tool made their directory, and that git should ignore it.
	IgnoreMarks = []string{VenvMark, CacheMark}
	// BuildMarks show that any text file in or below their directory may record the project's absolute path.
	BuildMarks = []string{CMakeMark}
	// PathRecords are the files in which installers record that path.
	PathRecords = []string{
		".modules.yaml", ".pnpm-workspace-state.json", ".pnpm-workspace-state-v1.json",
		VenvMark, "direct_url.json", ".tox-info.json",
	}
)
