package toolchain

// Go is the toolchain of the Go language.
var Go = &Toolchain{
	Extensions:     []string{".go"},
	Manifests:      []string{"go.mod"},
	Managers:       []Manager{GoCommand},
	OtherLockFiles: []string{"go.work.sum"},
	// Cargo, Bundler and Composer use this name too.
	Artifacts: []Artifact{{Name: "vendor", Kind: Packages, Ambiguous: true}},
	Tests: Tests{
		DataDirs:       []string{"testdata"},
		LinterSettings: []string{`\.golangci\..*`, `staticcheck\.conf`},
	},
	Home: Home{
		Installs:         []string{"sdk"},
		InstallVariables: []string{"GOROOT"},
		Caches:           []Cache{GoBuildCache, GoModuleCache},
		Settings:         []Place{GoSettings},
		Registries:       []string{"proxy.golang.org", "sum.golang.org"},
		OutputVariables:  []string{"GOTMPDIR", "GOBIN"},
	},
}

// The parts of [Go] that callers treat in a way of their own.
var (
	GoCommand = Manager{
		Name:      "go",
		Manifests: []string{"go.mod"},
		LockFiles: []string{"go.sum"},
		Install:   "go mod download",
		Test:      "go test ./...",
	}
	GoBuildCache = Cache{
		Place:    Place{CacheHome + "/go-build", []string{"GOCACHE"}},
		NeededBy: []string{"go.mod"},
		Opaque:   true,
	}
	GoModuleCache = Cache{Place: Place{"go/pkg/mod", []string{"GOMODCACHE"}}}
	GoSettings    = Place{BySystem(".config", "Library/Application Support") + "/go/env", []string{"GOENV"}}
)
