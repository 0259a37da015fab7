package toolchain

import "runtime"

// This file lists what tools keep outside a project, and the environment variables that they read. Paths are relative
// to the home directory. Each list goes through the ecosystems in the same order.

// A Place is a file or directory in which a tool keeps something.
type Place struct {
	// Path is the default, relative to the home directory.
	Path string
	// Variables each give it another, absolute path. The first has priority.
	Variables []string
}

func at(path string, variables ...string) Place { return Place{path, variables} }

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

// BySystem returns the path for the system that bungyo runs on.
func BySystem(linux, mac string) string {
	if runtime.GOOS == "darwin" {
		return mac
	}
	return linux
}

var (
	cacheHome  = BySystem(".cache", "Library/Caches")
	configHome = BySystem(".config", "Library/Application Support")
)

// The places that callers treat in a way of their own.
var (
	GoBuildCache  = &Cache{Place: at(cacheHome+"/go-build", "GOCACHE"), NeededBy: Go.Manifests, Opaque: true}
	GoModuleCache = &Cache{Place: at("go/pkg/mod", "GOMODCACHE")}
	GoSettings    = at(configHome+"/go/env", "GOENV")
	YarnCache     = &Cache{Place: at(".yarn/berry/cache"), NeededBy: []string{".yarnrc.yml", ".pnp.cjs"}, Opaque: true}
	PNPMStore     = &Cache{
		Place:  at(BySystem(".local/share", "Library")+"/pnpm/store", "npm_config_store_dir", "pnpm_config_store_dir"),
		Opaque: true,
	}
	// UVCache has far too many unpacked wheels to bring along, and uv takes one that is absent as not downloaded.
	UVCache = &Cache{
		Place:    at(".cache/uv", "UV_CACHE_DIR"),
		NeededBy: []string{"uv.lock", "uv.toml"},
		Opaque:   true,
		Unneeded: []string{"archive-v*", "builds-v*", "environments-v*", "files-v*", "git-v*", "sdists-v*/**/src"},
	}
	// PoetryEnvironments holds an environment for each project, named after a hash of the project's path.
	PoetryEnvironments = at(cacheHome+"/pypoetry/virtualenvs", "POETRY_VIRTUALENVS_PATH")
	// UVTools holds the tools that uv has installed. uvx writes a lock there, whichever tool it runs.
	UVTools = at(".local/share/uv/tools", "UV_TOOL_DIR")
	// PreCommitHome holds installed hooks, and also patches of the unstaged work in every repository that uses them.
	PreCommitHome = at(".cache/pre-commit", "PRE_COMMIT_HOME")
)

// PythonEnvironments are globs for the environments that a project may be installed into.
var PythonEnvironments = []string{
	".local", ".pyenv/versions/*", ".virtualenvs/*", ".local/share/virtualenvs/*", PoetryEnvironments.Path + "/*",
}

// Installs hold programs and libraries that PATH does not lead to.
var Installs = []string{
	"sdk",
	".nvm", ".volta", ".local/share/fnm", ".local/share/pnpm", "Library/pnpm", ".cache/node/corepack",
	".cache/ms-playwright", "Library/Caches/ms-playwright", ".cache/puppeteer", cacheHome + "/Cypress", cacheHome + "/node-gyp",
	".pyenv", ".virtualenvs", ".conda/envs", ".local/lib", "Library/Python",
	".local/pipx", ".local/share/pipx", ".local/share/virtualenvs", ".local/share/hatch/env",
	".local/share/uv/python", UVTools.Path,
	".local/share/pypoetry/python", ".local/share/pdm/python", PoetryEnvironments.Path,
	".rustup",
	".sdkman/candidates", ".jdks", ".gradle/jdks", "Library/Java",
	".rbenv", ".rvm", ".gem/ruby", ".local/share/gem/ruby",
	".asdf", ".local/share/mise", ".ghcup", ".opam", ".pub-cache/hosted", ".nix-profile",
}

// InstallVariables name installations, libraries and certificates, in lists like PATH.
var InstallVariables = []string{
	"GOROOT",
	"NVM_DIR", "VOLTA_HOME", "COREPACK_HOME", "PLAYWRIGHT_BROWSERS_PATH", "NODE_PATH", "NODE_EXTRA_CA_CERTS",
	"PYENV_ROOT", "VIRTUAL_ENV", "CONDA_PREFIX", "WORKON_HOME", "PYTHONPATH",
	"UV_PYTHON_INSTALL_DIR", "UV_TOOL_DIR", "PIP_FIND_LINKS", "PIP_CERT", "REQUESTS_CA_BUNDLE",
	"RUSTUP_HOME", "CARGO_HTTP_CAINFO",
	"JAVA_HOME", "MAVEN_HOME", "M2_HOME", "GRADLE_HOME", "ANDROID_HOME",
	"LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "VCPKG_ROOT",
	"GEM_HOME",
	"DOTNET_ROOT", "ASDF_DATA_DIR", "MISE_DATA_DIR",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO",
}

