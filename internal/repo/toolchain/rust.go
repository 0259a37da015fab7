package toolchain

var cargoManifests = []string{"Cargo.toml"}

// Rust is the toolchain of the Rust language.
var Rust = &Toolchain{
	Extensions:    []string{".rs"},
	Manifests:     cargoManifests,
	OldestVersion: VersionSetting{"Cargo.toml", `(?m)^rust-version\s*=\s*"([\d.]+)"`},
	Managers:      []Manager{Cargo},
	Artifacts:     []Artifact{{Name: "target", Kind: Output}}, // Maven uses this name too
	Tests: Tests{
		Names:          []string{`tests?\.rs`},
		RunnerSettings: []string{`nextest\.toml`},
		LinterSettings: []string{`\.?clippy\.toml`},
	},
	Home: Home{
		Installs:         []string{".rustup"},
		InstallVariables: []string{"RUSTUP_HOME", "CARGO_HTTP_CAINFO"},
		Moved:            []Place{{".cargo", []string{"CARGO_HOME"}}},
		Caches: []Cache{
			{Place: Place{Path: ".cargo/registry"}, NeededBy: cargoManifests, Unneeded: []string{"src"}},
			{Place: Place{Path: ".cargo/git"}, NeededBy: cargoManifests},
		},
		ArchiveExtensions: []string{".crate", ".pack"},
		Settings:          []Place{{Path: ".cargo/config.toml"}, {Path: ".cargo/config"}},
		Registries:        []string{"index.crates.io", "static.crates.io"},
		Inherited:         []string{".cargo/config.toml", ".cargo/config"},
		Credentials:       []string{".cargo/credentials", ".cargo/credentials.toml"},
		OutputVariables:   []string{"CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"},
		OfflineEnv:        []string{"CARGO_NET_RETRY=0"},
	},
}

// Cargo is the manager of [Rust].
var Cargo = Manager{Name: "cargo", Manifests: cargoManifests, LockFiles: []string{"Cargo.lock"}, Test: "cargo test"}
