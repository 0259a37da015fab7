package toolchain

import (
	"runtime"
	"sync"
)

// Home describes what an ecosystem keeps outside a project, and the environment variables that it reads.
// Paths are relative to the home directory.
type Home struct {
	// Installs hold programs and libraries that PATH does not lead to.
	Installs []string
	// InstallVariables name installations, libraries and certificates, in lists like PATH.
	InstallVariables []string
	// Moved lists the directories that a variable moves, with all that they hold.
	Moved []Place
	// Caches hold downloads and build results.
	Caches []Cache
	// ArchiveExtensions are those of the files in its caches that never change once they are downloaded.
	ArchiveExtensions []string
	// Settings are files that choose registries, mirrors and versions. They may also hold credentials.
	Settings []Place
	// SystemSettings are the like for all users. Their paths are absolute.
	SystemSettings []string
	// Registries are the hosts that its package managers download from unless they are told otherwise.
	Registries []string
	// Inherited are settings files that its tools look for in every directory above a project.
	Inherited []string
	// Credentials are files that may hold a registry's password or token.
	Credentials []string
	// OutputVariables send what a build writes to a directory outside the project.
	OutputVariables []string
	// UnattendedEnv holds NAME=value pairs that stop its tools from prompting and from looking for updates.
	UnattendedEnv []string
	// OfflineEnv holds NAME=value pairs that make its tools fail at once without a network, instead of retrying.
	OfflineEnv []string
	// OfflineErrors are what a tool prints when OfflineEnv has kept it from even trying a download.
	OfflineErrors []string
}

// A Place is a file or directory in which a tool keeps something.
type Place struct {
	// Path is the default, relative to the home directory.
	Path string
	// Variables each give it another, absolute path. The first has priority.
	Variables []string
}

// A Cache is a directory in which a tool keeps downloads or results.
type Cache struct {
	Place Place
	// NeededBy lists the files that show that a project needs the cache even when there is no network.
	NeededBy []string
	// Opaque is set if the names of its entries do not say which package they hold.
	Opaque bool
	// Unneeded are globs for the directories in it that the tool makes again from the rest, or can do without.
	Unneeded []string
}

// AllHomes returns the Home of every toolchain, joined into one.
var AllHomes = sync.OnceValue(func() *Home {
	return &Home{
		Installs:          collect(func(t *Toolchain) []string { return t.Home.Installs }),
		InstallVariables:  collect(func(t *Toolchain) []string { return t.Home.InstallVariables }),
		Moved:             collect(func(t *Toolchain) []Place { return t.Home.Moved }),
		Caches:            collect(func(t *Toolchain) []Cache { return t.Home.Caches }),
		ArchiveExtensions: collect(func(t *Toolchain) []string { return t.Home.ArchiveExtensions }),
		Settings:          collect(func(t *Toolchain) []Place { return t.Home.Settings }),
		SystemSettings:    collect(func(t *Toolchain) []string { return t.Home.SystemSettings }),
		Registries:        collect(func(t *Toolchain) []string { return t.Home.Registries }),
		Inherited:         collect(func(t *Toolchain) []string { return t.Home.Inherited }),
		OfflineErrors:     collect(func(t *Toolchain) []string { return t.Home.OfflineErrors }),
		Credentials:       collect(func(t *Toolchain) []string { return t.Home.Credentials }),
		OutputVariables:   collect(func(t *Toolchain) []string { return t.Home.OutputVariables }),
		UnattendedEnv:     collect(func(t *Toolchain) []string { return t.Home.UnattendedEnv }),
		OfflineEnv:        collect(func(t *Toolchain) []string { return t.Home.OfflineEnv }),
	}
})

// BySystem returns the path for the system that bungyo runs on.
func BySystem(linux, mac string) string {
	if runtime.GOOS == "darwin" {
		return mac
	}
	return linux
}

// CacheHome is the usual directory for caches, relative to the home directory.
var CacheHome = BySystem(".cache", "Library/Caches")