// Moved lists the directories that a variable moves, with all that they hold. Each comes before any that holds it.
var Moved = []Place{
	PoetryEnvironments,
	at(cacheHome+"/pypoetry", "POETRY_CACHE_DIR"),
	at(configHome+"/pypoetry", "POETRY_CONFIG_DIR"),
	PreCommitHome,
	at(".cargo", "CARGO_HOME"),
	at(".gradle", "GRADLE_USER_HOME"),
	at(".config", "XDG_CONFIG_HOME"),
	at(".cache", "XDG_CACHE_HOME"),
	at(".local/share", "XDG_DATA_HOME"),
	at(".local/state", "XDG_STATE_HOME"),
}

// Caches hold downloads and build results.
var Caches = []*Cache{
	GoBuildCache,
	GoModuleCache,
	PNPMStore,
	{Place: at(".npm/_cacache"), Opaque: true},
	{Place: at(cacheHome + "/pnpm"), Opaque: true},
	{Place: at(cacheHome+"/yarn", "YARN_CACHE_FOLDER"), Opaque: true},
	{Place: at(".bun/install/cache", "BUN_INSTALL_CACHE_DIR"), Opaque: true},
	YarnCache,
	{Place: at(cacheHome+"/pip", "PIP_CACHE_DIR"), Opaque: true},
	UVCache,
	{Place: at(".cargo/registry"), NeededBy: Rust.Manifests, Unneeded: []string{"src"}},
	{Place: at(".cargo/git"), NeededBy: Rust.Manifests},
	{Place: at(".m2/repository"), NeededBy: JVM.Manifests},
	{Place: at(".m2/wrapper"), NeededBy: JVM.Manifests},
	{Place: at(".gradle/caches/modules-2"), NeededBy: JVM.Manifests},
	{Place: at(".gradle/wrapper"), NeededBy: JVM.Manifests},
}

// ArchiveExtensions are those of the files in caches that never change once they are downloaded.
var ArchiveExtensions = []string{
	".whl", ".rkyv", // uv replaces an index page, and never writes into one
	".crate", ".pack",
	".jar", ".pom", ".sha1", ".aar", ".zip",
}

// Settings are files that choose registries, mirrors and versions. They may also hold credentials.
var Settings = []Place{
	GoSettings,
	at(".npmrc", "NPM_CONFIG_USERCONFIG", "npm_config_userconfig"), at(".yarnrc"), at(".yarnrc.yml"), at(".bunfig.toml"),
	at(".config/pip/pip.conf", "PIP_CONFIG_FILE"), at(".pip/pip.conf"),
	at(".config/uv/uv.toml", "UV_CONFIG_FILE"), at(configHome + "/pypoetry/config.toml"),
	at(".cargo/config.toml"), at(".cargo/config"),
	at(".m2/settings.xml"), at(".m2/toolchains.xml"),
	at(".tool-versions"), at(".config/mise/config.toml"),
}

// SystemSettings are the like for all users. Their paths are absolute.
var SystemSettings = []string{"/etc/npmrc", "/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml"}

// Inherited are settings files that tools look for in every directory above a project. NodeInherited are Node's.
var (
	NodeInherited = []string{".npmrc", ".yarnrc", ".yarnrc.yml"}
	Inherited     = append(NodeInherited, ".python-version", ".cargo/config.toml", ".cargo/config", ".editorconfig", ".tool-versions")
)

// Registries are the hosts that package managers download from unless they are told otherwise.
var Registries = []string{
	"proxy.golang.org", "sum.golang.org",
	"registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com",
	"pypi.org", "files.pythonhosted.org",
	"index.crates.io", "static.crates.io",
	"repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org",
	"rubygems.org", "index.rubygems.org",
}

// Credentials are files that may hold a registry's password or token.
var Credentials = []string{
	".npmrc",
	".pypirc", configHome + "/pypoetry/auth.toml",
	".cargo/credentials", ".cargo/credentials.toml",
	".m2/settings.xml", ".m2/settings-security.xml", ".gradle/gradle.properties",
	".gem/credentials",
}

// OutputVariables send what a build writes to a directory outside the project.
var OutputVariables = []string{"GOTMPDIR", "GOBIN", "CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"}

// UnattendedEnv stops tools from prompting and from looking for updates.
var UnattendedEnv = []string{
	"npm_config_update_notifier=false",
	"PIP_NO_INPUT=1", "PIP_DISABLE_PIP_VERSION_CHECK=1",
	"UV_LINK_MODE=copy", // uv would try hard links to its cache first, and warn when they fail
}

// OfflineEnv makes tools fail at once without a network, instead of retrying.
var OfflineEnv = []string{
	"npm_config_fetch_retries=0",
	"PIP_RETRIES=1", // pip names a network failure only when it retries
	"UV_HTTP_RETRIES=0",
	"UV_OFFLINE=1", // uv builds the project again in a copy, and would ask the index about its build backend
	"CARGO_NET_RETRY=0",
}

// OfflineErrors are what a tool prints when OfflineEnv has kept it from even trying a download.
var OfflineErrors = []string{"the network was disabled", "Network connectivity is disabled"}
