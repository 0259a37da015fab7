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

var artifacts = collect(func(t *Toolchain) []Artifact { return t.Artifacts })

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

// ArtifactNames returns the names of the toolchain's artifacts of one kind.
func (t *Toolchain) ArtifactNames(kind ArtifactKind) []string {
	var names []string
	for _, a := range t.Artifacts {
		if a.Kind == kind {
			names = append(names, a.Name)
		}
	}
	return names
}

// These hold the field of the same name from every toolchain.
var (
	EnvironmentMarks = collect(func(t *Toolchain) []string { return t.EnvironmentMarks })
	InstallPlaces    = collect(func(t *Toolchain) []string { return t.InstallPlaces })
	IgnoreMarks      = collect(func(t *Toolchain) []string { return t.IgnoreMarks })
	PathRecords      = collect(func(t *Toolchain) []string { return t.PathRecords })
	BuildMarks       = collect(func(t *Toolchain) []string { return t.BuildMarks })
)
