package toolchain

// C is the toolchain of C and C++.
var C = &Toolchain{
	Extensions: []string{".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"},
	Managers:   []Manager{Make},
	BuildMarks: []string{CMakeMark},
	Tests:      Tests{Names: []string{`test_.*\.(?:c|cc|cpp)`}},
	Home:       Home{InstallVariables: []string{"LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "VCPKG_ROOT"}},
}

// CMakeMark is the file at the top of a build directory that CMake has configured.
const CMakeMark = "CMakeCache.txt"

// Make builds projects in any language. Its test command depends on the targets that a project has.
var Make = Manager{Name: "make", Manifests: []string{"GNUmakefile", "Makefile", "makefile"}}

// Ruby is the toolchain of the Ruby language.
var Ruby = &Toolchain{
	Extensions: []string{".rb"},
	Managers: []Manager{
		{Name: "bundle", Manifests: []string{"Gemfile"}, LockFiles: []string{"Gemfile.lock"}, Install: "bundle install"},
	},
	Tests: Tests{
		Names:          []string{`.*_spec\.rb`, `test_.*\.rb`},
		RunnerSettings: []string{`\.rspec`},
		LinterSettings: []string{`\.rubocop\.yml`},
	},
	Home: Home{
		Installs:         []string{".rbenv", ".rvm", ".gem/ruby", ".local/share/gem/ruby"},
		InstallVariables: []string{"GEM_HOME"},
		Registries:       []string{"rubygems.org", "index.rubygems.org"},
		Credentials:      []string{".gem/credentials"},
	},
}

// Others holds what many ecosystems share, and the few facts that are known of the remaining ones.
var Others = &Toolchain{
	OtherExtensions: []string{".cs", ".swift", ".php", ".sh", ".bats"},
	OtherLockFiles: []string{
		"composer.lock", "flake.lock", "packages.lock.json", "pubspec.lock", "Podfile.lock", "mix.lock",
	},
	Artifacts: []Artifact{
		{Name: ".DS_Store", Kind: Disposable},
		{Name: "build", Kind: Output},
		{Name: "dist", Kind: Output},
		{Name: "out", Kind: Output},
		{Name: "bin", Kind: Output},
		{Name: "obj", Kind: Output},
		{Name: "coverage", Kind: Output},
	},
	InstallPlaces: []string{"vendor", "deps", "Pods", ".bundle", ".dart_tool"},
	IgnoreMarks:   []string{CacheMark},
	Tests: Tests{
		Names: []string{
			`.*_test\.\w+`, `.*[a-z\d](?:Tests?|IT|Spec)\.(?:cs|php|swift)`, `.*\.bats`, `test_.*\.sh`,
		},
		Dirs:           []string{"test", "tests", "e2e"},
		DataDirs:       []string{"golden", "goldens"},
		DataExtensions: []string{".golden"},
		RunnerSettings: []string{`phpunit\.xml.*`, `\.?codecov\.ya?ml`},
		LinterSettings: []string{`\.shellcheckrc`, `\.pre-commit-config\.yaml`},
	},
	Home: Home{
		Installs: []string{".asdf", ".local/share/mise", ".ghcup", ".opam", ".pub-cache/hosted", ".nix-profile"},
		InstallVariables: []string{
			"DOTNET_ROOT", "ASDF_DATA_DIR", "MISE_DATA_DIR",
			"SSL_CERT_FILE", "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO",
		},
		Moved: []Place{
			{".config", []string{"XDG_CONFIG_HOME"}},
			{".cache", []string{"XDG_CACHE_HOME"}},
			{".local/share", []string{"XDG_DATA_HOME"}},
			{".local/state", []string{"XDG_STATE_HOME"}},
		},
		Settings:  []Place{{Path: ".tool-versions"}, {Path: ".config/mise/config.toml"}},
		Inherited: []string{".editorconfig", ".tool-versions"},
	},
}

// CacheMark is the file by which many tools, such as Cargo, mark a directory as their cache.
const CacheMark = "CACHEDIR.TAG"
